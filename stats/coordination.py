"""The pseudo-dyad test: whether real pairs are more coupled than speakers from different sessions."""

import numpy as np
import pandas as pd

from .granger_causality import compute_granger_arrays, swap_roles
from .one_way_anova import compute_q_values
from .plan import BOOTSTRAP_DRAWS, Pairing, Plan
from .resampling import (
    Sample,
    build_sample,
    compute_percentile_interval,
    compute_permutation_p,
    draw_bootstrap_counts,
    make_rng,
)
from .series import SessionSeries, fill_gaps, join_sessions
from .tables import stack_tables

COLUMNS = [
    "adult_signal",
    "child_signal",
    "real",
    "pseudo",
    "difference",
    "ci_low",
    "ci_high",
    "p",
    "q",
    "sessions",
]


def compare_pseudo_dyads(series: SessionSeries, sample: Sample, plan: Plan) -> pd.DataFrame:
    """Compare the mean partial R² at lag 1 of real dyads and pseudo-dyads, in both directions.

    Sessions are matched two by two with their nearest in length, cut to the shorter, and swap
    adults. Exchange t still meets exchange t, so a shared script lifts both kinds of dyad alike.
    A match's difference is real less pseudo. `p` is two-sided, from flipping the sign of each
    match's difference: without coordination, which adult was the real one makes no difference. The
    interval resamples matches. The row `all` is the mean over pairs of signals, and `q` is
    Benjamini and Hochberg's over the others. Labels play no part. Matches stay inside a group of
    two or more sessions where they can, so that what a group shares is not read as coordination.
    """
    sessions = fill_gaps(series).split_sessions()
    real, pseudo = [], []
    for first, second in _match_sessions(series.lengths, sample.groups):
        length = min(series.lengths[first], series.lengths[second])
        first_values, second_values = sessions[first][:, :, :length], sessions[second][:, :, :length]
        real += [first_values, second_values]
        pseudo += [
            np.stack([second_values[0], first_values[1]]),
            np.stack([first_values[0], second_values[1]]),
        ]
    dyad_sets = [join_sessions(dyads, series.signals) for dyads in (real, pseudo)]
    partial_r2 = {
        "adult_to_child": [_compute_partial_r2(dyads, plan.pairing) for dyads in dyad_sets],
        "child_to_adult": [_compute_partial_r2(*swap_roles(dyads)).swapaxes(1, 2) for dyads in dyad_sets],
    }
    parts = {
        (name,): _compare_partial_r2(real_r2, pseudo_r2, series.signals, plan.seed)
        for name, (real_r2, pseudo_r2) in partial_r2.items()
    }
    return stack_tables(parts, ["direction"])


def _match_sessions(lengths: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Match sessions by length, as [match, 2]. A group's unpaired session is matched across groups."""
    by_length = np.argsort(-lengths, kind="stable")
    members = pd.Series(by_length).groupby(groups[by_length])
    is_unpaired = ((members.transform("size") % 2 == 1) & (members.cumcount(ascending=False) == 0)).to_numpy()
    paired = by_length[~is_unpaired]
    order = np.concatenate([paired[np.argsort(groups[paired], kind="stable")], by_length[is_unpaired]])
    return order[: len(order) // 2 * 2].reshape(-1, 2)


def _compute_partial_r2(series: SessionSeries, pairing: Pairing) -> np.ndarray:
    """Compute each match's mean partial R², as [match, leading signal, following signal]."""
    partial_r2 = compute_granger_arrays(series, 1, pairing)[1][..., 0]
    return (partial_r2[::2] + partial_r2[1::2]) / 2


def _compare_partial_r2(real: np.ndarray, pseudo: np.ndarray, signals: pd.Index, seed: int) -> pd.DataFrame:
    is_known = ~np.isnan(real - pseudo).reshape(len(real), -1)
    real, pseudo = (np.where(is_known, dyads.reshape(is_known.shape), 0) for dyads in (real, pseudo))
    sessions = 2 * np.r_[is_known.any(axis=1).sum(), is_known.sum(axis=0)]
    real, pseudo, count = (np.c_[values.sum(axis=1), values] for values in (real, pseudo, is_known))

    rng = make_rng(seed, "coordination")
    weights = draw_bootstrap_counts(build_sample(np.ones(len(real))), BOOTSTRAP_DRAWS, rng)
    signs = rng.choice([-1.0, 1.0], weights.shape)
    table = pd.DataFrame([("all", "all"), *((x, y) for x in signals for y in signals)], columns=COLUMNS[:2])
    with np.errstate(all="ignore"):
        table["real"], table["pseudo"] = (
            real.sum(axis=0) / count.sum(axis=0),
            pseudo.sum(axis=0) / count.sum(axis=0),
        )
        table["difference"] = table["real"] - table["pseudo"]
        table["ci_low"], table["ci_high"] = compute_percentile_interval(
            weights @ (real - pseudo) / (weights @ count)
        )
        flipped = signs @ (real - pseudo) / count.sum(axis=0)
    p = compute_permutation_p(table["difference"].abs().to_numpy(), np.abs(flipped))
    return table.assign(p=p, q=np.r_[np.nan, compute_q_values(p[1:])], sessions=sessions)
