import json
import shutil
import zipfile

import pandas as pd
import pytest
from turnlens.extract.problems import InputError
from turnlens.report.cli.parser import main
from turnlens.report.pipeline import analyze
from turnlens.report.results.deidentification import deidentify_analysis
from turnlens.report.storage.outputs import write_outputs
from turnlens.report.study import load_study
from turnlens.report.supplement.archive_writer import build_archives
from turnlens.report.verification import archive_reader
from turnlens.report.verification.archive_check import verify_archive
from turnlens.report.verification.table_diff import find_differences

RECOMPUTED = {
    "anova": "hedges_g_ci_low",
    "baselines": "value",
    "coefficients": "weight",
    "scores": "p_perm",
    "folds": "auc",
    "predictions": "score",
    "permutations": "f1",
    "search": "f1",
    "selection": "share",
    "comparisons": "ci_high",
    "classifier_test": "p",
    "coupling_effects": "ci_low",
    "coupling_test": "slope_bound",
    "hypotheses": "estimate",
    "primary_null": "auc",
}
CHECKSUM_ONLY = {"coverage": "rated", "gaps": "empty", "coordination": "p", "robustness": "estimate"}


@pytest.fixture
def unpacked(private_archive, tmp_path):
    shutil.unpack_archive(private_archive, tmp_path / "supplement")
    return tmp_path / "supplement"


def change_value(directory, name, column, increment=0.01):
    """Add `increment` to the column's first number, and leave every other cell as it was written."""
    path = directory / "tables" / f"{name}.csv"
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    row = table.index[table[column] != ""][0]
    table.loc[row, column] = str(float(table[column][row]) + increment)
    table.to_csv(path, index=False)


def test_an_untouched_archive_verifies_and_says_what_it_could_not_recompute(private_archive, capsys):
    assert main(["verify", str(private_archive), "--jobs", "1"]) == 0
    output = capsys.readouterr().out
    assert all(f"  {name}: " in output for name in RECOMPUTED)
    unchecked = next(line for line in output.splitlines() if line.startswith("Not recomputed"))
    assert all(name in unchecked for name in [*CHECKSUM_ONLY, "couplings", "features", "diagnostics"])


def test_a_changed_number_is_named_in_every_kind_of_table(unpacked, capsys):
    changed = RECOMPUTED | {"granger": "p", "primary": "p"}
    for name, column in (changed | CHECKSUM_ONLY).items():
        change_value(unpacked, name, column)
    assert verify_archive(unpacked) == 1
    output = capsys.readouterr().out.splitlines()
    differences = [line for line in output if ": archived " in line]
    assert {line.split(".csv")[0]: line.split("] ")[1].split(":")[0] for line in differences} == changed
    assert len(differences) == len(changed)
    for name in CHECKSUM_ONLY:
        assert f"tables/{name}.csv is missing or does not match SHA256SUMS" in output


def test_a_changed_input_shows_in_the_results_that_follow_from_it(unpacked, capsys):
    change_value(unpacked, "features", "value")
    change_value(unpacked, "granger", "f", increment=1)
    change_value(unpacked, "couplings", "slope")
    assert verify_archive(unpacked) == 1
    output = capsys.readouterr().out
    assert "coupling_effects.csv [task=007, direction=adult_to_child, adult_signal=valence" in output
    assert "anova.csv [task=007, features=static, feature=adult:valence] f: archived" in output
    assert "adult_signal=valence, child_signal=valence, lag=1] partial_r2: archived" in output


def test_rows_are_matched_by_key_and_missing_or_repeated_ones_named():
    expected = pd.DataFrame({"task": "t", "permutation": [1, 2, 3], "auc": [0.5, None, 0.7]})
    assert list(find_differences("primary_null", expected[::-1], expected)) == []
    actual = pd.DataFrame({"task": "t", "permutation": [1, 1, 2], "auc": ["0.5", "0.5", "n/a"]})
    assert list(find_differences("primary_null", actual, expected)) == [
        "[task=t, permutation=1]: this row is in the archive, but should not be",
        "[task=t, permutation=3]: this row is missing from the archive",
        "[task=t, permutation=2] auc: archived n/a, recomputed nothing",
    ]


def test_the_archive_is_found_zipped_unpacked_or_in_a_study(private_archive, unpacked):
    for path in unpacked.rglob("*.csv"):  # As git checks text out on Windows.
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    rezipped = shutil.make_archive(str(unpacked.parent / "download"), "zip", unpacked.parent, unpacked.name)
    for path in (private_archive.parents[1], unpacked, unpacked.parent, type(private_archive)(rezipped)):
        archive = archive_reader.read_archive(path)
        assert archive.find_changed_files() == []
        assert archive.read_table("primary").equals(
            archive_reader.read_archive(private_archive).read_table("primary")
        )


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("study.json", "{", "study.json is missing or was not written by turnlens"),
        ("study.json", json.dumps({"format": 99}), "A later turnlens"),
        ("study.json", json.dumps({"format": 1}), "cannot be rerun"),
        ("tables/samples.csv", "task;session;label\n", "samples.csv has no column `task`"),
        (
            "tables/samples.csv",
            "task,session,label,group,exchanges\nt,a,2,a,9\n",
            "written: tables/samples.csv",
        ),
        ("tables/samples.csv", "task,session,label,group,exchanges\n", "has no rows"),
        ("tables/granger.csv", "", "granger.csv is not a CSV"),
    ],
)
def test_a_damaged_archive_gets_a_message(unpacked, file, content, message):
    (unpacked / file).write_text(content)
    with pytest.raises(InputError, match=message):
        verify_archive(unpacked)


def test_what_is_not_an_archive_is_refused(private_archive, tmp_path, monkeypatch):
    (tmp_path / "cut.zip").write_bytes(private_archive.read_bytes()[:5000])
    zipfile.ZipFile(tmp_path / "empty.zip", "w").close()
    for name, message in {".": "no supplement", "cut.zip": "not a zip", "empty.zip": "study.json"}.items():
        with pytest.raises(InputError, match=message):
            verify_archive(tmp_path / name)
    monkeypatch.setattr(archive_reader, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to over"):
        verify_archive(private_archive)


def test_an_aggregate_archive_is_verified_in_part(aggregate_archive, capsys):
    assert verify_archive(aggregate_archive.parent) == 0
    lines = capsys.readouterr().out.splitlines()
    unchecked = next(line for line in lines if "aggregates only" in line)
    assert "coupling_effects" in unchecked
    assert lines[-1].startswith("Verified in part")


def test_a_changed_aggregate_is_named(aggregate_archive, tmp_path, capsys):
    shutil.unpack_archive(aggregate_archive, tmp_path)
    changed = {
        "anova": "p",
        "baselines": "value",
        "scores": "estimate",
        "classifier_test": "p",
        "primary": "p",
    }
    for name, column in changed.items():
        change_value(tmp_path, name, column)
    assert verify_archive(tmp_path) == 1
    differences = [line for line in capsys.readouterr().out.splitlines() if ": archived " in line]
    assert {line.split(".csv")[0] for line in differences} == changed.keys()


def test_a_study_without_tasks_verifies(analysis, tmp_path, capsys):
    for path in analysis.study.directory.glob("*.csv"):
        shutil.copy(path, tmp_path)
    settings = (analysis.study.directory / "study.yml").read_text().partition("tasks:")[0]
    (tmp_path / "study.yml").write_text(settings + "permutations: 19")
    write_outputs(tmp_path, build_archives(deidentify_analysis(analyze(load_study(tmp_path))), [], tmp_path))
    assert verify_archive(tmp_path) == 0
    assert "coupling_effects: 24 rows, the same" in capsys.readouterr().out  # 4 pairs, 3 lags, 2 directions


def test_a_format_1_archive_is_recomputed_except_where_the_method_changed(shared, tmp_path, capsys):
    shutil.unpack_archive(shared / "cases" / "release-0.1.0" / "supplement.zip", tmp_path)
    change_value(tmp_path, "primary", "p")
    assert verify_archive(tmp_path) == 1
    output = capsys.readouterr().out
    assert "primary.csv [task=main] p: archived" in output
    assert "hedges_g_ci_high of anova. turnlens 0.1.0 can recompute them." in output
    assert output.endswith("Not verified: 2 differences.\n")  # The cell, and its file's checksum.
