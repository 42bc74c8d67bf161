import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from turnlens.extract.problems import ProblemKind
from turnlens.extract.readers import infer_columns, read_transcripts


def test_usual_names_and_milliseconds(read_utterances):
    rows = read_utterances(
        "07.csv", "Begin Time - msec,End (milliseconds),Who,Utterance\n500,1500,Q,Did it?\n2000,2250,A,[nods]"
    )
    assert rows[["session", "speaker", "text", "start", "end", "line"]].to_numpy().tolist() == [
        ["07", "Q", "Did it?", 0.5, 1.5, 2],
        ["07", "A", "", 2, 2.25, 3],
    ]


def test_other_names_are_drafted_and_then_used(read_utterances, read_error, tmp_path):
    text = "Child ID,n,Person,Said,Text\n1,1,Q,Did it?,x\n1,2,A,It did.,x\n2,3,Q,Did it?,x\n2,4,A,No,x"
    assert "speaker" in read_error("all.csv", text.replace("Text", "Code")).message
    columns = infer_columns(tmp_path / "all.csv")
    assert columns == {"text": "said", "speaker": "person", "session": "child id"}
    rows = read_utterances("all.csv", text, columns=columns)
    assert rows["session"].tolist() == list("1122") and rows["text"][3] == "No"


def test_header_under_a_title_is_not_a_turn(read_utterances):
    rows = read_utterances("07.csv", "Interview 7;;\n;;\nWho;Time;What was said\nQ;0:01;Who?\nA;0:03;Me.\n")
    assert rows[["speaker", "text", "start"]].to_numpy().tolist() == [["Q", "Who?", 1], ["A", "Me.", 3]]


def test_a_table_with_no_rows_has_nothing_to_draft(tmp_path):
    (tmp_path / "all.csv").write_text("Conditions")
    assert infer_columns(tmp_path / "all.csv") == {}


def test_merged_cells_fill_down(read_utterances):
    rows = read_utterances(
        "all.csv", "session,phase,speaker,text\n007,Rapport,Q,a\n,,A,b\n,Recall,Q,c\n,,,d\n008,,Q,e\n,,A,f"
    )
    assert rows["session"].tolist() == ["007"] * 4 + ["008"] * 2
    assert rows["phase"].tolist() == ["rapport", "rapport", "recall", "recall", "", ""]
    assert rows["speaker"].tolist() == list("QAQQQA")


def test_a_forgotten_cell_is_not_filled(read_utterances, read_error):
    assert read_utterances("07.csv", "speaker,text\nQ,a\nA,b\nQ,c\n,d\nQ,e")["speaker"][3] == "(unnamed)"
    assert read_error("all.csv", "session,speaker,text\n1,Q,a\n1,A,b\n,Q,c\n2,A,d").line == 4


def test_a_question_and_its_answer_on_each_row(read_utterances):
    rows = read_utterances(
        "all.csv", "session,question,answer\n1,Did it?,It did.\n,And then?,[shrugs]\n2,Who did?,Me"
    )
    assert rows["speaker"].tolist() == ["question", "answer"] * 3
    assert rows["session"].tolist() == list("111122")
    assert rows["text"].tolist() == ["Did it?", "It did.", "And then?", "", "Who did?", "Me"]


def test_a_word_on_each_row(read_utterances):
    words = (
        "Q,0,1,did\nQ,1,2,it\nA,1.2,1.6,um\nQ,2,3,fall\nQ,3,4,down\nA,5,6,it\nA,6,7,did\nA,7,8,so\nA,8,9,yes"
    )
    assert read_utterances("07.csv", "speaker,start,end,word\n" + words)["text"].tolist() == [
        "did it fall down",
        "um",
        "it did so yes",
    ]


def test_starts_alone_interleave_a_table_listed_by_speaker(read_utterances):
    assert read_utterances("07.csv", "speaker,time,text\nA,0:05,b\nA,0:15,d\nQ,0:01,a\nQ,0:10,c")[
        "text"
    ].tolist() == list("abcd")


def test_a_sheet_for_each_session(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Coded by Lee"])
    for name in ("007", "008"):
        sheet = book.create_sheet(name)
        for row in (["Speaker", "Text"], ["Q", "How old?"], ["A", 7]):
            sheet.append(row)
    book.save(tmp_path / "all.xlsx")
    rows, problems = read_transcripts(tmp_path / "all.xlsx")
    assert (
        problems == [] and rows["session"].tolist() == ["007", "007", "008", "008"] and rows["text"][1] == "7"
    )


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("", ProblemKind.UNREADABLE_FILE),
        ("speaker,start,text\n", ProblemKind.NO_DIALOGUE),
        ("Q,Did it?\nA,Yes", ProblemKind.MISSING_COLUMN),
        ("session,interviewer,child\n1,Dana,Amy\n2,Dana,Bo", ProblemKind.MISSING_COLUMN),
        ("speaker,start,text\nQ,soon,a\nA,later,b", ProblemKind.INVALID_TIME),
    ],
)
def test_refusals(read_error, text, kind):
    assert read_error("07.csv", text).kind == kind


def list_turns(rows):
    return rows[["speaker", "text"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        "utterance,speaker,transcript\n1,Q,Did it?\n2,A,It did.",
        "participant,role,text\nP7,Q,Did it?\nP7,A,It did.",
        "Person,Text,Time\nQ,Did it?,1\nA,It did.,2",
        "start,text\n1,Q: Did it?\n2,A: It did.",
        "Q,Did it?\nA,It did.",
        "Toy study\n1;0:01;Q;Did it?;yes/no\n2;0:03;A;It did.;assent",
        "Q: Did it?\nA: It did.",
        "Utterance,Speaker,Said\n1,Q,Did it?\n2,A,It did.",
        "speaker,text\nQ,Q: Did it? A: It did.",
        "speaker,text\nQ,Did it?\nA,It did.\nTotal: 2\n,Transcribed by Lee",
        "transcript_id,speaker_id,speaker_code,gloss\n5,500,Q,Did it?\n5,501,A,It did.",
    ],
)
def test_declared_speakers_decide_the_columns(read_utterances, text):
    rows = read_utterances("07.csv", text, ["Q", "A"])
    assert list_turns(rows) == [["Q", "Did it?"], ["A", "It did."]] and set(rows["session"]) == {"07"}


def test_a_quotation_mark_that_swallows_rows_is_refused(read_error):
    assert read_error("07.csv", 'speaker,text\nQ,So?\nA,"Go\nQ,Then?\nA,away"', ["Q", "A"]).line == 3


def test_a_column_for_each_declared_speaker(read_utterances):
    rows = read_utterances(
        "07.csv", "Time,Dana,Sam,Mum\n1,Did it?,,\n2,,It did.,\n3,,,No.", ["Dana", "Sam", "Mum"]
    )
    assert list_turns(rows) == [["dana", "Did it?"], ["sam", "It did."], ["mum", "No."]]
    assert rows["start"].tolist() == [1, 2, 3]


def test_missing_value_codes_are_not_speech(read_utterances):
    rows = read_utterances("07.csv", "speaker,text,phase\nQ,Any?,NA\nA,NA,NA\nQ,Any?,NA\nA,None,NA")
    assert rows["text"].tolist() == ["Any?", "", "Any?", "None"] and set(rows["phase"]) == {""}


def test_invalid_times_are_one_warning_and_cost_only_their_rows(read_file):
    rows = [
        f"{n // 4},{'QA'[n % 2]},it fell,{'1:O5' if n in (1, 6) else 10 * n},{10 * n + 5}" for n in range(8)
    ]
    corpus = read_file("all.csv", "\n".join(["transcript_id,speaker,text,start,end", *rows]))
    (problem,) = corpus.problems
    assert (problem.severity, problem.line) == (
        "warning",
        3,
    ) and "2 times in this file: lines 3, 8" in problem.message
    assert corpus.utterances.groupby("session")["start"].count().tolist() == [3, 3]


def test_several_sessions_are_not_read_as_one_in_silence(read_file):
    (problem,) = read_file("all.csv", "child_id,speaker,text\n1,Q,a\n1,A,b\n2,Q,c\n2,A,d").problems
    assert "session: child_id" in problem.remedy


def test_a_named_column_that_no_file_has(read_file):
    (problem,) = read_file("07.csv", "speaker,text,t0\nQ,a,1\nA,b,2", columns={"start": "t00"}).problems
    assert problem.severity == "error" and "Did you mean 't0'?" in problem.message


def test_turn_columns_are_kept_and_a_missing_one_is_an_error(read_file, tmp_path):
    text = "speaker,text,Question Code\nQ,a,INV\nA,b,"
    assert read_file("07.csv", text, turn_columns=["question_code"]).utterances[
        "code:question_code"
    ].tolist() == ["INV", ""]
    (problem,) = read_file("07.csv", text, turn_columns=["qestion_code"]).problems
    assert problem.file == "study.yml" and "Did you mean 'question code'?" in problem.message
    (tmp_path / "08.csv").write_text(text.replace("Question", "Qestion"))
    (problem,) = read_transcripts(tmp_path, turn_columns=["question_code"])[1]
    assert (problem.file, problem.severity) == ("08.csv", "error")


def build_workbook(*rows):
    workbook = openpyxl.Workbook()
    for row in (["Speaker", "Text"], *rows):
        workbook.active.append(row)
    return workbook


def test_excel_structure(read_file):
    struck = CellRichText("It ", TextBlock(InlineFont(strike=True), "broke "), "fell_x000D_\ndown.")
    rows = [["Q", "Hi."], ["Q", "Did it?"], ["Free recall"], ["A", struck], [None, "Hard."], ["Q", "Hidden."]]
    workbook = build_workbook(*rows, ["Q", "Struck."], ["A", "#NAME?"], ["Q", "Once."], ["Q", None])
    for cells in ("A4:B4", "A5:A6", "B10:B11"):
        workbook.active.merge_cells(cells)
    workbook.active.row_dimensions[7].hidden = True
    workbook.active["B8"].font = Font(strike=True)
    corpus = read_file("07.xlsx", workbook)
    assert list_turns(corpus.utterances)[2:] == [
        ["A", "It fell down."],
        ["A", "Hard."],
        ["Q", ""],
        ["A", ""],
        ["Q", "Once."],
        ["Q", ""],
    ]
    assert corpus.utterances["phase"].tolist()[1:3] == ["", "free recall"]
    assert sorted(problem.line for problem in corpus.problems) == [7, 9]
    assert corpus.passages["text"].tolist() == ["Free recall", "broke", "Q Hidden.", "Struck."]


def test_rows_hidden_by_a_filter_are_read(read_utterances):
    workbook = build_workbook(["Q", "Did it?"], ["A", "Yes."])
    workbook.active.auto_filter.ref = "A1:B3"
    workbook.active.auto_filter.add_filter_column(0, ["A"])
    workbook.active.row_dimensions[2].hidden = True
    assert len(read_utterances("07.xlsx", workbook)) == 2


def test_a_formula_without_a_stored_value_is_refused(read_error):
    problem = read_error("07.xlsx", build_workbook(["Q", "Did it?"], ["A", '="Yes"&"."']))
    assert problem.line == 3 and "formula" in problem.message


def test_a_duration_gives_the_end(read_utterances):
    rows = read_utterances("07.csv", "speaker,text,start,duration\nQ,Did it?,1.5,2\nA,It did.,4,0.25")
    assert rows["end"].tolist() == [3.5, 4.25]
