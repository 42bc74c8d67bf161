"""The nested protocol in plain scikit-learn: the reference for turnlens's numbers and speed."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_selection import f_classif
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC


class AnovaSelector(TransformerMixin, BaseEstimator):
    """Select the best of each run of `lags` columns if its p is below `p_max`, or else the single best."""

    def __init__(self, lags: int = 5, p_max: float = 0.05) -> None:
        self.lags = lags
        self.p_max = p_max

    def fit(self, values: np.ndarray, labels: np.ndarray) -> AnovaSelector:
        p = f_classif(values, labels)[1]
        best = np.arange(0, len(p), self.lags) + p.reshape(-1, self.lags).argmin(axis=1)
        self.columns_ = best[(p[best] < self.p_max) | (best == p.argmin())]
        return self

    def transform(self, values: np.ndarray) -> np.ndarray:
        return values[:, self.columns_]


def run_nested_search(
    values: np.ndarray, labels: np.ndarray, folds: np.ndarray, model: str, lags: int, **svc: Any
) -> tuple[np.ndarray, list[dict[str, Any]]]:
    """Compute each session's held-out prediction, and each fold's best settings."""
    settings: list[dict[str, Any]] = [{}]
    steps: list[tuple[str, Any]] = [("model", GaussianNB())]
    if model == "lsvm":
        steps = [("scale", StandardScaler()), ("model", LinearSVC(**svc))]
        penalties, weights = (0.001, 0.01, 0.1, 1), (None, "balanced")
        settings = [{"model__C": [c], "model__class_weight": [w]} for c in penalties for w in weights]
    grid = [{"screen__p_max": [step / 20], **each} for step in range(1, 11) for each in settings]

    predicted, winners = np.empty(len(labels), dtype=bool), []
    for train, test in PredefinedSplit(folds).split():
        search = GridSearchCV(
            Pipeline([("screen", AnovaSelector(lags)), *steps]),
            grid,
            scoring="f1",
            cv=PredefinedSplit(folds[train]),
            refit=lambda results: int(results["mean_test_score"].round(10).argmax()),
        )
        predicted[test] = search.fit(values[train], labels[train]).predict(values[test])
        winners.append(search.best_params_)
    return predicted, winners
