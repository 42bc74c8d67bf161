import pickle
import threading
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from turnlens.extract.problems import InputError
from turnlens.report.storage.cache import load_or_compute
from turnlens.report.storage.checkpoint_store import CheckpointStore
from turnlens.report.storage.csv_writer import write_tables
from turnlens.report.storage.outputs import check_outputs, list_outputs, lock_study, write_outputs
from turnlens.report.storage.retention import delete_outdated_session_data, track_inputs


def write_file(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def list_conflicts(directory, paths):
    with pytest.raises(InputError) as raised:
        write_outputs(directory, dict.fromkeys(paths, b"new"))
    return [problem.file for problem in raised.value.problems]


def test_foreign_and_edited_files_stop_the_whole_write(tmp_path):
    write_outputs(tmp_path, {"results/a.csv": b"old", "_output/report.docx": b"old"})
    write_file(tmp_path / "_output/report.docx", b"edited")
    write_file(tmp_path / "results/anova.csv", b"the lab's")
    paths = ["results/a.csv", "results/anova.csv", "_output/report.docx"]
    assert list_conflicts(tmp_path, paths) == paths[1:]
    assert [(tmp_path / path).read_bytes() for path in paths] == [b"old", b"the lab's", b"edited"]


def test_remove_deletes_only_intact_outputs(tmp_path):
    write_outputs(tmp_path, {f"results/parsed/{name}": b"old" for name in ("kept", "edited", "obsolete")})
    write_file(tmp_path / "results/parsed/edited", b"edited")
    write_file(tmp_path / "results/parsed/transcript", b"words")
    write_outputs(tmp_path, {"results/parsed/kept": b"new"}, remove=["results/parsed/*"])
    contents = {path.name: path.read_bytes() for path in (tmp_path / "results/parsed").iterdir()}
    assert contents == {"kept": b"new", "edited": b"edited", "transcript": b"words"}


def test_files_of_an_interrupted_write_are_still_recognised(tmp_path, monkeypatch):
    paths, replace = ["results/a", "results/b"], Path.replace
    write_outputs(tmp_path, dict.fromkeys(paths, b"old"))

    def interrupt_second_rename(source, target):
        if target.name == "b":
            raise KeyboardInterrupt
        return replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", interrupt_second_rename)
        write_outputs(tmp_path, dict.fromkeys(paths, b"new"))
    write_outputs(tmp_path, dict.fromkeys(paths, b"newer"))
    assert [(tmp_path / path).read_bytes() for path in paths] == [b"newer"] * 2


def test_existing_gitignore_is_kept(tmp_path):
    write_file(tmp_path / "results/.gitignore", b"*.tmp")
    load_or_compute(tmp_path / "results", "stage", "key", lambda: 1)
    assert (tmp_path / "results/.gitignore").read_bytes() == b"*.tmp"


def test_second_run_waits_for_the_lock(tmp_path, capsys):
    second_run = threading.Thread(target=write_outputs, args=(tmp_path, {"results/a": b"second"}))
    with lock_study(tmp_path):
        second_run.start()
        while second_run.is_alive() and "Waiting" not in capsys.readouterr().err:
            second_run.join(0.01)
        write_outputs(tmp_path, {"results/a": b"first"})
    second_run.join()
    assert (tmp_path / "results/a").read_bytes() == b"second"


def write_unrecorded_docx(path, declaration):
    with zipfile.ZipFile(path, "w") as document:
        document.writestr("docProps/custom.xml", "results/.pages/references-8184d18ca6a5.bib")
        document.writestr("word/document.xml", f'<?xml version="1.0" encoding="UTF-8"{declaration}?>')


def test_outputs_of_release_0_1_0_are_recognised_and_other_files_are_not(tmp_path):
    table = b"task,baseline,metric,value\n"
    outputs = {
        "results/baselines.csv": table,
        "results/parsed/1.html": b"<p>These pages quote the transcripts.",
        "_output/report.html": b'<meta content="quarto-1.9.38"><span class="caption-title">',
        "_output/report.pdf": b"/Creator (Typst 0.14.2) startxref",
    }
    foreign_files = {
        "results/anova.csv": b"task,f\nmain,1.5\n",
        "results/parsed/2.html": b"<p>Q: A transcript.",
        "_output/supplement.pdf": b"/Creator (Typst 0.14.2) startxref",
    }
    record = {"results/.cache/analysis-files.pickle": b"key\n" + pickle.dumps([(len(table), 0)])}
    for path, content in (outputs | foreign_files | record).items():
        write_file(tmp_path / path, content)
    write_unrecorded_docx(tmp_path / "_output/report.docx", "")
    write_unrecorded_docx(tmp_path / "_output/supplement.docx", ' standalone="yes"')  # Saved in Word.
    check_outputs(tmp_path, outputs)
    assert set(list_outputs(tmp_path)) == {*outputs, "_output/report.docx"}


@pytest.mark.parametrize("change", [Path.unlink, lambda path: path.write_text("another child")])
def test_words_and_id_are_deleted_with_their_input(tmp_path, change):
    transcript, results = tmp_path / "Quenby.txt", tmp_path / "results"
    transcript.write_text("snorkwibble")
    track_inputs(tmp_path, [transcript])
    turns = pd.DataFrame({"session": ["Quenby"], "text": ["snorkwibble"]})
    write_tables(results, "files", "key", {"turns": turns, "scores": pd.DataFrame({"auc": [0.5]})})
    write_outputs(tmp_path, {"results/parsed/1.html": b"snorkwibble"})
    load_or_compute(results, "draft", "key", lambda: "Quenby")
    CheckpointStore(results, "steps")["key"] = "Quenby"

    def count_matching_files():
        contents = [path.read_bytes() for path in results.rglob("*") if path.is_file()]
        return sum(b"Quenby" in content or b"snorkwibble" in content for content in contents)

    delete_outdated_session_data(tmp_path)
    assert count_matching_files() == 5  # The four above, and the record of inputs.
    change(transcript)
    delete_outdated_session_data(tmp_path)
    assert count_matching_files() == 0
    assert (results / "scores.csv").exists()


def test_table_that_the_study_file_names_is_not_deleted(tmp_path):
    write_outputs(tmp_path, {"results/sessions.csv": b"session,kind\n"})
    (tmp_path / "study.yml").write_text("sessions: results/sessions.csv")
    delete_outdated_session_data(tmp_path)
    assert (tmp_path / "results/sessions.csv").exists()
