"""Decide which files make which session."""

import math
import re
from collections import defaultdict
from pathlib import PurePosixPath

import pandas as pd

from ..problems import Problem, ProblemKind
from ..speakers import UNNAMED_SPEAKER, normalize_speaker
from ..words import normalize_name

_MAX_SESSION_FILES = 4
_SPEAKER_SUFFIX = re.compile(r"(.*[^-_. ])[-_. ]+([^\W\d_]+\d?)")
# Mary is the name of Praat's default tier.
_GENERIC_SPEAKER = re.compile(rf"speaker|talker|mary|default|{re.escape(UNNAMED_SPEAKER)}")


def name_sessions(utterances: pd.DataFrame) -> tuple[pd.DataFrame, list[Problem]]:
    """Name each session after its file, join files that hold a speaker each, and refuse other monologues."""
    by_file = utterances[utterances["session"] == ""].groupby("file", sort=False)
    is_timed = by_file["start"].count() > 0.9 * by_file.size()
    monologues = {
        str(file): names[0]
        for file, names in by_file["speaker"].unique().items()
        if len(set(map(normalize_speaker, names))) == 1
    }
    paired = _pair_speaker_files({file: name for file, name in monologues.items() if is_timed[file]})
    problems = [_make_monologue_error(file, name) for file, name in monologues.items() if file not in paired]

    session, speaker = (utterances[name].to_numpy(object, copy=True) for name in ("session", "speaker"))
    for file, indices in by_file.groups.items():
        session[indices] = PurePosixPath(str(file)).stem.strip()
        if file in paired:
            session[indices], speaker[indices] = paired[str(file)]
    rows = utterances.assign(session=pd.array(session, dtype=str), speaker=pd.array(speaker, dtype=str))
    rows = rows[~rows["file"].isin([problem.file for problem in problems])]
    rows, duplicates = _drop_duplicate_sessions(rows, set(paired))
    # The files of one session are interleaved by time; every other file keeps its own order.
    keys = rows.assign(session=pd.factorize(rows["session"])[0])
    keys["start"] = (
        rows["start"].groupby(rows["file"]).ffill().where(rows["file"].isin(list(paired)), -math.inf)
    )
    rows = rows.loc[keys.sort_values(["session", "start"], kind="stable").index]
    return rows.reset_index(drop=True), problems + duplicates


def _pair_speaker_files(monologues: dict[str, str]) -> dict[str, tuple[str, str]]:
    """Return the session and speaker of each file in a pair such as `07_adult` and `07_child`."""
    labels_by_session: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for file in monologues:
        path = PurePosixPath(file)
        match = _SPEAKER_SUFFIX.fullmatch(path.stem)
        session, label = match.groups() if match else (path.stem, path.parent.name)
        labels_by_session[session][file] = label
    paired = {}
    for session, labels in labels_by_session.items():
        if 2 <= len(labels) == len(set(map(normalize_name, labels.values()))) <= _MAX_SESSION_FILES:
            speakers = {normalize_speaker(monologues[file]) for file in labels}
            are_distinct = len(speakers) == len(labels) and not any(map(_GENERIC_SPEAKER.fullmatch, speakers))
            for file, label in labels.items():
                keeps_name = are_distinct and normalize_name(monologues[file]) != normalize_name(label)
                paired[file] = session, monologues[file] if keeps_name else label
    return paired


def _make_monologue_error(file: str, speaker: str) -> Problem:
    cause = "it names no speakers" if speaker == UNNAMED_SPEAKER else f"only '{speaker}' speaks"
    remedy = (
        "Label both speakers, or move the file out of the directory. With a timed file for each speaker, "
        "name them like 07_adult and 07_child."
    )
    return Problem(ProblemKind.NO_DIALOGUE, f"The file holds no two-party talk: {cause}.", remedy, file)


def _drop_duplicate_sessions(
    rows: pd.DataFrame, paired_files: set[str]
) -> tuple[pd.DataFrame, list[Problem]]:
    first_rows = rows.drop_duplicates(["session", "file"])
    first_uses: dict[str, tuple[str, str]] = {}
    spelling, duplicates, problems = {}, [], []
    for session, file, line in zip(
        first_rows["session"], first_rows["file"], first_rows["line"], strict=True
    ):
        spelling[session], first_file = first_uses.setdefault(normalize_name(session), (session, file))
        if first_file != file and not {file, first_file} <= paired_files:
            message = f"The session '{session}' is also in {first_file}."
            remedy = "Keep one transcript for each session, or give them different names."
            problems.append(Problem(ProblemKind.DUPLICATE_SESSION, message, remedy, file, int(line)))
            duplicates.append((session, file))
    if duplicates:
        rows = rows[~pd.MultiIndex.from_frame(rows[["session", "file"]]).isin(duplicates)]
    return rows.assign(session=rows["session"].map(spelling).astype(str)), problems
