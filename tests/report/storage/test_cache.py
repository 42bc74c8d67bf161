import hashlib

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from turnlens.report.storage import cache
from turnlens.report.storage.cache import compute_digest, compute_fingerprint, load_or_compute


def test_different_content_has_a_different_fingerprint():
    table, long = pd.DataFrame({"a": [1.0, 2.0]}), np.zeros(5000)
    parts = [
        *(("ab", "c"), ("a", "bc"), (("a",), "b"), ("a", ("b",)), 1, "1", True, None, {"a": 1}, {"a": 2}),
        *(table, table[::-1], table + 1e-15, table.rename(columns={"a": "b"})),
        *(long, np.where(np.arange(5000) == 2500, 1, long), long.reshape(2, -1)),
        *(LogisticRegression(), LogisticRegression(C=2)),
    ]
    assert len({compute_fingerprint(part) for part in parts}) == len(parts)
    assert compute_fingerprint(table) == compute_fingerprint(table.copy())


def test_directory_is_hashed_by_names_and_content_not_by_location(tmp_path):
    def hash_directory(name, file, text):
        (tmp_path / name).mkdir()
        (tmp_path / name / file).write_text(text)
        return compute_fingerprint(tmp_path / name)

    assert (
        hash_directory("a", "x", "1")
        == hash_directory("b", "x", "1")
        not in (hash_directory("c", "x", "2"), hash_directory("d", "y", "1"))
    )


def test_the_digest_of_one_file_is_its_sha256(tmp_path):
    (tmp_path / "x").write_bytes(b"abc")
    assert compute_digest([tmp_path / "x"]) == hashlib.sha256(b"abc").hexdigest()


def test_a_value_is_reused_only_under_its_key_and_intact(tmp_path):
    assert load_or_compute(tmp_path, "stage", "k", lambda: 1) == 1
    assert load_or_compute(tmp_path, "stage", "k", lambda: 2) == 1
    assert load_or_compute(tmp_path, "stage", "other", lambda: 3) == 3
    (tmp_path / ".cache" / "stage.pickle").write_bytes(b"other\n\x80")
    assert load_or_compute(tmp_path, "stage", "other", lambda: 4) == 4


def test_a_failed_stage_keeps_the_earlier_value(tmp_path):
    load_or_compute(tmp_path, "stage", "k", lambda: 1)
    with pytest.raises(ZeroDivisionError):
        load_or_compute(tmp_path, "stage", "other", lambda: 1 / 0)
    assert load_or_compute(tmp_path, "stage", "k", lambda: 2) == 1


def test_modified_entry_that_still_unpickles_is_recomputed(tmp_path):
    load_or_compute(tmp_path, "stage", "key", lambda: "p = .40")
    entry = tmp_path / ".cache" / "stage.pickle"
    entry.write_bytes(entry.read_bytes().replace(b"p = .40", b"p = .04"))
    assert load_or_compute(tmp_path, "stage", "key", lambda: "recomputed") == "recomputed"


def test_entry_of_other_code_is_recomputed(tmp_path, monkeypatch):
    load_or_compute(tmp_path, "stage", "key", lambda: 1)
    monkeypatch.setattr(cache, "compute_package_fingerprint", lambda: "another release")
    assert load_or_compute(tmp_path, "stage", "key", lambda: 2) == 2
