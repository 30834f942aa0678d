"""A simulated corpus with a known tree and a known cause of temperature. It tests mechanics only."""

import csv
from pathlib import Path

import numpy as np

from nanotext_core.io.delimited import write_table
from nanotext_core.pfam.library_file import load_starter_families

FAMILIES = sorted(load_starter_families())[:400]
_CORE, _HOT = slice(0, 60), slice(60, 100)


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t"))


def _mutate_counts(counts: np.ndarray, rate: float, rng: np.random.Generator) -> np.ndarray:
    changed = np.where(rng.random(len(counts)) < rate, rng.poisson(0.8, len(counts)), counts)
    changed[_CORE], changed[-1] = 1, 0
    return changed


def write_world(directory: Path) -> None:
    """Three phyla of four genera of five species. Species 4 of each genus goes to `new.tsv`, unlabelled."""
    rng = np.random.default_rng(7)
    known, new, lineages, temperatures, cultures = [], [], [], [], []
    for phylum in range(3):
        ancestor = _mutate_counts(np.zeros(len(FAMILIES), int), 1, rng)
        for genus in range(4):
            founder, is_hot = _mutate_counts(ancestor, 0.35, rng), genus % 2
            for species in range(5):
                name, counts = f"Genus{'abc'[phylum]}{'abcd'[genus]}", _mutate_counts(founder, 0.05, rng)
                counts[_HOT] = 2 * is_hot
                genome = f"{name}_{species}"
                (new if species == 4 else known).append([genome, *counts.tolist()])
                higher_ranks = ";".join(f"{rank}__{rank}{phylum}" for rank in "pcof")
                lineages.append([genome, f"d__Bacteria;{higher_ranks};g__{name};s__{name} sp{species}"])
                if species < 4:
                    temperatures.append([genome, round(30 + 40 * is_hot + rng.normal(), 1)])
                    cultures.append([f"{name} sp{species}", f"M{phylum}"])
    write_table(directory / "corpus" / "counts.tsv", ["genome", *FAMILIES], known)
    write_table(directory / "new.tsv", ["genome", *FAMILIES], new)
    write_table(directory / "corpus" / "genomes.tsv", ["genome", "lineage"], lineages)
    write_table(directory / "labels" / "growth_temperature.tsv", ["genome", "temperature_c"], temperatures)
    write_table(directory / "labels" / "organism_media.tsv", ["species", "medium_id"], cultures)
