"""Word norms: ratings within [-1, 1] for the words of a study."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path

import pandas as pd

from ...runtime.options import check_boolean
from ..files import make_input_error
from ..problems import Problem, ProblemKind
from ..words import tokenize_text
from .custom import read_lexicon
from .lookup import look_up_ratings
from .prediction import Weights, add_predictions, fit_weights, load_default_weights, select_training_words
from .published import NORMS, load_published_ratings

__all__ = ["NORMS", "build_vocabulary", "load_default_norms", "read_norms"]

_MIN_TRAINING_WORDS = 500
_MAX_WORD_LENGTH = 60  # characters; the lemmatizer is slow on longer strings, which are not words


def build_vocabulary(texts: Iterable[str]) -> set[str]:
    """Collect the distinct words of some texts.

    Parameters
    ----------
    texts : iterable of str
        For example, the `text` column of the turns.

    Returns
    -------
    set of str
        The casefolded words.

    Examples
    --------
    >>> sorted(build_vocabulary(["The dog.", "the cat"]))
    ['cat', 'dog', 'the']
    """
    return {word for text in set(texts) for word in tokenize_text(text)}


def load_default_norms(words: Iterable[str], predict: bool = True) -> pd.DataFrame:
    """Rate words on the six default norms.

    Parameters
    ----------
    words : iterable of str
        Casefolded words.
    predict : bool
        Whether to predict a rating for content words that have no human one.

    Returns
    -------
    DataFrame
        A row for each word and norm that has a rating: `word`, `signal`, `value`, and `source` (exact,
        expanded, lemma or predicted). `signal` is categorical, and its categories are all the norms.

    Examples
    --------
    >>> load_default_norms(["toys"], predict=False).loc[0, ["signal", "source"]].tolist()
    ['valence', 'lemma']
    """
    check_boolean("predict", predict)
    return _build_ratings(words, load_published_ratings(), load_default_weights if predict else None)


def read_norms(
    path: Path | str, words: Iterable[str], predict: bool = False, requested: Collection[str] = ()
) -> tuple[pd.DataFrame, list[Problem]]:
    """Rate words on the norms in a file.

    Parameters
    ----------
    path : Path or str
        A CSV, TSV or Excel file, as docs/norms.md describes.
    words : iterable of str
        Casefolded words.
    predict : bool
        Whether to extend the norms to unrated content words. The fit is not stored.
    requested : collection of str
        Signals to read even if their column is a count or a subgroup's mean.

    Returns
    -------
    ratings : DataFrame
        As from `load_default_norms`.
    problems : list of Problem
        A warning that names each scale that was assumed.
    """
    check_boolean("predict", predict)
    lexicon, problems = read_lexicon(Path(path), requested)
    get_weights = (lambda: _fit_custom_weights(lexicon, Path(path))) if predict else None
    return _build_ratings(words, lexicon, get_weights), problems


def _build_ratings(
    words: Iterable[str], lexicon: pd.DataFrame, get_weights: Callable[[], Weights] | None
) -> pd.DataFrame:
    vocabulary = sorted({word for word in words if 0 < len(word) <= _MAX_WORD_LENGTH})
    signals = lexicon.columns.tolist()
    ratings = look_up_ratings(vocabulary, lexicon)
    if get_weights:
        ratings = add_predictions(ratings, vocabulary, signals, get_weights)
    ratings = ratings.astype({"signal": pd.CategoricalDtype(signals)})
    return ratings.sort_values(["word", "signal"], ignore_index=True)


def _fit_custom_weights(lexicon: pd.DataFrame, path: Path) -> Weights:
    for signal, words in select_training_words(lexicon).items():
        if len(words) < _MIN_TRAINING_WORDS:
            message = (
                f"Only {len(words)} English content words are rated for {signal}, "
                f"and predicting the rest takes at least {_MIN_TRAINING_WORDS}."
            )
            remedy = "Set `predict_norms: false` in study.yml, or remove that column."
            raise make_input_error(path, ProblemKind.SMALL_SAMPLE, message, remedy)
    return fit_weights(lexicon, "Extending your norms")
