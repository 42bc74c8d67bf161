from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from turnlens.extract import simulate as simulator
from turnlens.extract.problems import InputError
from turnlens.extract.readers import read_transcripts
from turnlens.extract.simulate import (
    MODERATE_CORRELATION,
    PLANTED,
    SPEAKERS,
    simulate,
    simulated_signals,
    simulated_utterances,
)
from turnlens.extract.simulate.design import make_session_table
from turnlens.extract.speakers import assign_roles
from turnlens.extract.turns import build_turns


def read_files(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_the_default_study_has_the_published_counts_and_every_session_suits_lag_5():
    utterances, session_table = simulated_utterances()
    counts = session_table.value_counts(["transgression", "disclosure"]).to_dict()
    assert counts == {("yes", "yes"): 40, ("no", "yes"): 2, ("yes", "no"): 109, ("no", "no"): 49}
    assert utterances.query("phase == 'rapport'").groupby("session").size().min() >= 2 * 21
    assert {"", "uh-huh"} <= set(utterances.query("speaker == 'Child'")["text"])
    disclosures = utterances.loc[utterances["text"].str.contains("broke"), ["session", "phase"]]
    assert disclosures.to_numpy().tolist() == [
        [name, "recall"] for name in session_table.query("disclosure == 'yes'")["session"]
    ]


@given(st.integers(1, 500))
def test_other_sizes_keep_the_proportions(sessions):
    session_table = make_session_table(sessions, np.random.default_rng(1))
    assert session_table["session"].nunique() == sessions
    assert (
        abs(len(session_table.query("transgression == 'yes' and disclosure == 'no'")) - 0.545 * sessions) < 1
    )


def test_the_files_hold_the_same_turns_as_the_route_in_memory(tmp_path):
    simulate(tmp_path, seed=3, sessions=12)
    utterances_read, problems = read_transcripts(tmp_path / "transcripts", jobs=1)
    utterances_in_memory, session_table = simulated_utterances(seed=3, sessions=12)
    assert problems == []
    assert len(utterances_read) > len(utterances_in_memory)  # by the backchannels spoken over the child
    from_files, in_memory = (
        build_turns(assign_roles(u, SPEAKERS)[0]).drop(columns="source")
        for u in (utterances_read, utterances_in_memory)
    )
    pd.testing.assert_frame_equal(from_files, in_memory)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "sessions.csv"), session_table)


def test_a_seed_fixes_the_files_and_a_new_run_leaves_nothing_of_the_old(tmp_path):
    simulate(tmp_path / "a", seed=1, sessions=3)
    simulate(tmp_path / "b", seed=2, sessions=5)
    first = next(path for path in read_files(tmp_path / "a") if path.suffix == ".TextGrid")
    assert read_files(tmp_path / "a")[first] != read_files(tmp_path / "b")[first]
    simulate(tmp_path / "b", seed=1, sessions=3)
    assert read_files(tmp_path / "a") == read_files(tmp_path / "b")


@pytest.mark.parametrize("name", ["transcripts/child01.TextGrid", "sessions.csv"])
def test_real_data_is_never_replaced(tmp_path, name):
    (tmp_path / "transcripts").mkdir()
    (tmp_path / name).write_text("session,transgression,disclosure\nchild01,yes,no\n")
    before = read_files(tmp_path)
    with pytest.raises(InputError, match="not simulated data"):
        simulate(tmp_path, sessions=2)
    assert read_files(tmp_path) == before


def test_an_interrupted_run_changes_nothing(tmp_path, monkeypatch):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    simulate(tmp_path, sessions=2)
    before = read_files(tmp_path)
    monkeypatch.setattr(simulator, "write_textgrid", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        simulate(tmp_path, seed=2, sessions=2)
    assert read_files(tmp_path) == before


@pytest.mark.parametrize("setting", [{"sessions": 0}, {"effect": -1}, {"effect": np.nan}, {"seed": -1}])
def test_impossible_settings_are_refused(setting):
    with pytest.raises(InputError, match="Cannot simulate"):
        simulated_utterances(**setting)


@cache
def compute_centered_exchanges(effect):
    """Subtract each session's means from its signals, with a row for each exchange."""
    signals, session_table = simulated_signals(seed=5, effect=effect, sessions=500, predict=False)
    wide = signals.pivot(index=["session", "phase", "exchange"], columns=["role", "signal"], values="value")
    return wide - wide.groupby("session").transform("mean"), session_table.set_index("session")


@pytest.mark.parametrize("effect", [0, 1])
@pytest.mark.parametrize("pair", PLANTED, ids=lambda pair: f"{pair.adult_signal}>{pair.child_signal}")
def test_a_planted_pair_is_coupled_in_its_own_class_alone(pair, effect):
    wide, session_table = compute_centered_exchanges(effect)
    positive = "transgression == 'no' and disclosure == 'no'"
    if pair.task == "disclosure":
        wide, positive = wide.xs("rapport", level="phase"), "transgression == 'yes' and disclosure == 'yes'"
    for label, condition in enumerate(["transgression == 'yes' and disclosure == 'no'", positive]):
        rows = wide.loc[session_table.query(condition).index]
        r = rows["adult", pair.adult_signal].corr(rows["child", pair.child_signal])
        assert r == pytest.approx(effect * MODERATE_CORRELATION * (label == pair.coupled_label), abs=0.06)


def test_lengths_and_questions_do_not_depend_on_the_effect():
    uncoupled, strong = (simulated_utterances(effect=effect, sessions=20)[0] for effect in (0, 3))
    assert uncoupled["text"][::2].tolist() == strong["text"][::2].tolist()
