import dataclasses
import hashlib
import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from turnlens.report.storage.csv_writer import encode_csv
from turnlens.report.supplement import archive_writer
from turnlens.report.supplement.archive_writer import build_archives
from turnlens.report.supplement.checklists import build_checklist_table
from turnlens.report.supplement.workbook import MAX_SHEET_ROWS, build_workbook
from turnlens.report.verification.archive_reader import SupplementArchive, read_archive

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "{=1+1}", "https://example.org", "007"]


def load_workbook(content):
    return openpyxl.load_workbook(io.BytesIO(content))


def test_every_file_has_its_checksum(private_archive, results):
    with zipfile.ZipFile(private_archive) as files:
        sums = [f"{hashlib.sha256(files.read(name)).hexdigest()}  {name}" for name in files.namelist()[:-1]]
        assert sorted(files.read("SHA256SUMS").decode().splitlines()) == sorted(sums)
        assert {f"tables/{name}.csv" for name in results.tables} < set(files.namelist())


def test_numbers_round_trip_exactly(private_archive, results):
    tests = read_archive(private_archive).read_table("granger")
    np.testing.assert_array_equal(tests["f"], results.tables["granger"]["f"])
    assert list(tests["task"].unique()) == ["007", "{=1+1}"]


@given(st.lists(st.text("=+-@'\",07NA \n", min_size=1) | st.sampled_from(FORMULAS), min_size=1))
def test_any_task_name_round_trips_through_its_csv(names):
    table = pd.DataFrame({"task": names, "permutation": 1, "auc": 0.5})
    archive = SupplementArchive({"tables/primary_null.csv": encode_csv(table)}, {"format": 2}, Path())
    assert list(archive.read_table("primary_null")["task"]) == names


def test_the_workbook_holds_the_tables(private_archive, results):
    content = io.BytesIO(zipfile.ZipFile(private_archive).read("tables.xlsx"))
    anova = pd.read_excel(content, "anova", dtype={"task": str})
    pd.testing.assert_frame_equal(anova[["task", "f", "q"]], results.tables["anova"][["task", "f", "q"]])


def test_text_in_the_workbook_is_never_a_formula_link_or_number():
    table = pd.DataFrame({"session": FORMULAS, "=told": [np.inf, np.nan, 1, 2, 3, 4, 5]})
    book = load_workbook(build_workbook({"sessions": table}, "=notice"))
    assert [cell.value for cell in book["sessions"]["A"][1:]] == FORMULAS
    assert [cell.value for cell in book["sessions"]["B"][:4]] == ["=told", "inf", None, 1]
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)


def test_the_workbook_says_where_a_long_table_is():
    book = load_workbook(
        build_workbook({"primary_null": pd.DataFrame({"auc": np.zeros(MAX_SHEET_ROWS + 1)})}, "")
    )
    assert book.sheetnames == ["contents", "dictionary"]
    assert book["contents"]["C2"].value == "tables/primary_null.csv"


def test_only_the_private_archive_has_session_tables(private_archive, aggregate_archive):
    private, aggregate = read_archive(private_archive), read_archive(aggregate_archive)
    assert {"tables/couplings.csv", "tables/sessions.csv"} < private.files.keys() - aggregate.files.keys()
    assert (len(private.manifest["input_hashes"]), aggregate.manifest["input_hashes"]) == (3, [])
    assert b"**Private.**" in private.files["README.md"]
    assert b"aggregate results only" in aggregate.files["README.md"]


def test_sharing_gives_one_archive_with_session_tables(results, tmp_path):
    archives = build_archives(dataclasses.replace(results, share_session_data=True), [], tmp_path)
    assert list(archives) == ["_output/supplement.zip"]
    assert (
        "tables/couplings.csv" in zipfile.ZipFile(io.BytesIO(archives["_output/supplement.zip"])).namelist()
    )


def test_tables_are_cached_until_a_number_changes(analysis, results, private_archive, monkeypatch):
    monkeypatch.setattr(archive_writer, "build_workbook", lambda *_: 1 / 0)
    directory = analysis.study.directory
    retitled = build_archives(dataclasses.replace(results, title="Another"), [], directory)
    assert b"Another" in zipfile.ZipFile(io.BytesIO(retitled["_output/supplement.zip"])).read("study.json")
    tables = results.tables | {"primary": results.tables["primary"].assign(p=0.123)}
    with pytest.raises(ZeroDivisionError):
        build_archives(dataclasses.replace(results, tables=tables), [], directory)


def test_checklists_claim_nothing_that_the_run_left_out(results):
    full = build_checklist_table(results.tables).set_index("item")
    assert (full["standard"] == "REFORMS").sum() == 32
    assert (full["where"].notna() | full["authors_supply"].notna()).all()
    assert full["status"]["Support for the hypotheses"] == "in part"
    untested = build_checklist_table(results.tables | {"primary": pd.DataFrame()}).set_index("item")
    assert untested["status"]["Support for the hypotheses"] == "authors"
