"""Medium vectors: the paper's t-SNE plot, and their agreement with the paper's published vectors."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from nanotext_core.core.features import Floats, Indices
from nanotext_core.core.lineages import CLASS, normalize_taxon_name
from nanotext_core.evaluation.metrics import MetricRow, bootstrap_mean
from nanotext_core.evaluation.plots import save_tsne_plot
from nanotext_core.formats.labels.media import read_medium_vectors
from nanotext_core.numerics.dense import normalize_rows, select_top_k
from nanotext_core.predictors.media.catalogue import MediaCatalogue
from nanotext_core.predictors.media.labels import MediaLabels

_NEIGHBOUR_COUNT = 10


def plot_medium_vectors(catalogue: MediaCatalogue, labels: MediaLabels, path: Path) -> None:
    """Colour each medium by the class most often grown on it, which is not an input of the embedding."""
    class_counts: dict[int, Counter[str]] = {}
    for organism, medium in np.transpose(labels.strain_counts.nonzero()).tolist():
        if len(lineage := labels.taxa[organism]) > CLASS and catalogue.recipe_sizes[medium]:
            class_counts.setdefault(medium, Counter())[normalize_taxon_name(lineage[CLASS])] += 1
    if len(class_counts) > _NEIGHBOUR_COUNT:
        classes = [counts.most_common(1)[0][0] for counts in class_counts.values()]
        title = "Media, by the class most often grown on them"
        save_tsne_plot(catalogue.vectors[list(class_counts)], classes, title, path)


def compare_medium_vectors(catalogue: MediaCatalogue, published_file: Path) -> Iterator[MetricRow]:
    published = read_medium_vectors(published_file)
    rows = [row for row in np.flatnonzero(catalogue.recipe_sizes) if catalogue.ids[row] in published]
    if len(ids := [catalogue.ids[row] for row in rows]) <= _NEIGHBOUR_COUNT:
        return
    paper_cosines, paper_nearest = _find_neighbours(np.array([published[key] for key in ids], np.float32))
    for method, order in (("default", rows), ("shuffled", np.random.default_rng(0).permutation(rows))):
        cosines, nearest = _find_neighbours(catalogue.vectors[order])
        correlations = [np.corrcoef(*pair)[0, 1] for pair in zip(cosines, paper_cosines, strict=True)]
        overlaps = (nearest[:, :, None] == paper_nearest[:, None]).any(axis=2).mean(axis=1)
        for metric, values in (("correlation of cosines", correlations), ("shared nearest ten", overlaps)):
            estimate = bootstrap_mean(values, ids)
            yield MetricRow("medium vectors", "against the published", method, metric, *estimate)


def _find_neighbours(vectors: Floats) -> tuple[Floats, Indices]:
    """Return the cosines (media, media), and each medium's nearest others (media, _NEIGHBOUR_COUNT)."""
    cosines = normalize_rows(vectors) @ normalize_rows(vectors).T
    return cosines, select_top_k(cosines - 2 * np.eye(len(vectors), dtype=np.float32), _NEIGHBOUR_COUNT)
