"""Measure accuracy on held-out species and genera, and draw the papers' plots.

Every predictor is retrained for each fold, so the project's own data takes about an hour.

example:
  nanotext evaluate domains.tsv --taxonomy lineages.tsv --only taxonomy -o evaluation
"""

import argparse
from pathlib import Path

from nanotext_core.cli import options
from nanotext_core.cli.dataset import add_dataset, read_dataset
from nanotext_core.cli.output_check import list_option_files
from nanotext_core.formats.registry import collect_sequence_files
from nanotext_core.predictors.registry import PREDICTOR_NAMES

TASKS = (*PREDICTOR_NAMES, "domains", "genomes", "ocean")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dataset(parser)
    options.add_output(parser, "the directory for figures.tsv and the plots", required=True)
    parser.add_argument(
        "--only",
        action="append",
        choices=TASKS,
        help="run this task; may be repeated (default: all that have labels)",
    )
    parser.add_argument(
        "--sequences",
        type=Path,
        metavar="DIRECTORY",
        help="FASTA files of corpus genomes, to compare with MinHash (default: genomes/ in --data)",
    )
    options.add_threads(parser)


def run(args: argparse.Namespace) -> None:
    from nanotext_core.pipeline.evaluate import check_evaluation_outputs, run_evaluation

    (dataset, inputs), sequence_directory = read_dataset(args), args.sequences
    if sequence_directory is None and args.data and (args.data / "genomes").is_dir():
        sequence_directory = args.data / "genomes"
    sequences = collect_sequence_files([sequence_directory]) if sequence_directory else []
    if len(sequences) == 1:
        sequences[0].check_readable()
    check_evaluation_outputs(Path(args.output), [*inputs, *sequences, *list_option_files(args)])
    run_evaluation(dataset, Path(args.output), args.only or TASKS, sequences, args.threads)
