"""Ask which Pfam families occur in the same contexts, and what that suggests about their function.

examples:
  nanotext domains PF07005 NBD_C
  nanotext domains --analogy Gp_dh_C Gp_dh_N Semialdhyde_dh
  nanotext domains --odd-one-out GTP_EFTU GTP_EFTU_D2 GTP_EFTU_D3 FliG_C
  nanotext domains --hints -o unknown_families.tsv
"""

import argparse
import re

from nanotext_core.analysis.domain_similarity import (
    NEIGHBOUR_COLUMNS,
    OUTLIER_COLUMNS,
    DomainSpace,
)
from nanotext_core.analysis.function_prediction import (
    PREDICTION_COLUMNS,
    tabulate_predictions,
)
from nanotext_core.cli import options
from nanotext_core.cli.output_check import check_output
from nanotext_core.core.errors import NanotextError
from nanotext_core.embedding.model import Embedding
from nanotext_core.formats.model import Model
from nanotext_core.io.delimited import write_table
from nanotext_core.io.outputs import OutputFormat
from nanotext_core.io.streams import open_decoded


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("families", nargs="*", metavar="FAMILY", help="Pfam accessions or names")
    parser.add_argument("--from-file", metavar="LIST", help="a list of families, one a line")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--analogy", action="store_true", help="of three families A B C, find A - B + C")
    mode.add_argument("--odd-one-out", action="store_true", help="find the outlier among the families")
    mode.add_argument(
        "--hints",
        action="store_true",
        help="predict GO terms and EC numbers (default: for uncharacterised families)",
    )
    options.add_count(parser, "--top", default=10, description="rows per query")
    options.add_output(parser)
    options.add_model(parser)


def run(args: argparse.Namespace) -> None:
    check_output(args, OutputFormat.TSV)
    families, model = _parse_families(args), Model(args.model)
    space = DomainSpace(model.load_part("embedding", Embedding))
    if args.hints:
        write_table(args.output, PREDICTION_COLUMNS, tabulate_predictions(model, space, families, args.top))
    elif args.odd_one_out:
        write_table(args.output, OUTLIER_COLUMNS, space.tabulate_outliers(families))
    else:
        write_table(
            args.output, NEIGHBOUR_COLUMNS, space.tabulate_neighbours(families, args.top, args.analogy)
        )


def _parse_families(args: argparse.Namespace) -> list[str]:
    """Return the families of the arguments and --from-file. An analogy may be written as `A - B + C`."""
    lines = list(args.families)
    if args.from_file:
        with open_decoded(args.from_file) as stream:
            lines += [line for line in stream if not line.startswith("#")]
    text = " ".join(lines)
    families = [word for word in re.split(r"[\s,;\"]+", text) if word not in ("", "-", "+")]
    operators = [word for word in text.split() if word in ("-", "+")]
    if not families and (args.from_file or not args.hints):
        raise NanotextError("name at least one Pfam family")
    if operators and not (args.analogy and operators == ["-", "+"]):
        raise NanotextError("for arithmetic, write --analogy A - B + C")
    if args.analogy and len(families) != 3:
        raise NanotextError(f"an analogy takes three families, A - B + C, got {len(families)}")
    return families
