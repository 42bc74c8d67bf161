"""Measure the aligner's latency error on real children's speech, for docs/alignment.md.

    python benchmarks/alignment_real_speech.py DATA [--development] [--jobs N] [--torch-python PYTHON]
    python benchmarks/alignment_real_speech.py DATA --hour [--development]

DATA holds corpora/speechocean: clips.csv (clip, speaker, age, text) and clips/*.flac from speechocean762
(Zhang et al., 2021). Each child's sentences are spliced with an adult's, at known gaps of 0.3 to 2 s.
PYTHON has torch and transformers, and adds a row for wav2vec2-base on the same recordings.
"""

import argparse
import time
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import alignment_baselines as baselines
import numpy as np
import pandas as pd
from alignment_resources import Interview, concatenate_interviews, measure_resources
from joblib import Parallel, delayed
from scipy.ndimage import median_filter
from turnlens.extract.align.aligner import align_recording
from turnlens.extract.align.audio import SAMPLE_RATE, read_audio
from turnlens.extract.align.types import TranscriptLine
from turnlens.extract.align.word_matching import compute_line_times
from turnlens.extract.words import tokenize_text

# Child -> adult. Speakers alternate between the sets in order of id. Never tune a constant on HELD_OUT.
DEVELOPMENT = {"1042": "1027", "1197": "1033", "1418": "1027", "1435": "1033", "1447": "1027"}
HELD_OUT = {"1044": "1029", "1203": "1064", "1419": "1029", "1439": "1064", "2034": "1029"}
_FRAME_LENGTH = SAMPLE_RATE // 100
_HEADER = (
    "| condition | aligner | answers | placed | off by over 0.5 s | median error "
    "| next turn: placed, off, median error | CPU s per audio s |\n|---|---|---|---|---|---|---|---|"
)


class Condition(NamedTuple):
    snr_db: float  # of speech over the added pink noise
    is_trimmed: bool = True  # to the reference edges
    has_untranscribed: bool = False  # 15% of the clips, and 4% of the lines are not recorded


CONDITIONS = {
    "trimmed to the speech": Condition(45),
    "whole clips (25 dB)": Condition(25, is_trimmed=False),
    "untranscribed (30 dB)": Condition(30, has_untranscribed=True),
    "noisy whole clips (10 dB)": Condition(10, is_trimmed=False),
}


def find_reference_edges(clip: np.ndarray) -> tuple[int, int]:
    """Find the sample range that stays within 25 dB of the peak for 30 ms.

    A range of 35 dB, as for the synthetic voices, would include the background noise of many clips.
    """
    frames = clip[: len(clip) // _FRAME_LENGTH * _FRAME_LENGTH].reshape(-1, _FRAME_LENGTH)
    level_db = 10 * np.log10((frames**2).mean(axis=1) + 1e-3)
    level_db -= level_db.max()
    active = np.flatnonzero(median_filter(level_db, 5) > -25)
    return active[0] * _FRAME_LENGTH, (active[-1] + 1) * _FRAME_LENGTH


def splice_interview(corpus: Path, child: str, adult: str, condition: Condition, seed: int) -> Interview:
    """Alternate the clips of speakers `adult` and `child`, at random gaps and over pink noise."""
    rng, table = np.random.default_rng(seed), pd.read_csv(corpus / "clips.csv", dtype=str)
    questions = table[table["speaker"] == adult].sample(frac=1, random_state=seed).assign(role="adult")
    answers = table[table["speaker"] == child].assign(role="child")
    rows = pd.concat([questions.reset_index(), answers.reset_index()]).sort_index(kind="stable")
    clips, lines, edges, cursor = [], [], [], 1.0
    for name, role, text in rows[["clip", "role", "text"]].to_numpy():
        is_transcribed = not (condition.has_untranscribed and rng.random() < 0.15)
        line_edges = (np.nan, np.nan)
        if not (condition.has_untranscribed and is_transcribed and rng.random() < 0.04):
            clip = read_audio(corpus / "clips" / f"{name}.flac").astype(float)
            start, end = find_reference_edges(clip)
            clip /= clip[start:end].std()
            onset = cursor + rng.uniform(0.3, 2)
            offset, cursor = round(onset * SAMPLE_RATE), onset + (end - start) / SAMPLE_RATE
            clips.append((offset, clip[start:end]) if condition.is_trimmed else (offset - start, clip))
            line_edges = (onset, cursor)
        if is_transcribed:
            lines.append(TranscriptLine(role, text))
            edges.append(line_edges)
    sample_count = round((cursor + 2) * SAMPLE_RATE)
    frequencies = np.fft.rfftfreq(sample_count + sample_count % 2, 1 / SAMPLE_RATE)
    spectrum = (rng.normal(size=(len(frequencies), 2)) @ [1, 1j]) / np.sqrt(np.maximum(frequencies, 100))
    signal = np.fft.irfft(spectrum)[:sample_count]
    signal *= 10 ** (-condition.snr_db / 20) / signal.std()
    for offset, clip in clips:
        signal[offset : offset + len(clip)] += clip
    return Interview((signal / np.abs(signal).max() * 30_000).astype(np.int16), lines, np.array(edges))


def align_interview(interview: Interview) -> tuple[np.ndarray, float]:
    """Return the aligner's line edges and its CPU seconds."""
    start_time = time.process_time()
    words = align_recording(interview.samples, interview.lines).words
    return compute_line_times(words, interview.lines).edges, time.process_time() - start_time


def align_with_baseline(interviews: list[Interview], torch_python: str) -> tuple[list[np.ndarray], float]:
    """Return wav2vec2-base's line edges for each interview, and the CPU seconds of its network alone."""
    outputs, cpu_seconds = baselines.run_wav2vec2(torch_python, [each.samples for each in interviews])
    edges = []
    for interview, log_probs in zip(interviews, outputs, strict=True):
        turns = [tokenize_text(line.text) for line in interview.lines]
        ctc_edges = baselines.align_with_wav2vec2(log_probs, turns)
        edges.append(baselines.refine_baseline_edges(ctc_edges, interview.samples))
    return edges, cpu_seconds


def compute_latency_errors(interview: Interview, edges: np.ndarray) -> pd.DataFrame:
    """Tabulate the absolute latency error at each change of speaker. It is NaN if the latency is missing."""
    reference, roles = interview.edges, np.array([line.role for line in interview.lines])
    errors = edges - reference
    table = pd.DataFrame({"role": roles[1:], "error": np.abs(errors[1:, 0] - errors[:-1, 1])})
    return table[(roles[1:] != roles[:-1]) & np.isfinite(reference[1:, 0] + reference[:-1, 1])]


def count_mismatched_lines(corpus: Path, recorded: tuple[str, str], transcribed: tuple[str, str]) -> int:
    """Count the lines that get a time when the transcript is that of another pair of speakers."""
    condition = next(iter(CONDITIONS.values()))
    samples = splice_interview(corpus, *recorded, condition, 0).samples
    lines = splice_interview(corpus, *transcribed, condition, 0).lines
    return len({word.line_index for word in align_recording(samples, lines).words})


def summarize_errors(errors: pd.Series) -> pd.Series:
    """Compute the percentage placed, the percentage of those off by over 0.5 s, and the median in ms."""
    gross_error_share = (errors > 0.5).sum() / errors.count()
    return pd.Series([100 * errors.notna().mean(), 100 * gross_error_share, 1000 * errors.median()])


def format_row(
    condition_name: str,
    aligner_name: str,
    interviews: list[Interview],
    edges: list[np.ndarray],
    cpu_rate: float,
) -> str:
    """Format the children's figures, each with its range over `interviews`, and then the adults'."""
    table = pd.concat(dict(enumerate(map(compute_latency_errors, interviews, edges, strict=True))))
    answers, questions = (table.loc[table["role"] == role, "error"] for role in ("child", "adult"))
    by_child = answers.groupby(level=0).apply(summarize_errors).unstack()
    cells = [
        f"{value:.{digits}f}{unit} ({by_child[column].min():.0f} to {by_child[column].max():.0f})"
        for (column, value), digits, unit in zip(
            summarize_errors(answers).items(), (0, 1, 0), ("%", "%", " ms"), strict=True
        )
    ]
    cells.append("{:.0f}%, {:.1f}%, {:.0f} ms".format(*summarize_errors(questions)))
    return f"| {condition_name} | {aligner_name} | {len(answers)} | {' | '.join(cells)} | {cpu_rate:.3f} |"


def measure_accuracy(corpus: Path, pairs: list[tuple[str, str]], jobs: int, torch_python: str | None) -> None:
    """Print a row for each condition and aligner, and the result of aligning mismatched transcripts."""
    print(_HEADER)
    parallel = Parallel(jobs)
    for index, (name, condition) in enumerate(CONDITIONS.items()):
        interviews = [
            splice_interview(corpus, *pair, condition, seed) for seed, pair in enumerate(pairs, 10 * index)
        ]
        duration = sum(interview.duration for interview in interviews)
        edges, cpu_times = zip(*parallel(map(delayed(align_interview), interviews)), strict=True)
        print(format_row(name, "turnlens", interviews, list(edges), sum(cpu_times) / duration), flush=True)
        if torch_python:
            edges, cpu_seconds = align_with_baseline(interviews, torch_python)
            print(format_row(name, "wav2vec2-base", interviews, edges, cpu_seconds / duration), flush=True)
    # The two pairs of each job have different adults.
    counts = parallel(delayed(count_mismatched_lines)(corpus, *both) for both in pairwise(pairs))
    print(f"Given other speakers' transcripts, {sum(counts)} lines of {len(counts)} interviews got a time.")


def measure_hour(corpus: Path, pair: tuple[str, str]) -> None:
    """Print the accuracy, CPU time and memory for one pair's whole clips, repeated with new gaps."""
    parts: list[Interview] = []
    while sum(part.duration for part in parts) < 3600:
        parts.append(splice_interview(corpus, *pair, CONDITIONS["whole clips (25 dB)"], len(parts)))
    interview = concatenate_interviews(parts)
    edges, fit, cpu_rate, peak_memory_gb = measure_resources(interview)
    name = f"{interview.duration / 60:.0f} minutes in one piece"
    print(_HEADER, format_row(name, "turnlens", [interview], [edges], cpu_rate), sep="\n")
    print(f"Peak memory {peak_memory_gb:.2f} GB; fit {fit}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--development", action="store_true", help="the speakers used for tuning")
    parser.add_argument("--hour", action="store_true", help="measure one long recording instead")
    parser.add_argument("--torch-python", help="an interpreter with torch and transformers")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    corpus_directory = options.data / "corpora" / "speechocean"
    selected = list((DEVELOPMENT if options.development else HELD_OUT).items())
    if options.hour:
        measure_hour(corpus_directory, selected[0])
    else:
        measure_accuracy(corpus_directory, selected, options.jobs, options.torch_python)
