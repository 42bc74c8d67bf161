"""Pooled effects with their intervals, family-wise p-values and the task's p."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from ..plan import ALPHA
from ..resampling import make_rng
from .design import Design, Direction, Hypothesis, Term, TermKind
from .regression import Groups, MetaRegression, TermFit

LATER_LAG_WEIGHT = 0.2
PAIR_KEYS = ["adult_signal", "child_signal"]
_EFFECT_DTYPES = {
    **dict.fromkeys(["direction", *PAIR_KEYS], "str"),
    "lag": "int",
    **dict.fromkeys(["term", "term_kind", "level", "reference_level"], "str"),
    **dict.fromkeys(["estimate", "standard_error", "df", "ci_low", "ci_high", "p", "p_family"], "float"),
    "in_family": "bool",
    "session_count": "int",
    **dict.fromkeys(["between_session_sd", "raw_estimate", "raw_ci_low", "raw_ci_high"], "float"),
}

type TermColumns = dict[str, Any]  # one term's columns of the effects table: scalars, or arrays over pairs


class SlopeBlock(NamedTuple):
    """The slopes of one direction and lag. The arrays are [phase, pair, session]."""

    direction: Direction
    lag: int
    pairs: pd.DataFrame  # adult_signal and child_signal
    slopes: np.ndarray
    variances: np.ndarray
    raw: tuple[np.ndarray, np.ndarray] | None = None  # the same two in the signals' own units


def find_first_block(blocks: list[SlopeBlock], session_count: int) -> SlopeBlock:
    """Return the block of lag 1 from adult to child, or an empty one."""
    for block in blocks:
        if block.direction is Direction.ADULT_TO_CHILD and block.lag == 1:
            return block
    no_slopes = np.empty((1, 0, session_count))
    return SlopeBlock(Direction.ADULT_TO_CHILD, 1, pd.DataFrame(columns=PAIR_KEYS), no_slopes, no_slopes)


def match_hypotheses(block: SlopeBlock, hypotheses: list[Hypothesis]) -> np.ndarray:
    """Return which pairs of `block` the hypotheses name, or all if there are none."""
    named = {hypothesis[:2] for hypothesis in hypotheses if block.lag == 1}
    return np.array([not hypotheses or tuple(pair) in named for pair in block.pairs.to_numpy()], dtype=bool)


def estimate_effects(
    blocks: list[SlopeBlock], design: Design, hypotheses: list[Hypothesis], resample_count: int, seed: int
) -> tuple[list[TermColumns], float]:
    """Return the input of `tabulate_effects`, and the task's p, which is NaN if nothing could be tested."""
    groups = Groups(design.groups)
    first_slopes = np.concatenate(find_first_block(blocks, len(design.sessions)).slopes)
    signs = _draw_signs(first_slopes, groups, resample_count, seed)
    primary = Family()
    families: dict[tuple, Family] = defaultdict(Family)
    parts, tests = [], []
    for block, model in product(blocks, design.models):
        regression = MetaRegression(block.slopes, block.variances, model, groups)
        raw_regression = block.raw and MetaRegression(*block.raw, model, groups)
        for term in model.terms:
            fit = regression.fit_term(term)
            parts.append(columns := _describe_term(block, term, fit, regression.between_variance))
            if raw_regression:
                columns |= _describe_interval(raw_regression.fit_term(term), "raw_")
            if term.kind is TermKind.COVARIATE:
                continue
            family, is_member = families[block.direction, term.kind, term.name], ~np.isnan(fit.estimate)
            if term.kind is design.effect_kind and block.direction is Direction.ADULT_TO_CHILD:
                family, is_member = primary, is_member & match_hypotheses(block, hypotheses)
                columns["in_family"] = is_member
            if is_member.any():
                statistics = np.abs(fit.resample_statistics(signs)[is_member])
                family.add_statistics(statistics, columns["p"][is_member], block.lag)
                tests.append((columns, family, is_member, statistics[:, 0].copy()))

    p = primary.compute_p() if primary.maxima else np.nan
    for columns, family, is_member, observed in tests:
        floor = np.maximum(columns["p"][is_member], p if family is primary else 0)
        columns["p_family"][is_member] = np.maximum(family.adjust_p(observed, columns["lag"]), floor)
    return parts, p


def _describe_term(block: SlopeBlock, term: Term, fit: TermFit, between_variance: np.ndarray) -> TermColumns:
    return {
        **{name: block.pairs[name].to_numpy() for name in PAIR_KEYS},
        **_describe_interval(fit),
        "direction": block.direction.value,
        "lag": block.lag,
        "term": term.name,
        "term_kind": term.kind.value,
        "level": term.level,
        "reference_level": term.reference_level,
        "standard_error": fit.standard_error,
        "df": fit.df,
        "p": 2 * stdtr(fit.df, -np.abs(fit.estimate / fit.standard_error)),
        "p_family": np.full(len(fit.df), np.nan),
        "in_family": False,
        "session_count": fit.session_count,
        "between_session_sd": np.sqrt(between_variance),
    }


def _describe_interval(fit: TermFit, prefix: str = "") -> dict[str, np.ndarray]:
    margin = stdtrit(fit.df, 1 - ALPHA / 2) * fit.standard_error
    columns = {"estimate": fit.estimate, "ci_low": fit.estimate - margin, "ci_high": fit.estimate + margin}
    return {prefix + name: column for name, column in columns.items()}


def tabulate_effects(parts: list[TermColumns]) -> pd.DataFrame:
    """Stack the terms that could be estimated. Covariates get Bonferroni's correction."""
    columns = {
        name: np.concatenate(
            [np.broadcast_to(part.get(name, np.nan), part["df"].shape) for part in parts] or [[]]
        )
        for name in _EFFECT_DTYPES
    }
    is_valid = ~np.isnan(columns["estimate"])
    table = pd.DataFrame(
        {name: pd.Series(columns[name][is_valid], dtype=dtype) for name, dtype in _EFFECT_DTYPES.items()}
    )
    covariates = table.loc[table["term_kind"] == TermKind.COVARIATE]
    if len(covariates):
        test_counts = covariates.groupby(["direction", "term"])["p"].transform("size")
        table.loc[covariates.index, "p_family"] = np.minimum(covariates["p"] * test_counts, 1)
    return table


def _draw_signs(slopes: np.ndarray, groups: Groups, resample_count: int, seed: int) -> np.ndarray:
    """Draw a sign for each [group, draw]. Draw 0 is all 1, and stands for the observed data.

    Groups take their random numbers in order of the size of their `slopes` [pair, session], so the
    result depends neither on the order of rows nor on what sessions are called.
    """
    sizes = groups.sum_sessions(np.nansum(np.abs(slopes), axis=0, keepdims=True))[0]
    bits = make_rng(seed, "coupling").integers(2, size=(groups.count, resample_count), dtype=np.int8)
    signs = np.ones((groups.count, 1 + resample_count), dtype=np.int8)
    signs[np.argsort(-sizes, kind="stable"), 1:] = 2 * bits - 1
    return signs


@dataclass
class Family:
    """Statistics that are tested together, reduced to three values a draw as they are added."""

    maxima: dict[bool, np.ndarray] = field(default_factory=dict)  # by whether the lag is 1
    sum_of_squares: np.ndarray | float = 0.0
    min_p: float = 1.0

    def add_statistics(self, statistics: np.ndarray, unadjusted_p: np.ndarray, lag: int) -> None:
        """Add non-negative statistics [test, draw] of one lag, with each test's own p."""
        self.min_p = min(self.min_p, unadjusted_p.min())
        self.maxima[lag == 1] = np.maximum(self.maxima.get(lag == 1, 0), statistics.max(axis=0))
        if lag == 1:
            self.sum_of_squares += np.einsum("td,td->d", statistics, statistics)

    def _get_weight(self, is_first_lag: bool) -> float:
        if len(self.maxima) == 1:
            return 1.0
        return 1 - LATER_LAG_WEIGHT if is_first_lag else LATER_LAG_WEIGHT

    def compute_p(self) -> float:
        """Test the whole family: a weighted harmonic mean of three p-values, calibrated on the draws."""
        parts = [(self._get_weight(False), self.maxima[False])] if False in self.maxima else []
        if True in self.maxima:
            weight = self._get_weight(True) / 2
            parts += [(weight, self.maxima[True]), (weight, np.asarray(self.sum_of_squares))]
        combined = np.sum([weight / _compute_tail_shares(draws, draws) for weight, draws in parts], axis=0)
        # The floor keeps a family from being significant while every one of its intervals holds 0.
        return float(max(_compute_tail_shares(combined[:1], combined)[0], self.min_p))

    def adjust_p(self, statistics: np.ndarray, lag: int) -> np.ndarray:
        """Return the family-wise p of observed `statistics`, from the maximum over their lag's part."""
        return np.minimum(
            _compute_tail_shares(statistics, self.maxima[lag == 1]) / self._get_weight(lag == 1), 1
        )


def _compute_tail_shares(values: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Return the share of `draws` that reach each non-negative value, up to rounding error."""
    return (len(draws) - np.searchsorted(np.sort(draws), values * (1 - 1e-9))) / len(draws)
