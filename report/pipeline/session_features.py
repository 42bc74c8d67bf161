"""One wide row for each session, for SPSS, R and pandas."""

import re
import unicodedata
from collections.abc import Iterable

import pandas as pd

from ...stats.feature_extraction import find_empty_turns
from ...stats.series import compute_session_lengths
from ...stats.tables import Tables
from ..inputs import Extraction

_MAX_NAME_LENGTH = 64  # SPSS's limit
_SPSS_KEYWORDS = "all and by eq ge gt le lt ne not or to with"
_R_KEYWORDS = "break else false for function if in inf na nan next null repeat true while"
_KEYWORDS = frozenset(f"{_SPSS_KEYWORDS} {_R_KEYWORDS}".split())


def build_session_features(extraction: Extraction, answers: pd.DataFrame, tables: Tables) -> Tables:
    """Build `session_features`, and `session_feature_names`, which gives each column's full name."""
    turns, signals = extraction.turns, extraction.signals
    # Typed covariates replace the sheet's text, so that a missing-value code is an empty cell.
    sheet = extraction.sessions.set_index("session")
    covariates = extraction.covariates.set_index("session")
    sheet = sheet.drop(columns=covariates.columns, errors="ignore").join(covariates)
    questions = turns.loc[turns["role"] == "adult"]
    nonempty = signals.loc[signals["exchange"].notna() & ~find_empty_turns(signals)]
    means = nonempty.groupby(["session", "role", "signal"], observed=True, sort=False)["value"].mean()
    blocks = [
        sheet,
        compute_session_lengths(turns),
        answers.groupby("session")[["words"]].mean().set_axis(["words per answer"], axis=1),
        answers.groupby("session")[["dont_know", "yes_no"]].sum(min_count=1).add_suffix(" answers"),
        pd.crosstab(questions["session"], questions["question_type"]).add_suffix(" turns"),
        _widen_table(means.reset_index(), "value", "mean {role} {signal}"),
    ]
    if "features" in tables:
        features = tables["features"].loc[tables["features"]["features"] != "signed"]
        blocks.append(_widen_table(features, "value", "{task} {features} {feature}"))
        blocks.append(_widen_table(tables["granger"], "f", "{task} f{lag} {adult_signal} to {child_signal}"))
    slopes = tables["couplings"].loc[tables["couplings"]["lag"] == 1]
    for direction, template in (
        ("adult_to_child", "{task} {phase} slope {adult_signal} to {child_signal}"),
        ("child_to_adult", "{task} {phase} reverse {child_signal} to {adult_signal}"),
    ):
        rows = slopes.loc[slopes["direction"] == direction].astype({"phase": object}).fillna({"phase": ""})
        blocks.append(_widen_table(rows, "slope", template))
    table = pd.concat([block.reindex(sheet.index) for block in blocks], axis=1)
    labels = ["session", *(" ".join(str(label).split()) for label in table.columns)]
    names = make_variable_names(labels)
    return {
        "session_features": table.set_axis(names[1:], axis=1).copy().reset_index(names="session"),
        "session_feature_names": pd.DataFrame({"name": names, "full_name": labels}),
    }


def make_variable_names(labels: Iterable[str]) -> list[str]:
    """Convert `labels` to distinct lower-case names that both SPSS and R accept.

    >>> make_variable_names(["Âge (months)", "age-months", "2nd visit", "by"])
    ['age_months', 'age_months_2', 'x_2nd_visit', 'x_by']
    """
    names: dict[str, None] = {}
    for label in labels:
        ascii_label = unicodedata.normalize("NFKD", label.casefold()).encode("ascii", "ignore").decode()
        stem = "_".join(re.findall(r"[a-z0-9]+", ascii_label))
        stem = stem if stem[:1].isalpha() and stem not in _KEYWORDS else f"x_{stem}"
        name, number = stem[:_MAX_NAME_LENGTH].rstrip("_"), 1
        while name in names:
            number += 1
            name = f"{stem[: _MAX_NAME_LENGTH - len(str(number)) - 1].rstrip('_')}_{number}"
        names[name] = None
    return list(names)


def _widen_table(table: pd.DataFrame, value_column: str, template: str) -> pd.DataFrame:
    """Pivot `table` to a row for each session, and a column for each combination of `template`'s fields."""
    keys = re.findall(r"{(\w+)}", template)
    codes = table.groupby(keys, sort=False, observed=True).ngroup()
    labels = [template.format_map(row) for row in table.loc[~codes.duplicated(), keys].to_dict("records")]
    wide = table.assign(code=codes).pivot(index="session", columns="code", values=value_column)
    return wide.set_axis(labels, axis=1)
