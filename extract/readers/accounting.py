"""Categories for every character of a transcript, and a check on the share that is not speech."""

from enum import StrEnum
from typing import NamedTuple

import pandas as pd

from ..problems import Problem, ProblemKind

_MIN_EXCLUDED_CHARACTERS = 40
_MIN_EXCESS_SHARE = 0.2  # Above the study's median share.
_MAX_SHARE = 0.6  # Unusual in a study of any size.


class Category(StrEnum):
    """What a character of a transcript was read as."""

    SPEECH = "speech"
    LABEL = "speaker label"
    TIME = "time"
    MARKUP = "line number or markup"
    OTHER_FIELD = "other column or tier"
    HEADING = "phase heading"
    REPEAT = "repeated caption"
    ANNOTATION = "annotation"
    HEADER = "header"
    FOOTER = "footer"
    BOILERPLATE = "page boilerplate"
    HIDDEN = "hidden text"
    STRUCK = "struck or deleted text"


# Counted, but not listed passage by passage.
STRUCTURAL_CATEGORIES = (Category.SPEECH, Category.LABEL, Category.TIME, Category.MARKUP)
# Text that would be speech had the reader judged it otherwise.
EXCLUDED_CATEGORIES = (
    Category.ANNOTATION,
    Category.HEADER,
    Category.FOOTER,
    Category.BOILERPLATE,
    Category.HIDDEN,
    Category.STRUCK,
)


class Passage(NamedTuple):
    """Text that was set aside."""

    line: int
    category: Category
    text: str


def count_characters(text: str) -> int:
    """Count the characters of `text` that are not white space."""
    return sum(map(len, text.split()))


def compute_excluded_shares(character_counts: pd.DataFrame) -> pd.Series:
    """Compute for each file the excluded characters as a share of those and the speech together."""
    excluded = character_counts[list(EXCLUDED_CATEGORIES)].sum(axis=1)
    return excluded / (excluded + character_counts[Category.SPEECH])


def check_excluded_shares(character_counts: pd.DataFrame, passages: pd.DataFrame) -> list[Problem]:
    """Warn of each file whose excluded share is an outlier in its study, or is most of the file."""
    shares = compute_excluded_shares(character_counts)
    excluded = character_counts[list(EXCLUDED_CATEGORIES)]
    median = shares.median()
    threshold = median + max(_MIN_EXCESS_SHARE, 6 * (shares - median).abs().median())
    is_unusual = (shares > min(threshold, _MAX_SHARE)) & (excluded.sum(axis=1) >= _MIN_EXCLUDED_CHARACTERS)
    first_lines = (
        passages[passages["file"].isin(shares.index[is_unusual])].groupby(["file", "category"])["line"].min()
    )
    comparison = f", against {median:.0%} in the study's median file" if len(shares) > 2 else ""
    return [
        Problem(
            ProblemKind.EXCLUDED_TEXT,
            f"{shares[str(file)]:.0%} of the text was set aside as not speech{comparison}. The largest "
            f"part is {category}, first on this line.",
            "Run `turnlens check` and read this interview's page, which marks what was set aside.",
            str(file),
            int(first_lines.get((file, category), 1)),
            "warning",
        )
        for file, category in excluded[is_unusual].idxmax(axis=1).items()
    ]
