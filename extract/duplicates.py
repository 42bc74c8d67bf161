"""Detect transcripts that are copies of each other, exact or lightly edited.

Candidates come from an inverted index of rare word 4-grams. An n-gram in many sessions, such as one of
a scripted question or a stock answer, is no evidence, and dropping it bounds the pairs that each session
joins. Each candidate pair is then confirmed by aligning the child's words.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from rapidfuzz.distance import LCSseq
from scipy.sparse import csr_array, triu

from .words import tokenize_text

_NGRAM_SIZE = 4
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MAX_COPY_COUNT = 10
_MIN_SESSIONS_FOR_SCRIPT = 5  # with fewer, a script cannot be told from a copied adult


class _Rule(NamedTuple):
    """The thresholds above which two sessions are copies. Fractions are of the shorter session."""

    min_shared_count: int  # of rare n-grams
    min_shared_fraction: float
    min_similarity: float  # the longest common subsequence of the child's words


# N-grams within one turn of the child. Answers of under four words contribute none.
_FREE_SPEECH_RULE = _Rule(10, 0.2, 0.7)
# N-grams across each role's turns that occur in no third session. This finds copies with short answers.
_SHORT_ANSWER_RULE = _Rule(20, 0.5, 0.9)


def find_duplicate_transcripts(turns: pd.DataFrame) -> list[tuple[str, str]]:
    """Find the pairs of sessions whose transcripts are copies.

    Parameters
    ----------
    turns : DataFrame
        The columns `session`, `role` and `text`, in order of speech.

    Returns
    -------
    list of tuple of str
        Each pair of session ids, in order of first appearance.

    Examples
    --------
    >>> story = "we went to the park and then my little brother fell off the big red swing"
    >>> texts = [story, "I had some toast", story.replace("swing", "slide")]
    >>> find_duplicate_transcripts(pd.DataFrame({"session": list("abc"), "role": "child", "text": texts}))
    [('a', 'c')]
    """
    session_ids, sessions = pd.factorize(turns["session"])
    words = _encode_words(turns.assign(session=session_ids))
    child_words = words[words["is_child"]]
    bounds = np.searchsorted(child_words["session"], np.arange(len(sessions) + 1))
    child_sequences = np.split(child_words["word"].to_numpy(), bounds[1:-1])

    all_words = words if len(sessions) >= _MIN_SESSIONS_FOR_SCRIPT else child_words
    max_copy_count = int(np.clip(len(sessions) // 3, 2, _MAX_COPY_COUNT))
    searches = [
        (_FREE_SPEECH_RULE, _index_rare_ngrams(child_words, "turn", len(sessions), max_copy_count)),
        (_SHORT_ANSWER_RULE, _index_rare_ngrams(all_words, "stream", len(sessions), 2)),
    ]
    pairs = {
        (first, second)
        for rule, index in searches
        for first, second in _find_candidates(index, rule)
        if _compute_similarity(child_sequences[first], child_sequences[second]) >= rule.min_similarity
    }
    return [(sessions[first], sessions[second]) for first, second in sorted(pairs)]


def find_shared_transcripts(first_turns: pd.DataFrame, second_turns: pd.DataFrame) -> list[tuple[str, str]]:
    """Find the transcripts that two cohorts share. The cohorts' session ids may coincide.

    Parameters
    ----------
    first_turns, second_turns : DataFrame
        Each cohort's turns, as `find_duplicate_transcripts` takes them.

    Returns
    -------
    list of tuple of str
        Each shared transcript's session id in the first cohort and in the second.

    Examples
    --------
    >>> story = "we went to the park and then my little brother fell off the big red swing"
    >>> cohort = pd.DataFrame({"session": ["a", "b"], "role": "child", "text": [story, "I had some toast"]})
    >>> find_shared_transcripts(cohort, cohort.assign(text=["yes", story]))
    [('a', 'b')]
    """
    cohorts = [first_turns, second_turns]
    turns = pd.concat(
        cohort[["role", "text"]].assign(session=str(index) + cohort["session"])
        for index, cohort in enumerate(cohorts)
    )
    return [
        (first[1:], second[1:])
        for first, second in find_duplicate_transcripts(turns)
        if first[0] != second[0]
    ]


def _encode_words(turns: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each word, ordered by `stream`: one role's speech in one session."""
    vocabulary: dict[str, int] = {}
    is_child = turns["role"].eq("child").to_numpy()
    stream = 2 * turns["session"].to_numpy() + is_child
    order = np.argsort(stream, kind="stable")
    encoded = [
        [vocabulary.setdefault(word, len(vocabulary)) for word in tokenize_text(text)]
        for text in turns["text"].fillna("").to_numpy()[order]
    ]
    turn = np.repeat(order.astype(np.int32), [len(word_ids) for word_ids in encoded])
    word = np.fromiter((word_id for word_ids in encoded for word_id in word_ids), np.int32)
    stream = stream.astype(np.int32)[turn]
    return pd.DataFrame(
        {"word": word, "turn": turn, "stream": stream, "session": stream // 2, "is_child": is_child[turn]}
    )


def _index_rare_ngrams(words: pd.DataFrame, unit: str, session_count: int, max_frequency: int) -> csr_array:
    """Build a 0/1 matrix of sessions by n-grams, of the n-grams in at most `max_frequency` sessions.

    An n-gram lies within one value of the column `unit`.
    """
    count = max(len(words) - _NGRAM_SIZE + 1, 0)
    hashes = np.zeros(count, dtype=np.uint64)
    for offset in range(_NGRAM_SIZE):
        hashes = hashes * _HASH_MULTIPLIER + words["word"].to_numpy(np.uint64)[offset : offset + count]
    units = words[unit].to_numpy()
    is_within_unit = units[:count] == units[_NGRAM_SIZE - 1 :]
    columns, ngrams = pd.factorize(hashes[is_within_unit])
    rows = words["session"].to_numpy()[:count][is_within_unit]
    index = csr_array((np.ones(len(rows), dtype=bool), (rows, columns)), shape=(session_count, len(ngrams)))
    index.data = (np.bincount(index.indices) <= max_frequency)[index.indices].astype(np.int32)
    index.eliminate_zeros()
    return index


def _find_candidates(index: csr_array, rule: _Rule) -> list[tuple[int, int]]:
    shared = triu(index @ index.T, k=1, format="coo")
    totals = index.sum(axis=1)
    shorter_total = np.minimum(totals[shared.row], totals[shared.col])
    is_candidate = shared.data >= np.maximum(rule.min_shared_count, rule.min_shared_fraction * shorter_total)
    return list(zip(shared.row[is_candidate].tolist(), shared.col[is_candidate].tolist(), strict=True))


def _compute_similarity(first: np.ndarray, second: np.ndarray) -> float:
    return LCSseq.similarity(first.tolist(), second.tolist()) / max(min(len(first), len(second)), 1)
