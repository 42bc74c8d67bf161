"""Matching of timed words, from any aligner, to the lines of a transcript."""

import re
from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..words import tokenize_text
from .types import TimedWord, TranscriptLine

type _IndexPairs = list[tuple[int, int]]  # (transcript index, timed word index)

_MIN_TIMED_FRACTION = 2 / 3  # of a turn's words; below it, the duration does not correspond to the text
_MIN_MATCHED_FRACTION = 1 / 2  # of the timed words; below it, they are taken to be another interview's


class LineTimes(NamedTuple):
    edges: np.ndarray  # line x (start, end), NaN where unknown
    unmatched_count: int  # timed words that are not in the transcript


def compute_line_times(words: Sequence[TimedWord], lines: Sequence[TranscriptLine]) -> LineTimes:
    """Compute each line's start from its first word and its end from its last, with no substitutes.

    `words` must be in speaking order. Their roles and line indices are used if every word has them.
    """
    has_roles = all(word.role for word in words)
    has_lines = all(word.line_index is not None for word in words)
    # Sorting by role keeps overlapping speech from changing the word order.
    expected = [(index, text) for index, line in enumerate(lines) for text in _split_subwords(line.text)]
    expected.sort(key=lambda entry: has_roles and lines[entry[0]].role)
    timed = [subword for word in words for subword in _split_timed_word(word)]
    timed.sort(key=lambda entry: has_roles and entry[0].role or "")
    pairs = find_unambiguous_matches(
        [(has_roles and lines[index].role, has_lines and index, text) for index, text in expected],
        [(has_roles and word.role, has_lines and word.line_index, word.text) for word, _ in timed],
    )
    pairs = _match_unknown_words(pairs, [word.text == "unk" for word, _ in timed], len(expected))
    if not has_lines:
        pairs = _drop_isolated_matches(pairs) if len(pairs) >= _MIN_MATCHED_FRACTION * len(timed) else []
    times = np.full((len(expected), 3), np.nan)
    for expected_index, timed_index in pairs:
        word, phrase_start = timed[timed_index]
        times[expected_index] = word.start, word.end, phrase_start
    edges = _compute_line_edges(times, np.array([index for index, _ in expected], int), lines)
    return LineTimes(edges if has_lines else _drop_out_of_order_lines(edges), len(timed) - len(pairs))


def _split_timed_word(word: TimedWord) -> list[tuple[TimedWord, float]]:
    """Split a phrase into (subword, start of the phrase). Only the phrase's outer edges keep their times."""
    texts = _split_subwords(word.text)
    starts, ends = [word.start] + [np.nan] * len(texts), [np.nan] * (len(texts) - 1) + [word.end]
    return [
        (word._replace(text=text, start=start, end=end), word.start)
        for text, start, end in zip(texts, starts, ends, strict=False)
    ]


def _drop_out_of_order_lines(edges: np.ndarray) -> np.ndarray:
    """Clear both lines wherever one ends before its predecessor starts, since either may be mismatched."""
    timed = np.flatnonzero(~np.isnan(edges).all(axis=1))
    is_reversed = np.nanmax(edges[timed[1:]], axis=1) < np.nanmin(edges[timed[:-1]], axis=1)
    edges[timed[1:][is_reversed]] = edges[timed[:-1][is_reversed]] = np.nan
    return edges


def find_unambiguous_matches(left: Sequence[Hashable], right: Sequence[Hashable]) -> _IndexPairs:
    """Find the index pairs that are in every longest common subsequence.

    An item that could match either of two equal items matches neither. Every longest common subsequence
    lies between the two extreme ones, so their intersection is enough.
    """
    return sorted(set(_trace_extreme_lcs(left, right)) & {(i, j) for j, i in _trace_extreme_lcs(right, left)})


def _trace_extreme_lcs(left: Sequence[Hashable], right: Sequence[Hashable]) -> _IndexPairs:
    """Trace the longest common subsequence that is earliest in `left` and latest in `right`.

    The table is bit-parallel: bit i of row j is set if `left[i]` adds nothing to the match with `right[:j]`.
    A library's traceback breaks ties in its own way, and gives neither extreme.
    """
    positions: dict[Hashable, int] = {}
    for index, item in enumerate(left):
        positions[item] = positions.get(item, 0) | 1 << index
    rows = [(1 << len(left)) - 1]
    for item in right:
        matches = rows[-1] & positions.get(item, 0)
        rows.append((rows[-1] + matches | rows[-1] - matches) & rows[0])
    pairs, i, j = [], len(left), len(right)
    while i and j:
        if rows[j] >> (i - 1) & 1:
            i -= 1
        elif left[i - 1] == right[j - 1]:
            i, j = i - 1, j - 1
            pairs.append((i, j))
        else:
            j -= 1
    return pairs


def _split_subwords(text: str) -> list[str]:
    """Split at hyphens and apostrophes too, because aligners tokenize "uh-huh" and "Sam's" differently."""
    return [subword for token in tokenize_text(text) for subword in re.split(r"\W", token)]


def _match_unknown_words(pairs: _IndexPairs, is_unknown: list[bool], expected_count: int) -> _IndexPairs:
    """Match each `<unk>` to the single transcript word between the same matched neighbors."""
    bounds = [(-1, -1), *pairs, (expected_count, len(is_unknown))]
    gaps = [(i + 1, j + 1) for (i, j), following in pairwise(bounds) if following == (i + 2, j + 2)]
    return sorted(pairs + [gap for gap in gaps if is_unknown[gap[1]]])


def _drop_isolated_matches(pairs: _IndexPairs) -> _IndexPairs:
    """Drop matches with no matched neighbor. Up to two timed words (a speaker label) may intervene."""
    matched = set(pairs)
    return [
        (i, j)
        for i, j in pairs
        if any((i + sign, j + sign * distance) in matched for sign in (-1, 1) for distance in (1, 2, 3))
    ]


def _compute_line_edges(
    times: np.ndarray, line_indices: np.ndarray, lines: Sequence[TranscriptLine]
) -> np.ndarray:
    edges = np.full((len(lines), 2), np.nan)
    verbal_lines, first_words, word_counts = np.unique(line_indices, return_index=True, return_counts=True)
    edges[verbal_lines] = np.column_stack([times[first_words, 0], times[first_words + word_counts - 1, 1]])
    turn_indices = _get_turn_indices(lines)
    timed_fractions = pd.Series(~np.isnan(times[:, 2])).groupby(turn_indices[line_indices]).mean()
    sparse_turns = timed_fractions.index[timed_fractions < _MIN_TIMED_FRACTION]
    edges[np.isin(turn_indices, sparse_turns) | (edges[:, 1] <= edges[:, 0])] = np.nan
    return edges


def _get_turn_indices(lines: Sequence[TranscriptLine]) -> np.ndarray:
    roles = np.array([line.role for line in lines])
    return np.cumsum(roles != np.roll(roles, 1))


def count_aligned_turns(edges: np.ndarray, lines: Sequence[TranscriptLine]) -> pd.DataFrame:
    """Count by role the turns with words (`turns`), and those of them with a start and an end (`placed`)."""
    table = pd.DataFrame(~np.isnan(edges), columns=["start", "end"]).assign(
        role=[line.role for line in lines], words=[bool(tokenize_text(line.text)) for line in lines]
    )
    turns = table.groupby(_get_turn_indices(lines)).agg(
        role=("role", "first"), turns=("words", "any"), start=("start", "first"), end=("end", "last")
    )
    turns["placed"] = turns["turns"] & turns["start"] & turns["end"]
    return turns.groupby("role")[["turns", "placed"]].sum()
