"""The coupling model's results that the text quotes. Templates know them as `task.coupling`."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

from ...stats.coupling.design import Direction, PredictorKind, TermKind
from ...stats.plan import ALPHA
from .findings import LengthSummary, summarize_lengths
from .rows import ConfoundRow, CouplingTestRow, EffectRow, HypothesisRow, Verdict, choose_digits, read_rows
from .task_results import TaskResults, count_classes

MIN_FEATURED_PAIRS = 3
MAX_FEATURED_PAIRS = 8
_EFFECT_KINDS = {PredictorKind.NONE: TermKind.MEAN, PredictorKind.NUMERIC: TermKind.PREDICTOR}


class Trend(StrEnum):
    """What the data establish about one slope."""

    CLEAR = "clear"  # nonzero after the family-wise correction
    SLIGHT = "slight"  # clear, with an interval within ±useful_slope
    NEGLIGIBLE = "negligible"  # the interval lies within ±useful_slope
    TENTATIVE = "tentative"  # nonzero only before the correction
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class Slope:
    """The pooled slope of one class or phase, or of all sessions if `row.level` is None."""

    row: EffectRow
    trend: Trend


@dataclass(frozen=True)
class PairResult:
    """An effect for one pair of signals at one lag, with the slopes that it compares."""

    effect: EffectRow
    slopes: Sequence[Slope]


@dataclass(frozen=True)
class VariantSummary:
    """The task's result under one variant of `coupling_robustness`."""

    p: float | None
    significant_means: int


@dataclass(frozen=True)
class CouplingFindings:
    """One task's test, and its effects with the significant ones first and then by ascending p."""

    test: CouplingTestRow
    class_sizes: dict[str, int]
    excluded: dict[str, int]  # session count by exclusion stage
    exchanges: LengthSummary
    family: list[PairResult]  # the effects that the task's p tests
    reverse: list[PairResult]  # the same effect at lag 1 from child to adult
    means: list[PairResult]  # mean slopes at lag 1 from adult to child, unless they are the family
    hypotheses: list[HypothesisRow]
    omitted_covariates: list[str]
    related_covariates: list[str]  # covariates with a significant coefficient from adult to child
    variants: dict[str, VariantSummary]
    digits: int  # decimal places of the task's effect

    @property
    def verdict(self) -> Verdict:
        return self.test.verdict

    @property
    def kind(self) -> PredictorKind:
        return PredictorKind(self.test.predictor_kind)

    @property
    def effect_kind(self) -> TermKind:
        return get_effect_kind(self.kind)

    @property
    def is_significant(self) -> bool:
        return self.verdict in ("clear", "confounded")

    @property
    def has_smallest_p(self) -> bool:
        """Whether no bootstrap draw reached the observed statistic."""
        return self.test.p is not None and self.test.p * (self.test.resample_count + 1) < 1.5

    @property
    def unusable_count(self) -> int:
        """The number of sessions that belong to the task but lack the data for the model."""
        return sum(count for stage, count in self.excluded.items() if stage != "conditions")

    @property
    def significant(self) -> list[PairResult]:
        """The significant effects of `family`, one for each pair of signals and lag."""
        return drop_repeated_pairs([pair for pair in self.family if pair.effect.is_significant])

    @property
    def strongest(self) -> PairResult | None:
        return next(iter(self.family), None)

    @property
    def featured(self) -> list[PairResult]:
        """The pairs to plot: those of the hypotheses, or else the significant ones and at least three."""
        count = len(self.hypotheses) or max(len(self.significant), MIN_FEATURED_PAIRS)
        return drop_repeated_pairs(self.family)[: min(count, MAX_FEATURED_PAIRS)]


def summarize_couplings(task: TaskResults) -> CouplingFindings:
    """Select and rank the rows of the task's coupling tables."""
    [test] = read_rows(CouplingTestRow, task.select_rows("coupling_test"))
    effect_kind = get_effect_kind(PredictorKind(test.predictor_kind))
    effects = read_rows(EffectRow, select_effects(task))
    slopes = defaultdict(list)
    for row in effects:
        if row.term_kind == (TermKind.LEVEL if effect_kind is TermKind.DIFFERENCE else TermKind.MEAN):
            slopes[row.pair_key].append(Slope(row, classify_trend(row, test.useful_slope)))
    if task.is_binary:  # The positive class comes first.
        slopes = defaultdict(list, {key: rows[::-1] for key, rows in slopes.items()})

    def rank_pairs(term_kind: TermKind, direction: Direction, *, in_family: bool = False) -> list[PairResult]:
        rows = [row for row in effects if (row.term_kind, row.direction) == (term_kind, direction)]
        rows = [row for row in rows if (row.in_family if in_family else row.lag == 1)]
        rows.sort(key=lambda row: (not row.is_significant, row.lag > 1, row.p))
        if term_kind is TermKind.MEAN:
            return [PairResult(row, [Slope(row, classify_trend(row, test.useful_slope))]) for row in rows]
        return [PairResult(row, slopes[row.pair_key]) for row in rows]

    family = rank_pairs(effect_kind, Direction.ADULT_TO_CHILD, in_family=True)
    widths = [pair.effect.ci_high - pair.effect.ci_low for pair in family]
    sessions = task.list_sessions("coupling")
    analyzed = sessions.loc[sessions["stage"].isna()]
    confounds = read_rows(
        ConfoundRow, task.select_rows("confounds", test="coupling", kind="omitted_covariate")
    )
    covariate_terms = [
        row.term
        for row in effects
        if (row.term_kind, row.direction) == (TermKind.COVARIATE, Direction.ADULT_TO_CHILD)
        and row.is_significant
    ]
    return CouplingFindings(
        test=test,
        class_sizes=count_classes(analyzed),
        excluded=dict(Counter(sessions["stage"].dropna())),
        exchanges=summarize_lengths(analyzed["exchanges"].astype(float)),
        family=family,
        reverse=rank_pairs(effect_kind, Direction.CHILD_TO_ADULT),
        means=[] if effect_kind is TermKind.MEAN else rank_pairs(TermKind.MEAN, Direction.ADULT_TO_CHILD),
        hypotheses=read_rows(HypothesisRow, select_effects(task, "hypotheses")),
        omitted_covariates=[row.variable for row in confounds if row.flagged],
        related_covariates=list(dict.fromkeys(covariate_terms)),
        variants=_summarize_variants(task),
        digits=choose_digits(widths) if effect_kind is TermKind.PREDICTOR else 2,
    )


def select_effects(task: TaskResults, table: str = "coupling_effects") -> pd.DataFrame:
    """Return the task's rows of `table`, with display names for the classes."""
    rows = task.select_rows(table)
    if task.withheld_sessions:  # A class's size would disclose the withheld sessions' class.
        rows = rows.drop(columns="session_count", errors="ignore")
    return rows.assign(
        **{name: task.replace_class_names(rows[name]) for name in ("level", "reference_level")}
    )


def get_effect_kind(kind: PredictorKind) -> TermKind:
    """Return the kind of term that a task with a predictor of this `kind` tests."""
    return _EFFECT_KINDS.get(kind, TermKind.DIFFERENCE)


def classify_trend(row: EffectRow, useful_slope: float) -> Trend:
    """Classify a slope by its family-wise p and its interval."""
    is_small = max(abs(row.ci_low), abs(row.ci_high)) < useful_slope
    if row.is_significant:
        return Trend.SLIGHT if is_small else Trend.CLEAR
    if is_small:
        return Trend.NEGLIGIBLE
    return Trend.TENTATIVE if row.ci_low > 0 or row.ci_high < 0 else Trend.UNCLEAR


def drop_repeated_pairs(pairs: Sequence[PairResult]) -> list[PairResult]:
    """Keep the first effect of each pair of signals and lag. Three or more classes give several."""
    first_pairs: dict[tuple, PairResult] = {}
    for pair in pairs:
        first_pairs.setdefault(pair.effect.pair_key, pair)
    return list(first_pairs.values())


def _summarize_variants(task: TaskResults) -> dict[str, VariantSummary]:
    variants = {}
    for variant, rows in task.select_rows("coupling_robustness").groupby("variant", sort=False):
        significant, p = rows.loc[rows["p_family"] <= ALPHA], rows["task_p"].iloc[0]
        variants[str(variant)] = VariantSummary(
            p=None if pd.isna(p) else p,
            significant_means=int(significant["term_kind"].eq(TermKind.MEAN).sum()),
        )
    return variants
