"""The training data of the trait model, read once and linked to the corpus."""

import logging
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import Floats, Indices, Mask
from nanotext_core.core.lineages import normalize_taxon_name
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.corpus.dataset import Dataset
from nanotext_core.formats.labels.concepts import read_concepts
from nanotext_core.formats.labels.numeric import read_amino_acid_fractions
from nanotext_core.formats.labels.occurrence import read_occurrence
from nanotext_core.formats.labels.orthologs import read_orthologs
from nanotext_core.formats.labels.texts import Texts, read_texts
from nanotext_core.formats.labels.traits import TraitRecord, binarize_traits, read_trait_records
from nanotext_core.io.id_matching import join_label_table
from nanotext_core.predictors.traits.names import NameResolver
from nanotext_core.predictors.traits.rules import TraitLabelSet, derive_traits
from nanotext_core.reference.calibration_set import HoldoutRank
from nanotext_core.reference.taxon_labels import Labels

log = logging.getLogger(__name__)

MIN_LABEL_AGREEMENT = 0.75
MAX_TRAITS = 2000
_MIN_DERIVED_CLASS_SIZE = 12  # species with a genome


@dataclass(frozen=True, eq=False)
class TraitData:
    traits: tuple[str, ...]
    labels: Labels  # (organisms, traits): 1, 0 or NaN
    is_positive_only: Mask  # (traits,): a 0 means "not listed", which is not "no"
    is_optional: Mask  # (traits,): kept only if cross-validation shows that it is predictable
    occurrence: Mapping[str, Set[str]] = field(default_factory=dict)
    amino_acid_fractions: Labels | None = None
    orthologs: Mapping[str, Set[str]] = field(default_factory=dict)
    texts: Texts = field(default_factory=dict)

    @property
    def is_curated(self) -> Mask:
        """Whether each trait comes from the yes-or-no table."""
        return ~self.is_optional & ~self.is_positive_only

    def select_traits(self, columns: Indices) -> Self:
        return replace(
            self,
            traits=tuple(self.traits[column] for column in columns),
            labels=Labels(self.labels.names, self.labels.values[:, columns]),
            is_positive_only=self.is_positive_only[columns],
            is_optional=self.is_optional[columns],
        )

    def exclude_related(self, held_out: Corpus, rank: HoldoutRank) -> Self:
        return replace(self, labels=self.labels.exclude_related(held_out, rank))

    def build_label_matrix(self, corpus: Corpus) -> Floats:
        """Return labels (genomes, traits), each from the most specific alias that has a record."""
        row_by_name = {name: row for row, name in enumerate(self.labels.names)}
        matrix = np.full((len(corpus), len(self.traits)), np.nan, np.float32)
        for genome_labels, aliases in zip(matrix, corpus.aliases, strict=True):
            for name in filter(row_by_name.__contains__, aliases):
                np.copyto(genome_labels, self.labels.values[row_by_name[name]], where=np.isnan(genome_labels))
        return matrix


def read_trait_data(dataset: Dataset, corpus: Corpus) -> TraitData:
    genomes = corpus.features.genomes
    corpus_names = {name for aliases in corpus.aliases for name in aliases}
    species = {name for aliases in corpus.aliases for name in aliases[1:]}
    resolver = NameResolver(genomes, {*species, *corpus.species_lineages})
    texts = read_texts(path for path in (dataset.texts, dataset.genus_texts) if path)
    required = list(_read_label_sets(dataset.traits, resolver, corpus_names)) if dataset.traits else []
    if dataset.concepts:
        background = {name for documents in texts.values() for name in documents if " " in name} or species
        for concept, members in read_concepts(dataset.concepts).items():
            positives = {_resolve_name(name, resolver) for name in members}
            required.append(TraitLabelSet(concept, positives, background, True))
    label_sets, required_traits = list(required), {label_set.trait for label_set in required}
    if dataset.trait_records:
        for derived in derive_traits(_read_linked_records(dataset.trait_records, resolver, corpus_names)):
            classes = corpus_names & derived.positives, corpus_names & derived.background - derived.positives
            if min(map(len, classes)) >= _MIN_DERIVED_CLASS_SIZE and derived.trait not in required_traits:
                label_sets.append(derived)
    traits = tuple(label_set.trait for label_set in label_sets)
    if not traits or len(traits) > MAX_TRAITS:
        raise NanotextError(f"the number of yes-or-no traits must be in [1, {MAX_TRAITS}], got {len(traits)}")
    if len(set(traits)) < len(traits):
        raise NanotextError(f"{max(traits, key=traits.count)!r} is both a trait and a concept: rename one")
    fractions = read_amino_acid_fractions(dataset.species_composition) if dataset.species_composition else {}
    orthologs = read_orthologs(dataset.orthologs) if dataset.orthologs else {}
    return TraitData(
        traits,
        _build_labels(label_sets),
        np.array([label_set.is_positive_only for label_set in label_sets]),
        np.arange(len(label_sets)) >= len(required),
        read_occurrence(dataset.occurrence) if dataset.occurrence else {},
        Labels.from_mapping(fractions) if fractions else None,
        join_label_table(genomes, orthologs, "COG or KO table", required=True),
        texts,
    )


def _resolve_name(text: str, resolver: NameResolver) -> str:
    return resolver.resolve_name(text) or normalize_taxon_name(text)


def _read_linked_records(path: Path, resolver: NameResolver, corpus_names: Set[str]) -> list[TraitRecord]:
    records = read_trait_records(path, lambda text: resolver.resolve_name(text) is not None)
    if not records:
        raise NanotextError(f"{path} has no trait records")
    ids = dict.fromkeys(record.organism for record in records)
    name_by_id = {text: _resolve_name(text, resolver) for text in ids}
    unmatched = [text for text, name in name_by_id.items() if name not in corpus_names]
    if len(unmatched) == len(ids):
        raise NanotextError(f"{path}: no id, such as {unmatched[0]!r}, is a genome or species of the corpus")
    if unmatched:
        message = "%s: %d of %d ids, such as %r, have no genome in the corpus and only count for their taxa"
        log.warning(message, path, len(unmatched), len(ids), unmatched[0])
    return [TraitRecord(name_by_id[organism], trait, value) for organism, trait, value in records]


def _read_label_sets(path: Path, resolver: NameResolver, corpus_names: Set[str]) -> Iterator[TraitLabelSet]:
    votes_by_trait: dict[str, dict[str, list[bool]]] = {}
    for organism, trait, vote in binarize_traits(_read_linked_records(path, resolver, corpus_names), path):
        votes_by_trait.setdefault(trait, {}).setdefault(organism, []).append(vote)
    for trait, table in sorted(votes_by_trait.items()):
        positives, negatives = (
            {name for name, votes in table.items() if votes.count(label) >= MIN_LABEL_AGREEMENT * len(votes)}
            for label in (True, False)
        )
        yield TraitLabelSet(trait, positives, negatives, False)


def _build_labels(label_sets: list[TraitLabelSet]) -> Labels:
    names = sorted({name for label_set in label_sets for name in label_set.positives | label_set.background})
    row_by_name = {name: row for row, name in enumerate(names)}
    values = np.full((len(names), len(label_sets)), np.nan, np.float32)
    for column, label_set in enumerate(label_sets):
        values[[row_by_name[name] for name in label_set.background], column] = 0
        values[[row_by_name[name] for name in label_set.positives], column] = 1
    return Labels(tuple(names), values)
