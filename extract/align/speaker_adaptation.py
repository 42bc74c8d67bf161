"""Speaker adaptation: vocal tract length normalization, then a feature-space linear transform (fMLLR)."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import softmax

from .acoustic_model import STREAM_COUNT, AcousticModel
from .features import CEPSTRUM_SIZE, UNWARPED_INDEX, WARP_FACTORS, AudioFeatures, stack_deltas

_WARP_SCORE_STRIDE = 6  # frames
_MAX_ADAPTATION_FRAMES = 6000
_PRIOR_FRAMES = 100  # the weight of the identity transform


class SpeakerFeatures(NamedTuple):
    """The whole recording's features under one speaker's transform."""

    frames: np.ndarray
    log_jacobian: float = 0.0  # makes likelihoods comparable between speakers
    speech_bonus: float = 0.0  # nats that words gain per speech frame, to offset mismatch with the model


def score_warp_factors(audio: AudioFeatures, model: AcousticModel) -> np.ndarray:
    """Compute the best monophone log likelihood by warp factor and frame. Inaudible frames score 0."""
    is_audible = audio.is_audible[::_WARP_SCORE_STRIDE]
    audible_indices = np.flatnonzero(is_audible)
    scores = np.zeros((len(WARP_FACTORS), len(is_audible)))
    for warp_index, cepstra in enumerate(audio.cepstra):
        frames = stack_deltas(cepstra)[::_WARP_SCORE_STRIDE]
        for offset in range(0, len(audible_indices), 50):
            block = audible_indices[offset : offset + 50]
            densities, log_scale = model.compute_densities(frames[block])
            scores[warp_index, block] = model.score_monophones(densities).max(axis=(1, 2)) + log_scale
    return scores.repeat(_WARP_SCORE_STRIDE, axis=1)[:, : len(audio.is_audible)]


def estimate_generic_speaker(audio: AudioFeatures, warp_scores: np.ndarray) -> SpeakerFeatures:
    """Warp each frame by the factor that scores best over the surrounding two seconds."""
    best_warps = uniform_filter1d(uniform_filter1d(warp_scores, 100), 100).argmax(axis=0)
    frames = stack_deltas(audio.cepstra[0])
    for warp_index in range(1, len(WARP_FACTORS)):
        frames[best_warps == warp_index] = stack_deltas(audio.cepstra[warp_index])[best_warps == warp_index]
    return SpeakerFeatures(frames)


def adapt_to_speaker(
    audio: AudioFeatures,
    warp_scores: np.ndarray,
    model: AcousticModel,
    frame_indices: np.ndarray,
    senones: np.ndarray,
) -> SpeakerFeatures:
    """Adapt the features to the speaker who produced `senones` at `frame_indices`."""
    warp_index = warp_scores[:, frame_indices].sum(axis=1).argmax() if len(frame_indices) else UNWARPED_INDEX
    frames = stack_deltas(audio.cepstra[warp_index])
    if len(frame_indices):
        stride = len(frame_indices) // _MAX_ADAPTATION_FRAMES + 1
        transform = _estimate_fmllr_transform(frames[frame_indices[::stride]], senones[::stride], model)
        frames = _append_bias_column(frames) @ transform.T.astype(np.float32)
    # The warp has no exact Jacobian, so the covariance's determinant approximates that of both steps.
    covariance = np.cov(frames[audio.is_audible].reshape(-1, STREAM_COUNT * CEPSTRUM_SIZE).T)
    return SpeakerFeatures(frames, np.linalg.slogdet(covariance + 1e-6 * np.eye(len(covariance)))[1] / 2)


def _append_bias_column(frames: np.ndarray) -> np.ndarray:
    """Append 1 to the cepstra and 0 to their deltas, in which an offset cancels."""
    bias = np.zeros((*frames.shape[:2], 1), frames.dtype)
    bias[:, 0] = 1
    return np.concatenate([frames, bias], axis=2)


def _estimate_fmllr_transform(frames: np.ndarray, senones: np.ndarray, model: AcousticModel) -> np.ndarray:
    """Estimate one affine transform for all three streams, by expectation maximization."""
    extended = _append_bias_column(frames).reshape(-1, CEPSTRUM_SIZE + 1).astype(float)
    identity = np.eye(CEPSTRUM_SIZE, CEPSTRUM_SIZE + 1)
    transform = identity.copy()
    for _ in range(4):
        transformed = (extended @ transform.T).reshape(frames.shape)
        precisions, scaled_means = _compute_posterior_statistics(transformed, senones, model)
        inverses, linear = [], scaled_means.T @ extended
        for row in range(CEPSTRUM_SIZE):
            quadratic = (extended.T * precisions[:, row]) @ extended
            prior = np.diag(np.diag(quadratic) * _PRIOR_FRAMES / len(frames) + 1e-6)
            inverses.append(np.linalg.inv(quadratic + prior))
            linear[row] += prior @ identity[row]
        for row in list(range(CEPSTRUM_SIZE)) * 5:
            # Given the other rows, the optimal weight of the cofactors is the root of a quadratic.
            cofactors = np.append(np.linalg.inv(transform[:, :CEPSTRUM_SIZE])[:, row], 0)
            a, b = cofactors @ inverses[row] @ cofactors, cofactors @ inverses[row] @ linear[row]
            weight = (np.sqrt(b * b + 4 * a * len(extended)) - b) / (2 * a)
            transform[row] = inverses[row] @ (weight * cofactors + linear[row])
    return transform


def _compute_posterior_statistics(
    frames: np.ndarray, senones: np.ndarray, model: AcousticModel
) -> tuple[np.ndarray, np.ndarray]:
    """Compute the posterior expectation of precision, and of precision times mean, by frame and stream."""
    precisions, scaled_means = np.empty_like(frames), np.empty_like(frames)
    for phone, rows, log_terms in model.iter_mixture_terms(frames, senones):
        posteriors = softmax(log_terms, axis=2)
        precisions[rows] = (posteriors @ model.precisions[phone]).swapaxes(0, 1)
        scaled_means[rows] = (posteriors @ (model.precisions[phone] * model.means[phone])).swapaxes(0, 1)
    return precisions.reshape(-1, CEPSTRUM_SIZE), scaled_means.reshape(-1, CEPSTRUM_SIZE)
