import joblib
import numpy as np
import pandas as pd
import pytest
from turnlens.stats import Plan, measure


@pytest.fixture(autouse=True)
def single_process():
    with joblib.parallel_config(n_jobs=1):
        yield


@pytest.fixture(scope="session")
def long_table():
    """Get a function that builds a signals table from one [role, signal, exchange] array a session."""

    def build_table(*sessions):
        rows = [
            (f"s{session}", exchange + 1, ("adult", "child")[role], "abcdefgh"[signal], value)
            for session, values in enumerate(sessions)
            for (role, signal, exchange), value in np.ndenumerate(np.array(values, dtype=float))
        ]
        return pd.DataFrame(rows, columns=["session", "exchange", "role", "signal", "value"])

    return build_table


@pytest.fixture(scope="session")
def small_plan():
    return Plan(
        max_lag=2,
        models=("gnb", "lsvm", "dt"),
        permutations=39,
        secondary_permutations=21,
        repeats=2,
        weight_draws=40,
    )


@pytest.fixture(scope="session")
def small_study(long_table, small_plan):
    """Simulate 45 sessions, in 15 of which signal a is coupled. Return the signals and `measure`'s tables."""
    values, is_coupled = np.random.default_rng(0).normal(size=(45, 2, 3, 30)), np.arange(45) < 15
    values[is_coupled, 1, 0] += 0.7 / np.sqrt(1 - 0.7**2) * values[is_coupled, 0, 0]
    for exchange in range(1, 30):
        values[..., exchange] += 0.2 * values[..., exchange - 1]
    signals = long_table(*values).assign(phase="talk")
    signals["rated_words"] = np.random.default_rng(1).poisson(3, len(signals))
    turns = signals.query("signal == 'a'").assign(words=lambda rows: rows["rated_words"])
    sessions = signals["session"].unique()
    labels = pd.DataFrame({"task": "t", "session": sessions, "label": is_coupled * 1, "group": sessions})
    return signals, measure(signals, turns, labels, {}, small_plan)
