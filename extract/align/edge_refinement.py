"""Energy-based refinement of a sentence's onset and offset.

The acoustic model's outer boundaries depend on the noise level. Without refinement, a quiet speaker or a
noisy room would give longer latencies.
"""

import numpy as np

from .features import AUDIBLE_SNR_DB, AudioFeatures
from .segmentation import MIN_PAUSE_FRAMES

_DYNAMIC_RANGE_DB = 35  # an edge is where the level crosses this far below the sentence's peak
_LOUD_RANGE_DB = 20  # sound this close to the peak is speech; fainter sound may be breath or background
_MAX_EXTENSION_FRAMES, _MAX_TRIM_FRAMES = 100, 15
_MAX_FAINT_FRAMES = 15  # the longest decay; faint sound that lasts longer is not part of the sentence
_ATTACK_FRAMES_PER_DB, _DECAY_FRAMES_PER_DB = 0.05, 0.5  # extrapolate the part of an edge that noise masks


def refine_edges(word_frames: np.ndarray, earliest: int, latest: int, audio: AudioFeatures) -> np.ndarray:
    """Move the outer bounds of `word_frames` (word x (start, end)) within frames `earliest` to `latest`."""
    start, end = word_frames[0, 0], word_frames[-1, 1]
    peak_db = audio.level_db[start:end].max()
    threshold_db = peak_db - _DYNAMIC_RANGE_DB
    level_db, snr_db = audio.level_db[earliest:latest], audio.snr_db[earliest:latest]
    is_active = (level_db > threshold_db) & (snr_db > 2.5)
    is_loud = (level_db > peak_db - _LOUD_RANGE_DB) & (snr_db > AUDIBLE_SNR_DB)
    context = slice(max(start - 500, 0), end + 500)
    levels_db = audio.level_db[context][~audio.is_muted[context]]
    masked_db = (
        np.clip(np.percentile(levels_db, 5) - threshold_db, 0, _DYNAMIC_RANGE_DB) if len(levels_db) else 0
    )
    refined = word_frames.copy()
    attack_frames, decay_frames = masked_db * _ATTACK_FRAMES_PER_DB, masked_db * _DECAY_FRAMES_PER_DB
    onset = latest - _find_speech_offset(is_active[::-1], is_loud[::-1], latest - start, attack_frames)
    refined[0, 0] = min(onset, word_frames[0].sum() // 2)
    offset = earliest + _find_speech_offset(is_active, is_loud, end - earliest, decay_frames)
    refined[-1, 1] = max(offset, word_frames[-1].sum() // 2 + 1)
    return refined


def _find_speech_offset(is_active: np.ndarray, is_loud: np.ndarray, end: int, masked_frames: float) -> int:
    """Find the first pause near `end` and add `masked_frames`. Return `end` if there is no pause.

    If over `_MAX_FAINT_FRAMES` of faint sound precede the pause, return the end of the loud sound instead.
    """
    search_start = max(end - _MAX_TRIM_FRAMES, 0)
    active = np.flatnonzero(is_active[search_start:end])
    edge = search_start + (active[-1] + 1 if len(active) else 0)
    loud_end = end
    while (active := np.flatnonzero(is_active[edge : edge + MIN_PAUSE_FRAMES + round(masked_frames)])).size:
        if (loud := np.flatnonzero(is_loud[edge : edge + active[-1] + 1])).size:
            loud_end = max(loud_end, edge + loud[-1] + 1)
        edge += active[-1] + 1
        if edge > loud_end + _MAX_FAINT_FRAMES:
            return loud_end
        if edge > end + _MAX_EXTENSION_FRAMES or edge == len(is_active):
            return end
    return min(edge + round(masked_frames), len(is_active))
