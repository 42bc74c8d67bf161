import pandas as pd
import pytest
from turnlens.extract.problems import ProblemKind
from turnlens.report.inputs.labels import build_task_labels, check_labels
from turnlens.report.inputs.session_table import normalize_values, read_session_table


@pytest.mark.parametrize(
    ("observed", "accepted", "expected"),
    [
        (
            ["Yes", "yes ", "TRUE", "Y", "1", "1.0", "False", "n", "0", ""],
            ["yes", "no"],
            ["yes"] * 6 + ["no"] * 3 + [""],
        ),
        (["TRUE", "no"], ["1", "0"], ["1", "0"]),
        (["1", "2"], ["yes", "no"], ["1", "2"]),
        (["007", "7", "na", "NA"], ["007", "NA"], ["007", "7", "NA", "NA"]),
        (["N", "no", "P"], ["N", "P"], ["N", "no", "P"]),
        (["smith", "Smith", "Smith "], [], ["Smith"] * 3),
    ],
)
def test_values_match_however_they_are_typed(observed, accepted, expected):
    assert normalize_values(pd.Series(observed), accepted).tolist() == expected


def test_a_sheet_as_people_save_it_gives_only_the_used_columns(lab):
    lab.write_file(
        "sessions.csv", "Spring study\n\nName;Session;TOLD\nZed;007;Yes\n;;\nYan;NA;FALSE\n;Total;2\n"
    )
    sheet, problems = read_session_table(lab.study)
    assert sheet.to_dict("index") == {
        4: {"session": "007", "told": "yes"},
        6: {"session": "NA", "told": "no"},
    }
    assert not problems


@pytest.mark.parametrize(
    ("new", "kind", "severity"),
    [
        ("002,yse", ProblemKind.INVALID_VALUE, "error"),
        ("002,withdrew", ProblemKind.UNUSED_CONDITION, "warning"),
        ("002,", ProblemKind.UNUSED_CONDITION, "warning"),
        ("001,no", ProblemKind.DUPLICATE_SESSION, "error"),
        (",no", ProblemKind.UNMATCHED_SESSION, "warning"),
    ],
)
def test_a_faulty_row_is_named_by_its_line(lab, new, kind, severity):
    lab.replace_text("sessions.csv", "002,yes", new)
    [problem] = read_session_table(lab.study)[1]
    assert (problem.kind, problem.severity, problem.file, problem.line) == (kind, severity, "sessions.csv", 3)


@pytest.mark.parametrize(("new", "expected"), [("{tolt: yes}", "told"), ("{told: yess}", "yes")])
def test_a_misspelling_in_a_condition_points_at_the_study_file(lab, new, expected):
    lab.replace_text("study.yml", "{told: yes}", new)
    [problem] = read_session_table(lab.study)[1]
    assert (problem.file, problem.line, problem.remedy) == ("study.yml", 6, f"Did you mean `{expected}`?")


def test_a_class_needs_every_column_and_any_listed_value(lab):
    lab.replace_text("study.yml", "{told: yes}", "{told: yes, age: [4, 5]}")
    sessions = pd.DataFrame(
        {"session": list("abcd"), "told": ["yes", "yes", "yes", "no"], "age": list("4564")}
    )
    labels = build_task_labels(lab.study, sessions)
    assert labels["label"].tolist() == [1, 1, pd.NA, 0]
    assert labels["group"].tolist() == list("abcd")


def test_two_versions_in_one_workbook_are_not_chosen_between(lab):
    with pd.ExcelWriter(lab.directory / "sheet.xlsx") as workbook:
        for name in ("old", "final"):
            pd.DataFrame({"session": ["001", "002"], "told": ["yes", "no"]}).to_excel(
                workbook, sheet_name=name
            )
    lab.add_setting("sessions: sheet.xlsx")
    sheet, [problem] = read_session_table(lab.study)
    assert sheet is None and "`old`, `final`" in problem.message


@pytest.mark.parametrize(
    "text",
    [
        "StartDate,EndDate,session,told\nStart Date,End Date,Participant ID,Did "
        "they tell?\n1,1,001,yes\n1,1,002,no\n",
        'session,told\nID,Told?\n"{""ImportId"":""Q1""}","{""ImportId"":""Q2""}"\n001,yes\n002,no\n',
        "Status,Progress,session,told\nSurvey Preview,9,001,no\nIP Address,9,001,yes\nIP Address,9,002,no\n",
        "session,told\nOpen-Ended Response,Response\n001,yes\n002,no\nExported on 3 May by the lab,\n",
        "session,redcap_event_name,told\n001,intake,\n001,visit,yes\n002,intake,no\n002,visit,\n",
    ],
)
def test_rows_that_an_export_adds_are_not_sessions(lab, text):
    lab.write_file("sessions.csv", text)
    sheet, problems = read_session_table(lab.study)
    assert (sheet.to_numpy().tolist(), problems) == ([["001", "yes"], ["002", "no"]], [])


def test_a_missing_value_code_is_no_group(lab):
    lab.write_file("sessions.csv", "session,told,family\n001,yes,NA\n002,no,-99\n003,no,7\n")
    lab.add_setting("group: family")
    [problem] = check_labels(lab.study, read_session_table(lab.study)[0])
    assert problem.message.endswith("(2 times in this file: lines 2, 3.)")


def test_an_id_on_many_rows_is_reported_once(lab):
    lab.write_file("sessions.csv", "session,told\n" + "1,yes\n2.0,no\n2,no\n" * 20)
    [problem] = read_session_table(lab.study)[1]
    assert "58 times" in problem.message
