"""Metrics with their sample sizes and cluster bootstrap intervals."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nanotext_core.core.features import Indices
from nanotext_core.numerics.groups import encode_categories


class MetricRow(NamedTuple):
    """A row of figures.tsv. `low` and `high` bound a 95% interval."""

    task: str
    setting: str
    method: str
    metric: str
    value: float
    low: float
    high: float
    n: int


class IntervalEstimate(NamedTuple):
    value: float
    low: float
    high: float
    n: int


NO_ESTIMATE = IntervalEstimate(np.nan, np.nan, np.nan, 0)


def build_metric_rows(
    task: str, setting: str, method: str, estimates: Mapping[str, IntervalEstimate]
) -> list[MetricRow]:
    return [MetricRow(task, setting, method, metric, *estimate) for metric, estimate in estimates.items()]


def bootstrap_statistic(
    statistic: Callable[[Indices], float], groups: Sequence[str], resample_count: int = 500
) -> IntervalEstimate:
    """Estimate `statistic(rows)`, resampling whole `groups` because the errors within a genus correlate."""
    if not len(groups):
        return NO_ESTIMATE
    codes, rows = encode_categories(groups), np.arange(len(groups))
    count = codes.max() + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), resample_count)
    low, high = np.nanpercentile([statistic(np.repeat(rows, draw[codes])) for draw in draws], [2.5, 97.5])
    return IntervalEstimate(round(statistic(rows), 4), round(float(low), 4), round(float(high), 4), len(rows))


def bootstrap_mean(values: ArrayLike, groups: Sequence[str]) -> IntervalEstimate:
    array = np.asarray(values, float)
    return bootstrap_statistic(lambda rows: float(array[rows].mean()), groups)


def bootstrap_rmse(errors: ArrayLike, groups: Sequence[str]) -> IntervalEstimate:
    squares = np.asarray(errors, float) ** 2
    return bootstrap_statistic(lambda rows: float(np.sqrt(squares[rows].mean())), groups)
