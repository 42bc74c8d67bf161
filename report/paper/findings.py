"""The classifier's results that the text quotes. Templates know them as `task.found`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from ...stats.plan import ALPHA, PRIMARY_FEATURES
from ..document.display_names import get_signal_name
from .rows import (
    AnovaRow,
    ClassifierTestRow,
    ConfoundRow,
    CoordinationRow,
    DiagnosticRow,
    DifferenceRow,
    IntervalRow,
    RobustnessRow,
    ScoreRow,
    Verdict,
    read_first_row,
    read_rows,
)
from .task_results import PAIR_COLUMNS, TaskResults

type IntervalPosition = Literal["above", "below", "either"]
CHANCE_AUC = 0.5
# The set `static` counts an empty turn as 0, so it serves the source article's tables and no claim.
STATIC_FEATURES = "static-nonempty"
_CONFOUND_LABELS = {
    "length": "length",
    "empty_turns": "the share of empty turns",
    "exclusion": "the share left out as too short",
}


@dataclass(frozen=True)
class LengthSummary:
    """The distribution of the sessions' exchange counts."""

    median: float
    lower_quartile: float
    upper_quartile: float
    least: float
    most: float


@dataclass(frozen=True)
class RobustnessSummary:
    """The range of the nested AUC over the variants of the analysis."""

    worst: str  # description of the variant with the lowest AUC
    least: float
    most: float
    variants: int
    above_chance: int  # variants whose interval lies above chance


@dataclass(frozen=True)
class ClassifierFindings:
    """The classifier's verdict for one task, and the rows behind each sentence.

    Study templates use the field names, so they are stable.
    """

    verdict: Verdict
    confounds: list[str]  # what differs by class and could account for the result
    imbalances: list[str]  # what differs by class at all
    n: int
    n_positive: int
    n_negative: int
    n_groups: int
    excluded: dict[str, int]  # session count by exclusion stage
    exchanges: LengthSummary
    model: str  # the tested model with the highest nested AUC
    headline: ClassifierTestRow
    smallest_p: bool  # no permutation reached the observed AUC
    ruled_out: float | None  # the interval excludes AUCs above this value
    published: ScoreRow | None  # the highest published F1
    published_nested: ScoreRow | None  # the same model's nested F1
    published_shuffled: ScoreRow | None  # the highest published F1 among the permuted models
    static_auc: ScoreRow | None
    signed_auc: ScoreRow | None
    over_static: DifferenceRow | None
    over_length: DifferenceRow | None
    length: AnovaRow | None  # the length feature with the smallest p
    length_differs: bool
    length_auc: ScoreRow | None
    strongest: AnovaRow | None  # the Granger feature with the smallest p
    pairs: int
    surviving_pairs: int  # pairs with a family-wise p of at most ALPHA
    coordination: dict[str, CoordinationRow | None]  # by direction
    worst_check: DiagnosticRow | None
    robustness: RobustnessSummary | None
    reverse: RobustnessRow | None
    stable_features: int  # pairs selected in more than half of the folds
    weights_lack_intervals: bool


def summarize_classifier(task: TaskResults) -> ClassifierFindings:
    """Select the rows of a two-class task that the text quotes."""
    [test] = read_rows(ClassifierTestRow, task.select_rows("classifier_test"))
    samples = task.select_rows("samples")

    def get_nested_score(metric: str, features: str, model: str = test.model) -> ScoreRow | None:
        rows = task.select_rows("scores", features=features, model=model, protocol="nested", metric=metric)
        return read_first_row(ScoreRow, rows)

    def get_difference(against: str) -> DifferenceRow | None:
        rows = task.select_rows("comparisons", model=test.model, against=against, metric="auc")
        return read_first_row(DifferenceRow, rows)

    published = task.select_rows("scores", features=PRIMARY_FEATURES, protocol="published", metric="f1")
    published = published.sort_values("estimate", ascending=False, kind="stable")
    best_published = read_first_row(ScoreRow, published)
    length = _get_min_row(task.select_rows("anova", features="length"), "p_perm")
    flagged = read_rows(ConfoundRow, task.select_rows("confounds", test="classifier", flagged=True))
    pairs = task.select_rows("anova", features=PRIMARY_FEATURES).dropna(subset="p")
    coordination = task.select_rows("coordination", adult_signal="all", child_signal="all")
    diagnostics = sum_diagnostics(task).dropna(subset="share").sort_values("share", ascending=False)
    return ClassifierFindings(
        verdict=test.verdict,
        confounds=_describe_confounds(row for row in flagged if row.explains),
        imbalances=_describe_confounds(flagged),
        n=len(samples),
        n_positive=int(samples["label"].eq(1).sum()),
        n_negative=int(samples["label"].eq(0).sum()),
        n_groups=samples["group"].nunique(),
        excluded=dict(Counter(task.select_rows("exclusions")["stage"])),
        exchanges=summarize_lengths(samples["exchanges"]),
        model=test.model,
        headline=test,
        smallest_p=test.p is not None and test.p * (test.permutations + 1) < 1.5,
        ruled_out=_get_auc_upper_bound(test.ci_high),
        published=best_published,
        published_nested=best_published and get_nested_score("f1", PRIMARY_FEATURES, best_published.model),
        published_shuffled=read_first_row(ScoreRow, published.dropna(subset="null_mean")),
        static_auc=get_nested_score("auc", STATIC_FEATURES),
        signed_auc=get_nested_score("auc", "signed"),
        over_static=get_difference(STATIC_FEATURES),
        over_length=get_difference("length"),
        length=length,
        length_differs=any(row.kind == "length" for row in flagged),
        length_auc=get_nested_score("auc", "length"),
        strongest=_get_min_row(pairs, "p"),
        pairs=len(pairs),
        surviving_pairs=int(pairs["p_family"].le(ALPHA).sum()),
        coordination={
            direction: read_first_row(CoordinationRow, coordination[coordination["direction"] == direction])
            for direction in ("adult_to_child", "child_to_adult")
        },
        worst_check=read_first_row(DiagnosticRow, diagnostics),
        robustness=_summarize_robustness(task, test.model),
        reverse=read_first_row(
            RobustnessRow, task.select_rows("robustness", model=test.model, choice="direction")
        ),
        stable_features=int(sum_selection_shares(task, test.model)["share"].gt(0.5).sum()),
        weights_lack_intervals=bool(task.select_rows("coefficients")["ci_low"].isna().all()),
    )


def compare_interval(row: IntervalRow | None, threshold: float = 0) -> IntervalPosition:
    """Return the position of the row's interval relative to `threshold`."""
    if row is None or row.ci_low is None or row.ci_high is None:
        return "either"
    return "above" if row.ci_low > threshold else "below" if row.ci_high < threshold else "either"


def summarize_lengths(exchange_counts: pd.Series) -> LengthSummary:
    """Compute the median, quartiles and range of `exchange_counts`."""
    return LengthSummary(*exchange_counts.quantile([0.5, 0.25, 0.75, 0, 1]))


def sum_diagnostics(task: TaskResults) -> pd.DataFrame:
    """Sum each check of the Granger tests' assumptions over roles and signals."""
    totals = task.select_rows("diagnostics").groupby("check", sort=False)[["tested", "flagged"]].sum()
    return totals.assign(share=totals["flagged"] / totals["tested"].where(totals["tested"] > 0)).reset_index()


def sum_selection_shares(task: TaskResults, model: str) -> pd.DataFrame:
    """Compute the share of nested folds in which `model` used each pair of signals, at any lag."""
    selection = task.select_rows("selection", features=PRIMARY_FEATURES, model=model)
    features = task.select_rows("anova", features="multi-lag")[["feature", *PAIR_COLUMNS]]
    # A fold uses at most one lag of a pair, so the lags' shares add up.
    return selection.merge(features).groupby(PAIR_COLUMNS, sort=False)["share"].sum().round(9).reset_index()


def _describe_confounds(rows: Iterable[ConfoundRow]) -> list[str]:
    return list(
        dict.fromkeys(_CONFOUND_LABELS.get(row.kind) or get_signal_name(row.variable) for row in rows)
    )


def _get_min_row(anova: pd.DataFrame, column: str) -> AnovaRow | None:
    return read_first_row(AnovaRow, anova.dropna(subset=column).sort_values(column, kind="stable"))


def _get_auc_upper_bound(ci_high: float | None) -> float | None:
    """Return `ci_high`, raised to chance level; or None if it rounds to 1 and so excludes nothing."""
    return None if ci_high is None or round(ci_high, 2) >= 1 else max(ci_high, CHANCE_AUC)


def _summarize_robustness(task: TaskResults, model: str) -> RobustnessSummary | None:
    rows = task.select_rows("robustness", model=model).dropna(subset="estimate")
    rows = rows.loc[~rows["choice"].isin(["as_planned", "direction"])]
    variants = read_rows(RobustnessRow, rows.sort_values("estimate"))
    if not variants:
        return None
    return RobustnessSummary(
        worst=task.words.describe_variant(variants[0].choice, variants[0].value),
        least=variants[0].estimate,
        most=variants[-1].estimate,
        variants=len(variants),
        above_chance=int(rows["ci_low"].gt(CHANCE_AUC).sum()),
    )
