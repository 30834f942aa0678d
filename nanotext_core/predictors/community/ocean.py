"""Water temperature, learned from ocean surveys whose taxa are linked to reference genomes by name.

A regression on one list of taxa does not transfer to another. A second, coarse regression is therefore
trained on augmented linkings of the same surveys, and calibrated on held-out MAGs.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import Floats, Indices, Mask
from nanotext_core.core.lineages import GENUS, ORDER, PHYLUM
from nanotext_core.corpus.dataset import Dataset
from nanotext_core.formats.labels.abundances import (
    Abundances,
    Measurement,
    read_abundances,
    read_measurements,
    read_member_lineages,
)
from nanotext_core.io.id_matching import match_ids
from nanotext_core.numerics.groups import split_by_group
from nanotext_core.predictors.community.regression import Float64Array, NystromRidge, fit_nystrom_ridge
from nanotext_core.predictors.community.samples import PAPER_METHOD, embed_communities
from nanotext_core.predictors.community.taxon_links import TaxonLinker, attach_lineages
from nanotext_core.predictors.community.variable import (
    FOLD_COUNT,
    SampleVariableModel,
    compute_logit_features,
    fit_boosting,
)

INNER_FOLD_COUNT = 5
_MIN_SURVEY_SAMPLES = 2 * FOLD_COUNT
_COARSE_NOVELTY_FACTOR = 1.1  # low, because its held-out samples already consist of unseen genomes
# Each augmentation's highest linked rank, and whether a random genome represents each taxon.
_AUGMENTATIONS = [(rank, index % 3 > 0) for index, rank in enumerate((PHYLUM, PHYLUM, ORDER, GENUS) * 2)]
_LOG_ABUNDANCE_SD = 0.5  # the bias of another laboratory protocol, for each member
_KEEP_PROBABILITY_RANGE = (0.6, 1.2)  # of member dropout
# The part of a survey's members that an augmentation uses. A MAG catalogue is split into random halves.
_TAXA, _HALVES, _BOTH_HALVES = 0, (1, -1), 2


@dataclass(frozen=True, eq=False)
class Survey:
    name: str
    abundances: Abundances
    temperatures: Float64Array  # (samples,)
    stations: tuple[str, ...]  # of each sample
    has_genome_members: bool  # MAGs, which differ between studies of the same water

    @classmethod
    def from_measurements(
        cls, name: str, table: Abundances, measurements: Mapping[str, Measurement], has_genome_members: bool
    ) -> Self:
        indices, records = match_ids(table.samples, tuple(measurements)), list(measurements.values())
        if len(rows := np.flatnonzero(indices >= 0)) < _MIN_SURVEY_SAMPLES:
            raise NanotextError(f"fewer than {_MIN_SURVEY_SAMPLES} {name} samples have a temperature")
        temperatures = np.array([records[index].value for index in indices])
        # The surveys write one station as TARA_004 and as 4.
        stations = tuple(re.sub(r"^tara_0*(\d+).*", r"\1", records[index].group) for index in indices)
        return cls(name, table, temperatures, stations, has_genome_members).take(rows)

    def take(self, rows: Indices) -> Self:
        samples = tuple(self.abundances.samples[row] for row in rows)
        table = replace(self.abundances, samples=samples, values=self.abundances.values[rows])
        stations = tuple(self.stations[row] for row in rows)
        return replace(self, abundances=table, temperatures=self.temperatures[rows], stations=stations)

    def mask_members(self, is_kept: Mask) -> Self:
        return replace(self, abundances=replace(self.abundances, values=self.abundances.values * is_kept))


class _Augmentation(NamedTuple):
    survey: Survey
    member_subset: int
    highest_rank: int
    features: Floats  # (samples, families)


def read_surveys(dataset: Dataset) -> list[Survey]:
    """Return the surveys whose input files all exist."""
    surveys = []
    if dataset.ocean_taxa and dataset.ocean_taxa_samples:
        table = read_abundances(dataset.ocean_taxa)
        measurements = read_measurements(dataset.ocean_taxa_samples, "temperature_c", "station")
        surveys.append(Survey.from_measurements("16S", table, measurements, has_genome_members=False))
    if dataset.ocean_mags and dataset.ocean_mag_taxonomy and dataset.ocean_mag_samples:
        lineages = read_member_lineages(dataset.ocean_mag_taxonomy)
        table = attach_lineages(read_abundances(dataset.ocean_mags), lineages)
        measurements = read_measurements(dataset.ocean_mag_samples, "mean_temperature", "station")
        surveys.append(Survey.from_measurements("MAG", table, measurements, has_genome_members=True))
    return surveys


def fit_water_temperature(
    surveys: Sequence[Survey], linker: TaxonLinker, *, include_paper_method: bool = True
) -> SampleVariableModel:
    linked = [linker.link_abundances(survey.abundances) for survey in surveys]
    batches = [embed_communities(communities, PAPER_METHOD) for communities in linked]
    targets = np.concatenate([survey.temperatures for survey in surveys])
    stations = [station for survey in surveys for station in survey.stations]
    features = np.vstack([compute_logit_features(batch.prevalence) for batch in batches])
    close, _ = fit_nystrom_ridge(features, targets, split_by_group(stations, FOLD_COUNT))
    boosting = None
    if include_paper_method:
        vectors = np.vstack([batch.vectors for batch in batches])
        boosting, _ = fit_boosting(vectors, targets, split_by_group(stations, INNER_FOLD_COUNT))
    regressions = (close, _fit_coarse_regression(surveys, linker))
    return SampleVariableModel(linker.reference.families, regressions, boosting, targets.min(), targets.max())


def _fit_coarse_regression(surveys: Sequence[Survey], linker: TaxonLinker) -> NystromRidge:
    rng = np.random.default_rng(0)
    parts = [part for survey in surveys for part in _augment_survey(survey, linker, rng)]
    sample_counts = [len(part.features) for part in parts]
    subsets = np.repeat([part.member_subset for part in parts], sample_counts)
    # Augmentations that drop most taxa are never test rows: they would inflate the novelty quantile.
    is_complete = np.repeat([part.highest_rank == PHYLUM for part in parts], sample_counts)
    stations = [station for part in parts for station in part.survey.stations]
    splits = [
        (train[np.isin(subsets[train], (_TAXA, -half))], test[(subsets[test] == half) & is_complete[test]])
        for train, test in split_by_group(stations, INNER_FOLD_COUNT)
        for half in (_HALVES if subsets.any() else (_TAXA,))
    ]
    features = np.vstack([part.features for part in parts])
    targets = np.concatenate([part.survey.temperatures for part in parts])
    return fit_nystrom_ridge(features, targets, splits, _COARSE_NOVELTY_FACTOR)[0]


def _augment_survey(survey: Survey, linker: TaxonLinker, rng: np.random.Generator) -> Iterator[_Augmentation]:
    halves = rng.choice(_HALVES, len(survey.abundances.members))
    for subset in (*_HALVES, _BOTH_HALVES) if survey.has_genome_members else (_TAXA, _TAXA):
        table = (survey.mask_members(halves == subset) if subset in _HALVES else survey).abundances
        for highest_rank, use_random_genome in _AUGMENTATIONS:
            communities = linker.link_abundances(table, highest_rank, rng if use_random_genome else None)
            bias = np.exp(rng.normal(0, _LOG_ABUNDANCE_SD, len(communities.members.names)))
            bias *= rng.random(len(bias)) < rng.uniform(*_KEEP_PROBABILITY_RANGE)
            samples = embed_communities(replace(communities, abundances=communities.abundances * bias))
            yield _Augmentation(survey, subset, highest_rank, compute_logit_features(samples.prevalence))
