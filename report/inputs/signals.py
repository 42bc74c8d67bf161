"""Build a study's turns from its utterances, and compute the signals that the study selects."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ...extract.norms import build_vocabulary, load_default_norms, read_norms
from ...extract.norms.language import detect_foreign_language
from ...extract.problems import InputError, Problem, ProblemKind
from ...extract.signals import (
    SIGNALS,
    TIMING_SIGNALS,
    compute_coverage,
    compute_signals,
    list_available_signals,
    list_default_signals,
)
from ...extract.timing import check_timing
from ...extract.turns import build_turns
from ..storage.cache import compute_fingerprint, load_or_compute
from ..study import Study
from ..study.string_matching import format_names, normalize_identifier, suggest_correction
from .alignment.retiming import retime_utterances
from .transcripts import Transcripts
from .turn_codes import (
    add_question_types,
    build_turn_covariates,
    encode_signals,
    get_turn_variables,
    remove_code_prefixes,
)

# Function words are rarely rated, so even good norms may cover only a third of the tokens.
_MIN_COVERAGE = 0.2
_LANGUAGE_SAMPLE_TURNS = 60  # of each session


@dataclass(frozen=True)
class TurnSignals:
    """The tables that depend on the transcripts and norms alone. `key` is their cache key."""

    turns: pd.DataFrame
    signals: pd.DataFrame
    coverage: pd.DataFrame
    turn_covariates: pd.DataFrame | None
    is_english: bool
    problems: list[Problem]
    key: str


def apply_word_times(
    study: Study, transcripts: Transcripts, align: bool
) -> tuple[Transcripts, pd.DataFrame | None]:
    """Retime the transcripts from `audio` or `word_times`, if set, and return the alignment's quality."""
    if study.audio is None and study.word_times is None:
        return transcripts, None
    utterances, quality, problems = retime_utterances(study, transcripts.utterances, align=align)
    # Retiming applies a sheet of phase boundaries again, which supersedes the earlier warnings.
    superseded = ProblemKind.PHASE_NOT_FOUND if isinstance(study.phases, Path) else None
    problems = [problem for problem in transcripts.problems if problem.kind != superseded] + problems
    key = compute_fingerprint(transcripts.key, utterances)
    return replace(transcripts, utterances=utterances, problems=problems, key=key), quality


def extract_signals(study: Study, transcripts: Transcripts) -> TurnSignals:
    """Compute the turns and signals, or load them from the cache. Raise InputError if that is impossible."""
    norm_settings = (study.norms, study.predict_norms, study.signals, study.backchannels, study.audio is None)
    code_settings = (study.turn_columns, study.question_codes, study.categorical, study.turn_covariates)
    key = compute_fingerprint(transcripts.key, norm_settings, code_settings)
    result = load_or_compute(
        study.results, "measures", key, lambda: _compute_turn_signals(study, transcripts, key)
    )
    if problems := list(_check_hypotheses(study, result.signals)):
        raise InputError(problems)
    return result


def _compute_turn_signals(study: Study, transcripts: Transcripts, key: str) -> TurnSignals:
    turns = build_turns(transcripts.utterances, study.categorical_columns)
    languages = _detect_session_languages(turns)
    ratings, problems = _load_ratings(study, turns, languages)
    is_english = len(languages) <= turns["session"].nunique() / 2
    turns, code_problems = add_question_types(study, turns, is_english)
    variables = get_turn_variables(study, turns)
    names, custom_signals = _select_signals(study, turns, ratings, variables)
    signals = compute_signals(turns, ratings, names, study.backchannels, custom_signals)
    coverage = compute_coverage(turns, ratings, names, study.backchannels)
    problems += code_problems + list(_check_coverage(study, coverage))
    if study.signals is None or set(TIMING_SIGNALS) & set(names):
        problems += check_timing(transcripts.utterances) + _check_timings(study, names)
    turn_covariates = build_turn_covariates(study, turns, variables)
    return TurnSignals(
        remove_code_prefixes(turns), signals, coverage, turn_covariates, is_english, problems, key
    )


def _detect_session_languages(turns: pd.DataFrame) -> dict[str, str]:
    """Return the language of each session that is not in English."""
    languages = {}
    for session, texts in turns.groupby("session", sort=False)["text"]:
        # An odd step samples both roles.
        if language := detect_foreign_language(
            " ".join(texts.tolist()[:: len(texts) // _LANGUAGE_SAMPLE_TURNS | 1])
        ):
            languages[str(session)] = language
    return languages


def _load_ratings(
    study: Study, turns: pd.DataFrame, languages: dict[str, str]
) -> tuple[pd.DataFrame, list[Problem]]:
    words = build_vocabulary(turns["text"])
    if study.norms:
        return read_norms(study.norms, words, study.predict_norms, study.signals or ())
    if study.signals and not any(name in SIGNALS and SIGNALS[name].compute is None for name in study.signals):
        return load_default_norms([], predict=False), []
    if languages:
        message = (
            f"{len(languages)} of {turns['session'].nunique()} transcripts are not in "
            "English, the language of the default "
            f"norms: {format_names(languages, 5)}. They appear to be in {pd.Series(languages).mode()[0]}."
        )
        remedy = (
            "Name ratings in that language under `norms`, list only `signals` that "
            "need no norms, or remove those transcripts."
        )
        raise InputError(study.make_problem(ProblemKind.UNSUPPORTED_LANGUAGE, message, remedy, "transcripts"))
    return load_default_norms(words, study.predict_norms), []


def _select_signals(
    study: Study, turns: pd.DataFrame, ratings: pd.DataFrame, variables: dict[str, pd.Series]
) -> tuple[list[str], pd.DataFrame]:
    """Resolve `signals` to names, with a categorical column as its indicators, and encode those columns."""
    available = list_available_signals(turns, ratings)
    if collisions := [name for name in variables if name in {*SIGNALS, *available}]:
        message = f"`turn_columns` names {format_names(collisions)}, which is also the name of a signal."
        raise InputError(
            study.make_problem(ProblemKind.INVALID_SETTING, message, "Rename the column.", "turn_columns")
        )
    # A column that is there to be mapped or adjusted for is a signal only on request.
    auxiliary = {
        *study.turn_covariates,
        normalize_identifier(study.question_codes.column) if study.question_codes else "",
    }
    default_columns = [
        name for name in map(normalize_identifier, study.turn_columns) if name not in auxiliary
    ]
    requested = study.signals or [*list_default_signals(turns, ratings), *default_columns]
    encoded = {
        name: encode_signals(study, name, values, turns["role"])
        for name, values in variables.items()
        if any(f"{signal}_".startswith(f"{name}_") and signal not in available for signal in requested)
    }
    custom_signals = pd.concat([turns[[]], *encoded.values()], axis=1)
    choices = list(dict.fromkeys([*available, *variables, *custom_signals.columns]))
    if problems := [
        _make_unavailable_error(study, name, choices) for name in requested if name not in choices
    ]:
        raise InputError(problems)
    names = [
        name for signal in requested for name in (encoded[signal].columns if signal in encoded else [signal])
    ]
    return list(dict.fromkeys(names)), custom_signals


def _make_unavailable_error(study: Study, name: str, available: list[str]) -> Problem:
    if name in TIMING_SIGNALS:
        message = f"The signal `{name}` needs start and end times, and the transcripts give none."
        remedy = "Remove it from `signals`, or name the recordings under `audio`."
        return study.make_problem(ProblemKind.UNTIMED_SIGNAL, message, remedy, "signals")
    message = f"There is no signal `{name}`. A column of the transcripts must be listed under `turn_columns`."
    return study.make_problem(
        ProblemKind.UNKNOWN_SIGNAL, message, suggest_correction(name, available), "signals"
    )


def _check_hypotheses(study: Study, signals: pd.DataFrame) -> Iterator[Problem]:
    if not any(task.hypotheses for task in study.tasks.values()):
        return
    measured = signals.loc[signals["value"].notna(), ["role", "signal"]].drop_duplicates()
    for task_name, task in study.tasks.items():
        for index, hypothesis in enumerate(task.hypotheses):
            for role, name in (("adult", hypothesis.adult), ("child", hypothesis.child)):
                if name not in (choices := measured["signal"][measured["role"] == role].tolist()):
                    yield study.make_problem(
                        ProblemKind.UNTIMED_SIGNAL if name in TIMING_SIGNALS else ProblemKind.UNKNOWN_SIGNAL,
                        f"A hypothesis of `{task_name}` names the {role}'s `{name}`, "
                        "which the study does not measure.",
                        f"{suggest_correction(name, choices)} Or add it to `signals`.",
                        *("tasks", task_name, "hypotheses", index, role),
                    )


def _check_timings(study: Study, names: list[str]) -> list[Problem]:
    missing = [name for name in TIMING_SIGNALS if name not in names]
    if study.signals is not None or not missing:
        return []
    message = (
        f"The transcripts lack the times for {' and '.join(missing)}, so the study "
        f"runs on {len(names)} other signal(s)."
    )
    remedy = (
        "Run `turnlens align`."
        if study.audio
        else "Nothing, unless you have recordings to name under `audio`."
    )
    return [Problem(ProblemKind.MISSING_TIMES, message, remedy, severity="warning")]


def _check_coverage(study: Study, coverage: pd.DataFrame) -> Iterator[Problem]:
    coverage = coverage.assign(fraction=1 - coverage["missed"] / coverage["tokens"])
    remedy = (
        "See that the transcripts are in the language of the norms. `norms` names a file of other ratings"
    )
    remedy += "." if study.predict_norms else ", and `predict_norms: yes` extends them to unrated words."
    for role, rows in coverage[coverage["fraction"] < _MIN_COVERAGE].groupby("role"):
        fractions = ", ".join(
            f"{name} ({fraction:.0%})"
            for name, fraction in zip(rows["signal"], rows["fraction"], strict=True)
        )
        message = f"Few of the {role}'s words have a rating for {fractions}."
        yield Problem(ProblemKind.LOW_COVERAGE, message, remedy, severity="warning")
