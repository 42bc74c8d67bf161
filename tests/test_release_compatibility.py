"""A study, a script and an archive that follow the manual of release 0.1.0 keep working."""

import shutil
import subprocess
import sys

import pytest
from turnlens.report.cli.parser import main


@pytest.fixture
def release_directory(shared):
    return shared / "cases" / "release-0.1.0"


@pytest.fixture
def study_directory(release_directory, tmp_path):
    directory = shutil.copytree(release_directory / "study", tmp_path / "study")
    for path in [directory, *directory.rglob("*")]:
        path.chmod(0o755)
    return directory


def test_documented_calls_give_the_same_numbers(release_directory, study_directory):
    command = [sys.executable, release_directory / "documented_calls.py", study_directory]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert output == (release_directory / "expected_output.txt").read_text()


def test_study_renders_with_its_own_text_and_template(study_directory):
    assert main(["report", str(study_directory), "--jobs", "1"]) == 0
    page = " ".join((study_directory / "_output" / "report.html").read_text(encoding="utf-8").split())
    assert "children came from the same school" in page
    assert "Its static F1 was ." in page
    assert "?@" not in page  # Quarto's mark for a broken cross-reference


def test_archive_verifies(release_directory):
    assert main(["verify", str(release_directory / "supplement.zip"), "--jobs", "1"]) == 0
