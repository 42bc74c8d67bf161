"""Typed interviews. Each test gives a layout and the turns that a person reads in it."""

import math

import pytest
from turnlens.extract.problems import ProblemKind
from turnlens.extract.readers.accounting import Category
from turnlens.extract.readers.context import FileContext
from turnlens.extract.readers.lines import Line
from turnlens.extract.readers.segmentation import MAX_PARAGRAPHS, read_lines
from turnlens.extract.speakers import normalize_speaker

TEXTS = ["What happened?", "It fell.", "Tell me more.", "I was sad."]
DIALOGUE = "Q: What happened?\nA: It fell.\nQ: Tell me more.\nA: I was sad."


def parse_text(text, *labels):
    """Return the utterances and the context. Every character must be accounted for."""
    context = FileContext("07.txt", roles={normalize_speaker(label): "adult" for label in labels})
    rows = read_lines([Line(number, line) for number, line in enumerate(text.split("\n"), 1)], context)
    rows = [row._replace(text=speech) for row, speech in zip(rows, context.extract_speech(rows), strict=True)]
    assert context.character_counts.total() == len("".join(text.split()))
    return rows, context


def list_turns(text, *labels):
    return [(row.speaker, row.text) for row in parse_text(text, *labels)[0]]


def list_texts(text, *labels):
    return [row.text for row in parse_text(text, *labels)[0]]


def list_warning_lines(text, *labels):
    return [problem.line for problem in parse_text(text, *labels)[1].problems]


@pytest.mark.parametrize("is_declared", [True, False])
@pytest.mark.parametrize(
    ("form", "adult", "child"),
    [
        ("{who}: {text}", "Q", "A"),
        ("{who}:{text}", "q", "a"),
        ("{who} : {text}", "Interviewer", "Child"),
        ("**{who}:** {text}", "Interviewer", "Child"),
        ("{who}:\n{text}\n", "Det. Smith", "Child 1"),
        ("{who}: {text}", "Smith, Dana", "Lily He"),
        ("{who}: {text}", "1", "2"),
        ("{who} (quietly): {text}", "INT", "CHI"),
        ("{who} – {text}", "I", "C"),
        ("{who} - {text}", "Interviewer", "Child"),
        ("{who}—{text}", "I", "R"),
        ("{who}. {text}", "Q", "A"),
        ("{who}) {text}", "Q", "A"),
        ("{who}\t{text}", "I", "P"),
        ("{who}    {text}", "Q", "A"),
        ("{who} | {text}", "Dana", "Sam"),
        ("[{who}] {text}", "Interviewer", "Child"),
        ("<{who}> {text}", "Dana", "Sam"),
        ("[{who}]: {text}", "SPEAKER_00", "SPEAKER_01"),
        ("@{who}: {text}", "dana", "sam"),
        ("*{who}:\t{text}", "INV", "CHI"),
        (">> {who}: {text}", "Dana Reed", "Sam"),
        ("{who}\n{text}\n", "INTERVIEWER", "CHILD"),
        ("{n} {who}: {text}", "Q", "A"),
        ("({n}) {who}: {text}", "Q", "A"),
        ("{n}.\t{who}. {text}", "Q", "A"),
        ("{n} {who} {text}", "Q", "A"),
        ("{who}{n}: {text}", "Q", "A"),
        ("{who}{n}. {text}", "Q", "A"),
        ("- {who}: {text}", "Q", "A"),
        ("{who}: {text}", "Interviewer", "Study Child"),
    ],
)
def test_label_styles(form, adult, child, is_declared):
    expected = list(zip([adult, child] * 2, TEXTS, strict=True))
    text = "\n".join(form.format(who=who, text=text, n=n) for n, (who, text) in enumerate(expected, 1))
    rows, context = parse_text(text, *([adult, child] if is_declared else []))
    assert [(row.speaker, row.text) for row in rows] == expected and context.problems == []


@pytest.mark.parametrize(
    "form",
    ["{who} {text}", "{who}-{text}", "{who}> {text}", "{who} = {text}", "{who}, {text}", "{who}/ {text}"]
    + ["## {who}\n{text}", "--- {who} ---\n{text}", "**{who}**\n{text}", "({who}) {text}", "{who} -> {text}"]
    + ["{who} (Guest)\n{text}\n", "{who}:: {text}", "{who}.- {text}", "[{who}]\n{text}", "{who}. {text}"],
)
@pytest.mark.parametrize(("adult", "child"), [("Dr. O'Neil-Ray", "my iPhone"), ("Case Notes", "Date")])
def test_a_declared_label_is_found_in_any_style(form, adult, child):
    expected = list(zip([adult, child] * 2, TEXTS, strict=True))
    assert (
        list_turns("\n".join(form.format(who=who, text=text) for who, text in expected), adult, child)
        == expected
    )


@pytest.mark.parametrize("is_declared", [True, False])
@pytest.mark.parametrize(
    "form",
    [
        "[00:01:0{n}] {who}: {text}",
        "1:0{n} {who}: {text}",
        "{n} (01:0{n}) {who}: {text}",
        "{who} [1:0{n}]: {text}",
        "{who} (00:01:0{n}): {text}",
        "{who} 00:01:0{n}: {text}",
        "{who}: [01:0{n}] {text}",
        "{who}: 00:01:0{n} {text}",
        "{who}: 1:0{n} {text}",
        "00:01:0{n}\n{who}: {text}\n",
        "{who}  1:0{n}\n{text}\n",
        "00:01:0{n} {who}\n{text}",
        "00:01:0{n}\t{who}\t{text}",
        "[{who} 01:0{n}]\n{text}\n",
        "[01:0{n} {who}] {text}",
        "[{who}] 00:01:0{n}\n{text}\n",
        "{who} - 1:0{n}\n{text}\n",
        "{who} | 1:0{n}\n{text}\n",
        "{who} (1m {n}s):\n{text}\n",
        "{who}\n1 minute {n} seconds\n{text}\n",
        "{who}\n1:0{n}\n{text}\n",
        "{who}\n[00:01:0{n}] - {text}\n",
        "[00.01.0{n}] [{who}] {text}",
        "[6{n}.00] {who}: {text}",
        "{{00:01:0{n}}} {who}: {text}",
        "[00:01:0{n}:00]\n{who}\n{text}\n",
    ],
)
def test_a_stamp_gives_a_start_and_no_end(form, is_declared):
    speakers = ["Speaker 1", "Speaker 2"] * 2
    text = "\n".join(form.format(who=speakers[n], text=TEXTS[n], n=n) for n in range(4))
    rows, context = parse_text(text, *(speakers if is_declared else []))
    assert [(row.speaker, row.text, row.start) for row in rows] == [
        (speakers[n], TEXTS[n], 60 + n) for n in range(4)
    ]
    assert all(math.isnan(row.end) for row in rows) and context.problems == []


@pytest.mark.parametrize(
    "form",
    [
        "[0:{n}0.05 - 0:{n}5] {who}: {text}",
        "0:0:{n}0.50 --> 0:0:{n}5.000\n{who}\n{text}\n",
        "{n}0.050000\t{n}5.000000\t{who}: {text}",
        "[{n}0.05s -> {n}5.00s] {who}: {text}",
        "{who} [00:{n}0.05 --> 00:{n}5.00]: {text}",
        "{who}: {text} (0:{n}0.05-0:{n}5)",
        "[0:{n}0.05] {who}: {text} #00:00:{n}5-0#",
    ],
)
def test_two_stamps_give_a_start_and_an_end(form):
    text = "\n".join(form.format(who="QA"[n % 2], text=TEXTS[n], n=n + 1) for n in range(4))
    assert [(row.text, row.start, row.end) for row in parse_text(text, "Q", "A")[0]] == [
        (TEXTS[n], 10 * n + 10.05, 10 * n + 15) for n in range(4)
    ]


@pytest.mark.parametrize("form", ["{text} #00:00:0{n}-0#", "{text} 0:0{n}", "{text}\n[00:00:0{n}]"])
def test_a_stamp_after_every_turn_is_its_end(form):
    rows, _ = parse_text("\n".join(f"{'QA'[n % 2]}: " + form.format(text=TEXTS[n], n=n) for n in range(4)))
    assert [(row.text, row.end) for row in rows] == [(TEXTS[n], n) for n in range(4)]
    assert all(math.isnan(row.start) for row in rows)


def test_a_spoken_time_is_not_a_stamp():
    text = "Q: When?\nA: 3:30\nQ: And then?\nA: We left at\n4:15 in the car.\nQ: Long?\nA:\n5 minutes\nQ: Oh."
    rows, _ = parse_text(text, "Q", "A")
    assert [row.text for row in rows[1::2]] == ["3:30", "We left at 4:15 in the car.", "5 minutes"]
    assert all(math.isnan(row.start) for row in rows)
    assert list_texts("Sam  0:02\n3:30\n\nDana  0:05\n5 minutes\n\nSam  0:09\nYes.", "Dana", "Sam") == [
        "3:30",
        "5 minutes",
        "Yes.",
    ]


@pytest.mark.parametrize("stamp", ["00:01:30", "0:01:30.5", "#00:01:30-2#", "[1:30]", "00:45"])
def test_a_stamp_within_a_turn_is_not_a_word(stamp):
    assert list_texts(DIALOGUE.replace("It fell", f"It {stamp} fell"), "Q", "A") == TEXTS


@pytest.mark.parametrize("labels", [(), ("Interviewer", "Child")])
@pytest.mark.parametrize(
    "header",
    [
        "BROKEN TOY STUDY\nInterviewer: Dana Smith\nChild: Amy\n",
        "Participant ID: 007\nDate of birth: 1/2/2019\nInterviewer: Det. D. Smith (LAPD)\nChild: P07",
        "Interviewer: Dana Smith\nChild: female, 7 years\nRoom used: the blue one\nDate: 3 May",
        "Interviewer: Dana Smith, social worker\nChild: Amy\nDate: 3 May",
        "Interviewer:\tDana Smith\nChild:\tAmy Jones\nNotes: she had a cold\nand was hard to hear.",
        "Q = interviewer, A = child",
        "I: Interviewer\nC: Child\n",
        "Mon, 3 May 2024 10:00AM • 12:04\n\nSUMMARY KEYWORDS\ntoy, fell\n\nSPEAKERS\nInterviewer, Child\n",
        "Child Advocacy Center\nInterviewer training sample\n=====\n",
    ],
)
def test_a_header_is_not_speech(header, labels):
    text = f"{header}\nInterviewer: Hello\nChild: Amy\nInterviewer: What happened?\nChild: It fell."
    rows, context = parse_text(text, *labels)
    assert [(row.text, row.phase) for row in rows] == [
        (t, "") for t in ("Hello", "Amy", "What happened?", "It fell.")
    ]
    assert context.problems == []


def test_names_directly_above_the_first_turn_are_ambiguous():
    text = "Q: Dana Smith\nA: Amy\n" + DIALOGUE
    assert list_texts(text, "Q", "A") == TEXTS and list_warning_lines(text, "Q", "A") == [1]


@pytest.mark.parametrize("opening", ["Hi.", "Sit here", "Sit down", "TELL ME MORE", "Morning Amy"])
def test_the_first_turns_are_not_taken_for_a_header(opening):
    text = f"Interviewer: {opening}\nChild: Okay\nNote: sits\nInterviewer: Well?\nChild: No."
    assert list_texts(text) == [opening, "Okay", "Well?", "No."]


@pytest.mark.parametrize(
    ("footer", "is_ambiguous"),
    [
        ("\nTranscribed by https://example.org", False),
        ("This transcript was generated automatically and may contain errors.", False),
        ("\nEND OF INTERVIEW\nI swear that this is all true.\nWitness: Jane Roe\nQ: Dana Smith", False),
        ("[End of recording]\nJane Roe", False),
        ("-----\nJane Roe, typist", False),
        ("Duration: 12 min\nJane Roe", False),
        ("\nI, Jane Roe, certify the above.", False),
        ("© 2024 Example Ltd", False),
        ("\nExample Typing Services Ltd", True),
        ("\nThank you for choosing our service.", True),
    ],
)
def test_a_footer_is_not_the_last_answer(footer, is_ambiguous):
    rows, context = parse_text(f"{DIALOGUE}\n{footer}", "Q", "A")
    assert [row.text for row in rows] == TEXTS and bool(context.problems) == is_ambiguous
    assert " ".join(passage.text for passage in context.passages).split() == footer.split()


def test_the_last_answer_may_go_on():
    assert list_texts(DIALOGUE + "\n\nAnd then I went home.")[-1] == "I was sad. And then I went home."
    text = DIALOGUE.replace("It fell.", "It fell.\n\nLoud noise too.") + "\n\nReally sad."
    assert list_texts(text)[-1] == "I was sad. Really sad." and list_warning_lines(text) == []


@pytest.mark.parametrize("labels", [(), ("Q", "A")])
@pytest.mark.parametrize("label", ["Mother", "mom", "Social worker", "Child to mother", "Chlid", "?", "S3"])
def test_a_speaker_who_appears_once_is_neither_dropped_nor_appended(label, labels):
    aside = f"{label}: I will wait outside."
    assert list_turns(f"Q: Ready\n{aside}\nA: Yes.", *labels)[1] == (label, "I will wait outside.")
    assert list_turns(f"{aside}\nQ: Ready?\nA: Yes.", *labels)[0] == (label, "I will wait outside.")


@pytest.mark.parametrize(
    ("form", "aside"),
    [
        ("{who}: {text}", aside)
        for aside in ("[Mother]: ", "[Mother] ", "Mother - ", "MOTHER ", "Mother\t", "Mother  0:09\n")
    ]
    + [
        (form, form.format(who="Mother", text=""))
        for form in ("{who} {text}", "{who}-{text}", "{who}. {text}")
    ]
    + [
        (form, form.format(who="Kim Fox", text=""))
        for form in ("{who} - {text}", "[{who}] {text}", "\n{who}\n{text}")
    ]
    + [("{who}  0:02\n{text}", "Kim Fox  0:09\n")],
)
def test_an_undeclared_speaker_gets_a_turn_in_any_style(form, aside):
    lines = [form.format(who=who, text=text) for who, text in zip(["Dana", "Sam"] * 2, TEXTS, strict=True)]
    turns = list_turns("\n".join([*lines[:2], aside + "Wait here.", *lines[2:]]), "Dana", "Sam")
    assert [text for _, text in turns] == [*TEXTS[:2], "Wait here.", *TEXTS[2:]]
    assert turns[2][0].lower() in ("mother", "kim fox")


def test_wrapped_lines_that_look_like_labels():
    text = (
        "Q: Then?\nA: He came in and\nhe said: go away\nI - I cried about\nthis: the toy\n12 times.\nQ: Oh."
    )
    assert list_texts(text)[1] == "He came in and he said: go away I - I cried about this: the toy 12 times."
    assert list_texts("I - Did it?\nC - Well.\nNo - it fell.\nI - Oh.\nC - Yes.")[1] == "Well. No - it fell."
    assert list_texts("Q: Where?\nA: In room\n7 B.\nQ: Oh.")[1] == "In room 7 B."
    assert (
        list_texts("I: Then?\nA: It fell.\nI cried.\nA dog came.\nI: Oh.", "I", "A")[1]
        == "It fell. I cried. A dog came."
    )
    assert (
        list_texts("Q Then?\nA It fell and\nA dog came.\nQ Oh.\nA Yes.", "Q", "A")[1]
        == "It fell and A dog came."
    )
    text = "Dana: Hello.\nSam, sit here.\nSam: My\nMother said no.\nDana: Oh.\nSam: Yes."
    assert list_texts(text, "Dana", "Sam", "Mother")[:2] == ["Hello. Sam, sit here.", "My Mother said no."]


def test_a_name_may_be_the_speech_under_a_label():
    text = "Dana\nWho?\n\nSam\nDana\n\nDana\nMe?\n\nSam\nYes."
    assert list_texts(text, "Dana", "Sam") == ["Who?", "Dana", "Me?", "Yes."]


def test_a_mistyped_label_still_opens_a_turn():
    assert [who for who, _ in list_turns("Q: One?\nA: Two.\nQ; Three?\nA. Four.\nQ: Five?\nA: Six.")] == list(
        "QAQAQA"
    )
    text = "Dana: One?\nSam: Two.\nDana: Three?\nSam four.\nDana: Five?\nSam: Six."
    assert list_turns(text, "Dana", "Sam")[3] == ("Sam", "four.") and list_warning_lines(
        text, "Dana", "Sam"
    ) == [4]


def test_a_missing_label_is_reported():
    assert list_warning_lines("Q: One?\nA: Two.\nQ: Three?\nFour.\nQ: Five?\nA: Six.", "Q", "A") == [4]


@pytest.mark.parametrize(
    "text",
    [
        DIALOGUE.replace("\n", " "),
        DIALOGUE.replace("\nA", "\tA"),
        DIALOGUE.replace("\nA", " [00:00:05] A"),
        DIALOGUE.replace("\nA", " A").replace(":", "."),
        "[Q] What happened? [A] It fell.\n[Q] Tell me more.\n[A] I was sad.",
        "Q: What happened? //A: It fell.// Tell me more.\nA: I was sad.",
    ],
)
def test_several_turns_on_one_line(text):
    assert list_turns(text, "Q", "A") == list(zip("QAQA", TEXTS, strict=True))


def test_a_label_within_a_sentence():
    assert list_texts("Q: Well?\nA: It (Q: mhm) fell. “Q: go”\nQ: Oh.", "Q", "A")[1] == "It fell. “Q: go”"
    text = "Q: what fell A: the lamp\nQ: Pick plan A: this one\nA: No. Mother: Be nice."
    assert list_texts(text, "Q", "A") == ["what fell", "the lamp", "Pick plan A: this one", "No.", "Be nice."]
    assert list_warning_lines(text, "Q", "A") == [1, 2]


@pytest.mark.parametrize(
    "page_break",
    [
        "Page 1 of 2\nCase ID: 007",
        "\n- 2 -\n",
        "\n2\n",
        "Toy Study, interview 7 – Page 2",
        "\fCONFIDENTIAL",
        "Example Court Reporting\n\n2\n\nEXAMPLE TRANSCRIPT",
        "Dana Reed joined the meeting",
        "END OF TAPE 1\nSTART OF TAPE 2",
    ],
)
def test_a_page_break_within_a_sentence(page_break):
    rows, context = parse_text(DIALOGUE.replace("It fell", f"It\n{page_break}\nfell"), "Q", "A")
    assert [(row.text, row.phase) for row in rows] == [(text, "") for text in TEXTS]
    assert {passage.category for passage in context.passages} == {Category.BOILERPLATE}


def test_a_running_header_repeats_the_top_of_the_file():
    top = "Green Street Centre\nInterviewer: Dana Smith\n"
    page = "Interviewer: Well?\nChild: It fell.\n" * 4
    assert (
        list_texts(f"{top}\n{page}\nPage 1\n{top}{page}", "Interviewer", "Child") == ["Well?", "It fell."] * 8
    )


def test_court_pages():
    text = """            7
     1  BY MR. HOLT:
     2  Q.  How many?
     3  A.  I had
     4      12 of
              ACME STENO
            8
     1      them.
     2
     3  Q.  BY MR. HOLT: Where?
     4  MS. LANE: Objection.
     5  A.  7.
     6  (Whereupon, a recess was taken.)
              ACME STENO"""
    assert list_turns(text, "Q", "A", "MS. LANE") == [
        ("Q", "How many?"),
        ("A", "I had 12 of them."),
        ("Q", "Where?"),
        ("MS. LANE", "Objection."),
        ("A", "7."),
    ]


@pytest.mark.parametrize(
    "heading",
    ["RECALL", "Recall", "Recall:", "Phase: Recall", "Phase 2: Recall", "--- Recall ---", "## Recall"]
    + ["[Recall phase]", "2. Recall", "PHASE II - RECALL"],
)
def test_headings_give_phases(heading):
    rows, _ = parse_text(f"INTERVIEW TRANSCRIPT\nQ: Hi.\nA: Hi.\n\n{heading}\nQ: What happened?\nA:\nTV")
    assert [(row.phase.lower(), row.text) for row in rows] == [
        ("", "Hi."),
        ("", "Hi."),
        ("recall", "What happened?"),
        ("recall", "TV"),
    ]


@pytest.mark.parametrize(
    ("lines", "speech", "phase", "warning_lines"),
    [
        ("GET OUT\nhe said.", "It fell. GET OUT he said.", "", []),
        ("LEAVE ME ALONE", "It fell. LEAVE ME ALONE", "", [3]),
        ("TOY PLAY", "It fell.", "TOY PLAY", [3]),
        ("\nTOY PLAY\n", "It fell.", "TOY PLAY", []),
        ("Note: she points at\nthe door.", "It fell.", "", []),
        ("Note: she points.\nIt broke.", "It fell. It broke.", "", [4]),
        ("[points at\nthe toy]", "It fell.", "", []),
        ("[points at it", "It fell. [points at it", "", [2]),
        ("Child leaves the room.", "It fell.", "", [3]),
        ("Observer note: looks away.", "It fell.", "", []),
        ("CROSS-EXAMINATION BY MR. HOLT", "It fell.", "", []),
    ],
)
def test_unlabelled_lines_within_the_dialogue(lines, speech, phase, warning_lines):
    rows, context = parse_text(DIALOGUE.replace("It fell.", f"It fell.\n{lines}"), "Q", "A")
    assert (rows[1].text, rows[2].phase) == (speech, phase)
    assert [problem.line for problem in context.problems] == warning_lines


def test_nonverbal_turns_stay():
    assert list_turns("Q: Did it?\nA: [nods]\nQ: Oh.\nA:") == [
        ("Q", "Did it?"),
        ("A", ""),
        ("Q", "Oh."),
        ("A", ""),
    ]


def test_brackets_enclose_speech_only_in_jefferson_notation():
    text = "Q: .hh who [ca:me ]\nA: [the man] (0.5) ((points)) °with a ha::t° >real fast<"
    assert list_texts(text, "Q", "A") == ["who came", "the man with a hat real fast"]
    assert list_texts("Q: Who? [points]\nA: The (0.5) man.", "Q", "A") == ["Who?", "The man."]


def test_an_export_without_a_header(read_utterances):
    text = "".join(
        f"{'QA'[n % 2]}\tP{n % 2}\t00:00:0{n}.000\t{n}.0\t00:00:0{n}.500\t{n}.5\t{TEXTS[n]}\n"
        for n in range(4)
    )
    assert read_utterances("07.txt", text, ["Q", "A"])[
        ["speaker", "text", "start", "end"]
    ].to_numpy().tolist() == [["QA"[n % 2], TEXTS[n], n, n + 0.5] for n in range(4)]


@pytest.mark.parametrize(
    ("form", "has_times", "has_warning"),
    [
        ("[06/01/2027, 00:00:0{n}] {who}: {text}", True, False),
        ("00:00:0{n} From {who} to Everyone: {text}", True, False),
        ("start={n}.0s {who} {text}", True, False),
        ("0:0{n}.0 - 0:0{n}.5\t{text}\t{who}", True, False),
        ("Speaker {who}: {text}", False, False),
        ("{n}\n{who}: {text}", False, False),
        ("12:{n} {who}. {text}", False, False),
        ("¤<{n}000>{who}: {text}", False, True),
    ],
)
def test_any_fields_before_the_label(read_file, form, has_times, has_warning):
    names = ["Dana", "Sam"] * 2
    text = "\n".join(form.format(who=names[n], text=TEXTS[n], n=n + 1) for n in range(4))
    corpus = read_file("07.txt", text, names[:2])
    assert corpus.utterances[["speaker", "text"]].to_numpy().T.tolist() == [names, TEXTS]
    assert corpus.utterances["start"].dropna().tolist() == ([1, 2, 3, 4] if has_times else [])
    assert len(corpus.problems) == has_warning


def test_a_number_on_every_fifth_line():
    text = "Q: What?\nA: A lamp,\na cup,\na dish,\n5 a spoon.\nQ: Who?\nA: Me and\nmy\nold\n10 dog."
    assert list_texts(text)[1::2] == ["A lamp, a cup, a dish, a spoon.", "Me and my old dog."]


def test_prose_and_oversized_text_are_refused(read_error):
    assert read_error("notes.txt", "These are my notes.\nNobody speaks here.").kind == ProblemKind.NO_DIALOGUE
    assert read_error("long.txt", "Q: a\n" * (MAX_PARAGRAPHS + 1)).kind == ProblemKind.LIMIT_EXCEEDED


@pytest.mark.parametrize("names", [["Interviewer", "Child"], ["Dana Reed", "Sam Hill"]])
def test_text_copied_from_teams_repeats_each_label(names):
    lines = []
    for second, (name, text) in enumerate(zip(names * 2, TEXTS, strict=True), 2):
        initials, time = "".join(word[0] for word in name.split()), f"0 minutes {second} seconds"
        lines += [initials, name, f"{time}0:0{second}", f"{name} {time}", text]
    rows, _ = parse_text("\n".join(lines), *names)
    assert [(row.speaker, row.text, row.start) for row in rows] == [
        *zip(names * 2, TEXTS, range(2, 6), strict=True)
    ]
