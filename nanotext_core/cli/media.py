"""Suggest culture media for genomes, or find the media that are similar to a given one.

The score is the probability that a medium is on record for the genome's species. Other media may work too.

examples:
  nanotext media --like 514
  nanotext media --ingredients "Yeast extract" Tryptone NaCl
  nanotext media vectors.h5 -o media.tsv
"""

import argparse

from nanotext_core.cli import options, predicting
from nanotext_core.cli.output_check import check_output
from nanotext_core.core.errors import NanotextError
from nanotext_core.formats.model import Model
from nanotext_core.io.delimited import write_table
from nanotext_core.io.outputs import OutputFormat
from nanotext_core.predictors.media import model as media
from nanotext_core.predictors.media.features import CANDIDATE_COUNT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    predicting.add_arguments(parser)
    parser.add_argument(
        "--top",
        type=options.parse_positive_int,
        default=media.DEFAULT_TOP_K,
        metavar="N",
        help=f"media per genome or query (default: %(default)s; at most {CANDIDATE_COUNT} with the ranker)",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--method",
        choices=media.METHODS,
        help="ranker (the default), or the paper's network, whose score is a cosine",
    )
    mode.add_argument("--like", metavar="MEDIUM", help="list the media nearest to this id or name")
    mode.add_argument(
        "--ingredients",
        nargs="+",
        metavar="NAME",
        help="list the media nearest to this recipe: one name per argument, or names separated by semicolons",
    )


def run(args: argparse.Namespace) -> None:
    if args.like is None and args.ingredients is None:
        predicting.run_predictor(args, top_k=args.top, method=args.method or media.METHODS[0])
        return
    if args.inputs or args.from_file:
        raise NanotextError("--like and --ingredients compare media, and take no vector files")
    check_output(args, OutputFormat.TSV)
    if args.like is not None:
        rows = media.find_similar_media(Model(args.model), args.like, args.top)
    else:
        rows = media.find_media_by_ingredients(Model(args.model), args.ingredients, args.top)
    write_table(args.output, media.SimilarMedium._fields, rows)
