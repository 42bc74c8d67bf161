"""Read the child's group, age and sex from the `@ID` headers of CHAT files."""

import re
from pathlib import Path

import pandas as pd

from ..files import read_text

_ID_FIELDS = ("language", "corpus", "code", "age", "sex", "group", "ses", "role")
_ID_LINE = re.compile(r"^@ID:(.*)", re.MULTILINE)
_AGE = re.compile(r"(\d{1,3});(\d{0,2})(?:\.\d*)?")


def read_chat_metadata(source: Path, utterances: pd.DataFrame) -> pd.DataFrame:
    """Read `group`, `age_months`, `sex` and `ses` as strings, for each session whose file is CHAT.

    `utterances` were read from the file or directory `source`. The result is indexed by session, and
    lacks the columns that are empty in every file. Age is in completed months.
    """
    root = source if source.is_dir() else source.parent
    files = utterances.drop_duplicates("session").set_index("session")["file"]
    rows = {
        session: _read_child_id(root / file)
        for session, file in files.items()
        if file.lower().endswith(".cha")
    }
    table = pd.DataFrame.from_dict(
        rows, orient="index", columns=["group", "age_months", "sex", "ses"], dtype=str
    )
    return table.loc[:, table.ne("").any()]


def _read_child_id(path: Path) -> list[str]:
    participants = [
        dict.fromkeys(_ID_FIELDS, "") | dict(zip(_ID_FIELDS, map(str.strip, line.split("|")), strict=False))
        for line in _ID_LINE.findall(read_text(path))
    ]
    children = [fields for fields in participants if fields["role"] == "Target_Child"]
    children = children or [fields for fields in participants if fields["code"] in ("CHI", "PAR")]
    if len(children) != 1:
        return [""] * 4
    age = _AGE.fullmatch(children[0]["age"])
    months = str(12 * int(age[1]) + int(age[2] or 0)) if age else ""
    return [children[0]["group"], months, children[0]["sex"], children[0]["ses"]]
