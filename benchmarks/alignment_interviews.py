"""Simulated recordings of interviews, whose turn edges are known. Used by alignment.py."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from alignment_resources import Interview
from alignment_voices import memory, synthesize_speech
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.signal import fftconvolve, resample_poly
from turnlens.extract.align.audio import SAMPLE_RATE
from turnlens.extract.align.types import TranscriptLine
from turnlens.extract.readers import read_transcripts
from turnlens.extract.speakers import assign_roles
from turnlens.extract.turns import build_turns

_TURN_COUNT, _UNTRANSCRIBED_LINE_COUNT = 60, 20
_SPEAKERS = {
    "enni": {"adult": ["EXA"], "child": ["CHI"]},
    "primock57": {"adult": ["doctor"], "child": ["patient"]},
    "maptask": {"adult": ["giver"], "child": ["follower"]},
}


class InterviewSpec(NamedTuple):
    """One interview: a chunk of 60 turns of a corpus, and its two voices."""

    corpus: str
    chunk_index: int
    adult: str
    child: str


DEVELOPMENT = [
    InterviewSpec("primock57", 0, "piper:en_US/john/medium", "piper:en_US/ljspeech/medium"),
    InterviewSpec("enni", 1, "piper:en_GB/cori/high", "piper:en_US/kristin/medium"),
    InterviewSpec("enni", 51, "piper:en_US/bryce/medium", "piper:en_US/norman/medium"),
    InterviewSpec("enni", 70, "kokoro:af_alloy", "kokoro:af_sky"),
    InterviewSpec("enni", 72, "kokoro:am_adam", "kokoro:af_jessica"),
    InterviewSpec("enni", 3, "kokoro:bf_alice", "kokoro:am_liam"),
    InterviewSpec("maptask", 0, "kokoro:bm_daniel", "kokoro:am_eric"),
    InterviewSpec("primock57", 2, "kokoro:af_nova", "kokoro:bf_lily"),
    InterviewSpec("enni", 80, "flite:rms", "flite:slt"),
    InterviewSpec("primock57", 60, "flite:awb", "flite:kal16"),
]
# Never tune a constant on these. A spec that was used for tuning moves to DEVELOPMENT.
HELD_OUT = [
    InterviewSpec("enni", 20, "kokoro:af_aoede", "kokoro:af_bella"),
    InterviewSpec("enni", 30, "kokoro:am_michael", "kokoro:af_heart"),
    InterviewSpec("enni", 40, "kokoro:bf_emma", "kokoro:am_puck"),
    InterviewSpec("enni", 60, "kokoro:am_onyx", "kokoro:af_river"),
    InterviewSpec("primock57", 20, "kokoro:bm_george", "kokoro:af_sarah"),
    InterviewSpec("primock57", 40, "kokoro:af_kore", "kokoro:am_echo"),
    InterviewSpec("maptask", 50, "kokoro:am_fenrir", "kokoro:bm_fable"),
    InterviewSpec("maptask", 100, "kokoro:bm_lewis", "kokoro:bf_isabella"),
]


@dataclass(frozen=True)
class Condition:
    snr: float = 45  # dB of speech over pink noise
    untranscribed: bool = False  # with long silences, and turns that were transcribed but not recorded
    child_pitch_ratio: float = 1.0  # the child's pitch and resonances
    echo: bool = False
    overlap: bool = False
    latched: bool = False  # with turns that follow at once
    redacted: bool = False  # with words muted, as names are
    gated: bool = False  # with pauses muted, as by a video call
    automatic_gain: bool = False  # with the gain turned up in pauses, as by a camcorder


CONDITIONS = {
    "clean": Condition(),
    "noisy (10 dB)": Condition(snr=10),
    "clean, untranscribed": Condition(untranscribed=True),
    "noisy, untranscribed": Condition(snr=10, untranscribed=True),
    "high quiet voice (20 dB)": Condition(snr=20, child_pitch_ratio=1.3),
    "echoing room (20 dB)": Condition(snr=20, echo=True),
    "overlap": Condition(overlap=True),
    "very noisy (0 dB)": Condition(snr=0),
    "no pause (20 dB)": Condition(snr=20, latched=True),
    "names blanked (20 dB)": Condition(snr=20, redacted=True),
    "noise gate (20 dB)": Condition(snr=20, gated=True),
    "automatic gain (20 dB)": Condition(snr=20, automatic_gain=True),
}


@memory.cache
def _load_dialogue(corpora: Path, corpus: str) -> list[TranscriptLine]:
    """Load real dialogue, truncated to 20 words per turn so that the audio has many turn edges."""
    utterances, _ = read_transcripts(corpora / corpus / "transcripts", jobs=1)
    utterances, _ = assign_roles(utterances, _SPEAKERS[corpus])
    table = build_turns(utterances).dropna(subset="exchange")
    return [
        TranscriptLine(role, " ".join(text.split()[:20])) for role, text in table[["role", "text"]].to_numpy()
    ]


def select_lines(spec: InterviewSpec, corpora: Path) -> tuple[list[TranscriptLine], list[TranscriptLine]]:
    """Select the transcript, and the following turns as a source of untranscribed speech."""
    lines = _load_dialogue(corpora, spec.corpus)[spec.chunk_index * _TURN_COUNT :]
    return lines[:_TURN_COUNT], lines[_TURN_COUNT : _TURN_COUNT + _UNTRANSCRIBED_LINE_COUNT]


def _find_reference_edges(clip: np.ndarray) -> np.ndarray:
    """Find the times of the first and last 10 ms frame within 35 dB of the clip's peak."""
    power = (clip[: len(clip) // 160 * 160].reshape(-1, 160) ** 2).mean(axis=1)
    is_loud = np.flatnonzero(power > power.max() * 10**-3.5)
    return np.array([is_loud[0], is_loud[-1] + 1]) / 100


def simulate_interview(spec: InterviewSpec, corpora: Path, condition: Condition, seed: int) -> Interview:
    lines, untranscribed_lines = select_lines(spec, corpora)
    rng = np.random.default_rng(seed)
    clips: list[tuple[int, np.ndarray]] = []
    edges, cursor = np.full((len(lines), 2), np.nan), 1.0

    def append_line(line: TranscriptLine, gap: float) -> np.ndarray:
        clip = synthesize_speech(line.text, getattr(spec, line.role))
        if line.role == "child" and condition.child_pitch_ratio != 1:
            clip = resample_poly(clip, 10, round(10 * condition.child_pitch_ratio)) / 2
        clip_edges = _find_reference_edges(clip)
        offset = cursor + max(gap, -np.ptp(clip_edges) / 2) - clip_edges[0]
        clips.append((round(offset * SAMPLE_RATE), clip))
        return offset + clip_edges

    for index, line in enumerate(lines):
        gap = rng.lognormal(np.log(0.6), 0.7)
        if condition.untranscribed and rng.random() < 0.04:
            continue
        if condition.untranscribed and rng.random() < 0.15:
            for _ in range(rng.integers(1, 5)):
                cursor = append_line(
                    untranscribed_lines[rng.integers(len(untranscribed_lines))], rng.uniform(0.3, 1.5)
                )[1]
        if condition.untranscribed and rng.random() < 0.03:
            gap = rng.uniform(10, 40)
        if condition.overlap and index and rng.random() < 0.2:
            gap = -min(rng.uniform(0.05, 0.6), np.ptp(edges[index - 1]) / 2)
        if condition.latched and rng.random() < 0.3:
            gap = rng.uniform(-0.05, 0.05)
        edges[index] = append_line(line, gap)
        cursor = edges[index, 1]
    samples = _mix_clips(clips, round((cursor + 2) * SAMPLE_RATE), condition, rng)
    if condition.redacted:
        for start, end in edges[(np.diff(edges)[:, 0] > 2.5) & (rng.random(len(edges)) < 0.4)]:
            position = round(rng.uniform(start + 0.5, end - 1) * SAMPLE_RATE)
            samples[position : position + SAMPLE_RATE // 2] = 0
    if condition.automatic_gain:
        samples = _apply_automatic_gain(samples)
    return Interview(_apply_noise_gate(samples) if condition.gated else samples, lines, edges)


def _apply_automatic_gain(samples: np.ndarray) -> np.ndarray:
    """Apply a compressor with instant attack, a release of 8 dB per second and a range of 15 dB."""
    level = 10 * np.log10(uniform_filter1d(samples.astype(float) ** 2, SAMPLE_RATE // 50) + 1)
    release = 8 * np.arange(len(samples)) / SAMPLE_RATE
    envelope = np.maximum.accumulate(level + release) - release
    return (samples * 10 ** (-np.clip(envelope - envelope.max() + 15, 0, 15) / 20)).astype(np.int16)


def _apply_noise_gate(samples: np.ndarray) -> np.ndarray:
    """Apply a gate with a threshold 6 dB over the noise, 50 ms lookahead, 250 ms hold and 50 ms fade."""
    power = uniform_filter1d(samples.astype(float) ** 2, SAMPLE_RATE // 50)
    is_loud = power > 4 * power[: SAMPLE_RATE // 2].mean()
    is_open = maximum_filter1d(is_loud, round(0.3 * SAMPLE_RATE), origin=SAMPLE_RATE // 10)
    return (samples * uniform_filter1d(is_open.astype(float), SAMPLE_RATE // 20)).astype(np.int16)


def _mix_clips(
    clips: list[tuple[int, np.ndarray]], length: int, condition: Condition, rng: np.random.Generator
) -> np.ndarray:
    signal = np.zeros(length)
    for position, clip in clips:
        signal[position : position + len(clip)] += clip
    if condition.echo:  # decays by 60 dB in 0.4 s, and is 3 dB weaker than the direct sound
        tail = rng.normal(size=int(0.4 * SAMPLE_RATE)) * np.logspace(0, -3, int(0.4 * SAMPLE_RATE))
        signal += fftconvolve(signal, tail / np.linalg.norm(tail) * 0.7)[:length]
    frequencies = np.fft.rfftfreq(1 << length.bit_length(), 1 / SAMPLE_RATE)
    noise = np.fft.irfft(
        (rng.normal(size=(len(frequencies), 2)) @ [1, 1j]) / np.sqrt(np.maximum(frequencies, 100))
    )[:length]
    signal += noise / noise.std() * 10 ** (-condition.snr / 20)
    return (signal / np.abs(signal).max() * 30_000).astype(np.int16)
