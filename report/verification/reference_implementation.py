"""The methods as the report states them, written on other software. Nothing here uses `turnlens.stats`."""

from collections.abc import Callable, Iterator
from dataclasses import astuple
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pingouin
from scipy.special import poch
from scipy.stats import f_oneway
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from statsmodels.tsa.stattools import grangercausalitytests

from ..document import display_names
from ..results.deidentification import DeidentifiedResults
from .recomputation import pivot_covariates
from .reference_coupling import Row, encode_turn_covariates, fit_effect, fit_slope, score_exchanges

# Sample sizes for each task.
SERIES_SAMPLE_SIZE = 20
FEATURE_SAMPLE_SIZE = 10
FOLD_SAMPLE_SIZES = {"gnb": 3, "lsvm": 3, "dt": 3, "rf": 1}

EXACT_TOLERANCE = 1e-8
FIT_TOLERANCE = 1e-6
SVM_TOLERANCE = 1e-2  # Both solvers are iterative, and that of turnlens works in single precision.

type Tables = dict[str, pd.DataFrame]


class Comparison(NamedTuple):
    """A number of the analysis, and the same number as `software` computes it."""

    result: str
    software: str
    actual: float
    reference: float
    tolerance: float = EXACT_TOLERANCE


def generate_comparisons(
    results: DeidentifiedResults, signals: pd.DataFrame, turn_covariates: pd.DataFrame | None
) -> Iterator[Comparison]:
    """Yield a seeded sample of each task's results with their reference values. Inputs have session codes."""
    rng = np.random.default_rng(results.plan.seed)

    def sample_rows(table: pd.DataFrame, size: int) -> list[Row]:
        return table.sample(min(size, len(table)), random_state=rng).to_dict("records")

    def select_tables(task_name: str) -> Tables:
        return {
            name: table[table["task"] == task_name]
            for name, table in results.tables.items()
            if "task" in table
        }

    scores, phases = score_exchanges(signals)
    turn_terms = encode_turn_covariates(turn_covariates, scores.index)
    for name in results.tables["coupling_test"]["task"]:
        tables, task = select_tables(name), results.tasks.get(name)
        for row in sample_rows(tables["couplings"], FEATURE_SAMPLE_SIZE):
            task_phases = task and ([row["phase"]] if task.phase_contrast else task.phases)
            slope = fit_slope(row, scores, phases, turn_terms, task_phases)
            yield Comparison("session slopes", "statsmodels", row["slope"], slope, FIT_TOLERANCE)
        effects = tables["coupling_effects"].query("term_kind in ['mean', 'difference', 'predictor']")
        for row in sample_rows(effects, FEATURE_SAMPLE_SIZE):
            yield from _compare_effect(row, tables)
    for name, task in results.tasks.items():
        if name in results.classifier_tasks:
            task_signals = signals[signals["phase"].isin(task.phases)] if task.phases else signals
            yield from _compare_classifier_results(results, select_tables(name), task_signals, sample_rows)


def _compare_effect(row: Row, tables: Tables) -> Iterator[Comparison]:
    slopes = tables["couplings"].merge(
        pd.DataFrame([row])[["direction", "adult_signal", "child_signal", "lag"]]
    )
    covariates = pivot_covariates(tables["coupling_covariates"])
    reference = fit_effect(row, slopes, tables["coupling_samples"].set_index("session"), covariates)
    for name, value in zip(("estimate", "between_session_sd"), reference, strict=True):
        yield Comparison("pooled slopes", "statsmodels", row[name], value, FIT_TOLERANCE)


def _compare_classifier_results(
    results: DeidentifiedResults,
    tables: Tables,
    signals: pd.DataFrame,
    sample_rows: Callable[[pd.DataFrame, int], list[Row]],
) -> Iterator[Comparison]:
    plan = results.plan
    if plan.empty_turns == "missing":
        signals = signals.assign(value=signals["value"].mask(signals["rated_words"].isin([0])))
    sessions = signals.dropna(subset="exchange").groupby("session")
    for test in sample_rows(tables["granger"].dropna(subset="f"), SERIES_SAMPLE_SIZE):
        yield from _compare_granger_test(
            test, _pivot_series(sessions.get_group(test["session"])), plan.pairing
        )
    for mean in sample_rows(tables["features"].query("features == 'static'"), SERIES_SAMPLE_SIZE):
        series = _pivot_series(sessions.get_group(mean["session"]))[
            astuple(results.features[mean["feature"]])
        ]
        yield Comparison("session means", "pandas", mean["value"], series.mean())

    values, labels = _pivot_features(tables, plan.log_f), tables["samples"].set_index("session")["label"]
    for row in sample_rows(tables["anova"].dropna(subset="f"), FEATURE_SAMPLE_SIZE):
        yield from _compare_anova(row, values[row["features"]][row["feature"]], labels)
    for model, size in FOLD_SAMPLE_SIZES.items():
        for fold in sample_rows(tables["folds"][tables["folds"]["model"] == model], size):
            key = pd.DataFrame([fold])[["features", "model", "protocol", "repeat", "fold"]]
            test_rows = tables["predictions"].merge(key).set_index("session")
            yield from _compare_predictions(fold, values[fold["features"]], labels, test_rows, plan.seed)
            yield from _compare_fold_scores(fold, test_rows)


def _pivot_series(session: pd.DataFrame) -> pd.DataFrame:
    return session.pivot(index="exchange", columns=["role", "signal"], values="value").astype(float)


def _compare_granger_test(test: Row, series: pd.DataFrame, pairing: str) -> Iterator[Comparison]:
    pair = series[[("child", test["child_signal"]), ("adult", test["adult_signal"])]]
    y, x = pair.fillna(pair.median()).to_numpy().T
    # Shifted up, the question being answered is at lag 1. The value that wraps round is never a regressor.
    x = np.roll(x, -1) if pairing == "answered" else x
    f, p, *_ = grangercausalitytests(np.column_stack([y, x]), [test["lag"]])[test["lag"]][0]["ssr_ftest"]
    yield Comparison("Granger F and p", "statsmodels", test["f"], f)
    yield Comparison("Granger F and p", "statsmodels", test["p"], p)


def _pivot_features(tables: Tables, log_f: bool) -> Tables:
    """Pivot each feature set to [session, feature] in the tables' order, on which a tree's ties depend."""

    def pivot_values(rows: pd.DataFrame) -> pd.DataFrame:
        matrix = rows.pivot(index="session", columns="feature", values="value")
        return matrix.reindex(index=tables["samples"]["session"], columns=rows["feature"].unique())

    tests = tables["granger"]
    feature = tests["adult_signal"] + ">" + tests["child_signal"] + "@" + tests["lag"].astype(str)
    granger = pivot_values(tests.assign(feature=feature, value=np.log1p(tests["f"]) if log_f else tests["f"]))
    other_sets = {str(kind): pivot_values(rows) for kind, rows in tables["features"].groupby("features")}
    return other_sets | {"single-lag": granger, "multi-lag": granger}


def _compare_anova(row: Row, values: pd.Series, labels: pd.Series) -> Iterator[Comparison]:
    data = pd.DataFrame({"value": values, "label": labels}).dropna()
    table = pingouin.anova(data, "value", "label", detailed=True, effsize="n2")
    between, within = table.rename(columns={"p-unc": "p_unc"}).to_dict("records")
    classes = (data["value"][data["label"] == label].to_numpy() for label in (1, 0))
    # pingouin's own g approximates the correction for small samples, so the exact one is applied to its d.
    exact = poch((within["DF"] - 1) / 2, 0.5) / np.sqrt(within["DF"] / 2)
    reference = {
        "f": between["F"],
        "p": between["p_unc"],
        "eta2": between["n2"],
        "omega2": max((between["SS"] - within["MS"]) / (between["SS"] + within["SS"] + within["MS"]), 0),
        "hedges_g": exact * pingouin.compute_effsize(*classes, eftype="cohen"),
    }
    for name, value in reference.items():
        yield Comparison(
            "ANOVA F and p" if name in ("f", "p") else "effect sizes", "pingouin", row[name], value
        )


def _compare_predictions(
    fold: Row, values: pd.DataFrame, labels: pd.Series, test_rows: pd.DataFrame, seed: int
) -> Iterator[Comparison]:
    training = ~labels.index.isin(test_rows.index)
    screening_rows = training if fold["protocol"] == "nested" else np.ones_like(training)
    values = values[_select_features(values[screening_rows], labels[screening_rows], fold)]
    if fold["model"] == "gnb" and (values[training].nunique() < 2).all():
        return  # Where nothing varies, GaussianNB divides by zero and has no answer to compare with.
    fitted = _make_classifier(fold["model"], fold["setting"], seed).fit(values[training], labels[training])
    test = values.loc[test_rows.index]
    if fold["model"] == "lsvm":
        scores, tolerance = fitted.decision_function(test), SVM_TOLERANCE
    else:
        by_class = fitted.predict_log_proba(test) if fold["model"] == "gnb" else fitted.predict_proba(test)
        scores, tolerance = by_class[:, 1] - by_class[:, 0], FIT_TOLERANCE
    result, software = (
        f"{display_names.get_model_name(fold['model'])} scores",
        f"scikit-learn {type(fitted[-1]).__name__}",
    )
    for actual, predicted, reference in zip(test_rows["score"], test_rows["predicted"], scores, strict=True):
        yield Comparison(result, software, actual, reference, tolerance)
        if abs(reference) > tolerance:  # Nearer the boundary than that, either class is right.
            yield Comparison("predicted classes", "scikit-learn", predicted, float(reference > 0), 0)


def _select_features(values: pd.DataFrame, labels: pd.Series, fold: Row) -> list[str]:
    tested = f_oneway(values[labels == 1], values[labels == 0], nan_policy="omit")  # pyright: ignore[reportCallIssue]
    p = pd.Series(tested.pvalue, values.columns).fillna(2)
    if fold["features"] == "single-lag":
        p = p[p.groupby([feature.rpartition("@")[0] for feature in p.index], sort=False).idxmin()]
    return list(p.index[p < fold["p_max"]]) or [str(p.idxmin())]


def _make_classifier(model: str, setting: Any, seed: int) -> Pipeline:
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    if model == "gnb":
        return make_pipeline(imputer, GaussianNB())
    if model == "lsvm":
        penalty, _, weights = setting.removeprefix("C=").partition(", ")
        svm = LinearSVC(C=float(penalty), class_weight=weights or None, dual=False, tol=1e-9)  # pyright: ignore[reportArgumentType]
        return make_pipeline(imputer, StandardScaler(), svm)
    trees = {"dt": DecisionTreeClassifier, "rf": RandomForestClassifier}
    return make_pipeline(imputer, trees[model](criterion=setting, random_state=seed))


def _compare_fold_scores(fold: Row, test_rows: pd.DataFrame) -> Iterator[Comparison]:
    truth, predicted = test_rows["label"], test_rows["predicted"]
    reference = {
        "f1": metrics.f1_score(truth, predicted),
        "accuracy": metrics.accuracy_score(truth, predicted),
        "precision": metrics.precision_score(truth, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
        "auc": metrics.roc_auc_score(truth, test_rows["score"]),
    }
    for name, value in reference.items():
        yield Comparison("fold scores", "scikit-learn", fold[name], float(value))
