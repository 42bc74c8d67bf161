"""Read a lab's norms file: `word` and a column for each norm, or a publisher's means, SDs and counts."""

import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from ..cells import mask_missing, parse_numbers
from ..files import make_input_error
from ..problems import Problem, ProblemKind
from ..tables import normalize_column_name, read_table
from ..words import normalize_name
from .headers import KNOWN_NORMS, MEAN_WORDS, STATED_SCALE, STATISTIC_WORDS, select_rating_columns
from .scales import Scale, make_age_scale

_WORD_COLUMNS = ("word", "words", "lemma", "term", "item", "description")
_SENSE = re.compile(r"\s*[(\[].*[)\]]$")
_SUMMARY_LABELS = ("total", "totals", "sum", "mean", "average")
_MRC_SCALE = Scale(100, 700)
_COMMON_SCALES = [Scale(1, top) for top in (3, 5, 7, 9, 10)] + [Scale(0, top) for top in (1, 5, 10, 100)]
_COMMON_SCALES += [Scale(-top, top) for top in (2, 3, 4, 5)] + [_MRC_SCALE]
_MIN_RATINGS_FOR_GAP = 30  # in fewer, the absence of ratings between 0 and 1 may be chance


def read_lexicon(path: Path, requested: Collection[str] = ()) -> tuple[pd.DataFrame, list[Problem]]:
    """Read a norms file as a row for each word and a column for each norm, within [-1, 1].

    A word listed twice gets its mean. So do a word's senses, such as `bat (animal)`, unless the bare word
    is listed too. `requested` is the study's `signals`. The problems are a warning of each assumed scale.
    """
    table, word_column = _read_norms_table(path)
    entries = table[word_column].map(normalize_name)
    columns = _parse_rating_columns(table.drop(columns=word_column), requested, path)
    if _has_summary_row(entries, pd.DataFrame(columns)):
        entries, columns = entries.iloc[:-1], {signal: column.iloc[:-1] for signal, column in columns.items()}

    norms, assumptions = {}, []
    for signal, ratings in columns.items():
        scale = _parse_stated_scale(str(ratings.name))
        if is_zero_missing := _is_zero_missing(signal, ratings, scale):
            ratings = ratings.mask(ratings == 0)
        if scale:
            _check_within_scale(ratings, scale, path)
        elif ratings.min() >= 0 or ratings.abs().max() > 1:
            scale = _infer_scale(signal, ratings)
            assumptions.append(
                f"{signal} {scale.low:g} to {scale.high:g}" + " (0 is no rating)" * is_zero_missing
            )
        norms[signal] = scale.rescale_ratings(ratings) if scale else ratings

    words = entries.str.replace(_SENSE, "", regex=True).rename("word")
    ratings = pd.DataFrame(norms)
    is_bare = entries == words
    lexicon = ratings[is_bare].groupby(words[is_bare]).mean().combine_first(ratings.groupby(words).mean())
    message = f"These end points were assumed, and mapped to -1 and 1: {'; '.join(assumptions)}."
    remedy = "If one is wrong, state it in the column's name, as in `valence (1 to 9)`."
    warning = Problem(ProblemKind.ASSUMED_SCALE, message, remedy, str(path), severity="warning")
    return lexicon[list(norms)].dropna(how="all"), [warning] if assumptions else []


def _read_norms_table(path: Path) -> tuple[pd.DataFrame, str]:
    """Return the rows that have a word, and the name of the column of words."""
    table = read_table(path, [*_WORD_COLUMNS, *KNOWN_NORMS])
    # Without a header, the entry `word` or the first row is taken for one, and its ratings for names.
    names = pd.Series([name for name in table.attrs["headers"].values() if name], dtype=str)
    if parse_numbers(names).notna().sum() >= max(len(names) / 3, 1):
        message = "The norms file has no header row: it starts with a word and its ratings."
        remedy = "Add a first line that names the columns, as in `word,valence,arousal`."
        raise make_input_error(path, ProblemKind.MISSING_COLUMN, message, remedy, 1)
    table = _merge_header_rows(table)
    word_column = next((name for name in _WORD_COLUMNS if name in table), None)
    if word_column is None:
        remedy = "Name the column of words `word`, and give each norm a column."
        raise make_input_error(
            path, ProblemKind.MISSING_COLUMN, "The norms file has no column named 'word'.", remedy
        )
    return table[table[word_column] != ""], word_column


def _merge_header_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Append a second header row of M, SD and N to the norms' names in the first."""
    statistics = [normalize_column_name(cell) for cell in table.iloc[0]] if len(table) else []
    if not (set(statistics) & MEAN_WORDS and set(statistics) <= MEAN_WORDS | STATISTIC_WORDS | {""}):
        return table
    names, norm = [], ""
    for column, statistic in zip(table.columns, statistics, strict=True):
        norm = column if table.attrs["headers"][column] else norm
        names.append(f"{norm} {statistic}" if statistic else column)
    return table.iloc[1:].set_axis(names, axis="columns")


def _parse_rating_columns(
    table: pd.DataFrame, requested: Collection[str], path: Path
) -> dict[str, pd.Series]:
    """Return each signal's ratings, in a series that is named after its column."""
    cells = {
        column: mask_missing(table[column].str.replace("(?i)^none$", "", regex=True))
        for column in table.columns
    }
    numbers = {column: parse_numbers(values) for column, values in cells.items()}
    headers = {
        column: table.attrs["headers"].get(column) or column
        for column, values in numbers.items()
        if column in KNOWN_NORMS
        and values.count()
        or values.count() > cells[column].ne("").sum() / 2
        and not _is_row_number(column, values)
    }
    columns = select_rating_columns(headers, requested, path)
    if not columns:
        remedy = "Give each norm a column of numbers, beside the column `word`."
        raise make_input_error(
            path, ProblemKind.MISSING_COLUMN, "The norms file has no column of ratings.", remedy
        )
    for column in columns.values():
        if len(invalid := cells[column][cells[column].ne("") & numbers[column].isna()]):
            message = f"'{invalid.iloc[0]}' in the column '{column}' is not a number."
            remedy = "Write a number, or leave the cell empty."
            raise make_input_error(path, ProblemKind.INVALID_VALUE, message, remedy, invalid.index[0])
    return {signal: numbers[column] for signal, column in columns.items()}


def _is_row_number(column: str, values: pd.Series) -> bool:
    return len(values) >= 10 and not STATED_SCALE.search(column) and bool(values.diff().iloc[1:].eq(1).all())


def _has_summary_row(entries: pd.Series, ratings: pd.DataFrame) -> bool:
    """Return whether the last row is a total or mean. `total` is also a word, so the numbers decide."""
    if entries.iloc[-1].strip(":") not in _SUMMARY_LABELS:
        return False
    body, last_row = ratings.iloc[:-1], ratings.iloc[-1]
    return any((summary - last_row).abs().max() < 0.006 for summary in (body.sum(), body.mean()))


def _is_zero_missing(signal: str, ratings: pd.Series, stated_scale: Scale | None) -> bool:
    """Return whether 0 is a code for no rating, which it is where it lies below the others' scale."""
    nonzero = ratings[ratings != 0].dropna()
    if not ratings.eq(0).any() or nonzero.empty:
        return False
    if stated_scale:
        return min(stated_scale.low, stated_scale.high) > 0
    if nonzero.between(_MRC_SCALE.low, _MRC_SCALE.high).all():
        return True
    # Means over raters fill a scale, so a gap between 0 and 1 shows that it starts at 1.
    are_means = len(nonzero) >= _MIN_RATINGS_FOR_GAP and nonzero.mod(1).gt(0).any() and nonzero.max() <= 9
    return bool(nonzero.min() >= 1 and (are_means or signal == "age_of_acquisition"))


def _parse_stated_scale(column: str) -> Scale | None:
    match = STATED_SCALE.search(column)
    return Scale(float(match[1]), float(match[2])) if match else None


def _check_within_scale(ratings: pd.Series, scale: Scale, path: Path) -> None:
    low, high = sorted([scale.low, scale.high])
    if len(outside := ratings[(ratings < low) | (ratings > high) | (low == high)]):
        message = f"{outside.iloc[0]:g} lies outside the scale of the column '{ratings.name}'."
        remedy = "Correct the rating or the scale. Leave a missing rating empty."
        raise make_input_error(path, ProblemKind.INVALID_VALUE, message, remedy, outside.index[0])


def _infer_scale(signal: str, ratings: pd.Series) -> Scale:
    """Return the narrowest common scale that contains the ratings, or else their range."""
    low, high = ratings.min(), ratings.max()
    if signal == "age_of_acquisition" and 0 < low < high and 7 < high < 100:
        return make_age_scale(ratings)
    containing = [scale for scale in _COMMON_SCALES if scale.low <= low and high <= scale.high]
    observed = Scale(low, high) if low < high else Scale(-abs(low), abs(low))
    return min(containing, key=lambda scale: scale.high - scale.low, default=observed)
