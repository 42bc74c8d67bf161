"""`turnlens power`, with no study, with study.yml alone, with a sheet and with a pilot."""

import pandas as pd
from turnlens.report.cli import main

FLAGS = ["--effects", "0.7", "--studies", "3", "--jobs", "1"]


def run_power(directory, capsys, *flags):
    assert main(["power", str(directory), *FLAGS, *flags]) == 0
    return pd.read_csv(directory / "results" / "power.csv"), " ".join(capsys.readouterr().out.split())


def test_without_a_study_it_states_its_assumptions(tmp_path, capsys):
    table, text = run_power(tmp_path, capsys, "--sessions", "45", "--exchanges", "40", "--signals", "3")
    assert table[["test", "signals", "power", "sessions_for_90"]].to_numpy().tolist() == [
        ["coupling", 3, 1, 45]
    ]
    assert "assumes 3 independent Gaussian signals" in text and "45 or fewer" in text
    assert (tmp_path / "results" / "power.png").read_bytes().startswith(b"\x89PNG")


def test_each_kind_of_task_is_planned_from_the_study_file_and_then_from_its_sheet(tmp_path, capsys):
    (tmp_path / "study.yml").write_text(
        "primary_test: classifier\nmax_lag: 1\nsignals: [valence, arousal]\ncovariates: [age]\ntasks:\n"
        "  truth: {positive: {lied: no}, negative: {lied: yes}}\n"
        "  score: {predictor: score, hypotheses: [{adult: valence, child: valence, expected: negative}]}\n"
        "  change: {phase_contrast: [rapport, recall]}\n"
    )
    flags = ["--sessions", "40", "--exchanges", "40"]
    table, text = run_power(tmp_path, capsys, *flags)
    assert table[["task", "test", "pairs", "power"]].to_numpy().tolist() == [
        ["truth", "classifier", 2, 1],
        ["score", "coupling", 1, 1],
        ["change", "coupling", 2, 1],
    ]
    assert "a normally distributed predictor" in text

    rows = [(f"s{i}", "no" if i % 4 else "yes", i % 7, 5 + i % 3) for i in range(20)]
    pd.DataFrame(rows, columns=["session", "lied", "score", "age"]).to_csv(
        tmp_path / "sessions.csv", index=False
    )
    table, text = run_power(tmp_path, capsys, *flags)
    assert table["positive_share"][0] == 0.75 and "adjusts for age" in text

    assert main(["power", str(tmp_path), *FLAGS, "--exchanges", "8"]) == 1
    assert "at least 9 exchanges" in capsys.readouterr().err
    assert main(["power", str(tmp_path), "--task", "lies"]) == 1
    assert "'truth', 'score', 'change'; got 'lies'" in capsys.readouterr().err
