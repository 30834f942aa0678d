"""Parallel processing of genome batches."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from threadpoolctl import threadpool_limits

_MAX_THREADS = 4  # each holds a batch in memory, and more would mostly wait for the GIL


def map_batches[Batch, Result](
    function: Callable[[Batch], Result], batches: Iterable[Batch], threads: int
) -> Iterator[Result]:
    """Map lazily and in order. BLAS is limited to one thread, so rounding does not depend on `threads`."""
    threads = min(threads, _MAX_THREADS)
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool, threadpool_limits(1, "blas"):
        for batch in batches:
            pending.append(pool.submit(function, batch))
            if len(pending) >= threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
