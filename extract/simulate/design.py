"""The simulated study's conditions, and the couplings that are planted in them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

# Table 1 of Durante et al.: transgression, disclosure, sessions.
CONDITIONS = (("yes", "yes", 40), ("no", "yes", 2), ("yes", "no", 109), ("no", "no", 49))

# Cohen's "medium" correlation. With `effect=1` it is the mean lag-1 partial correlation of a planted pair.
MODERATE_CORRELATION = 0.3


class PlantedCoupling(NamedTuple):
    task: str
    adult_signal: str
    child_signal: str
    coupled_label: int  # the class that has the coupling: 1 is the task's positive class


_VIVIDNESS_SIGNALS = ("imageability", "concreteness")
PLANTED = (
    *(
        PlantedCoupling("truth-telling", adult, child, 0)
        for adult in _VIVIDNESS_SIGNALS
        for child in _VIVIDNESS_SIGNALS
    ),
    PlantedCoupling("disclosure", "arousal", "age_of_acquisition", 1),
    PlantedCoupling("disclosure", "speaking_rate", "latency", 0),
)


class LatentCorrelations(NamedTuple):
    """Correlations between a question's normal score and the latent score that selects its answer."""

    vividness: float  # to vividness, throughout
    arousal: float  # to age of acquisition, in rapport
    rate: float  # to latency, in rapport


# The share of a latent correlation that remains in the measured signals, after wordless turns and the
# coarseness of sentences. benchmarks/simulation.py shows that these give MODERATE_CORRELATION.
_ATTENUATION = LatentCorrelations(vividness=0.66, arousal=0.41, rate=0.96)
_MAX_CORRELATION = 0.98


def compute_latent_correlations(transgression: str, disclosure: str, effect: float) -> LatentCorrelations:
    """Compute one child's correlations. Each depends on one condition, so tasks share no coupling."""
    is_planted = np.array([transgression == "yes", disclosure == "yes", disclosure == "no"])
    return LatentCorrelations(
        *np.minimum(is_planted * effect * MODERATE_CORRELATION / np.array(_ATTENUATION), _MAX_CORRELATION)
    )


def make_session_table(session_count: int, rng: np.random.Generator) -> pd.DataFrame:
    """List the conditions in Table 1's proportions (by largest remainder), in random order."""
    shares = np.array([count for _, _, count in CONDITIONS])
    counts, remainders = np.divmod(shares * session_count, shares.sum())
    counts[np.argsort(-remainders, kind="stable")[: session_count - counts.sum()]] += 1
    rows = [CONDITIONS[condition][:2] for condition in rng.permutation(np.repeat(range(len(counts)), counts))]
    table = pd.DataFrame(rows, columns=["transgression", "disclosure"])
    digit_count = max(3, len(str(session_count)))
    table.insert(0, "session", [f"sim{number:0{digit_count}}" for number in range(1, session_count + 1)])
    return table
