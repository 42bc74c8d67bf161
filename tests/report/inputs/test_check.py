import re
from pathlib import Path

import pytest
from turnlens.extract.problems import InputError, ProblemKind
from turnlens.report.check.runner import check_study


def index_problems(directory):
    return {problem.kind: problem for problem in check_study(directory).problems}


def read_rows(page):
    rows = page.read_text(encoding="utf-8").split("<tbody>")[1].split("</tr>")[:-1]
    return [" ".join(re.sub(r"<[^>]+>", " ", row).split()) for row in rows]


def test_every_problem_comes_at_once(lab):
    lab.add_setting("permutatons: 9\ngroup: family\nsignals: [valense]")
    lab.replace_text("study.yml", "{told: no}", "{told: no}\n    phases: [recall]")
    rows = "".join(f"{n:03},{'yes' if n < 7 else 'no'},f{n}\n" for n in range(3, 14))
    lab.write_file("sessions.csv", "session,told,family\n001,yse,f1\n002,yes,\n003,no,f3\n" + rows)
    lab.write_interview("001", more="Mother: hello\n")
    lab.write_file("transcripts/004.txt", "\0")
    assert {(problem.file, problem.line) for problem in check_study(lab.directory).problems} == {
        *(("study.yml", line) for line in (4, 6, 11)),
        *(("sessions.csv", line) for line in (2, 3, 5, 15)),
        ("001.txt", 21),
        ("004.txt", 1),
    }


def test_a_transcript_in_an_unread_format_is_not_reported_as_absent(lab):
    (lab.directory / "transcripts/004.txt").rename(lab.directory / "transcripts/004.slt")
    problems = index_problems(lab.directory)
    assert problems[ProblemKind.UNSUPPORTED_FORMAT].file == "004.slt"
    assert ProblemKind.UNMATCHED_SESSION not in problems


def test_short_sessions_come_with_the_lag_that_keeps_them(lab):
    lab.replace_text("study.yml", "max_lag: 1", "max_lag: 3")
    for number, exchanges in enumerate([15] * 4 + [14, 11] + [15] * 6, 1):
        lab.write_interview(f"{number:03}", exchanges)
    problems = index_problems(lab.directory)
    assert "2 of 12" in problems[ProblemKind.SHORT_SESSIONS].message
    assert "`max_lag: 2` keeps 11, `max_lag: 1` keeps 12" in problems[ProblemKind.SHORT_SESSIONS].remedy
    assert "positive class of `telling` has 4" in problems[ProblemKind.SMALL_SAMPLE].message


def test_a_class_is_counted_in_groups(lab):
    lab.add_setting("group: told")
    assert "has 1 value(s) of `told`" in index_problems(lab.directory)[ProblemKind.SMALL_SAMPLE].message


def test_length_that_tracks_the_label(lab):
    assert set(index_problems(lab.directory)) == {ProblemKind.MISSING_TIMES}
    for number in range(1, 7):
        lab.write_interview(f"{number:03}", 20)
    message = index_problems(lab.directory)[ProblemKind.LENGTH_CONFOUND].message
    assert "exchanges (median 20 against 10, AUC 1.00)" in message


def test_norms_that_miss_the_words(lab):
    lab.write_file("norms.csv", "word,valence\nchat,0.5\ntoy,-0.5\n")
    message = index_problems(lab.directory)[ProblemKind.LOW_COVERAGE].message
    assert "child's words have a rating for valence (0%)" in message


def test_classes_that_overlap(lab):
    lab.replace_text("study.yml", "negative: {told: no}", "negative: {session: ['001', '007']}")
    assert any("`001`" in problem.message for problem in check_study(lab.directory).problems)


def test_the_pages_show_each_turn_with_its_signals_as_text(lab):
    lab.add_setting("title: <script>alert(1)</script>")
    lab.replace_text("study.yml", "child: [A]", "child: [A], ignore: [<b>Mum]")
    lab.write_file("transcripts/000.csv", "speaker,text\nQ,toy\n<b>Mum,go on\nA,cat & dog dog dog\nQ,well\n")
    index = check_study(lab.directory).page
    assert index.is_relative_to(lab.study.results) and "<script>alert" not in index.read_text(
        encoding="utf-8"
    )
    assert read_rows(index.parent / "1.html") == [
        "2 1 Q adult toy – – 1.00",
        "3 &lt;b&gt;Mum ignore go on – – Left out: third party",
        "4 1 A child cat &amp; dog dog dog – – -0.06",
        "5 Q adult well – – –",
    ]


def test_the_pages_mark_what_was_set_aside_and_why(lab):
    lab.write_file(
        "transcripts/001.txt", "Date: 3 May\nQ: toy?\nPage 2\nA: cat [<i>nods]\n\nTranscribed by Lee"
    )
    page = check_study(lab.directory).page.parent / "1.html"
    assert read_rows(page) == [
        "1 Set aside: header Date: 3 May",
        "2 1 Q adult toy? – – 1.00",
        "3 Set aside: page boilerplate Page 2",
        "4 1 A child cat [&lt;i&gt;nods] annotation – – 0.50",
        "6 Set aside: footer Transcribed by Lee",
    ]
    assert "The 50 characters" in page.read_text(encoding="utf-8")


def test_the_pages_replace_only_their_own_files(lab):
    lab.write_file("results/parsed/notes.txt", "mine")
    directory = check_study(lab.directory).page.parent
    (lab.directory / "transcripts/012.txt").unlink()
    check_study(lab.directory)
    assert (directory / "notes.txt").read_text() == "mine" and not (directory / "12.html").exists()
    lab.write_file("results/parsed/12.html", "mine")
    lab.write_interview("012")
    with pytest.raises(InputError, match="12.html"):
        check_study(lab.directory)


@pytest.mark.parametrize(
    ("corpus", "expected"),
    [
        ("enni", ["the median is 8", "29% of the adult's", "exactly 500 ms", "length alone"]),
        ("maptask", ["1 of 128 sessions", "wholly inside", "AUC 0.64"]),
    ],
)
def test_the_known_flaws_of_real_corpora_are_found(shared, lab, corpus, expected):
    example = (Path(__file__).parents[3] / "examples" / corpus / "study.yml").read_text(encoding="utf-8")
    example = re.sub(r"(?m)^signals:.*", "", example.replace("../../../shared", shared.as_posix()))
    lab.write_file("study.yml", example + "norms: norms.csv\n")
    problems = check_study(lab.directory).problems
    assert {problem.severity for problem in problems} == {"warning"}
    assert not [phrase for phrase in expected if not any(phrase in problem.message for problem in problems)]
