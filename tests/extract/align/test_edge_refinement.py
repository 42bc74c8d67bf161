"""Edge refinement on frame levels that are set directly."""

import numpy as np
import pytest

pytest.importorskip("pocketsphinx")

from turnlens.extract.align.edge_refinement import refine_edges
from turnlens.extract.align.features import AudioFeatures

FRAME_COUNT, START, END = 600, 250, 350
NOISE_DB, FAINT_DB, LOUD_DB = -60, -30, -10  # relative to the sentence's peak


def measure_extension(side, runs):
    """Measure the outward move of the edge on `side`, if `runs` of (frame count, dB) adjoin it."""
    level_db = np.full(FRAME_COUNT, NOISE_DB, float)
    level_db[START:END] = 0
    adjacent_db = np.concatenate([np.full(*run) for run in runs])
    level_db[END : END + len(adjacent_db)] = adjacent_db
    if side == "start":
        level_db = level_db[::-1]
    audio = AudioFeatures(np.empty(0), level_db - NOISE_DB, level_db, np.zeros(FRAME_COUNT, bool))
    start, end = refine_edges(np.array([[START, END]]), 0, FRAME_COUNT, audio)[0]
    return START - start if side == "start" else end - END


@pytest.mark.parametrize("side", ["start", "end"])
@pytest.mark.parametrize(
    ("runs", "expected_frames"),
    [
        pytest.param([(10, FAINT_DB)], 10, id="short decay is included"),
        pytest.param([(40, FAINT_DB)], 0, id="breath is excluded"),
        pytest.param([(70, LOUD_DB)], 70, id="undecoded syllables are included"),
        pytest.param([(20, LOUD_DB), (20, FAINT_DB)], 20, id="breath after a syllable is excluded"),
        pytest.param([(150, LOUD_DB)], 0, id="continuous speech is excluded"),
        pytest.param([(20, NOISE_DB), (30, LOUD_DB)], 0, id="speech after a pause is excluded"),
    ],
)
def test_edge_extends_over_adjacent_speech_only(side, runs, expected_frames):
    assert measure_extension(side, runs) == expected_frames
