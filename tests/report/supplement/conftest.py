"""A small study with every kind of task and planted names, analyzed once and never typeset."""

import joblib
import numpy as np
import pandas as pd
import pytest
from turnlens.report.pipeline import analyze
from turnlens.report.results.deidentification import deidentify_analysis
from turnlens.report.storage.outputs import write_outputs
from turnlens.report.study import load_study
from turnlens.report.supplement.archive_writer import build_archives

STUDY = """
title: "=HYPERLINK(1) *a* <b>"
transcripts: zebedee-talk.csv
sessions: zebedee-sheet.csv
norms: zebedee-norms.csv
speakers: {adult: [Ottoline, Barnaby], child: [Quillon]}
backchannels: [mmhmzz]
group: family
covariates: [age, school]
turn_covariates: [word_count]
tasks:
  "007":
    positive: {told: "=yes"}
    negative: {told: NA}
    human_accuracy: [0.6, 0.5]
  "{=1+1}":
    positive: {interviewer: Ottoline}
    negative: {interviewer: Barnaby}
    phases: [rapport]
  examiners: {predictor: examiner}
  vocabulary:
    predictor: vocabulary
    hypotheses: [{adult: valence, child: arousal, expected: negative}]
  change: {phase_contrast: [rapport, recall]}
max_lag: 2
pairing: previous
empty_turns: missing
log_f: true
models: [gnb, lsvm, dt]
permuted_models: [gnb]
repeats: 2
permutations: 19
secondary_permutations: 4
"""
WORDS = [f"gribble{letter}" for letter in "abcdefghijklmnop"]


def write_study(directory):
    """Write 27 sessions: the first is too short, the second in no class, the last without a transcript."""
    rng = np.random.default_rng(1)
    turns, sheet = [], []
    for number in range(26):
        session, adult = f"pupil{number:02}", ["Ottoline", "Barnaby"][number // 2 % 2]
        sheet.append(
            {
                "session": session,
                "told": "withdrawn by Mrs Fothergill" if number == 1 else ["=yes", "NA"][number % 2],
                "interviewer": adult,
                "family": f"Wyvernhouse{number // 2}",
                "address": "12 Larkspur Lane",
                "age": rng.integers(60, 100),
                "school": ["Thistledown", "Brackenfold"][number // 13],
                "examiner": ["Ambrosine", "Peregrine", "Septimus"][number % 3],
                "vocabulary": rng.integers(20, 60),
            }
        )
        for exchange in range(5 if number == 0 else 26):
            phase = "rapport" if exchange < 16 else "recall"
            is_empty = exchange == 3 or (number == 5 and exchange < 10)
            turns.append((session, phase, adult, " ".join(rng.choice(WORDS, rng.integers(2, 7)))))
            turns.append(
                (session, phase, "Quillon", "mmhmzz" if is_empty else " ".join(rng.choice(WORDS, 3)))
            )
    sheet.append(sheet[3] | {"session": "pupil99", "family": "Wyvernhouse99"})
    tables = {
        "talk": pd.DataFrame(turns, columns=["session", "phase", "speaker", "text"]),
        "sheet": pd.DataFrame(sheet),
        "norms": pd.DataFrame({"word": WORDS, **{n: rng.uniform(-1, 1, 16) for n in ("valence", "arousal")}}),
    }
    for name, table in tables.items():
        table.to_csv(directory / f"zebedee-{name}.csv", index=False)
    (directory / "study.yml").write_text(STUDY)


@pytest.fixture(autouse=True)
def single_process():
    with joblib.parallel_config(n_jobs=1):
        yield


@pytest.fixture(scope="session")
def analysis(tmp_path_factory):
    directory = tmp_path_factory.mktemp("hiddenpath")
    write_study(directory)
    with joblib.parallel_config(n_jobs=1):
        return analyze(load_study(directory))


@pytest.fixture(scope="session")
def results(analysis):
    return deidentify_analysis(analysis)


@pytest.fixture(scope="session")
def private_archive(analysis, results):
    directory = analysis.study.directory
    write_outputs(directory, build_archives(results, [], directory))
    return directory / "results" / "supplement-private.zip"


@pytest.fixture(scope="session")
def aggregate_archive(private_archive):
    return private_archive.parents[1] / "_output" / "supplement.zip"
