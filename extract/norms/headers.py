"""Decide which columns of a norms file hold ratings, and which signal each one gives."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from ..files import make_input_error
from ..problems import ProblemKind
from ..tables import normalize_column_name

_ALIASES = {
    "valence": ("val", "v"),
    "arousal": ("arou", "aro", "a"),
    "pleasantness": (),
    "age_of_acquisition": ("aoa",),
    "concreteness": ("cnc", "conc"),
    "imageability": ("imag", "img", "imagery", "imagability"),
    "dominance": ("dom", "d"),
    "familiarity": ("fam",),
    "gender": ("gend",),
}
KNOWN_NORMS = tuple(_ALIASES)
_NORM_BY_ALIAS = {
    normalize_column_name(alias): norm for norm, aliases in _ALIASES.items() for alias in (norm, *aliases)
}
MEAN_WORDS = frozenset({"m", "mn", "mean", "average", "avg", "rating", "sum"})
STATISTIC_WORDS = frozenset(
    """sd se sem std stdev stddev deviation variance ci min max n rat raters count counts id index rank no
    num number wdnum length letters nletters nphon nsyll freq frequency frq subtlex occur occurtotal
    occurnum total percent perc known unknown dunno bigram unnamed""".split()  # noqa: SIM905
)
_OVERALL_WORDS = {"all", "overall", "total"}
_SUBGROUP_WORDS = {
    "f",
    "male",
    "males",
    "female",
    "females",
    "men",
    "women",
    "young",
    "younger",
    "old",
    "older",
}
_KUPERMAN_COLUMNS = {"occurtotal", "occurnum", "ratingmean"}
_NUMBER = r"[-+]?\d+(?:\.\d+)?"
STATED_SCALE = re.compile(rf"[(\[]\s*({_NUMBER})\s*(?:to|-|–)\s*({_NUMBER})\s*[)\]]")


class _Header(NamedTuple):
    """A parsed header: `V.Mean.F` has the norm `valence`, and is not its overall mean."""

    column: str
    signal: str  # the name that selects it under `signals`
    norm: str
    is_overall: bool
    is_statistic: bool


def select_rating_columns(
    headers: Mapping[str, str], requested: Collection[str], path: Path
) -> dict[str, str]:
    """Map each signal to its column. `headers` maps the numeric columns to their spelling in the file.

    A subgroup's mean beside the overall mean, a count, an SD or an id is selected only if `requested`
    names it. Raise InputError if several columns could be a known norm.
    """
    by_norm: defaultdict[str, list[_Header]] = defaultdict(list)
    parsed = [_parse_header(column, headers) for column in headers]
    for header in parsed:
        if not header.is_statistic:
            by_norm[header.norm].append(header)
    selected = {}
    for norm, candidates in by_norm.items():
        overall = [header for header in candidates if header.is_overall]
        is_resolved = any(header.signal in requested for header in candidates)
        if len(overall) == 1:
            selected[overall[0].signal] = overall[0].column
        elif overall or (len(candidates) > 1 and norm in KNOWN_NORMS and not is_resolved):
            columns = ", ".join(f"'{headers[header.column]}'" for header in overall or candidates)
            message = f"The columns {columns} could each give {norm or 'the rating'}."
            remedy = (
                f"Which one is it? Name that column `{norm or 'rating'}`, and remove or rename the others."
            )
            raise make_input_error(path, ProblemKind.AMBIGUOUS_LAYOUT, message, remedy)
        else:
            selected |= {header.signal: header.column for header in candidates}
    extra = {h.signal: h.column for h in parsed if h.signal in requested and h.signal not in selected}
    return selected | extra


def _split_header(header: str) -> list[str]:
    """Split a header into lowercase words at punctuation and at camel case, as in `ValMn`."""
    header = re.sub(r"(?i)age.?of.?acquisition|aoa", " aoa ", STATED_SCALE.sub("", header))
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold())


def _parse_header(column: str, headers: Mapping[str, str]) -> _Header:
    column_keys = set(map(normalize_column_name, headers))
    words = _split_header(headers[column])
    if normalize_column_name(column) == "ratingmean" and column_keys >= _KUPERMAN_COLUMNS:
        words = ["aoa"]
    mean_index = next((index for index, word in enumerate(words) if word in MEAN_WORDS - {"m"}), None)
    # `m` means male after a word for the mean, or beside a column that ends in `f`.
    is_male = words[-1:] == ["m"] and (mean_index is not None or "".join(words[:-1]) + "f" in column_keys)
    words = [*words[:-1], "male"] if is_male else words
    stem_length = next(
        (index for index, word in enumerate(words) if index and word in MEAN_WORDS | _SUBGROUP_WORDS),
        len(words),
    )
    stem = [word for word in words[:stem_length] if word not in MEAN_WORDS | _SUBGROUP_WORDS]
    # A one-letter alias counts only as the whole stem: `V.Mean.Sum`, but not `size of a thing`.
    stem = [word for word in stem if word in _NORM_BY_ALIAS and len(word) > 1][:1] or stem
    norm = _NORM_BY_ALIAS.get("".join(stem), "_".join(stem))
    qualifiers = {word for word in words if word not in stem} - MEAN_WORDS
    if mean_index is not None or norm in KNOWN_NORMS:
        qualifiers -= _OVERALL_WORDS
    is_statistic = not words or bool(STATISTIC_WORDS & {*stem, *qualifiers})

    name_parts = re.findall(r"[^\W_]+", STATED_SCALE.sub("", column))
    name_parts = [part for part in name_parts if part not in MEAN_WORDS] + ["m"] * is_male or name_parts
    signal = norm if norm in KNOWN_NORMS and not qualifiers else "_".join(name_parts)
    return _Header(column, signal, norm, not qualifiers, is_statistic)
