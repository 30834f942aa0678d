"""Call phenotypic traits, each with its precision, each view's precision and the domains behind it.

A call is `yes` or `no` where its precision reaches --min-precision, and `unsure` elsewhere.

example:
  nanotext traits vectors.h5 -o traits.tsv
"""

import argparse
from contextlib import suppress
from pathlib import Path

from nanotext_core.cli import predicting
from nanotext_core.formats.model import Model
from nanotext_core.formats.vectors.batches import read_vector_batches
from nanotext_core.formats.vectors.hdf5 import read_vectors
from nanotext_core.predictors.traits.calls import read_query_orthologs
from nanotext_core.predictors.traits.fusion import FUSION_METHODS
from nanotext_core.predictors.traits.model import MIN_PRECISION, TraitModel


def _parse_precision(text: str) -> float:
    with suppress(ValueError):
        if 0.5 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"must be a number in [0.5, 1], got {text!r}")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    predicting.add_arguments(parser)
    parser.add_argument(
        "--min-precision",
        type=_parse_precision,
        default=MIN_PRECISION,
        metavar="P",
        help="the minimum precision of a yes or no call (default: %(default)s)",
    )
    parser.add_argument(
        "--fusion",
        choices=FUSION_METHODS,
        default=FUSION_METHODS[0],
        help="stack all views, or use the most or second most precise, as ProTraits (default: %(default)s)",
    )
    parser.add_argument(
        "--orthologs",
        type=Path,
        metavar="FILE",
        help="the genomes' COG or KO table, for a model trained with one",
    )


def run(args: argparse.Namespace) -> None:
    input_files, orthologs = predicting.collect_vector_files(args), None
    if args.orthologs:
        model = Model(args.model).load_part("traits", TraitModel)
        batches = read_vector_batches(input_files, read_vectors)
        genomes = (genome for batch in batches for genome in batch.profiles.genomes)
        orthologs = read_query_orthologs(args.orthologs, model, genomes)
    predicting.run_predictor(
        args, input_files, min_precision=args.min_precision, fusion=args.fusion, orthologs=orthologs
    )
