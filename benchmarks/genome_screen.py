"""Measure the genome screen on genomes that it was neither fitted nor tuned on.

The baseline is the model's own checks without the screen. Extra arguments are domain tables of real genomes
or proteomes; each is measured whole and cut, with the packaged screen.

example:
  python benchmarks/genome_screen.py DATA mags.tsv eukaryote.tsv
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from nanotext_core.annotation.importing.reader import read_genome_features
from nanotext_core.annotation.quality_control.screen import GenomeScreen, load_packaged_screen
from nanotext_core.core.features import Counts, FeatureBatch, GenomeFeatures, Indices
from nanotext_core.core.lineages import ORDER, PHYLUM
from nanotext_core.core.records import OK
from nanotext_core.corpus.augmentation import simulate_mags
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.corpus.dataset import Dataset
from nanotext_core.evaluation.metrics import bootstrap_mean
from nanotext_core.evaluation.splits import is_tuning_group, split_group_folds
from nanotext_core.formats.model import Model
from nanotext_core.io.delimited import write_table
from nanotext_core.io.inputs import collect_input_files
from nanotext_core.predictors.quality.screen_training import fit_screen
from nanotext_core.predictors.quality.simulation import BinSimulator
from nanotext_core.reference.calibration_set import simulate_calibration_set
from nanotext_core.reference.count_index import CountIndex, fit_count_index
from nanotext_core.reference.neighbourhood import find_neighbourhood

PLASMID_KB = (40, 400)
# An assembly counts as finished if it has few sequences and the longest is most of it.
MAX_REPLICONS, MIN_CHROMOSOME_FRACTION = 12, 0.6
MAX_REDUCED_DOMAINS = 1000
EXTRA_SAMPLE_COUNT = 200


def find_plasmids(batch: FeatureBatch, row: int) -> Iterator[Counts]:
    loci = batch.loci[row]
    lengths = np.zeros(loci["contig"].max() + 1)
    np.maximum.at(lengths, loci["contig"], loci["kb"])
    if len(lengths) <= MAX_REPLICONS and lengths.max() > MIN_CHROMOSOME_FRACTION * lengths.sum():
        for contig in np.flatnonzero((lengths >= PLASMID_KB[0]) & (lengths <= PLASMID_KB[1])):
            yield np.bincount(loci["family"][loci["contig"] == contig], minlength=len(batch.families))


def simulate_inputs(corpus: Corpus, rng: np.random.Generator) -> Iterator[tuple[str, int, Counts]]:
    """Yield the kind of each input, the row that it is made from, and its counts."""
    simulator, sizes = BinSimulator(corpus, rng), corpus.features.counts.sum(axis=1)
    ordered, phyla = np.flatnonzero(corpus.has_gene_order), simulator.taxa[:, PHYLUM]
    for row in corpus.select_representatives(1):
        if sizes[row] <= MAX_REDUCED_DOMAINS:
            yield "reduced genome, 30%", row, simulator.cut_genome(row, 0.3)
    for row in ordered:
        for completeness in (1, 0.3, 0.1):
            yield f"genome, {completeness:.0%}", row, simulator.cut_genome(row, completeness)
        other = rng.choice(ordered[phyla[ordered] != phyla[row]])
        contamination = simulator.cut_to_size(other, sizes[row] / 10)
        yield "genome with 10% of another phylum", row, simulator.cut_genome(row, 1) + contamination
        yield (
            "two phyla, half of each",
            row,
            simulator.cut_genome(row, 0.5) + simulator.cut_genome(other, 0.5),
        )
        size = min(sizes[row], sizes[other]) / 2
        equal_parts = simulator.cut_to_size(row, size) + simulator.cut_to_size(other, size)
        yield "two phyla, equal amounts", row, equal_parts
        yield from (("small replicon", row, counts) for counts in find_plasmids(corpus.features, row))


def mark_unknown(screen: GenomeScreen, reference: CountIndex, batch: FeatureBatch) -> dict[str, np.ndarray]:
    batch = replace(batch, status=(OK,) * len(batch))
    baseline = find_neighbourhood(reference, batch).status != OK
    return {"default": baseline | (np.array(screen.predict_statuses(batch)) != OK), "baseline": baseline}


def select_test_rows(corpus: Corpus, rows: Indices) -> Indices:
    has_order = np.array([len(corpus.labels[row].lineage) > ORDER for row in rows])
    return rows[has_order & ~is_tuning_group(corpus.genera)[rows]]


def main(data_directory: str, *domain_tables: str) -> None:
    corpus, rng = Dataset.from_directory(Path(data_directory)).read_corpus(), np.random.default_rng(0)
    corpus = replace(corpus, features=corpus.features.reindex_families(families := corpus.common_families))
    outcomes = defaultdict(list)
    for split, groups in (("species held out", corpus.species), ("genus held out", corpus.genera)):
        for train_rows, test_rows in split_group_folds(groups):
            train, test = corpus.take(train_rows), corpus.take(select_test_rows(corpus, test_rows))
            reference, _ = simulate_calibration_set(
                fit_count_index(train, np.zeros((len(train), 1), np.float32)), train
            )
            kinds, rows, counts = zip(*simulate_inputs(test, rng), strict=True)
            batch = FeatureBatch.from_features(
                [GenomeFeatures("", families, row) for row in counts], families
            )
            for method, flags in mark_unknown(fit_screen(train), reference, batch).items():
                for kind, row, flag in zip(kinds, rows, flags, strict=True):
                    outcomes[split, kind, method].append((flag, test.genera[row]))
    screen, reference = load_packaged_screen(), Model().load_part("reference", CountIndex)
    for input_file in collect_input_files(domain_tables) if domain_tables else ():
        whole = FeatureBatch.from_features(list(read_genome_features([input_file])), screen.families)
        for completeness in (1, 0.3, 0.05):
            repeats = 1 if completeness == 1 else -(-EXTRA_SAMPLE_COUNT // len(whole))
            parts = simulate_mags(whole.take(np.repeat(np.arange(len(whole)), repeats)), completeness, 0, rng)
            for method, flags in mark_unknown(screen, reference, parts).items():
                outcomes[input_file.genome, f"{completeness:.0%}", method] += zip(
                    flags, map(str, range(len(flags))), strict=True
                )
    metric_rows = ([*key, *bootstrap_mean(*zip(*outcomes[key], strict=True))] for key in sorted(outcomes))
    write_table(None, ["setting", "input", "method", "unknown", "low", "high", "n"], metric_rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
