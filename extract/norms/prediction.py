"""Predict ratings for unrated content words, by ridge regression on word embeddings."""

import hashlib
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ..atomic import write_atomically
from ..package_files import NORM_PACKAGE_VERSIONS, get_cache_directory
from .embedding import embed_words
from .forms import expand_word, get_zipf_frequency, is_content_word, lemmatize_word
from .lookup import RATING_DTYPES
from .published import load_published_ratings

TRAINING_WORD_COUNT = 8000  # for each norm
_PROGRESS_THRESHOLD = 2000  # words

Weights = dict[str, np.ndarray]  # for each norm, a weight a predictor and then the intercept


def add_predictions(
    ratings: pd.DataFrame, words: Sequence[str], signals: Sequence[str], get_weights: Callable[[], Weights]
) -> pd.DataFrame:
    """Append predictions for the unrated content words. If there are none, no model is loaded."""
    content_lemmas = {word: base for word in words if (base := _get_content_lemma(word))}
    rated = set(zip(ratings["word"].tolist(), ratings["signal"].tolist(), strict=True))
    unrated = [(word, signal) for signal in signals for word in content_lemmas if (word, signal) not in rated]
    if not unrated:
        return ratings
    fitted_weights = get_weights()
    lemmas = sorted({content_lemmas[word] for word, _ in unrated})
    predictors = build_predictors(
        lemmas, "Predicting word ratings" if len(lemmas) > _PROGRESS_THRESHOLD else None
    )
    values = {
        signal: dict(zip(lemmas, predict_ratings(predictors, fitted_weights[signal]), strict=True))
        for signal in signals
    }
    predicted = [
        (word, signal, values[signal][content_lemmas[word]], "predicted") for word, signal in unrated
    ]
    return pd.concat([ratings, pd.DataFrame(predicted, columns=list(RATING_DTYPES))], ignore_index=True)


def build_predictors(words: Sequence[str], progress: str | None = None) -> np.ndarray:
    """Stack each word's embedding, frequency and length. The last two predict age of acquisition."""
    return np.column_stack(
        [embed_words(words, progress), [(get_zipf_frequency(word), np.log(len(word))) for word in words]]
    )


def predict_ratings(predictors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Apply one norm's weights. A matrix product would make the last digits depend on the row count."""
    return np.clip((predictors * weights[:-1]).sum(axis=1) + weights[-1], -1, 1).round(4)


def select_training_words(
    lexicon: pd.DataFrame, max_count: int = TRAINING_WORD_COUNT
) -> dict[str, list[str]]:
    """Select each norm's most frequent content words, preferring those that several norms share."""
    norm_counts = dict(zip(lexicon.index.tolist(), lexicon.count(axis="columns").clip(upper=4), strict=True))
    ranked = sorted(norm_counts, key=lambda word: (-norm_counts[word], -get_zipf_frequency(word), word))
    content = lexicon.loc[[word for word in ranked if is_content_word(word)]]
    return {signal: content[signal].dropna().index[:max_count].tolist() for signal in lexicon.columns}


def fit_weights(lexicon: pd.DataFrame, progress: str) -> Weights:
    """Fit a regression for each column of `lexicon`. `progress` labels the progress bar."""
    training_words = select_training_words(lexicon)
    words = sorted(set().union(*training_words.values()))
    predictors = pd.DataFrame(build_predictors(words, progress), index=words)
    return {
        signal: fit_ridge(predictors.loc[subset].to_numpy(), lexicon.loc[subset, signal].to_numpy())
        for signal, subset in training_words.items()
    }


def fit_ridge(predictors: np.ndarray, ratings: np.ndarray) -> np.ndarray:
    """Fit ridge weights and an intercept, with the penalty chosen by leave-one-out cross-validation."""
    from sklearn.linear_model import RidgeCV

    with threadpool_limits(1):  # the same sums on any number of cores
        model = RidgeCV(alphas=np.logspace(-2, 2, 9)).fit(predictors, ratings)
    return np.r_[model.coef_, model.intercept_]


@cache
def load_default_weights() -> Weights:
    """Load the default norms' weights from the user cache, or fit them. They depend on no study."""
    path = get_cache_directory() / f"norm-weights-{_compute_cache_key()}.npz"
    with suppress(OSError, ValueError, EOFError, BadZipFile), path.open("rb") as file:
        return dict(np.load(file))
    print("Fitting the word norms, once for this machine.", file=sys.stderr)
    weights = fit_weights(load_published_ratings(), "Fitting the word norms")
    with (
        suppress(OSError),
        write_atomically(path) as temporary_path,
    ):  # a read-only home costs time, and nothing else
        np.savez(temporary_path, allow_pickle=False, **weights)
    return weights


def _compute_cache_key() -> str:
    """Hash the code and the package versions that determine the weights."""
    modules = ("embedding", "forms", "prediction", "published", "scales")
    code = [Path(__file__).with_name(f"{name}.py").read_text(encoding="utf-8") for name in modules]
    return hashlib.sha256(
        repr([code, NORM_PACKAGE_VERSIONS, metadata.version("simplemma")]).encode()
    ).hexdigest()[:16]


def _get_content_lemma(word: str) -> str | None:
    parts = expand_word(word)
    if len(parts) != 1 and "-" not in word:
        return None
    base = lemmatize_word(parts[0] if len(parts) == 1 else word.replace("-", ""))
    return base if is_content_word(base) else None
