"""Sort utterances into the order in which they were spoken."""

import numpy as np
import pandas as pd

CLOCK_RESET_SECONDS = 20  # A start this far before the previous one is not an overlap.


def sort_utterances(utterances: pd.DataFrame) -> pd.DataFrame:
    """Sort each session by start, and add `recording`, which increments where the clock resets.

    An utterance without both times stays after its predecessor in the file, because a typed stamp is too
    coarse to override the file's order. Sessions keep the order of their first appearance.
    """
    rows = utterances.reset_index(drop=True)
    session = pd.Series(pd.factorize(rows["session"])[0])
    start = rows["start"].where(rows["end"].notna()).groupby(session).ffill()
    recording = np.zeros(len(rows), dtype=int)
    resets = start.groupby(session).diff() < -CLOCK_RESET_SECONDS
    has_reset = session.isin(session[resets])
    for _, session_resets in resets[has_reset].groupby(session[has_reset]):
        indices = session_resets.index
        recording[indices] = _number_recordings(start[indices], session_resets, rows["speaker"][indices])
    order = np.lexsort((start.fillna(-np.inf), recording, session))
    return rows.assign(recording=recording).iloc[order].reset_index(drop=True)


def _number_recordings(start: pd.Series, resets: pd.Series, speaker: pd.Series) -> pd.Series | int:
    """Number the parts between `resets`, or return 0 if the rows are merely sorted by another key."""
    parts = resets.cumsum()
    speakers_alternate = (speaker != speaker.shift()).sum() > 4 * (start.diff() < 0).sum()
    spans = start.groupby(parts).agg(["min", "max"]).sort_values("min")
    parts_overlap = (spans["min"] < spans["max"].cummax().shift()).any()
    return parts if speakers_alternate and parts_overlap else 0
