"""The known functions of Pfam families: InterPro's pfam2go, and ECDomainMiner's EC numbers."""

import re
from typing import NamedTuple

from nanotext_core.core.errors import NanotextError
from nanotext_core.io.delimited import read_table
from nanotext_core.io.streams import PathLike, open_decoded
from nanotext_core.pfam.families import find_family
from nanotext_core.pfam.search_space import normalize_accession

_EC_CLASSES = ("oxidoreductase", "transferase", "hydrolase", "lyase", "isomerase", "ligase", "translocase")
_GO_LINE = re.compile(r"(?i)Pfam:(PF\d{5})\S*\s.*?>\s+GO:(.*?)\s+;\s+(GO:\d{7})")
_EC_NUMBER = re.compile(r"(?i)(?:EC[: ]*)?(([1-7])\.\d+\.\d+)")
_GRADES = ("GOLD", "SILVER", "BRONZE")


class FunctionTerm(NamedTuple):
    id: str
    name: str


def read_go_terms(path: PathLike) -> dict[str, set[FunctionTerm]]:
    terms: dict[str, set[FunctionTerm]] = {}
    with open_decoded(path) as lines:
        for family, name, term in _GO_LINE.findall(lines.read()):
            terms.setdefault(normalize_accession(family), set()).add(FunctionTerm(term.upper(), name))
    if not terms:
        raise NanotextError(f"{path} has no line like 'Pfam:PF00005 ABC_tran > GO:ATP binding ; GO:0005524'")
    return terms


def read_ec_numbers(path: PathLike) -> dict[str, set[FunctionTerm]]:
    """Read EC sub-subclasses, which name the reaction but not the substrate. Graded links must be GOLD."""
    terms: dict[str, set[FunctionTerm]] = {}
    table = read_table(path, ["ec", "pfam"], {"ec_number": "ec", "pfam_domain": "pfam"})
    is_graded = "type" in table and any(cell.upper() in _GRADES for cell in table["type"])
    for row in table.to_dict("records"):
        if not row["pfam"] or not (number := _EC_NUMBER.match(row["ec"])):
            continue
        if not (family := find_family(row["pfam"])):
            raise NanotextError(f"{path}: {row['pfam']!r} is not a Pfam accession or name")
        grade = row["type"] if is_graded else ""
        if grade and grade.upper() not in _GRADES:
            raise NanotextError(f"{path}: the type of {family} is {grade!r}, not GOLD, SILVER or BRONZE")
        if grade.upper() in ("GOLD", ""):
            term = FunctionTerm(f"EC:{number[1]}.-", _EC_CLASSES[int(number[2]) - 1])
            terms.setdefault(family, set()).add(term)
    if not terms:
        raise NanotextError(f"{path} links no family to an EC number")
    return terms
