"""Check that the simulator plants the intended couplings and no others.

python benchmarks/simulation.py [SESSIONS]

Prints the mean lag-1 partial correlation (question to answer, given the previous answer) between measured
signals, with its standard error. No classifier is involved.
"""

import sys
from itertools import combinations, product

import numpy as np
import pandas as pd
from turnlens.extract.signals import DEFAULT_SIGNALS
from turnlens.extract.simulate import PLANTED, simulated_signals

PAIRS = pd.MultiIndex.from_tuples(product(DEFAULT_SIGNALS, DEFAULT_SIGNALS), names=["adult", "child"])
TASKS = {  # the sessions of the positive and the negative class, and the phases
    "truth-telling": (("no", "no"), ("yes", "no"), ["rapport", "recall"]),
    "disclosure": (("yes", "yes"), ("yes", "no"), ["rapport"]),
}


def compute_partial_correlations(session: np.ndarray) -> np.ndarray:
    """Correlate each adult signal with each child signal, from an [exchange, role, signal] array."""
    adult, child, previous = session[1:, 0, :, None], session[1:, 1, None, :], session[:-1, 1, None, :]

    def compute_correlation(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return ((a - a.mean(0)) * (b - b.mean(0))).mean(0) / (a.std(0) * b.std(0))

    xy, xz, yz = (compute_correlation(*pair) for pair in combinations([adult, child, previous], 2))
    return ((xy - xz * yz) / np.sqrt((1 - xz**2) * (1 - yz**2))).ravel()


def tabulate_correlations(signals: pd.DataFrame) -> pd.DataFrame:
    values = signals.groupby("session")["value"]
    rows = {
        name: compute_partial_correlations(series.to_numpy().reshape(-1, 2, len(DEFAULT_SIGNALS)))
        for name, series in values
    }
    return pd.DataFrame(rows, index=PAIRS).T


def main(sessions: int) -> None:
    for effect in (0, 0.5, 1, 2):
        signals, session_table = simulated_signals(seed=2, effect=effect, sessions=sessions)
        conditions = session_table.groupby(["transgression", "disclosure"])["session"]
        print(f"\neffect {effect}, {sessions} sessions")
        for task, (positive, negative, phases) in TASKS.items():
            r = tabulate_correlations(signals[signals["phase"].isin(phases)])
            classes = {1: r.loc[conditions.get_group(positive)], 0: r.loc[conditions.get_group(negative)]}
            planted = {(p.adult_signal, p.child_signal): p.coupled_label for p in PLANTED if p.task == task}
            for pair, label in planted.items():
                coupled, other = classes[label][pair], classes[1 - label][pair]
                print(
                    f"  {task}, {' > '.join(pair)}: {coupled.mean():.3f} (SE {coupled.sem():.3f}) where "
                    f"planted, {other.mean():.3f} (SE {other.sem():.3f}) in the other class"
                )
            differences = (classes[1].mean() - classes[0].mean()).drop(list(planted)).abs()
            print(f"  {task}, largest other difference: {differences.max():.3f}, {differences.idxmax()}")
            print(f"  {task}, largest mean of any pair: {r.mean().abs().max():.3f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
