"""Read numeric phenotypes and amino acid compositions, by species or by genome."""

import re

import numpy as np

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.lineages import normalize_taxon_name
from nanotext_core.core.phenotypes import NumericPhenotype
from nanotext_core.core.records import AMINO_ACIDS
from nanotext_core.formats.labels.columns import GENOME_COLUMN_ALIASES
from nanotext_core.io.delimited import is_total_row, parse_number, read_table, warn_of_unnamed_rows
from nanotext_core.io.streams import PathLike


def read_phenotype_values(path: PathLike, phenotype: NumericPhenotype) -> dict[str, float]:
    """Return the median value by genome id or, for rows without one, by species name."""
    column, unit, (minimum, maximum) = phenotype.column, phenotype.unit, phenotype.valid_range
    aliases = (phenotype.name, f"{phenotype.name}_({unit.lower()})")
    table = read_table(path, [column], GENOME_COLUMN_ALIASES | dict.fromkeys(aliases, column))
    if not {"genome", "species"} & set(table.columns):
        raise NanotextError(f"{path} needs a `species` or a `genome` column")
    declared_unit = table.attrs["units"].get(column, "")
    if phenotype.wrong_unit_pattern and re.search(phenotype.wrong_unit_pattern, declared_unit):
        raise NanotextError(
            f"{path} gives {phenotype.name} values in {declared_unit!r}; convert them to {unit}"
        )
    records: dict[str, list[float]] = {}
    unnamed_count = 0
    for row in table.to_dict("records"):
        name = row.get("genome") or normalize_taxon_name(row.get("species", ""))
        unnamed_count += bool(row[column] and not name)
        if name and row[column] and not is_total_row(name, path):
            value = parse_number(row[column], location := f"{path}, row {name!r}")
            if not minimum <= value <= maximum:
                raise NanotextError(
                    f"{location}: {column} must be in [{minimum}, {maximum}], got {value:g} {unit}"
                )
            records.setdefault(name, []).append(value)
    warn_of_unnamed_rows(path, unnamed_count)
    return {name: float(np.median(values)) for name, values in records.items()}


def read_amino_acid_fractions(path: PathLike) -> dict[str, list[float]]:
    columns = [f"aa_{letter.lower()}" for letter in AMINO_ACIDS]
    rows = read_table(path, ["species", *columns]).to_dict("records")
    fractions = {
        normalize_taxon_name(row["species"]): [parse_number(row[name], path) for name in columns]
        for row in rows
    }
    return {name: values for name, values in fractions.items() if name and sum(values) > 0}
