"""Train at the paper's size, and search 150,000 reference genomes, on simulated data.

`embedding` trains the default method beside gensim's Doc2Vec on real data.

examples:
  python benchmarks/large_models.py training reference
  python benchmarks/large_models.py embedding --data DATA
"""

import argparse
import csv
import tempfile
import time
from pathlib import Path

from commands import measure_nanotext
from simulation import simulate_genomes, write_counts, write_lineages, write_ordered_corpus
from threadpoolctl import threadpool_limits

from nanotext_core.corpus.dataset import Dataset
from nanotext_core.embedding.training import EMBEDDING_METHODS, EmbeddingSettings, train_embedding
from nanotext_core.formats.model import Model
from nanotext_core.reference.count_index import CountIndex

PAPER_GENOMES, REFERENCE_GENOMES, QUERIES = 32_000, 150_000, 500


def measure_training(directory: Path) -> None:
    corpus, lineages = directory / "corpus.txt", directory / "lineages.tsv"
    write_ordered_corpus(corpus, PAPER_GENOMES)
    write_lineages(lineages, PAPER_GENOMES)
    cost = measure_nanotext("train", corpus, "--taxonomy", lineages, "-t", 1, "-o", directory / "model.h5")
    print(f"| `train`, {PAPER_GENOMES:,} genomes in gene order, one thread | {cost} |", flush=True)


def measure_reference(directory: Path) -> None:
    added, model = REFERENCE_GENOMES - len(Model().load_part("reference", CountIndex)), directory / "large.h5"
    write_counts(directory / "added.tsv", added)
    write_lineages(directory / "added_lineages.tsv", added)
    labels = ("--taxonomy", directory / "added_lineages.tsv")
    cost = measure_nanotext("train", directory / "added.tsv", *labels, "--extend", "-t", 1, "-o", model)
    print(f"| `train --extend` to {REFERENCE_GENOMES:,} genomes, one thread | {cost} |", flush=True)
    write_counts(directory / "queries.tsv", QUERIES, seed=1)
    measure_nanotext("embed", directory / "queries.tsv", "-o", directory / "queries.h5")
    for verb in ("search", "taxonomy"):
        cost = measure_nanotext(
            verb, directory / "queries.h5", "--model", model, "-t", 1, "-o", directory / f"{verb}.tsv"
        )
        print(f"| `{verb}`, {QUERIES} genomes against them, one thread | {cost} |", flush=True)
    with (directory / "taxonomy.tsv").open() as table:
        pairs = zip(csv.DictReader(table, delimiter="\t"), simulate_genomes(QUERIES, seed=1), strict=True)
        correct_count = sum(
            row["lineage"].split(";")[:6] == lineage.split(";")[:6] for row, (_, _, lineage) in pairs
        )
    print(f"| simulated queries that get their parent's genus | {correct_count} of {QUERIES} |")


def measure_embedding(data_directory: Path) -> None:
    corpus, seconds = Dataset.from_directory(data_directory).read_corpus(), []
    for method in EMBEDDING_METHODS:
        with threadpool_limits(1):
            start = time.process_time()
            train_embedding(corpus, EmbeddingSettings(method))
            seconds.append(time.process_time() - start)
    default_seconds, gensim_seconds = seconds
    comparison = f"{gensim_seconds / default_seconds:.1f}× gensim's {gensim_seconds:.0f} s"
    print(f"| training the embedding, one thread | {default_seconds:.0f} s of CPU, {comparison} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="+", choices=["training", "reference", "embedding"])
    parser.add_argument("--data", type=Path, help="the directory of real data, for `embedding`")
    args = parser.parse_args()
    if "embedding" in args.parts and not args.data:
        parser.error("embedding needs --data")
    for part in args.parts:
        if part == "embedding":
            measure_embedding(args.data)
            continue
        with tempfile.TemporaryDirectory() as scratch:
            {"training": measure_training, "reference": measure_reference}[part](Path(scratch))
