"""The shared implementation of the verbs that predict from vector files."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from nanotext_core.cli import options
from nanotext_core.cli.output_check import check_output
from nanotext_core.formats.model import Model
from nanotext_core.formats.vectors.batches import map_vector_batches
from nanotext_core.formats.vectors.hdf5 import read_vectors
from nanotext_core.io.delimited import write_table
from nanotext_core.io.inputs import InputFile, collect_input_files
from nanotext_core.io.outputs import OutputFormat
from nanotext_core.predictors.registry import load_predictor
from nanotext_core.reference.query import Query


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser, "vector files from `nanotext embed`")
    options.add_output(parser)
    options.add_model(parser)
    options.add_threads(parser)


def collect_vector_files(args: argparse.Namespace) -> list[InputFile]:
    """Resolve the vector files, and check the output against them."""
    input_files = collect_input_files(args.inputs, args.from_file, frozenset({".h5", ".hdf5"}))
    check_output(args, OutputFormat.TSV, input_files)
    return input_files


def run_predictor(
    args: argparse.Namespace, input_files: Sequence[InputFile] | None = None, **predict_options: object
) -> None:
    """Write the table of the predictor that has the verb's name."""
    spec, input_files = load_predictor(args.verb), input_files or collect_vector_files(args)
    predict = partial(spec.predict, **predict_options)
    write_predictions(args, input_files, spec.row_type._fields, predict, loci=spec.uses_loci)


def write_predictions(
    args: argparse.Namespace,
    input_files: Sequence[InputFile],
    columns: Sequence[str],
    predict: Callable[[Query], Iterable[Iterable[object]]],
    *,
    loci: bool = False,
    model: Model | None = None,
) -> None:
    model, read = model or Model(args.model), partial(read_vectors, loci=loci)
    batches = map_vector_batches(
        lambda batch: list(predict(Query(batch, model))), input_files, read, args.threads
    )
    write_table(args.output, columns, (row for rows in batches for row in rows))
