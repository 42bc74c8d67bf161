"""Figures of the classifiers' scores and of their null distributions."""

from typing import Any

import numpy as np
import pandas as pd

from ....stats.classifiers.roc import FALSE_POSITIVE_RATES, compute_mean_roc
from ....stats.feature_sets import FEATURE_SETS
from ....stats.plan import PRIMARY_FEATURES
from ...document.axes import SERIES_STYLES, draw_intervals, format_score_axis, set_row_labels
from ...document.display_names import METRICS, get_model_name
from ...document.figure import BLUE, GREY, LIGHT_GREY, ORANGE, Figure
from ...document.formatting import capitalize_first, format_bounded
from ..findings import CHANCE_AUC, STATIC_FEATURES, ClassifierFindings
from ..task_results import TaskResults
from .signals import draw_interval_series


def build_permutation_figure(task: TaskResults, findings: ClassifierFindings) -> Figure | None:
    """Specify histograms of the nested AUC and the best published F1 offset_rows permuted labels."""
    null = task.select_rows("primary_null")["auc"]
    if null.empty or findings.headline.p is None:
        return None
    panels = {"Nested AUC": (null, findings.headline.auc)}
    if best := findings.published_shuffled:
        f1 = task.select_rows(
            "permutations", features=PRIMARY_FEATURES, model=best.model, protocol="published"
        )["f1"]
        panels[f"Published F1, {get_model_name(best.model)}"] = f1, best.estimate
    data = pd.concat(
        pd.DataFrame({"score": title, "shuffled": values, "observed": observed})
        for title, (values, observed) in panels.items()
    )
    alt = "Histograms of scores on shuffled labels, each with a line at the observed score. " + " ".join(
        f"{title}: observed {format_bounded(observed)}, "
        f"highest on shuffled labels {format_bounded(values.max())}."
        for title, (values, observed) in panels.items()
    )
    return Figure(f"{task.slug}-shuffles", draw_permutations, data, alt, 2.4)


def draw_permutations(canvas: Any, data: pd.DataFrame) -> None:
    """Draw a histogram of each score, with a line at its observed value."""
    groups = data.groupby("score", sort=False)
    panels = canvas.subplots(1, groups.ngroups, squeeze=False)[0]
    for ax, (title, rows) in zip(panels, groups, strict=True):
        ax.hist(
            rows["shuffled"].dropna(),
            25,
            histtype="stepfilled",
            fc=LIGHT_GREY,
            ec=GREY,
            label="Shuffled labels",
        )
        observed = rows["observed"].iloc[0]
        ax.axvline(observed, color=BLUE, linewidth=2, label="Actual labels")
        ax.set(title=title, xlabel=f"Score (actual labels: {format_bounded(observed)})", ylabel="Shuffles")
        ax.locator_params(nbins=5)
        ax.locator_params("y", integer=True)
        format_score_axis(ax.xaxis)
    canvas.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)


def build_forest_figure(task: TaskResults) -> Figure:
    """Specify a forest plot of AUC and F1 for each feature set and model."""
    scores = task.select_rows("scores")
    data = scores.loc[scores["metric"].isin(["auc", "f1"])]
    order = list(FEATURE_SETS)
    data = data.sort_values("features", key=lambda column: column.map(order.index), kind="stable")
    nested = task.select_rows("scores", protocol="nested", metric="auc").groupby("features")["estimate"].max()
    best = ", ".join(
        f"{FEATURE_SETS[feature_set].label} {format_bounded(nested[feature_set])}"
        for feature_set in order
        if feature_set in nested
    )
    alt = f"Forest plot of AUC and F1 for each feature set and model. The best nested AUCs are: {best}."
    baselines = dict(task.select_rows("baselines", metric="f1")[["baseline", "value"]].to_numpy())
    row_count = len(data[["features", "model"]].drop_duplicates()) + data["features"].nunique()
    return Figure(
        f"{task.slug}-forest", draw_forest, data, alt, 1.3 + 0.16 * row_count, {"baselines": baselines}
    )


def draw_forest(canvas: Any, data: pd.DataFrame, baselines: dict[str, float]) -> None:
    """Draw the nested and published scores, with a line at each F1 baseline."""
    labels, row_indices = [], {}
    for feature_set, rows in data.groupby("features", sort=False):
        labels.append(capitalize_first(FEATURE_SETS[str(feature_set)].label))
        for model in rows["model"].unique():
            row_indices[feature_set, model] = len(labels)
            labels.append(capitalize_first(get_model_name(model)))
    data = data.assign(
        row_index=[row_indices[key] for key in zip(data["features"], data["model"], strict=True)]
    )
    auc, f1 = canvas.subplots(1, 2, sharey=True)
    for ax, metric in ((auc, "auc"), (f1, "f1")):
        nested, published = (
            data.loc[(data["metric"] == metric) & (data["protocol"] == name)]
            for name in ("nested", "published")
        )
        draw_intervals(ax, nested["row_index"] - 0.12, nested, "estimate", label="Nested, 95% CI")
        offset_rows = published["row_index"] + 0.2
        ax.plot(published["estimate"], offset_rows, "D", mfc="none", mec=ORANGE, ms=4, label="Published")
        if published["null_mean"].notna().any():
            ax.plot(
                published["null_mean"], offset_rows, "x", color=GREY, ms=4, label="Published, labels shuffled"
            )
        ax.set_xlabel(METRICS[metric])
        format_score_axis(ax.xaxis)
    auc.axvline(CHANCE_AUC, color="black", linewidth=0.7)
    for name, label, style in (("sigma", "Guessing baseline, σ", "--"), ("h2", "Human baseline, h2", ":")):
        if name in baselines:
            f1.axvline(baselines[name], color="black", linewidth=0.8, linestyle=style, label=label)
    set_row_labels(auc, labels)
    f1.tick_params(axis="y", length=0)
    for index, tick in enumerate(auc.get_yticklabels()):
        tick.set_fontweight("normal" if index in row_indices.values() else "bold")
    canvas.legend(*f1.get_legend_handles_labels(), loc="outside lower center", ncols=3)


def build_roc_figure(task: TaskResults, model: str) -> Figure | None:
    """Specify the mean nested ROC curve of `model` on each kind of feature."""
    curves, labels = [], {}
    for feature_set in (PRIMARY_FEATURES, STATIC_FEATURES, "length", "signed"):
        filters = {"features": feature_set, "model": model, "protocol": "nested"}
        predictions, score = (
            task.select_rows("predictions", **filters),
            task.select_rows("scores", metric="auc", **filters),
        )
        if not predictions.empty:
            auc = format_bounded(score["estimate"].item())
            labels[feature_set] = f"{capitalize_first(FEATURE_SETS[feature_set].label)}, AUC = {auc}"
            rates = {
                "false_positive_rate": FALSE_POSITIVE_RATES,
                "true_positive_rate": compute_mean_roc(predictions),
            }
            curves.append(pd.DataFrame({"features": feature_set, **rates}))
    if not curves:
        return None
    alt = f"ROC curves against the diagonal of guessing. {'; '.join(labels.values())}."
    return Figure(f"{task.slug}-roc", draw_roc, pd.concat(curves), alt, 2.9, {"labels": labels})


def draw_roc(canvas: Any, data: pd.DataFrame, labels: dict[str, str]) -> None:
    """Draw a curve for each feature set, and the diagonal of chance."""
    ax = canvas.subplots()
    for style, (feature_set, rows) in zip(SERIES_STYLES, data.groupby("features", sort=False), strict=False):
        rates = (np.r_[0, rows[name]] for name in ("false_positive_rate", "true_positive_rate"))
        ax.plot(*rates, **style | {"marker": ""}, label=labels[str(feature_set)])
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.7, label="Guessing")
    ax.set(
        xlabel="False-alarm rate", ylabel="Hit rate", xlim=(0, 1), ylim=(0, 1.01), aspect="equal", anchor="W"
    )
    format_score_axis(ax.xaxis)
    format_score_axis(ax.yaxis)
    ax.legend(loc="center left", bbox_to_anchor=(1.05, 0.5))


def build_robustness_figure(task: TaskResults, findings: ClassifierFindings) -> Figure | None:
    """Specify a dot plot of the nested AUC offset_rows each variant of the analysis."""
    data = task.select_rows("robustness").dropna(subset="estimate")
    if data.empty or findings.robustness is None:
        return None
    labels = [
        task.words.describe_variant(choice, value) + ("" if n == findings.n else f" (n = {n:,.0f})")
        for choice, value, n in data[["choice", "value", "sessions"]].to_numpy()
    ]
    alt = (
        f"Nested AUC with its interval offset_rows each alternative choice. "
        f"For the {get_model_name(findings.model)} it runs from {format_bounded(findings.robustness.least)} "
        f"to {format_bounded(findings.robustness.most)}."
    )
    height = 1 + 0.22 * len(set(labels))
    return Figure(f"{task.slug}-robustness", draw_robustness, data.assign(change=labels), alt, height)


def draw_robustness(canvas: Any, data: pd.DataFrame) -> None:
    """Draw a row for each variant, with a series for each model."""
    ax = canvas.subplots()
    draw_interval_series(ax, data, data["change"], data["model"].map(get_model_name))
    ax.axvline(CHANCE_AUC, color="black", linewidth=0.7)
    ax.set_xlabel("Nested AUC")
    format_score_axis(ax.xaxis)
    canvas.legend(loc="outside lower center", ncols=4)
