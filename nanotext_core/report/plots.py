"""The map and the sample plot. The images contain no names: the page sets those as text."""

import base64
import io
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nanotext_core.predictors.numeric.model import Temperature
from nanotext_core.report.formatting import get_taxon_names
from nanotext_core.report.layout import MapLayout
from nanotext_core.report.results import GenomeResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLOURS = (
    *("#2b6cb0", "#dd6b20", "#2f855a", "#c53030", "#6b46c1"),
    *("#8a5a2b", "#d53f8c", "#0f9bb0", "#8f9419", "#1a365d"),
)
_OTHER_COLOUR = "#77818c"
_MAP_SIZE = np.array([760, 560])
_MARGIN = 28
_MAX_NUMBERED = 100
_PIN_WIDTH = 21


class Pin(NamedTuple):
    x: float
    y: float
    colour: str
    genomes: list[GenomeResults]


class MapPlot(NamedTuple):
    image: str
    size: tuple[int, int]
    legend: list[tuple[str, str, int]]  # phylum, colour, and how many of the user's genomes it has
    pins: list[Pin]
    is_numbered: bool


def draw_map(genomes: Sequence[GenomeResults], layout: MapLayout) -> MapPlot | None:
    """Draw each genome at its nearest reference genome. Return None if none of those is in `layout`."""
    row = {genome: index for index, genome in enumerate(layout.genomes)}
    mapped = [genome for genome in genomes if genome.neighbours and genome.neighbours[0].neighbour in row]
    if not mapped:
        return None
    points = _MARGIN + layout.points * (_MAP_SIZE - 2 * _MARGIN)
    drawn = np.unique(points, axis=0, return_index=True)[1]
    genome_counts = Counter(map(_get_phylum, mapped))
    reference_counts = Counter(layout.phyla[index] for index in drawn)
    ranked = genome_counts.most_common() + reference_counts.most_common()
    phyla = dict.fromkeys(name for name, _ in ranked if name)
    colour = dict(zip(phyla, _COLOURS, strict=False))

    is_numbered = len(mapped) <= _MAX_NUMBERED
    positions = points[[row[genome.neighbours[0].neighbour] for genome in mapped]].tolist()
    groups: dict[tuple[float, float, str], list[GenomeResults]] = {}
    for genome, (x, y) in zip(mapped, _separate_pins(positions) if is_numbered else positions, strict=True):
        key = round(x), round(y), colour.get(_get_phylum(genome), _OTHER_COLOUR)
        groups.setdefault(key, []).append(genome)

    figure = _create_figure(*_MAP_SIZE / 100)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, _MAP_SIZE[0]), ylim=(_MAP_SIZE[1], 0))
    axes.set_axis_off()
    point_colours = [colour.get(layout.phyla[index], _OTHER_COLOUR) for index in drawn]
    axes.scatter(points[drawn, 0], points[drawn, 1], s=11, c=point_colours, alpha=0.33, linewidths=0)
    legend = [(name, phylum_colour, genome_counts[name]) for name, phylum_colour in colour.items()]
    legend.append(("other or undecided", _OTHER_COLOUR, len(mapped) - sum(count for *_, count in legend)))
    pins = [Pin(*key, members) for key, members in groups.items()]
    return MapPlot(_encode_data_url(figure), tuple(_MAP_SIZE.tolist()), legend, pins, is_numbered)


def _get_phylum(genome: GenomeResults) -> str:
    return "".join(get_taxon_names(genome.lineage)[1:2])


def _separate_pins(positions: list[list[float]]) -> list[list[float]]:
    """Move each pin along a spiral until it covers no earlier one."""
    turns = np.arange(40 * len(positions))
    spiral = (3 * np.sqrt(turns))[:, None] * np.column_stack([np.cos(2.4 * turns), np.sin(2.4 * turns)])
    occupied = np.zeros((0, 2))
    for position in positions:
        candidates = (position + spiral).clip(_PIN_WIDTH / 2, _MAP_SIZE - _PIN_WIDTH / 2)
        is_free = (np.square(candidates[:, None] - occupied).sum(axis=2) >= _PIN_WIDTH**2).all(axis=1)
        occupied = np.vstack([occupied, candidates[is_free.argmax()]])
    return list(occupied.tolist())


def draw_samples(samples: Sequence[Temperature]) -> str:
    """Plot the samples in order, each with its interval, and return a data URL."""
    from matplotlib.ticker import MaxNLocator

    values, low, high = np.array([(row.temperature_c, row.low_c, row.high_c) for row in samples]).T
    positions = np.arange(1, len(samples) + 1)
    figure = _create_figure(5, 3.6)
    axes = figure.add_axes((0.12, 0.14, 0.86, 0.83), xlim=(0.3, len(samples) + 0.7))
    axes.vlines(positions, low, high, color="#a9d3d1", linewidth=np.clip(220 / len(samples), 0.5, 7))
    axes.plot(positions, values, "o", color="#0b6b6b", markersize=np.clip(260 / len(samples), 2, 7))
    axes.set(xlabel="samples, from cold to warm", ylabel="water temperature (°C)")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.spines[["top", "right"]].set_visible(False)
    return _encode_data_url(figure)


def _create_figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure((width, height), dpi=170, facecolor="white")


def _encode_data_url(figure: "Figure") -> str:
    """Print through the canvas, because `savefig` follows the user's matplotlibrc and might crop the map."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    image = io.BytesIO()
    canvas = FigureCanvasAgg(figure)
    canvas.print_webp(image, pil_kwargs={"quality": 80, "method": 2})  # type: ignore[no-untyped-call]
    return f"data:image/webp;base64,{base64.b64encode(image.getvalue()).decode()}"
