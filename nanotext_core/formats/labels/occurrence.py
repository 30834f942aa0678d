"""Which genera were found in which environmental samples: a row for each taxon and sample."""

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.lineages import normalize_taxon_name
from nanotext_core.io.delimited import parse_number, read_table
from nanotext_core.io.streams import PathLike

_ALIASES = {"genus": "taxon", "sample_id": "sample", "reads": "count", "abundance": "count"}


def read_occurrence(path: PathLike) -> dict[str, set[str]]:
    """Read the samples of each genus. Rows of other ranks, and those with a count of zero, are skipped."""
    table = read_table(path, ["taxon", "sample"], _ALIASES)
    if "rank" in table:
        table = table[table["rank"].str.lower() == "genus"]
    if "count" in table:
        counts = {cell: parse_number(cell, path) for cell in set(table["count"])}
        table = table[table["count"].map(counts) > 0]
    samples: dict[str, set[str]] = {}
    for taxon, sample_ids in table.groupby("taxon")["sample"]:
        if genus := normalize_taxon_name(str(taxon)):
            samples.setdefault(genus, set()).update(filter(None, sample_ids))
    if not samples:
        raise NanotextError(f"{path} has no genus that was found in a sample")
    return samples
