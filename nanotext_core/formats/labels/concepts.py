"""The table of concepts that `nanotext concepts` writes for review, and that training reads as labels."""

from typing import NamedTuple

from nanotext_core.core.errors import NanotextError
from nanotext_core.io.delimited import read_table
from nanotext_core.io.streams import PathLike

SEPARATOR = "; "
_KEEP = dict.fromkeys(("yes", "y", "true", "1", "x"), True)
_KEEP |= dict.fromkeys(("no", "n", "false", "0", ""), False)


class ConceptRow(NamedTuple):
    concept: str
    keep: str
    terms: str
    support: int  # the number of resources in which it was found
    resources: str
    stability: float  # the fraction of those resources' NMF runs that found it
    n_species: int
    species: str


def read_concepts(path: PathLike) -> dict[str, set[str]]:
    """Read the species of each kept concept. Rows with the same name are merged."""
    concepts: dict[str, set[str]] = {}
    for row in read_table(path, ["concept", "species"]).to_dict("records"):
        if (keep := _KEEP.get(row.get("keep", "yes").lower())) is None:
            raise NanotextError(f"{path}: `keep` is {row['keep']!r} for {row['concept']!r}; write yes or no")
        if keep and not row["concept"]:
            raise NanotextError(f"{path}: a kept concept has no name")
        if keep:
            names = map(str.strip, row["species"].replace(",", ";").split(";"))
            concepts.setdefault(row["concept"], set()).update(filter(None, names))
    return concepts
