import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from turnlens.stats.classifiers.roc import FALSE_POSITIVE_RATES, compute_mean_roc


@pytest.mark.parametrize("level_count", [2, 1000])
def test_the_area_under_the_mean_curve_is_scikit_learns_mean_over_folds(level_count):
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"repeat": 1, "fold": np.repeat(range(5), 23), "label": rng.integers(2, size=115)})
    table["score"] = (
        rng.integers(level_count, size=115) + level_count // 2 * table["label"] + 5000 * table["fold"]
    )
    expected = np.mean([roc_auc_score(rows["label"], rows["score"]) for _, rows in table.groupby("fold")])
    assert np.trapezoid(compute_mean_roc(table), FALSE_POSITIVE_RATES) == pytest.approx(expected, abs=0.005)
