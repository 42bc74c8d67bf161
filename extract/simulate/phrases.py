"""The phrase bank: sentences sorted by their ratings, so that one can be selected by its rank."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..norms import build_vocabulary, load_default_norms
from ..signals import compute_norm_means
from . import script

PHASES = ("rapport", "recall")
LENGTH_LEVEL_COUNT = 4  # a few words, then one, two and four clauses
RANK_COUNT = 32
_CLAUSE_COUNTS = (1, 2, 4)
_PHRASE_BANK_SEED = 0


class PhraseBank(NamedTuple):
    answers: np.ndarray  # by phase, length, rank of vividness, and within that rank of age of acquisition
    prompts: pd.DataFrame  # indexed by text: vividness and arousal


@cache
def build_phrase_bank() -> PhraseBank:
    """Build the bank from human ratings alone, so that simulating needs no model and no network."""
    rng = np.random.default_rng(_PHRASE_BANK_SEED)
    texts = [
        _generate_answer(phase, length, rng)
        for phase in PHASES
        for length in range(LENGTH_LEVEL_COUNT)
        for _ in range(RANK_COUNT**2)
    ]
    ratings = _compute_ratings(texts)
    order = np.arange(len(texts)).reshape(len(PHASES), LENGTH_LEVEL_COUNT, -1)
    order = _sort_indices(ratings["vividness"], order).reshape(
        len(PHASES), LENGTH_LEVEL_COUNT, RANK_COUNT, RANK_COUNT
    )
    order = _sort_indices(ratings["age_of_acquisition"], order)

    questions = [question for phase in PHASES for question in script.QUESTIONS[phase]]
    prompts = [*questions, *script.FOLLOW_UPS.split("|"), *script.ADULT_BACKCHANNELS.split("|")]
    return PhraseBank(np.array(texts, dtype=object)[order], _compute_ratings(prompts))


def _generate_answer(phase: str, length: int, rng: np.random.Generator) -> str:
    def expand_template(template: str) -> str:
        options = template.split("|")
        return re.sub(
            r"{(\w+)}",
            lambda slot: expand_template(script.SLOTS[slot[1]]),
            options[rng.integers(len(options))],
        )

    if length == 0:
        return expand_template(script.SHORT_ANSWERS[phase])
    clauses = [expand_template(script.CLAUSES[phase]) for _ in range(_CLAUSE_COUNTS[length - 1])]
    filler = expand_template("um |uh ||||||")
    text = filler + " and ".join(clauses).replace("and and", "and")
    return re.sub(r"\ba (?=[aeio])", "an ", text)


def _compute_ratings(texts: list[str]) -> pd.DataFrame:
    means = compute_norm_means(texts, load_default_norms(build_vocabulary(texts), predict=False))
    # Rounded, so that the last digit of a logarithm cannot reorder the bank on another machine.
    means = means.assign(vividness=(means["imageability"] + means["concreteness"]) / 2).round(9)
    return means.set_axis(texts)


def _sort_indices(values: pd.Series, order: np.ndarray) -> np.ndarray:
    return np.take_along_axis(order, np.argsort(values.to_numpy()[order], kind="stable"), axis=-1)
