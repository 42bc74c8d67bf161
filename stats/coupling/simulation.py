"""Simulated signals with known slopes, for power analysis, benchmarks and examples."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..series import ROLES, SessionSeries
from .design import Design, Direction, Hypothesis
from .exchanges import Exchanges
from .inference import PAIR_KEYS, SlopeBlock, TermColumns, estimate_effects
from .slopes import LAG_COUNT, fit_slopes, split_phases

AUTOREGRESSIVE_COEFFICIENT = 0.2


def simulate_exchanges(
    lengths: np.ndarray,
    slopes: np.ndarray,
    draw_noise: Callable[..., np.ndarray],
    feedback: float | np.ndarray = 0.0,
) -> Exchanges:
    """Simulate a vector autoregression for each session.

    `slopes` is [session, adult signal, child signal]: how an answer follows its question. `feedback`,
    one value or one for each session, is how each adult signal follows its counterpart in the
    previous answer. `draw_noise(size=...)` gives the innovations.
    """
    session_count, signal_count = slopes.shape[:2]
    values = draw_noise(size=(lengths.max(), 2, session_count, signal_count))
    for exchange, (adult, child) in enumerate(values):
        if exchange:
            adult += np.reshape(feedback, (-1, 1)) * values[exchange - 1, 1]
            values[exchange] += AUTOREGRESSIVE_COEFFICIENT * values[exchange - 1]
        child += np.vecmat(adult, slopes)
    sessions, numbers = np.nonzero(np.arange(lengths.max()) < lengths[:, None])
    series = SessionSeries(
        pd.RangeIndex(session_count),
        pd.Index([f"signal_{index + 1}" for index in range(signal_count)]),
        np.ascontiguousarray(values[numbers, :, sessions].transpose(1, 2, 0)),
        np.concatenate([[0], np.cumsum(lengths)]),
    )
    return Exchanges(series, numbers, np.zeros_like(numbers), pd.Index(["all"]), np.empty((0, len(numbers))))


def tabulate_exchanges(exchanges: Exchanges) -> pd.DataFrame:
    """Convert to the long signals table, in which a missing value is an empty turn with the value 0."""
    series = exchanges.series
    row, role, signal = np.indices(np.moveaxis(series.values, 2, 0).shape).reshape(3, -1)
    values = series.values[role, signal, row]
    return pd.DataFrame(
        {
            "session": series.sessions.take(exchanges.session_codes[row]),
            "phase": exchanges.phase_names.take(exchanges.phase_codes[row]),
            "exchange": exchanges.numbers[row] + 1,
            "role": pd.Index(ROLES).take(role),
            "signal": series.signals.take(signal),
            "value": np.nan_to_num(values),
            "rated_words": (~np.isnan(values)).astype(int),
        }
    )


def simulate_coupled_signals(
    session_count: int, signal_count: int, slope: float = 0.0, exchange_count: int = 40, seed: int = 1
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return Gaussian signals and sessions. `signal_1` has `slope` in the third whose `label` is True."""
    labels = np.arange(session_count) % 3 == 0
    slopes = np.zeros((session_count, signal_count, signal_count))
    slopes[labels, 0, 0] = slope
    exchanges = simulate_exchanges(
        np.full(session_count, exchange_count), slopes, np.random.default_rng(seed).normal
    )
    return tabulate_exchanges(exchanges), pd.DataFrame(
        {"session": exchanges.series.sessions, "label": labels}
    )


def fit_forward_blocks(exchanges: Exchanges, phase_contrast: Sequence[str] | None = None) -> list[SlopeBlock]:
    """Fit the slopes from adult to child, without building a table. Values must be on the standard scale."""
    fits = [
        fit_slopes(part, Direction.ADULT_TO_CHILD)
        for part in split_phases(exchanges, None, phase_contrast).values()
    ]
    pairs = pd.MultiIndex.from_product([exchanges.series.signals] * 2, names=PAIR_KEYS).to_frame(index=False)
    slopes, variances, _ = np.stack(fits, axis=1).reshape(3, len(fits), len(pairs), LAG_COUNT, -1)
    return [
        SlopeBlock(Direction.ADULT_TO_CHILD, lag + 1, pairs, slopes[:, :, lag], variances[:, :, lag])
        for lag in range(LAG_COUNT)
    ]


def run_primary_test(
    blocks: list[SlopeBlock], design: Design, hypotheses: list[Hypothesis], resample_count: int, seed: int
) -> tuple[list[TermColumns], float]:
    """Estimate the task's effects and p alone. The sessions of `design` are the first ones of `blocks`."""
    count = len(design.sessions)
    blocks = [
        block._replace(slopes=block.slopes[..., :count], variances=block.variances[..., :count])
        for block in blocks
        if block.lag == 1 or not hypotheses
    ]
    design = replace(design, models=[replace(design.models[-1], terms=design.effect_terms)])
    return estimate_effects(blocks, design, hypotheses, resample_count, seed)
