"""The second stage: pooled effects, the task's test and its verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd

from ...runtime.options import check_choice, check_columns, check_integer, check_number
from ..plan import ALPHA, USEFUL_SLOPE
from .design import (
    EXPECTED_SIGNS,
    MIN_GROUPS_PER_CLASS,
    Design,
    Direction,
    Hypothesis,
    build_design,
    check_expected_signs,
    list_names,
    parse_hypotheses,
)
from .inference import (
    PAIR_KEYS,
    SlopeBlock,
    estimate_effects,
    find_first_block,
    match_hypotheses,
    tabulate_effects,
)
from .slopes import SLOPE_KEYS, estimate_session_slopes

MAX_RESAMPLE_COUNT = 1_000_000
# With fewer groups, the signs have too few patterns for a two-sided p to reach ALPHA.
MIN_GROUP_COUNT = 6


class UntestedCause(StrEnum):
    NO_SLOPES = "no_slopes"
    TOO_FEW_SESSIONS = "too_few_sessions"
    TOO_FEW_GROUPS = "too_few_groups"
    TOO_FEW_RESAMPLES = "too_few_resamples"


@dataclass(frozen=True)
class CouplingResult:
    """The tables of one task, whose columns docs/coupling.md defines.

    Attributes
    ----------
    test : DataFrame
        One row, with `p`, `verdict`, the `cause` of an untested task and the sample's size.
    effects : DataFrame
        A row for each direction, pair of signals, lag and term.
    couplings : DataFrame
        A row for each slope of a session.
    hypotheses : DataFrame
        A row for each hypothesis, with its `outcome`.
    """

    test: pd.DataFrame
    effects: pd.DataFrame
    couplings: pd.DataFrame
    hypotheses: pd.DataFrame

    @property
    def p(self) -> float:
        """The task's one p-value, or NaN if it is untested."""
        return float(self.test["p"].iloc[0])

    @property
    def verdict(self) -> str:
        """`clear`, `confounded`, `null`, `uncertain` or `untested`."""
        return str(self.test["verdict"].iloc[0])


def compare_couplings(
    signals: pd.DataFrame,
    sessions: pd.DataFrame,
    predictor: str | None,
    covariates: Iterable[str] = (),
    group: str | None = None,
    resample_count: int = 999,
    seed: int = 1,
    *,
    phases: Sequence[str] | None = None,
    phase_contrast: Sequence[str] | None = None,
    hypotheses: Iterable[Any] = (),
    turn_covariates: pd.DataFrame | None = None,
    useful_slope: float = USEFUL_SLOPE,
    omitted_covariates: Iterable[str] = (),
) -> CouplingResult:
    """Test whether the way in which children follow the adult differs with a predictor.

    Each session gets a signed slope for each pair of signals (`estimate_session_slopes`). The slopes
    are regressed on `predictor` and `covariates`, weighted by their precision (`pool_couplings`).

    Parameters
    ----------
    signals : DataFrame
        The whole study's signals: session, exchange, role, signal and value; optionally phase, and
        rated_words, whose 0 marks an empty turn.
    sessions : DataFrame
        A `session` column and the named ones. A session whose predictor is missing is left out.
    predictor : str or None
        A Boolean column gives True less False, a numeric one its coefficient, and any other the
        difference between each two classes. None tests the mean slopes, or `phase_contrast`.
    covariates : iterable of str
        Numeric or categorical columns of `sessions` to adjust for.
    group : str, optional
        A column of `sessions`. Sessions with the same value are not treated as independent.
    resample_count : int
        The number of bootstrap draws.
    seed : int
        The seed of the draws.
    phases : sequence of str, optional
        The phases to analyse. The default is all exchanges.
    phase_contrast : pair of str, optional
        Two phases to compare within each session: the second's slope less the first's.
    hypotheses : iterable of Hypothesis or dict
        Pairs with `adult`, `child` and optionally `expected`. The family is then their lag 1 alone.
    turn_covariates : DataFrame, optional
        Columns session and exchange, and covariates to adjust for within each session.
    useful_slope : float
        The effect that every lag-1 interval must rule out for a verdict of `null`.
    omitted_covariates : iterable of str
        Names of variables that differ with the predictor and are not adjusted for. With any, a
        significant result is `confounded`.

    Returns
    -------
    CouplingResult
        `p`, `verdict`, and the tables `effects`, `couplings`, `hypotheses` and `test`.

    Raises
    ------
    ValueError
        If an option is invalid, or a covariate is incomplete, constant or determines the predictor.

    Examples
    --------
    >>> from turnlens.stats.coupling.simulation import simulate_coupled_signals
    >>> signals, sessions = simulate_coupled_signals(session_count=60, signal_count=2, slope=0.4)
    >>> result = compare_couplings(signals, sessions, "label")
    >>> result.p, result.verdict
    (0.001, 'clear')
    """
    hypotheses = parse_hypotheses(hypotheses)
    check_columns("sessions", sessions, ["session"])
    couplings = estimate_session_slopes(
        signals, phases=phases, phase_contrast=phase_contrast, turn_covariates=turn_covariates
    )
    if len(signals) and len(sessions) and not sessions["session"].isin(signals["session"].unique()).any():
        raise ValueError(
            f"No session of `sessions`, such as {sessions['session'].tolist()[0]!r}, occurs in `signals`, "
            f"whose first is {signals['session'].head(1).tolist()[0]!r}."
        )
    for hypothesis in hypotheses:
        for role, name in (("adult", hypothesis.adult), ("child", hypothesis.child)):
            check_choice(f"hypotheses.{role}", name, list(signals["signal"].unique()))
    return pool_couplings(
        couplings,
        sessions,
        predictor,
        covariates,
        group,
        resample_count,
        seed,
        phase_contrast=phase_contrast,
        hypotheses=hypotheses,
        useful_slope=useful_slope,
        omitted_covariates=omitted_covariates,
    )


def pool_couplings(
    couplings: pd.DataFrame,
    sessions: pd.DataFrame,
    predictor: str | None,
    covariates: Iterable[str] = (),
    group: str | None = None,
    resample_count: int = 999,
    seed: int = 1,
    *,
    phase_contrast: Sequence[str] | None = None,
    hypotheses: Iterable[Any] = (),
    useful_slope: float = USEFUL_SLOPE,
    omitted_covariates: Iterable[str] = (),
) -> CouplingResult:
    """Pool and test session slopes that are already estimated.

    Parameters
    ----------
    couplings : DataFrame
        The table of `estimate_session_slopes`, or one task's rows of couplings.csv.
    sessions, predictor, covariates, group, resample_count, seed
        As in `compare_couplings`.
    phase_contrast, hypotheses, useful_slope, omitted_covariates
        As in `compare_couplings`.

    Returns
    -------
    CouplingResult
        What `compare_couplings` returns for the signals behind `couplings`.

    Examples
    --------
    >>> from turnlens.stats.coupling.simulation import simulate_coupled_signals
    >>> signals, sessions = simulate_coupled_signals(session_count=60, signal_count=2, slope=0.4)
    >>> pool_couplings(estimate_session_slopes(signals), sessions, "label").verdict
    'clear'
    """
    check_columns("couplings", couplings, ["session", *SLOPE_KEYS, "slope", "standard_error"])
    check_integer("resample_count", resample_count, minimum=0, maximum=MAX_RESAMPLE_COUNT)
    check_integer("seed", seed, minimum=0)
    check_number("useful_slope", useful_slope, minimum=0)
    is_confounded = bool(list_names("omitted_covariates", omitted_covariates))
    design = build_design(sessions, predictor, covariates, group, phase_contrast)
    hypotheses = parse_hypotheses(hypotheses)
    check_expected_signs(hypotheses, design.kind)

    couplings = couplings.loc[couplings["session"].isin(design.sessions)].reset_index(drop=True)
    blocks = _build_blocks(couplings, design.sessions, phase_contrast)
    terms, p = estimate_effects(blocks, design, hypotheses, resample_count, seed)
    effects = tabulate_effects(terms)

    first_block = find_first_block(blocks, len(design.sessions))
    is_present = ~np.isnan(first_block.slopes).any(axis=0)
    has_slope = is_present.any(axis=0)
    tested = effects.loc[effects["in_family"] & (effects["lag"] == 1)]
    # With hypotheses, it is their pairs that need slopes.
    is_named = match_hypotheses(first_block, hypotheses)
    cause = _find_untested_cause(design, is_present[is_named].any(axis=0), len(tested), resample_count)
    if cause is not None:
        p, effects = np.nan, effects.assign(p_family=np.nan)
    slope_bound = design.effect_scale * float(tested[["ci_low", "ci_high"]].abs().max().max())
    is_complete = len(tested) == len(hypotheses or first_block.pairs) * len(design.effect_terms)
    test = {
        "predictor_kind": design.kind.value,
        "p": p,
        "verdict": _choose_verdict(p, is_confounded, is_complete and slope_bound < useful_slope),
        "cause": pd.array([cause and cause.value], dtype="str"),
        "session_count": has_slope.sum(),
        "group_count": len(np.unique(design.groups[has_slope])),
        "resample_count": resample_count,
        "pair_count": len(tested.drop_duplicates(PAIR_KEYS)),
        "slope_bound": slope_bound,
        "useful_slope": useful_slope,
    }
    return CouplingResult(pd.DataFrame(test), effects, couplings, _assess_hypotheses(effects, hypotheses))


def _build_blocks(
    couplings: pd.DataFrame, sessions: pd.Index, phase_contrast: Sequence[str] | None
) -> list[SlopeBlock]:
    table = couplings.dropna(subset=["slope", "standard_error"])
    if not (np.isfinite(table["slope"]).all() and (table["standard_error"] > 0).all()):
        raise ValueError("`couplings` must have a finite `slope` and a positive `standard_error`.")
    phase_codes = np.zeros(len(table), dtype=int)
    if phase_contrast is not None:
        check_columns("couplings", table, ["phase"])
        phase_codes = pd.Index(phase_contrast).get_indexer(pd.Index(table["phase"]))
    session_codes = sessions.get_indexer(pd.Index(table["session"]))
    table = table.assign(session=session_codes, phase=phase_codes).loc[phase_codes >= 0]

    blocks = []
    for _, rows in table.groupby(["direction", "lag"], observed=True):
        pair_codes = rows.groupby(PAIR_KEYS, sort=False, observed=True).ngroup().to_numpy()
        pairs = rows.iloc[np.unique(pair_codes, return_index=True)[1]]
        arrays = np.full((4, 2 if phase_contrast else 1, len(pairs), len(sessions)), np.nan)
        values = rows.reindex(columns=["slope", "standard_error", "raw_slope", "raw_standard_error"])
        arrays[:, rows["phase"].to_numpy(), pair_codes, rows["session"].to_numpy()] = values.to_numpy(float).T
        slopes, errors, raw_slopes, raw_errors = arrays
        if np.count_nonzero(~np.isnan(slopes)) < len(rows):
            raise ValueError(
                "`couplings` has two rows for one session, direction, pair and lag. "
                "Pass the rows of one task, with its `phase_contrast` if it has one."
            )
        direction, lag = Direction(pairs["direction"].iloc[0]), int(pairs["lag"].iloc[0])
        raw = (raw_slopes, raw_errors**2) if "raw_slope" in rows else None
        blocks.append(SlopeBlock(direction, lag, pairs[PAIR_KEYS], slopes, errors**2, raw))
    return blocks


def _find_untested_cause(
    design: Design, has_slope: np.ndarray, test_count: int, resample_count: int
) -> UntestedCause | None:
    if not has_slope.any():
        return UntestedCause.NO_SLOPES
    if not test_count or len(np.unique(design.groups[has_slope])) < MIN_GROUP_COUNT:
        has_enough_sessions = has_slope.sum() >= MIN_GROUP_COUNT and any(
            (term.subsets & has_slope).sum(axis=1).min() >= MIN_GROUPS_PER_CLASS
            for term in design.effect_terms
        )
        if not has_enough_sessions:
            return UntestedCause.TOO_FEW_SESSIONS
        is_grouped = len(np.unique(design.groups)) < len(design.groups)
        return UntestedCause.TOO_FEW_GROUPS if is_grouped else UntestedCause.TOO_FEW_SESSIONS
    return UntestedCause.TOO_FEW_RESAMPLES if 1 / (1 + resample_count) > ALPHA else None


def _choose_verdict(p: float, is_confounded: bool, rules_out_useful_slope: bool) -> str:
    if np.isnan(p):
        return "untested"
    if p <= ALPHA:
        return "confounded" if is_confounded else "clear"
    return "null" if rules_out_useful_slope else "uncertain"


def _assess_hypotheses(effects: pd.DataFrame, hypotheses: list[Hypothesis]) -> pd.DataFrame:
    columns = [*PAIR_KEYS, "level", "reference_level", "estimate", "ci_low", "ci_high", "p", "p_family"]
    table = pd.DataFrame(hypotheses, columns=[*PAIR_KEYS, "expected"], dtype="str")
    table = table.merge(effects.loc[effects["in_family"], columns], how="left", on=PAIR_KEYS)
    is_opposite = table["estimate"] * table["expected"].map(EXPECTED_SIGNS).astype(float) < 0
    outcome = np.select(
        [table["p_family"].isna(), table["p_family"] > ALPHA, is_opposite],
        ["untested", "unsupported", "contradicted"],
        "supported",
    )
    return table.assign(outcome=outcome, supported=outcome == "supported")
