"""Find new trait concepts in texts about species: topics that several resources have in common.

Review the table: rename concepts, set `keep` to no, edit the species.
`nanotext train --concepts` reads it as labels.

example:
  nanotext concepts texts.jsonl -o concepts.tsv
"""

import argparse
import logging

from nanotext_core.analysis import text_topics
from nanotext_core.cli import options
from nanotext_core.cli.output_check import check_output
from nanotext_core.formats.labels.concepts import ConceptRow
from nanotext_core.formats.labels.texts import read_texts
from nanotext_core.io.delimited import write_table
from nanotext_core.io.inputs import collect_input_files, get_readable_paths
from nanotext_core.io.outputs import OutputFormat

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_inputs(parser, "JSON Lines or tables with species (or genus), resource and text")
    options.add_output(parser)
    parser.add_argument(
        "--ranks",
        type=lambda text: [options.parse_positive_int(part.strip()) for part in text.split(",")],
        default=",".join(map(str, text_topics.DEFAULT_NMF_RANKS)),
        metavar="N,N",
        help="numbers of topics to try in each resource (default: %(default)s)",
    )
    options.add_count(parser, "--seeds", default=text_topics.DEFAULT_SEED_COUNT, description="runs per rank")
    options.add_count(
        parser,
        "--min-resources",
        default=text_topics.DEFAULT_MIN_RESOURCES,
        description="resources per concept",
    )
    options.add_threads(parser)


def run(args: argparse.Namespace) -> None:
    suffixes = frozenset({".jsonl", ".json", ".tsv", ".csv"})
    input_files = collect_input_files(args.inputs, args.from_file, suffixes)
    check_output(args, OutputFormat.TSV, input_files)
    texts = read_texts(get_readable_paths(input_files))
    concepts = text_topics.find_concepts(texts, args.ranks, args.seeds, args.min_resources, args.threads)
    write_table(args.output, ConceptRow._fields, concepts)
    log.info("%d concepts from %d resources", len(concepts), len(texts))
