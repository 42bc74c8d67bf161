"""The population from which a power analysis draws its studies: assumed, or resampled from a pilot."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from .coupling.design import EXPECTED_SIGNS, Design, Direction, Hypothesis, PredictorKind, build_design
from .coupling.exchanges import Exchanges, build_exchanges, compute_normal_scores, standardize_linearly
from .coupling.simulation import simulate_exchanges
from .coupling.slopes import SlopeArrays, center_values, fit_slopes, split_phases
from .series import find_empty_turns

MAX_PLANTED_SLOPE = 0.95
_MAX_SESSIONS_FOR_SLOPE_SDS = 1000  # The estimator's matrices are square in the sessions.


@dataclass(frozen=True)
class Pilot:
    """Real signals as centred normal scores, with a session for each row of `Population.sessions`."""

    exchanges: Exchanges
    empty_scores: np.ndarray  # [role, signal]: the score of an empty turn's 0, or NaN if none is empty
    mean_slopes: np.ndarray  # [adult signal, child signal], at lag 1
    session_slope_sd: float
    group_slope_sd: float


@dataclass(frozen=True)
class Population:
    """A task's design. Simulated studies repeat the rows of `sessions`, which has the named columns.

    Without a `pilot`, signals are Gaussian. `positive_share` replaces the class balance of `sessions`.
    """

    sessions: pd.DataFrame
    signals: tuple[str, ...]
    predictor: str | None = None
    covariates: tuple[str, ...] = ()
    group: str | None = None
    phase_contrast: tuple[str, ...] | None = None
    hypotheses: tuple[Hypothesis, ...] = ()
    positive_share: float | None = None
    pilot: Pilot | None = None

    @cached_property
    def design(self) -> Design:
        return self.build_design(self.sessions)

    def build_design(self, sessions: pd.DataFrame) -> Design:
        """Build the task's design for a table with the columns of `self.sessions`."""
        return build_design(sessions, self.predictor, self.covariates, self.group, self.phase_contrast)

    @cached_property
    def class_codes(self) -> np.ndarray:
        """Return each session's class, or 0 throughout for a task without classes."""
        if self.design.kind in (PredictorKind.BINARY, PredictorKind.CATEGORICAL):
            return pd.Categorical(self.sessions[str(self.predictor)]).remove_unused_categories().codes
        return np.zeros(len(self.sessions), dtype=int)

    @cached_property
    def effect_weights(self) -> np.ndarray:
        """Return the multiple of the effect that each session gets."""
        if self.design.kind is PredictorKind.NUMERIC:
            values = self.sessions[str(self.predictor)].to_numpy(dtype=float)
            return (values - values.mean()) / (2 * values.std())
        is_binary = self.design.kind is PredictorKind.BINARY
        return 1.0 * (self.class_codes == (1 if is_binary else np.bincount(self.class_codes).argmin()))


def attach_pilot(
    population: Population,
    signals: pd.DataFrame,
    phases: tuple[str, ...] | None = None,
    turn_covariates: pd.DataFrame | None = None,
) -> Population:
    """Return `population` with the real `signals` of its sessions, in `phases`, as its pilot."""
    exchanges = build_exchanges(signals, turn_covariates)
    names, raw_values = exchanges.series.signals, exchanges.series.values
    scores = compute_normal_scores(raw_values)
    can_be_empty = names.isin(signals.loc[find_empty_turns(signals), "signal"].unique())
    _, means, deviations = standardize_linearly(raw_values, scores)
    empty_scores = np.where(can_be_empty, -means / deviations, np.nan)

    (exchanges,) = split_phases(
        exchanges.replace_values(scores), population.phase_contrast or phases, None
    ).values()
    exchanges = exchanges.select_sessions(population.design.sessions)
    fit = fit_slopes(exchanges, Direction.ADULT_TO_CHILD)
    precisions = np.nan_to_num(1 / fit.variances[:, :, 0])
    mean_slopes = np.nansum(precisions * fit.slopes[:, :, 0], axis=-1) / precisions.sum(axis=-1).clip(1e-12)
    slope_sds = _estimate_slope_sds(fit, names, population)
    kept = names.get_indexer(pd.Index(population.signals))
    series = replace(exchanges.series, signals=names[kept], values=center_values(exchanges)[:, kept])
    pilot = Pilot(
        replace(exchanges, series=series), empty_scores[:, kept], mean_slopes[np.ix_(kept, kept)], *slope_sds
    )
    return replace(population, pilot=pilot)


def _estimate_slope_sds(fit: SlopeArrays, names: pd.Index, population: Population) -> list[float]:
    """Estimate how true lag-1 slopes vary between sessions and between groups, given the task's model.

    The estimator is Rao's MINQUE, pooled over the pairs in which an effect may be planted.
    """
    design = population.design
    pairs = [(name, name) for name in names] + [hypothesis[:2] for hypothesis in population.hypotheses]
    moments, excess = np.zeros((2, 2)), np.zeros(2)
    for pair in dict.fromkeys(pairs):
        slopes, variances = (array[*names.get_indexer(pd.Index(pair)), 0] for array in fit[:2])
        rows = np.flatnonzero(~np.isnan(slopes))[:_MAX_SESSIONS_FOR_SLOPE_SDS]
        if not len(rows):
            continue
        matrix, weights = design.models[-1].matrix[rows], np.diag(1 / variances[rows])
        weighted = weights @ matrix
        projection = weights - weighted @ np.linalg.pinv(matrix.T @ weighted, 1e-10) @ weighted.T
        factors = [np.eye(len(rows)), 1.0 * (design.groups[rows, None] == np.unique(design.groups[rows]))]
        moments += [[np.sum((left.T @ projection @ right) ** 2) for right in factors] for left in factors]
        residuals = projection @ slopes[rows]
        excess += [np.sum((residuals @ z) ** 2) - np.sum(z * (projection @ z)) for z in factors]
    if moments[0, 0] < 1e-8:
        raise ValueError("A power simulation needs more pilot sessions that are long enough for a slope.")
    return np.sqrt(nnls(moments, excess)[0]).tolist()


def draw_sessions(
    population: Population, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw rows of `population.sessions` in whole groups, and number the groups anew.

    Classes are interleaved, so that every leading part of the result is a study with the same balance.
    """
    groups, classes = population.design.groups, population.class_codes
    if pd.Series(classes).groupby(groups).nunique().max() > 1:
        if population.positive_share is not None:
            raise ValueError("`positive_share` cannot be changed, because groups hold both classes.")
        classes = np.zeros_like(classes)
    share = population.positive_share
    shares = np.bincount(classes) / len(classes) if share is None else [1 - share, share]
    sizes, drawn, positions = np.bincount(groups), [], []
    for code, class_share in enumerate(shares):
        candidates = np.unique(groups[classes == code])
        cycle_count = count // int(sizes[candidates].sum()) + 1
        drawn.append(rng.permuted(np.tile(candidates, (cycle_count, 1)), axis=1).ravel())
        positions.append((np.cumsum(sizes[drawn[-1]]) - sizes[drawn[-1]] / 2) / class_share)
    chosen = np.concatenate(drawn)[np.argsort(np.concatenate(positions), kind="stable")][:count]
    rows = np.concatenate([np.flatnonzero(groups == group) for group in chosen])
    return rows[:count], np.repeat(np.arange(len(chosen)), sizes[chosen])[:count]


def draw_exchanges(
    population: Population, rows: np.ndarray, mean_length: float | None, rng: np.random.Generator
) -> Exchanges:
    """Draw uncoupled signals for the sessions `rows`. A `mean_length` of None keeps the pilot's lengths."""
    if population.pilot is not None:
        return _resample_pilot(population.pilot.exchanges, rows, mean_length, rng)
    length, signal_count = round(mean_length or 0), len(population.signals)
    no_slopes = np.zeros((len(rows), signal_count, signal_count))
    exchanges = simulate_exchanges(np.full(len(rows), length), no_slopes, rng.normal)
    phase_names = pd.Index(population.phase_contrast or exchanges.phase_names)
    return replace(
        exchanges,
        series=replace(exchanges.series, signals=pd.Index(population.signals)),
        phase_codes=exchanges.numbers * len(phase_names) // length,
        phase_names=phase_names,
    )


def _resample_pilot(
    pilot: Exchanges, rows: np.ndarray, mean_length: float | None, rng: np.random.Generator
) -> Exchanges:
    """Rotate each session's answers against its questions, and give them a random sign.

    That removes the real coupling, and keeps each speaker's variances, correlations and empty turns.
    A session that is made longer repeats with another rotation.
    """
    pilot_lengths = pilot.series.lengths
    stretch = 1 if mean_length is None else mean_length / pilot_lengths.mean()
    lengths = np.round(stretch * pilot_lengths[rows]).astype(int)
    sessions = np.repeat(np.arange(len(rows)), lengths)
    numbers = np.arange(len(sessions)) - (np.cumsum(lengths) - lengths)[sessions]
    starts, periods = pilot.series.bounds[rows][sessions], pilot_lengths[rows][sessions]
    cycles = np.cumsum(numbers % periods == 0) - 1
    fractions, signs = rng.random(len(cycles))[cycles], rng.choice([-1, 1], len(cycles))[cycles]
    shifts = 1 + (fractions * (periods - 1)).astype(int)

    exchanges = pilot.take_rows(starts + numbers % periods, pd.RangeIndex(len(rows)), lengths)
    exchanges.series.values[1] = signs * pilot.series.values[1][:, starts + (numbers + shifts) % periods]
    phase_codes = pilot.phase_codes[starts + numbers * periods // lengths[sessions]]
    return replace(exchanges, numbers=numbers, phase_codes=phase_codes)


def choose_pairs(population: Population, pair_count: int, rng: np.random.Generator) -> list[Hypothesis]:
    """Choose the pairs to plant: the first hypotheses, or else random signals with their counterparts."""
    candidates = list(population.hypotheses) or _list_default_pairs(population, rng)
    if not 1 <= pair_count <= len(candidates):
        raise ValueError(
            f"A power simulation needs from 1 to {len(candidates)} coupled pairs; got {pair_count}."
        )
    return candidates[:pair_count]


def _list_default_pairs(population: Population, rng: np.random.Generator) -> list[Hypothesis]:
    indices = np.arange(len(population.signals))
    if population.pilot is not None:
        indices = np.flatnonzero(
            (np.nan_to_num(population.pilot.exchanges.series.values) != 0).any(axis=2).all(axis=0)
        )
    return [Hypothesis(population.signals[i], population.signals[i]) for i in rng.permutation(indices)]


def plant_effect(
    population: Population,
    exchanges: Exchanges,
    effects: np.ndarray,
    groups: np.ndarray,
    pairs: list[Hypothesis],
    rng: np.random.Generator,
) -> None:
    """Give `pairs` each session's slope of `effects`, in place. An empty answer stays empty."""
    (adult, child), sessions = exchanges.series.values, exchanges.session_codes
    mean_slopes = effects[sessions]
    if population.phase_contrast:
        mean_slopes *= (exchanges.phase_names == population.phase_contrast[1])[exchanges.phase_codes]
    for pair in pairs:
        slopes = np.clip(
            EXPECTED_SIGNS[pair.expected or "positive"] * mean_slopes, -MAX_PLANTED_SLOPE, MAX_PLANTED_SLOPE
        )
        response = child[population.signals.index(pair.child)]
        if pilot := population.pilot:
            slopes += rng.normal(0, pilot.session_slope_sd, len(groups))[sessions]
            slopes += rng.normal(0, pilot.group_slope_sd, len(groups))[groups[sessions]]
        else:  # Gaussian signals keep a variance of 1, so that the slope is the partial correlation.
            response *= np.sqrt(1 - slopes**2)
        response += slopes * np.nan_to_num(adult[population.signals.index(pair.adult)])


def restore_mean_slopes(population: Population, exchanges: Exchanges, pairs: list[Hypothesis]) -> None:
    """Give `pairs` the pilot's mean slope in every session, in place.

    A difference in slope does not depend on it. A difference in Granger F, which is quadratic, does.
    """
    adult, child = exchanges.series.values
    if population.pilot is None:
        return
    for pair in pairs:
        source, target = map(population.signals.index, pair[:2])
        child[target] += population.pilot.mean_slopes[source, target] * np.nan_to_num(adult[source])
