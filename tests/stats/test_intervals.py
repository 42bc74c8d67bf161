import numpy as np
import pytest
from turnlens.stats import Plan
from turnlens.stats.classifiers.models import LINEAR_SVM
from turnlens.stats.resampling import build_sample, compute_percentile_interval
from turnlens.stats.scoring import coefficients
from turnlens.stats.scoring.cross_validation import run_repeats
from turnlens.stats.scoring.feature_selection import FeatureMatrix
from turnlens.stats.scoring.intervals import draw_session_weights, estimate_scores
from turnlens.stats.scoring.metrics import METRICS, Predictions

ACCURACY = METRICS.index("accuracy")
LABELS = np.arange(400) < 200
# The predictions are right for 80% of each class in each fold.
PREDICTED = LABELS ^ (np.arange(400) % 25 < 5)


@pytest.fixture(scope="module")
def estimate():
    predictions = Predictions(LABELS, np.arange(400) % 5, PREDICTED * 1.0, PREDICTED)
    return estimate_scores([predictions], draw_session_weights(build_sample(LABELS), seed=1))


def test_score_interval_is_the_binomial_one_for_half_the_sessions(estimate):
    """1.96 x sqrt(.8 x .2 / 200) = .055, where all 400 sessions would give .039."""
    low, high = estimate.compute_interval()
    assert estimate.value[ACCURACY] == pytest.approx(0.8)
    assert [low[ACCURACY], high[ACCURACY]] == pytest.approx([0.745, 0.855], abs=0.006)


def test_draws_are_centered_on_the_estimate_before_any_clipping(estimate):
    assert estimate.draws.mean(axis=0) == pytest.approx(estimate.value, abs=0.004)


def test_paired_difference_of_a_model_from_itself_has_no_spread(estimate):
    assert not np.any(estimate.subtract_paired(estimate).compute_interval(minimum=-1))


def test_percentile_interval_cuts_each_tail_at_two_and_a_half_percent_and_skips_missing_draws():
    assert compute_percentile_interval(np.r_[np.nan, np.arange(1001.0)[::-1]]) == (25, 975)


@pytest.mark.parametrize(("weight", "expected"), [(0.0, [-19, 29]), (25.0, [-9, 44])])
def test_weight_interval_spans_the_draws_both_as_they_fall_and_when_recentered(monkeypatch, weight, expected):
    """The 41 draws run from -10 to 30, so their median is 10 and their percentiles are -9 and 29."""
    weights = iter(np.r_[weight, -10:31][:, None])
    monkeypatch.setattr(coefficients, "_compute_mean_weights", lambda *_: next(weights))
    sample, plan = build_sample(np.arange(40) < 20), Plan(weight_draws=41, repeats=1)
    matrix = FeatureMatrix(np.random.default_rng(0).normal(size=(40, 1)))
    runs = run_repeats(matrix, sample, [LINEAR_SVM], plan)["lsvm"]
    _, low, high = coefficients.estimate_weight_interval(matrix, sample, runs, "published", plan)
    assert [low.item(), high.item()] == expected
