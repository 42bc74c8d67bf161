"""The baseline for speed: the paper's tables as a lab would script them, on one core.

    python benchmarks/plain_script.py STUDY

statsmodels makes each Granger test and scikit-learn each fit, under the `published` protocol alone:
no nesting, permutations, intervals, figures or report. It starts from the signals and the folds that
`turnlens analyze STUDY` wrote, uses nothing from `turnlens.stats`, and ends by comparing its numbers
with turnlens's.
"""

import contextlib
import sys
import time
import warnings
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import f_oneway
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import PredefinedSplit, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from statsmodels.tools.sm_exceptions import InfeasibleTestError
from statsmodels.tsa.stattools import grangercausalitytests
from threadpoolctl import threadpool_limits
from turnlens.report.study import Study, load_study

P_MAX = [round(0.05 * step, 2) for step in range(1, 11)]
DRAWS = 10_000
# What identifies a number in each table, the column that holds it, and how far it may be from turnlens's.
COMPARED_TABLES = {
    "granger": (["session", "adult_signal", "child_signal", "lag"], "f", 1e-8),
    "anova": (["features", "feature"], "f", 1e-8),
    "search": (["features", "model", "p_max", "setting"], "f1", 1e-8),
    "scores": (["features", "model", "protocol", "metric"], "estimate", 1e-8),
    "coefficients": (["protocol", "adult_signal", "child_signal"], "weight", 1e-3),
    "baselines": (["baseline", "metric"], "value", 0.015),  # Two simulations, with other draws.
}


def compute_reference_tables(study_directory: Path | str) -> dict[str, pd.DataFrame]:
    """Compute the tables of COMPARED_TABLES, for every task of an analysed study."""
    study = load_study(study_directory)
    if (study.pairing, study.empty_turns, study.log_f) != ("answered", "zero", False):
        raise ValueError("The plain script knows only the default `pairing`, `empty_turns` and `log_f`.")
    signals = read_result_table(study, "signals").dropna(subset="exchange")
    folds = (
        read_result_table(study, "predictions")
        .query("protocol == 'published'")
        .drop_duplicates(["task", "session"])
    )
    order = read_result_table(study, "samples")[
        ["task", "session"]
    ]  # A forest's draws depend on the order of its rows.
    task_tables = []
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for name, task in study.tasks.items():
            sessions = order.merge(folds).query("task == @name").set_index("session")
            task_signals = signals[signals["phase"].isin(task.phases)] if task.phases else signals
            tables = analyze_task(study, task_signals, sessions["label"], sessions["fold"])
            tables["baselines"] = simulate_baselines(sessions["label"], sessions["fold"], task.human_accuracy)
            task_tables.append({key: table.assign(task=name) for key, table in tables.items()})
    return {
        key: pd.concat([tables[key] for tables in task_tables], ignore_index=True) for key in COMPARED_TABLES
    }


def read_result_table(study: Study, name: str) -> pd.DataFrame:
    text = dict.fromkeys(["task", "session", "phase", "setting"], str)
    return pd.read_csv(study.results / f"{name}.csv", dtype=text, keep_default_na=False, na_values=[""])


def analyze_task(
    study: Study, task_signals: pd.DataFrame, labels: pd.Series, folds: pd.Series
) -> dict[str, pd.DataFrame]:
    names = list(task_signals["signal"].unique())
    columns = list(product(["adult", "child"], names))
    wide = task_signals.pivot(index=["session", "exchange"], columns=["role", "signal"], values="value")[
        columns
    ]
    tests = [
        row
        for session in labels.index
        for row in run_granger_tests(session, wide.loc[session], study.max_lag)
    ]
    tests = pd.DataFrame(tests, columns=["session", "adult_signal", "child_signal", "lag", "f"])
    lagged = [f"{x}>{y}@{lag}" for x, y, lag in product(names, names, range(1, study.max_lag + 1))]
    lagged = pd.DataFrame(tests["f"].to_numpy().reshape(len(labels), -1), labels.index, lagged)
    static = wide.groupby("session").mean().loc[labels.index].set_axis([":".join(c) for c in columns], axis=1)

    every_lag = run_anova(lagged, labels)
    best_lag = every_lag["p"].fillna(2).groupby(lambda feature: feature.split("@")[0], sort=False).idxmin()
    sets = {
        "static": (static, run_anova(static, labels)),
        "single-lag": (lagged, every_lag.loc[best_lag]),
        "multi-lag": (lagged, every_lag),
    }
    parts: dict[str, list[pd.DataFrame]] = {"anova": [], "search": [], "scores": [], "coefficients": []}
    for name, (values, screen) in sets.items():
        grid = search_grid(values, screen["p"], labels, folds, study)
        at_best = grid[grid["p_max"] == grid["p_max"][grid["f1"].round(10).idxmax()]]
        winners = at_best.loc[at_best["f1"].round(10).groupby(at_best["model"]).idxmax()]
        scores = winners.melt("model", list(compute_metrics(*np.ones(4))), "metric", "estimate")
        parts["anova"].append(screen.reset_index(names="feature").assign(features=name))
        parts["search"].append(grid.drop(columns="weights").assign(features=name))
        parts["scores"].append(scores.assign(features=name, protocol="published"))
        if name == "single-lag":
            weights = next(iter(winners.query("model == 'lsvm'")["weights"]), {})
            rows = [(*feature.split("@")[0].split(">"), weight) for feature, weight in weights.items()]
            table = pd.DataFrame(rows, columns=["adult_signal", "child_signal", "weight"])
            parts["coefficients"].append(table.assign(protocol="published"))
    return {"granger": tests} | {key: pd.concat(tables) for key, tables in parts.items()}


def run_granger_tests(session: str, series: pd.DataFrame, max_lag: int) -> list[tuple[Any, ...]]:
    series = series.fillna(series.median().where(series.isna().mean() <= 0.2))
    rows = []
    for (x, adult), (y, child) in product(series["adult"].items(), series["child"].items()):
        # Shifted up, so that lag 1 is the question being answered. The last value is never a regressor.
        pair = np.column_stack([child, np.roll(adult, -1)])
        try:
            tests = grangercausalitytests(pair, max_lag)
        except InfeasibleTestError, ValueError:
            tests = {}
            for lag in range(1, max_lag + 1):  # One lag that cannot be tested loses the whole call.
                with contextlib.suppress(InfeasibleTestError, ValueError):
                    tests |= grangercausalitytests(pair, [lag])
        for lag in range(1, max_lag + 1):
            has_full_rank = lag in tests and tests[lag][1][1].model.rank == 2 * lag + 1
            rows.append((session, x, y, lag, tests[lag][0]["ssr_ftest"][0] if has_full_rank else np.nan))
    return rows


def run_anova(values: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    f, p = f_oneway(values[labels == 1], values[labels == 0], nan_policy="omit")
    return pd.DataFrame({"f": f, "p": p}, values.columns)


def list_classifiers(study: Study) -> list[tuple[str, str | None, list[Any]]]:
    grid: list[tuple[str, str | None, list[Any]]] = [("gnb", None, [GaussianNB()])]
    for c, weight in product([0.001, 0.01, 0.1, 1], [None, "balanced"]):
        svm = LinearSVC(C=c, class_weight=weight, dual=False, tol=1e-7)
        grid.append(("lsvm", f"C={c:g}" + (", balanced" if weight else ""), [StandardScaler(), svm]))
    for model, kind in (("dt", DecisionTreeClassifier), ("rf", RandomForestClassifier)):
        grid += [(model, c, [kind(criterion=c, random_state=study.seed)]) for c in ("gini", "entropy")]
    return [entry for entry in grid if entry[0] in study.models]


def search_grid(
    values: pd.DataFrame, p: pd.Series, labels: pd.Series, folds: pd.Series, study: Study
) -> pd.DataFrame:
    rows = []
    for p_max, (model, setting, steps) in product(P_MAX, list_classifiers(study)):
        selected = values[list(p.index[p < p_max]) or [p.idxmin()]]
        imputer = SimpleImputer(strategy="median", keep_empty_features=True)
        pipeline = make_pipeline(*([imputer] if selected.isna().any(axis=None) else []), *steps)
        data, split = (selected.to_numpy(), labels.to_numpy()), PredefinedSplit(folds)
        fits = cross_validate(pipeline, *data, cv=split, scoring=score_estimator, return_estimator=True)
        row = {key.removeprefix("test_"): np.nanmean(fits[key]) for key in fits if key.startswith("test_")}
        coefficients = [fit[-1].coef_[0] for fit in fits["estimator"] if model == "lsvm"]
        weights = dict(zip(selected, np.mean(coefficients, axis=0), strict=True)) if coefficients else {}
        rows.append({"p_max": p_max, "model": model, "setting": setting, "weights": weights} | row)
    return pd.DataFrame(rows)


def score_estimator(estimator: Any, values: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    return compute_metrics(*np.bincount(2 * labels + estimator.predict(values), minlength=4))


def compute_metrics(tn: Any, fp: Any, fn: Any, tp: Any) -> dict[str, Any]:
    return {
        "f1": 2 * tp / (2 * tp + fp + fn),
        "accuracy": (tp + tn) / (tp + tn + fp + fn),
        "precision": tp / np.maximum(tp + fp, 1),
        "false_omission_rate": fn / (fn + tn),
        "positive_accuracy": tp / (tp + fn),
        "negative_accuracy": tn / (tn + fp),
    }


def simulate_baselines(
    labels: pd.Series, folds: pd.Series, human: tuple[float, float] | None
) -> pd.DataFrame:
    negative, positive = pd.crosstab(labels, folds).to_numpy()
    share = (positive.sum() - positive) / (len(labels) - positive - negative)
    raters = [((share, 1 - share), {"sigma": 2})] + ([(human, {"h0": 0, "h1": 1, "h2": 2})] if human else [])
    rng, rows = np.random.default_rng(0), []
    for (sensitivity, specificity), thresholds in raters:
        tp = rng.binomial(positive, sensitivity, (DRAWS, len(positive)))
        tn = rng.binomial(negative, specificity, (DRAWS, len(negative)))
        for metric, scores in compute_metrics(tn, negative - tn, positive - tp, tp).items():
            means = np.nanmean(scores, axis=1)
            step = np.nanstd(means) * (-1 if metric == "false_omission_rate" else 1)
            rows += [
                (name, metric, np.clip(np.nanmean(means) + n * step, 0, 1)) for name, n in thresholds.items()
            ]
    return pd.DataFrame(rows, columns=["baseline", "metric", "value"])


def compare_tables(study_directory: Path | str, plain: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Count, for each table, the plain script's numbers that differ from turnlens's."""
    study, rows = load_study(study_directory), []
    for name, (key, column, tolerance) in COMPARED_TABLES.items():
        both = plain[name].merge(
            read_result_table(study, name), "left", ["task", *key], suffixes=("", "_actual")
        )
        reference, actual = both[column].to_numpy(float), both[f"{column}_actual"].to_numpy(float)
        differing = ~np.isclose(reference, actual, rtol=1e-8, atol=tolerance, equal_nan=True)
        rows.append(
            (name, len(both), differing.sum(), np.nanmax(abs(reference - actual), initial=0), tolerance)
        )
    return pd.DataFrame(rows, columns=["table", "numbers", "differing", "largest_difference", "tolerance"])


if __name__ == "__main__":
    directory = sys.argv[1] if sys.argv[1:] else "."
    started, cpu = time.perf_counter(), time.process_time()
    results = compute_reference_tables(directory)
    print(f"{time.perf_counter() - started:.1f} s, {time.process_time() - cpu:.1f} s of CPU")
    agreement = compare_tables(directory, results)
    print(agreement.to_string(index=False))
    sys.exit(int(agreement["differing"].any()))
