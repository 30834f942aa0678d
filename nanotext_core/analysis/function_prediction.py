"""Function prediction: a weighted k-nearest-neighbour vote on GO terms or EC numbers in the domain space."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nanotext_core.analysis.domain_similarity import DomainSpace, Row, get_family_info
from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import Floats
from nanotext_core.core.stored_keys import StoredKey
from nanotext_core.formats.model import Model
from nanotext_core.numerics.groups import encode_categories
from nanotext_core.pfam.function_terms import FunctionTerm

GO_PART_NAME, EC_PART_NAME = "go_hints", "ec_hints"
MAX_TERM_COUNT = 3
_NEIGHBOUR_COUNT = 30
_INVERSE_TEMPERATURE = 12  # of the softmax over the neighbours' cosines
_CLAN_BONUS = 0.4  # added to the cosine of a neighbour in the same clan
_LOG_OFFSET = 0.01  # keeps the logarithm of a vote fraction finite
_MIN_ANNOTATED_FAMILIES = 20
_UNKNOWN_FUNCTION = re.compile(r"(?i)unknown function|uncharacteri[sz]ed|\b(DUF|UPF)\d")


class TermPrediction(NamedTuple):
    term: str
    term_name: str
    confidence: float
    evidence: str  # the neighbour whose vote for the term had the largest weight


PREDICTION_COLUMNS = ("pfam", "name", "ontology", "rank", *TermPrediction._fields, "evidence_name")


@dataclass(frozen=True, eq=False)
class FunctionPredictions:
    """Leave-one-out predictions, as arrays of shape (families, up to MAX_TERM_COUNT)."""

    families: tuple[str, ...]
    terms: tuple[str, ...]
    term_names: Annotated[tuple[str, ...], StoredKey("names")]
    term_indices: Annotated[NDArray[np.int32], StoredKey("best")]
    confidence: Floats
    evidence_family_indices: Annotated[NDArray[np.int32], StoredKey("evidence")]

    def get_predictions(self, row: int) -> list[TermPrediction]:
        cells = self.term_indices[row], self.confidence[row].tolist(), self.evidence_family_indices[row]
        return [
            TermPrediction(
                self.terms[term], self.term_names[term], round(confidence, 3), self.families[neighbour]
            )
            for term, confidence, neighbour in zip(*cells, strict=True)
            if confidence > 0
        ]


def fit_function_predictions(
    space: DomainSpace, known: Mapping[str, Set[FunctionTerm]]
) -> FunctionPredictions:
    """Predict terms for every family. Logistic regression on the `known` ones calibrates the confidence."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import MultiLabelBinarizer

    binarizer = MultiLabelBinarizer()
    has_term = binarizer.fit_transform(known.get(family, ()) for family in space.families).astype(bool)
    terms, is_annotated = binarizer.classes_, has_term.any(axis=1)
    if len(annotated := np.flatnonzero(is_annotated)) < _MIN_ANNOTATED_FAMILIES:
        raise NanotextError(
            f"function hints need terms for {_MIN_ANNOTATED_FAMILIES} families, got {len(annotated)}"
        )
    clans = encode_categories([get_family_info(family).clan or family for family in space.families])
    best, evidence = np.zeros((2, len(has_term), min(MAX_TERM_COUNT, len(terms))), np.int32)
    fractions, cosines = np.zeros((2, *best.shape))
    for row, vector in enumerate(space.vectors):
        others = annotated[annotated != row]
        cosine = (space.vectors @ vector)[others]
        weights = np.exp(_INVERSE_TEMPERATURE * (cosine + _CLAN_BONUS * (clans[others] == clans[row])))
        nearest = np.argsort(-weights, kind="stable")[:_NEIGHBOUR_COUNT]
        votes = weights[nearest] @ has_term[others[nearest]] / weights[nearest].sum()
        best[row] = np.argsort(-votes, kind="stable")[:MAX_TERM_COUNT]
        strongest = nearest[has_term[np.ix_(others[nearest], best[row])].argmax(axis=0)]
        fractions[row], cosines[row], evidence[row] = votes[best[row]], cosine[strongest], others[strongest]
    is_same_clan = clans[evidence] == clans[:, None]
    features = np.stack([np.log(fractions + _LOG_OFFSET), fractions, cosines, is_same_clan], axis=-1)
    is_correct, has_votes = np.take_along_axis(has_term, best, axis=1), fractions > 0
    is_labelled, confidence = has_votes & is_annotated[:, None], fractions
    if 0 < is_correct[is_labelled].mean() < 1:
        calibration = LogisticRegression().fit(features[is_labelled], is_correct[is_labelled])
        confidence[has_votes] = calibration.predict_proba(features[has_votes])[:, 1]
    order = np.arange(len(best))[:, None], np.argsort(-confidence, axis=1, kind="stable")
    ids, names = zip(*terms, strict=True)
    confidence = confidence[order].astype(np.float32)
    return FunctionPredictions(space.families, ids, names, best[order], confidence, evidence[order])


def tabulate_predictions(
    model: Model, space: DomainSpace, families: Sequence[str], top_k: int
) -> Iterator[Row]:
    """Yield rows of PREDICTION_COLUMNS for `families`, or if it is empty for all of unknown function."""
    part_names = {
        key: name for key, name in (("GO", GO_PART_NAME), ("EC", EC_PART_NAME)) if name in model.parts
    }
    if not part_names:
        raise NanotextError(f"{model.path} was trained without GO terms or EC numbers")
    parts = {ontology: model.load_part(name, FunctionPredictions) for ontology, name in part_names.items()}
    for row in dict.fromkeys(
        map(space.get_row_index, families or filter(_is_uncharacterised, space.families))
    ):
        pfam, name = space.families[row], get_family_info(space.families[row]).name
        for ontology, part in parts.items():
            for rank, prediction in enumerate(part.get_predictions(row)[:top_k], 1):
                yield pfam, name, ontology, rank, *prediction, get_family_info(prediction.evidence).name


def _is_uncharacterised(family: str) -> bool:
    info = get_family_info(family)
    return bool(_UNKNOWN_FUNCTION.search(f"{info.name} {info.description}"))
