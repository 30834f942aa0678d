"""Find the Pfam domains of genomes, and write them as one table in genome order.

Inputs are nucleotide or protein FASTA, GenBank, or GFF3 with sequence: one genome a file, compressed or not.

example:
  nanotext annotate genomes/ -o domains.tsv
"""

import argparse

from nanotext_core.annotation.annotator import Settings, annotate_genomes
from nanotext_core.annotation.search.library import load_library
from nanotext_core.cli.options import add_hmm, add_inputs, add_output, add_threads
from nanotext_core.cli.output_check import check_output
from nanotext_core.core.failures import report_failures
from nanotext_core.core.progress import track_progress
from nanotext_core.core.records import GENETIC_CODES
from nanotext_core.formats.annotations.domain_writer import write_domain_table
from nanotext_core.formats.registry import collect_sequence_files
from nanotext_core.io.inputs import apply_id
from nanotext_core.io.outputs import OutputFormat

PAPER_EVALUE, PAPER_COVERAGE = 1e-18, 0.35


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser, "genomes")
    add_output(parser, "the domain table")
    add_hmm(parser)
    add_threads(parser)
    parser.add_argument(
        "--keep-going",
        action="store_true",
        help="only note failed genomes in the table, and succeed even if all fail: for one job of many",
    )
    add_annotation_options(parser)


def add_annotation_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("annotation")
    group.add_argument("--id", metavar="NAME", help="the id of a single input (default: its file name)")
    group.add_argument(
        "--genetic-code", type=int, choices=GENETIC_CODES, help="(default: chosen for each genome)"
    )
    group.add_argument(
        "--exhaustive", action="store_true", help="skip the prefilter: much slower, for more weak domains"
    )
    group.add_argument(
        "--paper-filter",
        action="store_true",
        help=f"the nanotext paper's filter: --max-evalue {PAPER_EVALUE} --min-coverage {PAPER_COVERAGE}",
    )
    group.add_argument("--max-evalue", type=float, metavar="E", help="drop domains with a higher E-value")
    group.add_argument(
        "--min-coverage", type=float, metavar="FRACTION", help="drop domains that cover less of their profile"
    )


def build_settings(args: argparse.Namespace) -> Settings:
    evalue, coverage = (PAPER_EVALUE, PAPER_COVERAGE) if args.paper_filter else (None, None)
    return Settings(
        genetic_code=args.genetic_code,
        exhaustive=args.exhaustive,
        max_evalue=evalue if args.max_evalue is None else args.max_evalue,
        min_coverage=coverage if args.min_coverage is None else args.min_coverage,
    )


def run(args: argparse.Namespace) -> None:
    settings = build_settings(args)
    input_files = apply_id(collect_sequence_files(args.inputs, args.from_file), args.id)
    check_output(args, OutputFormat.TSV, input_files)
    annotations = annotate_genomes(input_files, load_library(args.hmm), settings, args.threads)
    tracked = track_progress(annotations, "annotating", "genome", len(input_files))
    write_domain_table(tracked if args.keep_going else report_failures(tracked), args.output)
