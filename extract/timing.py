"""Detect times that are impossible or suspect."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .order import CLOCK_RESET_SECONDS, sort_utterances
from .problems import Problem, ProblemKind, merge_repeated_problems
from .speakers import ROLES
from .turns import MAX_GAP_SECONDS, compute_gaps, find_contained_utterances

_PLAUSIBLE_RATE = (0.3, 8.0)  # Words a second, as the median of a session.
_MIN_WORD_SECONDS = 0.04
_MAX_LISTED_SESSIONS = 5


def clear_invalid_times(utterances: pd.DataFrame) -> tuple[pd.DataFrame, list[Problem]]:
    """Clear the times of each utterance that has an impossible one, and warn of times that run backwards.

    `utterances` must still be in the order of their files.
    """
    start, end = utterances["start"], utterances["end"]
    is_reversed = (end < start) | np.isinf(start) | np.isinf(end)
    is_outlier = _find_outliers(utterances[start.notna() & ~is_reversed]).reindex(
        start.index, fill_value=False
    )
    is_invalid = is_reversed | is_outlier
    rows = utterances.assign(start=start.mask(is_invalid), end=end.mask(is_invalid))
    # Overlap puts one speaker's start before the other's, but never before their own.
    timed = rows[rows["start"].notna()]
    backwards = timed[timed.groupby(["session", "speaker"])["start"].diff() < 0]
    return rows, [
        problem
        for flagged, message in (
            (rows[is_reversed], "An utterance ends before it starts, so it counts as untimed."),
            (rows[is_outlier], "A time is far from those around it, so its utterance counts as untimed."),
            (backwards, "An utterance starts before the same speaker's previous one."),
        )
        for problem in _make_row_warnings(
            flagged, ProblemKind.INVALID_TIME, message, "Correct the times in the file."
        )
    ]


def check_timing(utterances: pd.DataFrame) -> list[Problem]:
    """Return warnings on the times of `utterances`, which have roles. A study with no times gets none."""
    if utterances["start"].isna().all():
        return []
    rows = sort_utterances(utterances)
    rows = rows.assign(
        is_contained=find_contained_utterances(rows), words=rows["text"].str.count(r"(?:^| )\S*\w")
    )
    dyad = rows[rows["role"].isin(ROLES)]
    checks = (
        _check_untimed_utterances,
        _check_constant_durations,
        _check_speaking_rates,
        _check_word_durations,
        _check_zero_gaps,
        _check_long_gaps,
        _check_overlap,
    )
    return [problem for check in checks for problem in check(dyad)]


def _find_outliers(timed: pd.DataFrame) -> pd.Series:
    """Flag mistyped times: those that alone break the order of a speaker's utterances in the file.

    Left in, such a time would move its utterance, or make it contain the other speaker's turns.
    """
    start, speaker = timed["start"], timed.groupby(["session", "speaker"]).ngroup()
    previous, following = start.groupby(speaker).shift(), start.groupby(speaker).shift(-1)
    is_late = (start > following + CLOCK_RESET_SECONDS) & (previous <= following)
    is_early = (start < previous - CLOCK_RESET_SECONDS) & (previous <= following)
    # A start that is early by one utterance also makes its predecessor look late.
    is_late &= ~is_early.groupby(speaker).shift(-1, fill_value=False)
    is_outlier = is_late | is_early
    is_outlier |= (start <= following) & (timed["end"] > following + CLOCK_RESET_SECONDS)
    is_unordered = start[~is_outlier].groupby(speaker).diff() < 0
    return is_outlier & ~speaker.isin(speaker[~is_outlier][is_unordered])


def _make_row_warnings(rows: pd.DataFrame, kind: ProblemKind, message: str, remedy: str) -> list[Problem]:
    return merge_repeated_problems(
        Problem(kind, message, remedy, file, int(line), "warning")
        for file, line in zip(rows["file"], rows["line"], strict=True)
    )


def _make_warning(kind: ProblemKind, message: str, remedy: str, examples: pd.DataFrame) -> Problem:
    first = examples.iloc[0]
    return Problem(kind, message, remedy, first["file"], int(first["line"]), "warning")


def _format_sessions(flagged: pd.Series) -> str:
    names = [str(name) for name in flagged.index[flagged]]
    ellipsis = ", ..." if len(names) > _MAX_LISTED_SESSIONS else ""
    return f"{len(names)} session(s) ({', '.join(names[:_MAX_LISTED_SESSIONS])}{ellipsis})"


def _check_untimed_utterances(rows: pd.DataFrame) -> Iterator[Problem]:
    for role, role_rows in rows.groupby("role"):
        untimed = role_rows[(role_rows["start"].isna() | role_rows["end"].isna()) & (role_rows["words"] > 0)]
        if len(untimed):
            message = (
                f"{len(untimed) / len(role_rows):.0%} of the {role}'s utterances ({len(untimed):,}) lack "
                f"a start or an end, in {untimed['session'].nunique()} session(s); this is the first. "
                "The latencies and speaking rates that need them are missing."
            )
            remedy = (
                "Add the times to the transcript, or give the recordings under `audio` in study.yml. "
                "If a session is already aligned, add them to its TextGrid in Praat."
            )
            yield _make_warning(ProblemKind.MISSING_TIMES, message, remedy, untimed)


def _check_constant_durations(rows: pd.DataFrame) -> Iterator[Problem]:
    """Detect an aligner that gives each utterance's last word a fixed duration."""
    durations = rows.get("last_word", pd.Series(dtype=float)).dropna().round(3)
    if len(durations) < 50:
        return
    modal = durations[durations == durations.mode().iloc[0]]
    if len(modal) >= 0.25 * len(durations):
        message = (
            f"In {len(modal) / len(durations):.0%} of the utterances with word times, the last word lasts "
            f"exactly {modal.iloc[0] * 1000:.0f} ms. Their ends were probably set by a rule and not measured."
        )
        remedy = "Align the recordings again, or leave latency and speaking_rate out of `signals`."
        yield _make_warning(ProblemKind.SUSPECT_TIMES, message, remedy, rows.loc[modal.index])


def _check_speaking_rates(rows: pd.DataFrame) -> Iterator[Problem]:
    timed = rows[(rows["end"] > rows["start"]) & (rows["words"] > 0)]
    rate = (timed["words"] / (timed["end"] - timed["start"])).groupby(timed["session"]).median()
    flagged = ~rate.between(*_PLAUSIBLE_RATE)
    if flagged.any():
        median_rate = rate[flagged].median()
        message = f"In {_format_sessions(flagged)}, speech runs at about {median_rate:.2g} words a second."
        remedy = (
            "Check the unit of the times. Name a column of milliseconds like `start_ms`, and note that a "
            "spreadsheet takes 1:23 for hours and minutes."
        )
        examples = timed[timed["session"].isin(flagged.index[flagged])]
        yield _make_warning(ProblemKind.SUSPECT_TIMES, message, remedy, examples)


def _check_word_durations(rows: pd.DataFrame) -> Iterator[Problem]:
    too_fast = rows[rows["end"] - rows["start"] < rows["words"] * _MIN_WORD_SECONDS]
    if len(too_fast):
        message = (
            f"{len(too_fast):,} utterance(s) allow under {_MIN_WORD_SECONDS * 1000:.0f} ms a word, which is "
            "too fast for speech; this is the first."
        )
        yield _make_warning(ProblemKind.SUSPECT_TIMES, message, "Correct or remove their times.", too_fast)


def _check_zero_gaps(rows: pd.DataFrame) -> Iterator[Problem]:
    """Detect captions and tables that end each utterance where the next begins, which hides every pause."""
    previous = rows.groupby("session")[["role", "end"]].shift()
    gaps = (rows["start"] - previous["end"])[rows["role"] != previous["role"]].dropna()
    zero_gaps = (gaps.abs() <= 0.0021).groupby(rows["session"]).agg(["mean", "size"])
    flagged = (zero_gaps["mean"] > 0.5) & (zero_gaps["size"] >= 5)
    if flagged.any():
        message = (
            f"In {_format_sessions(flagged)}, most turns start at the very moment that the previous one ends."
        )
        remedy = (
            "Time the speech itself (`turnlens align`), or leave latency and speaking_rate out of `signals`."
        )
        examples = rows[rows["session"].isin(flagged.index[flagged])]
        yield _make_warning(ProblemKind.SUSPECT_TIMES, message, remedy, examples)


def _check_long_gaps(rows: pd.DataFrame) -> Iterator[Problem]:
    gaps = compute_gaps(rows)
    remedy = "Nothing, if the interview paused there. Otherwise correct the times."
    problems = (
        Problem(
            ProblemKind.LONG_GAP,
            f"A gap of {gaps[index]:,.0f} s comes before this utterance. A gap over {MAX_GAP_SECONDS} s is a "
            "break: it gives no latency, and a turn that spans it has no speaking rate.",
            remedy,
            rows["file"][index],
            int(rows["line"][index]),
            "warning",
        )
        for index in gaps.index[gaps > MAX_GAP_SECONDS]
    )
    yield from merge_repeated_problems(problems)


def _check_overlap(rows: pd.DataFrame) -> Iterator[Problem]:
    for role, role_rows in rows.groupby("role"):
        contained = role_rows[role_rows["is_contained"]]
        word_share = contained["words"].sum() / max(role_rows["words"].sum(), 1)
        if word_share > 0.03:  # Backchannels alone stay below this.
            message = (
                f"{len(contained) / len(role_rows):.0%} of the {role}'s utterances, with {word_share:.0%} of "
                "their words, lie wholly inside the other role's speech; this is the first. They take "
                "no turn, and their words do not count."
            )
            remedy = "Nothing, if they are backchannels. If they are answers, correct the times around them."
            yield _make_warning(ProblemKind.MUCH_OVERLAP, message, remedy, contained)
