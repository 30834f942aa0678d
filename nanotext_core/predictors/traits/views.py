"""The ensemble of genomic views, which scores each genome for every trait and view."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray

from nanotext_core.core.features import Floats, Indices
from nanotext_core.core.stored_keys import StoredKey
from nanotext_core.numerics.dense import logit
from nanotext_core.numerics.row_arrays import RowArrays
from nanotext_core.predictors.traits.examples import FOLD_COUNT, TrainingExamples, compute_prior
from nanotext_core.predictors.traits.features import FOREST_VIEWS, ViewEncoder, ViewInputs, has_view
from nanotext_core.predictors.traits.forests import SharedForest, fit_shared_forest
from nanotext_core.predictors.traits.linear import KernelBasis, LinearViews, fit_linear_views
from nanotext_core.reference.count_index import CountIndex
from nanotext_core.reference.neighbourhood import Neighbourhood
from nanotext_core.reference.taxon_labels import HeldOutLabels, TaxonLabelStatistics

_MAX_TAXON_WEIGHT = np.float32(0.98)
_MIN_TAXON_SUPPORT = 0.01  # for a genome to have the `kin` view
_TARGET_LEVELS = 16  # targets and weights are quantized, which compresses them several times better


@dataclass(frozen=True, eq=False)
class ViewScores(RowArrays):
    view_logits: Floats  # (genomes, traits, views); NaN where a genome lacks the view
    taxon_features: Floats  # (genomes, traits, 6): log odds ratios of species, genus and family, then support
    mean_linear_logits: Floats  # (genomes, traits)
    label_coverage: Floats  # (genomes, traits): the labelled fraction of the nearest training genomes
    observed_fraction: Floats  # (genomes,)
    nearest_similarity: Floats  # (genomes,)


@dataclass(frozen=True, eq=False)
class ViewEnsemble:
    encoder: ViewEncoder
    forests: tuple[SharedForest, ...]
    targets: NDArray[np.float16]  # (examples, traits), for the forests
    weights: NDArray[np.float16]  # (examples, traits)
    linear: LinearViews
    taxon_statistics: Annotated[TaxonLabelStatistics, StoredKey("kin")]

    @property
    def names(self) -> tuple[str, ...]:
        return (*(forest.view for forest in self.forests), *self.linear.names, "kin")

    @cached_property
    def _totals_and_prior(self) -> tuple[Floats, Floats]:
        targets, weights = self.targets.astype(np.float32), self.weights.astype(np.float32)
        return np.hstack([targets * weights, weights]), compute_prior(targets, weights)

    def exclude_fold(self, fold: int, folds: Indices, linear: LinearViews) -> Self:
        """Return the views without the examples of `fold`. `linear` must be fitted without them."""
        forests = tuple(forest.exclude_fold(fold, folds) for forest in self.forests)
        return replace(self, forests=forests, weights=self.weights * (folds != fold)[:, None], linear=linear)

    def compute_scores(
        self,
        reference: CountIndex,
        neighbourhood: Neighbourhood,
        inputs: ViewInputs,
        held_out: HeldOutLabels | None = None,
    ) -> ViewScores:
        totals, prior = self._totals_and_prior
        logits = np.full((len(neighbourhood), len(prior), len(self.names)), np.nan, np.float32)
        for index, forest in enumerate(self.forests):
            features = self.encoder.encode_view(forest.view, inputs)
            if (rows := has_view(features)).any():
                logits[rows, :, index] = logit(forest.predict_probabilities(features[rows], totals, prior))
        linear_logits, label_coverage = self.linear.compute_scores(reference, inputs)
        logits[:, :, len(self.forests) : -1] = np.stack(linear_logits, axis=2)
        means, support = self.taxon_statistics.estimate_taxon_means(reference, neighbourhood, held_out)
        # Hierarchical shrinkage: family, genus and species in turn update the estimate by their support.
        estimate, log_odds_ratios = prior, []
        for rank in (2, 1, 0):
            estimate = estimate + _MAX_TAXON_WEIGHT * support[:, rank] * (means[:, rank] - estimate)
            log_odds_ratios.append(logit(estimate) - logit(prior))
        logits[:, :, -1] = np.where(support.sum(axis=1) > _MIN_TAXON_SUPPORT, logit(estimate), np.nan)
        return ViewScores(
            logits,
            np.stack([*log_odds_ratios[::-1], *support.transpose(1, 0, 2)], axis=2),
            np.nanmean(linear_logits, axis=0),
            label_coverage,
            neighbourhood.observed_fraction.astype(np.float32),
            neighbourhood.similarity[:, 0],
        )


def fit_view_ensemble(
    encoder: ViewEncoder,
    inputs: ViewInputs,
    examples: TrainingExamples,
    basis: KernelBasis,
    statistics: TaxonLabelStatistics,
    seed: int,
    pool: Executor,
) -> tuple[ViewEnsemble, list[ViewEnsemble]]:
    """Return the ensemble of all examples, and an ensemble without each fold."""

    def fit_forest(view: str) -> SharedForest | None:
        return fit_shared_forest(view, encoder.encode_view(view, inputs), examples, seed)

    forests = tuple(filter(None, pool.map(fit_forest, FOREST_VIEWS)))
    *fold_linear, linear = pool.map(partial(fit_linear_views, basis, inputs, examples), range(FOLD_COUNT + 1))
    targets = (np.round(examples.targets * _TARGET_LEVELS) / _TARGET_LEVELS).astype(np.float16)
    weights = np.exp2(np.round(2 * np.log2(examples.weights + 1e-20)) / 2).astype(np.float16)
    views = ViewEnsemble(encoder, forests, targets, weights, linear, statistics)
    return views, [views.exclude_fold(fold, examples.folds, fold_linear[fold]) for fold in range(FOLD_COUNT)]
