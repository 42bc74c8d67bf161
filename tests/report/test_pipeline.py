import re

import joblib
import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier
from turnlens.extract.problems import InputError
from turnlens.report.pipeline import analyze, make_plan, stages
from turnlens.report.pipeline.session_codes import assign_session_codes, find_withheld_sessions
from turnlens.report.pipeline.session_features import make_variable_names
from turnlens.report.storage.checkpoint_store import CheckpointStore
from turnlens.report.study import load_study
from turnlens.stats import compare_couplings

SETTINGS = {
    "transcripts": "talk.csv",
    "norms": "norms.csv",
    "speakers": {"adult": "Q", "child": "A"},
    "tasks": {"t": {"positive": {"told": "yes"}, "negative": {"told": "no"}}},
    "max_lag": 1,
    "models": ["gnb"],
    "repeats": 1,
    "permutations": 9,
}


def write_study(directory, format_id="{:03}".format, **settings):
    """Write 14 sessions of 12 exchanges of random words."""
    rng, words = np.random.default_rng(0), ["cat", "dog", "tree", "ball", "rain"]
    utterances = [
        (format_id(number), speaker, " ".join(rng.choice(words, rng.integers(1, 5))))
        for number in range(14)
        for speaker in "QA" * 12
    ]
    tables = {
        "talk": pd.DataFrame(utterances, columns=["session", "speaker", "text"]),
        "sessions": pd.DataFrame(
            {"session": map(format_id, range(14)), "told": ["yes", "no"] * 7, "Score (raw)": range(14)}
        ),
        "norms": pd.DataFrame({"word": words, "valence": np.linspace(-1, 1, 5)}),
    }
    for name, table in tables.items():
        table.to_csv(directory / f"{name}.csv", index=False)
    (directory / "study.yml").write_text(yaml.safe_dump(SETTINGS | settings))
    return load_study(directory)


@pytest.fixture(autouse=True)
def stage_calls(monkeypatch):
    """A list that grows by one each time that an analysis is computed, and not read from the cache."""
    calls, run_stages = [], stages.run_stages
    monkeypatch.setattr(stages, "run_stages", lambda *args: calls.append(1) or run_stages(*args))
    with joblib.parallel_config(n_jobs=1):
        yield calls


def test_wording_reuses_the_cache_but_a_setting_or_a_label_does_not(tmp_path, stage_calls):
    first = analyze(write_study(tmp_path))
    task = SETTINGS["tasks"]["t"] | {"question": "Who tells?", "positive_name": "telling"}
    analyze(write_study(tmp_path, title="Another title", tasks={"t": task}))
    assert len(stage_calls) == 1
    study = write_study(tmp_path, useful_slope=0.3)
    assert analyze(study).tables["coupling_test"]["useful_slope"].item() == 0.3
    sheet = tmp_path / "sessions.csv"
    sheet.write_text(sheet.read_text().replace("000,yes", "000,no"))
    assert analyze(study).tables["classifier_test"]["n_positive"].item() == 6
    assert "With 9 permutations, no test can reach p = 0.05." in first.warnings


def test_deleted_table_is_written_again_and_an_edited_one_is_kept(tmp_path):
    study = write_study(tmp_path)
    analyze(study)
    path = study.results / "granger.csv"
    expected = path.read_text()
    path.unlink()
    analyze(study)
    assert path.read_text() == expected and "t,007,valence,valence,1," in expected
    path.write_text("edited")
    with pytest.raises(InputError, match="granger.csv"):
        analyze(study)
    assert path.read_text() == "edited"


def test_renaming_the_sessions_changes_no_result(tmp_path):
    first = analyze(write_study(tmp_path)).tables
    renamed = analyze(write_study(tmp_path, format_id=lambda number: f"child {99 - number}")).tables
    for name in ("scores", "coupling_effects", "participants", "class_productivity"):
        pd.testing.assert_frame_equal(first[name], renamed[name])


def test_users_classifier_is_never_served_from_the_cache(tmp_path, stage_calls):
    study = write_study(tmp_path)
    for _ in range(2):
        tables = analyze(study, models=(DummyClassifier(),)).tables
    assert len(stage_calls) == 2
    assert tables["classifier_test"]["auc"].item() == 0.5


def test_unknown_change_names_the_choices(tmp_path):
    with pytest.raises(ValueError, match="'max_lag'.*'maxlag'"):
        analyze(write_study(tmp_path), maxlag=2)


def test_draft_drops_trees_and_permutations_but_keeps_the_coupling_test(tmp_path):
    study = write_study(tmp_path, models=["gnb", "rf"], permuted_models=["gnb", "rf"], permutations=199)
    analysis = analyze(study, quick=True)
    assert (analysis.plan.models, analysis.plan.permutations) == (("gnb",), 39)
    sessions = analysis.tables["sessions"].assign(told=lambda table: table["told"] == "yes")
    expected = compare_couplings(analysis.extraction.signals, sessions, "told", resample_count=199)
    assert analysis.tables["primary"].to_numpy().tolist() == [["t", "coupling", expected.p, expected.verdict]]


def test_draft_keeps_a_users_classifier(tmp_path):
    models = ("gnb", "rf", DummyClassifier())
    plan = make_plan(write_study(tmp_path), quick=True, models=models, permuted_models=models)
    assert (plan.models, plan.permuted_model_names) == (models[::2], ("gnb", "DummyClassifier"))


def test_classifier_is_primary_only_for_two_class_tasks(tmp_path):
    tasks = SETTINGS["tasks"] | {"u": {"predictor": "score (raw)"}}
    tables = analyze(write_study(tmp_path, tasks=tasks, primary_test="classifier", permutations=19)).tables
    assert tables["primary"]["test"].tolist() == ["classifier", "coupling"]
    assert tables["primary"]["p"].tolist() == [
        tables["classifier_test"]["p"][0],
        tables["coupling_test"]["p"][1],
    ]


def test_study_without_tasks_has_mean_couplings_and_a_description(tmp_path):
    tables = analyze(write_study(tmp_path, tasks={})).tables
    assert "scores" not in tables
    assert set(tables["coupling_effects"]["term"]) == {"mean"}
    assert tables["participants"].query("variable == 'exchanges'")["mean"].item() == 12


def test_session_features_match_the_long_tables(tmp_path):
    analysis = analyze(write_study(tmp_path, covariates=["score (raw)"]))
    row = pd.read_csv(tmp_path / "results/session_features.csv", dtype={"session": str}).set_index("session")
    row, tables = row.loc["007"], analysis.tables
    slopes = tables["couplings"].query("session == '007' and lag == 1").set_index("direction")["slope"]
    answers = analysis.extraction.turns.query("session == '007' and role == 'child'")
    assert row[["told", "score_raw", "exchanges", "dont_know_answers"]].tolist() == ["no", 7, 12, 0]
    assert row["words_per_answer"] == pytest.approx(answers["words"].mean())
    assert row["t_slope_valence_to_valence"] == pytest.approx(slopes["adult_to_child"])
    assert row["t_reverse_valence_to_valence"] == pytest.approx(slopes["child_to_adult"])
    assert row["t_f1_valence_to_valence"] == pytest.approx(
        tables["granger"].query("session == '007'")["f"].item()
    )


@given(st.lists(st.sampled_from(["by", "x", "X", "é", "1", "a" * 70, "a" * 71, "", "中", "x 2"]) | st.text()))
def test_variable_names_are_distinct_and_valid_in_spss_and_r(labels):
    names = make_variable_names(labels)
    assert len(set(names)) == len(labels)
    assert all(re.fullmatch(r"[a-z]([a-z0-9_]{0,62}[a-z0-9])?", name) and name != "by" for name in names)


def test_class_of_an_excluded_session_does_not_follow_from_the_participants_table(tmp_path):
    study = write_study(tmp_path)
    utterances = pd.read_csv(tmp_path / "talk.csv", dtype=str).iloc[10:]  # leaves session 000 seven exchanges
    analysis = analyze(study, utterances=utterances)
    assert analysis.withheld_sessions == {"000"}
    sizes = analysis.tables["participants"].query("variable.isna()").set_index("level")["session_count"]
    assert sizes.to_dict() == {"False": 7, "True": 6} and len(analysis.tables["samples"]) == 13


@pytest.mark.parametrize(
    ("excluded", "expected"), [("a", "a"), ("ab", "ab"), ("az", ""), ("abcde", ""), ("", "")]
)
def test_only_a_few_excluded_sessions_of_one_class_are_withheld(excluded, expected):
    samples = pd.DataFrame({"task": "t", "session": list("abcdefxyz"), "level": [1] * 6 + [0] * 3})
    samples["stage"] = samples["session"].map(dict.fromkeys(excluded, "length"))
    assert find_withheld_sessions(samples) == set(expected)


def test_session_that_lacks_a_covariate_keeps_its_class_in_the_flow(tmp_path):
    study = write_study(tmp_path, covariates=["score (raw)"])
    sessions = pd.read_csv(tmp_path / "sessions.csv", dtype=str)
    sessions.loc[:1, "Score (raw)"] = ""
    samples = analyze(study, sessions=sessions).tables["coupling_samples"].dropna(subset="stage")
    assert samples[["session", "level"]].to_numpy().tolist() == [["000", "True"], ["001", "False"]]


def test_codes_hide_the_order_of_the_ids_and_never_equal_one():
    ids = [f"anon-{number:02}" for number in range(1, 41)]
    turns = pd.DataFrame({"session": ids[:-1], "words": range(39)})
    codes = assign_session_codes(turns, ids)
    assert sorted(codes) == ids and list(codes) != ids
    assert len(set(codes.values()) - set(ids)) == 40


def test_checkpoint_persists_and_a_damaged_one_is_ignored(tmp_path):
    CheckpointStore(tmp_path, "steps")["a"] = [1]
    assert CheckpointStore(tmp_path, "steps").get("a") == [1]
    next((tmp_path / ".cache" / "steps").iterdir()).write_bytes(b"")
    assert CheckpointStore(tmp_path, "steps").get("a") is None
