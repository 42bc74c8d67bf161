import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk
from turnlens.stats.scoring.metrics import (
    METRICS,
    Predictions,
    compute_mean_scores,
    compute_metrics,
    count_confusion,
)


@given(st.integers(0, 10_000))
def test_weighted_metrics_with_tied_scores_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    labels, score, weights = np.arange(30) < 11, rng.integers(-3, 4, 30) * 1.0, rng.random((1, 30))
    run = Predictions(labels, np.zeros(30, dtype=int), score, score > 0)
    args, weighted = (labels, score > 0), {"sample_weight": weights[0]}
    expected = [
        sk.f1_score(*args, **weighted),
        sk.accuracy_score(*args, **weighted),
        sk.precision_score(*args, **weighted),
        1 - sk.precision_score(*args, pos_label=0, **weighted),
        sk.recall_score(*args, **weighted),
        sk.recall_score(*args, pos_label=0, **weighted),
        sk.balanced_accuracy_score(*args, **weighted),
        sk.roc_auc_score(labels, score, **weighted),
    ]
    assert compute_metrics(count_confusion(run, weights)[0, 0]) == pytest.approx(expected)


@pytest.mark.parametrize(("prediction", "precision", "omissions"), [(True, 0.5, np.nan), (False, 0, 0.5)])
def test_constant_predictions_give_no_perfect_score(prediction, precision, omissions):
    run = Predictions(np.arange(10) < 5, np.arange(10) % 5, np.zeros(10), np.full(10, prediction))
    scores = dict(zip(METRICS, compute_mean_scores([run]), strict=True))
    actual = [scores["precision"], scores["false_omission_rate"], scores["auc"]]
    assert actual == pytest.approx([precision, omissions, 0.5], nan_ok=True)
