"""The t-SNE layout of the reference genomes for the report's map. It is slow, so the model stores it."""

from dataclasses import dataclass

import numpy as np

from nanotext_core.core.features import Floats, Indices
from nanotext_core.numerics.dense import normalize_rows
from nanotext_core.reference.count_index import CountIndex

MAX_SPECIES = 5000
_PERPLEXITY = 40
_BLOCK_SIZE = 2048


@dataclass(frozen=True, eq=False)
class MapLayout:
    """The model's part "map". Genomes share the point of their nearest anchor."""

    genomes: tuple[str, ...]
    phyla: tuple[str, ...]  # empty where there is no lineage
    points: Floats  # (genomes, 2), in [0, 1]


def fit_map_layout(reference: CountIndex, seed: int = 0, base: MapLayout | None = None) -> MapLayout:
    """Lay out a sample of the species (the anchors) by t-SNE, and put each genome at its nearest anchor.

    `base` is the layout of the reference before it was extended. Its points are kept, and no t-SNE is run.
    """
    vectors = normalize_rows(reference.vectors.astype(np.float32))
    if base is None:
        first_rows = np.unique(reference.species_codes, return_index=True)[1]
        anchors = np.sort(np.random.default_rng(seed).permutation(first_rows)[:MAX_SPECIES])
        anchor_points, kept = _fit_tsne(vectors[anchors], seed), np.zeros((0, 2), np.float32)
    else:
        anchor_points, anchors = np.unique(base.points, axis=0, return_index=True)
        kept = base.points
    nearest = _find_nearest_anchors(vectors[len(kept) :], vectors[anchors])
    phyla = tuple(taxa[1].removeprefix("p__") if len(taxa) > 1 else "" for taxa in reference.taxa)
    return MapLayout(reference.genomes, phyla, np.concatenate([kept, anchor_points[nearest]]))


def _fit_tsne(vectors: Floats, seed: int) -> Floats:
    from sklearn.manifold import TSNE

    if len(np.unique(vectors, axis=0)) < 2:
        return np.full((len(vectors), 2), 0.5, np.float32)
    perplexity = min(_PERPLEXITY, (len(vectors) - 1) / 3)
    points = TSNE(perplexity=perplexity, max_iter=500, angle=0.7, random_state=seed).fit_transform(vectors)
    return np.asarray((points - points.min(axis=0)) / np.ptp(points, axis=0).clip(min=1e-9), np.float32)


def _find_nearest_anchors(vectors: Floats, anchors: Floats) -> Indices:
    blocks = np.array_split(vectors, len(vectors) // _BLOCK_SIZE + 1)
    return np.concatenate([(block @ anchors.T).argmax(axis=1) for block in blocks])
