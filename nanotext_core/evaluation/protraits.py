"""Held-out trait calls against those that ProTraits published, on the species and traits in common."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from nanotext_core.core.features import Floats, Mask
from nanotext_core.core.lineages import normalize_taxon_name
from nanotext_core.evaluation.metrics import MetricRow
from nanotext_core.evaluation.trait_metrics import HeldOutPredictions, bootstrap_fraction
from nanotext_core.io.delimited import read_table, write_table
from nanotext_core.predictors.traits.model import MIN_PRECISION

TRAIT_BY_PROTRAITS_NAME = {
    "gram_stain=positive": "gram_positive",
    "sporulation": "sporulating",
    "motility": "motile",
    "oxygenreq=strictaero": "oxygen=aerobe",
    "oxygenreq=strictanaero": "oxygen=anaerobe",
    "oxygenreq=facultative": "oxygen=facultative",
    "oxygenreq=microaerophilic": "oxygen=microaerophile",
    "shape=bacilli": "shape=rod",
    "shape=coccus": "shape=coccus",
    "shape=filamentous": "shape=filament",
    "shape=spirilla": "shape=spiral",
    "temperaturerange=mesophilic": "temperature_range=mesophile",
    "temperaturerange=psychrophilic": "temperature_range=psychrophile",
    "temperaturerange=thermophilic": "temperature_range=thermophile",
    "halophilic": "halophile",
    "energysource=autotroph": "autotroph",
    "metabolism=methanogen": "metabolism_type=methanogenesis",
    "pathogenic_in_plants": "plant_pathogen",
    "pathogenic_in_mammals": "animal_pathogen",
    "indole_production": "indole",
    "oxidase": "enzyme:cytochrome oxidase",
    "gelatin_hydrolysis": "enzyme:gelatinase",
    "chymotrypsin": "enzyme:alpha-chymotrypsin",
    "esterase__c4": "enzyme:esterase (c 4)",
    "esterase_lipase__c8": "enzyme:esterase lipase (c 8)",
    "lipase__c14": "enzyme:lipase (c 14)",
}
_ENZYME_SPELLING = str.maketrans(
    {"\N{GREEK SMALL LETTER ALPHA}": "alpha", "\N{GREEK SMALL LETTER BETA}": "beta", "_": " "}
)


def _translate_trait_name(trait: str) -> str:
    """Return our name for a ProTraits trait. Those not in the table can only match enzymes."""
    return TRAIT_BY_PROTRAITS_NAME.get(trait) or "enzyme:" + trait.translate(_ENZYME_SPELLING)


def read_published_calls(
    path: Path, aliases: Sequence[Sequence[str]], traits: Sequence[str]
) -> tuple[Floats, Mask]:
    """Return the calls (1, 0, or NaN if absent or in conflict) and shared cells, both (genomes, traits)."""
    table = read_table(path, ["species", "trait", "value"])
    row_by_name = {name: row for row, names in enumerate(aliases) for name in names}
    column_by_name = {trait: column for column, trait in enumerate(traits)}
    rows = np.array([row_by_name.get(normalize_taxon_name(name), -1) for name in table["species"]], int)
    columns = np.array([column_by_name.get(_translate_trait_name(name), -1) for name in table["trait"]], int)
    is_matched, is_positive = (rows >= 0) & (columns >= 0), (table["value"] == "1").to_numpy(int)
    calls = np.zeros((2, len(aliases), len(traits)), bool)
    calls[is_positive[is_matched], rows[is_matched], columns[is_matched]] = True
    is_shared = np.outer(np.isin(range(len(aliases)), rows), np.isin(range(len(traits)), columns))
    return np.where(calls[0] != calls[1], calls[1], np.nan).astype(np.float32), is_shared


def compare_with_protraits(
    path: Path, predictions: HeldOutPredictions, traits: Sequence[str], output_directory: Path
) -> Iterator[MetricRow]:
    """Score both sets of calls. ProTraits' are not held out: it used texts and labels of the test species."""
    published, is_shared = read_published_calls(path, predictions.aliases, traits)
    is_shared &= ~np.isnan(predictions.labels)
    precisions, truth = predictions.signed_precisions["stacked"], predictions.labels == 1
    calls = {
        "ours, genus held out": (precisions >= MIN_PRECISION, precisions <= -MIN_PRECISION),
        "ProTraits, as published": (published == 1, published == 0),
    }
    setting, columns = "species and traits shared with ProTraits", [is_shared.sum(axis=0)]
    for method, (is_yes, is_no) in calls.items():
        is_called, is_correct = (is_yes | is_no) & is_shared, np.where(truth, is_yes, is_no) & is_shared
        for metric, hits, selected in (
            ("precision", is_correct, is_called),
            ("precision of yes", truth, is_yes & is_shared),
            ("precision of no", ~truth, is_no & is_shared),
            ("coverage", is_called, is_shared),
        ):
            estimate = bootstrap_fraction(hits, selected, predictions.genera)
            yield MetricRow("traits", setting, method, metric, *estimate)
        call_counts = is_called.sum(axis=0)
        columns.append(is_correct.sum(axis=0) / np.where(call_counts, call_counts, np.nan))
        columns.append(call_counts / columns[0].clip(min=1))
    header = ("trait", "species", "precision", "coverage", "protraits_precision", "protraits_coverage")
    rows = zip(traits, *(column.round(3).tolist() for column in columns), strict=True)
    write_table(output_directory / "traits_beside_protraits.tsv", header, (row for row in rows if row[1]))
