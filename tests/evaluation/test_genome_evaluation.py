"""The genome vector evaluation, on a simulated corpus with gene order and a known taxonomy."""

from collections import Counter
from dataclasses import replace
from math import comb
from types import SimpleNamespace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits
from toy_world import FAMILIES

from nanotext_core.corpus.dataset import Dataset
from nanotext_core.embedding.training import EmbeddingSettings, train_embedding
from nanotext_core.evaluation.genomes import evaluate_genomes
from nanotext_core.evaluation.splits import is_tuning_group, split_embedding_rows
from nanotext_core.io.delimited import write_table

FAMILY_COUNT, GENERA_PER_FAMILY, SPECIES_PER_GENUS = 6, 8, 3
HALF, TENTH = (f"genus held out, {percent}% of the contigs kept" for percent in (50, 10))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Genomes of 200 genes on 20 contigs. The species of a genus differ in about a tenth of their genes."""
    directory, rng = tmp_path_factory.mktemp("genomes"), np.random.default_rng(0)
    genes, lineages = [], []
    for family, genus in np.ndindex(FAMILY_COUNT, GENERA_PER_FAMILY):
        name, ancestor = f"Genus{'abcdef'[family]}{'abcdefgh'[genus]}", rng.choice(FAMILIES, 200)
        for species in range(SPECIES_PER_GENUS):
            genome = f"{name}_{species}"
            pfams = np.where(rng.random(200) < 0.1, rng.choice(FAMILIES, 200), ancestor).tolist()
            genes += [(genome, index // 10, index % 10, "+", 0, pfam) for index, pfam in enumerate(pfams)]
            lineages.append(
                (genome, f"d__Bacteria;p__P;c__C;o__O;f__F{family};g__{name};s__{name} sp{species}")
            )
    columns = ("genome", "contig", "kb", "strand", "codon_bias", "pfams")
    write_table(directory / "corpus" / "genes.tsv", columns, genes)
    write_table(directory / "corpus" / "genomes.tsv", ("genome", "lineage"), lineages)
    return Dataset.from_directory(directory).read_corpus()


@pytest.fixture(scope="module")
def embedding(corpus):
    return train_embedding(corpus.take(split_embedding_rows(corpus)[0]), EmbeddingSettings(dimensions=32))


def compute_metrics(corpus, embedding, output_directory):
    """Return the rows by metric, or for the stability task by setting and metric."""
    with threadpool_limits(1):
        rows = evaluate_genomes(corpus, {"default": embedding}, (), output_directory)
    return {(row.setting, row.metric) if row.task == "stability" else row.metric: row for row in rows}


def test_test_genera_are_in_neither_the_training_nor_the_tuning_set(corpus):
    train, test = ([corpus.genera[row] for row in rows] for rows in split_embedding_rows(corpus))
    assert len(set(test)) > 3
    assert set(train).isdisjoint(test)
    assert not is_tuning_group(test).any()


def test_planted_genera_are_recovered_and_stability_falls_with_completeness(corpus, embedding, tmp_path):
    metrics = compute_metrics(corpus, embedding, tmp_path)
    assert metrics["share of one genus"].value == 1
    for metric in ("cosine to the whole genome", "nearest to itself of all tested"):
        assert 1 >= metrics[HALF, metric].value > metrics[TENTH, metric].value > 0
    assert {path.name for path in tmp_path.iterdir()} == {"genomes_tsne.png", "stability.png"}


def test_shuffled_lineages_are_not_recovered(corpus, embedding, tmp_path):
    test = split_embedding_rows(corpus)[1]
    order = np.arange(len(corpus))
    order[test] = np.random.default_rng(0).permutation(test)
    shuffled = replace(corpus, features=corpus.features.take(order))
    assert compute_metrics(shuffled, embedding, tmp_path)["share of one genus"].value < 0.3


def test_metrics_equal_those_computed_by_hand(corpus, tmp_path):
    def encode_families(batch):
        return np.eye(FAMILY_COUNT, dtype=np.float32)[["abcdef".index(name[5]) for name in batch.genomes]]

    metrics = compute_metrics(corpus, SimpleNamespace(infer_vectors=encode_families), tmp_path)
    names = [corpus.features.genomes[row] for row in split_embedding_rows(corpus)[1]]
    family_sizes = Counter(name[5] for name in names).values()
    family_pairs = sum(comb(size, 2) for size in family_sizes)
    genus_pairs = len(names) // SPECIES_PER_GENUS * comb(SPECIES_PER_GENUS, 2)
    assert genus_pairs < family_pairs == metrics["share of one family"].n
    assert metrics["share of one family"].value == 1
    assert metrics["share of one genus"].value == round(genus_pairs / family_pairs, 4)
    assert metrics[TENTH, "cosine to the whole genome"].value == 1
    # The genomes of a family tie, so only the first of each is nearest to itself.
    assert metrics[TENTH, "nearest to itself of all tested"].value == round(len(family_sizes) / len(names), 4)
