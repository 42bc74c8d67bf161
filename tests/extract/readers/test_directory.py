import json
import zipfile

import docx
import pandas as pd
import pympi
import pytest
from turnlens.extract import files
from turnlens.extract.phases import assign_phases
from turnlens.extract.problems import ProblemKind
from turnlens.extract.readers import directory, list_transcript_files, read_transcripts
from turnlens.extract.signals import compute_signals
from turnlens.extract.speakers import assign_roles
from turnlens.extract.turns import build_turns
from turnlens.extract.words import tokenize_text

TEXTS = "Q: Did it?\nA: Yes."
INTERVIEW = [
    ("INV", 0.5, 2.0, "what do you like"),
    ("CHI", 2.75, 6.0, "um I like the café"),
    ("INV", 3.0, 3.25, "mhm"),
    ("INV", 5.75, 7.0, "tell me what happened"),
    ("CHI", 8.0, 8.5, "[nods]"),
    ("INV", 9.0, 10.0, "did it break"),
    ("CHI", 61.25, 62.0, "it didn't"),
    ("CHI", 63.0, 64.5, "it xxx fell"),
]


def format_clock(seconds, mark="."):
    return f"00:{seconds // 60:02.0f}:{seconds % 60:06.3f}".replace(".", mark)


def write_every_format(root, format_textgrid):
    table = pd.DataFrame(INTERVIEW, columns=["speaker", "start", "end", "text"])
    table.to_csv(root / "csv.csv", index=False, sep=";", decimal=",")
    table.assign(start=table["start"].map(format_clock)).to_csv(root / "tsv.tsv", index=False, sep="\t")
    table.to_excel(root / "xlsx.xlsx", index=False, engine="openpyxl")
    typed = [f"[{format_clock(a)} - {format_clock(b)}] {who}: {text}" for who, a, b, text in INTERVIEW]
    document = docx.Document()
    for line in typed:
        document.add_paragraph(line)
    document.save(root / "docx.docx")

    tiers = {name: [row[1:] for row in INTERVIEW if row[0] == name] for name in ("INV", "CHI")}
    elan = pympi.Eaf()
    for name, intervals in tiers.items():
        elan.add_tier(name)
        for a, b, text in intervals:
            elan.add_annotation(name, int(a * 1000), int(b * 1000), text)
    elan.to_file(str(root / "eaf.eaf"))

    def split_into_words(a, b, text):
        step = (b - a) / len(text.split())
        return [(a + n * step, a + (n + 1) * step, word) for n, word in enumerate(text.split())]

    words = [
        (f"{name} - words", [word for row in rows for word in split_into_words(*row)])
        for name, rows in tiers.items()
    ]
    chat = [f"*{who}:\t{text} . \x15{a * 1000:.0f}_{b * 1000:.0f}\x15" for who, a, b, text in INTERVIEW]
    texts = {
        "txt.txt": "\n".join(typed),
        "utterances.TextGrid": format_textgrid(*tiers.items()),
        "words.TextGrid": format_textgrid(*words),
        "halves_INV.TextGrid": format_textgrid(("Speaker", tiers["INV"])),
        "halves_CHI.TextGrid": format_textgrid(("Speaker", tiers["CHI"])),
        "cha.cha": "\n".join(["@Begin", *chat, "@End"])
        .replace("[nods]", "0 [=! nods]")
        .replace("um", "&-um"),
        "vtt.vtt": "WEBVTT\n"
        + "".join(
            f"\n{format_clock(a)} --> {format_clock(b)}\n<v {who}>{text}</v>\n"
            for who, a, b, text in INTERVIEW
        ),
        "srt.srt": "".join(
            f"{n}\n{format_clock(a, ',')} --> {format_clock(b, ',')}\n{who}: {text}\n\n"
            for n, (who, a, b, text) in enumerate(INTERVIEW, 1)
        ),
        "json.json": json.dumps({"segments": table.to_dict("records")}),
    }
    for name, text in texts.items():
        (root / name).write_text(text, encoding="utf-8")


def test_one_interview_in_every_format_gives_the_same_turns_and_signals(tmp_path, format_textgrid):
    write_every_format(tmp_path, format_textgrid)
    rows, problems = read_transcripts(tmp_path)
    assert problems == []
    rows, _ = assign_roles(rows, {"adult": ["INV"], "child": ["CHI"]})
    rows, _ = assign_phases(rows, {"rapport": [], "recall": ["what happened"]})
    table = (
        build_turns(rows)
        .assign(text=lambda table: table["text"].map(tokenize_text).str.join(" "))
        .fillna({"latency": 99})
    )
    assert table["session"].nunique() == 13
    for name, session in table.groupby("session"):
        assert session[
            ["phase", "exchange", "role", "start", "duration", "latency", "text"]
        ].to_numpy().tolist() == [
            ["rapport", 1, "adult", 0.5, 1.5, 99, "what do you like"],
            ["rapport", 1, "child", 2.75, 3.25, 0.75, "um i like the café"],
            ["recall", 2, "adult", 5.75, 1.25, -0.25, "tell me what happened"],
            ["recall", 2, "child", 8.0, 0.5, 1.0, ""],
            ["recall", 3, "adult", 9.0, 1.0, 0.5, "did it break"],
            ["recall", 3, "child", 61.25, 3.25, 51.25, "it didn't it fell"],
        ], name
    ratings = pd.DataFrame({"word": ["like", "café", "fell"], "value": [0.5, 0.25, -0.5]})
    values = compute_signals(
        build_turns(rows), ratings.assign(signal="valence", source="exact"), ["valence", "speaking_rate"]
    )
    across_formats = values.groupby(["signal", "turn"])["value"]
    assert (across_formats.count() == 13).all() and (across_formats.nunique() == 1).all()
    assert across_formats.first()["valence"].tolist() == [0.5, 0.375, 0, 0, 0, -0.5]


def test_workers_give_the_same_table(tmp_path, monkeypatch):
    for name in "abc":
        (tmp_path / f"{name}.txt").write_text(TEXTS)
    alone = read_transcripts(tmp_path)[0]
    monkeypatch.setattr(directory, "_MIN_PARALLEL_BYTES", 0)
    pd.testing.assert_frame_equal(read_transcripts(tmp_path, jobs=2)[0], alone)


def test_stray_files_are_passed_over_and_one_bad_file_stops_nothing(tmp_path):
    (tmp_path / "wave 2").mkdir()
    for name in ("007.TXT", "wave 2/008.txt"):
        (tmp_path / name).write_text(TEXTS)
    for name in (
        ".DS_Store",
        "._007.txt",
        "~$007.docx",
        "007.wav",
        "007.pdf",
        "README.txt",
        "sheet.csv",
        "009.doc",
        "010.docx",
    ):
        (tmp_path / name).write_bytes(b"\0\1junk")
    rows, problems = read_transcripts(tmp_path, skip=[tmp_path / "sheet.csv"])
    assert rows["session"].unique().tolist() == ["007", "008"]
    assert [(problem.file, problem.severity) for problem in problems] == [
        ("009.doc", "warning"),
        ("010.docx", "error"),
    ]


def test_a_session_in_two_files(tmp_path):
    (tmp_path / "p7.txt").write_text(TEXTS)
    (tmp_path / "P7.csv").write_text("speaker,text\nQ,a\nA,b")
    rows, (problem,) = read_transcripts(tmp_path)
    assert (problem.kind, problem.file, len(rows)) == (ProblemKind.DUPLICATE_SESSION, "p7.txt", 2)


def test_nothing_to_read_still_gives_the_columns(tmp_path):
    for path in (tmp_path, tmp_path / "missing"):
        rows, (problem,) = read_transcripts(path)
        assert problem.kind == ProblemKind.MISSING_FILE
        assert build_turns(assign_roles(rows, {"adult": ["Q"]})[0]).empty


def test_size_limits_hold_on_disk_and_unpacked(tmp_path):
    with (tmp_path / "a.txt").open("wb") as stream:
        stream.truncate(files.TRANSCRIPT_LIMIT_MB * 10**6 + 1)
    with zipfile.ZipFile(tmp_path / "b.docx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(files.TRANSCRIPT_LIMIT_MB * 10**6 + 1))
    assert [problem.kind for problem in read_transcripts(tmp_path)[1]] == [ProblemKind.LIMIT_EXCEEDED] * 2


# Counted in the files themselves: their labelled lines, cues, annotations and intervals.
SAMPLES = {
    "eve01.cha": {"MOT": 804, "CHI": 741, "COL": 30, "RIC": 13},
    "overlaps.cha": {"LSN": 3, "SPK": 2},
    "retrace.cha": {"CHI": 8, "MOT": 5},
    "sample.stm": {"Diane": 8, "Sheila": 5},
    "wor.cha": {"CHI": 2, "MOT": 1},
    "time191-cond1.txt": {"cgv": 74, "kid": 72},
    "trans1.docx": {"Teacher 4": 2, "Researcher 2": 1, "Multiple Students": 1},
    "Interview_Transcript.docx": {"Hassan": 8, "Abd Rabou": 7},
    "example.eaf": {"CHI": 134, "FA1": 91, "UC2": 30, "FA2": 18, "UC1": 18, "UC3": 5},
    "file02.eaf": {"Aleph Alpha": 4, "Bet Beta": 4},
    "sickmichael.TextGrid": {"sickmichael": 4, "michael": 3},
    "fave_test.TextGrid": {"Gary Salvi": 2, "Interviewer": 1},
    "_word.TextGrid": {"PAR0": 5, "PAR1": 4},
    "KY25A_1.TextGrid": {"IVR": 6, "KY25A": 5},
    "example_03.vtt": {"Speaker A": 7, "Speaker B": 5, "(unnamed)": 1},
    "example.srt": {"Travis": 141, "Gilon": 55, "Sarah": 26},
    "example.vtt": {"Sarah": 5, "Gillian": 2},
    "001_transcript.vtt": {"Paul McCartney": 242, "Andrew Knight": 45, "John Lennon": 7, "George Harrison": 3}
    | {"(unnamed)": 2, "Ringo Starr": 1},
    "diarized_transcript.json": {"SPEAKER_02": 34, "SPEAKER_01": 32},
    "segments.json": {"SPEAKER_00": 25, "SPEAKER_01": 1, "SPEAKER_02": 1},
}


def test_real_samples_are_read_or_hold_no_two_party_talk(shared):
    for path in list_transcript_files(shared / "formats"):
        rows, problems = read_transcripts(path)
        expected = next((counts for name, counts in SAMPLES.items() if path.name.endswith(name)), {})
        assert rows["speaker"].value_counts().to_dict() == expected, path.name
        assert [problem.kind for problem in problems if problem.severity == "error"] == (
            [] if expected else [ProblemKind.NO_DIALOGUE]
        ), path.name


@pytest.mark.parametrize(
    ("corpus", "adult", "child", "sessions", "median"),
    [
        ("maptask", "giver", "follower", 128, 55.5),
        ("enni", "EXA", "CHI", 360, 8),
        ("primock57", "doctor", "patient", 57, 46),
    ],
)
def test_corpora_are_read_whole(shared, corpus, adult, child, sessions, median):
    rows, problems = read_transcripts(shared / "corpora" / corpus / "transcripts")
    rows, unknown = assign_roles(rows, {"adult": [adult], "child": [child], "ignore": ["SIB", "UNI", "ADU"]})
    exchanges = build_turns(rows).groupby("session")["exchange"].max()
    problems = [problem for problem in problems if problem.kind != ProblemKind.EXCLUDED_TEXT]
    assert (problems + unknown, len(exchanges), exchanges.median()) == ([], sessions, median)


@pytest.mark.parametrize("name", ["08.slt", "08.trs", "08.md", "08.docm", "08", "08.xyz"])
def test_an_unread_format_is_named(tmp_path, name):
    (tmp_path / name).write_text(TEXTS)
    (error,) = read_transcripts(tmp_path)[1]
    (tmp_path / "07.txt").write_text(TEXTS)
    (warning,) = read_transcripts(tmp_path)[1]
    assert [(p.kind, p.file, p.severity) for p in (error, warning)] == [
        (ProblemKind.UNSUPPORTED_FORMAT, name, severity) for severity in ("error", "warning")
    ]


def test_of_the_five_files_of_whisperx_only_the_json_is_read(tmp_path):
    for suffix in ("json", "srt", "vtt", "tsv", "txt"):
        (tmp_path / f"07.{suffix}").touch()
    assert list_transcript_files(tmp_path) == [tmp_path / "07.json"]


def test_stm_gaps_and_optional_words(read_utterances):
    text = "r 1 Q 0 1 <o,f0,male> did (uh) it\nr 1 inter_segment_gap 1 2\n"
    text += "r 1 A 2 3 { it's / it is } (%hesitation) red"
    assert read_utterances("07.stm", text)["text"].tolist() == ["did uh it", "it's red"]


def test_the_shared_cases_are_read_or_explained(shared):
    for case in json.loads((shared / "cases/transcripts.json").read_text(encoding="utf-8")):
        rows, problems = read_transcripts(
            shared / "cases/transcripts" / case["file"], speakers=case["speakers"]
        )
        if rows.empty:
            assert case["message_is_enough"] and problems[0].kind != ProblemKind.NO_DIALOGUE, case["file"]
            continue
        rows, role_problems = assign_roles(rows, case["speakers"])
        assert role_problems == [], case["file"]
        for turn, (role, words, start, end) in zip(
            build_turns(rows).itertuples(), case["turns"], strict=True
        ):
            assert (turn.role, tokenize_text(turn.text)) == (role, words.split()), case["file"]
            assert start in (None, turn.start) and end in (None, turn.end), case["file"]
