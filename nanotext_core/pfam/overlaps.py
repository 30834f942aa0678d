"""Domain hits as HMMER reports them, and the resolution of overlaps within a clan."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol


class ClanCatalogue(Protocol):
    """The profile metadata that overlap resolution needs, indexed by `Hit.profile`."""

    @property
    def accessions(self) -> Sequence[str]: ...
    @property
    def clans(self) -> Sequence[str]: ...
    @property
    def nested(self) -> Sequence[str]: ...


class Hit(NamedTuple):
    protein: int
    ali_from: int
    ali_to: int
    profile: int
    score: float
    evalue: float
    env_from: int
    env_to: int
    hmm_from: int
    hmm_to: int


def round_hit_scores(score: float, evalue: float) -> tuple[float, float]:
    """Round to the digits that HMMER prints."""
    return round(score, 1), float(f"{evalue:.2g}")


def resolve_overlaps(hits: Iterable[Hit], catalogue: ClanCatalogue) -> list[Hit]:
    """Apply pfam_scan's rule: in order of E-value, drop a hit that overlaps a kept hit of the same clan.

    Families that Pfam declares nested may overlap. The result is in order of protein and position.
    """
    kept: dict[tuple[int, str], list[Hit]] = {}
    # E-values below 1e-308 are all 0, so scores break ties.
    for hit in sorted(hits, key=lambda hit: (hit.evalue, -hit.score, hit)):
        clan = catalogue.clans[hit.profile]
        clan_hits = kept.setdefault((hit.protein, clan), [])
        if not clan or not any(_is_conflict(hit, other, catalogue) for other in clan_hits):
            clan_hits.append(hit)
    return sorted(hit for clan_hits in kept.values() for hit in clan_hits)


def is_nesting_allowed(first: int, second: int, catalogue: ClanCatalogue) -> bool:
    accessions, nested = catalogue.accessions, catalogue.nested
    return accessions[first] in nested[second].split() or accessions[second] in nested[first].split()


def _is_conflict(hit: Hit, other: Hit, catalogue: ClanCatalogue) -> bool:
    overlap = hit.ali_from <= other.ali_to and other.ali_from <= hit.ali_to
    return overlap and not is_nesting_allowed(hit.profile, other.profile, catalogue)
