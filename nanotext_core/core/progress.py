"""Progress bars on standard error, shown when the package logs at INFO level."""

import logging
import sys
from collections.abc import Iterable


def track_progress[T](items: Iterable[T], label: str, unit: str, total: int | None = None) -> Iterable[T]:
    if not logging.getLogger("nanotext_core").isEnabledFor(logging.INFO):
        return items
    from tqdm import tqdm  # only here, because quiet runs should not pay for the import

    # A log file keeps every redraw, so it gets few.
    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(items, label, total, unit=unit, mininterval=interval, maxinterval=60, delay=0.5)
