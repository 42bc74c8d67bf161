"""Describe each task's classes, their questions and their answers."""

import pandas as pd

from ...extract.answers import AnswerType, classify_answers
from ...extract.questions import QuestionType
from ...stats.description.participants import describe_participants
from ...stats.description.productivity import describe_productivity
from ...stats.description.question_types import compare_question_codes, count_question_types
from ...stats.feature_extraction import filter_by_phases
from ...stats.series import compute_session_lengths
from ...stats.tables import Tables, filter_by_task, stack_tasks
from ..inputs import Extraction, TaskDesign

# The class of every session in a task that has no classes.
ALL_SESSIONS = "all"


def list_answers(extraction: Extraction) -> pd.DataFrame:
    """List each child turn that follows an adult's, with its own type and that of the question."""
    turns = extraction.turns.dropna(subset="exchange")
    questions = turns.loc[turns["role"] == "adult", ["session", "exchange", "question_type"]]
    answers = turns.loc[turns["role"] == "child", ["session", "phase", "exchange", "words", "text"]]
    types = pd.Series(classify_answers(answers["text"]), answers.index, dtype="str")
    flags = {kind.value: types == kind for kind in (AnswerType.DONT_KNOW, AnswerType.YES_NO)}
    answers = answers.drop(columns="text").assign(**flags).merge(questions, on=["session", "exchange"])
    return answers if extraction.is_english else answers.assign(**dict.fromkeys(flags, float("nan")))


def compute_description_tables(
    extraction: Extraction,
    designs: dict[str, TaskDesign],
    samples: pd.DataFrame,
    answers: pd.DataFrame,
    withheld_sessions: frozenset[str],
) -> Tables:
    """Describe the sessions of `samples` by task and class, and all their answers by question type."""
    samples = samples.loc[samples["group"].notna()].set_index("session")
    clusters = samples["group"].groupby("session").first()
    answers = answers.assign(cluster=answers["session"].map(clusters)).dropna(subset="cluster")
    samples = samples.loc[samples["level"].isna() | ~samples.index.isin(withheld_sessions)]
    by_task = {
        task: _describe_task(extraction, design, filter_by_task(samples, task)["level"], answers)
        for task, design in designs.items()
    }
    turns = extraction.turns.loc[extraction.turns["role"] == "adult"]
    automatic_types = turns.get("automatic_question_type", pd.Series(dtype="str"))
    return {
        **stack_tasks(by_task),
        "productivity": describe_productivity(answers, "question_type", QuestionType.OPTION_POSING.value),
        **compare_question_codes(turns["question_type"], automatic_types),
    }


def _describe_task(
    extraction: Extraction, design: TaskDesign, levels: pd.Series, answers: pd.DataFrame
) -> Tables:
    has_classes = levels.notna().any()
    levels = levels.fillna(ALL_SESSIONS)

    def select_rows(table: pd.DataFrame) -> pd.DataFrame:
        rows = filter_by_phases(table, design.phase_contrast or design.phases)
        return rows.assign(level=rows["session"].map(levels)).dropna(subset="level")

    turns, answers = select_rows(extraction.turns), select_rows(answers)
    covariates = extraction.covariates.set_index("session").reindex(levels.index)
    variables = [covariates, compute_session_lengths(turns).reindex(levels.index, fill_value=0)]
    if design.predictor and not has_classes and design.predictor not in covariates:
        variables.insert(0, design.sessions.set_index("session")[[design.predictor]].reindex(levels.index))
    # A covariate may share its name with a column of `answers`.
    adjusted = design.sessions.set_index("session")[list(design.covariates)].add_prefix("covariate:")
    answers = answers.join(adjusted, on="session").fillna({"question_type": "uncoded"})
    return {
        "participants": describe_participants(pd.concat(variables, axis=1), levels),
        "question_types": count_question_types(turns.loc[turns["role"] == "adult"]),
        "class_productivity": describe_productivity(
            answers if has_classes else answers.iloc[:0],
            "level",
            "False",
            ["question_type", *adjusted.columns],
        ),
    }
