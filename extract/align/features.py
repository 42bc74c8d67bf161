"""The acoustic front end: mel cepstra and frame levels, at one frame per 10 ms."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct, rfft

from .audio import SAMPLE_RATE
from .noise import detect_muted_frames, estimate_gain_envelope, estimate_noise_floor, subtract_noise

FRAMES_PER_SECOND = 100
CEPSTRUM_SIZE = 13
AUDIBLE_SNR_DB = 5
# Vocal tract length normalization: the ratio of a speaker's formants to an average adult's.
WARP_FACTORS = (0.9, 1.0, 1.1, 1.2, 1.3, 1.4)
UNWARPED_INDEX = WARP_FACTORS.index(1.0)

# From the acoustic model's feat.params.
_WINDOW_LENGTH, _FFT_LENGTH, _MEL_BAND_COUNT, _LIFTER_LENGTH = 410, 512, 25, 22
_MIN_FREQUENCY_HZ, _MAX_FREQUENCY_HZ = 130, 6800
_HOP_LENGTH = SAMPLE_RATE // FRAMES_PER_SECOND


@dataclass(frozen=True)
class AudioFeatures:
    cepstra: np.ndarray  # warp factor x frame x coefficient
    snr_db: np.ndarray  # by frame, averaged over the mel bands
    level_db: np.ndarray  # by frame
    is_muted: np.ndarray  # by frame

    @property
    def speech_probability(self) -> np.ndarray:
        """A ramp on `snr_db`, from 0 at the noise floor to 1."""
        return np.clip((self.snr_db - 2) / 4, 0, 1)

    @property
    def is_audible(self) -> np.ndarray:
        return self.snr_db > AUDIBLE_SNR_DB


def compute_audio_features(samples: np.ndarray) -> AudioFeatures:
    """Compute denoised cepstra for every warp factor, and each frame's levels."""
    energies = _compute_band_energies(samples)
    unwarped = energies[UNWARPED_INDEX]
    frames = samples[: len(unwarped) * _HOP_LENGTH].reshape(-1, _HOP_LENGTH)
    power = np.einsum("ij,ij->i", frames, frames, dtype=float) / _HOP_LENGTH - frames.mean(axis=1) ** 2
    is_muted = detect_muted_frames(power)
    band_snr = unwarped / estimate_noise_floor(unwarped, is_muted)
    gain = estimate_gain_envelope(band_snr)
    snr_db = 10 * np.log10((band_snr / gain).mean(axis=1))
    is_speech = snr_db >= min(5, np.percentile(snr_db, 90))
    lifter = 1 + _LIFTER_LENGTH / 2 * np.sin(np.pi * np.arange(CEPSTRUM_SIZE) / _LIFTER_LENGTH)
    cepstra = np.empty((*energies.shape[:2], CEPSTRUM_SIZE), np.float32)
    for warp_index, bands in enumerate(energies):
        denoised = subtract_noise(bands, gain * estimate_noise_floor(bands, is_muted))
        cepstra[warp_index] = np.asarray(dct(np.log(denoised), norm="ortho"))[:, :CEPSTRUM_SIZE] * lifter
        # Mean normalization uses speech frames only, so that it does not depend on the amount of silence.
        cepstra[warp_index] -= cepstra[warp_index, is_speech].mean(axis=0, dtype=float)
    return AudioFeatures(cepstra, snr_db, 10 * np.log10(power + 1e-3), is_muted)


def stack_deltas(cepstra: np.ndarray) -> np.ndarray:
    """Stack the cepstra with their first and second differences, as frame x stream x coefficient."""
    padded = np.pad(cepstra, ((3, 3), (0, 0)), mode="edge")
    deltas = padded[5:-1] - padded[1:-5]
    second_deltas = (padded[6:] - padded[2:-4]) - (padded[4:-2] - padded[:-6])
    return np.stack([cepstra, deltas, second_deltas], axis=1)


def _compute_band_energies(samples: np.ndarray) -> np.ndarray:
    """Compute warp factor x frame x mel band energies. Frame t is centered at (t + 0.5) * 10 ms."""
    margin = (_WINDOW_LENGTH - _HOP_LENGTH) // 2
    windows = sliding_window_view(np.pad(samples, (margin + 1, margin)), _WINDOW_LENGTH + 1)[::_HOP_LENGTH]
    filters = np.stack([_build_mel_filters(warp_factor) for warp_factor in WARP_FACTORS])
    taper = np.hamming(_WINDOW_LENGTH).astype(np.float32)
    energies = np.empty((len(WARP_FACTORS), len(windows), _MEL_BAND_COUNT), np.float32)
    for offset in range(0, len(windows), 2000):
        block = windows[offset : offset + 2000].astype(np.float32)
        spectrum = np.asarray(rfft((block[:, 1:] - 0.97 * block[:, :-1]) * taper, _FFT_LENGTH))
        energies[:, offset : offset + 2000] = np.abs(spectrum) ** 2 @ filters
    # The floor bounds the logarithm in muted frames and in the empty bands of telephone audio.
    energies += 1e-5 * np.percentile(energies[UNWARPED_INDEX].mean(axis=1), 95) + 1e-3
    return energies


def _build_mel_filters(warp_factor: float) -> np.ndarray:
    mels = np.linspace(
        np.log1p(_MIN_FREQUENCY_HZ / 700), np.log1p(_MAX_FREQUENCY_HZ / 700), _MEL_BAND_COUNT + 2
    )
    nyquist = SAMPLE_RATE / 2
    knee = 0.85 * nyquist / max(warp_factor, 1)
    edges = np.interp(700 * np.expm1(mels), [0, knee, nyquist], [0, knee * warp_factor, nyquist])
    frequencies = np.fft.rfftfreq(_FFT_LENGTH, 1 / SAMPLE_RATE)
    filters = np.stack(
        [np.interp(frequencies, band, [0, 1, 0]) for band in sliding_window_view(edges, 3)], axis=1
    )
    return (filters / filters.sum(axis=0)).astype(np.float32)
