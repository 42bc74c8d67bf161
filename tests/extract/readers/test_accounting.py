"""Nothing is lost and nothing is invented, over generated layouts."""

import random
import textwrap
from collections import Counter

import pytest
from turnlens.extract.problems import ProblemKind
from turnlens.extract.readers import read_corpus
from turnlens.extract.readers.accounting import Category
from turnlens.extract.readers.context import FileContext
from turnlens.extract.readers.plain_text import read_plain_text
from turnlens.extract.speakers import normalize_speaker

NAMES = [
    ("Q", "A"),
    ("I", "C"),
    ("Interviewer", "Child"),
    ("Dana Reed", "Sam"),
    ("DET. LEE", "P07"),
    ("S1", "S2"),
]
LABELS = [
    "{}: ",
    "{}:\t",
    "{} - ",
    "{}\t",
    "[{}] ",
    "**{}:** ",
    "#{}: ",
    "{}:\n",
    "{}\n",
    "{}) ",
    "<{}> ",
    "{} ",
]
STAMPS = ["", "", "[00:{:02}:{:02}] ", "({}:{:02}) ", "00:{:02}:{:02}\n", "[00.{:02}.{:02}] "]
HEADERS = ["", "Toy Study\nDate: 3 May 2024\n\n", "TRANSCRIPT\nCase ID: 007\nDuration: 00:12:04\n\n"]
FOOTERS = [
    "",
    "\nTranscribed by https://example.org\n",
    "\nEND OF INTERVIEW\nI certify that this is correct.\n",
]
WORDS = ["the", "toy", "fell", "I", "a", "no", "7", "didn't", "Amy", "so,", "and", "then", "he", "said"]
WORDS += ["mum", "went", "café", "red", "it", "was", "page", "time", "note"]
ANNOTATIONS = ["[nods]", "(inaudible)", "((sighs))", "xxx"]


def generate_transcript(rng):
    """Return a typed interview, its labels, its turns, and the characters that it has of each category."""
    names, label, stamp = rng.choice(NAMES), rng.choice(LABELS), rng.choice(STAMPS)
    width, gap, has_pages = rng.choice([30, 60, 1000]), rng.choice(["", "\n"]), rng.random() < 0.3
    parts, turns = [(Category.HEADER, rng.choice(HEADERS))], []
    for index in range(rng.randint(4, 12)):
        opener = rng.choice(["Well", "Who", "The", "Then", "Yes"])
        words = [opener, *rng.choices(WORDS, k=rng.randint(0, 14)), "now" + rng.choice(".?!")]
        annotation = rng.choice(ANNOTATIONS) if rng.random() < 0.3 else ""
        position = rng.randint(1, len(words))
        written = textwrap.fill(
            " ".join(filter(None, [*words[:position], annotation, *words[position:]])), width
        )
        before, _, after = written.partition(annotation or "\0")
        parts += [
            (Category.TIME, stamp.format(*divmod(7 * index, 60))),
            (Category.LABEL, label.format(names[index % 2])),
            (Category.SPEECH, before),
            (Category.ANNOTATION, annotation),
            (Category.SPEECH, f"{after}\n{gap}"),
            (
                Category.BOILERPLATE,
                f"\nPage {index}\nCONFIDENTIAL\n\n" if has_pages and index % 3 == 1 else "",
            ),
        ]
        turns.append((names[index % 2], " ".join(words), 7 * index if stamp else None))
    parts[-1] = Category.FOOTER, rng.choice(FOOTERS)
    counts = Counter()
    for category, text in parts:
        counts[category] += len("".join(text.split()))
    return "".join(text for _, text in parts), names, turns, counts


@pytest.mark.parametrize("seed", range(4))
def test_every_character_is_read_as_what_it_was_written_as(tmp_path, seed):
    rng = random.Random(seed)
    for _ in range(100):
        text, names, turns, counts = generate_transcript(rng)
        (tmp_path / "07.txt").write_text(text, encoding="utf-8")
        context = FileContext(
            tmp_path / "07.txt",
            roles=dict(zip(map(normalize_speaker, names), ("adult", "child"), strict=True)),
        )
        rows = read_plain_text(context)
        texts = context.extract_speech(rows)
        assert [
            (r.speaker, t, r.start if r.start >= 0 else None) for r, t in zip(rows, texts, strict=True)
        ] == turns, text
        assert +context.character_counts == +counts, text


def test_a_file_with_an_unusual_share_set_aside_is_reported(tmp_path):
    dialogue = "Q: What happened to the toy?\nA: It fell off the table. [points]\n" * 6
    for name in "abcd":
        (tmp_path / f"{name}.txt").write_text(f"Date: 3 May\n{dialogue}")
    (tmp_path / "e.txt").write_text(dialogue + "A: (" + "I was under the table " * 12 + ")")
    corpus = read_corpus(tmp_path)
    (problem,) = corpus.problems
    assert (problem.kind, problem.file) == (ProblemKind.EXCLUDED_TEXT, "e.txt")
    assert (
        problem.message.startswith("52% of the text") and "against 20%" in problem.message
    )  # 254/488, 57/291
    assert corpus.passages.iloc[:2].to_numpy().tolist() == [
        ["a.txt", 1, Category.HEADER, "Date: 3 May"],
        ["a.txt", 3, Category.ANNOTATION, "[points]"],
    ]
