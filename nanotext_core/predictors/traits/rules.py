"""Traits derived from curated records in each source's terms. A missing record is never a negative.

Most sources list only positives. Such a trait is fitted against the source's other organisms, some of which
have the trait too (positive-unlabelled learning), so it can be called `yes` but never `no`.
"""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import NamedTuple

from nanotext_core.formats.labels.traits import TraitRecord

_RecordIndex = Mapping[str, Mapping[str, Set[str]]]  # organisms by field and term

# Single-valued fields, as (field, *substrings): a term with one of the substrings is a yes, any other a no.
_CATEGORICAL_TRAITS = {
    "temperature_range=hyperthermophile": ("temperature_range", "hyperthermophil"),
    "flagella=peritrichous": ("flagella", "peritrichous"),
    "flagella=polar": ("flagella", "polar", "monotrichous", "lophotrichous"),
    "gliding": ("flagella", "gliding"),
    "cells_in_chains": ("aggregation", "chain"),
}
_PREFIX_BY_LIST_FIELD = {
    "function": "metabolism",
    "carbon_substrate": "substrate",
    "end_product": "product",
    "positive_assay": "assay",
    "habitat": "habitat",
    "isolation_1": "habitat",
    "isolation_2": "habitat",
    "isolation_3": "habitat",
}
_SYNONYMS = {
    "methanogen": "methanogenesis",
    "sulfate reducer": "sulfate respiration",
    "sulfate reduction": "sulfate respiration",
    "sulfur reducer": "sulfur respiration",
    "sulfur reduction": "sulfur respiration",
    "thiosulfate reducer": "thiosulfate respiration",
    "thiosulfate reduction": "thiosulfate respiration",
    "sulfite reduction": "sulfite respiration",
    "nitrate reducer": "nitrate reduction",
    "cellulose degrader": "cellulolysis",
    "xylan degrader": "xylanolysis",
    "iron reducer": "iron respiration",
    "denitrifying": "denitrification",
    "hotspring": "thermal spring",
    "hypersaline environment": "saline",
    "seawater": "marine",
    "plant associated": "plants",
}
# Terms that the yes-or-no table already covers, and uninformative ones.
_SKIPPED_TERMS = frozenset(
    {"catalase positive", "oxidase positive", "urease positive", "alkaline phosphatase", "acid phosphatase"}
    | {"gelatinase", "alpha-galactosidase", "indole production", "pyrazinamidase", "fermentation"}
    | {"methanogenesis", "ch4", "condition", "climate", "other", "chemoheterotrophy"}
)


class TraitLabelSet(NamedTuple):
    trait: str
    positives: Set[str]
    background: Set[str]
    is_positive_only: bool


def derive_traits(records: Iterable[TraitRecord]) -> Iterator[TraitLabelSet]:
    index: dict[str, dict[str, set[str]]] = {}
    for organism, field, value in records:
        term = value.lower().replace("_", " ")
        index.setdefault(field, {}).setdefault(_SYNONYMS.get(term, term), set()).add(organism)
    yield from _derive_categorical_traits(index)
    yield from _derive_positive_only_traits(index)
    for drug, resistant in sorted(index.get("resistant_to", {}).items()):
        sensitive = index.get("sensitive_to", {}).get(drug, set())
        yield TraitLabelSet(f"resistant_to:{drug}", resistant - sensitive, sensitive - resistant, False)


def _derive_categorical_traits(index: _RecordIndex) -> Iterator[TraitLabelSet]:
    for trait, (field, *substrings) in _CATEGORICAL_TRAITS.items():
        classes: dict[bool, set[str]] = {True: set(), False: set()}
        for term, organisms in index.get(field, {}).items():
            classes[any(substring in term for substring in substrings)] |= organisms
        yield TraitLabelSet(trait, classes[True] - classes[False], classes[False] - classes[True], False)


def _derive_positive_only_traits(index: _RecordIndex) -> Iterator[TraitLabelSet]:
    # Products are listed only for fermenters, so the background needs the non-fermenters too.
    non_fermenters = index.get("metabolism_type", {}).get("neither fermentation nor methanogenesis", ())
    backgrounds = {"product": set(non_fermenters)}
    positives: dict[tuple[str, str], set[str]] = {}
    for field, prefix in _PREFIX_BY_LIST_FIELD.items():
        for term, organisms in index.get(field, {}).items():
            backgrounds.setdefault(prefix, set()).update(organisms)
            if term not in _SKIPPED_TERMS:
                positives.setdefault((prefix, term), set()).update(organisms)
    for (prefix, term), organisms in sorted(positives.items()):
        yield TraitLabelSet(f"{prefix}:{term}", organisms, backgrounds[prefix], True)
