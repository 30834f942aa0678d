"""CPU time and accuracy of trait training, beside a plain scikit-learn loop over traits, views and folds.

Both get the same features and five folds, and are scored on the same held-out genera. The loop stacks its
views by logistic regression. With --every N it runs on every Nth trait, and its time is scaled to all.

    python benchmarks/traits.py DATA --every 6
"""

import argparse
import time
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from nanotext_core.core.features import Floats, Indices
from nanotext_core.corpus.dataset import Dataset
from nanotext_core.embedding.model import Embedding
from nanotext_core.evaluation.cross_validation import CrossValidationFold, generate_folds
from nanotext_core.evaluation.trait_metrics import AucScorer
from nanotext_core.formats.model import Model
from nanotext_core.predictors.traits.cross_validation import build_training_inputs
from nanotext_core.predictors.traits.data import TraitData, read_trait_data
from nanotext_core.predictors.traits.examples import FOLD_COUNT, assign_genus_folds
from nanotext_core.predictors.traits.features import has_view
from nanotext_core.predictors.traits.training import fit_traits
from nanotext_core.reference.calibration_set import HoldoutRank


def compute_forest_scores(train: Floats, labels: Floats, test: Floats) -> Floats:
    """Return shape (test genomes,): centred on the base rate, and 0 for a genome that lacks the view."""
    rows, test_rows, scores = has_view(train), has_view(test), np.zeros(len(test), np.float32)
    if len(set(labels[rows])) == 2 and test_rows.any():
        forest = RandomForestClassifier(random_state=0).fit(train[rows], labels[rows])
        scores[test_rows] = forest.predict_proba(test[test_rows])[:, 1] - labels[rows].mean()
    return scores


def run_baseline(views: list[tuple[Floats, Floats]], labels: Floats, folds: Indices) -> Floats:
    """Return shape (test genomes, views + 1) for one trait: each view's score, then the stacked one."""
    known = ~np.isnan(labels)
    labels, folds = labels[known], folds[known]
    out_of_fold, test_scores = np.zeros((len(labels), len(views))), []
    for column, (train, test) in enumerate(views):
        train = train[known]
        for held_out in (folds == index for index in range(FOLD_COUNT)):
            out_of_fold[held_out, column] = compute_forest_scores(
                train[~held_out], labels[~held_out], train[held_out]
            )
        test_scores.append(compute_forest_scores(train, labels, test))
    fused = LogisticRegression().fit(out_of_fold, labels).decision_function(np.column_stack(test_scores))
    return np.column_stack([*test_scores, fused])


def compare_training(data: TraitData, fold: CrossValidationFold, step: int) -> None:
    data = data.select_traits(np.flatnonzero(data.is_curated))
    training_data = data.exclude_related(fold.held_out, fold.holdout_rank)
    batch, neighbourhood = fold.simulate_test_mags()
    start = time.process_time()
    model = fit_traits(training_data, fold.train, fold.reference, fold.calibration_set, include_atlas=False)
    shared_seconds = time.process_time() - start
    test_inputs = model.build_view_inputs(fold.reference, neighbourhood, batch, fold.test_vectors, {})
    test_inputs.library_presence[:] = np.nan  # the loop has no such view
    scores = model.views.compute_scores(fold.reference, neighbourhood, test_inputs)
    names = [forest.view for forest in model.views.forests]
    view_logits = scores.view_logits[:, :, : len(names)]
    model_scores = np.dstack([view_logits, model.predict(scores).probability])[:, ::step]

    rows, encoder = fold.train.select_representatives(1), model.views.encoder
    known = build_training_inputs(training_data, fold.train, fold.reference).build_complete_inputs(rows)
    views = [(encoder.encode_view(name, known), encoder.encode_view(name, test_inputs)) for name in names]
    columns = [data.traits.index(trait) for trait in model.traits[::step]]
    label_matrix = training_data.build_label_matrix(fold.train)
    labels, folds = label_matrix[rows], assign_genus_folds(fold.train, label_matrix, 0)[rows]
    start = time.process_time()
    baseline_scores = np.stack([run_baseline(views, labels[:, column], folds) for column in columns], axis=1)
    loop_seconds = (time.process_time() - start) * len(model.traits) / len(columns)

    print(f"{len(model.traits)} traits, {len(columns)} of them looped; {len(fold.test)} held-out species")
    print(f"CPU seconds: shared {shared_seconds:.0f}, loop {loop_seconds:.0f}")
    print("mean AUC\ttraits\tshared\tloop")
    truth = data.build_label_matrix(fold.test)[:, columns]
    for index, name in enumerate([*names, "fused"]):
        scored = np.where(np.isnan(model_scores[:, :, index]), np.nan, truth)
        shared, looped = (
            AucScorer(values[:, :, index], scored).compute_aucs()
            for values in (model_scores, baseline_scores)
        )
        print(f"{name}\t{len(shared)}\t{shared.mean():.3f}\t{looped.mean():.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="a data directory, as for `nanotext train --data`")
    parser.add_argument("--every", type=int, default=1)
    args = parser.parse_args()
    dataset = Dataset.from_directory(args.data)
    corpus = dataset.read_corpus()
    vectors = Model().load_part("embedding", Embedding).infer_vectors(corpus.features)
    with threadpool_limits(1):
        compare_training(
            read_trait_data(dataset, corpus),
            next(generate_folds(corpus, vectors, HoldoutRank.GENUS)),
            args.every,
        )


if __name__ == "__main__":
    main()
