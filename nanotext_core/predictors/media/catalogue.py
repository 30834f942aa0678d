"""The known media, their recipes, and the paper's embedding of ingredients."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import Floats, Indices
from nanotext_core.core.stored_keys import StoredKey
from nanotext_core.formats.labels.media import Medium
from nanotext_core.numerics.dense import normalize_rows, select_top_k
from nanotext_core.numerics.groups import encode_categories
from nanotext_core.numerics.sparse import build_indicator_matrix, normalize_row_sums

INGREDIENT_DIMENSIONS = 10
_SHUFFLES_PER_RECIPE = 100
_WORD2VEC_SETTINGS = {"window": 5, "negative": 15, "min_count": 1, "epochs": 1, "workers": 1}
# The similarity of two media is a weighted sum: a power of their recipes' cosine, and a common base id.
_RECIPE_WEIGHT, _RECIPE_POWER, _BASE_ID_WEIGHT = 0.6, 4, 0.5
_MAX_VARIANTS, _MIN_VARIANT_SIMILARITY = 24, 0.1
_BLOCK_SIZE = 500
_VARIANT_SUFFIX = re.compile(r"(?<=\d)[a-z]\d?$")  # 141b is a variant of 141
_HYDRATE = re.compile(r"\s*[x\N{MULTIPLICATION SIGN}\N{MIDDLE DOT}.*]\s*(?:\d+(?:\.\d)?|n)?\s*h2o$")
_FILLER = re.compile(
    r"(?:(?:double ?)?distilled |tap |deioni[sz]ed |deminerali[sz]ed )?water|(?:bacto )?agar|h2o"
)


def normalize_ingredient_name(name: str) -> str:
    """Return a key that ignores letter case, hyphens and water of crystallisation.

    >>> [normalize_ingredient_name(name) for name in ("MgSO4 x 7 H2O", "MgSO4.7H2O", " Thiamine-HCl")]
    ['mgso4', 'mgso4', 'thiamine hcl']
    """
    return _HYDRATE.sub("", " ".join(name.casefold().replace("-", " ").split()))


def normalize_recipe(recipe: Iterable[str]) -> list[str]:
    """Return the sorted ingredient keys of `recipe`, without water and agar."""
    return sorted({key for key in map(normalize_ingredient_name, recipe) if not _FILLER.fullmatch(key)})


@dataclass(frozen=True, eq=False)
class MediaCatalogue:
    """One row per medium, by descending number of culture records. This order also breaks ties."""

    ids: tuple[str, ...]
    names: tuple[str, ...]
    links: tuple[str, ...]
    collections: tuple[str, ...]
    ingredients: tuple[str, ...]  # the most frequent spelling of each
    ingredient_vectors: Floats  # (ingredients, INGREDIENT_DIMENSIONS)
    recipe_ingredient_indices: Annotated[NDArray[np.int32], StoredKey("recipe_items")]  # concatenated
    recipe_sizes: NDArray[np.int32]  # (media,)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def recipes(self) -> list[NDArray[np.int32]]:
        return np.split(self.recipe_ingredient_indices, np.cumsum(self.recipe_sizes)[:-1])

    @cached_property
    def vectors(self) -> Floats:
        """The sum of each medium's ingredient vectors (media, INGREDIENT_DIMENSIONS); 0 without a recipe."""
        return np.array([self.ingredient_vectors[recipe].sum(axis=0) for recipe in self.recipes])

    @cached_property
    def collection_codes(self) -> Indices:
        return encode_categories(self.collections)

    @cached_property
    def descriptions(self) -> list[tuple[str, str, str]]:
        """Each medium's link, collection and ingredients, as in the result tables."""
        texts = ("; ".join([self.ingredients[item] for item in recipe.tolist()]) for recipe in self.recipes)
        return list(zip(self.links, self.collections, texts, strict=True))

    def find_medium(self, text: str) -> int:
        """Return the first row whose id, or else whose name, is `text`."""
        key = text.strip().casefold()
        for labels in (self.ids, self.names):
            if text in labels:
                return labels.index(text)
            if key in (keys := [label.casefold() for label in labels]):
                return keys.index(key)
        matches = [f"{self.ids[row]} ({self.names[row]})" for row, name in enumerate(keys) if key in name]
        suggestion = f"; try {', '.join(matches[:3])}" if matches else ""
        raise NanotextError(f"the model has no medium {text!r}{suggestion}")

    def find_ingredients(self, names: Sequence[str]) -> list[int]:
        indices = {normalize_ingredient_name(name): index for index, name in enumerate(self.ingredients)}
        keys, unknown = normalize_recipe(names), []
        for name in names:
            if (key := normalize_ingredient_name(name)) in keys and key not in indices:
                matches = difflib.get_close_matches(key, indices, 2)
                spellings = " or ".join(repr(self.ingredients[indices[match]]) for match in matches)
                unknown.append(f"{name!r} (try {spellings})" if matches else repr(name))
        if unknown:
            raise NanotextError(f"no recipe of the model has {', '.join(unknown)}")
        if not keys:
            raise NanotextError("name at least one ingredient besides water and agar")
        return [indices[key] for key in keys]

    def find_nearest_media(self, vectors: Floats, top_k: int) -> tuple[Indices, Floats]:
        """Return the media with a recipe nearest to `vectors`, and their cosines, both (queries, top_k)."""
        rows = np.flatnonzero(self.recipe_sizes)
        directions = normalize_rows(self.vectors[rows].astype(np.float64))
        cosines = normalize_rows(vectors.astype(np.float64)) @ directions.T
        # Media with the same recipe tie, and the first in the catalogue wins.
        order = select_top_k(cosines.round(6) - 1e-7 * rows / len(self), top_k)
        return rows[order], np.take_along_axis(cosines, order, 1).astype(np.float32)


def fit_catalogue(
    media: Mapping[str, Medium], recipes: Mapping[str, Sequence[str]], seed: int = 0
) -> MediaCatalogue:
    spellings: dict[str, str] = {}
    for name, _ in Counter(name for medium in media for name in recipes.get(medium, ())).most_common():
        spellings.setdefault(normalize_ingredient_name(name), name)
    indices = {key: index for index, key in enumerate(normalize_recipe(spellings.values()))}
    recipe_keys = (dict.fromkeys(map(normalize_ingredient_name, recipes.get(medium, ()))) for medium in media)
    encoded = [[indices[key] for key in keys if key in indices] for keys in recipe_keys]
    names, links, collections = zip(*media.values(), strict=True)
    return MediaCatalogue(
        tuple(media),
        names,
        links,
        collections,
        tuple(spellings[key] for key in indices),
        _embed_ingredients(encoded, len(indices), seed),
        np.array([index for recipe in encoded for index in recipe], np.int32),
        np.array([len(recipe) for recipe in encoded], np.int32),
    )


def compute_variant_similarity(catalogue: MediaCatalogue) -> csr_array:
    """Return the similarity (media, media) of each medium's closest variants, by TF-IDF recipe and by id."""
    recipes = build_indicator_matrix(catalogue.recipes, len(catalogue.ingredients))
    idf = np.log((1 + len(catalogue)) / (1 + recipes.sum(axis=0))) + 1
    directions = normalize_row_sums(csr_array(recipes.multiply(idf**2))).sqrt()
    base_ids = encode_categories([_VARIANT_SUFFIX.sub("", medium) for medium in catalogue.ids])
    blocks = []
    for rows in np.array_split(np.arange(len(catalogue)), len(catalogue) // _BLOCK_SIZE + 1):
        cosines, has_same_base = (directions[rows] @ directions.T).toarray(), base_ids[rows, None] == base_ids
        similarity = _RECIPE_WEIGHT * cosines**_RECIPE_POWER + _BASE_ID_WEIGHT * has_same_base
        similarity[np.arange(len(rows)), rows] = 0
        similarity[similarity < _MIN_VARIANT_SIMILARITY] = 0
        cutoff = np.sort(similarity, axis=1)[:, -_MAX_VARIANTS:][:, :1]
        scale = np.sqrt(similarity.sum(axis=1, keepdims=True).clip(min=1))
        blocks.append(csr_array(((similarity >= cutoff) * similarity / scale).round(2)))
    return csr_array(vstack(blocks))


def _embed_ingredients(recipes: Sequence[list[int]], ingredient_count: int, seed: int) -> Floats:
    """Train word2vec on shuffled recipes, so that any two ingredients of a recipe can share a window."""
    if not ingredient_count:
        return np.zeros((0, INGREDIENT_DIMENSIONS), np.float32)
    from gensim.models import Word2Vec

    rng, words = np.random.default_rng(seed), np.arange(ingredient_count).astype(str).astype(object)
    copies = (np.tile(words[recipe], (_SHUFFLES_PER_RECIPE, 1)) for recipe in recipes)
    sentences = [sentence for block in copies for sentence in rng.permuted(block, axis=1).tolist()]
    sentences = [sentences[row] for row in rng.permutation(len(sentences))]
    model = Word2Vec(sentences, vector_size=INGREDIENT_DIMENSIONS, seed=seed, **_WORD2VEC_SETTINGS)
    return np.asarray(model.wv[words], np.float32)
