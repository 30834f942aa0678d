"""Trait concepts: NMF topics that recur in several text resources, found by clustering the factors."""

import logging
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import compress, product
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from nanotext_core.core.errors import NanotextError
from nanotext_core.core.extras import require_train_extra
from nanotext_core.core.progress import track_progress
from nanotext_core.formats.labels.concepts import SEPARATOR, ConceptRow
from nanotext_core.formats.labels.texts import Texts
from nanotext_core.predictors.traits.text_views import compute_tf_idf

log = logging.getLogger(__name__)

DEFAULT_NMF_RANKS, DEFAULT_SEED_COUNT, DEFAULT_MIN_RESOURCES = (20, 50, 80), 3, 3
MAX_FACTORS = 20_000  # clustering them takes quadratic memory
_MIN_DOCUMENTS, _DOCUMENTS_PER_FACTOR = 10, 3
_COMPARED_TERM_COUNT, _REPORTED_TERM_COUNT, _NAME_TERM_COUNT = 20, 10, 3
_MIN_COSINE = 0.14  # low, because resources use different terms for the same topic
# Loadings are relative to the mean of a factor's _TOP_DOCUMENT_COUNT largest.
_TOP_DOCUMENT_COUNT, _MIN_FACTOR_LOADING, _MIN_CONCEPT_LOADING = 3, 0.05, 0.3
_MAX_SPECIES = 1000  # so that the list fits a spreadsheet's cell
_WORD = re.compile(r"[^\W\d_]{3,}")
# The vocabulary of nomenclature and of research reports, which would form separate topics.
_STOP_WORDS = """
    nov gen comb subsp species genus genera family fam novel new strain strains type isolate isolated isolates
    description emended emendation proposal reclassification transfer bacterium bacteria member members
    dsm atcc jcm kctc lmg ccug cgmcc nbrc cip genbank accession number study results using used showed
"""
_Analyzer = Callable[[str], list[str]]
_Run = tuple[int, int]  # the rank and random seed of one factorisation


class _Factor(NamedTuple):
    resource: str
    run: _Run
    term_weights: dict[str, float]  # a unit vector
    loadings: dict[str, float]  # by organism


def find_concepts(
    texts: Texts,
    ranks: Sequence[int] = DEFAULT_NMF_RANKS,
    seed_count: int = DEFAULT_SEED_COUNT,
    min_resources: int = DEFAULT_MIN_RESOURCES,
    threads: int = 1,
) -> list[ConceptRow]:
    """Return the concepts that are found in at least `min_resources` resources, in order of support."""
    require_train_extra("finding concepts", "gensim")
    usable = {name: documents for name, documents in texts.items() if len(documents) >= _MIN_DOCUMENTS}
    if len(usable) < min_resources:
        raise NanotextError(
            f"a concept must occur in {min_resources} resources, but only {len(usable)} describe "
            f"{_MIN_DOCUMENTS} organisms or more: add texts, or lower --min-resources"
        )
    if (count := len(usable) * sum(ranks) * seed_count) > MAX_FACTORS:
        raise NanotextError(
            f"resources, ranks and seeds give {count:,} factors; the limit is {MAX_FACTORS:,}"
        )
    if skipped := sorted(texts.keys() - usable.keys()):
        log.warning("skipped resources with under %d organisms: %s", _MIN_DOCUMENTS, ", ".join(skipped))
    analyzer, word_by_stem = _build_analyzer(usable)
    runs, factors = list(product(ranks, range(seed_count))), list[_Factor]()
    for resource in track_progress(usable, "concepts", "resource"):
        factors += _factorise_resource(resource, usable[resource], analyzer, runs, threads)
    run_counts = _count_runs(factors)
    concepts = [
        _summarise_cluster(cluster, run_counts, word_by_stem) for cluster in _cluster_factors(factors)
    ]
    concepts = [concept for concept in concepts if concept.support >= min_resources and concept.n_species]
    return list(
        _deduplicate_names(sorted(concepts, key=lambda row: (-row.support, -row.stability, row.concept)))
    )


def _build_analyzer(texts: Texts) -> tuple[_Analyzer, dict[str, str]]:
    """Return a function from a text to its stems, and each stem's most frequent word. Taxa are stop words."""
    from gensim.parsing.porter import PorterStemmer
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    taxa = {word for documents in texts.values() for name in documents for word in name.lower().split()[:2]}
    stop_words, stem = taxa.union(_STOP_WORDS.split(), ENGLISH_STOP_WORDS), cache(PorterStemmer().stem)

    def tokenize(text: str) -> list[str]:
        return [word for word in _WORD.findall(text.lower()) if word not in stop_words]

    counts = Counter(word for documents in texts.values() for word in tokenize(" ".join(documents.values())))
    word_by_stem = {stem(word): word for word, _ in reversed(counts.most_common())}
    return lambda text: list(map(stem, tokenize(text))), word_by_stem


def _factorise_resource(
    resource: str, documents: Mapping[str, str], analyzer: _Analyzer, runs: Sequence[_Run], threads: int
) -> Iterator[_Factor]:
    from sklearn.decomposition import non_negative_factorization
    from sklearn.exceptions import ConvergenceWarning

    names, texts = list(documents), list(documents.values())
    tf_idf, terms = compute_tf_idf(texts, analyzer=analyzer, min_df=2, max_df=0.5, max_features=4000)
    max_rank = min(len(names) // _DOCUMENTS_PER_FACTOR, len(terms))
    runs = sorted({(min(rank, max_rank), seed) for rank, seed in runs})
    fit_nmf = partial(non_negative_factorization, tf_idf, init="random", max_iter=40)
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        threadpool_limits(1, "blas"),
        ThreadPoolExecutor(threads) as pool,
    ):
        results = list(pool.map(lambda run: fit_nmf(n_components=run[0], random_state=run[1]), runs))
    for run, (loadings, topics, _) in zip(runs, results, strict=True):
        for loading, topic in zip(loadings.T, topics, strict=True):
            if topic.any() and loading.any():
                columns = np.argsort(-topic, kind="stable")[:_COMPARED_TERM_COUNT]
                weights = topic / np.linalg.norm(topic[columns])
                term_weights = {
                    terms[column]: float(weights[column]) for column in columns if weights[column]
                }
                relative = loading / np.sort(loading)[-_TOP_DOCUMENT_COUNT:].mean()
                rows = np.flatnonzero(relative > _MIN_FACTOR_LOADING)
                yield _Factor(resource, run, term_weights, {names[row]: float(relative[row]) for row in rows})


def _cluster_factors(factors: list[_Factor]) -> list[list[_Factor]]:
    """Cluster by average linkage on the cosine distance of the term weights."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform
    from sklearn.feature_extraction import DictVectorizer

    if len(factors) < 2:
        return [factors] if factors else []
    vectors = DictVectorizer(dtype=np.float32).fit_transform(factor.term_weights for factor in factors)
    distances = (1 - squareform((vectors @ vectors.T).toarray(), checks=False)).clip(min=0)
    labels = fcluster(linkage(distances, "average"), 1 - _MIN_COSINE, "distance")
    return [list(compress(factors, labels == label)) for label in dict.fromkeys(labels.tolist())]


def _count_runs(factors: list[_Factor]) -> Counter[str]:
    """Return the number of distinct runs of each resource."""
    return Counter(resource for resource, _ in {(factor.resource, factor.run) for factor in factors})


def _summarise_cluster(
    factors: list[_Factor], run_counts: Counter[str], word_by_stem: dict[str, str]
) -> ConceptRow:
    """Average within each resource first, so that resources have equal weight."""
    import pandas as pd

    table, cluster_runs = pd.DataFrame(factors), _count_runs(factors)
    term_weights, loadings = (
        pd.DataFrame(table[column].tolist()).fillna(0).groupby(table["resource"]).mean()
        for column in ("term_weights", "loadings")
    )
    words = [word_by_stem[stem] for stem in term_weights.sum().nlargest(_REPORTED_TERM_COUNT).index]
    ranked = loadings.max().sort_values(ascending=False, kind="stable")
    species = [name for name in ranked.index[ranked >= _MIN_CONCEPT_LOADING] if " " in name][:_MAX_SPECIES]
    return ConceptRow(
        concept="concept:" + "_".join(words[:_NAME_TERM_COUNT]),
        keep="yes",
        terms=SEPARATOR.join(words),
        support=len(cluster_runs),
        resources=SEPARATOR.join(sorted(cluster_runs)),
        stability=round(cluster_runs.total() / sum(run_counts[resource] for resource in cluster_runs), 2),
        n_species=len(species),
        species=SEPARATOR.join(species),
    )


def _deduplicate_names(concepts: list[ConceptRow]) -> Iterator[ConceptRow]:
    """Number repeated names, because training merges rows that have the same name."""
    counts: Counter[str] = Counter()
    for row in concepts:
        counts[row.concept] += 1
        yield row._replace(concept=f"{row.concept}_{counts[row.concept]}") if counts[row.concept] > 1 else row
