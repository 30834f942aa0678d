"""Simulated ocean surveys of the genera of `toy_world`, whose abundances follow the temperature."""

from pathlib import Path

import numpy as np

from nanotext_core.io.delimited import write_table

STATION_COUNT = 24
GENERA = [f"Genus{phylum}{genus}" for phylum in "abc" for genus in "abcd"]


def write_ocean(data_directory: Path, *, shuffle_temperatures: bool = False) -> None:
    """Write a 16S survey with two samples per station, and a MAG survey with one at the same stations."""
    rng = np.random.default_rng(0)
    temperatures = rng.uniform(0, 30, STATION_COUNT).round(1)
    optima = np.linspace(0, 30, len(GENERA))
    niches = np.exp(-np.square((temperatures - optima[:, None]) / 10))  # (genera, stations)
    measured = rng.permutation(temperatures) if shuffle_temperatures else temperatures
    directory = data_directory / "ocean"

    def write_abundances(file_name: str, members: list[str], samples: list[str], means: np.ndarray) -> None:
        values = (1000 * means * rng.lognormal(0, 0.1, means.shape)).round(2)
        write_table(directory / file_name, ["name", *samples], zip(members, *values.T.tolist(), strict=True))

    stations = np.arange(1, STATION_COUNT + 1).tolist()
    rows = [
        (f"{depth}{station}", f"TARA_{station:03}", temperature)
        for station, temperature in zip(stations, measured.tolist(), strict=True)
        for depth in ("surface", "deep")
    ]
    write_table(directory / "mitag_samples.tsv", ["sample", "station", "temperature_c"], rows)
    write_abundances("mitag_genus_counts.tsv", GENERA, [row[0] for row in rows], niches.repeat(2, axis=1))

    samples = [f"metagenome{station}" for station in stations]
    rows = list(zip(samples, stations, measured.tolist(), strict=True))
    write_table(directory / "tara_samples.tsv", ["sample", "station", "mean_temperature"], rows)
    lineages = {f"mag_{genus[-2:]}{copy}": f"d__Bacteria;g__{genus}" for genus in GENERA for copy in range(4)}
    write_table(directory / "mag_taxonomy.tsv", ["genome", "lineage"], lineages.items())
    write_abundances("mag_abundance.tsv", list(lineages), samples, niches.repeat(4, axis=0))
