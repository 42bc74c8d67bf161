"""When a study's word times are reused, recomputed, corrected or rejected."""

import json
import shutil
import subprocess
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from turnlens.extract.align.store import AlignmentStore
from turnlens.extract.align.types import Alignment, TimedWord
from turnlens.extract.problems import InputError, ProblemKind
from turnlens.extract.words import tokenize_text
from turnlens.report.cli.parser import main
from turnlens.report.inputs import extract_study
from turnlens.report.inputs.alignment import retiming, runner
from turnlens.report.inputs.transcripts import load_transcripts
from turnlens.report.study import load_study

nan = np.nan
TRANSCRIPT = "Q: Tell me what happened.\nA: The dog fell over.\nQ: Did it break?\nA: [nods]\n"
TRANSCRIPT += "Q: Who saw?\nA: Nobody did.\n"
TIMES = [[1, 4.5], [5, 8.5], [9, 11.5], [nan, nan], [12, 13.5], [14, 15.5]]


@pytest.fixture
def study_directory(tmp_path):
    for name in ("transcripts", "audio"):
        (tmp_path / name).mkdir()
    for session in ("01", "02"):
        (tmp_path / "transcripts" / f"{session}.txt").write_text(TRANSCRIPT)
        (tmp_path / "audio" / f"{session}.wav").write_text(session)
    (tmp_path / "study.yml").write_text(
        "title: Test\ntranscripts: transcripts/\naudio: audio/\nspeakers: {adult: [Q], child: [A]}\n"
        "signals: [latency, speaking_rate]\npredict_norms: no\n"
    )
    with joblib.parallel_config(n_jobs=1):
        yield tmp_path


@pytest.fixture
def aligner_calls(monkeypatch):
    """Mock the aligner, so that word n lasts from n to n + 0.5 s, and list its recordings."""
    recording_names = []

    def align_session(index, recording, lines):
        if recording.read_text() == "interrupt":
            raise KeyboardInterrupt
        recording_names.append(recording.stem)
        tokens = [
            (word, line.role, line_index)
            for line_index, line in enumerate(lines)
            for word in tokenize_text(line.text)
        ]
        words = [
            TimedWord(text, start, start + 0.5, role, line_index)
            for start, (text, role, line_index) in enumerate(tokens, 1)
            if text != "unheard"
        ]
        return index, Alignment(words, 30.0, {"adult": 1.0, "child": 0.5})

    monkeypatch.setattr(runner, "_align_session", align_session)
    monkeypatch.setattr(runner, "_EXTRA_PACKAGES", ())
    return recording_names


def run_retiming(study_directory, align=True):
    """Return session 01's times and their source, and the kinds of all problems."""
    study = load_study(study_directory)
    rows, quality, problems = retiming.retime_utterances(study, load_transcripts(study).utterances, align)
    times = rows.loc[rows["session"] == "01", ["start", "end"]].to_numpy()
    return times, quality["source"].iloc[0], [problem.kind for problem in problems]


def replace_text(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def correct_alignment(study_directory):
    replace_text(study_directory / "alignments/01.TextGrid", "= 8.5\n", "= 8.75\n")
    return (study_directory / "alignments/01.TextGrid").read_bytes()


def test_times_reach_the_signals_and_the_quality_table(study_directory, aligner_calls):
    extraction = extract_study(load_study(study_directory))
    np.testing.assert_equal(extraction.turns["latency"][:6].to_numpy(), [nan, 0.5, 0.5, nan, nan, 0.5])
    assert extraction.alignment[:2].to_numpy().tolist() == [
        ["01", "adult", "aligned", 3, 3, 1.0],
        ["01", "child", "aligned", 2, 2, 0.5],
    ]


def test_only_what_changed_is_aligned_again(study_directory, aligner_calls):
    run_retiming(study_directory), run_retiming(study_directory)
    assert aligner_calls == ["01", "02"]
    (study_directory / "audio/02.wav").write_text("03")
    run_retiming(study_directory)
    assert aligner_calls[2:] == ["02"]
    replace_text(study_directory / "transcripts/01.txt", "Tell", "Now tell")
    times, source, kinds = run_retiming(study_directory, align=False)
    assert np.isnan(times).all() and (source, kinds) == ("none", [ProblemKind.NOT_ALIGNED])
    assert run_retiming(study_directory)[0][1].tolist() == [6, 9.5]
    assert aligner_calls[3:] == ["01"]


def test_times_of_an_earlier_aligner_are_used_until_removed(study_directory, aligner_calls):
    (study_directory / "transcripts/01.txt").write_text("Q: Who?\nA: Me.\n")
    shutil.copytree(Path(__file__).parent / "alignments_0.1.0", study_directory / "alignments")
    times, source, kinds = run_retiming(study_directory)
    assert (times.tolist(), source, kinds) == (
        [[1, 1.25], [2, 2.75]],
        "aligned",
        [ProblemKind.OUTDATED_ALIGNMENT],
    )
    assert aligner_calls == ["02"]
    (study_directory / "alignments/01.TextGrid").unlink()
    times, _, kinds = run_retiming(study_directory)
    assert (times.tolist(), kinds) == ([[1, 1.5], [2, 2.5]], [])


def test_interrupted_run_resumes(study_directory, aligner_calls):
    (study_directory / "audio/02.wav").write_text("interrupt")
    with pytest.raises(KeyboardInterrupt):
        run_retiming(study_directory)
    (study_directory / "audio/02.wav").write_text("02")
    run_retiming(study_directory)
    assert aligner_calls == ["01", "02"]


def test_corrections_are_used_and_never_overwritten(study_directory, aligner_calls):
    run_retiming(study_directory)
    corrected = correct_alignment(study_directory)
    times, source, kinds = run_retiming(study_directory)
    assert (times[1].tolist(), source, kinds) == ([5, 8.75], "corrected", [])

    replace_text(study_directory / "transcripts/01.txt", "Q: Tell", "Q: Ready?\nA: Yes.\nQ: Tell")
    times, _, kinds = run_retiming(study_directory)
    np.testing.assert_equal(times[:4], [[nan, nan], [nan, nan], [1, 4.5], [5, 8.75]])
    assert ProblemKind.REMATCHED_CORRECTIONS in kinds

    (study_directory / "audio/01.wav").write_text("another")
    times, _, kinds = run_retiming(study_directory)
    assert np.isnan(times).all() and kinds == [ProblemKind.OUTPUT_CONFLICT]
    (study_directory / "alignments/01.json").unlink()
    assert run_retiming(study_directory)[0][3].tolist() == [5, 8.75]
    assert (study_directory / "alignments/01.TextGrid").read_bytes() == corrected and len(aligner_calls) == 2


def test_correction_made_while_aligning_survives(study_directory, aligner_calls):
    run_retiming(study_directory)
    corrected = correct_alignment(study_directory)
    AlignmentStore(study_directory / "alignments", "01").save_alignment(Alignment([], 30.0, {}), [], "other")
    assert (study_directory / "alignments/01.TextGrid").read_bytes() == corrected


@pytest.mark.parametrize("content", ['{"words": []}', "my notes"])
def test_user_file_with_a_records_name_is_reported_and_unchanged(study_directory, aligner_calls, content):
    user_file = study_directory / "alignments/01.json"
    user_file.parent.mkdir()
    user_file.write_text(content)
    assert run_retiming(study_directory)[2] == [ProblemKind.OUTPUT_CONFLICT] and aligner_calls == ["02"]
    with pytest.raises(InputError, match="01.json"):
        AlignmentStore(user_file.parent, "01").save_alignment(Alignment([], 30.0, {}), [], "other")
    assert user_file.read_text() == content


def test_user_gitignore_is_unchanged(study_directory, aligner_calls):
    run_retiming(study_directory)
    gitignore = study_directory / "alignments/.gitignore"
    assert gitignore.read_text() == "*\n"
    gitignore.write_text("*.wav\n")
    (study_directory / "audio/02.wav").write_text("03")
    run_retiming(study_directory)
    assert aligner_calls == ["01", "02", "02"] and gitignore.read_text() == "*.wav\n"


def test_alignment_of_a_removed_session_is_reported_and_kept(study_directory, aligner_calls):
    run_retiming(study_directory)
    (study_directory / "transcripts/02.txt").unlink()
    assert run_retiming(study_directory)[2] == [ProblemKind.UNUSED_INPUT]
    assert (study_directory / "alignments/02.TextGrid").exists()


def test_mistyped_and_broken_corrections_are_reported(study_directory, aligner_calls):
    run_retiming(study_directory)
    replace_text(study_directory / "alignments/01.TextGrid", '"2: the"', '"the"')
    times, _, kinds = run_retiming(study_directory)
    assert np.isnan(times[1]).all() and ProblemKind.UNUSED_CORRECTIONS in kinds
    replace_text(study_directory / "alignments/01.TextGrid", "child - words", "kid")
    assert run_retiming(study_directory)[2] == [ProblemKind.UNREADABLE_FILE]


@pytest.mark.skipif(not shutil.which("praat"), reason="Praat is not installed")
def test_praat_can_add_an_unaligned_turn(study_directory, aligner_calls):
    replace_text(study_directory / "transcripts/01.txt", "Nobody did.", 'Unheard "unheard" é unheard.')

    def run_praat(*commands):
        grid = study_directory / "alignments/01.TextGrid"
        script = [f'Read from file: "{grid}"', *commands, f'Save as text file: "{grid}"']
        (study_directory / "edit.praat").write_text("\n".join(script))
        return subprocess.check_output(
            ["praat", "--no-pref-files", "--run", study_directory / "edit.praat"], text=True
        )

    assert np.isnan(run_retiming(study_directory)[0][5]).all()
    assert run_praat("Get label of interval: 3, 2").strip() == '6: (child) Unheard "unheard" é unheard.'
    assert run_retiming(study_directory)[1] == "aligned"  # saved again, as UTF-16, but not changed
    blank = ["n = Get interval at time: 2, 16.2", 'Set interval text: 2, n, ""']
    bounds = ["Insert boundary: 2, 20", "Insert boundary: 2, 21.25", "n = Get interval at time: 2, 21"]
    run_praat(*blank, *bounds, 'Set interval text: 2, n, "6:"')
    times, source, kinds = run_retiming(study_directory)
    assert (times[5].tolist(), source, kinds) == ([20, 21.25], "corrected", [])


def test_alignment_is_valid_without_its_recording_until_the_transcript_changes(
    study_directory, aligner_calls
):
    run_retiming(study_directory)
    shutil.rmtree(study_directory / "audio")
    np.testing.assert_equal(run_retiming(study_directory)[0], TIMES)
    replace_text(study_directory / "transcripts/01.txt", "dog", "cat")
    times, source, kinds = run_retiming(study_directory)
    assert np.isnan(times).all() and source == "none" and ProblemKind.MISSING_RECORDING in kinds


def test_sheet_of_phases_applies_to_the_aligned_times(study_directory, aligner_calls):
    (study_directory / "phases.csv").write_text(
        "session,phase,start\n01,rapport,0\n01,recall,9\n02,rapport,0\n02,recall,9\n"
    )
    replace_text(study_directory / "study.yml", "audio:", "phases: phases.csv\naudio:")
    extraction = extract_study(load_study(study_directory))
    assert extraction.turns["phase"][:6].tolist() == 2 * ["rapport"] + 4 * ["recall"]
    assert ProblemKind.PHASE_NOT_FOUND not in [problem.kind for problem in extraction.problems]


def test_imported_times_need_no_aligner(study_directory, aligner_calls):
    tokens = tokenize_text(TRANSCRIPT.replace("Q:", "").replace("A:", "").replace("[nods]", ""))
    words = [
        {"word": word, "case": "success", "start": line_index, "end": line_index + 0.5}
        for line_index, word in enumerate(tokens, 1)
    ]
    (study_directory / "gentle").mkdir()
    (study_directory / "gentle/1.json").write_text(json.dumps({"words": words}))
    replace_text(study_directory / "study.yml", "audio:", "word_times: gentle/\naudio:")
    times, source, _ = run_retiming(study_directory)
    np.testing.assert_equal(times, TIMES)
    assert (source, aligner_calls) == ("imported", ["02"])


def test_missing_extra_gets_the_install_command(study_directory, monkeypatch):
    monkeypatch.setattr(runner, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"Run: pip install .*(\[align\]|pocketsphinx)"):
        extract_study(load_study(study_directory))


def test_any_session_name_maps_to_a_distinct_path_in_the_directory(tmp_path):
    paths = {AlignmentStore(tmp_path, name).textgrid_path for name in ("../a", "a/b", "a%2Fb", "..", "a.b")}
    assert len(paths) == 5 and {path.parent for path in paths} == {tmp_path}


@pytest.fixture
def synthesized_study(study_directory):
    pytest.importorskip("pocketsphinx")
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is not installed")
    text = '<break time="1s"/>'.join(line[3:] for line in TRANSCRIPT.splitlines() if "[" not in line)
    for session, speed in (("01", "140"), ("02", "160")):
        subprocess.check_call(
            ["espeak-ng", "-m", "-ven-us", "-s", speed, "-w", study_directory / f"audio/{session}.wav", text],
        )
    return study_directory


def test_one_bad_recording_does_not_stop_the_rest(synthesized_study, capsys):
    (synthesized_study / "audio/01.wav").write_text("not sound")
    assert main(["align", str(synthesized_study)]) != 0
    printed = capsys.readouterr()
    assert "01.wav: The recording cannot be read" in printed.err
    assert "1 session(s) aligned: 3 of 3 adult and 2 of 2 child turns" in printed.out


def test_dask_workers_give_the_same_files(synthesized_study):
    distributed = pytest.importorskip("distributed")

    def read_alignment_files():
        return {path.name: path.read_bytes() for path in (synthesized_study / "alignments").iterdir()}

    assert main(["extract", str(synthesized_study)]) == 0
    assert (
        pd.read_csv(synthesized_study / "results/turns.csv")["latency"].dropna().between(0.8, 1.8).sum() == 6
    )
    local_files = read_alignment_files()
    shutil.rmtree(synthesized_study / "alignments")
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
        assert main(["align", str(synthesized_study), "--dask", cluster.scheduler_address]) == 0
    assert read_alignment_files() == local_files


def test_sessions_without_aligned_words_or_roles_are_reported(study_directory, aligner_calls):
    (study_directory / "transcripts/01.txt").write_text(
        "Q: Unheard.\nA: Unheard.\nQ: Unheard.\nA: Unheard.\n"
    )
    (study_directory / "transcripts/02.txt").write_text(
        "Mum: Hello.\nDad: Hello.\nMum: Sit down.\nDad: Thanks.\n"
    )
    replace_text(study_directory / "study.yml", "child: [A]", "child: [A], ignore: [Mum, Dad]")
    times, source, kinds = run_retiming(study_directory)
    assert np.isnan(times).all() and (source, kinds) == ("aligned", [ProblemKind.POOR_ALIGNMENT])
