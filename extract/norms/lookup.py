"""Look up a word's human rating by its exact form, its expansion or its lemma."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import pandas as pd

from .forms import expand_word, lemmatize_word

RATING_DTYPES = {"word": "str", "signal": "str", "value": "float64", "source": "str"}


def look_up_ratings(words: Sequence[str], lexicon: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each word and each norm (a column of `lexicon`) on which it is rated."""
    parts = {word: expand_word(word) for word in words}
    rows = []
    for signal in lexicon.columns:
        rated = lexicon[signal].dropna()
        ratings = dict(zip(rated.index.tolist(), rated.tolist(), strict=True))
        matches = ((word, _find_rating(word, parts[word], ratings)) for word in words)
        rows += [(word, signal, *rating) for word, rating in matches if rating]
    return pd.DataFrame(rows, columns=list(RATING_DTYPES)).astype(RATING_DTYPES)


def _find_rating(word: str, parts: list[str], ratings: Mapping[str, float]) -> tuple[float, str] | None:
    if word in ratings:
        return ratings[word], "exact"
    if parts == [word]:
        return (ratings[lemmatize_word(word)], "lemma") if lemmatize_word(word) in ratings else None
    for compound in (word.replace("-", ""), word.replace("-", " ")):
        if compound in ratings:
            return ratings[compound], "expanded"
    forms = [part if part in ratings else lemmatize_word(part) for part in parts]
    values = [ratings[form] for form in forms if form in ratings]
    return (fmean(values), "expanded") if values else None
