"""Match the rows of the sessions sheet to the transcripts."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import product

import pandas as pd

from ...extract.cells import MISSING_CODES
from ...extract.problems import Problem, ProblemKind
from ...extract.words import normalize_name
from ..study import Study
from ..study.string_matching import find_closest_match, format_names

_EXTENSION = re.compile(r"\.(docx|txt|csv|tsv|xlsx|cha|textgrid|eaf|vtt|srt|json)$")
_MAX_SUGGESTION_CANDIDATES = 200  # The search for similar ids is quadratic.


def _normalize_id(name: str) -> str:
    """Remove case and a file extension, and write an id such as `101.0` or `1e+05` as an integer."""
    name = _EXTENSION.sub("", normalize_name(name))
    if re.fullmatch(r"\d(\.\d+)?e\+\d\d", name):
        return f"{float(name):.0f}"
    return re.sub(r"^(\d+)[.,]0+$", r"\1", name)


def strip_leading_zeros(name: str) -> str:
    """Normalize an id and remove its leading zeros, as Excel does in saving 007."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", _normalize_id(name))


def extract_session_id(name: str, file_names: str) -> str:
    """Return the part of `name` that {session} matches in `file_names`, or all of it if none does."""
    prefix, suffix = (
        re.escape(part).replace(r"\*", ".*?") for part in _normalize_id(file_names).split("{session}")
    )
    match = re.fullmatch(f"{prefix}(.+?){suffix}", normalize_name(name)) if prefix or suffix else None
    return match[1] if match else name


def match_ids(
    ids: Iterable[str], transcripts: Iterable[str], file_names: str = "{session}"
) -> dict[str, str]:
    """Map ids to transcripts one to one, trying looser spellings only among those still unmatched."""
    ids, transcripts = list(ids), list(transcripts)
    matched: dict[str, str] = {}
    for pattern, normalize_id in product(
        dict.fromkeys(["{session}", file_names]), (_normalize_id, strip_leading_zeros)
    ):
        candidates: defaultdict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        matched_names = set(matched.values())
        for id_ in (id_ for id_ in ids if id_ not in matched):
            candidates[normalize_id(id_)][0].append(id_)
        for name in (name for name in transcripts if name not in matched_names):
            candidates[normalize_id(extract_session_id(name, pattern))][1].append(name)
        matched |= {
            candidate_ids[0]: candidate_names[0]
            for candidate_ids, candidate_names in candidates.values()
            if len(candidate_ids) == len(candidate_names) == 1
        }
    return matched


def join_transcripts(
    study: Study, sheet: pd.DataFrame, files: Mapping[str, str], readable: Collection[str]
) -> tuple[pd.DataFrame, list[Problem]]:
    """Rename the sheet's sessions as their transcripts are named. `files` maps sessions to files.

    A `readable` session that the sheet lacks gets an empty row with a negative index.
    """
    matched = match_ids(sheet["session"], files, study.file_names)
    unlisted = sorted(set(readable) - set(matched.values()))
    # R and Stata write an empty row as a row of missing-value codes.
    is_blank = ~sheet["session"].isin(matched) & sheet["session"].str.casefold().isin(MISSING_CODES)
    sheet = sheet[~is_blank]
    unmatched_ids = sheet["session"][~sheet["session"].isin(matched)]
    if files and not matched:
        message = (
            f"No id in {study.sessions.name} ({format_names(unmatched_ids, 3)}) "
            f"names a transcript ({format_names(files, 3)})."
        )
        remedy = "Set `session_column` to the column of ids, and `file_names` if, say, 'Interview {session}'."
        problems = [study.make_problem(ProblemKind.NO_MATCHING_SESSIONS, message, remedy, "sessions")]
    else:
        similar = unlisted if len(unlisted) <= _MAX_SUGGESTION_CANDIDATES else []
        problems = [
            _make_missing_transcript_warning(study, id_, line, similar) for line, id_ in unmatched_ids.items()
        ]
        problems += [_make_missing_row_warning(study, session, files[session]) for session in unlisted]
        problems += _check_zero_padding(study, matched)
    sessions = sheet.assign(session=sheet["session"].map(matched).fillna(sheet["session"]))
    unlisted_rows = pd.DataFrame({"session": unlisted}, index=range(-len(unlisted), 0), dtype=str)
    sessions = pd.concat([sessions, unlisted_rows.reindex(columns=sheet.columns, fill_value="")]).astype(str)
    return sessions.sort_values("session"), problems


def _make_missing_transcript_warning(study: Study, id_: str, line: object, unlisted: list[str]) -> Problem:
    message = f"Session `{id_}` has no transcript, so it is left out."
    closest = find_closest_match(study.file_names.replace("{session}", id_), unlisted)
    remedy = (
        f"Is it `{closest}`? Make the two names agree." if closest else "Add its transcript, named as the id."
    )
    return Problem(
        ProblemKind.MISSING_TRANSCRIPT, message, remedy, study.sessions.name, int(str(line)), "warning"
    )


def _make_missing_row_warning(study: Study, session: str, file: str) -> Problem:
    message = f"Session `{session}` has no row in {study.sessions.name}, so it is left out."
    remedy = "Add a row with its conditions, or move the transcript out of the study."
    return Problem(ProblemKind.UNMATCHED_SESSION, message, remedy, file, None, "warning")


def _check_zero_padding(study: Study, matched: Mapping[str, str]) -> list[Problem]:
    pairs = [
        f"{id_} = {name}"
        for id_, name in matched.items()
        if _normalize_id(id_)
        not in (_normalize_id(name), _normalize_id(extract_session_id(name, study.file_names)))
    ]
    if not pairs:
        return []
    message = f"{len(pairs)} id(s) match a transcript but for leading zeros: {format_names(pairs, 3)}."
    remedy = "Nothing, if they are the same sessions. Excel keeps the zeros in a column formatted as text."
    return [Problem(ProblemKind.UNPADDED_IDS, message, remedy, study.sessions.name, None, "warning")]
