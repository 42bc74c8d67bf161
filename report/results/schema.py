"""The definition of every results table and column, loaded from schema.yml."""

import functools
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml

CONDITION_MEANING = "A condition from the sessions sheet. A value that no task names is given as `other`."


@dataclass(frozen=True)
class TableSchema:
    """One table: what a `row` is, the `key` columns that identify one, and each column's meaning."""

    row: str
    key: list[str]
    columns: dict[str, str]
    is_local: bool

    @property
    def is_session_level(self) -> bool:
        """Return whether a row describes one session, which keeps the table out of `_output/` by default."""
        return "session" in self.columns


@functools.cache
def load_schema() -> dict[str, TableSchema]:
    """Load each table's definition, by table name."""
    source = yaml.load(Path(__file__).with_name("schema.yml").read_bytes(), yaml.CSafeLoader)
    schema = {}
    for name, table in source["tables"].items():
        meanings = source["columns"] | source["metrics"] | table.get("here", {})
        key, _, values = table["columns"].replace("METRICS", " ".join(source["metrics"])).partition("|")
        columns = {column: meanings[column] for column in (key + values).split()}
        schema[name] = TableSchema(table["row"], key.split(), columns, table.get("local", False))
    return schema


def build_data_dictionary(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Build a table with a row for each column of `tables`."""
    rows = []
    for name, table in tables.items():
        schema = load_schema()[name]
        # Only `sessions` has columns that the lab names.
        meanings = (dict.fromkeys(table, CONDITION_MEANING) if name == "sessions" else {}) | schema.columns
        rows += [(name, schema.row, column, meanings[column]) for column in table]
    return pd.DataFrame(rows, columns=["table", "a_row_is", "column", "meaning"])


def format_schema_markdown() -> str:
    """Format the schema as the reference part of docs/tables.md."""
    sections = []
    for name, table in load_schema().items():
        scope = "Local" if table.is_local else "Session-level" if table.is_session_level else "Aggregate"
        heading = [
            f"## {name}",
            "",
            f"{scope}. A row is {table.row}.",
            "",
            "| column | meaning |",
            "|---|---|",
        ]
        rows = [f"| `{column}` | {meaning} |" for column, meaning in table.columns.items()]
        sections.append("\n".join([*heading, *rows, ""]))
    return "\n".join(sections)


if __name__ == "__main__":
    page = Path(sys.argv[1])
    introduction = page.read_text(encoding="utf-8").split("\n## ")[0]
    page.write_text(f"{introduction}\n{format_schema_markdown()}", encoding="utf-8")
