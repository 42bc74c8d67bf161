import runpy
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from turnlens.stats.classifiers.models import make_models
from turnlens.stats.plan import P_MAX_GRID
from turnlens.stats.scoring.feature_selection import FeatureMatrix
from turnlens.stats.scoring.metrics import AUC_INDEX, compute_mean_scores
from turnlens.stats.scoring.protocols import run_nested_protocol, run_published_protocol

REFERENCE = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "sklearn_nested.py"))
LABELS, FOLDS = np.arange(60) < 23, np.arange(60) % 5


def make_features(seed, columns=24, gaps=0.0, effect=0.5):
    rng = np.random.default_rng(seed)
    values = rng.f(2, 20, (60, columns)) + effect * np.outer(LABELS, np.arange(columns) % 7 == 0)
    return np.where(rng.random(values.shape) < gaps, np.nan, values)


@pytest.mark.parametrize(("name", "lags"), [("gnb", 1), ("gnb", 3), ("lsvm", 3)])
def test_nested_equals_a_pipeline_in_grid_search(name, lags):
    values = make_features(0)
    (run,) = run_nested_protocol(FeatureMatrix(values, lags), LABELS, FOLDS, make_models([name], 1))
    predicted, winners = REFERENCE["run_nested_search"](values, LABELS, FOLDS, name, lags, tol=1e-8)
    assert [P_MAX_GRID[selection.threshold_index] for selection in run.selections] == [
        w["screen__p_max"] for w in winners
    ]
    assert (run.predictions.predicted == predicted).all()


def test_published_selects_on_all_sessions_and_uses_the_best_models_threshold():
    values = make_features(1)
    runs = run_published_protocol(
        FeatureMatrix(values, 3), LABELS, FOLDS, make_models(["gnb", "lsvm", "dt"], 1)
    )
    screened = [REFERENCE["AnovaSelector"](3, p_max).fit_transform(values, LABELS) for p_max in P_MAX_GRID]
    f1 = [cross_val_score(GaussianNB(), x, LABELS, scoring="f1", cv=PredefinedSplit(FOLDS)) for x in screened]
    assert runs[0].grid[:, 0] == pytest.approx(np.mean(f1, axis=1))
    assert len({run.selections[0].threshold_index for run in runs}) == 1
    best = max(compute_mean_scores([run.predictions])[0] for run in runs)
    assert best == pytest.approx(max(run.grid.max() for run in runs))


class Spy(BaseEstimator):
    """Records what it is trained on, beside the sessions that it is then asked about."""

    calls = []

    def fit(self, values, labels):
        self.train_ = values.copy()
        return self

    def predict(self, values):
        Spy.calls.append((self.train_, values.copy()))
        return values[:, 0] > np.median(self.train_[:, 0])


def run_with_spy(protocol, values, labels):
    Spy.calls = []
    runs = protocol(FeatureMatrix(values, 3), labels, FOLDS, make_models([Spy(), "gnb", "lsvm"], 1))
    return runs, Spy.calls


def test_no_model_predicts_a_training_session():
    _, calls = run_with_spy(run_nested_protocol, make_features(2), LABELS)
    assert {len(train) for train, _ in calls} == {36, 48}
    assert not any(np.isin(test, train).any() for train, test in calls)


@pytest.mark.parametrize("fold", range(5))
def test_nothing_about_a_test_fold_reaches_its_imputation_scaling_screening_or_tuning(fold):
    """Corrupt a fold's labels, and the values of all its sessions but one, whose score must not change."""
    values, held_out = make_features(3, gaps=0.15), np.flatnonzero(fold == FOLDS)
    kept, corrupted, relabelled = held_out[0], values.copy(), LABELS ^ (fold == FOLDS)
    corrupted[held_out[1:]] = 1000 * relabelled[held_out[1:], None] + make_features(4, gaps=0.5)[held_out[1:]]

    (before, calls_before), (after, calls_after) = (
        run_with_spy(run_nested_protocol, values, LABELS),
        run_with_spy(run_nested_protocol, corrupted, relabelled),
    )
    np.testing.assert_array_equal(calls_before[fold - 5][0], calls_after[fold - 5][0])
    for first, second in zip(before, after, strict=True):
        np.testing.assert_equal(first.selections[fold], second.selections[fold])
        assert first.predictions.score[kept] == second.predictions.score[kept]
    # The same probe does catch the published protocol.
    leaky = [
        run_with_spy(run_published_protocol, *data)[0][1]
        for data in [(values, LABELS), (corrupted, relabelled)]
    ]
    assert leaky[0].predictions.score[kept] != leaky[1].predictions.score[kept]


def test_on_noise_published_is_far_above_chance_and_nested_is_not():
    noise, models = (
        [FeatureMatrix(make_features(seed, 320, effect=0), 5) for seed in range(40)],
        make_models(["gnb"], 1),
    )
    leaky, nested = (
        np.mean(
            [
                compute_mean_scores([protocol(data, LABELS, FOLDS, models)[0].predictions])[AUC_INDEX]
                for data in noise
            ]
        )
        for protocol in (run_published_protocol, run_nested_protocol)
    )
    assert leaky > 0.8
    assert nested == pytest.approx(0.5, abs=0.05)


def test_features_that_are_all_missing_score_as_chance():
    data = FeatureMatrix(np.full((60, 6), np.nan), 3)
    for run in run_nested_protocol(data, LABELS, FOLDS, make_models(["gnb", "lsvm", "dt"], 1)):
        assert compute_mean_scores([run.predictions])[AUC_INDEX] == 0.5


def test_gaps_take_the_training_median():
    values = np.array([[1, np.nan], [2, np.nan], [10, np.nan], [np.nan, np.nan], [np.nan, 5], [99, 7]])
    split = FeatureMatrix(values).split_rows(np.arange(6) % 2 == 0, np.arange(6) < 4, np.arange(2))
    assert split.train[:, 0].tolist() == [1, 2, 10, 2]
    assert split.test.tolist() == [[2, 5], [99, 7]]
