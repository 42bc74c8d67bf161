"""One simulated interview.

An answer is selected by its rank in the phrase bank, from a standard normal score. A coupling makes part of
that score depend on the question and preserves its distribution, so it shows in the order of a child's
answers and not in their average.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from . import script
from .design import LatentCorrelations, compute_latent_correlations
from .phrases import LENGTH_LEVEL_COUNT, PHASES, RANK_COUNT, build_phrase_bank

SPEAKERS = {"adult": ["Interviewer"], "child": ["Child"]}
_MIN_EXCHANGE_COUNTS = np.array([22, 16])  # in rapport and recall
_MEAN_EXTRA_EXCHANGE_COUNTS = np.array([11, 9])
_AUTOCORRELATION = 0.25  # of a child's latent scores, at lag 1
_MIN_TURN_SECONDS = 0.4


class Interview(NamedTuple):
    """Each array has an entry a turn, the interviewer's and the child's alternately."""

    text: np.ndarray
    phase: np.ndarray
    start: np.ndarray
    end: np.ndarray


def simulate_interview(
    transgression: str, disclosure: str, effect: float, rng: np.random.Generator
) -> Interview:
    """Simulate one interview. The conditions affect only the couplings and one sentence in recall."""
    exchange_counts = _MIN_EXCHANGE_COUNTS + rng.negative_binomial(3, 3 / (3 + _MEAN_EXTRA_EXCHANGE_COUNTS))
    phase = np.repeat(range(len(PHASES)), exchange_counts)
    correlations = compute_latent_correlations(transgression, disclosure, effect * rng.uniform(0.5, 1.5))

    questions = np.concatenate(
        [
            _sample_questions(*phase_settings, rng)
            for phase_settings in zip(PHASES, exchange_counts, strict=True)
        ]
    )
    answers = _sample_answers(questions, phase, correlations, rng)
    disclosure_index = exchange_counts[0] + rng.integers(exchange_counts[1])
    if disclosure == "yes":
        answers[disclosure_index] = script.DISCLOSURE

    question_durations = _sample_durations(questions, rng.normal(3.0, 0.25), rng)
    answer_durations = _sample_durations(answers, rng.normal(2.2, 0.25), rng)
    latency_scores = _sample_correlated_scores(
        _count_words(questions) / question_durations, correlations.rate * (phase == 0), rng
    )
    # Only the child's latency can be negative, which keeps a speaker's turns over 0.5 s apart.
    child_latency = np.exp(rng.normal(0.1, 0.25) + 0.55 * latency_scores) - 0.35
    adult_latency = 0.5 + rng.lognormal(rng.normal(-0.7, 0.25), 0.6, len(phase))
    intervals = np.column_stack([adult_latency, question_durations, child_latency, answer_durations]).round(3)
    start, end = intervals.cumsum().round(3).reshape(-1, 2).T
    text = np.column_stack([questions, answers]).ravel()
    return Interview(text, np.repeat(np.array(PHASES)[phase], 2), start, end)


def _sample_questions(phase: str, count: int, rng: np.random.Generator) -> np.ndarray:
    """Sample follow-ups and bare backchannels, and insert the scripted questions in order."""
    questions = _sample_options(script.FOLLOW_UPS, count, rng)
    is_backchannel = rng.random(count) < rng.beta(4, 36)
    questions[is_backchannel] = _sample_options(script.ADULT_BACKCHANNELS, count, rng)[is_backchannel]
    scripted = script.QUESTIONS[phase]
    indices = 1 + np.sort(rng.choice(count - 1, len(scripted) - 1, replace=False))
    questions[[0, *indices]] = scripted
    return questions


def _sample_answers(
    questions: np.ndarray, phase: np.ndarray, correlations: LatentCorrelations, rng: np.random.Generator
) -> np.ndarray:
    answer_bank, prompts = build_phrase_bank()
    prompt_indices = prompts.index.get_indexer(pd.Index(questions))
    vividness = _sample_correlated_scores(
        prompts["vividness"].to_numpy()[prompt_indices], correlations.vividness, rng
    )
    acquisition_scores = _sample_correlated_scores(
        prompts["arousal"].to_numpy()[prompt_indices], correlations.arousal * (phase == 0), rng
    )
    length = rng.binomial(LENGTH_LEVEL_COUNT - 1, rng.beta(6, 9), len(phase))
    answers = answer_bank[
        phase,
        length,
        _convert_scores_to_ranks(vividness, rng),
        _convert_scores_to_ranks(acquisition_scores, rng),
    ]

    is_wordless = rng.random(len(phase)) < rng.beta(2, 26)
    wordless_answers = _sample_options(f"{script.GESTURES}|{script.CHILD_BACKCHANNELS}", len(phase), rng)
    return np.where(is_wordless, wordless_answers, answers)


def _sample_correlated_scores(
    adult: np.ndarray, correlation: float | np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Sample standard normal scores that correlate with the ranks of an adult's signal."""
    ranks = np.lexsort((rng.random(len(adult)), adult)).argsort()
    noise = rng.standard_normal(len(adult))
    for turn in range(1, len(noise)):
        noise[turn] = _AUTOCORRELATION * noise[turn - 1] + (1 - _AUTOCORRELATION**2) ** 0.5 * noise[turn]
    return correlation * ndtri((ranks + 0.5) / len(adult)) + np.sqrt(1 - correlation**2) * noise


def _convert_scores_to_ranks(scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    child_mean = rng.normal(0, 0.3)
    return np.minimum(RANK_COUNT * ndtr(scores + child_mean), RANK_COUNT - 1).astype(int)


def _sample_durations(texts: np.ndarray, words_per_second: float, rng: np.random.Generator) -> np.ndarray:
    rate = words_per_second * rng.lognormal(0, 0.18, len(texts))
    return np.maximum(_count_words(texts) / rate, _MIN_TURN_SECONDS).round(3)


def _count_words(texts: np.ndarray) -> np.ndarray:
    return np.array([text.count(" ") + 1 for text in texts])


def _sample_options(options: str, size: int, rng: np.random.Generator) -> np.ndarray:
    return rng.choice(np.array(options.split("|"), dtype=object), size)
