"""Group the rows of a table by genome, and detect the genomes whose rows are incomplete."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.failures import Failure, catch_failure
from nanotext_core.formats.annotations.metadata import GenomeMetadata, MetadataReader
from nanotext_core.io.streams import PathLike

log = logging.getLogger(__name__)

type RowGroup[Part] = tuple[str, list[Part], GenomeMetadata]  # a genome, its rows and its `# genome` line


def read_contiguous_genomes[Row, T](
    path: PathLike,
    read_rows: Callable[[], Iterable[tuple[str, Row]]],
    build: Callable[[str, list[Row]], T],
) -> Iterator[T | Failure]:
    """Call `build` for each genome of a table that must keep each genome's rows together.

    `read_rows` yields genome ids and rows, and is called twice. The first pass finds the genomes whose rows
    are scattered, so that no part of one is taken for the whole.
    """

    def read_named_rows() -> Iterator[tuple[str, Row]]:
        for genome, row in read_rows():
            if not genome:
                raise NanotextError(f"{path}: a row has no genome")
            yield genome, row

    run_counts = Counter[str]()
    with suppress(NanotextError):  # the second pass raises it, after the genomes that precede it
        run_counts.update(genome for genome, _ in groupby(read_rows(), itemgetter(0)))
    is_empty = True
    for genome, run in groupby(read_named_rows(), itemgetter(0)):
        rows = [row for _, row in run]
        is_empty = False
        if (run_count := run_counts.pop(genome, 0)) == 1:
            yield catch_failure(genome, build, genome, rows)
        elif run_count:
            yield Failure(genome, f"{path}: the rows of {genome!r} are not together; sort the file")
    if is_empty:
        raise NanotextError(f"{path} has no rows")


@dataclass
class _PendingGenome[Part]:
    metadata: GenomeMetadata | Failure | None = None
    parts: list[Part] = field(default_factory=list)
    row_count: int = 0
    is_filtered: bool = False

    def lacks_some_rows(self) -> bool:
        return isinstance(self.metadata, GenomeMetadata) and 0 < self.row_count < (
            self.metadata.row_count or 0
        )


class DeclaredRowGroups[Part]:
    """For tables whose `# genome` lines may declare row counts. Rows and `#` lines may come in any order."""

    def __init__(self, reader: MetadataReader) -> None:
        self._reader = reader
        self._pending: dict[str, _PendingGenome[Part]] = {}
        self._finished: set[str] = set()

    def add_rows(self, genome: str, part: Part, row_count: int) -> None:
        pending = self._get_pending(genome)
        pending.parts.append(part)
        pending.row_count += row_count

    def add_declarations(self) -> None:
        """Give every `# genome` line read so far its position in the output order."""
        for genome in list(self._reader.pending_lines):
            self._get_pending(genome)

    def pop_complete(self, genome: str) -> Iterator[RowGroup[Part] | Failure]:
        """Yield `genome` if it has exactly its declared number of rows."""
        pending = self._pending[genome]
        if isinstance(pending.metadata, GenomeMetadata) and pending.metadata.row_count == pending.row_count:
            yield self._pop_genome(genome, "")

    def pop_leading(self) -> Iterator[RowGroup[Part] | Failure]:
        """Yield the complete genomes that no incomplete one precedes."""
        while self._pending and (complete := list(self.pop_complete(next(iter(self._pending))))):
            yield from complete

    def pop_remaining(self, error: str = "") -> Iterator[RowGroup[Part] | Failure]:
        """With an `error`, rows may have been lost, so only a declared row count shows a genome complete."""
        self.add_declarations()
        incomplete = [pending for pending in self._pending.values() if pending.lacks_some_rows()]
        # A truncation shortens one genome, and a filter on the domains most of them.
        if not error and len(incomplete) > max(1, len(self._finished)):
            log.warning(
                "%s: rows of %d genomes were removed, as by a filter", self._reader.path, len(incomplete)
            )
            for pending in incomplete:
                pending.is_filtered = True
        for genome in list(self._pending):
            yield self._pop_genome(genome, error)

    def _get_pending(self, genome: str) -> _PendingGenome[Part]:
        pending = self._pending.setdefault(genome, _PendingGenome())
        if genome in self._reader.pending_lines:
            metadata = catch_failure(genome, self._reader.pop_genome, genome)
            pending.metadata = self._fail_as_repeated(genome) if pending.metadata else metadata
        return pending

    def _fail_as_repeated(self, genome: str) -> Failure:
        return Failure(genome, f"{self._reader.path}: the genome {genome!r} is in it twice")

    def _pop_genome(self, genome: str, error: str) -> RowGroup[Part] | Failure:
        pending, path = self._pending.pop(genome), self._reader.path
        if genome in self._finished:
            return self._fail_as_repeated(genome)
        self._finished.add(genome)
        metadata = pending.metadata or GenomeMetadata()
        if isinstance(metadata, Failure):
            return metadata
        if error and metadata.row_count != pending.row_count:
            return Failure(genome, error)
        if metadata.row_count is not None and pending.row_count > metadata.row_count:
            return Failure(
                genome, f"{path}: {genome!r} has more rows than its `#` line says; is it in twice?"
            )
        if pending.row_count < (
            1 if metadata.row_count is None or pending.is_filtered else metadata.row_count
        ):
            return fail_as_truncated(path, genome, pending.row_count, metadata.row_count)
        return genome, pending.parts, metadata


def fail_as_truncated(path: PathLike, genome: str, row_count: int, declared_count: int | None) -> Failure:
    found, declaration = ("no rows", "that line")
    if row_count:
        found, declaration = f"{row_count} of the {declared_count} rows", "`rows=N` from that line"
    return Failure(
        genome,
        f"{path} is cut off or filtered: {genome!r} has {found} for its `# genome` line; "
        f"if rows were removed on purpose, delete {declaration}",
    )
