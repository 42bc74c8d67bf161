"""Where each item of JARS-Quant and REFORMS is met, and what the authors must still supply."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import yaml


def build_checklist_table(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Build a row for each item. An item whose table is empty or absent is left to the authors."""
    standards = yaml.load(Path(__file__).with_suffix(".yml").read_bytes(), yaml.CSafeLoader)
    rows = []
    for standard, items in standards.items():
        for item in items:
            was_run = "if" not in item or len(tables.get(item["if"], ())) > 0
            location = item.get("report") if was_run else None
            remainder = item.get("authors") if was_run else "All of it, since this run left that analysis out"
            status = "authors" if location is None else "in part" if remainder else "met"
            rows.append((standard, item["item"], item["asks"], status, location, remainder))
    return pd.DataFrame(rows, columns=["standard", "item", "asks", "status", "where", "authors_supply"])
