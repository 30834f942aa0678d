"""The text form of a SearchSpace, shared by domain tables and vector files."""

import hashlib
import re
import textwrap
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from urllib.parse import quote, unquote

from nanotext_core.core.records import SearchSpace

_MAX_LINE_LENGTH = 2000
_PFAM = re.compile(r"PF[0-9]{5}")
_RANGE = re.compile(r"PF(\d{5})-PF(\d{5})")
_VERSIONED = re.compile(r"(?:pfam:)?pf(?:am)?(\d{5})(?:\.\d+)?", re.IGNORECASE | re.ASCII)


@lru_cache(maxsize=1 << 16)
def normalize_accession(text: str) -> str:
    """
    >>> normalize_accession(" pf00005.30"), normalize_accession("TIGR00001")
    ('PF00005', 'TIGR00001')
    """
    pfam = _VERSIONED.fullmatch(text.strip())
    return "PF" + pfam[1] if pfam else text.strip()


def parse_pfam_number(family: str) -> int | None:
    return int(family[2:]) if _PFAM.fullmatch(family) else None


@lru_cache(maxsize=64)
def serialize_search_space(search_space: SearchSpace) -> tuple[str, tuple[str, ...]]:
    """Return a short key, and lines of `name=value` words and family ranges. Only spaces separate them."""
    words = [f"library={quote(search_space.library)}"]
    thresholds = {"max_evalue": search_space.max_evalue, "min_coverage": search_space.min_coverage}
    words += [f"{name}={value}" for name, value in thresholds.items() if value]
    if search_space.families is not None:
        words += [f"families={len(search_space.families)}", *_format_ranges(search_space.families)]
    text = " ".join(words)
    lines = textwrap.wrap(text, _MAX_LINE_LENGTH, break_long_words=False, break_on_hyphens=False)
    return hashlib.sha256(text.encode()).hexdigest()[:8], tuple(lines)


def parse_search_space(lines: Iterable[str]) -> SearchSpace:
    """Invert `serialize_search_space`. Raises ValueError if lines are missing."""
    return _parse_text(" ".join(lines))


@lru_cache(maxsize=64)  # thousands of files have the same search space, and identical objects compare fast
def _parse_text(text: str) -> SearchSpace:
    settings, families = {}, set[str]()
    for word in text.split():
        name, equals, value = word.partition("=")
        if equals:
            settings[name] = unquote(value)
        elif span := _RANGE.fullmatch(word):
            families.update(f"PF{number:05d}" for number in range(int(span[1]), int(span[2]) + 1))
        else:
            families.add(unquote(word))
    if int(settings.get("families", 0)) != len(families):
        raise ValueError("the list of searched families is incomplete")
    return SearchSpace(
        settings.get("library", ""),
        frozenset(families) if "families" in settings else None,
        float(settings["max_evalue"]) if "max_evalue" in settings else None,
        float(settings["min_coverage"]) if "min_coverage" in settings else None,
    )


def _format_ranges(families: frozenset[str]) -> list[str]:
    numbers = sorted(number for number in map(parse_pfam_number, families) if number is not None)
    words = []
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        words.append(f"PF{run[0]:05d}" + (f"-PF{run[-1]:05d}" if len(run) > 1 else ""))
    non_pfam = (family for family in families if parse_pfam_number(family) is None)
    return words + sorted(quote(family).replace("-", "%2D") for family in non_pfam)
