"""Infer each speaker's role, with the reason. A role with no evidence is left unassigned."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from difflib import get_close_matches

import pandas as pd

from ...extract.speakers import UNNAMED_SPEAKER, normalize_speaker

_DISPLAY_NAMES = {
    "adult": ["interviewer", "examiner", "experimenter", "doctor", "therapist", "teacher", "giver"],
    "child": ["child", "patient", "client", "student", "follower", "participant", "witness", "interviewee"],
}
_ROLE_WORDS = {
    "adult": {*_DISPLAY_NAMES["adult"], "q", "question", "int", "inv", "exa", "exp", "adult", "investigator"}
    | {"researcher", "officer", "detective", "det", "clinician", "dr", "ra", "i", "e"},
    "child": {
        *_DISPLAY_NAMES["child"],
        "answer",
        "c",
        "ch",
        "chi",
        "target_child",
        "respondent",
        "subject",
        "kid",
    },
}
_PARENT_WORDS = {"mother", "mom", "mum", "mot", "father", "dad", "fat", "parent", "caregiver", "guardian"}
_THIRD_PARTY_WORDS = _PARENT_WORDS | {
    "sibling",
    "brother",
    "sister",
    "interpreter",
    "observer",
    "environment",
    "media",
}
_OPPOSITE_ROLE = {"adult": "child", "child": "adult"}
_QUESTION_PATTERN = re.compile(
    r"\?|^\W*(?:tell me|what|who|where|when|why|how|can you|did you|do you)\b", re.IGNORECASE
)


@dataclass
class InferredSpeakers:
    """The drafted `speakers` and `roles` settings. `inferred` lists, by reason, the labels to confirm."""

    roles: dict[str, list[str]] = field(default_factory=lambda: {"adult": [], "child": [], "ignore": []})
    inferred: dict[str, list[str]] = field(default_factory=dict)
    unclear: list[str] = field(default_factory=list)
    display: dict[str, str] = field(default_factory=dict)
    may_name_people: bool = False


def infer_speakers(utterances: pd.DataFrame) -> InferredSpeakers:
    """Infer the roles from the labels, from CHAT's participant roles, and from who asks the questions."""
    rows = utterances.assign(
        key=utterances["speaker"].map(normalize_speaker),
        asks=utterances["text"].str.contains(_QUESTION_PATTERN),
    )
    speakers = rows.groupby(["session", "key"], sort=False, as_index=False).agg(
        described=("described_as", "first"),
        utterances=("asks", "size"),
        asks=("asks", "mean"),
        speaks=("text", "any"),
    )
    spellings = (
        rows.value_counts(["key", "speaker"]).reset_index().drop_duplicates("key").set_index("key")["speaker"]
    )
    speakers["named"] = [
        _infer_role_from_label(*pair) for pair in zip(speakers["key"], speakers["described"], strict=True)
    ]
    known_roles = {key: role for key, role in zip(speakers["key"], speakers["named"], strict=True) if role}

    inferences: defaultdict[str, dict[str, tuple[str, str]]] = defaultdict(dict)
    for session, session_speakers in speakers.groupby("session", sort=False):
        for key, inference in _infer_session_roles(session_speakers, known_roles).items():
            inferences[key][str(session)] = inference

    result = InferredSpeakers()
    for key, name in spellings.items():
        _add_speaker(result, name, inferences[str(key)])
    has_session_entries = not set(result.unclear).union(*result.roles.values()) <= set(spellings)
    result.may_name_people = has_session_entries or any(
        map(_is_personal_name, speakers["key"], speakers["described"], strict=False)
    )
    for role, names in _DISPLAY_NAMES.items():
        words = [
            *map(normalize_speaker, result.roles[role][:1]),
            *speakers["described"][speakers["named"] == role].str.lower(),
        ]
        result.display[role] = next((word for word in words if word in names), names[0])
    adults = speakers[speakers["key"].isin(list(map(normalize_speaker, result.roles["adult"])))]
    if len(adults) and all(map(_PARENT_WORDS.intersection, map(_split_label, adults["key"]))):
        result.display["adult"] = "parent"
    return result


def _parse_role(label: str) -> str:
    """Return the role that a label such as `Interviewer 2` or `Forensic interviewer` states, or ''."""
    words = _split_label(label)
    words = words if len(words) == 1 else [word for word in words if len(word) > 1]  # without initials
    if _THIRD_PARTY_WORDS.intersection(words):
        return ""
    roles = [role for role, vocabulary in _ROLE_WORDS.items() if vocabulary.intersection(words)]
    return roles[0] if len(roles) == 1 else ""


def _infer_role_from_label(key: str, description: str) -> str:
    # In CHAT, the role `Child` is another child than the one studied.
    return _parse_role(key) or ("" if normalize_speaker(description) == "child" else _parse_role(description))


def _infer_session_roles(speakers: pd.DataFrame, known_roles: dict[str, str]) -> dict[str, tuple[str, str]]:
    """Infer each speaker's role ('' if unclear), with the reason ('' if the label states it)."""
    roles: dict[str, tuple[str, str]] = {
        key: (role, "") for key, role in zip(speakers["key"], speakers["named"], strict=True)
    }
    if "q" in roles and "a" in roles:
        roles["a"] = ("child", "")
    elif len(roles) == 2 and len({role for role, _ in roles.values()}) == 1:
        roles |= dict.fromkeys(roles, ("", ""))  # As with `C` and `Child`: one label means something else.
    for key in [key for key, (role, _) in roles.items() if not role and len(key) > 3]:
        if matches := get_close_matches(
            key, [other for other in known_roles if other != key], n=1, cutoff=0.8
        ):
            roles[key] = (known_roles[matches[0]], "the label looks like a misspelling of another")
    assigned_roles = {role for role, _ in roles.values()} - {""}
    unassigned = [key for key, (role, _) in roles.items() if not role and key != UNNAMED_SPEAKER]
    if len(assigned_roles) == 1 and len(unassigned) == 1:
        roles[unassigned[0]] = (
            _OPPOSITE_ROLE[assigned_roles.pop()],
            "they are the only other speaker in their session",
        )
    elif not assigned_roles and len(unassigned) == 2:
        roles |= _infer_roles_from_questions(speakers[speakers["key"].isin(unassigned)])
    elif len(assigned_roles) == 2 and len(roles) > 2:
        roles |= _infer_additional_roles(speakers[[not roles[key][1] for key in speakers["key"]]])
    return roles


def _infer_additional_roles(speakers: pd.DataFrame) -> dict[str, tuple[str, str]]:
    """Infer the roles of those who speak in a session besides its main adult and child."""
    speakers = speakers.sort_values("utterances", ascending=False, kind="stable")
    roles = {}
    for _, speaker in speakers[speakers["named"].duplicated() | (speakers["named"] == "")].iterrows():
        words = set(_split_label(f"{speaker['key']} {speaker['described']}"))
        if words & {"adult", *_THIRD_PARTY_WORDS}:
            roles[speaker["key"]] = ("ignore", "the label marks a third party")
        elif speaker["named"]:
            roles[speaker["key"]] = (speaker["named"], "the label fits a role that another speaker also has")
        elif not speaker["speaks"]:
            roles[speaker["key"]] = ("ignore", "no word of theirs is transcribed")
    return roles


def _split_label(label: str) -> list[str]:
    return re.findall(r"[^\W\d]+", normalize_speaker(label))


def _infer_roles_from_questions(pair: pd.DataFrame) -> dict[str, tuple[str, str]]:
    respondent, asks = (row for _, row in pair.sort_values("asks").iterrows())
    if pair["utterances"].min() < 5 or asks["asks"] < max(0.4, 3 * respondent["asks"]):
        return {}
    reason = "one speaker asks nearly all of the questions"
    return {asks["key"]: ("adult", reason), respondent["key"]: ("child", reason)}


def _add_speaker(result: InferredSpeakers, name: str, by_session: dict[str, tuple[str, str]]) -> None:
    roles = {role for role, _ in by_session.values()} - {""}
    resolved = {session: inference for session, inference in by_session.items() if inference[0]}
    # A number given by transcription software is a different person in every session.
    is_numbered = re.fullmatch(r"(speaker|spk|s)?[ _]?(\d+|[ab])", normalize_speaker(name)) is not None
    is_stated = all(not reason for _, reason in resolved.values())
    if len(roles) == 1 and (len(resolved) == len(by_session) or is_stated or not is_numbered):
        entries = {name: max(resolved.values(), key=lambda inference: inference[1])}
    else:
        entries = {f"{session}/{name}": inference for session, inference in resolved.items()}
        result.unclear += [f"{s}/{name}" for s in by_session if s not in resolved] if resolved else [name]
    for entry, (role, reason) in entries.items():
        result.roles[role].append(entry)
        if reason:
            result.inferred.setdefault(reason, []).append(entry)


def _is_personal_name(key: str, description: str) -> bool:
    if description and len(key) == 3:  # One of CHAT's codes.
        return False
    vocabulary = _THIRD_PARTY_WORDS.union(*_ROLE_WORDS.values(), ["speaker", "spk", "unnamed"])
    return any(len(word) > 1 and word not in vocabulary for word in re.findall(r"[^\W\d_]+", key))
