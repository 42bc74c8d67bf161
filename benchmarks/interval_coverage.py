"""How often the 95% intervals contain the true value.

    python benchmarks/interval_coverage.py scores|weights|effect-sizes

Studies are drawn from a pool of about 6,300 simulated truth-telling sessions for each effect. A
score has two truths: `expected`, its mean over all studies of that size, and `achieved`, what this
study's own fitted models score on 2,000 other sessions. Effect sizes are held to the pool's, and
weights to their mean over studies. `effect-sizes` draws its pool from F distributions instead.
"""

import sys
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from studies import simulate_tasks, summarize_with_error
from turnlens.stats import Plan, anova
from turnlens.stats.classifiers.models import Classifier
from turnlens.stats.jobs import run_jobs, split_into_batches
from turnlens.stats.resampling import build_sample
from turnlens.stats.scoring.coefficients import estimate_weight_interval
from turnlens.stats.scoring.cross_validation import (
    make_permuted_models,
    run_repeats,
)
from turnlens.stats.scoring.feature_selection import FeatureMatrix
from turnlens.stats.scoring.intervals import draw_session_weights, estimate_scores
from turnlens.stats.scoring.metrics import METRICS, Predictions, compute_mean_scores
from turnlens.stats.scoring.protocols import CrossValidationRun

METRIC_INDICES = {name: METRICS.index(name) for name in ("auc", "balanced_accuracy", "f1")}
MODELS = {model.name: model for model in make_permuted_models(Plan())}
POSITIVE_SHARE = 49 / 158


class Pool(NamedTuple):
    f: np.ndarray
    static: np.ndarray
    labels: np.ndarray
    effect_sizes: pd.DataFrame

    def draw_rows(self, sessions: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Draw the rows of a study and of 2,000 other sessions, each with the paper's class shares."""
        rng, parts = np.random.default_rng(seed), []
        for label, share in ((True, POSITIVE_SHARE), (False, 1 - POSITIVE_SHARE)):
            ends = np.cumsum([round(sessions * share), round(2000 * share)])
            parts.append(np.split(rng.permutation(np.flatnonzero(self.labels == label)), ends))
        return np.r_[parts[0][0], parts[1][0]], np.r_[parts[0][1], parts[1][1]]


def make_pool(effect: float) -> Pool:
    studies = (simulate_tasks(seed, effect, 2000)["truth-telling"] for seed in range(100, 104))
    arrays = [(study.compute_f(), study.compute_means(), study.sample.labels) for study in studies]
    f, static, labels = map(np.concatenate, zip(*arrays, strict=True))
    return Pool(f, static, labels, anova(pd.DataFrame(f), labels))


def make_skewed_pool(effect: float) -> Pool:
    """Draw 320 independent F(1, 50) features. In the positive class, half have noncentrality `effect`."""
    rng, labels = np.random.default_rng(100), np.arange(6300) < round(6300 * POSITIVE_SHARE)
    f = rng.noncentral_f(1, 50, effect * np.outer(labels, np.arange(320) % 2))
    return Pool(f, f[:, :0], labels, anova(pd.DataFrame(f), labels))


def score_on_new_sessions(
    pool: Pool, rows: np.ndarray, others: np.ndarray, model: Classifier, runs: list[CrossValidationRun]
) -> np.ndarray:
    matrix, labels = FeatureMatrix(pool.f[np.r_[rows, others]]), pool.labels[np.r_[rows, others]]
    predictions = []
    for run in runs:
        for fold, selection in enumerate(run.selections):
            training = np.r_[run.predictions.folds != fold, np.zeros(len(others), dtype=bool)]
            split = matrix.split_rows(labels, training, selection.columns)
            fits = model.fit_grid(split, np.array([len(selection.columns)]), selection.setting_index)
            new = [values[0, 0, -len(others) :] for values in fits]
            predictions.append(Predictions(pool.labels[others], np.arange(len(others)) % 5, *new))
    return compute_mean_scores(predictions)


def run_score_study(pool: Pool, sessions: int, group: int, seed: int) -> list[dict[str, Any]]:
    rows, others = pool.draw_rows(sessions, seed)
    groups = np.random.default_rng(seed).permutation(sessions) // group
    plan, sample, models = Plan(seed=seed), build_sample(pool.labels[rows], groups), list(MODELS.values())
    matrix = FeatureMatrix(pool.f[rows], 5)
    static = run_repeats(FeatureMatrix(pool.static[rows]), sample, models, plan)
    half, full = draw_session_weights(sample, seed), draw_session_weights(sample, seed, share=1)
    results = []
    for name, runs in run_repeats(matrix, sample, models, plan).items():
        predictions = [run.predictions for run in runs]
        estimate, truth = (
            estimate_scores(predictions, half),
            score_on_new_sessions(pool, rows, others, MODELS[name], runs),
        )
        gain = estimate.subtract_paired(estimate_scores([run.predictions for run in static[name]], half))
        intervals = {
            "half-size": (estimate.value, truth, *estimate.compute_interval()),
            "full-size": (estimate.value, truth, *estimate_scores(predictions, full).compute_interval()),
            "minus static": (gain.value, truth * np.nan, *gain.compute_interval(minimum=-1)),
        }
        for method, values in intervals.items():
            for metric, index in METRIC_INDICES.items():
                numbers = zip(("value", "achieved", "low", "high"), np.array(values)[:, index], strict=True)
                results.append({"method": method, "metric": metric, "model": name, **dict(numbers)})
    return results


def run_weight_study(pool: Pool, sessions: int, group: int, seed: int) -> pd.DataFrame:
    rows, plan = pool.draw_rows(sessions, seed)[0], Plan(seed=seed)
    sample, matrix = build_sample(pool.labels[rows]), FeatureMatrix(pool.f[rows], 5)
    runs = run_repeats(matrix, sample, [MODELS["lsvm"]], plan)["lsvm"]
    value, low, high = estimate_weight_interval(matrix, sample, runs, "nested", plan)
    is_large = (pool.effect_sizes["hedges_g"].abs() > 0.3).to_numpy().reshape(64, 5).any(axis=1)
    table = pd.DataFrame({"value": value, "low": low, "high": high, "achieved": np.nan})
    return table.assign(
        method="weight", metric=np.where(is_large, "|g| > .3", "|g| <= .3"), model=table.index
    )


def run_effect_size_study(pool: Pool, sessions: int, group: int, seed: int) -> pd.DataFrame:
    rows, parts = pool.draw_rows(sessions, seed)[0], []
    table = anova(pd.DataFrame(pool.f[rows]), pool.labels[rows], seed=seed)
    magnitude = np.where(pool.effect_sizes["hedges_g"].abs() > 0.3, "|g| > .3", "|g| <= .3")
    for size in ("hedges_g", "eta2", "omega2"):
        part = pd.DataFrame(
            {"value": table[size], "low": table[f"{size}_ci_low"], "high": table[f"{size}_ci_high"]}
        )
        truth = pool.effect_sizes["omega2" if size == "eta2" else size]
        parts.append(part.assign(achieved=truth, method=size, metric=magnitude, model=table.index))
    return pd.concat(parts)


def run_batch(study: Any, seeds: range) -> pd.DataFrame:
    return pd.concat([pd.DataFrame(study(seed=seed)).assign(seed=seed) for seed in seeds])


def summarize_coverage(table: pd.DataFrame) -> pd.DataFrame:
    """Average, over studies, the share of intervals that contain each true value, and their width."""
    keys = ["effect", "sessions", "group", "method", "metric"]
    table["expected"] = table.groupby([*keys, "model"])["value"].transform("mean")
    for truth in ("expected", "achieved"):
        is_covered = table[truth].between(table["low"], table["high"]).astype(float)
        table[truth] = is_covered.where(table[truth].notna())
    table["width"] = table["high"] - table["low"]
    by_study = table.groupby([*keys, "seed"])[["value", "width", "expected", "achieved"]].mean()
    return summarize_with_error(by_study.reset_index().drop(columns="seed"), keys)


if __name__ == "__main__":
    build_pool, effects, designs, study_count, run_study = {
        "scores": (make_pool, (0, 0.5, 1), [(100, 1), (160, 1), (128, 8)], 300, run_score_study),
        "weights": (make_pool, (0, 1), [(160, 1)], 100, run_weight_study),
        "effect-sizes": (make_skewed_pool, (1,), [(26, 1), (160, 1)], 60, run_effect_size_study),
    }[sys.argv[1]]
    jobs = {}
    for effect, pool in run_jobs(
        "Pools", {effect: partial(build_pool, effect) for effect in effects}
    ).items():
        for design, batch in product(designs, split_into_batches(study_count)):
            jobs[effect, *design, batch.start] = partial(run_batch, partial(run_study, pool, *design), batch)
    results = pd.concat(run_jobs("Studies", jobs), names=["effect", "sessions", "group", "first", "row"])
    print(summarize_coverage(results.reset_index()).to_string())
