"""Tables that assign genomes to groups."""

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.lineages import RANKS
from nanotext_core.formats.labels.columns import GENOME_COLUMN_NAMES, index_by_id
from nanotext_core.formats.labels.lineages import read_genome_labels, read_headerless_lineages
from nanotext_core.io.delimited import normalize_column_name, read_table, warn_of_unnamed_rows
from nanotext_core.io.streams import PathLike


def read_groups(path: PathLike, column: str) -> dict[str, str]:
    """Read each genome's cell in `column`. A rank that is not a column is taken from the lineages."""
    key = normalize_column_name(column)
    aliases = {name: "genome" for name in (*GENOME_COLUMN_NAMES, "sample", "accession") if name != key}
    table = None if key in RANKS and read_headerless_lineages(path) else read_table(path, ["genome"], aliases)
    if table is None or (key in RANKS and key not in table.columns):
        rank, labels = RANKS.index(key), read_genome_labels(path)
        return {genome: "".join(label.lineage[rank : rank + 1]) for genome, label in labels.items()}
    if (count := list(table.columns).count(key)) != 1:
        raise NanotextError(f"{path} has {count} columns for {key!r}; it has {', '.join(table.columns)}")
    warn_of_unnamed_rows(path, int(((table["genome"] == "") & (table[key] != "")).sum()))
    rows = zip(table["genome"], table[key], strict=True)
    return index_by_id(path, ((genome, " ".join(cell.split())) for genome, cell in rows if genome))
