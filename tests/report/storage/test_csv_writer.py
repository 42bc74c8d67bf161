import pandas as pd
import pytest
from turnlens.report.storage import csv_writer as csv_files
from turnlens.report.storage.csv_writer import encode_csv, write_tables


def test_only_text_beyond_ascii_gets_a_byte_order_mark(monkeypatch):
    monkeypatch.setattr(csv_files, "_CHUNK_ROW_COUNT", 1)
    assert encode_csv(pd.DataFrame({"id": ["007", "=A1"], "x": [-1, 2]})) == b"id,x\n007,-1\n'=A1,2\n"
    assert encode_csv(pd.DataFrame({"id": ["a", "é"]})) == "id\na\né\n".encode("utf-8-sig")


def test_a_failure_keeps_every_old_table(tmp_path):
    old, new = pd.DataFrame({"x": [1]}), pd.DataFrame({"x": [2]})
    write_tables(tmp_path / "results", "files", "old", {"a": old, "b": old})
    with pytest.raises(AttributeError):
        write_tables(tmp_path / "results", "files", "new", {"a": new, "b": None})
    assert [path.read_text() for path in tmp_path.rglob("*.csv")] == ["x\n1\n"] * 2


def test_table_that_a_stage_no_longer_writes_is_deleted(tmp_path):
    results, table = tmp_path / "results", pd.DataFrame({"x": [1]})
    write_tables(results, "extraction", "key", {"turns": table})
    write_tables(results, "analysis", "old", {"scores": table, "external_validation": table})
    write_tables(results, "analysis", "new", {"scores": table})
    assert {path.stem for path in results.glob("*.csv")} == {"turns", "scores"}
