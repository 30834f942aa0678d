"""Combine genome vectors and an abundance table into sample vectors; learn and predict what samples measure.

Without a vector file, the table's taxa are linked by name to the model's reference genomes.

examples:
  nanotext community vectors.h5 abundances.tsv -o samples.h5
  nanotext community genus_counts.csv -o samples.h5
  nanotext community samples.h5 measured.tsv --learn salinity --group station -o salinity.h5
  nanotext community samples.h5 --predict salinity --model salinity.h5
"""

import argparse
from functools import partial

from threadpoolctl import threadpool_limits

from nanotext_core.cli import options
from nanotext_core.cli.output_check import check_output
from nanotext_core.core.errors import NanotextError
from nanotext_core.formats.model import Model
from nanotext_core.formats.registry import HDF5, detect_format
from nanotext_core.formats.vectors.batches import map_vector_batches
from nanotext_core.formats.vectors.hdf5 import read_vectors
from nanotext_core.io.delimited import normalize_column_name, write_table
from nanotext_core.io.inputs import TABLE_SUFFIXES, collect_input_files, get_readable_paths
from nanotext_core.io.outputs import OutputFormat
from nanotext_core.pipeline.community import build_sample_file, train_sample_variable
from nanotext_core.predictors.community.samples import AGGREGATION_METHODS, DEFAULT_METHOD
from nanotext_core.predictors.community.variable import FOLD_COUNT, SamplePrediction, predict_samples


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser, "vector files and one table")
    options.add_output(parser, "the sample vectors, the model from --learn, or the table from --predict")
    parser.add_argument("--taxonomy", metavar="FILE", help="lineages of the table's ids, for linking by name")
    parser.add_argument(
        "--method",
        choices=AGGREGATION_METHODS,
        default=DEFAULT_METHOD,
        help="shares: weight all members by abundance (default); paper: the top ten, and gradient boosting",
    )
    task = parser.add_mutually_exclusive_group()
    task.add_argument("--learn", metavar="COLUMN", help="learn this numeric column of a table of samples")
    task.add_argument("--predict", metavar="COLUMN", help="predict a variable that the model has learned")
    parser.add_argument(
        "--group",
        metavar="COLUMN",
        help="with --learn: samples to hold out together (default: a `station` or `site` column)",
    )
    parser.add_argument(
        "--folds",
        type=options.parse_positive_int,
        default=FOLD_COUNT,
        metavar="N",
        help="with --learn: cross-validation folds, at most one per group (default: %(default)s)",
    )
    options.add_model(parser)
    options.add_threads(parser)


def run(args: argparse.Namespace) -> None:
    input_files = collect_input_files(args.inputs, args.from_file, TABLE_SUFFIXES | {".h5"})
    check_output(args, OutputFormat.TSV if args.predict else OutputFormat.HDF5, input_files)
    if args.predict:
        predict = partial(predict_samples, model=Model(args.model), variable=args.predict)
        batches = map_vector_batches(predict, input_files, read_vectors, args.threads)
        columns = ("genome", normalize_column_name(args.predict), *SamplePrediction._fields[2:])
        write_table(args.output, columns, (row for rows in batches for row in rows))
        return
    paths = list(get_readable_paths(input_files))
    vector_files = [input_file.path for input_file in input_files if detect_format(input_file) is HDF5]
    tables = [path for path in paths if path not in vector_files]
    if len(tables) != 1 or (args.learn and not vector_files):
        expected = "samples and one table" if args.learn else "one abundance table"
        raise NanotextError(
            f"expected {expected}, got {len(vector_files)} vector files and {len(tables)} tables"
        )
    if args.output in (None, "-"):
        raise NanotextError("name the HDF5 file to write with -o")
    arguments = vector_files, tables[0], args.output, Model(args.model)
    with threadpool_limits(args.threads):
        if args.learn:
            train_sample_variable(*arguments, args.learn, args.group, args.folds)
        else:
            build_sample_file(*arguments, args.method, args.taxonomy)
