"""Bounds on each utterance's start time, from time stamps or phase boundaries."""

import numpy as np
import pandas as pd

from ..words import normalize_name
from .types import TranscriptLine

_ANCHOR_TOLERANCE_SECONDS = 3.0


def build_anchored_lines(
    utterances: pd.DataFrame, boundaries: pd.DataFrame | None = None
) -> list[TranscriptLine]:
    """Build one session's lines. Its phase `boundaries` are used only if it has no time stamps."""
    stamps = utterances["start"]
    if stamps.notna().any():
        # A stamp may cover several utterances, so it is an exact start only for an utterance with an end.
        next_stamp = stamps.where(stamps != stamps.ffill().shift()).shift(-1).bfill()
        earliest, latest = stamps.ffill(), stamps.where(utterances["end"].notna()).fillna(next_stamp)
    else:
        earliest, latest = _get_phase_spans(utterances["phase"], boundaries)
    earliest = (earliest - _ANCHOR_TOLERANCE_SECONDS).clip(lower=0).fillna(0)
    latest = (latest + _ANCHOR_TOLERANCE_SECONDS).fillna(np.inf)
    return list(map(TranscriptLine, utterances["role"], utterances["text"], earliest, latest, strict=True))


def _get_phase_spans(phases: pd.Series, boundaries: pd.DataFrame | None) -> tuple[pd.Series, pd.Series]:
    if boundaries is None or boundaries.empty:
        unknown = pd.Series(np.nan, index=phases.index)
        return unknown, unknown
    ordered = boundaries.sort_values("start")
    ordered = ordered.assign(end=ordered["end"].fillna(ordered["start"].shift(-1)).fillna(np.inf))
    spans, names = ordered.groupby(ordered["phase"].map(normalize_name)), phases.map(normalize_name)
    return names.map(spans["start"].min()).astype(float), names.map(spans["end"].max()).astype(float)
