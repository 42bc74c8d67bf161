"""The record of a study's settings, its documents, and the departures that a later report lists."""

import shutil
import zipfile
from types import SimpleNamespace

import pytest
import yaml
from turnlens.extract.problems import InputError
from turnlens.report.document.jinja_environment import create_environment
from turnlens.report.render import preregistration
from turnlens.report.render.preregistration import build_preregistration_page, preregister_study
from turnlens.report.results.departures import Departure, compare_with_preregistration
from turnlens.report.study import load_study
from turnlens.report.study.preregistration import format_preregistration, load_preregistration

SETTINGS = """\
title: 'Recall {{< env HOME >}} <b>@study</b>'
signals: [valence, imageability, latency]
covariates: [age, interviewer]
planned_sample_size: 120
phases: {rapport: hello Zoe, recall: tell me why}
audio: recordings/
tasks:
  truth-telling:
    positive: {transgression: no, room: 007}
    negative: {transgression: [yes, unsure]}
    human_accuracy: [0.6, 0.4]
    hypotheses: [{adult: valence, child: imageability, expected: negative}]
  change: {phase_contrast: [rapport, recall]}
  diagnosis: {predictor: diagnosis}
"""


def write_study(directory, text=SETTINGS):
    (directory / "study.yml").write_text(text, encoding="utf-8")
    return load_study(directory)


@pytest.fixture
def record_path(tmp_path):
    path = tmp_path / "preregistration.yml"
    path.write_text(format_preregistration(write_study(tmp_path)), encoding="utf-8")
    return path


@pytest.fixture
def mock_quarto(monkeypatch):
    def typeset_pages(directory, pages):
        return {f"preregistration.{suffix}": pages["preregistration"].encode() for suffix in ("html", "docx")}

    monkeypatch.setattr(preregistration, "typeset_pages", typeset_pages)


def compare_edited_study(directory, old, new, session_count=120):
    assert old in SETTINGS
    return compare_with_preregistration(write_study(directory, SETTINGS.replace(old, new)), session_count)


def render_departures(directory, comparison):
    template = create_environment(directory).get_template("report/preregistration.md")
    return template.render(study=SimpleNamespace(preregistration=comparison)).replace("\\", "")


@pytest.mark.skipif(not shutil.which("quarto"), reason="Quarto is not installed")
def test_documents_need_only_the_study_file(tmp_path):
    paths, problems = preregister_study(write_study(tmp_path))
    assert [path.name for path in paths] == [f"preregistration.{end}" for end in ("html", "docx", "yml")]
    assert problems == []
    with zipfile.ZipFile(paths[1]) as archive:
        documents = [paths[0].read_text(encoding="utf-8"), archive.read("word/document.xml").decode()]
    for text in documents:
        for heading in ("Hypotheses", "Measures", "Exclusions", "Primary test", "Covariates", "Sample size"):
            assert f">{heading}<" in text
        assert "120 sessions" in text and "env HOME" in text and "<b>" not in text and "Zoe" not in text


def test_existing_record_is_kept_and_described(tmp_path, record_path, mock_quarto):
    record = record_path.read_bytes()
    paths, (warning,) = preregister_study(write_study(tmp_path, SETTINGS.replace("120", "60")))
    assert record_path.read_bytes() == record
    assert "120 sessions" in paths[0].read_text(encoding="utf-8")
    assert "`planned_sample_size`" in warning.message


def test_user_document_is_not_overwritten_and_nothing_is_recorded(tmp_path, mock_quarto):
    (tmp_path / "_output").mkdir()
    (tmp_path / "_output/preregistration.docx").write_text("mine")
    with pytest.raises(InputError, match="preregistration.docx"):
        preregister_study(write_study(tmp_path))
    assert (tmp_path / "_output/preregistration.docx").read_text() == "mine"
    assert not (tmp_path / "preregistration.yml").exists()


@pytest.mark.parametrize(("old", "new"), [("adult: valence", "adult: valance"), ("latency]", "valance]")])
def test_misspelled_signal_is_not_recorded(tmp_path, old, new):
    with pytest.raises(InputError, match="`valance`"):
        preregister_study(write_study(tmp_path, SETTINGS.replace(old, new)))
    assert not (tmp_path / "preregistration.yml").exists()


@pytest.mark.parametrize(
    ("extra_settings", "expected"),
    [
        ("", "child’s imageability with the interviewer’s valence is negative"),
        ("", "the slope in recall less the slope in rapport"),
        ("max_lag: 2", "fewer than 12 exchanges"),
        ("primary_test: classifier", "For truth-telling, the test is that of the classifiers"),
        ("primary_test: classifier", "For change and diagnosis, the test is that of the coupling model"),
        ("simulated: yes", "Simulated data"),
    ],
)
def test_page_states_the_settings(tmp_path, extra_settings, expected):
    study = write_study(tmp_path, SETTINGS + extra_settings)
    (tmp_path / "preregistration.yml").write_text(format_preregistration(study), encoding="utf-8")
    assert expected in build_preregistration_page(load_preregistration(study)).replace("\\", "")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Recall", "Another title"),
        ("[age, interviewer]", "[Interviewer, age]"),
        ("[yes, unsure]", "[Unsure, yes]"),
        ("recordings/", "/elsewhere\ntranscripts: wave2/\nmax_lag: 5"),
        ("    positive:", "    question: Why?\n    positive:"),
    ],
)
def test_equivalent_settings_are_no_departure(tmp_path, record_path, old, new):
    comparison = compare_edited_study(tmp_path, old, new)
    assert comparison == ([], [], [], [])
    assert "no departures" in render_departures(tmp_path, comparison)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("audio:", "max_lag: 2\naudio:", Departure("max_lag", "5", "2")),
        ("[age, interviewer]", "[age]", Departure("covariates", "age, interviewer", "age")),
        ("audio: recordings/", "", Departure("audio", "yes", "not set")),
        ("hello Zoe", "hello Max", Departure("phases", "set by the authors", "set by the authors")),
        (
            "[rapport, recall]",
            "[recall, rapport]",
            Departure("phase_contrast", "rapport, recall", "recall, rapport", "change"),
        ),
        (
            "expected: negative",
            "expected: positive",
            Departure(
                "hypotheses",
                "valence → imageability (negative)",
                "valence → imageability (positive)",
                "truth-telling",
            ),
        ),
    ],
)
def test_changed_setting_is_a_departure(tmp_path, record_path, old, new, expected):
    comparison = compare_edited_study(tmp_path, old, new)
    assert comparison.departures == [expected]
    assert comparison.exploratory_tasks == ([expected.task] if expected.task else [])


def test_report_lists_added_and_removed_tasks_and_the_sample_size(tmp_path, record_path):
    comparison = compare_edited_study(
        tmp_path, "diagnosis: {predictor: diagnosis}", "sex: {predictor: sex}", 97
    )
    assert [
        line for line in render_departures(tmp_path, comparison).splitlines() if line.startswith("-")
    ] == [
        "- The task sex is not in the record, and is exploratory.",
        "- The task diagnosis is in the record, but was not analysed.",
        "- *sample size*: 120 in the record; 97 in this study.",
    ]


def test_departure_does_not_name_sessions(tmp_path, record_path):
    comparison = compare_edited_study(tmp_path, "room: 007", "session: [zoe, max]")
    assert comparison.changed_tasks == ["truth-telling"] and "zoe" not in repr(comparison).lower()


def test_study_without_a_record_has_no_section(tmp_path):
    assert compare_with_preregistration(write_study(tmp_path)) is None
    assert render_departures(tmp_path, None).strip() == ""


def test_setting_absent_from_an_earlier_record_has_its_default(tmp_path):
    record = {"format": 1, "turnlens": "0.0.1", "settings": {"max_lag": 2}}
    (tmp_path / "preregistration.yml").write_text(yaml.safe_dump(record))
    comparison = compare_with_preregistration(write_study(tmp_path, "max_lag: 2\nseed: 3"))
    assert [departure.setting for departure in comparison.departures] == ["seed", "turnlens version"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format: 1", "format: 2", "`format`"),
        ("max_lag: 5", "max_lag: many", "`max_lag`"),
        ("max_lag: 5", "max_lags: 5", "`max_lags`"),
        ("settings:", "settings: [", "not YAML"),
    ],
)
def test_invalid_record_is_reported(tmp_path, record_path, old, new, cause):
    record_path.write_text(record_path.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"preregistration.yml.*{cause}"):
        compare_with_preregistration(load_study(tmp_path))
