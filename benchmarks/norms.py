"""Measure the default norms: agreement with the Glasgow Norms, prediction accuracy, coverage, fit time.

python benchmarks/norms.py GLASGOW.csv ENNI_TRANSCRIPTS
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold
from turnlens.extract.norms import NORMS, build_vocabulary, load_default_norms
from turnlens.extract.norms.custom import read_lexicon
from turnlens.extract.norms.forms import is_content_word, lemmatize_word
from turnlens.extract.norms.prediction import (
    TRAINING_WORD_COUNT,
    build_predictors,
    fit_ridge,
    fit_weights,
    predict_ratings,
    select_training_words,
)
from turnlens.extract.norms.published import load_published_ratings
from turnlens.extract.readers import read_transcripts
from turnlens.extract.signals import compute_coverage
from turnlens.extract.speakers import assign_roles
from turnlens.extract.turns import build_turns

TRAINING_SIZES = (1000, 2000, 4000, TRAINING_WORD_COUNT, 16000)


def time_first_fit() -> None:
    start = time.process_time()
    fit_weights(load_published_ratings(), "Fitting")
    print(f"First fit: {time.process_time() - start:.1f} CPU s")


def compare_with_glasgow(path: Path) -> pd.DataFrame:
    glasgow = read_lexicon(path)[0]
    glasgow["pleasantness"] = glasgow["valence"]  # the nearest thing that it has
    default_ratings = load_default_norms(glasgow.index).join(
        glasgow.stack().rename("glasgow"), on=["word", "signal"]
    )
    default_ratings["source"] = default_ratings["source"].replace({"expanded": "lemma"})
    groups = default_ratings.groupby(["signal", "source"])[["value", "glasgow"]]
    return groups.apply(lambda rows: f"{rows.corr().iat[0, 1]:.2f} ({len(rows)})").unstack()


def cross_validate_predictions(spoken: set[str]) -> pd.DataFrame:
    """Cross-validate on ten folds of the rated content words, grouped by lemma."""
    lexicon = load_published_ratings()
    lexicon = lexicon[[is_content_word(word) for word in lexicon.index]]
    rows = pd.DataFrame(build_predictors(lexicon.index.tolist(), "Embedding"), index=lexicon.index)
    ranked = select_training_words(lexicon, max_count=len(lexicon))
    results = {}
    for signal in NORMS:
        words = ranked[signal]
        x, y = rows.loc[words].to_numpy(), lexicon.loc[words, signal].to_numpy()
        folds = GroupKFold(10, shuffle=True, random_state=1).split(
            words, groups=[lemmatize_word(w) for w in words]
        )
        predicted = {size: np.empty(len(words)) for size in TRAINING_SIZES}
        for train, test in folds:
            for size, values in predicted.items():
                values[test] = predict_ratings(x[test], fit_ridge(x[train[:size]], y[train[:size]]))
        is_spoken = np.array([word in spoken for word in words])
        results[signal] = {
            "words": len(words),
            **{f"fit on {size}": np.corrcoef(values, y)[0, 1] for size, values in predicted.items()},
            "in ENNI": is_spoken.sum(),
            "r in ENNI": np.corrcoef(predicted[TRAINING_WORD_COUNT][is_spoken], y[is_spoken])[0, 1],
        }
    return pd.DataFrame(results).T.round(2)


def compute_coverage_fractions(spoken: pd.DataFrame) -> pd.DataFrame:
    ratings = load_default_norms(build_vocabulary(spoken["text"]))
    counts = compute_coverage(spoken, ratings).set_index(["role", "signal"]).loc["child"]
    exact = compute_coverage(spoken, ratings[ratings["source"] == "exact"]).set_index(["role", "signal"])
    counts.insert(1, "exact", exact.loc["child", "rated"])
    print(f"\nShares of the {counts['tokens'].iloc[0]:,} words that ENNI's children speak")
    return counts.drop(columns="tokens").div(counts["tokens"], axis="index").round(3)


def main(glasgow: str, enni: str) -> None:
    time_first_fit()
    print("\nPearson r with the Glasgow Norms (words)", compare_with_glasgow(Path(glasgow)), sep="\n")
    speakers = {"adult": ["EXA", "INV"], "child": ["CHI"]}
    spoken = build_turns(assign_roles(read_transcripts(enni)[0], speakers)[0])
    print(compute_coverage_fractions(spoken))
    print(
        "\nHeld-out r of predicted ratings",
        cross_validate_predictions(build_vocabulary(spoken["text"])).to_string(),
        sep="\n",
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
