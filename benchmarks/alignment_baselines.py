"""Two baseline aligners: wav2vec2 with CTC, and pocketsphinx. Used by the alignment benchmarks.

Run as a script, under an interpreter with torch and transformers, it saves wav2vec2's output for a recording.
"""

import subprocess
import sys
import tempfile
import time
import wave
from pathlib import Path

import numpy as np

_LETTERS = "|ETAONIHSRDLUMWCFGYPBVK'XJQZ"  # wav2vec2's outputs from the fifth on; the first is the blank
_FILLER_COST, _SKIP_COST_PER_LETTER = 1.0, 3.0  # nats: per frame between turns; per letter of a skipped turn


def save_wav2vec2(recording: Path, output: Path) -> float:
    """Save log probabilities at 50 frames per second, and return the CPU seconds of the network alone."""
    import torch
    import transformers

    torch.set_num_threads(1)
    model = transformers.Wav2Vec2ForCTC.from_pretrained("facebook/wav2vec2-base-960h").eval()
    with wave.open(str(recording)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16)
    samples = torch.from_numpy(np.pad(samples / samples.std(), (0, 480)).astype(np.float32))
    start_time = time.process_time()
    with torch.inference_mode():
        chunks = [
            samples[None, offset : offset + 160_080] for offset in range(0, len(samples) - 480, 160_000)
        ]
        log_probs = torch.cat([model(chunk).logits[0].log_softmax(-1) for chunk in chunks])
    np.save(output, log_probs.numpy())
    return time.process_time() - start_time


def run_wav2vec2(torch_python: str, recordings: list[np.ndarray]) -> tuple[list[np.ndarray], float]:
    """Run `save_wav2vec2` under `torch_python`. Return each recording's output, and the total CPU seconds."""
    from scipy.io import wavfile
    from turnlens.extract.align.audio import SAMPLE_RATE

    starts = np.cumsum([len(samples) / SAMPLE_RATE for samples in recordings[:-1]])
    with tempfile.TemporaryDirectory() as directory:
        path, output = Path(directory) / "recordings.wav", Path(directory) / "log_probs.npy"
        wavfile.write(path, SAMPLE_RATE, np.concatenate(recordings))
        cpu_seconds = float(subprocess.check_output([torch_python, __file__, path, output]))
        return np.split(np.load(output), np.round(starts * 50).astype(int)), cpu_seconds


def refine_baseline_edges(edges: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """Apply the edge refinement of turnlens to `edges`, so that only the search differs."""
    from turnlens.extract.align.edge_refinement import refine_edges
    from turnlens.extract.align.features import compute_audio_features

    audio, is_aligned = compute_audio_features(samples), ~np.isnan(edges[:, 0])
    frames = np.minimum(np.round(edges[is_aligned] * 100).astype(int), len(audio.level_db))
    windows = zip([0, *frames[:-1, 1]], [*frames[1:, 0], len(audio.level_db)], strict=True)
    refined = edges.copy()
    for turn, turn_frames, window in zip(np.flatnonzero(is_aligned), frames, windows, strict=False):
        refined[turn] = refine_edges(turn_frames[None], *window, audio)[0] / 100
    return refined


def align_with_wav2vec2(log_probs: np.ndarray, turns: list[list[str]]) -> np.ndarray:
    """Align by CTC, with a filler state between turns and optional turns."""
    labels, gaps = [], []
    for words in turns:
        gaps.append(len(labels))
        letters = [
            4 + _LETTERS.index(letter) for letter in "|".join(words).upper() if letter in _LETTERS
        ] or [4]
        labels += [-1, *np.column_stack([letters, np.zeros_like(letters)]).ravel()[:-1]]
    labels, gaps = np.array([*labels, -1]), np.array([*gaps, len(labels)])
    scores = np.column_stack([log_probs, np.maximum(log_probs[:, 0], log_probs.max(axis=1) - _FILLER_COST)])
    blank_skip_scores = np.where(
        (labels > 0) & (labels != np.roll(labels, 2)) & (np.roll(labels, 1) == 0), 0, -np.inf
    )
    candidates, choices = (
        np.full((4, len(labels)), -np.inf),
        np.empty((len(log_probs), len(labels)), np.int8),
    )
    candidates[0, 0] = 0
    for step, frame in enumerate(scores):
        choices[step], totals = (
            candidates.argmax(axis=0),
            candidates.max(axis=0) + frame[labels],
        )
        candidates[0], candidates[1, 1:], candidates[2, 2:] = (
            totals,
            totals[:-1],
            totals[:-2] + blank_skip_scores[2:],
        )
        candidates[3, gaps[1:]] = totals[gaps[:-1]] - _SKIP_COST_PER_LETTER * np.diff(gaps) / 2
    edges, state = np.full((len(turns), 2), np.nan), len(labels) - 1
    for step in range(len(log_probs) - 1, -1, -1):
        turn = np.searchsorted(gaps, state) - 1
        if labels[state] > 0:
            edges[turn] = step / 50, np.fmax(edges[turn, 1], (step + 1) / 50)
        state = gaps[turn] if choices[step, state] == 3 else state - int(choices[step, state])
    return edges


def align_with_pocketsphinx(samples: np.ndarray, turns: list[list[str]]) -> np.ndarray:
    """Run pocketsphinx's forced alignment, with wide beams and the pronunciations of turnlens."""
    from pocketsphinx import Decoder
    from turnlens.extract.align.pronunciation import get_pronunciation

    decoder = Decoder(lm=None, beam=1e-120, wbeam=1e-100, pbeam=1e-120, bestpath=False, loglevel="FATAL")
    names = {f"w{turn}_{i}": word for turn, words in enumerate(turns) for i, word in enumerate(words)}
    for name, word in names.items():
        decoder.add_word(name, " ".join(get_pronunciation(word)), False)
    decoder.set_align_text(" ".join(names))
    decoder.start_utt()
    decoder.process_raw(samples.tobytes(), full_utt=True)
    decoder.end_utt()
    edges = np.full((len(turns), 2), np.nan)
    for segment in decoder.seg() or []:
        if segment.word in names:
            turn = int(segment.word[1:].split("_")[0])
            edges[turn] = np.fmin(edges[turn, 0], segment.start_frame / 100), (segment.end_frame + 1) / 100
    return edges


if __name__ == "__main__":
    print(save_wav2vec2(Path(sys.argv[1]), Path(sys.argv[2])))
