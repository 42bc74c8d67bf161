import pandas as pd
import pytest
from turnlens.extract.problems import InputError, ProblemKind
from turnlens.report.inputs import extract_study
from turnlens.report.inputs.covariates import parse_variable
from turnlens.report.inputs.sample_checks import check_task_samples

TOLD = ["yes"] * 6 + ["no"] * 6
AGES = [4, 5, 6, 7, 8, 9] * 2


def write_sheet(lab, **columns):
    table = pd.DataFrame({"session": [f"{number:03}" for number in range(1, 13)], "told": TOLD, **columns})
    lab.write_file("sessions.csv", table.to_csv(index=False))


def get_messages(extraction, kind):
    return [problem.message for problem in extraction.problems if problem.kind == kind]


def test_covariates_are_typed_and_a_missing_value_excludes_its_session(lab):
    write_sheet(lab, age=["4,5", "NA", *AGES[2:]], interviewer=[1, 2, 3] * 4, name="Zed")
    lab.add_setting("covariates: [Age, interviewer]")
    extraction = extract_study(lab.study)
    design = extraction.designs["telling"]
    assert design.sessions.iloc[0].to_dict() == {
        "session": "001",
        "age": 4.5,
        "interviewer": "1",
        "label": True,
    }
    assert (design.predictor, design.covariates) == ("label", ("age", "interviewer"))
    assert design.exclusions[["session", "stage"]].to_numpy().tolist() == [["002", "covariates"]]
    [warning] = [problem for problem in extraction.problems if problem.kind == ProblemKind.MISSING_COVARIATE]
    assert (warning.file, warning.line) == ("sessions.csv", 3)


def test_constant_and_nested_covariates_are_dropped_with_a_warning(lab):
    write_sheet(lab, wave=1, site=list("aab") * 4, interviewer=list("xyz") * 4)
    lab.add_setting("covariates: [wave, site, interviewer]")
    extraction = extract_study(lab.study)
    assert extraction.designs["telling"].covariates == ("interviewer",)
    nested, constant = get_messages(extraction, ProblemKind.UNUSABLE_COVARIATE)
    assert "`site` is determined by" in nested and "`wave` is constant" in constant


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (list("aaabbbcccddd"), "`x` determines the class"),
        (list(range(12)), "`x` determines the class"),
        (list("abcdefghabcd"), "`x` has 8 categories in 12 sessions"),
        ([*AGES[:11], "6 yrs"], "line 13: `6 yrs` in the column `x` is not a number"),
    ],
)
def test_an_unusable_covariate_is_an_error(lab, values, expected):
    write_sheet(lab, x=values)
    lab.add_setting("covariates: x")
    with pytest.raises(InputError, match=expected):
        extract_study(lab.study)


def test_an_omitted_covariate_is_named_and_its_values_are_not_kept(lab):
    write_sheet(lab, child_age=range(60, 72), sex=list("mf") * 6)
    extraction = extract_study(lab.study)
    assert extraction.designs["telling"].omitted_covariates == ("child_age",)
    assert extraction.sessions.columns.tolist() == ["session", "told"]
    assert len(get_messages(extraction, ProblemKind.OMITTED_COVARIATE)) == 1


def test_predictor_and_phase_contrast_tasks(lab):
    write_sheet(lab, age=AGES, diagnosis=[1, 2] * 5 + ["", "."])
    for number in range(1, 8):
        lab.write_interview(f"{number:03}", more="Q: Now the story.\nA: cat\n")
    lab.add_setting("phases: {rapport: [], recall: [now the story]}\ncovariates: age")
    tasks = "  a: {predictor: age}\n  d: {predictor: diagnosis}\n  c: {phase_contrast: [rapport, recall]}\n"
    lab.replace_text("study.yml", "tasks:\n", "tasks:\n" + tasks)
    designs = extract_study(lab.study).designs
    assert (designs["a"].sessions["age"].tolist(), designs["a"].covariates) == (AGES, ())
    assert designs["d"].sessions["diagnosis"].tolist() == ["1", "2"] * 5
    assert (len(designs["c"].sessions), designs["c"].predictor) == (7, None)
    assert set(designs["c"].exclusions["stage"]) == {"transcript"}


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("{predictor: kind}", "These have fewer: `c`"),
        ("{predictor: knd}", "Did you mean `kind`"),
        ("{phase_contrast: [a, b]}", "the phase `a`, which no transcript has"),
        ("{predictor: told, hypotheses: [{adult: valence, child: valense}]}", "Did you mean `valence`"),
    ],
)
def test_a_task_that_cannot_run_is_an_error(lab, task, expected):
    write_sheet(lab, kind=list("aaaaaabbbbbc"))
    lab.replace_text("study.yml", "tasks:\n", f"tasks:\n  other: {task}\n")
    with pytest.raises(InputError, match=expected):
        extract_study(lab.study)


def test_a_study_with_no_tasks_has_one_design_and_needs_no_sheet(lab):
    lab.write_file("study.yml", "speakers: {adult: Q, child: A}\nsignals: word_count")
    (lab.directory / "sessions.csv").unlink()
    [design] = extract_study(lab.study).designs.values()
    assert (len(design.sessions), design.predictor) == (12, None)


def test_missing_covariates_may_not_shrink_a_class_below_five(lab):
    write_sheet(lab, age=["", "", *AGES[2:]])
    lab.add_setting("covariates: age")
    with pytest.raises(InputError, match="a class of `telling` has under 5"):
        extract_study(lab.study)


@pytest.mark.parametrize(("primary_test", "expected"), [("coupling", "warning"), ("classifier", "error")])
def test_short_sessions_stop_only_a_primary_test_that_needs_long_ones(lab, primary_test, expected):
    lab.replace_text("study.yml", "max_lag: 1", f"primary_test: {primary_test}")
    extraction = extract_study(lab.study)
    problems = check_task_samples(lab.study, extraction.sessions, extraction.turns)
    assert {problem.severity for problem in problems if problem.kind == ProblemKind.SMALL_SAMPLE} == {
        expected
    }


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("900 1,200", [900, 1200]),
        ("45,000 1,200,000", [45e3, 1.2e6]),
        ("6 5,250", [6, 5.25]),
        ("120 99,5", [120, 99.5]),
    ],
)
def test_the_column_shows_whether_a_comma_is_a_decimal_mark(cells, expected):
    assert parse_variable(pd.Series(cells.split(), name="x")).tolist() == expected
