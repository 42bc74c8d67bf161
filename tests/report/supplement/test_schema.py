from pathlib import Path

import pandas as pd
import yaml
from turnlens.report.results import schema
from turnlens.report.results.schema import build_data_dictionary, format_schema_markdown, load_schema

MANUAL = Path(__file__).parents[3] / "docs" / "tables.md"


def test_every_table_under_results_has_exactly_its_defined_columns(analysis):
    paths = {path.stem: path for path in analysis.study.results.glob("*.csv")}
    assert (
        {"couplings", "coupling_effects", "classifier_test", "primary"} < paths.keys() <= load_schema().keys()
    )
    for name in paths.keys() - {
        "sessions",
        "session_features",
        "turns",
    }:  # Their columns depend on the study.
        assert set(pd.read_csv(paths[name], nrows=0)) == set(load_schema()[name].columns), name


def test_a_key_identifies_a_row(results):
    assert [
        name for name, table in results.tables.items() if table.duplicated(load_schema()[name].key).any()
    ] == []


def test_no_definition_is_unused():
    used_columns = {column for table in load_schema().values() for column in table.columns}
    assert (
        set(yaml.safe_load(Path(schema.__file__).with_suffix(".yml").read_bytes())["columns"]) <= used_columns
    )


def test_the_dictionary_covers_every_shared_column(results):
    dictionary = build_data_dictionary(results.tables)
    assert len(dictionary) == sum(len(table.columns) for table in results.tables.values())
    assert dictionary["meaning"].str.endswith(".").all()


def test_the_manual_is_current():
    is_current = MANUAL.read_text(encoding="utf-8").endswith(format_schema_markdown())
    assert is_current, "Run: python -m turnlens.report.results.schema docs/tables.md"
