import subprocess
import sys

import pytest
from turnlens.report.cli import commands
from turnlens.report.cli.parser import main


def test_help_imports_nothing_scientific():
    script = "import sys; from turnlens.report.cli import main; main([]); print(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "simulate" in output
    assert {"numpy", "pandas", "scipy", "sklearn", "pydantic", "joblib"}.isdisjoint(output.split())


@pytest.mark.parametrize("command", ["check", "align", "extract", "analyze", "report"])
def test_directory_without_a_study_is_left_empty(tmp_path, capsys, command):
    assert main([command, str(tmp_path)]) == 1
    assert "turnlens init" in "".join(capsys.readouterr())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("option", ["--effect=nan", "--effect=-1", "--sessions=0", "--seed=x"])
def test_bad_options_are_usage_errors(tmp_path, option):
    with pytest.raises(SystemExit) as raised:
        main(["simulate", str(tmp_path), option])
    assert raised.value.code == 2


@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt, 130), (PermissionError, 1)])
def test_an_interruption_or_a_locked_file_gives_no_traceback(monkeypatch, capsys, error, status):
    def raise_error(_):
        raise error

    monkeypatch.setattr(commands, "run_extract", raise_error)
    assert main(["extract"]) == status
    assert capsys.readouterr().err.strip()


def test_jobs_reach_joblib(monkeypatch):
    from joblib.parallel import get_active_backend

    monkeypatch.setattr(commands, "run_analyze", lambda _: get_active_backend()[1])
    assert main(["analyze", "--jobs", "3"]) == 3


def test_blank_study_names_its_missing_inputs(tmp_path, capsys):
    assert main(["init", str(tmp_path / "new")]) == 0
    assert main(["check", str(tmp_path / "new")]) == 1
    output = capsys.readouterr().out
    assert "no transcripts" in output
