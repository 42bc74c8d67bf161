import pytest
from hypothesis import given
from hypothesis import strategies as st
from turnlens.extract.problems import ProblemKind
from turnlens.extract.readers import read_transcripts
from turnlens.extract.readers.textgrid import read_tiers

CHILD = ("child", [(5, 6, "it fell down")])


def list_spans(rows):
    return rows[["speaker", "start", "end", "text"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "intervals",
    [
        [(-0.5, 1, "a negative start")],
        [("5e-05", 1, "an exponent here")],
        [(0, 1, "so then"), (1, 1, "no length")],
        [(0, 1.0000001, "an overlap"), (1, 2, "by rounding")],
        [(0.123456789012, 1, "not rounded")],
        [(0, 1, 'say "xmin = 3" now')],
    ],
)
def test_what_the_libraries_refuse_or_misread(read_utterances, format_textgrid, intervals):
    rows = read_utterances("07.TextGrid", format_textgrid(("adult", intervals), CHILD))
    assert list_spans(rows)[:-1] == [["adult", float(start), end, text] for start, end, text in intervals]


def test_two_tiers_of_one_name(read_utterances, format_textgrid):
    rows = read_utterances(
        "07.TextGrid", format_textgrid(("adult", [(0, 1, "did it")]), ("adult", [(7, 8, "oh dear")]), CHILD)
    )
    assert rows["text"].tolist() == ["did it", "it fell down", "oh dear"]
    assert rows["line"].tolist() == [18, 38, 28]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
def test_short_form_in_any_encoding(read_utterances, encoding):
    text = (
        'File type = "ooTextFile"|Object class = "TextGrid"||0|9|<exists>|3|"IntervalTier"|"Zoë"|0|9|1|0|1|'
    )
    text += '"the café"|"IntervalTier"|"A"|0|9|1|2|3|"oh yes"|"TextTier"|"phase"|0|9|1|1.5|"Recall"'
    rows = read_utterances("07.TextGrid", text.replace("|", "\r\n").encode(encoding))
    assert list_spans(rows) == [["Zoë", 0, 1, "the café"], ["A", 2, 3, "oh yes"]]
    assert rows["phase"].tolist() == ["", "recall"]


def test_words_join_until_half_a_second_of_silence(read_utterances, format_textgrid):
    words = [(0, 0.3, "did"), (0.3, 0.79, "sp"), (0.79, 1.1, "it"), (1.1, 1.6, "sil"), (1.6, 2, "fall")]
    layers = [
        ("Q - phones", [(0, 1, "D")]),
        ("Q - utterances", [(0, 2, "Did it fall?")]),
        ("Q - words", words),
    ]
    rows = read_utterances("07.TextGrid", format_textgrid(*layers, ("A - words", [(3, 4, "[nods]")])))
    assert list_spans(rows) == [["Q", 0, 1.1, "did it"], ["Q", 1.6, 2, "fall"], ["A", 3, 4, ""]]


def test_a_phase_tier_named_by_the_study(read_utterances, format_textgrid):
    text = format_textgrid(
        ("adult", [(0, 1, "hi there")]), CHILD, ("Block", [(0.1, 2, "Rapport"), (2, 9, "Recall")])
    )
    assert read_utterances("07.TextGrid", text, columns={"phase": "block"})["phase"].tolist() == [
        "rapport",
        "recall",
    ]


def test_a_file_cut_short_is_refused(read_error, format_textgrid):
    text = format_textgrid(CHILD, ("adult", [(0, 1, "hi there"), (7, 8, "oh dear")]))
    assert read_error("07.TextGrid", text[:-30]).kind == ProblemKind.UNREADABLE_FILE


@pytest.mark.parametrize("names", [("07_adult", "07_child"), ("adult/07", "child/07")])
def test_a_file_for_each_speaker(tmp_path, format_textgrid, names):
    for name, intervals in zip(names, [[(0, 1, "did it"), (7, 8, "oh dear")], CHILD[1]], strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.TextGrid").write_text(format_textgrid(("Speaker", intervals)))
    rows, problems = read_transcripts(tmp_path)
    assert problems == [] and set(rows["session"]) == {"07"}
    assert rows["speaker"].tolist() == ["adult", "child", "adult"]


def test_numbered_monologues_are_not_taken_for_one_session(tmp_path, format_textgrid):
    for name in ("child_01", "child_02"):
        (tmp_path / f"{name}.TextGrid").write_text(format_textgrid(CHILD))
    assert [problem.kind for problem in read_transcripts(tmp_path)[1]] == [ProblemKind.NO_DIALOGUE] * 2


times = st.floats(-1e6, 1e6)
labels = st.text('ab "=[]1\n!', min_size=1).map(lambda text: f"a{text}b")


@given(st.lists(st.lists(st.tuples(times, times, labels), max_size=4), min_size=1, max_size=3))
def test_any_grid_is_read_as_written(tmp_path_factory, format_textgrid, tiers):
    path = tmp_path_factory.getbasetemp() / "any.TextGrid"
    path.write_text(format_textgrid(*(("tier", intervals) for intervals in tiers)))
    assert [[interval[:3] for interval in tier.intervals] for tier in read_tiers(path)] == tiers


def test_an_unknown_word_counts_for_speaking_rate(read_utterances, format_textgrid):
    text = format_textgrid(("Q - words", [(0, 1, "the"), (1, 2, "<unk>")]), ("words_A", [(3, 4, "yes")]))
    assert list_spans(read_utterances("07.TextGrid", text, ["Q", "A"])) == [
        ["Q", 0, 2, "the unk-"],
        ["A", 3, 4, "yes"],
    ]
