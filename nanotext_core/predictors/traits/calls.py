"""Trait prediction for a query, as the rows of the trait table."""

from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import Floats
from nanotext_core.core.records import OK
from nanotext_core.formats.labels.orthologs import read_orthologs
from nanotext_core.io.id_matching import join_label_table
from nanotext_core.predictors.traits.evidence import format_evidence
from nanotext_core.predictors.traits.fusion import FUSION_METHODS
from nanotext_core.predictors.traits.model import MIN_PRECISION, TraitModel
from nanotext_core.reference.query import Query

_OUT_OF_DISTRIBUTION = "no similar organism has a record of this trait"


class TraitCall(NamedTuple):
    """`precision` and the views' adjusted precisions are those of the `leaning`."""

    genome: str
    trait: str = ""
    call: str = ""
    precision: float | None = None
    leaning: str = ""
    probability: float | None = None
    composition: float | None = None
    repertoire: float | None = None
    cooccurrence: float | None = None
    neighbourhood: float | None = None
    translation: float | None = None
    vector: float | None = None
    orthologs: float | None = None
    kernel: float | None = None
    markers: float | None = None
    full_library: float | None = None
    kin: float | None = None
    evidence: str = ""
    status: str = OK


VIEW_NAMES = TraitCall._fields[TraitCall._fields.index("composition") : TraitCall._fields.index("evidence")]


def predict_traits(
    query: Query,
    min_precision: float = MIN_PRECISION,
    fusion: str = FUSION_METHODS[0],
    orthologs: Mapping[str, Set[str]] | None = None,
) -> Iterator[TraitCall]:
    """Yield a row for each genome and trait, or a single row for a genome whose status is not OK.

    Read the vectors with `loci=True`, or the neighbourhood and translation views are skipped.
    """
    model = query.model.load_part("traits", TraitModel)
    reference, neighbourhood, batch = query.reference, query.neighbourhood, query.batch
    inputs = model.build_view_inputs(reference, neighbourhood, batch.profiles, batch.vectors, orthologs or {})
    prediction = model.predict(model.views.compute_scores(reference, neighbourhood, inputs), fusion)
    is_yes, is_no = prediction.compute_calls(min_precision)
    for_yes, for_no = prediction.view_precisions
    view_cells = _round_cells(np.where(prediction.is_positive[:, :, None], for_yes, for_no), 100)
    view_columns = dict(zip(model.views.names, np.moveaxis(view_cells, 2, 0), strict=True))
    evidence = format_evidence(model, neighbourhood, inputs, prediction.is_positive)
    columns = [
        np.array(["unsure", "yes", "no"], object)[is_yes + 2 * is_no],
        _round_cells(prediction.precision, 1000),
        np.array(["no", "yes"], object)[prediction.is_positive.astype(np.intp)],
        _round_cells(prediction.probability, 1000),
        *(view_columns.get(name, np.full(is_yes.shape, None)) for name in VIEW_NAMES),
        np.where(np.isnan(prediction.precision), _OUT_OF_DISTRIBUTION, evidence),
    ]
    for row, (genome, status) in enumerate(zip(query.genomes, neighbourhood.status, strict=True)):
        if status == OK:
            cells = (column[row].tolist() for column in columns)
            yield from map(TraitCall._make, zip(repeat(genome), model.traits, *cells, repeat(OK)))
        else:
            yield TraitCall(genome, status=status)


def read_query_orthologs(path: Path, model: TraitModel, genomes: Iterable[str]) -> Mapping[str, Set[str]]:
    """Read the `orthologs` of `predict_traits` from a COG or KO table, and check that `model` can use it."""
    if "orthologs" not in model.views.names:
        raise NanotextError("--orthologs needs a model from `nanotext train --orthologs`")
    table, model_families = read_orthologs(path), model.views.encoder.orthologs
    if all(families.isdisjoint(model_families) for families in table.values()):
        raise NanotextError(f"{path} has none of the model's families, such as {model_families[0]}")
    return join_label_table(list(genomes), table, "COG or KO table", required=True)


def _round_cells(values: Floats, step_count: int) -> NDArray[np.object_]:
    """Round `values` in [0, 1] to Python floats that are multiples of 1 / `step_count`; NaN becomes None."""
    table = np.array([*(step / step_count for step in range(step_count + 1)), None], object)
    return np.asarray(table[np.nan_to_num(np.rint(values * step_count), nan=-1).astype(np.intp)])
