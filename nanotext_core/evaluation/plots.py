"""Plotting functions that the evaluations share."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from nanotext_core.core.features import Floats, Mask
from nanotext_core.io.streams import write_atomically

_COLOUR_COUNT = 10


def create_figure(width: float = 6, height: float = 4.5) -> Figure:
    return Figure((width, height), layout="constrained")


def save_plot(figure: Figure, path: Path) -> None:
    with write_atomically(path) as temporary_path:
        figure.savefig(temporary_path, format="png", dpi=110)


def plot_calibration_curve(axes: Axes, scores: Floats, hits: Mask, edges: ArrayLike, label: str) -> None:
    """Plot the mean of `hits` against the mean of `scores`, in bins with the lower bounds `edges`."""
    bins = np.digitize(scores, np.asarray(edges))
    masks = [bins == index for index in np.unique(bins[bins > 0])]
    x, y = [scores[mask].mean() for mask in masks], [hits[mask].mean() for mask in masks]
    axes.plot(x, y, marker="o", markersize=4, label=label)


def save_tsne_plot(vectors: Floats, labels: Sequence[str], title: str, path: Path) -> None:
    """Plot `vectors` (points, dimensions), with a colour for each of the most frequent `labels`."""
    from sklearn.manifold import TSNE

    perplexity = min(30, (len(vectors) - 1) / 3)
    points = TSNE(metric="cosine", perplexity=perplexity, max_iter=500, random_state=0).fit_transform(vectors)
    (x, y), figure, names = points.T, create_figure(7.5, 5.5), np.array(labels)
    axes = figure.add_subplot(title=title, xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2")
    coloured = sorted(name for name, _ in Counter(filter(None, labels)).most_common(_COLOUR_COUNT))
    if (is_other := ~np.isin(names, coloured)).any():
        axes.scatter(x[is_other], y[is_other], s=6, color="0.82", label="other")
    for index, name in enumerate(coloured):
        axes.scatter(x[names == name], y[names == name], s=8, color=colormaps["tab10"](index), label=name)
    figure.legend(loc="outside right center", markerscale=2, frameon=False)
    save_plot(figure, path)
