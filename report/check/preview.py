"""Write the pages that show each interview as it was read. They quote transcripts, so stay in results/."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...extract.order import sort_utterances
from ...extract.problems import Problem
from ...extract.readers.accounting import Category, compute_excluded_shares
from ...extract.turns import find_contained_utterances
from ...stats.plan import compute_longest_lag
from ...stats.series import compute_session_lengths
from ..document.jinja_environment import TEMPLATE_DIRECTORY, Safe, create_environment
from ..inputs.transcripts import Transcripts
from ..storage.outputs import RESULTS_DIRECTORY, write_outputs
from ..study import Study

_DIRECTORY = f"{RESULTS_DIRECTORY}/parsed"
_EXCLUSION_REASONS = {"ignore": "third party", "unknown": "speaker has no role"}


def write_parsed_pages(
    study: Study,
    transcripts: Transcripts,
    turns: pd.DataFrame,
    signals: pd.DataFrame | None,
    sessions: pd.DataFrame | None,
    problems: list[Problem],
) -> Path:
    """Write an index and a page for each interview, and return the index's path."""
    environment = create_environment(study.directory)
    environment.filters["format_code"] = _format_code
    rows = _build_rows(transcripts, turns, signals)
    row_indices = rows.groupby("session").indices
    interviews = _summarize_interviews(study, transcripts, turns, sessions, problems)
    signal_names = [] if signals is None else signals["signal"].unique().tolist()
    shared = {"study": study, "signals": signal_names, "interviews": interviews, "problems": problems}

    def render_page(template: str, **variables: Any) -> Iterator[bytes]:
        """Yield the page when it is written, so that only one is in memory."""
        if interview := variables.get("interview"):
            variables["rows"] = rows.iloc[row_indices.get(interview["session"], [])].itertuples(index=False)
        yield (
            environment.get_template(f"local/{template}").render(shared | variables).encode(errors="replace")
        )

    contents = {
        f"{_DIRECTORY}/style.css": (TEMPLATE_DIRECTORY / "local" / "style.css").read_bytes(),
        f"{_DIRECTORY}/index.html": render_page("index.html"),
        **{
            f"{_DIRECTORY}/{item['number']}.html": render_page("interview.html", interview=item)
            for item in interviews
        },
    }
    write_outputs(study.directory, contents, remove=[f"{_DIRECTORY}/*"])
    return study.directory / _DIRECTORY / "index.html"


def _format_code(message: str) -> Safe:
    return Safe(re.sub(r"`([^`]*)`", r"<code>\1</code>", html.escape(message)))


def _summarize_interviews(
    study: Study,
    transcripts: Transcripts,
    turns: pd.DataFrame,
    sessions: pd.DataFrame | None,
    problems: list[Problem],
) -> list[dict[str, Any]]:
    by_session = transcripts.utterances.groupby("session")
    table = compute_session_lengths(turns).reindex(list(by_session.groups), fill_value=0)
    table["lag"] = table["exchanges"].map(compute_longest_lag)
    table["timed"] = by_session["end"].count() / by_session.size()
    table["phases"] = [", ".join(filter(None, phases)) for phases in by_session["phase"].unique()]
    table["files"] = by_session["file"].unique().map(list)
    conditions = {}
    if sessions is not None:
        columns = [name for name in study.sheet_columns if name in sessions and name != "session"]
        conditions = sessions.drop_duplicates("session").set_index("session")[columns].to_dict("index")
    problems_by_file = defaultdict(list)
    for problem in problems:
        problems_by_file[problem.file].append(problem)
    passages = transcripts.passages
    other_fields = passages[passages["category"] == Category.OTHER_FIELD].groupby("file")["text"].unique()
    counts, shares = (
        transcripts.character_counts.to_dict("index"),
        compute_excluded_shares(transcripts.character_counts),
    )
    return [
        {str(name): value for name, value in row.items()}
        | {
            "session": session,
            "number": number,
            "conditions": conditions.get(session, {}),
            "problems": [problem for file in row["files"] for problem in problems_by_file[file]],
            "excluded_share": max(shares[file] for file in row["files"]),
            "character_counts": {file: counts[file] for file in row["files"]},
            "other_fields": [name for file in row["files"] for name in other_fields.get(file, [])],
        }
        for number, (session, row) in enumerate(table.to_dict("index").items(), 1)
    ]


def _build_rows(transcripts: Transcripts, turns: pd.DataFrame, signals: pd.DataFrame | None) -> pd.DataFrame:
    """Build a row for each turn and each utterance that is in no turn, with the passages around it."""
    utterances = sort_utterances(transcripts.utterances)
    reasons = utterances["role"].map(_EXCLUSION_REASONS).fillna("")
    utterances["exclusion"] = reasons.mask(find_contained_utterances(utterances), "spoken over")
    dyad = utterances.loc[utterances["exclusion"] == "", ["session", "role"]]
    openers = dyad.index[(dyad != dyad.shift()).any(axis=1)]
    table = turns.set_index(openers).assign(
        exclusion="", speaker=utterances["speaker"], line=utterances["line"]
    )
    table["exchange"] = table["exchange"].astype("string").fillna("")
    table["signals"] = None
    if signals is not None and len(turns):
        # A norm's 0 with no rated word behind it is shown as what it is: no value.
        values = signals["value"].mask(signals["rated_words"] == 0).to_numpy().reshape(len(turns), -1)
        table["signals"] = values.tolist()
    rows = pd.concat([table, utterances[utterances["exclusion"] != ""]]).sort_index()[table.columns]

    row_index = utterances.index.to_numpy(copy=True)
    row_index[dyad.index] = openers[np.searchsorted(openers, dyad.index, side="right") - 1]
    passages = _group_passages(transcripts.passages, utterances[["file", "line"]].assign(row=row_index))
    for position in ("above", "within", "below"):
        rows[position] = pd.Series(
            [passages.get((index, position), ()) for index in rows.index], rows.index, object
        )
    return rows


def _group_passages(passages: pd.DataFrame, anchors: pd.DataFrame) -> dict[tuple[int, str], list[Any]]:
    """Group `passages` by the row of the nearest utterance above them in the file, and by their position."""
    listed = (
        passages[passages["category"] != Category.OTHER_FIELD]
        .astype({"file": str})
        .sort_values("line", kind="stable")
    )
    anchors = anchors.sort_values("line", kind="stable")
    previous, following = (
        pd.merge_asof(listed, anchors, on="line", by="file", direction=direction)["row"].tolist()
        for direction in ("backward", "forward")
    )
    groups = defaultdict(list)
    for passage, previous_row, following_row in zip(listed.itertuples(), previous, following, strict=True):
        if pd.isna(previous_row) or (passage.category == Category.HEADING and pd.notna(following_row)):
            groups[following_row, "above"].append(passage)
        else:
            groups[previous_row, "within" if previous_row == following_row else "below"].append(passage)
    return groups
