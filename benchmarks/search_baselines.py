"""The other programs and the large library that search.py measures. Their set-up is not timed."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from commands import measure_command

from nanotext_core.annotation.search.library import Library
from nanotext_core.pfam.hmm import unpack_hmm, write_hmms
from nanotext_core.pfam.library_file import compute_content_digest

Domains = list[tuple[int, int, int, int]]  # protein, start, end, profile


def _run_command(directory: Path, command: str) -> float:
    return measure_command(command.split(), cwd=directory).cpu


def _iterate_numbered_hmms(library: Library) -> Iterator[Any]:
    for index in range(len(library)):
        hmm = unpack_hmm(library.profiles, index, int(library.first_rows[index]))
        hmm.name = str(index)
        yield hmm


def _read_columns(path: Path, *columns: int) -> Any:
    rows = (command.split() for command in path.read_text().splitlines() if not command.startswith("#"))
    return [tuple(int(row[column]) for column in columns) for row in rows]


def run_hmmscan(library: Library, fasta: Path, directory: Path) -> tuple[float, Domains]:
    write_hmms(_iterate_numbered_hmms(library), directory / "scan.hmm")
    _run_command(directory, "hmmpress -f scan.hmm")
    seconds = _run_command(
        directory, f"hmmscan --cut_ga --cpu 0 --noali --domtblout scan.txt scan.hmm {fasta.name}"
    )
    return seconds, _read_columns(directory / "scan.txt", 3, 17, 18, 0)


def run_mmseqs(library: Library, fasta: Path, directory: Path) -> tuple[float, Domains]:
    """Search with profiles built from 200 sequences sampled from each HMM: MMseqs2 cannot read HMMER3."""
    with (directory / "drawn.sto").open("w") as file:
        for hmm in _iterate_numbered_hmms(library):
            file.write(f"# STOCKHOLM 1.0\n#=GF ID {hmm.name}\n#=GF AC {hmm.name}\n")
            cumulative = np.asarray(hmm.match_emissions)[1:, :-1].cumsum(axis=1)
            draws = (np.random.default_rng(0).random((200, hmm.M, 1)) > cumulative).sum(axis=2)
            rows = np.frombuffer(hmm.alphabet.symbols.encode(), np.uint8)[draws]
            file.write(f"consensus {hmm.consensus.upper()}\n")
            file.writelines(f"s{number} {row.tobytes().decode()}\n" for number, row in enumerate(rows))
            file.write("//\n")
    _run_command(directory, "mmseqs convertmsa drawn.sto msa")
    _run_command(directory, "mmseqs msa2profile msa profiles --match-mode 1 --threads 1")
    _run_command(directory, f"mmseqs createdb {fasta.name} proteins")
    seconds = _run_command(
        directory, "mmseqs search profiles proteins found tmp -s 7.5 -e 0.01 --alt-ali 10 --threads 1"
    )
    _run_command(directory, "mmseqs convertalis profiles proteins found found.m8 --threads 1")
    return seconds, _read_columns(directory / "found.m8", 1, 8, 9, 0)


def pad_library(library: Library, size: int) -> Library:
    """Return the library, then copies of its profiles with their columns shuffled, up to `size`."""
    rng, catalogue = np.random.default_rng(0), library.catalogue
    models = np.arange(size) % len(library)
    in_order = [np.arange(library.first_rows[model], library.first_rows[model + 1]) for model in models]
    shuffled = [np.append(rows[0], rng.permutation(rows[1:])) for rows in in_order[len(library) :]]
    decoys = tuple(f"decoy{number}" for number in range(len(library), size))
    empty_texts = ("",) * len(decoys)
    catalogue = replace(
        catalogue,
        **{name: getattr(catalogue, name) + decoys for name in ("accessions", "names")},
        **{name: getattr(catalogue, name) + empty_texts for name in ("descriptions", "clans", "nested")},
        **{
            name: getattr(catalogue, name)[models]
            for name in ("lengths", "gathering_thresholds", "calibration", "composition")
        },
    )
    emissions = library.profiles.emissions[np.concatenate(in_order[: len(library)] + shuffled)]
    transitions = library.profiles.transitions[np.concatenate(in_order)]
    digest = compute_content_digest(catalogue, emissions, transitions)
    return Library(
        replace(
            library.profiles, catalogue=catalogue, emissions=emissions, transitions=transitions, digest=digest
        )
    )
