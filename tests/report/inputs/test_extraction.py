import shutil

import pandas as pd
import pytest
from turnlens.extract.problems import InputError, ProblemKind
from turnlens.report.inputs import build_task_labels, extract_study
from turnlens.report.inputs import transcripts as dialogue


def get_child_valence(extraction):
    return extraction.signals.query("role == 'child'")["value"].iloc[0]


def test_an_untimed_study_runs_on_its_norms_and_says_so(lab):
    extraction = extract_study(lab.study)
    assert get_child_valence(extraction) == (0.5 - 0.25) / 2
    assert [problem.kind for problem in extraction.problems] == [ProblemKind.MISSING_TIMES]
    assert extraction.input_hashes[["kind", "files"]].values.tolist() == [
        ["transcripts", 12],
        ["sessions", 1],
        ["norms", 1],
    ]
    written = pd.read_csv(lab.study.results / "signals.csv", dtype={"session": str})
    assert (len(written), written["session"][0]) == (12 * 20, "001")


def test_sessions_without_a_partner_stay_in_the_count(lab):
    (lab.directory / "transcripts/012.txt").rename(lab.directory / "transcripts/012b.txt")
    extraction = extract_study(lab.study)
    labels = build_task_labels(lab.study, extraction.sessions).set_index("session")["label"]
    assert (len(labels), labels["012"]) == (13, 0) and labels["012b"] is pd.NA
    no_transcript, unlisted = extraction.problems[:2]
    assert (no_transcript.line, no_transcript.remedy[:13], unlisted.file) == (13, "Is it `012b`?", "012b.txt")


def test_every_change_of_input_is_seen(lab):
    keys = [extract_study(lab.study).key]
    for name, old, new, expected in [
        ("norms.csv", "0.5", "0.75", 0.25),
        ("transcripts/001.txt", "cat", "toy", 0.375),
        ("study.yml", "tasks:", "backchannels: [dog]\ntasks:", 1),
        ("study.yml", "adult: [Q], child: [A]", "adult: [A], child: [Q]", 1),
        ("sessions.csv", "001,yes", "001,no", 1),
    ]:
        lab.replace_text(name, old, new)
        extraction = extract_study(lab.study)
        assert get_child_valence(extraction) == expected
        assert (
            pd.read_csv(lab.study.results / "signals.csv").query("role == 'child'")["value"].iloc[0]
            == expected
        )
        keys.append(extraction.key)
    assert len(set(keys)) == len(keys)


def test_a_moved_and_retitled_study_is_not_read_again(lab, monkeypatch):
    key = extract_study(lab.study).key
    lab.directory = shutil.move(lab.directory, lab.directory.with_name("moved"))
    lab.add_setting("title: Another")
    (lab.study.results / "turns.csv").unlink()
    monkeypatch.setattr(dialogue, "read_corpus", None)
    assert extract_study(lab.study).key == key
    assert (lab.study.results / "turns.csv").exists()


def test_the_study_may_share_a_directory_with_its_transcripts(lab):
    for file in (lab.directory / "transcripts").iterdir():
        file.rename(lab.directory / file.name)
    lab.add_setting("transcripts: .")
    first, second = extract_study(lab.study), extract_study(lab.study)
    assert first.key == second.key and second.turns["session"].nunique() == 12


def test_errors_come_together_and_nothing_is_written(lab):
    lab.write_interview("001", more="Mother: hello\n")
    lab.replace_text("sessions.csv", "002,", "001,")
    lab.replace_text("study.yml", "norms.csv", "absent.csv")
    with pytest.raises(InputError) as raised:
        extract_study(lab.study)
    assert {p.kind for p in raised.value.problems} == {
        ProblemKind.UNKNOWN_SPEAKER,
        ProblemKind.DUPLICATE_SESSION,
        ProblemKind.MISSING_FILE,
    }
    assert not list(lab.study.results.glob("*.csv"))


def test_speech_cannot_run_as_a_formula(lab):
    lab.write_file("transcripts/013.csv", "speaker,text\nQ,=cat\nA,dog\n")
    extract_study(lab.study)
    assert not pd.read_csv(lab.study.results / "turns.csv")["text"].str.startswith("=").any()


def test_a_copied_transcript_is_an_error_unless_both_share_a_group(lab):
    story = "Q: And then?\nA: we went to the park and my little brother fell off the big red swing at noon\n"
    lab.write_interview("002", more=story)
    lab.write_interview("009", more=story.replace("noon", "night"))
    with pytest.raises(InputError, match="`002` and `009` have the same transcript"):
        extract_study(lab.study)
    sheet = pd.read_csv(lab.study.sessions, dtype=str)
    lab.write_file(
        "sessions.csv", sheet.assign(family=sheet["session"].replace("009", "002")).to_csv(index=False)
    )
    lab.add_setting("group: family")
    assert len(extract_study(lab.study).sessions) == 12


def test_an_unquoted_label_with_a_comma_gives_one_error(lab):
    for path in (lab.directory / "transcripts").iterdir():
        path.write_text(path.read_text().replace("Q:", "Smith, Jo:"))
    lab.replace_text("study.yml", "[Q]", "[Smith, Jo]")
    with pytest.raises(InputError) as raised:
        extract_study(lab.study)
    [problem] = raised.value.problems
    assert (problem.line, problem.remedy) == (1, 'Put it in quotes: `adult: ["Smith, Jo"]`.')


def test_german_needs_its_own_norms_and_gets_no_question_types(lab):
    for path in (lab.directory / "transcripts").iterdir():
        path.write_text("Q: Was ist dann passiert?\nA: Ich habe mit dem Auto gespielt.\n" * 10)
    extraction = extract_study(lab.study)
    assert not extraction.is_english and extraction.turns["question_type"].isna().all()
    lab.replace_text("study.yml", "norms: norms.csv", "")
    with pytest.raises(InputError, match="12 of 12 transcripts are not in English.*German"):
        extract_study(lab.study)


def test_an_unknown_signal_is_reported_at_its_line(lab):
    lab.add_setting("signals: [valance]")
    with pytest.raises(InputError, match="line 4: There is no signal `valance`.*\n.*Did you mean `valence`"):
        extract_study(lab.study)


def test_dataframes_give_the_same_tables_as_files(lab):
    expected = extract_study(lab.study)
    utterances = expected.turns.assign(speaker=expected.turns["role"].map({"adult": "Q", "child": "A"}))
    sessions = expected.sessions.assign(told=expected.sessions["told"] == "yes").set_index("session")
    shutil.rmtree(lab.directory / "transcripts")
    (lab.directory / "sessions.csv").unlink()
    actual = extract_study(lab.study, utterances[["session", "speaker", "text"]], sessions)
    pd.testing.assert_frame_equal(actual.signals, expected.signals)
    pd.testing.assert_frame_equal(actual.sessions, expected.sessions)
