"""Compute each turn's signals: the mean ratings of its words, its timing and its length."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..runtime.options import check_choice
from .norms import NORMS
from .speakers import ROLES
from .words import BACKCHANNELS, FILLERS, tokenize_complete_words, tokenize_text


class SignalDefinition(NamedTuple):
    """A built-in signal. `compute` maps the table of turns to its values; a word norm has none."""

    unit: str
    compute: Callable[[pd.DataFrame], pd.Series] | None = None
    is_timing: bool = False
    is_default: bool = True


_NORM = SignalDefinition("rating from -1 to 1")
SIGNALS = dict.fromkeys(NORMS, _NORM) | {
    "speaking_rate": SignalDefinition(
        "words a second", lambda turns: turns["words"] / turns["duration"], is_timing=True
    ),
    "latency": SignalDefinition("seconds", lambda turns: turns["latency"], is_timing=True),
    "word_count": SignalDefinition("words", lambda turns: turns["words"], is_default=False),
}
DEFAULT_SIGNALS = tuple(name for name, signal in SIGNALS.items() if signal.is_default)
TIMING_SIGNALS = tuple(name for name, signal in SIGNALS.items() if signal.is_timing)
_KEY_COLUMNS = ["session", "phase", "turn", "exchange", "role"]


class _TokenIndex(NamedTuple):
    """Every token to be rated, as the row of its turn and its index in `vocabulary`."""

    turn_indices: np.ndarray
    word_indices: np.ndarray
    vocabulary: list[str]


def get_signal_unit(name: str) -> str:
    """Return the unit of the signal `name`. A lab's own norm or turn column has the generic `units`."""
    return SIGNALS[name].unit if name in SIGNALS else "units"


def list_available_signals(turns: pd.DataFrame, ratings: pd.DataFrame) -> list[str]:
    """List the norms in `ratings`, then the built-in signals for which `turns` has any value."""
    computed = [
        name for name, signal in SIGNALS.items() if signal.compute and signal.compute(turns).notna().any()
    ]
    return _list_norms(ratings) + computed


def list_default_signals(turns: pd.DataFrame, ratings: pd.DataFrame) -> list[str]:
    """List the default signals that the data give, with all norms of `ratings` if it has no default one."""
    available = list_available_signals(turns, ratings)
    defaults = [name for name in DEFAULT_SIGNALS if name in available]
    return defaults if set(defaults) & set(NORMS) else _list_norms(ratings) + defaults


def compute_signals(
    turns: pd.DataFrame,
    ratings: pd.DataFrame,
    names: Sequence[str] | None = None,
    backchannels: Iterable[str] | None = None,
    custom_signals: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Compute the long table of signals.

    Parameters
    ----------
    turns : DataFrame
        The output of `build_turns`.
    ratings : DataFrame
        The output of `load_default_norms` or `read_norms`.
    names : sequence of str, optional
        The signals. The default is `list_default_signals(turns, ratings)`.
    backchannels : iterable of str, optional
        The phrases that the norms skip, in place of the built-in list. Fillers are always skipped.
    custom_signals : DataFrame, optional
        Further signals that `names` may select: a column each, and a row for each turn.

    Returns
    -------
    DataFrame
        A row for each turn and signal. A norm's `value` is the mean over the turn's `rated_words`, or 0 if
        there are none; `value_rated` is that mean without predicted ratings. An unknown value is NaN.
    """
    names = list_default_signals(turns, ratings) if names is None else list(names)
    custom_signals = pd.DataFrame() if custom_signals is None else custom_signals
    available = [*list_available_signals(turns, ratings), *custom_signals.columns]
    tokens = _index_tokens(turns["text"].fillna("").tolist(), backchannels)
    value, rated_words, value_rated = np.full((3, len(turns), len(names)), np.nan)
    for column, name in enumerate(names):
        check_choice("names", name, available)
        if name in custom_signals:
            value[:, column] = value_rated[:, column] = custom_signals[name]
        elif compute := SIGNALS.get(name, _NORM).compute:
            value[:, column] = value_rated[:, column] = compute(turns)
        else:
            rating, is_predicted = _get_vocabulary_ratings(tokens, ratings, name)
            value[:, column], rated_words[:, column] = _compute_turn_means(tokens, rating, len(turns))
            human_rating = np.where(is_predicted, np.nan, rating)
            value_rated[:, column], _ = _compute_turn_means(tokens, human_rating, len(turns))

    table = turns[_KEY_COLUMNS].take(np.repeat(np.arange(len(turns)), len(names))).reset_index(drop=True)
    return table.assign(
        signal=pd.array(names, dtype=str).take(np.tile(np.arange(len(names)), len(turns))),
        value=value.ravel(),
        rated_words=rated_words.ravel(),
        value_rated=value_rated.ravel(),
    )


def compute_coverage(
    turns: pd.DataFrame,
    ratings: pd.DataFrame,
    names: Sequence[str] | None = None,
    backchannels: Iterable[str] | None = None,
) -> pd.DataFrame:
    """Count, for each role and norm, the `tokens` that were `rated` by people, `predicted` or `missed`.

    The parameters are those of `compute_signals`. Backchannels and fillers are not counted.
    """
    names = list_default_signals(turns, ratings) if names is None else names
    norms = [name for name in names if name in _list_norms(ratings)]
    tokens = _index_tokens(turns["text"].fillna("").tolist(), backchannels)
    rows = []
    for role in ROLES:
        word_indices = tokens.word_indices[(turns["role"] == role).to_numpy()[tokens.turn_indices]]
        frequencies = np.bincount(word_indices, minlength=len(tokens.vocabulary))
        for name in norms:
            rating, is_predicted = _get_vocabulary_ratings(tokens, ratings, name)
            is_missed = np.isnan(rating)
            masks = (~is_missed & ~is_predicted, is_predicted, is_missed)
            rows.append((role, name, frequencies.sum(), *(frequencies[mask].sum() for mask in masks)))
    return pd.DataFrame(rows, columns=["role", "signal", "tokens", "rated", "predicted", "missed"])


def compute_norm_means(texts: Sequence[str], ratings: pd.DataFrame) -> pd.DataFrame:
    """Compute the norm values that each text would have as a turn: a row a text, and a column a norm."""
    tokens = _index_tokens(texts, None)
    by_norm = {name: _get_vocabulary_ratings(tokens, ratings, name)[0] for name in _list_norms(ratings)}
    return pd.DataFrame(
        {name: _compute_turn_means(tokens, rating, len(texts))[0] for name, rating in by_norm.items()}
    )


def _list_norms(ratings: pd.DataFrame) -> list[str]:
    names = ratings["signal"].astype("category").cat.categories
    return [name for name in names if SIGNALS.get(name, _NORM).compute is None]


def _index_tokens(texts: Sequence[str], backchannels: Iterable[str] | None) -> _TokenIndex:
    backchannels = BACKCHANNELS if backchannels is None else backchannels
    skipped = {tuple(tokenize_text(phrase)) for phrase in (*backchannels, *FILLERS)} - {()}
    # `uh-huh` is also typed `uh huh`.
    skipped |= {tuple(" ".join(phrase).replace("-", " ").split()) for phrase in skipped}
    first_words, max_length = {phrase[0] for phrase in skipped}, max(map(len, skipped))

    vocabulary: dict[str, int] = defaultdict(count().__next__)
    word_indices, lengths = array("i"), []
    for text in texts:
        tokens = tokenize_complete_words(text)
        if not first_words.isdisjoint(tokens):
            tokens = list(_remove_phrases(tokens, skipped, max_length))
        word_indices.extend(map(vocabulary.__getitem__, tokens))
        lengths.append(len(tokens))
    turn_indices = np.repeat(np.arange(len(texts)), np.array(lengths, dtype=int))
    return _TokenIndex(turn_indices, np.array(word_indices, dtype=np.int32), list(vocabulary))


def _remove_phrases(tokens: list[str], phrases: set[tuple[str, ...]], max_length: int) -> Iterator[str]:
    start = 0
    while start < len(tokens):
        lengths = range(max_length, 0, -1)
        match_length = next(
            (length for length in lengths if tuple(tokens[start : start + length]) in phrases), 0
        )
        if not match_length:
            yield tokens[start]
        start += match_length or 1


def _get_vocabulary_ratings(
    tokens: _TokenIndex, ratings: pd.DataFrame, name: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return each vocabulary word's rating on the norm `name` (NaN if none), and whether it was predicted."""
    rows = ratings[ratings["signal"] == name].set_index("word").reindex(tokens.vocabulary)
    return rows["value"].to_numpy(dtype=float), (rows["source"] == "predicted").to_numpy()


def _compute_turn_means(
    tokens: _TokenIndex, rating: np.ndarray, turn_count: int
) -> tuple[np.ndarray, np.ndarray]:
    sums = np.bincount(tokens.turn_indices, np.nan_to_num(rating)[tokens.word_indices], turn_count)
    counts = np.bincount(tokens.turn_indices, ~np.isnan(rating)[tokens.word_indices], turn_count)
    return sums / np.maximum(counts, 1), counts
