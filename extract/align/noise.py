"""Estimation of background noise, muting and automatic gain. `bands` is frame x mel band energy."""

import numpy as np
from scipy.ndimage import distance_transform_edt, maximum_filter1d, minimum_filter1d, uniform_filter1d

_MUTED_THRESHOLD_DB = 65  # below the 99th percentile of power, which is under any room's noise floor
_FADE_FRAMES = 8  # the longest fade of a noise gate
_SMOOTHING_FRAMES, _NOISE_WINDOW_FRAMES = 25, 1500
_MAX_BAND_DEVIATION_DB = 2.5  # a level rise that varies more across the bands is speech


def detect_muted_frames(power: np.ndarray) -> np.ndarray:
    """Mark the frames in or adjacent to digital silence, such as a redacted name or a closed noise gate."""
    threshold = np.percentile(power, 99) * 10 ** (-_MUTED_THRESHOLD_DB / 10)
    return maximum_filter1d(power <= threshold, 2 * _FADE_FRAMES + 1)


def estimate_noise_floor(bands: np.ndarray, is_muted: np.ndarray) -> np.ndarray:
    """Estimate each band's noise as its smoothed minimum in a sliding window."""
    # Muted frames take the nearest unmuted values. Otherwise all noise would be classified as speech.
    if is_muted.any() and not is_muted.all():
        nearest = np.asarray(distance_transform_edt(is_muted, return_distances=False, return_indices=True))[0]
        bands = np.where(is_muted[:, None], uniform_filter1d(bands, _FADE_FRAMES + 1, axis=0)[nearest], bands)
    minimum = minimum_filter1d(
        uniform_filter1d(bands, _SMOOTHING_FRAMES, axis=0), _NOISE_WINDOW_FRAMES, axis=0
    )
    return 1.4 * np.maximum(minimum, bands.min(axis=0))


def estimate_gain_envelope(band_snr: np.ndarray) -> np.ndarray:
    """Estimate the frame x 1 automatic gain, which unlike speech raises all bands equally."""
    rise_db = 10 * np.log10(uniform_filter1d(band_snr, 9, axis=0, output=float))
    mean_db = rise_db.mean(axis=1)
    uniform_rise_db = np.where(
        rise_db.std(axis=1) > np.minimum(_MAX_BAND_DEVIATION_DB, mean_db / 2), 0, mean_db
    )
    # Erosion removes transients. Dilation covers the frames whose average already includes speech.
    gain_db = maximum_filter1d(minimum_filter1d(uniform_rise_db, 5), 15)
    return (10 ** (gain_db[:, None] / 10)).astype(np.float32)


def subtract_noise(bands: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Apply spectral subtraction, with the gain smoothed over frames and bands."""
    gain = 1 - 1.3 * noise / np.maximum(uniform_filter1d(bands, 3, axis=0), bands.min())
    return bands * uniform_filter1d(np.maximum(gain, 0.01), 5, axis=1)
