"""Count the types of question that were asked, and compare two codings of them."""

import numpy as np
import pandas as pd
from statsmodels.stats.inter_rater import cohens_kappa

from ...runtime.options import check_columns
from ..tables import Tables
from . import MIN_CELL_SIZE

OTHER_PHASES = "other phases"


def count_question_types(questions: pd.DataFrame) -> pd.DataFrame:
    """Count the adult's turns of each type, by class and phase.

    Parameters
    ----------
    questions : DataFrame
        A row for each adult turn, with the columns session, level, phase and question_type.

    Returns
    -------
    DataFrame
        Rows with no `phase` cover all phases. Phases of fewer than five sessions are pooled, because a
        transcript's heading may name a child. A cell to which one to four sessions contribute is missing.

    Examples
    --------
    >>> questions = pd.DataFrame({"session": range(5), "level": "a", "phase": None, "question_type": "wh"})
    >>> count_question_types(questions)[["turn_count", "share"]]
       turn_count  share
    0           5    1.0
    """
    check_columns("questions", questions, ["session", "level", "phase", "question_type"])
    questions = questions.dropna(subset="question_type")
    is_common = questions.groupby("phase")["session"].transform("nunique") >= MIN_CELL_SIZE
    phases = questions["phase"].astype(object).where(is_common & questions["phase"].ne(""), OTHER_PHASES)
    copies = [questions.assign(phase=None)] + [questions.assign(phase=phases)] * (phases.nunique() > 1)
    question_types = questions["question_type"].drop_duplicates().sort_values()
    rows = []
    for (level, phase), turns in pd.concat(copies).groupby(["level", "phase"], sort=False, dropna=False):
        for question_type in question_types:
            sessions = turns["session"][turns["question_type"] == question_type]
            is_small = 0 < sessions.nunique() < MIN_CELL_SIZE or turns["session"].nunique() < MIN_CELL_SIZE
            turn_count = np.nan if is_small else len(sessions)
            rows.append((level, phase, question_type, turn_count, turn_count / len(turns)))
    table = pd.DataFrame(rows, columns=["level", "phase", "question_type", "turn_count", "share"])
    return table.astype({"turn_count": "Int64"}).sort_values("level", kind="stable", ignore_index=True)


def compare_question_codes(lab_types: pd.Series, automatic_types: pd.Series) -> Tables:
    """Cross-tabulate a lab's question types with the automatic ones, and compute Cohen's kappa.

    Parameters
    ----------
    lab_types, automatic_types : Series
        The type of each adult turn. Turns that the lab did not code are left out.

    Returns
    -------
    dict of DataFrame
        `question_confusion` has every coded turn. `question_agreement` leaves out "suggestive" turns,
        a type that the automatic coding does not have.

    Examples
    --------
    >>> lab, automatic = pd.Series(list("aabb")), pd.Series(list("abbb"))
    >>> compare_question_codes(lab, automatic)["question_agreement"]
       turn_count  agreement  kappa
    0           4       0.75    0.5
    """
    pairs = pd.DataFrame({"lab_type": lab_types, "automatic_type": automatic_types}).dropna().astype(str)
    confusion = pairs.groupby(["lab_type", "automatic_type"]).size().reset_index(name="turn_count")
    pairs = pairs.loc[pairs["lab_type"] != "suggestive"]
    types = np.unique(pairs)
    matrix = pd.crosstab(pairs["lab_type"], pairs["automatic_type"]).reindex(index=types, columns=types)
    agreement = {
        "turn_count": len(pairs),
        "agreement": pairs["lab_type"].eq(pairs["automatic_type"]).mean(),
        "kappa": cohens_kappa(matrix.fillna(0), return_results=False) if len(types) > 1 else np.nan,
    }
    return {"question_confusion": confusion, "question_agreement": pd.DataFrame([agreement])}
