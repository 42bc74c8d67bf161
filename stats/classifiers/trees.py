"""scikit-learn's own trees, grown without its estimators' checks, which cost more than the trees.

The builder is not public, so pyproject.toml pins scikit-learn's minor version. Tests and each
report's audit hold the results to `DecisionTreeClassifier` and `RandomForestClassifier`.
"""

from functools import lru_cache
from importlib import import_module

import numpy as np

_SEED_LIMIT = np.iinfo(np.int32).max


class _SeedReplay:
    """A substitute for each tree's RandomState, from which a splitter draws one number."""

    def __init__(self, seeds: list[int]) -> None:
        self._seeds = iter(seeds)

    def randint(self, low: int, high: int) -> int:
        return next(self._seeds)


@lru_cache(maxsize=64)
def _draw_seeds_and_weights(
    seed: int, rows: int, forest_size: int | None
) -> tuple[list[int], list[np.ndarray]]:
    """Draw each tree's splitter seed and session weights, as scikit-learn does."""
    state = np.random.RandomState
    seeds = state(seed).randint(_SEED_LIMIT, size=forest_size) if forest_size else [seed]
    bootstrap_rows = [
        state(tree_seed).randint(0, rows, rows) if forest_size else np.arange(rows) for tree_seed in seeds
    ]
    weights = [np.bincount(sessions, minlength=rows).astype(float) for sessions in bootstrap_rows]
    return [state(tree_seed).randint(0, _SEED_LIMIT) for tree_seed in seeds], weights


def compute_vote_margin(
    train: np.ndarray,
    labels: np.ndarray,
    test: np.ndarray,
    criterion: str,
    seed: int,
    forest_size: int | None,
) -> np.ndarray:
    """Compute P(positive) - P(negative) for each test row, from one tree if `forest_size` is None."""
    tree_module = import_module("sklearn.tree._classes")
    rows, columns = train.shape
    seeds, weights = _draw_seeds_and_weights(seed, rows, forest_size)
    classes, categories = np.array([2], dtype=np.intp), np.full(columns, -1, dtype=np.intp)
    max_features = max(int(np.sqrt(columns)), 1) if forest_size else columns
    impurity = tree_module.CRITERIA_CLF[criterion](1, classes)
    splitter = tree_module.DENSE_SPLITTERS["best"](impurity, max_features, 1, 0.0, _SeedReplay(seeds), None)
    builder = tree_module.DepthFirstTreeBuilder(splitter, 2, 1, 0.0, _SEED_LIMIT, 0.0)

    train, test = np.asfortranarray(train, dtype=np.float32), test.astype(np.float32)
    target = labels.astype(float)[:, None]
    votes = np.zeros((len(test), 1, 2))
    for weight in weights:
        tree = tree_module.Tree(columns, classes, 1, categories)
        builder.build(tree, train, target, weight, None)
        votes += tree.value.take(tree.apply(test), axis=0)
    return (votes[:, 0, 1] - votes[:, 0, 0]) / len(weights)
