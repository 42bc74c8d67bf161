import dataclasses

import pytest
from turnlens.report.verification import reference_implementation
from turnlens.report.verification.cross_check import compare_with_reference, run_cross_check


def test_other_software_agrees_and_the_outcome_is_cached(analysis, results, monkeypatch):
    outcome = run_cross_check(analysis, results)
    assert outcome["agrees"].all(), outcome
    assert {"statsmodels", "pingouin", "scikit-learn LinearSVC"} < set(outcome["software"])
    assert {"session slopes", "pooled slopes"} < set(outcome["result"])
    monkeypatch.setattr(reference_implementation, "generate_comparisons", None)
    assert run_cross_check(analysis, results).equals(outcome)


@pytest.mark.parametrize(
    ("changed_columns", "expected"),
    [
        (
            {"coupling_effects": "estimate", "granger": "p", "anova": "omega2", "folds": "auc"},
            {"pooled slopes", "Granger F and p", "effect sizes", "fold scores"},
        ),
        (
            {"couplings": "slope", "anova": "f", "predictions": "score"},
            {"session slopes", "pooled slopes", "ANOVA F and p"}
            | {"naive Bayes scores", "linear SVM scores", "decision tree scores"},
        ),
    ],
)
def test_only_the_changed_results_disagree(analysis, results, changed_columns, expected):
    tables = {
        name: results.tables[name].assign(**{column: results.tables[name][column] + 0.05})
        for name, column in changed_columns.items()
    }
    outcome = compare_with_reference(analysis, dataclasses.replace(results, tables=results.tables | tables))
    assert set(outcome["result"][~outcome["agrees"]]) == expected
