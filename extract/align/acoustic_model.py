"""CMU Sphinx's US English acoustic model, read from the pocketsphinx package.

Each phone has three states. A context-dependent state (a senone) is a mixture of its phone's 128 Gaussians in
each of three feature streams. The pocketsphinx decoder is not used: it cannot skip an unrecorded line or
adapt to a speaker, and it does not terminate on long recordings.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pocketsphinx
from scipy.special import logsumexp

from .features import CEPSTRUM_SIZE

MODEL_DIRECTORY = Path(pocketsphinx.__file__).parent / "model" / "en-us"
STREAM_COUNT, GAUSSIAN_COUNT, STATES_PER_PHONE = 3, 128, 3


@dataclass(frozen=True)
class AcousticModel:
    phone_ids: dict[str, int]
    triphones: np.ndarray  # position in word x phone x left x right -> row of `sequences`, or -1
    sequences: np.ndarray  # row x state -> senone; the first rows are the monophones
    senone_phones: np.ndarray  # senone -> phone id
    weights: np.ndarray  # senone x stream x Gaussian
    means: np.ndarray  # phone x stream x Gaussian x coefficient
    precisions: np.ndarray  # phone x stream x Gaussian x coefficient
    quadratic_terms: np.ndarray  # stream x (x², x, 1) x Gaussian of any phone

    def get_senones(self, phone: str, left: str, right: str, is_first: bool, is_last: bool) -> np.ndarray:
        """Get a triphone's senones, backing off to other word positions and then to the monophone."""
        rows = self.triphones[:, self.phone_ids[phone], self.phone_ids[left], self.phone_ids[right]]
        candidates = [rows[is_first + 2 * is_last], *rows, self.phone_ids[phone]]
        return self.sequences[next(row for row in candidates if row >= 0)]

    def compute_log_densities(self, frames: np.ndarray, phone: int | None = None) -> np.ndarray:
        """Compute stream x frame x Gaussian log densities, for the Gaussians of `phone` or of all phones."""
        x = frames.swapaxes(0, 1)
        columns = (
            slice(None) if phone is None else slice(phone * GAUSSIAN_COUNT, (phone + 1) * GAUSSIAN_COUNT)
        )
        return (
            np.concatenate([x * x, x, np.ones_like(x[..., :1])], axis=2) @ self.quadratic_terms[..., columns]
        )

    def iter_mixture_terms(
        self, frames: np.ndarray, senones: np.ndarray
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Yield each phone, the indices of its frames, and their senones' weighted log densities."""
        for phone in np.unique(self.senone_phones[senones]):
            rows = np.flatnonzero(self.senone_phones[senones] == phone)
            log_weights = np.log(self.weights[senones[rows]]).swapaxes(0, 1)
            yield phone, rows, self.compute_log_densities(frames[rows], phone) + log_weights

    def score_frames(self, frames: np.ndarray, senones: np.ndarray) -> np.ndarray:
        """Compute each frame's log likelihood under the corresponding element of `senones`."""
        scores = np.empty(len(frames))
        for _, rows, log_terms in self.iter_mixture_terms(frames, senones):
            scores[rows] = np.sum(logsumexp(log_terms, axis=2), axis=0)
        return scores

    def compute_densities(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Compute scaled stream x frame x phone x Gaussian densities, and each frame's log scale."""
        densities = self.compute_log_densities(frames)
        peak = densities.max(axis=2, keepdims=True)
        densities -= peak
        np.exp(np.maximum(densities, -40, out=densities), out=densities)
        return densities.reshape(STREAM_COUNT, len(frames), -1, GAUSSIAN_COUNT), peak.sum(
            axis=(0, 2), dtype=float
        )

    def score_monophones(self, densities: np.ndarray) -> np.ndarray:
        """Compute context-independent frame x phone x state log likelihoods."""
        weights = self.weights[self.sequences[: len(self.phone_ids)]].transpose(2, 0, 3, 1)
        mixtures = densities.transpose(0, 2, 1, 3) @ np.ascontiguousarray(weights)
        return np.log(mixtures).sum(axis=0, dtype=float).transpose(1, 0, 2)


@cache
def load_acoustic_model() -> AcousticModel:
    """Read the model files, once per process."""
    directory = MODEL_DIRECTORY / "en-us"
    phone_ids, triphones, sequences, senone_phones = _read_definition(directory / "mdef")
    means = _read_gaussians(directory / "means", len(phone_ids))
    precisions = 1 / np.maximum(_read_gaussians(directory / "variances", len(phone_ids)), 1e-4)
    constant = (np.log(precisions / (2 * np.pi)) - means**2 * precisions).sum(axis=3, keepdims=True) / 2
    # Disable the Gaussians that collapsed onto digital silence in training: near it they dominate all others.
    constant[precisions.max(axis=3) > 1e3] = -1e9
    terms = np.concatenate([-precisions / 2, means * precisions, constant], axis=3)
    terms = np.ascontiguousarray(terms.transpose(1, 3, 0, 2).reshape(STREAM_COUNT, 2 * CEPSTRUM_SIZE + 1, -1))
    weights = _read_weights(directory / "sendump", len(senone_phones))
    return AcousticModel(phone_ids, triphones, sequences, senone_phones, weights, means, precisions, terms)


def _read_definition(path: Path) -> tuple[dict[str, int], np.ndarray, np.ndarray, np.ndarray]:
    """Parse a binary mdef file, whose header documents its layout."""
    data = path.read_bytes()
    offset = 12 + int.from_bytes(data[8:12], "little")
    counts = np.frombuffer(data, "<i4", 10, offset)
    phone_count, entry_count, senone_count, sequence_count, node_count = counts[[0, 1, 4, 6, 8]]
    names = data[offset + 40 :].split(b"\0", phone_count)[:phone_count]
    offset += 40 + sum(len(name) + 1 for name in names)
    offset += -offset % 4 + 8 * node_count
    entries = np.frombuffer(
        data, [("sequence", "<i4"), ("_", "<i4"), ("context", "u1", 4)], entry_count, offset
    )
    sequences = np.frombuffer(data, "<u2", STATES_PER_PHONE * sequence_count, offset + entries.nbytes + 4)
    sequences = sequences.reshape(-1, STATES_PER_PHONE)[entries["sequence"]].astype(np.int32)
    contexts = entries["context"][phone_count:]
    triphones = np.full((4, phone_count, phone_count, phone_count), -1, np.int32)
    triphones[tuple(contexts.T)] = np.arange(phone_count, entry_count)
    senone_phones = np.zeros(senone_count, np.int32)
    senone_phones[sequences] = np.concatenate([np.arange(phone_count), contexts[:, 1]])[:, None]
    return {name.decode(): index for index, name in enumerate(names)}, triphones, sequences, senone_phones


def _read_gaussians(path: Path, phone_count: int) -> np.ndarray:
    """Read the float32 values between the header and the four-byte checksum."""
    byte_count = 4 * phone_count * STREAM_COUNT * GAUSSIAN_COUNT * CEPSTRUM_SIZE
    values = np.frombuffer(path.read_bytes()[-4 - byte_count : -4], "<f4")
    return values.reshape(phone_count, STREAM_COUNT, GAUSSIAN_COUNT, CEPSTRUM_SIZE)


def _read_weights(path: Path, senone_count: int) -> np.ndarray:
    """Read the mixture weights that end the file, one byte each: -log(weight) in base 1.0001, over 1024."""
    codes = np.frombuffer(path.read_bytes()[-STREAM_COUNT * GAUSSIAN_COUNT * senone_count :], np.uint8)
    weights = 1.0001 ** (-1024.0 * codes.reshape(STREAM_COUNT, GAUSSIAN_COUNT, senone_count))
    return np.ascontiguousarray((weights / weights.sum(axis=1, keepdims=True)).transpose(2, 0, 1), np.float32)
