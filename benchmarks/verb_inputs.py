"""The inputs of `verbs.py`, each written on first use."""

import gzip
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from simulation import write_counts, write_lineages

from nanotext_core import api
from nanotext_core.cli.main import main
from nanotext_core.core.records import Annotation
from nanotext_core.io.run_layout import VECTORS_FILE
from nanotext_core.io.streams import open_bytes

LARGE_COUNT, MEDIUM_COUNT = 10_000, 1000
TEST_DATA = Path(__file__).parents[1] / "test-data"


class Inputs:
    """`inputs["some.h5"]` is written by `write_some_h5`. Other names are in test-data/ or the real data."""

    def __init__(self, data: Path, scratch: Path) -> None:
        self.data, self.scratch = data, scratch

    def __getitem__(self, name: str) -> Path:
        write: Callable[[Path], None] | None = getattr(self, "write_" + name.replace(".", "_"), None)
        if write is None:
            return TEST_DATA / name if (TEST_DATA / name).exists() else self.data / name
        if not (path := self.scratch / name).exists():
            write(path)
            os.sync()  # or the timed command would wait for these writes
        return path

    def discard(self, name: str) -> None:
        path = self.scratch / name
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    def read_typical_genome(self) -> Annotation:
        return api.convert(self["one.tsv"])[0]

    def write_one_fna(self, path: Path) -> None:
        """Copy a genome whose 2,800 domains are the mean of the reference genomes."""
        shutil.copyfile(self["examples/Staphylococcus_aureus_N315.fna.gz"], path)

    def write_one_tsv(self, path: Path) -> None:
        _run_nanotext("annotate", self["one.fna"], "-t", 1, "-o", path)

    def write_one_h5(self, path: Path) -> None:
        api.write_vectors(api.embed(self["one.tsv"]), path)

    def write_one_results(self, path: Path) -> None:
        api.run(self["one.tsv"], path)

    def _generate_copies(self, count: int) -> Iterator[tuple[str, str]]:
        """Yield the preamble and the table of the typical genome under `count` ids."""
        api.write_domain_table(
            [replace(self.read_typical_genome(), genome="NAME")], template := self.scratch / "NAME"
        )
        preamble, header, rows = template.read_text().partition("genome\tcontig")
        for index in range(count):
            name = f"GCF_{index:09d}.1"
            yield preamble.replace("NAME", name), header + rows.replace("NAME", name)

    def _write_domain_table(self, path: Path, count: int) -> None:
        with path.open("w") as table:
            for index, (preamble, _) in enumerate(self._generate_copies(count)):
                table.write(preamble[preamble.index("# genome") if index else 0 :])
            for index, (_, rows) in enumerate(self._generate_copies(count)):
                table.write(rows.partition("\n")[2] if index else rows)

    def write_few_tsv(self, path: Path) -> None:
        self._write_domain_table(path, 50)

    def write_some_tsv(self, path: Path) -> None:
        self._write_domain_table(path, MEDIUM_COUNT)

    def write_many_tsv(self, path: Path) -> None:
        self._write_domain_table(path, LARGE_COUNT)

    def write_many_files(self, path: Path) -> None:
        path.mkdir()
        for index, parts in enumerate(self._generate_copies(LARGE_COUNT)):
            (path / f"{index}.tsv").write_text("".join(parts))

    def write_some_counts(self, path: Path) -> None:
        write_counts(path, MEDIUM_COUNT)

    def write_few_counts(self, path: Path) -> None:
        write_counts(path, 300)

    def write_few_lineages(self, path: Path) -> None:
        write_lineages(path, 300)

    def write_many_counts(self, path: Path) -> None:
        write_counts(path, LARGE_COUNT)

    def write_some_h5(self, path: Path) -> None:
        api.write_vectors(api.embed(self["some.counts"]), path)

    def write_many_h5(self, path: Path) -> None:
        api.write_vectors(api.embed(self["many.counts"]), path)

    def write_many_results(self, path: Path) -> None:
        path.mkdir()
        (path / VECTORS_FILE).symlink_to(self["many.h5"])

    def write_some_results(self, path: Path) -> None:
        api.run(self["some.counts"], path)

    def write_many_w2v(self, path: Path) -> None:
        _run_nanotext("convert", self["many.h5"], "-o", path)

    def write_examples_h5(self, path: Path) -> None:
        api.write_vectors(api.embed(self["counts.tsv"]), path)

    def write_few_domtblouts(self, path: Path) -> None:
        path.mkdir()
        for index in range(20):
            (path / f"{index}.domtblout.gz").symlink_to(self["formats/hmmsearch/Listeria_grayi.domtblout.gz"])

    def write_some_hmm(self, path: Path) -> None:
        with open_bytes(self["pfam/pfam-subset.hmm.bz2"]) as lines, path.open("wb") as profiles:
            for _ in range(MEDIUM_COUNT):
                profiles.writelines([*iter(lines.readline, b"//\n"), b"//\n"])

    def write_some_jsonl(self, path: Path) -> None:
        with gzip.open(self["texts/texts.jsonl.gz"]) as lines:
            path.write_bytes(b"".join(islice(lines, 0, None, 10)))

    def write_domains_w2v(self, path: Path) -> None:
        _run_nanotext("convert", api.Model().path, "-o", path)


def _run_nanotext(*arguments: object) -> None:
    if main([*map(str, arguments), "--quiet"]):
        raise SystemExit("could not prepare an input")
