import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from turnlens.stats import (
    Plan,
    anova,
    baselines,
    check_rivals,
    evaluate,
    granger,
    make_example_tables,
    measure,
)

SIGNALS, TURNS, LABELS = make_example_tables()
PHASED = SIGNALS.assign(phase="recall")
FEATURES = pd.DataFrame({"x": [1, 2, 3, 4]})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pairing": "Answered"}, "`pairing` must be one of 'answered', 'previous'; got 'Answered'."),
        ({"log_f": "no"}, "`log_f` must be True or False; got 'no'."),
        ({"empty_turns": None}, "`empty_turns` must be one of 'zero', 'missing'; got None."),
        ({"max_lag": 2.5}, "`max_lag` must be an integer of at least 1 and at most 20; got 2.5."),
        ({"repeats": True}, "`repeats` must be an integer of at least 1 and at most 100; got True."),
        ({"weight_draws": -1}, "`weight_draws` must be an integer of at least 0"),
        (
            {"useful_auc": np.nan},
            "`useful_auc` must be a finite number of at least 0.5 and at most 1; got nan.",
        ),
        ({"models": ("svm",)}, "`models` must be one of 'gnb', 'lsvm', 'dt', 'rf'; got 'svm'."),
        ({"models": "gnb"}, "or a scikit-learn classifier; got 'gnb'."),
        ({"models": (LogisticRegression,)}, "got <class"),
        ({"models": ("gnb", "gnb")}, "`models` must have distinct names; got ['gnb', 'gnb']."),
        (
            {"models": ("gnb",), "permuted_models": ("dt",)},
            "`permuted_models` must be one of 'gnb'; got 'dt'.",
        ),
        ({"permuted_models": "gnb"}, "`permuted_models` must be a tuple or None; got 'gnb'."),
    ],
)
def test_plan_names_the_setting_the_choices_and_the_value(settings, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        Plan(**settings)


def test_plan_accepts_numpy_scalars():
    assert Plan(max_lag=np.int64(3), log_f=np.True_) == Plan(max_lag=3, log_f=True)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (granger, (SIGNALS, 0), "`max_lag` must be an integer of at least 1 and at most 20; got 0."),
        (granger, ("signals.csv",), "`signals` must be a DataFrame with the columns session, exchange"),
        (anova, (FEATURES, [0, 1, 2, 1]), "`labels` must be 1 (positive) or 0 (negative); got 2."),
        (anova, (FEATURES, [0, 1, 0]), "`labels` must have a value for each of the 4 rows; got 3."),
        (anova, (FEATURES, [0, 1, 0, 1], ["a", None, "b", "c"]), "got 4 values, 1 of them missing."),
        (
            baselines,
            (9, 9, 54),
            "`human_accuracy` must be a finite number of at least 0 and at most 1; got 54.",
        ),
        (baselines, (9, 9, (0.5, 2)), "got 2.0."),
        (measure, (SIGNALS, TURNS, LABELS, {}, {"max_lag": 1}), "`plan` must be a turnlens.stats.Plan"),
        (
            measure,
            (PHASED, TURNS, LABELS, {"Example": ["recall"]}, Plan()),
            "one of 'example'; got 'Example'.",
        ),
        (
            measure,
            (PHASED, TURNS, LABELS, {"example": "recall"}, Plan()),
            "a list of phases or None; got 'recall'.",
        ),
        (check_rivals, (PHASED, LABELS, {"example": ["Recall"]}, Plan()), "one of 'recall'; got 'Recall'."),
        (measure, (SIGNALS, TURNS, LABELS.iloc[[0, 0]], {}, Plan()), "got two for 'example', 's0'."),
        (evaluate, ({}, Plan()), "`tables['samples']` must be a DataFrame"),
    ],
)
def test_public_functions_name_the_invalid_argument(function, arguments, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        function(*arguments)


def test_evaluate_rejects_a_human_accuracy_for_an_unknown_task(small_study, small_plan):
    with pytest.raises(ValueError, match="`human_accuracy` must be one of 't'; got 'T'"):
        evaluate(small_study[1], small_plan, {"T": 0.54})
