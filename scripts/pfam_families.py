"""Rebuild nanotext_core/data/pfam_families.tsv.gz.

example:
  python scripts/pfam_families.py Pfam-A.clans.tsv.gz older/Pfam-A.clans.tsv.gz old_run.domtblout

The first file is Pfam's table. The others supply the names that families have in other releases.
"""

import re
import sys

from nanotext_core.io.streams import open_text, write_text
from nanotext_core.pfam.families import FAMILY_TABLE_PATH

CREDIT = "# From Pfam-A.clans.tsv: Pfam (Mistry et al. 2021, doi:10.1093/nar/gkaa913), EMBL-EBI, CC0 1.0\n"
NAME_PATTERNS = [
    re.compile(r"^(?P<pfam>PF\d{5})\t[^\t]*\t[^\t]*\t(?P<name>\S+)"),  # Pfam-A.clans.tsv
    re.compile(r"(?P<pfam>PF\d{5})\.\d+ +(?P<name>\S+) +[A-Z][a-z]"),  # pfam_scan.pl
    re.compile(r"(?P<name>\S+)\s+(?P<pfam>PF\d{5})\.\d+\s+\d+\s"),  # HMMER's domain table
    re.compile(r"^Pfam:(?P<pfam>PF\d{5}) (?P<name>\S+)"),  # pfam2go
]


def main(table: str, *name_files: str) -> None:
    names: dict[str, set[str]] = {}
    for path in name_files:
        with open_text(path) as lines:
            for match in filter(None, (pattern.search(line) for line in lines for pattern in NAME_PATTERNS)):
                names.setdefault(match["pfam"], set()).add(match["name"])
    with open_text(table) as lines, write_text(FAMILY_TABLE_PATH) as output:
        output.write(CREDIT + "pfam\tname\tclan\tdescription\tother_names\n")
        for pfam, clan, _, name, description in sorted(line.rstrip("\n").split("\t") for line in lines):
            other_names = " ".join(sorted(names.get(pfam, set()) - {name}))
            print(pfam, name, clan, description, other_names, sep="\t", file=output)


if __name__ == "__main__":
    main(*sys.argv[1:])
