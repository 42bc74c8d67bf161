"""Decide which column of a transcript table holds which field."""

import re
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from pathlib import Path

import pandas as pd

from ..problems import InputError
from ..tables import normalize_column_name, read_table
from ..times import parse_time, split_time_range
from ..words import normalize_name
from .context import FileContext
from .lines import has_dialogue_words

# In order of preference. Spaces, punctuation and letter case do not count.
_EXPORT_SESSION_NAMES = "transcript id, conversation id, dialogue id, dialog id, recording id"
_NAMES = {
    "speaker": "speaker, speaker code, speaker id, speaker name, speaker label, spkr, talker, who, role, "
    "participant, tier, speaker role, interlocutor",
    "text": "text, utterance, transcript, transcription, content, speech, dialogue, annotation, words, word, "
    "utterance text, gloss, sentence, message, what was said",
    "session": f"session, session id, interview, interview id, {_EXPORT_SESSION_NAMES}",
    "phase": "phase, interview phase, section, stage",
    "start": "start, start time, begin, begin time, onset, tmin, xmin, time start, media start, "
    "timestamp, time, timespan, timecode",
    "end": "end, end time, stop, stop time, offset, tmax, xmax, time end, media end",
    "duration": "duration",
    "adult": "question, question text, prompt, q, interviewer, adult",
    "child": "answer, answer text, response, child response, a, child",
}
TIME_FIELDS = ("start", "end", "duration")
_UNITS = ["s", "sec", "secs", "seconds", "ms", "msec", "msecs", "millis", "millisecond", "milliseconds"]
_UNITS = [
    "",
    *_UNITS[:4],
    "ss.msec",
    "hh:mm:ss.ms",
    "hh:mm:ss",
    "mm:ss",
    *_UNITS[4:],
    *(f"in {unit}" for unit in _UNITS),
]
_HEADERS = {
    field: [
        f"{name} {unit}".strip()
        for name in names.split(", ")
        for unit in (_UNITS if field in TIME_FIELDS else [""])
    ]
    for field, names in _NAMES.items()
}
_RANKS = {
    field: {normalize_column_name(name): rank for rank, name in enumerate(names)}
    for field, names in _HEADERS.items()
}
_EXPORT_SESSION_KEYS = {normalize_column_name(name) for name in _EXPORT_SESSION_NAMES.split(", ")}
_IDENTIFIER_NAME = re.compile(
    r"(participant|subject|subj|(target)?child|case|dyad|conversation|conv|file|recording|transcript|video"
    r"|family|session|interview|doc|document|p)?(id|name|no|number|num|code)?"
)
_SAMPLE_ROWS = 20_000


class TableLayout(Enum):
    UTTERANCES = auto()  # A row is an utterance.
    PAIRS = auto()  # A row has a column for each speaker.


def list_expected_columns(columns: Mapping[str, str]) -> list[str]:
    """List the headers that mark a transcript table: the study's `columns` and the usual ones."""
    return [*columns.values(), *(name for names in _HEADERS.values() for name in names)]


def find_columns(names: Iterable[str], columns: Mapping[str, str]) -> dict[str, str]:
    """Find among `names` the column of each field: as the study's `columns` name it, or by a usual name."""
    unused = {normalize_column_name(name[:100]): name for name in reversed(list(names))}
    fields = {
        field: unused.pop(key)
        for field, name in columns.items()
        if (key := normalize_column_name(name)) in unused
    }
    for field, ranks in _RANKS.items():
        if field not in fields and (keys := unused.keys() & ranks.keys()):
            fields[field] = unused.pop(min(keys, key=ranks.__getitem__))
    return fields


def select_columns(table: pd.DataFrame, context: FileContext) -> dict[str, str]:
    """Find the column of each field, and let the cells overrule a usual name that misleads."""
    fields = find_columns(table.columns, context.columns)
    sample = table.head(_SAMPLE_ROWS)

    def list_alternatives(field: str) -> list[str]:
        return [
            name
            for name in table.columns
            if normalize_column_name(name) in _RANKS[field] and name not in fields.values()
        ]

    if "text" in fields and "text" not in context.columns and _is_numeric(sample[fields["text"]]):
        alternatives = [name for name in list_alternatives("text") if not _is_numeric(sample[name])]
        alternatives += [
            name
            for name in table.columns
            if name not in fields.values() and _score_text_column(sample[name]) > 0.5
        ]
        fields["text"] = [*alternatives, fields["text"]][0]
    if (
        "speaker" in fields
        and "speaker" not in context.columns
        and not _score_declared(sample[fields["speaker"]], context)
    ):
        unused = [name for name in table.columns if name not in fields.values()]
        fields["speaker"] = next(
            (n for n in unused if _score_declared(sample[n], context) > 0.5), fields["speaker"]
        )
    is_export_id = (
        "session" not in context.columns
        and normalize_column_name(fields.get("session", "")) in _EXPORT_SESSION_KEYS
    )
    if is_export_id and table[fields["session"]].nunique() in (1, len(table)):
        del fields["session"]  # It numbers the rows, or the file's name is the better id.
    return fields


def infer_unnamed_columns(table: pd.DataFrame, context: FileContext) -> dict[str, str]:
    """Infer the fields of a table without a header from its cells, or return {} if it names no speakers."""
    sample = table.head(_SAMPLE_ROWS)
    scores = {name: _score_declared(sample[name], context) for name in sample.columns}
    if max(scores.values(), default=0) <= 0.5:
        return {}
    fields = {"speaker": max(scores, key=scores.__getitem__)}
    times = {name: seconds for name in sample.columns if (seconds := _parse_times(sample[name])) is not None}
    texts = [
        name
        for name in sample.columns
        if scores[name] <= 0.5 and name not in times and not _is_numeric(sample[name])
    ]
    if not texts:
        return {}
    fields["text"] = max(texts, key=lambda name: _score_speech(sample[name]))
    if times:
        fields["start"], *others = times
        ends = [name for name in others if (times[name] > times[fields["start"]]).mean() > 0.8]
        if ends or (others and not times[others[0]].equals(times[fields["start"]])):
            fields["end" if ends else "duration"] = (ends or others)[0]
    return fields


def classify_table_layout(fields: Mapping[str, str]) -> TableLayout | None:
    """Return the layout that a table with these `fields` has, if it is a transcript."""
    if "speaker" in fields and "text" in fields:
        return TableLayout.UTTERANCES
    return TableLayout.PAIRS if "adult" in fields and "child" in fields else None


def is_millisecond_column(name: str) -> bool:
    """Return whether the header `name` gives milliseconds as its unit."""
    return (
        re.search(r"(?<!ss[ ._])(?<!ss)(ms|msecs?|millis|milliseconds?)\W*$", normalize_name(name))
        is not None
    )


def infer_columns(path: Path) -> dict[str, str]:
    """Infer a draft of the study's `columns` from a table whose headers are not the usual ones.

    Parameters
    ----------
    path : Path
        A CSV, TSV or Excel file.

    Returns
    -------
    dict
        The header of each of `text`, `speaker` and `session` that has no usual name but was recognized
        from its cells. Empty if the file cannot be read.
    """
    try:
        table = read_table(path, list_expected_columns({}))
    except InputError:
        return {}
    if table.empty:
        return {}
    fields = find_columns(table.columns, {})
    pair = {"speaker": fields.pop("adult", ""), "text": fields.pop("child", "")}
    if all(pair.values()) and classify_table_layout(fields) is None:
        fields |= pair
    unused = table.drop(columns=list(fields.values()))
    inferred: dict[str, str] = {}
    for field, score in (
        ("text", _score_text_column),
        ("speaker", _score_speaker_column),
        ("session", score_session_column),
    ):
        scores = {name: score(unused[name]) for name in unused.columns if name not in inferred.values()}
        if field not in fields and max(scores.values(), default=0) > 0:
            inferred[field] = max(scores, key=scores.__getitem__)
    return inferred


def score_session_column(cells: pd.Series) -> float:
    """Score above 0 a column that is named like an id and has each of several values in one block of rows."""
    if not _IDENTIFIER_NAME.fullmatch(normalize_column_name(str(cells.name))):
        return 0
    return cells.nunique() - 1 if _count_runs(cells) == cells.nunique() <= len(cells) / 2 else 0


def _score_text_column(cells: pd.Series) -> float:
    return float(cells.head(_SAMPLE_ROWS).str.count(r"[^\W\d]\s+[^\W\d]").mean())


def _score_speaker_column(cells: pd.Series) -> float:
    return _count_runs(cells) / cells.nunique() - 1


def _score_speech(cells: pd.Series) -> float:
    """Score how much `cells` read as speech rather than as codes: punctuation, common words and variety."""
    is_punctuated = cells.str.contains(r"[.?!]$")
    return is_punctuated.mean() + cells.map(has_dialogue_words).mean() + cells.nunique() / len(cells)


def _score_declared(cells: pd.Series, context: FileContext) -> float:
    """Return the share of the filled `cells` that are declared labels, if there are several, else 0."""
    counts = cells[cells != ""].value_counts()
    declared = counts[[context.is_declared(str(label)) for label in counts.index]] if len(counts) else counts
    return declared.sum() / counts.sum() if len(declared) > 1 else 0


def _count_runs(cells: pd.Series) -> int:
    return int((cells != cells.shift()).sum())


def _is_numeric(cells: pd.Series) -> bool:
    """Return whether `cells` are numbers or serial ids, such as `u12`, or are all empty."""
    filled = cells[cells != ""]
    return filled.empty or filled.str.fullmatch(r"[^\s?]{0,20}\d[.)]?").mean() > 0.9


def _parse_times(cells: pd.Series) -> pd.Series | None:
    seconds = (
        cells[cells != ""]
        .map(lambda cell: parse_time(split_time_range(cell[:80])[0].strip("[]()#")))
        .astype(float)
    )
    return seconds.reindex(cells.index) if seconds.notna().mean() > 0.7 else None
