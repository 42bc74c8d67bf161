"""The registry of classifiers. Each fits every number of features with every setting in one call.

To add a model, subclass `Classifier` and list an instance in `MODELS`. The solvers are imported on
first use, so that reading a study file loads neither numba nor scikit-learn.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...runtime.options import check_choice

C_GRID = (0.001, 0.01, 0.1, 1.0)
CRITERIA = ("gini", "entropy")
FOREST_SIZE = 100

# Decision scores, and Boolean predictions.
type Fits = tuple[np.ndarray, np.ndarray]


class Split(NamedTuple):
    """A training set with its labels and a test set, over `columns`, with missing values imputed."""

    train: np.ndarray
    labels: np.ndarray
    test: np.ndarray
    columns: np.ndarray


class SvmSetting(NamedTuple):
    """The L-SVM's penalty C, and whether the classes are weighted equally."""

    c: float
    balanced: bool

    def __str__(self) -> str:
        return f"C={self.c:g}" + (", balanced" if self.balanced else "")


@dataclass(frozen=True)
class Classifier:
    """A model and its hyperparameter grid.

    `label` is its name in prose. `settings` are in tie-breaking order, and tables show their `str`.
    A model with `is_fast` runs in drafts, and gets permutation tests by default.
    """

    name: str
    label: str
    settings: tuple[Any, ...] = ("",)
    is_fast: bool = False
    seed: int = 1

    def fit_grid(self, split: Split, sizes: np.ndarray, setting_index: int | None = None) -> Fits:
        """Fit on the first `sizes` columns, and return [size, setting, test row] scores and predictions.

        `setting_index` restricts the grid to one setting.
        """
        settings = self._select_settings(setting_index)
        fits = [
            [self._fit_setting(_select_leading_columns(split, size), setting) for setting in settings]
            for size in sizes
        ]
        score, predicted = np.moveaxis(np.array(fits), 2, 0)
        return score, predicted > 0

    def _select_settings(self, setting_index: int | None) -> tuple[Any, ...]:
        return self.settings if setting_index is None else (self.settings[setting_index],)

    def _fit_setting(self, split: Split, setting: Any) -> Fits:
        raise NotImplementedError


def _select_leading_columns(split: Split, size: int) -> Split:
    """Select the best `size` columns, in their original order, on which a tree's ties depend."""
    order = np.argsort(split.columns[:size])
    return Split(split.train[:, order], split.labels, split.test[:, order], split.columns[order])


class NaiveBayes(Classifier):
    """Gaussian naive Bayes."""

    def fit_grid(self, split: Split, sizes: np.ndarray, setting_index: int | None = None) -> Fits:
        from .naive_bayes import compute_log_odds

        score = compute_log_odds(split.train, split.labels, split.test, sizes)[:, None]
        return score, score > 0


class LinearSvm(Classifier):
    """A linear SVM with squared hinge loss, on standardized features."""

    def fit_grid(self, split: Split, sizes: np.ndarray, setting_index: int | None = None) -> Fits:
        score = self._solve_grid(split, sizes, setting_index)[0].reshape(len(sizes), -1, len(split.test))
        return score, score > 0

    def fit_weights(self, split: Split, setting_index: int) -> np.ndarray:
        """Fit one setting, and return the weight of each column per standard deviation."""
        return self._solve_grid(split, np.array([len(split.columns)]), setting_index)[1][0, 0, 0, 1:]

    def _solve_grid(self, split: Split, sizes: np.ndarray, setting_index: int | None) -> Fits:
        from .svm import fit_svms

        axes = zip(*self._select_settings(setting_index), strict=True)
        penalties, balanced = (np.array([*dict.fromkeys(values)]) for values in axes)
        return fit_svms(split.train, split.labels, split.test, sizes, penalties, balanced)


@dataclass(frozen=True)
class Trees(Classifier):
    """A decision tree, or a random forest of `forest_size` trees."""

    forest_size: int | None = None

    def _fit_setting(self, split: Split, setting: str) -> Fits:
        from .trees import compute_vote_margin

        score = compute_vote_margin(
            split.train, split.labels, split.test, setting, self.seed, self.forest_size
        )
        return score, score > 0


@dataclass(frozen=True)
class SklearnModel(Classifier):
    """A user's scikit-learn classifier. It gets the selected, imputed features, unscaled."""

    estimator: Any = None

    def _fit_setting(self, split: Split, setting: str) -> Fits:
        from sklearn.base import clone

        estimator: Any = clone(self.estimator)
        estimator.fit(split.train, split.labels.astype(int))
        predicted = estimator.predict(split.test)
        if hasattr(estimator, "decision_function"):
            return estimator.decision_function(split.test), predicted
        if hasattr(estimator, "predict_proba"):
            return estimator.predict_proba(split.test)[:, 1], predicted
        return predicted, predicted


_SVM_SETTINGS = tuple(SvmSetting(c, balanced) for c in C_GRID for balanced in (False, True))
LINEAR_SVM = LinearSvm("lsvm", "linear SVM", _SVM_SETTINGS, is_fast=True)
RANDOM_FOREST = Trees("rf", "random forest", CRITERIA, forest_size=FOREST_SIZE)
MODELS: dict[str, Classifier] = {
    model.name: model
    for model in (
        NaiveBayes("gnb", "naive Bayes", is_fast=True),
        LINEAR_SVM,
        Trees("dt", "decision tree", CRITERIA),
        RANDOM_FOREST,
    )
}


def get_model_name(model: Any) -> str:
    """Get the name under which a key of `MODELS` or a scikit-learn classifier appears in tables."""
    return model if isinstance(model, str) else type(model).__name__


def check_models(models: Any) -> None:
    """Raise ValueError unless `models` lists distinct keys of `MODELS` or scikit-learn classifiers."""
    if not isinstance(models, tuple | list) or not models:
        raise ValueError(
            f"`models` must be a tuple of at least one of {', '.join(map(repr, MODELS))} "
            f"or a scikit-learn classifier; got {models!r}."
        )
    for model in models:
        if isinstance(model, type) or not hasattr(model, "fit"):
            check_choice("models", model, MODELS)
    names = [get_model_name(model) for model in models]
    if len(set(names)) < len(names):
        raise ValueError(
            f"`models` must have distinct names; got {names}. Subclass an estimator to rename it."
        )


def make_models(models: Iterable[Any], seed: int) -> list[Classifier]:
    """Make seeded classifiers from the entries of `Plan.models`."""
    return [
        replace(MODELS[model], seed=seed) if isinstance(model, str) else _wrap_estimator(model, seed)
        for model in models
    ]


def _wrap_estimator(estimator: Any, seed: int) -> SklearnModel:
    """Wrap a clone of `estimator` in which every unset `random_state` is `seed`."""
    from sklearn.base import clone

    copy: Any = clone(estimator)
    unset = [
        key for key, value in copy.get_params().items() if key.endswith("random_state") and value is None
    ]
    name = get_model_name(estimator)
    return SklearnModel(name, name, estimator=copy.set_params(**dict.fromkeys(unset, seed)))
