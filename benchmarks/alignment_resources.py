"""CPU time and peak memory of aligning one long recording. Used by the alignment benchmarks. Linux only."""

import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.io import wavfile
from turnlens.extract.align.aligner import align_recording
from turnlens.extract.align.audio import SAMPLE_RATE, read_audio
from turnlens.extract.align.types import Alignment, TranscriptLine
from turnlens.extract.align.word_matching import compute_line_times


class Interview(NamedTuple):
    samples: np.ndarray
    lines: list[TranscriptLine]
    edges: np.ndarray  # line x (start, end); NaN for a line that is not in the recording

    @property
    def duration(self) -> float:
        return len(self.samples) / SAMPLE_RATE


class Measurement(NamedTuple):
    edges: np.ndarray  # line x (start, end)
    fit: dict[str, float]
    cpu_rate: float  # CPU seconds per second of audio, including start-up and decoding
    peak_memory_gb: float


def concatenate_interviews(parts: list[Interview]) -> Interview:
    starts = np.cumsum([0, *(part.duration for part in parts[:-1])])
    return Interview(
        np.concatenate([part.samples for part in parts]),
        [line for part in parts for line in part.lines],
        np.concatenate([part.edges + start for part, start in zip(parts, starts, strict=True)]),
    )


def measure_resources(interview: Interview) -> Measurement:
    """Align `interview` from a wav file in a new process, so that the simulation's memory is not counted."""
    with tempfile.TemporaryDirectory() as directory, ProcessPoolExecutor(1, get_context("spawn")) as executor:
        path = Path(directory) / "interview.wav"
        wavfile.write(path, SAMPLE_RATE, interview.samples)
        alignment, cpu_seconds, peak_memory_gb = executor.submit(_align_file, path, interview.lines).result()
    edges = compute_line_times(alignment.words, interview.lines).edges
    return Measurement(edges, alignment.fit, cpu_seconds / interview.duration, peak_memory_gb)


def _align_file(path: Path, lines: list[TranscriptLine]) -> tuple[Alignment, float, float]:
    alignment = align_recording(read_audio(path), lines)
    peak_kib = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return alignment, time.process_time(), int(peak_kib) * 1024 / 1e9
