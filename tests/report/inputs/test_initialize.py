import subprocess

import docx
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from turnlens.extract.problems import InputError, ProblemKind
from turnlens.report.inputs.extraction import extract_study, read_inputs
from turnlens.report.inputs.labels import build_task_labels
from turnlens.report.scaffold.initialize import init_study
from turnlens.report.scaffold.task_inference import select_max_lag
from turnlens.report.scaffold.writer import _format_yaml
from turnlens.report.storage.cache import compute_fingerprint
from turnlens.report.study import load_study
from turnlens.report.study.yaml_loader import read_yaml_document


def test_word_files_and_a_workbook_become_a_study_with_no_editing(tmp_path):
    source, workbook = tmp_path / "Lab data", openpyxl.Workbook()
    source.mkdir()
    workbook.active.append(["Read me first"])
    sheet = workbook.create_sheet("Data")
    for row in (["Spring study"], [], ["#", "Child ID", "Sex", "Told?", "Family"]):
        sheet.append(row)
    for number in range(1, 13):
        sheet.append(
            [number, 13 - number, "MF"[number % 2], ["Yes", "N", True, "no "][number % 4], number // 2]
        )
        document = docx.Document()
        document.add_heading("Rapport")
        for line in ["Q: What happened?", "A: It fell."] * 13:
            document.add_paragraph(line)
        document.save(source / f"Interview {number:03}_v{number}.docx")
    workbook.save(source / "Conditions.xlsx")
    before = compute_fingerprint(source)

    init_study(tmp_path / "study", source)
    study = load_study(tmp_path / "study")
    transcripts, sessions, problems = read_inputs(study)
    assert (list(study.tasks), study.max_lag, study.group) == (["told"], 2, "family")
    assert transcripts.phases == ["rapport"]
    assert [problem.kind for problem in transcripts.problems + problems] == [ProblemKind.UNPADDED_IDS]
    assert build_task_labels(study, sessions)["label"].tolist() == [1, 0] * 6
    assert compute_fingerprint(source) == before


def test_one_table_with_unusual_headers(tmp_path):
    rows = [
        (f"c{n}", speaker, text)
        for n in range(3)
        for speaker, text in [("Q", "what is it"), ("A", "a toy car")] * 9
    ]
    pd.DataFrame(rows, columns=["Child", "Voice", "Spoken line"]).to_csv(tmp_path / "all.csv", index=False)
    notes = init_study(tmp_path / "study", tmp_path / "all.csv")
    assert load_study(tmp_path / "study").columns == {
        "session": "child",
        "speaker": "voice",
        "text": "spoken line",
    }
    assert (tmp_path / "study/sessions.csv").read_text() == "session,condition\nc0,\nc1,\nc2,\n"
    assert any(note.startswith("To do") for note in notes)


def test_no_file_of_the_users_is_overwritten(lab):
    with pytest.raises(InputError, match="already holds study.yml"):
        init_study(lab.directory, lab.directory / "transcripts")
    (lab.directory / "study.yml").unlink()
    lab.write_file("introduction.md", "Mine")
    lab.write_file(".gitignore", "*.bak")
    init_study(lab.directory, (lab.directory / "transcripts").rename(lab.directory / "talks"))
    assert (lab.directory / "introduction.md").read_text() == "Mine"
    assert {"*.bak", "/talks", "/sessions.csv", "results/"} <= set(
        (lab.directory / ".gitignore").read_text().split()
    )
    assert list(load_study(lab.directory).tasks) == ["told"]


@pytest.mark.parametrize(("child", "extra_files"), [("A", {"study.yml"}), ("Zelda", set())])
def test_git_sees_nothing_that_names_a_child(lab, child, extra_files):
    (lab.directory / "study.yml").unlink()
    lab.write_file("transcripts/001.txt", f"Q: Which toy?\n{child}: cat\n" * 9)
    init_study(lab.directory, lab.directory / "transcripts")
    for name in (
        "results/turns.csv",
        "Audio files/001.wav",
        "alignments/001.TextGrid",
        "report.generated.qmd",
    ):
        lab.write_file(name, "Zelda")
    subprocess.run(["git", "init", "-q"], cwd=lab.directory, check=True)
    untracked = subprocess.check_output(
        ["git", "ls-files", "-o", "--exclude-standard"], cwd=lab.directory, text=True
    )
    assert (
        set(untracked.split())
        == {".gitignore", "_quarto.yml", "introduction.md", "discussion.md"} | extra_files
    )


def test_a_named_sheet_that_fits_no_transcript_is_refused(lab, tmp_path):
    with pytest.raises(InputError, match="names a transcript"):
        init_study(tmp_path / "new", lab.directory / "transcripts", lab.directory / "norms.csv")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("exchanges", "lag"), [([60] * 10, 5), ([2] * 9 + [21], 5), ([9] + [15] * 9, 3), ([3], 1)]
)
def test_the_lag_keeps_nine_in_ten_of_the_sessions_that_any_lag_keeps(exchanges, lag):
    assert select_max_lag(pd.Series(exchanges)) == lag


@given(st.text("a7é :#,'\"\\{}[]*&!|>-?\n😀", min_size=1).map(str.strip).filter(bool))
def test_any_label_survives_being_written_to_the_study_file(tmp_path_factory, label):
    path = tmp_path_factory.getbasetemp() / "study.yml"
    path.write_text(f"title: {_format_yaml(label)}\nnames: {_format_yaml([label])}\n", encoding="utf-8")
    assert read_yaml_document(path).values == {"title": label, "names": [label]}


def test_one_table_with_its_labels_needs_no_sheet(tmp_path):
    rows = [
        (
            f"c{number}",
            speaker,
            "a toy car",
            ["no", "yes"][number % 2],
            4 + number // 3,
            ["NA", "x"][number < 6],
        )
        for number in range(12)
        for speaker in ["Q", "A"] * 9
    ]
    table = pd.DataFrame(rows, columns=["session", "speaker", "text", "ASD", "Age", "parent_present"])
    table.to_csv(tmp_path / "all.csv", index=False)
    init_study(tmp_path / "study", tmp_path / "all.csv")
    study = load_study(tmp_path / "study")
    assert (study.sessions.resolve(), study.covariates) == (tmp_path / "all.csv", ("age",))
    assert [(name, task.negative_name) for name, task in study.tasks.items()] == [("ASD", "not ASD")]
    _, sessions, problems = read_inputs(study)
    assert not problems and sessions.loc[sessions["session"] == "c3", ["asd", "age"]].to_numpy().tolist() == [
        ["yes", "5"]
    ]

    table.loc[[1, 2], "ASD"] = "yes"
    table.to_csv(tmp_path / "all.csv", index=False)
    [problem] = read_inputs(study)[2]
    assert problem.line == 3 and "more than one value for session `c0`. (2 times" in problem.message


def test_the_sheet_is_written_from_chat_headers(tmp_path):
    (tmp_path / "talk").mkdir()
    for number in range(12):
        header = (
            "@Begin\n@Participants:\tCHI Child, MOT Mother\n@ID:\teng|x|MOT||female|||Mother|||\n"
            f"@ID:\teng|x|CHI|2;{number:02}.|male|{['ASD', 'TYP'][number % 2]}||Child|||\n"
        )
        (tmp_path / f"talk/c{number:02}.cha").write_text(
            header + "*MOT:\twhat is it ?\n*CHI:\ta ball .\n" * 9 + "@End\n"
        )
    init_study(tmp_path / "study", tmp_path / "talk")
    study = load_study(tmp_path / "study")
    assert study.sessions.read_text().splitlines()[:2] == ["session,group,age_months,sex", "c00,ASD,24,male"]
    assert (study.tasks["group"].positive, study.roles.adult) == ({"group": ("ASD",)}, "parent")

    pd.read_csv(study.sessions)[["session", "group"]].to_csv(study.sessions, index=False)
    covariates = extract_study(study.model_copy(update={"signals": ("word_count",)})).covariates
    assert covariates["age_months"].tolist() == list(range(24, 36))


def test_a_covariate_that_determines_the_class_is_not_drafted(lab):
    (lab.directory / "study.yml").unlink()
    rows = [f"{number:03},{number <= 6},{'AB'[number <= 6]},{'mf'[number % 2]}\n" for number in range(1, 13)]
    lab.write_file("sessions.csv", "session,told,interviewer,sex\n" + "".join(rows))
    init_study(lab.directory, lab.directory / "transcripts")
    assert lab.study.covariates == ("sex",)
