"""One small study, with names planted in it and awkward labels, rendered once for every test that looks."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from turnlens.report.document.jinja_environment import TEMPLATE_DIRECTORY
from turnlens.report.pipeline.analysis import analyze
from turnlens.report.results.deidentification import DeidentifiedResults, deidentify_analysis
from turnlens.report.study import load_study

# Markdown, a shortcode, a citation, HTML, Typst and maths, all of which must be shown as they are typed.
AWKWARD = "*a* {{< env HOME >}} @bob <b>x</b> #panic() $y$ [l](u) `c` \\d &amp;"
WORDS = [f"snorkwibble{letter}" for letter in "abcdefghijklmnopqrst"]
PLANTED = ["Perpetua", "Thaddeus", "snorkwibble", "Quenby", "kinderhof", "Marigold Row", "Gribbleton"]
SESSIONS, EXCHANGES = 30, 20
STUDY = {
    "title": f"Title {AWKWARD}",
    "authors": [{"name": f"Author {AWKWARD}", "affiliation": "Test affiliation"}],
    "transcripts": "kinderhof-talk.csv",
    "sessions": "kinderhof-sheet.csv",
    "norms": "kinderhof-norms.csv",
    "speakers": {"adult": ["Perpetua"], "child": ["Thaddeus"]},
    "roles": {"adult": "giver", "child": "follower"},
    "tasks": {
        "coupled": {
            "question": f"Question {AWKWARD}?",
            "positive": {"echo": "@yes"},
            "negative": {"echo": "=no"},
            "positive_name": "echoing @bob $y$",
            "negative_name": "plain",
            "human_accuracy": 0.54,
        },
        "coin <b>": {"positive": {"coin": "heads"}, "negative": {"coin": "tails"}},
    },
    "manuscript": {"keywords": ["echo", "@turns"], "author_note": "Written for a test."},
    "max_lag": 2,
    "models": ["gnb", "lsvm", "dt"],
    "repeats": 1,
    "permutations": 19,
}
INTRODUCTION = "---\nbibliography: references.bib\n---\n<!-- {{ unknown }} @nobody -->\n"
INTRODUCTION += "Our own opening cites @ours&co and @durante2022.\n"
DISCUSSION = "We found {{ coupled.result }} in {{coupled.n}} pairs (@tbl-coupled-static).\n"
DISCUSSION += "\n![A drawing of the room in which the pairs sat while they talked](<Thaddeus drew.png>)\n"
BIBLIOGRAPHY = "@book{ours&co, author = {{Test Society}}, title = {Plánted book}, year = {2001}}\n"
BIBLIOGRAPHY += "@article{granger1969, author = {Granger, C.}, title = {Our own entry}, year = {1969}}\n"
AUTHOR_FILES = ["report.docx", "report.pdf", "report.html", "supplement.pdf", "manuscript.docx"]


@dataclass(frozen=True)
class Rendered:
    """`planted` holds the strings that must appear nowhere under `output`."""

    directory: Path
    output: Path
    planted: list[str]
    shared: DeidentifiedResults
    log: str
    awkward: str = AWKWARD


def write_study(directory):
    """Write a study in which half the followers repeat the giver's words, and one session is too short."""
    rng = np.random.default_rng(1)
    utterances, sheet = [], []
    for index in range(SESSIONS + 1):
        session, echoes, end = f"Quenby{index:02}", index % 2 == 0, 0.0
        coin = ["heads", "tails"][index // 2 % 2]
        sheet.append((session, "@yes" if echoes else "=no", coin, "4 Marigold Row"))
        for _ in range(EXCHANGES + index % 3 if index < SESSIONS else 3):
            question = list(rng.choice(WORDS, rng.integers(3, 6)))
            answer = [
                *(question if echoes else rng.choice(WORDS, len(question))),
                rng.choice(WORDS),
                "Gribbleton",
            ]
            for speaker, words in (("Perpetua", question), ("Thaddeus", answer)):
                start = end + rng.uniform(0.1, 1)
                end = start + len(words) * rng.uniform(0.3, 0.5)
                utterances.append((session, speaker, " ".join(words), start, end))
    norms = {name: rng.uniform(-1, 1, len(WORDS)) for name in ("valence", "arousal", "concreteness")}
    tables = {
        "talk": pd.DataFrame(utterances, columns=["session", "speaker", "text", "start", "end"]),
        "sheet": pd.DataFrame(sheet, columns=["session", "echo", "coin", "address"]),
        "norms": pd.DataFrame({"word": WORDS, **norms}),
    }
    for name, table in tables.items():
        table.to_csv(directory / f"kinderhof-{name}.csv", index=False)
    (directory / "study.yml").write_text(yaml.safe_dump(STUDY, sort_keys=False))
    (directory / "introduction.md").write_text(INTRODUCTION)
    (directory / "discussion.md").write_text(DISCUSSION)
    (directory / "references.bib").write_text(BIBLIOGRAPHY, encoding="utf-16")
    Image.new("RGB", (40, 20), "teal").save(directory / "Thaddeus drew.png")
    for name in AUTHOR_FILES:
        (directory / name).write_text("The author's own file.")
    shutil.copy(TEMPLATE_DIRECTORY / "scaffold" / "_quarto.yml", directory)


@pytest.fixture(scope="session")
def rendered(tmp_path_factory):
    """Run one plain `quarto render` in a study directory that has never been rendered."""
    directory = tmp_path_factory.mktemp("kinderhof")
    write_study(directory)
    environment = os.environ | {"LOKY_MAX_CPU_COUNT": "1", "NO_COLOR": "1"}
    quarto = shutil.which("quarto")
    assert quarto, "Quarto is not on the PATH"
    process = subprocess.run(
        [quarto, "render"], cwd=directory, env=environment, capture_output=True, encoding="utf-8"
    )
    assert process.returncode == 0, process.stderr
    shared = deidentify_analysis(analyze(load_study(directory)))
    return Rendered(directory, directory / "_output", [*PLANTED, str(directory)], shared, process.stderr)
