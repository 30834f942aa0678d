"""Turn domain tables or count tables into genome vectors.

A genome's vector does not depend on the order of its contigs or on the other genomes.

example:
  nanotext embed domains.tsv -o vectors.h5
"""

import argparse
import logging

from nanotext_core.annotation.importing.reader import read_genome_features
from nanotext_core.cli import options
from nanotext_core.cli.output_check import check_output
from nanotext_core.core.failures import report_failures
from nanotext_core.core.progress import track_progress
from nanotext_core.embedding.inference import embed_genomes
from nanotext_core.formats.model import Model
from nanotext_core.formats.vectors.hdf5 import write_vectors
from nanotext_core.io.inputs import ANNOTATION_SUFFIXES, collect_input_files
from nanotext_core.io.outputs import OutputFormat

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser, "domain tables, count tables or other tools' annotations")
    options.add_output(parser, "the HDF5 vector file", required=True)
    options.add_model(parser)
    options.add_threads(parser)


def run(args: argparse.Namespace) -> None:
    input_files = collect_input_files(args.inputs, args.from_file, ANNOTATION_SUFFIXES)
    check_output(args, OutputFormat.HDF5, input_files)
    model = Model(args.model)
    features = report_failures(track_progress(read_genome_features(input_files), "embedding", "genome"))
    genome_count = write_vectors(embed_genomes(features, model, args.threads), args.output)
    log.info("%s: %d genomes", args.output, genome_count)
