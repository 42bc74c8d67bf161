"""The result tables and the rendered Markdown of a small simulated study, compared with stored copies.

After an intended change, run with TURNLENS_UPDATE_SNAPSHOTS=1 and review the diff of tests/snapshots/.
"""

import os
import re
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from turnlens.report.render import render_study
from turnlens.report.study import load_study

SNAPSHOT_DIRECTORY = Path(__file__).parent / "snapshots"
IS_UPDATING = bool(os.environ.get("TURNLENS_UPDATE_SNAPSHOTS"))
TABLE_NAMES = sorted(path.stem for path in SNAPSHOT_DIRECTORY.glob("*.csv"))
STUDY = """\
title: A simulated study
transcripts: utterances.csv
speakers: {adult: [Q], child: [A]}
norms: norms.csv
signals: [valence, latency]
tasks:
  echo:
    positive: {kind: echoing}
    negative: {kind: plain}
    human_accuracy: 0.54
max_lag: 2
repeats: 1
permutations: 39
"""


def write_study(study_directory):
    """Write 30 sessions. In every second one, the child repeats one of the adult's words."""
    rng = np.random.default_rng(1)
    words = [f"word{letter}" for letter in "abcdefghijklmnopqrst"]
    kinds = {f"s{index:02}": ["echoing", "plain"][index % 2] for index in range(30)}
    utterances = []
    for session, kind in kinds.items():
        end = 0.0
        for _ in range(rng.integers(20, 30)):
            question, answer = rng.choice(words, (2, 3))
            if kind == "echoing":
                answer[0] = question[0]
            for speaker, tokens in (("Q", question), ("A", answer)):
                start = end + rng.uniform(0.1, 1)
                end = start + rng.uniform(1, 2)
                utterances.append((session, speaker, " ".join(tokens), round(start, 3), round(end, 3)))
    tables = {
        "utterances": pd.DataFrame(utterances, columns=["session", "speaker", "text", "start", "end"]),
        "sessions": pd.DataFrame(kinds.items(), columns=["session", "kind"]),
        "norms": pd.DataFrame({"word": words, "valence": np.linspace(-1, 1, len(words))}),
    }
    for name, table in tables.items():
        table.to_csv(study_directory / f"{name}.csv", index=False)
    (study_directory / "study.yml").write_text(STUDY)


@pytest.fixture(scope="module")
def study_directory(tmp_path_factory):
    """The study after a full render that stops short of Quarto."""
    directory = tmp_path_factory.mktemp("snapshot")
    write_study(directory)
    with pytest.MonkeyPatch.context() as patch, joblib.parallel_config(n_jobs=1):
        patch.setattr("turnlens.report.render.build.typeset_pages", lambda *_: {})
        render_study(load_study(directory))
    return directory


@pytest.mark.parametrize("name", TABLE_NAMES)
def test_result_table_matches_snapshot(study_directory, name):
    actual = pd.read_csv(study_directory / "results" / f"{name}.csv", keep_default_na=False, na_values="")
    path = SNAPSHOT_DIRECTORY / f"{name}.csv"
    if IS_UPDATING:
        actual.to_csv(path, index=False, float_format="%.7g")
    expected = pd.read_csv(path, keep_default_na=False, na_values="")
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False, rtol=1e-4, atol=1e-6)


def test_report_markdown_matches_snapshot(study_directory):
    page = (study_directory / "results/.pages/report.qmd").read_text(encoding="utf-8")
    # Raw blocks hold the tables' markup. The audit holds versions and the platform.
    prose = re.sub(r"(?ms)^(`{3,})\{=\w+\}$.*?^\1$\n+", "", page.split("\n---\n", 1)[1])
    prose = re.sub(r"\b[0-9a-f]{8,}\b|\d{4}-\d\d-\d\d", "…", re.split(r"(?m)^#+ Audit", prose)[0])
    path = SNAPSHOT_DIRECTORY / "report.md"
    if IS_UPDATING:
        path.write_text(prose, encoding="utf-8")
    assert prose == path.read_text(encoding="utf-8")
