import numpy as np
import pandas as pd
import pytest
from turnlens.stats import Plan, estimate_session_slopes, evaluate, make_example_tables, measure


@pytest.fixture
def run_measure(long_table):
    """s0 and s1 have 9 exchanges of rapport and 3 of recall; s2 has 8; s3 is in neither class."""

    def run_with_settings(**settings):
        ramp = [[np.arange(12)], [np.arange(12) ** 2]]
        signals = long_table(ramp, ramp, np.ones((2, 1, 8)), ramp)
        signals["phase"] = np.where(signals["exchange"] <= 9, "rapport", "recall")
        signals["rated_words"] = (signals["value"] != 0).astype(int)
        turns = signals.assign(words=np.where(signals["role"] == "adult", 2, 5))
        sessions = ["s1", "s0", "s2", "s3", "absent"]
        labels = pd.DataFrame({"task": "t", "session": sessions, "label": [1, 0, 1, None, 0], "group": 1})
        return measure(signals, turns, labels, {"t": ["rapport"]}, Plan(max_lag=1, **settings))

    return run_with_settings


def test_every_session_is_analysed_or_listed(run_measure):
    tables = run_measure()
    assert tables["samples"]["session"].tolist() == ["s1", "s0"]
    stages = tables["exclusions"].set_index("session")["stage"].to_dict()
    assert stages == {"s2": "length", "s3": "conditions", "absent": "transcript"}
    assert set(tables["granger"]["session"]) == set(tables["features"]["session"]) == {"s0", "s1"}


def test_static_and_length_features_by_hand(run_measure):
    values = (
        run_measure()["features"]
        .query("session == 's0' and features != 'static-nonempty'")
        .set_index("feature")["value"]
        .to_dict()
    )
    assert values == {"adult:a": 4, "child:a": 204 / 9, "exchanges": 9, "adult_words": 18, "child_words": 45}


def test_empty_turns_can_be_gaps(run_measure):
    counts = ["turns", "missing", "filled", "empty"]
    assert run_measure()["gaps"].loc[0, counts].tolist() == [9, 0, 0, 1]
    tables = run_measure(empty_turns="missing")
    assert tables["gaps"].loc[0, counts].tolist() == [9, 1, 1, 1]
    assert tables["features"]["value"][0] == 4.5


def test_nonempty_means_and_empty_shares_by_hand(run_measure):
    tables = run_measure()
    means = tables["features"].query("session == 's0' and features == 'static-nonempty'")
    assert means.set_index("feature")["value"].to_dict() == {"adult:a": 4.5, "child:a": 204 / 8}
    summaries = tables["session_summaries"].set_index("session")
    assert summaries["analyzed"].to_dict() == {"s1": True, "s0": True, "s2": False, "absent": False}
    assert summaries["child_words"].tolist() == [45, 45, 40, 0]
    assert summaries.loc["s0", "child_empty_share"] == 1 / 9


def test_signed_features_are_the_lag_one_slopes_from_adult_to_child():
    signals, turns, labels = make_example_tables()
    couplings = estimate_session_slopes(signals).assign(task="example")
    plan = Plan(max_lag=1, models=("gnb",), permutations=0, repeats=1)
    tables = measure(signals, turns, labels, {}, plan, couplings)
    signed = tables["features"].query("features == 'signed' and session == 's3'").set_index("feature")
    expected = couplings.query("session == 's3' and direction == 'adult_to_child' and lag == 1")
    expected = expected.set_index(["adult_signal", "child_signal"])["slope"]
    assert len(signed) == 4 and signed.loc["valence>latency", "value"] == expected["valence", "latency"]
    scores = evaluate(tables, plan)["scores"].query("features == 'signed' and metric == 'auc'")
    assert scores["protocol"].item() == "nested" and scores["estimate"].item() > 0.9
