"""The scores that random guessing and a simulated human judge reach on a sample of a given size."""

import numpy as np
import pandas as pd

from ...runtime.options import check_integer, check_number
from ..plan import BASELINE_DRAWS, FOLD_COUNT, MIN_CLASS_SIZE, Plan
from ..resampling import build_sample, make_rng
from .cross_validation import draw_folds
from .metrics import METRIC_SIGNS, METRICS, compute_fold_means

type HumanAccuracy = float | tuple[float, float] | None


def baselines(
    n_positive: int, n_negative: int, human_accuracy: HumanAccuracy = 0.54, seed: int = Plan.seed
) -> pd.DataFrame:
    """Compute score thresholds from 10,000 simulated five-fold cross-validations, each scored as a fold mean.

    `sigma` guesses at random with the training folds' class shares, and its threshold is the mean
    + 2 SD. `h0`, `h1` and `h2` are a simulated human's mean + 0, 1 and 2 SD. For the false omission
    rate the SDs are subtracted.

    Parameters
    ----------
    n_positive, n_negative : int
        The class sizes, each at least 5.
    human_accuracy : float, pair of float or None
        The probability that the human is right, or one for the positive class and one for the
        negative; None simulates no human. Durante et al. take .54 from Gongola et al. (2017).
    seed : int
        The seed of the simulation.

    Returns
    -------
    DataFrame
        The columns baseline, metric and value.

    Examples
    --------
    >>> baselines(36, 66).query("baseline == 'h0' and metric == 'accuracy'")["value"].round(2).item()
    0.54
    """
    check_integer("n_positive", n_positive, MIN_CLASS_SIZE)
    check_integer("n_negative", n_negative, MIN_CLASS_SIZE)
    check_human_accuracy(human_accuracy)
    check_integer("seed", seed, 0)
    rng = make_rng(seed, "baselines")
    sample = build_sample(np.repeat([1, 0], [n_positive, n_negative]))
    folds = draw_folds(sample, rng)
    positive, negative = np.bincount(folds[sample.labels]), np.bincount(folds[~sample.labels])
    share = (n_positive - positive) / (n_positive + n_negative - positive - negative)

    chance_scores = _simulate_scores(positive, negative, share, 1 - share, rng)
    thresholds = {"sigma": _compute_thresholds(chance_scores, 2)}
    if human_accuracy is not None:
        rates = np.broadcast_to(human_accuracy, 2)
        human_scores = _simulate_scores(positive, negative, rates[0], rates[1], rng)
        thresholds |= {
            f"h{deviations}": _compute_thresholds(human_scores, deviations) for deviations in range(3)
        }
    rows = [
        (name, *pair) for name, values in thresholds.items() for pair in zip(METRICS, values, strict=True)
    ]
    return pd.DataFrame(rows, columns=["baseline", "metric", "value"])


def check_human_accuracy(human_accuracy: HumanAccuracy) -> None:
    """Raise ValueError unless `human_accuracy` is None, a probability or a pair of probabilities."""
    if human_accuracy is not None:
        for rate in (
            np.ravel(human_accuracy).tolist() if np.shape(human_accuracy) == (2,) else [human_accuracy]
        ):
            check_number("human_accuracy", rate, 0, 1)


def _simulate_scores(
    positive: np.ndarray,
    negative: np.ndarray,
    sensitivity: np.ndarray,
    specificity: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Simulate scores as [draw, metric]. The AUC of a binary judgment is its balanced accuracy."""
    tp = rng.binomial(positive, sensitivity, (BASELINE_DRAWS, FOLD_COUNT))
    tn = rng.binomial(negative, specificity, (BASELINE_DRAWS, FOLD_COUNT))
    pairs = np.broadcast_to(positive * negative, tp.shape)
    concordant = (tp * negative + tn * positive) / 2
    return compute_fold_means(np.stack([tn, negative - tn, positive - tp, tp, concordant, pairs], axis=-1))


def _compute_thresholds(scores: np.ndarray, deviations: int) -> np.ndarray:
    return np.clip(np.nanmean(scores, axis=0) + METRIC_SIGNS * deviations * np.nanstd(scores, axis=0), 0, 1)
