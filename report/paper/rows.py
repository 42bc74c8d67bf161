"""Typed rows of the results tables, as sentences quote them. Field names are the tables' column names."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Literal, Self

import pandas as pd

from ...stats.coupling.design import Direction
from ...stats.plan import ALPHA

type Verdict = Literal["clear", "confounded", "null", "uncertain", "untested"]


@dataclass(frozen=True)
class IntervalRow:
    """A row with a 95% interval."""

    ci_low: float | None
    ci_high: float | None


@dataclass(frozen=True)
class ClassifierTestRow(IntervalRow):
    """A row of `classifier_test`. `cause` is set if the verdict is `untested`."""

    features: str
    models: str
    model: str
    auc: float | None
    null_mean: float | None
    null_95: float | None
    p: float | None
    permutations: int
    alpha: float
    n_positive: int
    n_negative: int
    verdict: Verdict
    cause: str | None
    reason: str | None
    p_adjusted: float | None


@dataclass(frozen=True)
class ScoreRow(IntervalRow):
    """A row of `scores`."""

    features: str
    model: str
    estimate: float
    null_mean: float | None
    null_low: float | None
    null_high: float | None
    p_perm: float | None
    p_max: float | None


@dataclass(frozen=True)
class DifferenceRow(IntervalRow):
    """A row of `comparisons`."""

    difference: float


@dataclass(frozen=True)
class CoordinationRow(DifferenceRow):
    """A row of `coordination`."""

    real: float
    pseudo: float
    p: float | None


@dataclass(frozen=True)
class RobustnessRow(IntervalRow):
    """A row of `robustness`."""

    choice: str
    value: str
    estimate: float


@dataclass(frozen=True)
class AnovaRow:
    """A row of `anova`. The signals and `lag` are None unless the feature is a Granger F."""

    feature: str
    adult_signal: str | None
    child_signal: str | None
    lag: int | None
    mean_positive: float
    mean_negative: float
    f: float
    df1: int
    df2: int
    p: float
    q: float
    p_perm: float
    p_family: float
    eta2: float
    hedges_g: float
    hedges_g_ci_low: float
    hedges_g_ci_high: float


@dataclass(frozen=True)
class DiagnosticRow:
    """A check of `diagnostics`, summed over roles and signals."""

    check: str
    tested: int
    flagged: int
    share: float


@dataclass(frozen=True)
class ConfoundRow:
    """A row of `confounds`."""

    kind: str
    variable: str
    flagged: bool
    explains: bool


@dataclass(frozen=True)
class CouplingTestRow:
    """A row of `coupling_test`. `p` is None, and `cause` is set, if the task is untested."""

    predictor_kind: str
    p: float | None
    verdict: Verdict
    cause: str | None
    session_count: int
    group_count: int
    resample_count: int
    pair_count: int
    slope_bound: float | None
    useful_slope: float


@dataclass(frozen=True)
class EffectRow:
    """A row of `coupling_effects`. `level` and `reference_level` hold display names."""

    direction: str
    adult_signal: str
    child_signal: str
    lag: int
    term: str
    term_kind: str
    level: str | None
    reference_level: str | None
    estimate: float
    ci_low: float
    ci_high: float
    p: float
    p_family: float | None
    in_family: bool
    raw_estimate: float | None
    raw_ci_low: float | None
    raw_ci_high: float | None

    @property
    def is_significant(self) -> bool:
        return self.p_family is not None and self.p_family <= ALPHA

    @property
    def pair_key(self) -> tuple[str, str, str, int]:
        return self.direction, self.adult_signal, self.child_signal, self.lag

    @property
    def signals(self) -> tuple[str, str]:
        """The predicting signal and the responding signal."""
        signals = self.adult_signal, self.child_signal
        return signals if self.direction == Direction.ADULT_TO_CHILD else (signals[1], signals[0])

    @property
    def magnitude(self) -> Self:
        """The row with its estimate and interval negated if the estimate is below 0."""
        if self.estimate >= 0:
            return self
        values = (
            self.estimate,
            self.ci_high,
            self.ci_low,
            self.raw_estimate,
            self.raw_ci_high,
            self.raw_ci_low,
        )
        names = ("estimate", "ci_low", "ci_high", "raw_estimate", "raw_ci_low", "raw_ci_high")
        return replace(self, **{name: value and -value for name, value in zip(names, values, strict=True)})

    @property
    def raw(self) -> Self | None:
        """The row with its estimate and interval in the signals' own units, if those were estimated."""
        if self.raw_estimate is None or self.raw_ci_low is None or self.raw_ci_high is None:
            return None
        return replace(self, estimate=self.raw_estimate, ci_low=self.raw_ci_low, ci_high=self.raw_ci_high)

    @property
    def digits(self) -> int:
        return choose_digits([self.ci_high - self.ci_low])


@dataclass(frozen=True)
class HypothesisRow(IntervalRow):
    """A row of `hypotheses`."""

    adult_signal: str
    child_signal: str
    expected: Literal["positive", "negative"] | None
    level: str | None
    reference_level: str | None
    estimate: float | None
    p_family: float | None
    outcome: Literal["supported", "contradicted", "unsupported", "untested"]


def choose_digits(widths: Iterable[float]) -> int:
    """Return the decimal places that show two significant digits of the smallest width, and at least 2."""
    return max(2, 1 - math.floor(math.log10(min((width for width in widths if width > 0), default=1))))


def read_rows[Row](row_type: type[Row], frame: pd.DataFrame) -> list[Row]:
    """Convert the rows of `frame` to the dataclass `row_type`, with None for each missing value."""
    columns = [frame[field.name].tolist() for field in fields(row_type)]  # pyright: ignore[reportArgumentType]
    return [
        row_type(*(None if pd.isna(value) else value for value in row)) for row in zip(*columns, strict=True)
    ]


def read_first_row[Row](row_type: type[Row], frame: pd.DataFrame) -> Row | None:
    """Convert the first row of `frame` to `row_type`, or return None if `frame` is empty."""
    return next(iter(read_rows(row_type, frame.head(1))), None)
