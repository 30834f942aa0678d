"""Prediction of culture media for a genome, and search for media with similar recipes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import Floats, Indices
from nanotext_core.core.records import OK
from nanotext_core.core.stored_keys import StoredKey
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.formats.labels.media import read_cultures, read_media, read_recipes
from nanotext_core.formats.model import Model
from nanotext_core.numerics.mlp import Mlp
from nanotext_core.predictors.media.catalogue import MediaCatalogue, fit_catalogue
from nanotext_core.predictors.media.labels import MediaLabels, build_media_labels, sort_media_by_frequency
from nanotext_core.predictors.media.network import compute_genus_media, fit_paper_mlp
from nanotext_core.predictors.media.ranker import MediaRanker, fit_ranker
from nanotext_core.reference.calibration_set import CalibrationSet
from nanotext_core.reference.count_index import CountIndex
from nanotext_core.reference.query import Query

METHODS = ("ranker", "paper")
DEFAULT_TOP_K = 10
NO_SUPPORT_NOTE = "no relative has a culture record: these are only the commonest media"

type _MediumCells = tuple[int, str, str, float, str, str, str]  # the columns from `rank` to `ingredients`


class MediumPrediction(NamedTuple):
    genome: str
    rank: int | None = None
    medium_id: str = ""
    name: str = ""
    score: float | None = None
    link: str = ""
    collection: str = ""
    ingredients: str = ""
    status: str = OK
    note: str = ""


class SimilarMedium(NamedTuple):
    query: str
    rank: int
    medium_id: str
    name: str
    similarity: float
    link: str
    collection: str
    ingredients: str
    shared_ingredients: int


@dataclass(frozen=True, eq=False)
class MediaModel:
    catalogue: MediaCatalogue
    ranker: MediaRanker
    paper_mlp: Annotated[Mlp | None, StoredKey("paper")]


def read_media_data(
    cultures: Path, media: Path | None, ingredients: Path | None, corpus: Corpus, seed: int = 0
) -> tuple[MediaCatalogue, MediaLabels]:
    """Read the catalogue, embed its ingredients, and build the labels."""
    records = read_cultures(cultures)
    listed, recipes = read_media(media) if media else {}, read_recipes(ingredients) if ingredients else {}
    for path, ids in ((media, listed.keys()), (ingredients, recipes.keys())):
        if path and ids.isdisjoint(record.medium_id for record in records):
            raise NanotextError(f"{path} has no medium of {cultures}, such as {records[0].medium_id!r}")
    all_media = sort_media_by_frequency(listed, recipes, records)
    return fit_catalogue(all_media, recipes, seed), build_media_labels(all_media, records, corpus)


def fit_media(
    catalogue: MediaCatalogue,
    labels: MediaLabels,
    corpus: Corpus,
    reference: CountIndex,
    calibration_set: CalibrationSet,
    seed: int = 0,
) -> MediaModel:
    ranker = fit_ranker(catalogue, labels, corpus, reference, calibration_set, seed)
    vectors = reference.vectors[reference.get_rows(corpus.features.genomes)].astype(np.float32)
    paper_mlp = fit_paper_mlp(catalogue, compute_genus_media(labels, corpus), vectors, seed)
    return MediaModel(catalogue, ranker, paper_mlp)


def predict_media(
    query: Query, top_k: int = DEFAULT_TOP_K, method: str = METHODS[0]
) -> list[MediumPrediction]:
    """Rank media. `score` is the probability of a record for the species, or a cosine with method "paper"."""
    model, neighbourhood = query.model.load_part("media", MediaModel), query.neighbourhood
    catalogue, has_support = model.catalogue, np.ones(len(neighbourhood), bool)
    if method not in METHODS:
        raise NanotextError(f"the media method must be one of {', '.join(METHODS)}, got {method!r}")
    if method == "ranker":
        media, scores, has_support = model.ranker.rank_media(catalogue, query.reference, neighbourhood)
    elif model.paper_mlp is None:
        raise NanotextError(f"{query.model.path} was trained without recipes, which method {method!r} needs")
    else:
        media, scores = catalogue.find_nearest_media(model.paper_mlp(query.batch.vectors), top_k)
    rows = []
    for index, (genome, status) in enumerate(zip(query.genomes, neighbourhood.status, strict=True)):
        if status != OK:
            rows.append(MediumPrediction(genome, status=status))
            continue
        note = "" if has_support[index] else NO_SUPPORT_NOTE
        for cells in _describe_media(catalogue, media[index, :top_k], scores[index, :top_k]):
            rows.append(MediumPrediction(genome, *cells, OK, note))
    return rows


def find_similar_media(model: Model, medium: str, top_k: int = DEFAULT_TOP_K) -> list[SimilarMedium]:
    """Return the other media whose vectors are nearest to that of `medium`, an id or a name."""
    catalogue = _load_catalogue(model)
    row = catalogue.find_medium(medium)
    if not catalogue.recipe_sizes[row]:
        raise NanotextError(f"the model has no recipe for medium {medium!r}")
    return _search_recipes(catalogue, catalogue.ids[row], catalogue.recipes[row].tolist(), top_k, row)


def find_media_by_ingredients(
    model: Model, ingredients: Sequence[str], top_k: int = DEFAULT_TOP_K
) -> list[SimilarMedium]:
    """Return the media nearest to a recipe. An item of `ingredients` may list names, separated by ";"."""
    catalogue = _load_catalogue(model)
    names = [name for text in ingredients for name in map(str.strip, text.split(";")) if name]
    return _search_recipes(catalogue, "ingredients", catalogue.find_ingredients(names), top_k)


def _load_catalogue(model: Model) -> MediaCatalogue:
    catalogue = model.load_part("media", MediaModel).catalogue
    if not catalogue.ingredients:
        raise NanotextError(f"{model.path} was trained without recipes, so it cannot compare media")
    return catalogue


def _search_recipes(
    catalogue: MediaCatalogue, query: str, recipe: list[int], top_k: int, excluded_row: int = -1
) -> list[SimilarMedium]:
    vector = catalogue.ingredient_vectors[recipe].sum(axis=0)
    (media,), (cosines,) = catalogue.find_nearest_media(vector[None], top_k + 1)
    kept = np.flatnonzero(media != excluded_row)[:top_k]
    shared_counts = [len(np.intersect1d(recipe, catalogue.recipes[row])) for row in media[kept]]
    pairs = zip(_describe_media(catalogue, media[kept], cosines[kept]), shared_counts, strict=True)
    return [SimilarMedium(query, *cells, shared_count) for cells, shared_count in pairs]


def _describe_media(catalogue: MediaCatalogue, media: Indices, scores: Floats) -> Iterator[_MediumCells]:
    for rank, (row, score) in enumerate(zip(media.tolist(), scores.tolist(), strict=True), 1):
        link, collection, ingredients = catalogue.descriptions[row]
        yield rank, catalogue.ids[row], catalogue.names[row], round(score, 4), link, collection, ingredients
