"""The records of a sequence file, and the validation that all sequence formats share."""

import string
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nanotext_core.core.errors import NanotextError
from nanotext_core.io.identifiers import MAX_ID_LENGTH, check_id_length

MAX_SEQUENCES = 200_000
_MAX_HEADER_LENGTH = MAX_ID_LENGTH // 2  # of a header used as a name, which may still get numbers appended
_IGNORED_CHARACTERS = (string.whitespace + string.digits + "-.\xa0\ufeff\x1a").encode()
_NUCLEOTIDES = b"ACGTUNRYSWKMBDHVX"
_RESIDUES = string.ascii_uppercase.encode() + b"*"


class Contig(NamedTuple):
    name: str
    bases: bytes


class Gene(NamedTuple):
    """A protein-coding gene. Coordinates count from 1 and include both ends."""

    name: str
    residues: bytes = b""  # empty until translated
    contig: str = ""
    start: int | None = None
    end: int | None = None
    strand: str = ""
    codons: bytes = b""
    cross_references: str = ""  # GenBank's db_xref and inference values


@dataclass(frozen=True)
class Sequences:
    contigs: Sequence[Contig] = ()
    genes: Sequence[Gene] = ()
    genetic_code: int | None = None  # where the file states it
    pseudogene_bases: Mapping[str, int] = field(default_factory=dict)  # by contig name


def clean_sequence(text: str) -> bytes:
    """Return upper-case letters without spaces, numbering or alignment gaps.

    >>> clean_sequence("61 acgt-N acg")
    b'ACGTNACG'
    """
    return text.encode().translate(None, _IGNORED_CHARACTERS).upper()


def is_nucleotide_data(sequences: Sequence[bytes]) -> bool:
    joined = b"".join(sequences)
    return len(joined.translate(None, b"ACGTUNX")) <= 0.1 * (len(joined) - joined.count(b"X"))


def normalize_bases(name: str, letters: bytes) -> bytes:
    _check_letters(name, letters, _NUCLEOTIDES, "nucleotide")
    return letters.replace(b"U", b"T").replace(b"X", b"N")


def normalize_residues(name: str, letters: bytes) -> bytes:
    """Replace an inner stop with an unknown residue, which keeps the coordinates."""
    _check_letters(name, letters, _RESIDUES, "protein")
    if len(letters) >= 60 and set(letters) - set(b"N") in (set(b"ACGT"), set(b"ACGU")):
        raise NanotextError(f"{name!r} is a nucleotide sequence among proteins; give one kind or the other")
    return letters.rstrip(b"*").replace(b"*", b"X")


def assign_unique_names(headers: Sequence[str]) -> list[str]:
    """Return the first word of each header or, if it is not unique, the whole header. Number duplicates.

    >>> assign_unique_names(["a one", "b one", "b two", "c", "c"])
    ['a', 'b one', 'b two', 'c', 'c#2']
    """
    words = [header.split(maxsplit=1) or ["unnamed"] for header in headers]
    word_counts = Counter(first for first, *_ in words)
    names: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for parts in words:
        check_id_length(parts[0], "the sequence name")
        is_unique = word_counts[parts[0]] == 1
        name = stem = parts[0] if is_unique else " ".join(" ".join(parts)[:_MAX_HEADER_LENGTH].split())
        while name in names:
            copies[stem] += 1
            name = f"{stem}#{copies[stem] + 1}"
        names[name] = None
    return list(names)


def check_sequence_count(sequence_count: int) -> None:
    if sequence_count > MAX_SEQUENCES:
        raise NanotextError(
            f"over the limit of {MAX_SEQUENCES:,} sequences for one genome; "
            "assemble reads, and bin a metagenome, first"
        )


def get_majority_code(codes: Counter[int]) -> int | None:
    """Return the `transl_table` that most features state."""
    return max(sorted(codes), key=codes.__getitem__, default=None)


def _check_letters(name: str, letters: bytes, allowed: bytes, molecule: str) -> None:
    if invalid := letters.translate(None, allowed):
        letter = invalid[:4].decode(errors="replace")[0]
        raise NanotextError(
            f"sequence {name!r} has {letter!r} at position {letters.index(invalid[0]) + 1}, "
            f"which does not belong in a {molecule} file"
        )
