"""The attribute column of GFF3."""

from urllib.parse import unquote


def parse_gff_attributes(text: str) -> dict[str, str]:
    """
    >>> parse_gff_attributes("ID=a%3Bb; Name=c;pseudo")
    {'id': 'a;b', 'name': 'c', 'pseudo': ''}
    """
    pairs = (tag.partition("=") for tag in text.split(";"))
    return {key.strip().lower(): unquote(value) for key, _, value in pairs}
