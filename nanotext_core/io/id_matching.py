"""Match the ids in a user's table to the ids of genomes or samples.

Exact matches come first. Other ids are compared by progressively looser keys (`_compute_match_keys`), and a
key that several ids have in common matches nothing. The time is linear in the number of ids.
"""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.features import Indices
from nanotext_core.io.inputs import derive_genome_id

log = logging.getLogger(__name__)

_ACCESSION = re.compile(r"(?i)GC[AF]_(\d{9})(?:\.\d+)?")
_R_PREFIX = re.compile(r"^X(?=\d)")
_PUNCTUATION = re.compile(r"[\W_]")


class IdIndex:
    """A many-to-one lookup, for tables that may spell one id in several ways.

    >>> index = IdIndex(["RS_GCF_000005845.2", "bin.1"])
    >>> [index.find_id(query) for query in ("GCA_000005845", "Bin.1.fa", "bin_1", "bin.10")]
    ['RS_GCF_000005845.2', 'bin.1', 'bin.1', None]
    """

    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = frozenset(ids)

    @cached_property
    def _id_by_key(self) -> list[dict[str, str]]:
        keys_by_level = zip(*map(_compute_match_keys, self._ids), strict=True)
        return [_index_unique_keys(zip(keys, self._ids, strict=True)) for keys in keys_by_level]

    def find_id(self, query: str) -> str | None:
        if query in self._ids:
            return query
        levels = zip(_compute_match_keys(query), self._id_by_key, strict=False)
        candidates = (id_by_key[key] for key, id_by_key in levels if key in id_by_key)
        return next((target for target in candidates if not _have_different_directories(query, target)), None)


def match_ids(queries: Sequence[str], targets: Sequence[str]) -> Indices:
    """Return each query's index in `targets`, or -1, with shape (queries,). Inexact matches are one-to-one.

    >>> match_ids(["bins/b.2.fa", "X1.bin", "b_3", "b.3"], ["1-bin", "b.2", "b.3"]).tolist()
    [1, 0, -1, 2]
    >>> match_ids(["RS_GCF_000005845.2"], ["GCA_000005845.2_ASM584v2_genomic"]).tolist()
    [0]
    """
    index_by_id = {target: index for index, target in enumerate(targets)}
    matches = np.array([index_by_id.get(query, -1) for query in queries], np.intp)
    query_keys = {row: _compute_match_keys(queries[row]) for row in np.flatnonzero(matches < 0).tolist()}
    if not query_keys:
        return matches
    unmatched = np.flatnonzero(~np.isin(np.arange(len(targets)), matches)).tolist()
    target_keys = {index: _compute_match_keys(targets[index]) for index in unmatched}
    for level in range(len(_compute_match_keys(""))):
        row_by_key = _index_unique_keys((keys[level], row) for row, keys in query_keys.items())
        index_by_key = _index_unique_keys((keys[level], index) for index, keys in target_keys.items())
        for key in row_by_key.keys() & index_by_key.keys():
            row, index = row_by_key[key], index_by_key[key]
            if not _have_different_directories(queries[row], targets[index]):
                matches[row] = index
                del query_keys[row], target_keys[index]
    return matches


def join_by_id[V](genomes: Iterable[str], table: Mapping[str, V]) -> dict[str, V]:
    """Return the values of `table` under the ids of the `genomes` that they match.

    >>> join_by_id(["GCF_000005845.2", "bin.1"], {"RS_GCF_000005845.2": 37, "bin.2": 80})
    {'GCF_000005845.2': 37}
    """
    ids, values = list(dict.fromkeys(genomes)), list(table.values())
    matches = zip(ids, match_ids(ids, list(table)).tolist(), strict=True)
    return {genome: values[index] for genome, index in matches if index >= 0}


def join_label_table[V](
    genomes: Sequence[str], table: Mapping[str, V], table_name: str, *, required: bool = False
) -> dict[str, V]:
    """Like `join_by_id`, but warn of genomes without a row. If `required`, no match at all is an error."""
    joined = join_by_id(genomes, table) if table else {}
    if table and genomes and not joined:
        message = (
            f"the {table_name} has none of the genomes, such as {genomes[0]!r}; "
            f"its first id is {next(iter(table))!r}"
        )
        if required:
            raise NanotextError(message)
        log.warning("%s", message)
    elif table and (missing := [genome for genome in genomes if genome not in joined]):
        log.warning("%d genomes, such as %r, are not in the %s", len(missing), missing[0], table_name)
    return joined


def _compute_match_keys(identifier: str) -> tuple[str, ...]:
    """Return the keys of an id from the strictest to the loosest. An empty key matches nothing."""
    stem, accession = derive_genome_id(identifier), _ACCESSION.search(identifier)
    return (
        stem,  # without directory and file suffixes
        stem.casefold(),
        _PUNCTUATION.sub(".", _R_PREFIX.sub("", stem)).casefold(),  # as R's make.names rewrites it
        accession[0].upper() if accession else "",  # without GTDB's RS_ or GB_, and NCBI's assembly name
        accession[1] if accession else "",  # the same in GenBank and RefSeq, and in every version
    )


def _have_different_directories(first: str, second: str) -> bool:
    """Return whether two ids name different directories, as `site_a/bin.1` and `site_b/bin.1` do."""
    parents = first.split("/")[-2:-1], second.split("/")[-2:-1]
    return all(parents) and parents[0] != parents[1] and not _ACCESSION.search(first)


def _index_unique_keys[V](pairs: Iterable[tuple[str, V]]) -> dict[str, V]:
    """Map each non-empty key that occurs exactly once to its value."""
    values: dict[str, V | None] = {}
    for key, value in pairs:
        values[key] = None if key in values else value
    return {key: value for key, value in values.items() if key and value is not None}
