"""A small simulated study, for trying the functions of this package."""

import numpy as np
import pandas as pd

from ..runtime.options import check_integer
from .feature_sets import ROLES


def make_example_tables(seed: int = 1) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Simulate 30 sessions of 25 exchanges, in half of which the child's valence follows the adult's.

    Parameters
    ----------
    seed : int
        The seed of the simulation.

    Returns
    -------
    signals, turns, labels : DataFrame
        The first three arguments of `measure`, for one task named "example".

    Examples
    --------
    >>> signals, turns, labels = make_example_tables()
    >>> list(signals.columns)
    ['session', 'exchange', 'role', 'signal', 'value']
    """
    check_integer("seed", seed, 0)
    rng = np.random.default_rng(seed)
    sessions = [f"s{number}" for number in range(30)]
    axes = {"session": sessions, "exchange": range(1, 26), "role": ROLES, "signal": ["valence", "latency"]}
    values = rng.normal(size=[len(axis) for axis in axes.values()])
    values[:15, :, 1, 0] += values[:15, :, 0, 0]
    signals = pd.MultiIndex.from_product(list(axes.values()), names=list(axes)).to_frame(index=False)
    turns = signals.drop(columns="signal").drop_duplicates(ignore_index=True)
    labels = pd.DataFrame(
        {"task": "example", "session": sessions, "label": np.repeat([1, 0], 15), "group": sessions}
    )
    return signals.assign(value=values.ravel()), turns.assign(words=rng.poisson(8, len(turns))), labels
