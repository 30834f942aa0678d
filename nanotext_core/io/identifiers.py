"""The length limit of genome ids, contig names and protein names."""

from nanotext_core.core.errors import NanotextError

MAX_ID_LENGTH = 4096  # Linux's PATH_MAX, so that an id made from a path always fits
_EXCERPT_LENGTH = 40


def abbreviate_id(identifier: str) -> str:
    return identifier if len(identifier) <= _EXCERPT_LENGTH else identifier[:_EXCERPT_LENGTH] + "..."


def check_id_length(identifier: str, description: str) -> None:
    if len(identifier) > MAX_ID_LENGTH:
        raise NanotextError(
            f"{description} {abbreviate_id(identifier)!r} has {len(identifier):,} characters, "
            f"over the limit of {MAX_ID_LENGTH:,}"
        )
