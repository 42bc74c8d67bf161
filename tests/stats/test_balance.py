import numpy as np
import pandas as pd
import pytest
import scipy.stats
from turnlens.stats.balance import check_balance, compute_association_p

RNG = np.random.default_rng(0)
LABELS, CLASSES = np.arange(40) < 15, RNG.choice(["a", "b", "c"], 40)
AGES = RNG.poisson(8, 40) + 2 * LABELS


def test_association_equals_scipys_rank_and_chi_square_tests():
    mann_whitney = scipy.stats.mannwhitneyu(AGES[LABELS], AGES[~LABELS], use_continuity=False)
    assert compute_association_p(AGES, LABELS) == pytest.approx(mann_whitney.pvalue)
    kruskal = scipy.stats.kruskal(*(AGES[name == CLASSES] for name in "abc"))
    assert compute_association_p(AGES, CLASSES) == pytest.approx(kruskal.pvalue)
    chi_square = scipy.stats.chi2_contingency(pd.crosstab(CLASSES, LABELS)).statistic
    assert compute_association_p(CLASSES, LABELS) == pytest.approx(
        scipy.stats.chi2.sf(chi_square * 39 / 40, 2)
    )


def test_balance_drops_missing_values_and_corrects_for_the_columns():
    variables = pd.DataFrame({"age": [1, 2, 3, 7, 8, 9, None], "constant": 1, "absent": np.nan})
    table = check_balance(variables, [0, 0, 0, 1, 1, 1, 0])
    assert table["p"].tolist() == pytest.approx([0.0495, 1, 1], abs=1e-4)
    assert not table["flagged"].any()
    assert table.loc[0, ["auc", "median_positive", "median_negative"]].tolist() == [1, 8, 2]


def test_balance_respects_groups():
    groups, labels = np.arange(20).repeat(2), np.tile([0, 1], 20)
    variables = pd.DataFrame({"age": 10 * groups + labels})
    assert check_balance(variables, labels)["p"].item() > 0.7
    assert check_balance(variables, labels, groups)["p"].item() < 0.01
