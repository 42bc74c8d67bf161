"""The mean ROC curve of cross-validated predictions."""

import numpy as np
import pandas as pd

FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)


def compute_mean_roc(predictions: pd.DataFrame) -> np.ndarray:
    """Average the folds' true positive rates at `FALSE_POSITIVE_RATES`, since each fold has its own scale."""
    labels, scores = predictions["label"].to_numpy(dtype=bool), predictions["score"].to_numpy()
    curves = []
    for rows in predictions.groupby(["repeat", "fold"]).indices.values():
        label, score = labels[rows], scores[rows]
        predicted = score >= np.unique(score)[::-1, None]
        rates = (np.r_[0, predicted[:, in_class].mean(axis=1)] for in_class in (~label, label))
        curves.append(np.interp(FALSE_POSITIVE_RATES, *rates))
    return np.mean(curves, axis=0)
