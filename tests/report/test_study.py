from pathlib import Path

import pytest
from turnlens.extract.problems import InputError
from turnlens.report.study import Study, TaskSettings, load_study, read_study

STUDY_TEXT = """\
title: Étude du jouet cassé
transcripts: data/interviews
speakers:
    adult: [Q]
    child: [A]
tasks:
    telling:
        positive: {told: no, site: 007}
        negative: {told: yes, site: NA}
        phases: [rapport]
models: [lsvm]
max_lag: 3
"""


def load_text(directory, text, encoding="utf-8"):
    (directory / "study.yml").write_bytes(text.encode(encoding))
    return load_study(directory)


def collect_problems(directory, text):
    with pytest.raises(InputError) as raised:
        load_text(directory, text)
    return raised.value.problems


def test_labels_stay_as_typed_and_paths_start_at_the_study(tmp_path):
    study = load_text(tmp_path, STUDY_TEXT)
    assert study.tasks["telling"].positive == {"told": ("no",), "site": ("007",)}
    assert study.tasks["telling"].negative == {"told": ("yes",), "site": ("NA",)}
    assert study.transcripts == tmp_path / "data" / "interviews"
    assert study.sessions == tmp_path / "sessions.csv"
    assert (study.title, study.max_lag, study.permutations) == ("Étude du jouet cassé", 3, 999)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("    ", "\t"),
        ("    child", "\tchild"),
        ("    ", "\xa0" * 4),
        ("max_lag: ", "Max lag:\t"),
        ("[Q]", "Q"),
        ("[rapport]", "Rapport"),
        ("[lsvm]", "L-SVM"),
        ("told:", "Told:"),
        ("007", "“007”"),
        ("data/", "data\\"),
        ("max_lag", "audio:\ngroup: null\nmax_lag"),
        ("title", "```yaml\ntitle"),
    ],
)
def test_ways_of_typing_give_the_same_study(tmp_path, old, new):
    assert dict(load_text(tmp_path, STUDY_TEXT.replace(old, new))) == dict(load_text(tmp_path, STUDY_TEXT))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    assert load_text(tmp_path, STUDY_TEXT, encoding).title == "Étude du jouet cassé"


def test_a_title_may_hold_a_colon(tmp_path):
    assert load_text(tmp_path, "title: Who's telling: a study  # draft").title == "Who's telling: a study"


def test_short_forms(tmp_path):
    text = (
        STUDY_TEXT.replace("phases: [rapport]", "human_accuracy: 54%") + "authors: A. Test\nsimulated: yes\n"
    )
    study = load_text(tmp_path, text + "signals: Valence, age of acquisition\n")
    assert study.tasks["telling"].human_accuracy == (0.54, 0.54)
    assert [author.name for author in study.authors] == ["A. Test"]
    assert dict(study.simulated) == {"seed": 1, "effect": 1, "sessions": 200}
    assert study.signals == ("valence", "age_of_acquisition")


def test_authors_may_each_have_an_affiliation(tmp_path):
    text = "authors:\n- name: A\n  affiliation: X\n- {name: B, affiliation: Y}\n"
    assert [tuple(dict(author).values()) for author in load_text(tmp_path, text).authors] == [
        ("A", "X"),
        ("B", "Y"),
    ]


def test_session_data_are_shared_by_default_only_if_simulated(tmp_path):
    texts = (
        "title: x",
        "simulated: yes",
        "simulated: yes\nshare_session_data: no",
        "share_session_data: yes",
    )
    assert [load_text(tmp_path, text).share_session_data for text in texts] == [False, True, False, True]


def test_own_norms_are_extended_only_on_request(tmp_path):
    texts = ("title: x", "norms: n.csv", "norms: n.csv\npredict_norms: yes")
    assert [load_text(tmp_path, text).predict_norms for text in texts] == [True, False, True]


def test_every_fault_comes_with_its_line_and_remedy(tmp_path):
    text = (
        STUDY_TEXT.replace("phases:", "phase:").replace("[lsvm]", "[svm]")
        + "max_lag: 4\nsead: 2\nrepeats: 0\n"
    )
    problems = collect_problems(tmp_path, text)
    assert [problem.line for problem in problems] == [10, 11, 13, 14, 15]
    assert [problems[i].remedy for i in (0, 1, 3)] == [
        f"Did you mean `{w}`?" for w in ("phases", "lsvm", "seed")
    ]
    assert read_study(tmp_path)[0].max_lag == 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "no settings"),
        ("- a", "no settings"),
        ("title: x\ntasks: [a", "not YAML"),
        ("tasks: &a {b: *a}", "without end"),
        ("directory: /elsewhere", "not a setting"),
        ("tasks: {t: {positive: {a: yes}}}", "negative` is missing"),
        ("tasks: {t: {positive: {a: yes}, negative: {a: TRUE}}}", "same values"),
        ("tasks: {t: {positive: {a:yes}, negative: {a: no}}}", "space after the colon"),
        ("phases: [rapport, recall]", "in a task"),
        ("simulated: {effect: .nan}", "a number"),
        (
            "columns: {strat: t0}",
            "`strat` is not a setting under `columns`.\n  To fix: Did you mean `start`?",
        ),
        ("models: [gnb]\npermuted_models: [rf]", "line 2: `permuted_models` names `rf`, which is not in"),
        ("transcripts: _output", "the directory that you share"),
        ("sessions: data/../_output/sheet.csv", "the directory that you share"),
        ("sessions: results/sessions.csv", "where turnlens writes"),
        ("transcripts: results/parsed/old", "where turnlens writes"),
        ("authors: [{name: Roe, Jane}]", "'single quotes'"),
        ("authors:\n- name: A\n- name: B\n  name: C", "line 4: `name` is given twice, here and on line 3"),
        ("tasks: {t: {question: Why}}", "exactly one of"),
        ("tasks: {t: {predictor: age, phase_contrast: [a, b]}}", "exactly one of"),
        ("tasks: {t: {phase_contrast: [a, A]}}", "two different phases"),
        ("tasks: {t: {predictor: age, human_accuracy: 0.5}}", "`human_accuracy` applies only"),
        ("tasks: {t: {predictor: age, hypotheses: {adult: a, child: b, expected: up}}}", "not `up`"),
        ("question_codes: {column: q, wh: [A], invitation: [a]}", "the code `a` is under both"),
        ("turn_covariates: [question_typ]", "Did you mean `question_type`?"),
        ("covariates: [site]\ncategorical: [sit]", "Did you mean `site`?"),
        ("primary_test: granger", "`coupling`, `classifier`"),
        ("external_validation: .", "this study itself"),
    ],
)
def test_refusals_name_the_cause(tmp_path, text, expected):
    assert expected in " ".join(map(str, collect_problems(tmp_path, text)))


@pytest.mark.parametrize("directory", [".", "examples/maptask", "examples/enni"])
def test_our_own_studies_load_and_render_alike(directory):
    root = Path(__file__).parents[2]
    assert load_study(root / directory).tasks
    assert (root / directory / "_quarto.yml").read_text() == (
        root / "templates/scaffold/_quarto.yml"
    ).read_text()


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs/study-file.md").read_text(encoding="utf-8")
    assert [key for key in (*Study.model_fields, *TaskSettings.model_fields) if f"`{key}" not in manual] == [
        "directory"
    ]
