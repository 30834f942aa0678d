"""Domain vectors: intruder detection in held-out genomes, and prediction of held-out function terms."""

from collections import Counter
from collections.abc import Iterator, Mapping, Set
from pathlib import Path

import numpy as np

from nanotext_core.analysis.domain_similarity import DomainSpace, compute_centroid_similarity, get_family_info
from nanotext_core.analysis.function_prediction import fit_function_predictions
from nanotext_core.core.features import Loci, Mask
from nanotext_core.corpus.corpus import Corpus
from nanotext_core.corpus.dataset import Dataset
from nanotext_core.embedding.contexts import compute_gene_indices
from nanotext_core.embedding.model import Embedding
from nanotext_core.evaluation.metrics import MetricRow, bootstrap_mean, build_metric_rows
from nanotext_core.evaluation.plots import save_tsne_plot
from nanotext_core.evaluation.splits import is_tuning_group, split_embedding_rows, split_group_folds
from nanotext_core.pfam.function_terms import FunctionTerm, read_ec_numbers, read_go_terms

_INTRUDERS_PER_GENE = 5
_MIN_CONFIDENCE = 0.5


def evaluate_domains(
    corpus: Corpus, embeddings: Mapping[str, Embedding], dataset: Dataset, output_directory: Path
) -> list[MetricRow]:
    """Evaluate `embeddings`, the default first, which were trained on the rows of `split_embedding_rows`."""
    spaces = {method: DomainSpace(model) for method, model in embeddings.items() if model.domain_families}
    if not spaces:
        return []
    metrics = [row for method, space in spaces.items() for row in _evaluate_intruders(corpus, space, method)]
    space = next(iter(spaces.values()))
    if dataset.go_terms:
        metrics += _evaluate_terms("GO hints", space, read_go_terms(dataset.go_terms))
    if dataset.ec_numbers:
        enzymes = read_ec_numbers(dataset.ec_numbers)
        metrics += _evaluate_terms("EC hints", space, enzymes)
        classes = [{term.name for term in enzymes.get(family, ())} for family in space.families]
        rows = [row for row, names in enumerate(classes) if len(names) == 1]
        labels, path = [min(classes[row]) for row in rows], output_directory / "domains_tsne.png"
        save_tsne_plot(space.vectors[rows], labels, "Domains by enzyme class", path)
    return metrics


def _evaluate_intruders(corpus: Corpus, space: DomainSpace, method: str) -> Iterator[MetricRow]:
    rows = split_embedding_rows(corpus)[1]
    rows = rows[corpus.has_gene_order[rows]]
    batch = corpus.features.take(rows).reindex_families(space.families)
    for protocol, distinct in (("the paper's protocol", False), ("each family once in a gene", True)):
        rng, setting = np.random.default_rng(0), f"genes of held-out genera, {protocol}"
        hits = [detect_intruders(space, loci, rng, distinct=distinct).mean(axis=0) for loci in batch.loci]
        if genera := [corpus.genera[row] for row, genes in zip(rows, hits, strict=True) for _ in genes]:
            accuracy = bootstrap_mean(np.hstack(hits), genera)
            yield MetricRow("odd one out", setting, method, "accuracy", *accuracy)


def detect_intruders(
    space: DomainSpace, loci: Loci, rng: np.random.Generator, *, distinct: bool = False
) -> Mask:
    """Add a random family to each multi-domain gene, and test whether it is the farthest from their mean.

    The result is (draws, genes), and a tie is a miss. With `distinct`, a family counts once per gene.
    """
    pairs = np.column_stack([compute_gene_indices(loci), loci["family"]])
    genes, families = (np.unique(pairs, axis=0) if distinct else pairs).T
    is_multidomain = np.bincount(genes)[genes] > 1
    starts = np.unique(genes[is_multidomain], return_index=True)[1]
    hits = np.zeros((_INTRUDERS_PER_GENE, len(starts)), bool)
    intruder_rows = starts + np.arange(len(starts))
    for draw in range(len(hits) if hits.size else 0):
        intruders = rng.integers(len(space.families), size=len(starts))
        vectors = space.vectors[np.insert(families[is_multidomain], starts, intruders)]
        similarity = compute_centroid_similarity(vectors, intruder_rows)
        intruder_similarity, similarity[intruder_rows] = similarity[intruder_rows], np.inf
        hits[draw] = intruder_similarity < np.minimum.reduceat(similarity, intruder_rows)
    return hits


def _evaluate_terms(
    task: str, space: DomainSpace, terms: Mapping[str, Set[FunctionTerm]]
) -> Iterator[MetricRow]:
    families = [family for family in space.families if family in terms]
    clans = [get_family_info(family).clan or family for family in families]
    is_test = ~is_tuning_group(families)
    groups = np.array(clans)[is_test]
    for setting, fold_groups in (("family's terms hidden", families), ("whole clan's terms hidden", clans)):
        outcomes = np.zeros((len(families), 4), bool)
        for train, test in split_group_folds(fold_groups):
            training_terms = {families[row]: terms[families[row]] for row in train}
            model = fit_function_predictions(space, training_terms)
            counts = Counter(sorted(term.id for values in training_terms.values() for term in values))
            majority_term = counts.most_common(1)[0][0]
            for row in test[is_test[test]]:
                expected = {term.id for term in terms[families[row]]}
                predictions = model.get_predictions(space.get_row_index(families[row]))
                hits = [prediction.term in expected for prediction in predictions]
                is_confident = predictions[0].confidence >= _MIN_CONFIDENCE
                outcomes[row] = majority_term in expected, hits[0], any(hits), is_confident
        baseline, top_1, top_3, confident = outcomes[is_test].T
        yield MetricRow(task, setting, "commonest term", "top-1", *bootstrap_mean(baseline, groups.tolist()))
        estimates = {
            "top-1": bootstrap_mean(top_1, groups.tolist()),
            "top-3": bootstrap_mean(top_3, groups.tolist()),
            f"share with confidence >= {_MIN_CONFIDENCE}": bootstrap_mean(confident, groups.tolist()),
            "top-1 of those": bootstrap_mean(top_1[confident], groups[confident].tolist()),
        }
        yield from build_metric_rows(task, setting, "default", estimates)
