"""Predict a numeric phenotype by stacking regressors on domains, amino acid composition and related taxa.

A target is a label after NumericPhenotype.encode_value. The constants here are in the units of targets.
"""

from collections import namedtuple
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from nanotext_core.core.features import Floats, Indices, Mask, get_residue_counts
from nanotext_core.core.phenotypes import TEMPERATURE, NumericPhenotype
from nanotext_core.core.records import OK
from nanotext_core.core.stored_keys import StoredKey
from nanotext_core.numerics.ridge import compute_rbf_kernel
from nanotext_core.reference.count_index import CountIndex
from nanotext_core.reference.neighbourhood import Neighbourhood
from nanotext_core.reference.query import Query
from nanotext_core.reference.taxon_labels import TaxonLabelStatistics

DOMAIN_GAMMA, COMPOSITION_GAMMA, _JOINT_COMPOSITION_GAMMA = 2, 0.02, 0.004  # of the RBF kernels
MIN_OBSERVED_FRACTION = 0.02
_SIMILARITY_EXPONENT = np.float32(0.33)  # similarity falls with this power of the observed fraction
_MAX_DISTANCE = np.float32(0.3)
_COMPLETENESS_EXPONENT = 4
_PROXIMITY_GAIN, _PROXIMITY_DECAY = 4, 20
_PREDICTION_DIVISOR, _PREDICTION_KNOT = 4, 10  # of the stacking features that correct shrinkage
_INTERVAL_DIVISOR, _INTERVAL_KNOTS = 10, (-25, -12, -6, 0, 6, 20, 50)  # of the log width's linear spline


@cache
def get_row_type(phenotype: NumericPhenotype) -> type[Any]:
    """Return the named tuple of a phenotype's table: genome, value, lower bound, upper bound and status."""
    name = phenotype.name.title().replace("_", "")
    row_type = namedtuple(name, phenotype.columns, defaults=(None, None, None, OK))  # type: ignore[misc]
    row_type.__annotations__ = dict.fromkeys(phenotype.columns, float | None) | {"genome": str, "status": str}
    return row_type


Temperature: Any = get_row_type(TEMPERATURE)


@dataclass(frozen=True, eq=False)
class BaseRegressors:
    """Three kernel ridge regressors: on domains, on composition, and on both.

    Paired genomes are those with a composition. They come first in the rows and in the compositions, where
    the species that have a composition but no genome follow them.
    """

    target_mean: Annotated[float, StoredKey("mean")]
    reference_rows: Annotated[Indices, StoredKey("rows")]  # (labelled genomes,)
    feature_weights: Annotated[Floats, StoredKey("emphasis")]  # (families,), by association with the target
    composition_mean: Annotated[Floats, StoredKey("share_mean")]  # (amino acids,)
    whitening: Floats  # (amino acids, amino acids)
    whitened_compositions: Annotated[Floats, StoredKey("proteomes")]  # (compositions, amino acids)
    dual_coefficients: Annotated[tuple[Floats, ...], StoredKey("duals")]  # three of (training rows, 1)

    def compute_kernels(
        self, reference: CountIndex, sqrt_counts: Floats, fractions: Floats, paired_count: int
    ) -> list[Floats]:
        """Return each regressor's kernel, of shape (genomes, its training rows).

        `sqrt_counts` has shape (genomes, families), and `fractions` (genomes, amino acids).
        """
        weighted = replace(reference, family_weights=reference.family_weights * self.feature_weights)
        domains = compute_rbf_kernel(
            weighted.compute_similarity(sqrt_counts, self.reference_rows), DOMAIN_GAMMA
        )
        distances = self.compute_squared_distances(fractions)
        joint = domains[:, :paired_count] + np.exp(-_JOINT_COMPOSITION_GAMMA * distances[:, :paired_count])
        return [domains, np.exp(-COMPOSITION_GAMMA * distances), joint]

    def compute_squared_distances(self, fractions: Floats) -> Floats:
        """Map (genomes, amino acids) to whitened distances of shape (genomes, compositions)."""
        query, known = (fractions - self.composition_mean) @ self.whitening, self.whitened_compositions
        return np.asarray(np.square(query).sum(1)[:, None] + np.square(known).sum(1) - 2 * query @ known.T)


@dataclass(frozen=True, eq=False)
class StackingInputs:
    """The inputs of the stacking and interval regressions. Targets are centred on the training mean."""

    base_predictions: Floats  # (genomes, 3), in the order of BaseRegressors
    has_composition: Mask  # (genomes,)
    neighbourhood: Neighbourhood
    taxon_means: Floats  # (genomes, 3, 1): of the neighbours' species, genera and families
    taxon_support: Floats  # (genomes, 3, 1), in [0, 1]

    def _compute_difficulty(self) -> tuple[Floats, Floats, Floats]:
        """Return incompleteness, distance to the nearest neighbour, and that distance if nearly complete."""
        observed = self.neighbourhood.observed_fraction.clip(MIN_OBSERVED_FRACTION, 1)
        distance = 1 - self.neighbourhood.similarity[:, 0] / observed**_SIMILARITY_EXPONENT
        missing, distance = 1 - np.sqrt(observed), np.sqrt(distance.clip(0, _MAX_DISTANCE) / _MAX_DISTANCE)
        return missing, distance, distance * (1 - missing) ** _COMPLETENESS_EXPONENT

    def compute_base_residuals(self) -> Floats:
        """Return the other two regressors and the taxon means minus the domain regressor: (genomes, 5)."""
        domains = self.base_predictions[:, :1]
        regressors = (self.base_predictions[:, 1:] - domains) * self.has_composition[:, None]
        return np.hstack([regressors, (self.taxon_means[:, :, 0] - domains) * self.taxon_support[:, :, 0]])

    def build_stacking_features(self) -> Floats:
        """Return each correction of the domain regressor times each gate, as (genomes, features)."""
        missing, distance, complete_distance = self._compute_difficulty()
        proximity = _PROXIMITY_GAIN * np.exp(-_PROXIMITY_DECAY * distance**2)
        gates = np.column_stack([np.ones_like(missing), missing, distance, complete_distance, proximity])
        residuals, domains = self.compute_base_residuals(), self.base_predictions[:, :1]
        hinge = (domains.clip(min=_PREDICTION_KNOT) - _PREDICTION_KNOT) / _PREDICTION_DIVISOR
        paired_residuals = residuals[:, 2:] * self.has_composition[:, None]
        corrections = np.hstack([residuals, domains / _PREDICTION_DIVISOR, hinge, paired_residuals])
        return np.asarray((corrections[:, :, None] * gates[:, None, :]).reshape(len(gates), -1))

    def compute_stacked_predictions(self, coefficients: Floats) -> Floats:
        """Return centred targets of shape (genomes,), given coefficients of shape (features,)."""
        return np.asarray(self.base_predictions[:, 0] + self.build_stacking_features() @ coefficients)

    def build_interval_features(self, centred: Floats) -> Floats:
        """Map stacked predictions of shape (genomes,) to (genomes, features). Column 0 is constant."""
        difficulty = self._compute_difficulty()
        spline = [np.clip(centred, low, high) / _INTERVAL_DIVISOR for low, high in pairwise(_INTERVAL_KNOTS)]
        disagreement = np.log1p(np.abs(self.compute_base_residuals()))
        columns = [np.ones_like(centred), *difficulty, self.has_composition, *spline, disagreement]
        return np.column_stack([*columns, self.taxon_support[:, :, 0]]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class NumericModel:
    base_regressors: Annotated[BaseRegressors, StoredKey("opinions")]
    taxon_statistics: Annotated[TaxonLabelStatistics, StoredKey("kin")]
    stacking_coefficients: Annotated[Floats, StoredKey("blend")]  # (stacking features,)
    interval_coefficients: Annotated[Floats, StoredKey("spread")]  # (interval features,): log half width
    target_range: Annotated[Floats, StoredKey("limits")]  # (2,)

    def predict(self, reference: CountIndex, neighbourhood: Neighbourhood) -> tuple[Floats, Floats]:
        """Return the targets and the half widths of their intervals, both of shape (genomes,)."""
        base, fractions = self.base_regressors, compute_residue_fractions(neighbourhood.composition)
        paired_count = len(base.dual_coefficients[2])
        kernels = base.compute_kernels(reference, neighbourhood.imputed_sqrt_counts, fractions, paired_count)
        predictions = np.hstack(list(map(np.matmul, kernels, base.dual_coefficients)))
        has_composition = np.asarray(fractions.any(axis=1)) & (paired_count > 0)
        taxon_estimates = self.taxon_statistics.estimate_taxon_means(reference, neighbourhood)
        inputs = StackingInputs(predictions, has_composition, neighbourhood, *taxon_estimates)
        centred = inputs.compute_stacked_predictions(self.stacking_coefficients)
        half_widths = np.exp(inputs.build_interval_features(centred) @ self.interval_coefficients)
        return (centred + base.target_mean).clip(*self.target_range), half_widths


def predict_phenotype(phenotype: NumericPhenotype, query: Query) -> list[Any]:
    """Return a row for each genome. For samples, predict the sample variable named `phenotype.column`."""
    row_type = get_row_type(phenotype)
    if query.batch.entity == "samples":
        from nanotext_core.predictors.community.variable import predict_samples

        return [row_type(*row[:5]) for row in predict_samples(query.batch, query.model, phenotype.column)]
    model, neighbourhood = query.model.load_part(phenotype.name, NumericModel), query.neighbourhood
    targets, margins = (array.tolist() for array in model.predict(query.reference, neighbourhood))
    rows = []
    for genome, status, target, margin in zip(
        query.genomes, neighbourhood.status, targets, margins, strict=True
    ):
        estimates = (target, target - margin, target + margin) if status == OK else ()
        values = (round(phenotype.decode_target(estimate), phenotype.decimals) for estimate in estimates)
        rows.append(row_type(genome, *values, status=status))
    return rows


def compute_residue_fractions(composition: NDArray[np.uint32]) -> Floats:
    """Map (genomes, COMPOSITION_COLUMNS) to (genomes, amino acids). A row without residues stays zero."""
    counts = get_residue_counts(composition)
    return np.asarray(counts / counts.sum(axis=1, keepdims=True).clip(min=1))
