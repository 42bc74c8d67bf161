"""Merge utterances into turns, and pair turns into exchanges."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from .cells import mask_missing, parse_numbers
from .order import sort_utterances
from .speakers import ROLES
from .words import tokenize_text

TURN_COLUMNS = ["session", "phase", "turn", "exchange", "role", "start", "end", "duration", "latency"]
TURN_COLUMNS += ["words", "text", "source"]
CODE_PREFIX = "code:"  # Marks a lab's own column among those of the utterances and turns.
MAX_GAP_SECONDS = 120  # A longer silence is a break in the interview.


def build_turns(utterances: pd.DataFrame, categorical: Collection[str] = ()) -> pd.DataFrame:
    """Build a row for each run of utterances by one role.

    `exchange` numbers an adult turn and the child turn that answers it; both take the phase in which the
    answer begins. `duration` and `latency` are missing unless both of their ends were timed on one clock,
    with no third party's speech and no gap over `MAX_GAP_SECONDS` in between.

    A column named with `CODE_PREFIX` is carried over. If all its values are numbers and its name is not in
    `categorical`, a turn has the mean of its coded utterances (or NaN). Otherwise it has the last code
    (or "").
    """
    rows = sort_utterances(utterances)
    rows = rows[~find_contained_utterances(rows)].reset_index(drop=True)
    is_dyad = rows["role"].isin(ROLES)
    dyad = rows[is_dyad]
    opens_turn = _mark_changes(dyad["session"]) | _mark_changes(dyad["role"])
    is_interrupted = _mark_interruptions(rows, is_dyad)[is_dyad] | (compute_gaps(dyad) > MAX_GAP_SECONDS)

    first, last = dyad[opens_turn], dyad[opens_turn.shift(-1, fill_value=True)]
    turn_index = opens_turn.cumsum()
    latest_end = dyad["end"].groupby([turn_index, dyad["recording"]]).cummax()
    turns = first[["session", "phase", "role", "start"]].reset_index(drop=True)
    turns["end"] = latest_end.loc[last.index].where(last["end"].notna()).to_numpy()
    turns["text"] = _join_texts(dyad["text"].tolist(), np.flatnonzero(opens_turn).tolist())
    turns["words"] = np.array([len(tokenize_text(text)) for text in turns["text"].tolist()], dtype=int)
    turns["source"] = (first["file"].astype(str) + ":" + first["line"].astype(str)).to_numpy()
    turns["turn"] = turns.groupby("session").cumcount() + 1

    duration = (turns["end"] - turns["start"]).round(6)
    has_interruption = (is_interrupted & ~opens_turn).groupby(turn_index).any().to_numpy()
    turns["duration"] = duration.where((duration > 0) & ~has_interruption)
    previous = turns.groupby("session")[["start", "end"]].shift()
    is_invalid = (turns["start"] < previous["start"]) | is_interrupted[opens_turn].to_numpy()
    turns["latency"] = (turns["start"] - previous["end"]).round(6).mask(is_invalid)

    code_columns = [name for name in dyad.columns if name.startswith(CODE_PREFIX)]
    for name in code_columns:
        turns[name] = _merge_codes(
            dyad[name], turn_index, name.removeprefix(CODE_PREFIX) in categorical
        ).array
    return _number_exchanges(turns)[TURN_COLUMNS + code_columns]


def find_contained_utterances(rows: pd.DataFrame) -> pd.Series:
    """Flag the `rows`, as `sort_utterances` returns them, that lie wholly inside the other role's speech."""
    is_contained = pd.Series(False, index=rows.index)
    timed = rows.loc[rows["start"].notna() & rows["end"].notna()]
    clock = _number_clocks(timed)
    # Of two that start together the longer sorts first, so a container always precedes its content.
    timed = timed.iloc[np.lexsort((-timed["end"], timed["start"], clock))]
    clock = clock[timed.index]
    for role, other_role in (ROLES, ROLES[::-1]):
        other_end = timed["end"].where((timed["role"] == other_role) & (timed["text"] != ""))
        outer_end = _accumulate_maximum(other_end, clock)
        extends = (other_end == outer_end) & (outer_end != outer_end.groupby(clock).shift())
        outer_start = timed["start"].where(extends).groupby(clock).ffill()
        is_inside = (timed["end"] <= outer_end) & (timed["start"] < outer_end) & (timed["end"] > outer_start)
        is_equal = (timed["start"] == outer_start) & (timed["end"] == outer_end)
        is_contained.loc[timed.index[is_inside & ~is_equal & (timed["role"] == role)]] = True
    return is_contained


def compute_gaps(rows: pd.DataFrame) -> pd.Series:
    """Compute the silence before each of the sorted `rows`, or NaN if either of its ends is untimed."""
    clock = _number_clocks(rows)
    return rows["start"] - rows["end"].groupby(clock).cummax().groupby(clock).shift()


def _mark_changes(values: pd.Series) -> pd.Series:
    return (values != values.shift()).astype(bool)


def _number_clocks(rows: pd.DataFrame) -> pd.Series:
    return (_mark_changes(rows["session"]) | _mark_changes(rows["recording"])).cumsum()


def _accumulate_maximum(values: pd.Series, clock: pd.Series) -> pd.Series:
    return values.groupby(clock).cummax().groupby(clock).ffill()


def _mark_interruptions(rows: pd.DataFrame, is_dyad: pd.Series) -> pd.Series:
    """Flag the dyad's utterances since whose predecessor a third party spoke or the clock reset."""
    clock = _number_clocks(rows)
    dyad_end = _accumulate_maximum(rows["end"].where(is_dyad), clock)
    is_audible = ~is_dyad & ~(rows["end"] <= dyad_end)
    follows_third_party = is_audible.cumsum()[is_dyad].diff() > 0
    # A third party who started before the predecessor may still end within the gap.
    third_party_end = _accumulate_maximum(rows["end"].mask(is_dyad), clock)
    ends_in_gap = (third_party_end > dyad_end.shift()) & (third_party_end <= rows["start"])
    is_interrupted = follows_third_party | ends_in_gap[is_dyad] | _mark_changes(clock[is_dyad])
    return is_interrupted.reindex(rows.index, fill_value=False)


def _join_texts(texts: list[str], first_indices: list[int]) -> pd.Series:
    bounds = zip(first_indices, [*first_indices[1:], len(texts)], strict=False)
    return pd.Series([" ".join(filter(None, texts[first:stop])) for first, stop in bounds], dtype=str)


def _merge_codes(cells: pd.Series, turn_index: pd.Series, is_categorical: bool) -> pd.Series:
    codes = mask_missing(cells.astype(str).fillna("").str.strip())
    numbers = parse_numbers(codes)
    if not is_categorical and (numbers.notna() == (codes != "")).all():
        return numbers.groupby(turn_index).mean()
    return codes.mask(codes == "").groupby(turn_index).last().fillna("")


def _number_exchanges(turns: pd.DataFrame) -> pd.DataFrame:
    # Roles alternate, so every child turn but a session's first answers the turn before it.
    is_answer = (turns["role"] == "child") & (turns["turn"] > 1)
    is_question = is_answer.shift(-1, fill_value=False)
    exchange = is_question.groupby(turns["session"]).cumsum().astype("Int64").where(is_question | is_answer)
    return turns.assign(exchange=exchange, phase=turns["phase"].mask(is_question, turns["phase"].shift(-1)))
