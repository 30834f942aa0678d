"""Simulated genomes for measuring speed and memory. They back no accuracy figure."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from nanotext_core.formats.model import Model
from nanotext_core.io.delimited import write_table
from nanotext_core.reference.count_index import CountIndex


def simulate_genomes(count: int, seed: int = 0) -> Iterator[tuple[str, np.ndarray, str]]:
    """Yield reference genomes of the packaged model with a tenth of their families taken from a relative."""
    reference, rng = Model().load_part("reference", CountIndex), np.random.default_rng(seed)
    with_genus = np.flatnonzero(reference.taxon_codes[:, 5] >= 0)
    with_genus = with_genus[np.unique(reference.species_codes[with_genus], return_index=True)[1]]
    by_lineage = with_genus[np.argsort(np.array(reference.lineages)[with_genus])]
    for index in range(count):
        position = rng.integers(len(by_lineage))
        parent, relative = (
            by_lineage[position],
            by_lineage[(position + rng.integers(-9, 10)) % len(by_lineage)],
        )
        swapped = rng.random(len(reference.families)) < 0.1
        genus = reference.taxa[parent][:6]
        lineage = ";".join([*genus, f"s__{genus[5][3:]} sim{seed}x{index}"])
        yield (
            f"sim{seed}x{index}",
            np.where(swapped, reference.counts[relative], reference.counts[parent]),
            lineage,
        )


def write_counts(path: Path, count: int, seed: int = 0) -> None:
    families = Model().load_part("reference", CountIndex).families
    digits = np.array([str(number) for number in range(256)], object)
    with path.open("w") as table:
        table.write("\t".join(["genome", *families]) + "\n")
        for genome, counts, _ in simulate_genomes(count, seed):
            table.write("\t".join([genome, *digits[counts]]) + "\n")


def write_lineages(path: Path, count: int, seed: int = 0) -> None:
    write_table(
        path,
        ["genome", "lineage"],
        ((genome, lineage) for genome, _, lineage in simulate_genomes(count, seed)),
    )


def write_ordered_corpus(path: Path, count: int, domain_count: int = 4570) -> None:
    """Write the original nanotext format at the paper's size: 4,570 domains a genome, of 10,900 families."""
    families, rng = Model().load_part("reference", CountIndex).families, np.random.default_rng(1)
    others = sorted({f"PF{number:05d}" for number in range(1, 17900)} - set(families))[::2]
    names = np.array([*families, *others], object)
    with path.open("w") as corpus:
        for genome, counts, _ in simulate_genomes(count):
            words = np.repeat(np.arange(len(families)), counts)[:domain_count]
            padding = len(families) + (rng.random(domain_count - len(words)) ** 2 * len(others)).astype(int)
            for contig, part in enumerate(np.array_split(rng.permutation(np.append(words, padding)), 10)):
                corpus.write(f"{genome}\tc{contig}\t{','.join(names[part])}\n")
