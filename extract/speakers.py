"""Map the speakers that the files name to the roles of the study."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import lru_cache

import pandas as pd

from .problems import Problem, ProblemKind
from .words import normalize_name

ROLES = ("adult", "child")
UNNAMED_SPEAKER = "(unnamed)"  # The speaker of an utterance for which the file names none.
_QUALIFIER = re.compile(r"(?<=\S) ?(?:\([^()]*\)|\[[^\[\]]*\])$")  # Amy Jones (Guest)


@lru_cache(maxsize=4096)
def normalize_speaker(name: str) -> str:
    """Normalize a speaker's label for comparison.

    >>> normalize_speaker("*CHI:"), normalize_speaker("[Det. Smith]")
    ('chi', 'det smith')
    """
    key = normalize_name(name.replace(".", " ")).strip("*:#@ ")
    return key[1:-1] if re.fullmatch(r"\[[^\[\]]+\]", key) else key


def assign_roles(
    utterances: pd.DataFrame, speakers: Mapping[str, Iterable[str]]
) -> tuple[pd.DataFrame, list[Problem]]:
    """Add the column `role`: adult, child, ignore, or unknown (an error).

    A label in `speakers` holds for every session, unless it is written `session/label`. Third parties keep
    their rows, because a pause in which they spoke is no latency.
    """
    roles, problems = _index_roles(speakers)
    pairs = pd.MultiIndex.from_frame(utterances[["session", "speaker"]])
    pair_indices, distinct_pairs = pairs.factorize() if len(pairs) else ([], [])
    pair_roles = [_find_role(roles, session, name) for session, name in distinct_pairs]
    result = utterances.assign(role=pd.array([pair_roles[index] for index in pair_indices], dtype=str))
    problems += _check_unknown_speakers(result, list(roles))
    return result, problems + _check_missing_roles(result) + _check_swapped_roles(result)


def _find_role(roles: Mapping[str, str], session: str, name: str) -> str:
    labels = (
        label for variant in (name, _QUALIFIER.sub("", name)) for label in (f"{session}/{variant}", variant)
    )
    return next((roles[key] for key in map(normalize_speaker, labels) if key in roles), "unknown")


def _index_roles(speakers: Mapping[str, Iterable[str]]) -> tuple[dict[str, str], list[Problem]]:
    roles: dict[str, str] = {}
    problems = []
    for role, names in speakers.items():
        for name in names:
            first_role = roles.setdefault(normalize_speaker(name), role)
            if first_role != role:
                message = f"The speaker '{name}' is listed under both {first_role} and {role}."
                remedy = "Keep one. Where the role differs between sessions, write the name as session/name."
                problems.append(Problem(ProblemKind.CONFLICTING_ROLES, message, remedy, "study.yml"))
    return roles, problems


def _check_unknown_speakers(utterances: pd.DataFrame, declared: list[str]) -> list[Problem]:
    unknown = utterances[utterances["role"] == "unknown"]
    problems = []
    for key, rows in unknown.groupby(unknown["speaker"].map(normalize_speaker), sort=False):
        first = rows.iloc[0]
        count = f"{len(rows)} utterance(s) in {rows['session'].nunique()} session(s)"
        message = f"The speaker '{first['speaker']}' has no role ({count})."
        remedy = f"Add '{first['speaker']}' to adult, child or ignore under `speakers` in study.yml."
        if key == UNNAMED_SPEAKER:
            message = f"No speaker is named for {count}."
            remedy = f"Name the speaker in the file. Or: {remedy}"
        elif matches := get_close_matches(str(key), declared, n=1, cutoff=0.75):
            remedy += f" It may be a misspelling of '{matches[0]}'."
        problems.append(
            Problem(ProblemKind.UNKNOWN_SPEAKER, message, remedy, first["file"], int(first["line"]))
        )
    return problems


def _check_missing_roles(utterances: pd.DataFrame) -> list[Problem]:
    sessions = utterances.groupby("session", sort=False)
    files = sessions["file"].first()
    return [
        Problem(
            ProblemKind.SUSPECT_ROLES,
            f"No speaker of session '{session}' has the role {role}, so it has no exchanges.",
            "Check `speakers` in study.yml against this transcript.",
            files[str(session)],
            severity="warning",
        )
        for session, session_roles in sessions["role"].unique().items()
        for role in ROLES
        if role not in session_roles and "unknown" not in session_roles
    ]


def _check_swapped_roles(utterances: pd.DataFrame) -> list[Problem]:
    """Warn where the child asks the questions: labels such as SPEAKER_00 go by who spoke first."""
    is_question = utterances["text"].str.contains("?", regex=False).astype(float)
    adult, child = (
        is_question.where(utterances["role"] == role).groupby(utterances["session"]) for role in ROLES
    )
    is_swapped = (child.sum() >= 10) & (child.mean() > 0.3) & (child.mean() > 3 * adult.mean())
    files = utterances.groupby("session")["file"].first()
    return [
        Problem(
            ProblemKind.SUSPECT_ROLES,
            f"In session '{session}' the child asks most of the questions.",
            f"If the labels are the other way round here, list them as {session}/LABEL under `speakers`.",
            file,
            severity="warning",
        )
        for session, file in files[is_swapped].items()
    ]
