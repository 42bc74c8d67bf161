"""Measure the aligner's accuracy on synthetic speech, its speed and its memory, for docs/alignment.md.

    pip install -e '.[align]' piper-tts
    python benchmarks/alignment.py DATA accuracy [--development] [--jobs N]
    python benchmarks/alignment.py DATA call
    python benchmarks/alignment.py DATA hour [--development] [--torch-python PYTHON]

DATA holds corpora/enni, corpora/maptask, corpora/primock57 and formats/audio. PYTHON has torch and
transformers, and adds two baseline aligners. The voices need flite on the path, and KOKORO_VOICES naming a
directory of Kokoro's voice files.
"""

import argparse
from pathlib import Path

import alignment_baselines as baselines
import numpy as np
from alignment_interviews import (
    CONDITIONS,
    DEVELOPMENT,
    HELD_OUT,
    InterviewSpec,
    select_lines,
    simulate_interview,
)
from alignment_resources import Interview, concatenate_interviews, measure_resources
from joblib import Parallel, delayed
from turnlens.extract.align.aligner import align_recording
from turnlens.extract.align.audio import read_audio
from turnlens.extract.align.types import TranscriptLine
from turnlens.extract.align.word_matching import compute_line_times
from turnlens.extract.words import tokenize_text

HEADER = (
    "| condition | latency error, median / 90th percentile | bias, mean / median | off by over 0.5 s "
    "| not placed | speaking rate error | fit |\n|---|---|---|---|---|---|---|"
)
# The call's turn starts by its authors' other annotation (sample.rttm), which allows overlap.
DIARIZED_STARTS = [6.69, 7.55, 8.32, 9.92, 10.57, 14.49, 18.05, 21.78, 27.85]


def align_lines(samples: np.ndarray, lines: list[TranscriptLine]) -> tuple[np.ndarray, float]:
    alignment = align_recording(samples, lines)
    return compute_line_times(alignment.words, lines).edges, float(
        np.mean([*alignment.fit.values()] or [np.nan])
    )


def format_row(name: str, actual: list[np.ndarray], reference: list[np.ndarray], fit: float = np.nan) -> str:
    """Format one table row. A timed turn that is not in the recording counts as a gross error."""
    errors = list(map(np.subtract, actual, reference, strict=True))
    latency = 1000 * np.concatenate([error[1:, 0] - error[:-1, 1] for error in errors])
    latency = latency[~np.isnan(latency)]
    actual_edges, reference_edges, error = map(np.concatenate, (actual, reference, errors))
    is_recorded = ~np.isnan(reference_edges[:, 0])
    gross_error_count = np.sum(
        (np.abs(error) > 0.5).any(axis=1) | (~is_recorded & ~np.isnan(actual_edges).all(axis=1))
    )
    unaligned_count = np.sum(is_recorded & np.isnan(actual_edges).any(axis=1))
    rate = np.nanmedian(np.abs(np.diff(reference_edges) / np.diff(actual_edges) - 1))
    if not len(latency):
        return f"| {name} | | | {gross_error_count} | {unaligned_count / is_recorded.sum():.0%} | | |"
    median, high = np.percentile(np.abs(latency), [50, 90])
    return (
        f"| {name} | {median:.0f} / {high:.0f} ms | {latency.mean():+.0f} / {np.median(latency):+.0f} ms "
        f"| {gross_error_count / len(actual_edges):.1%} ({gross_error_count}) "
        f"| {unaligned_count / is_recorded.sum():.0%} | {rate:.1%} | {fit:.1f} |"
    ).replace("nan", "")


def simulate_interviews(data: Path, specs: list[InterviewSpec], condition: str) -> list[Interview]:
    first_seed = 1000 * list(CONDITIONS).index(condition)
    settings = CONDITIONS[condition]
    return [
        simulate_interview(spec, data / "corpora", settings, seed)
        for seed, spec in enumerate(specs, first_seed)
    ]


def measure_accuracy(data: Path, specs: list[InterviewSpec], jobs: int) -> None:
    print(HEADER)
    parallel, task = Parallel(jobs), delayed(align_lines)
    for name in CONDITIONS:
        interviews = simulate_interviews(data, specs, name)
        actual, fits = zip(*parallel(task(each.samples, each.lines) for each in interviews), strict=True)
        print(
            format_row(name, list(actual), [each.edges for each in interviews], float(np.nanmean(fits))),
            flush=True,
        )
    other_transcripts = [
        select_lines(spec._replace(chunk_index=spec.chunk_index + 2), data / "corpora")[0] for spec in specs
    ]
    pairs = zip(simulate_interviews(data, specs, "clean"), other_transcripts, strict=True)
    mismatched_edges = np.concatenate(
        [edges for edges, _ in parallel(task(each.samples, lines) for each, lines in pairs)]
    )
    timed = ~np.isnan(mismatched_edges).all(axis=1)
    print(f"Given another transcript of the same corpus, {timed.sum()} of {len(timed)} turns got a time.")


def measure_call(data: Path) -> None:
    """Compare a real telephone call with its published utterance times."""
    directory = data / "formats" / "audio"
    rows = [line.split(maxsplit=5) for line in next(directory.glob("*.stm")).read_text().splitlines()]
    lines = [
        TranscriptLine("adult" if speaker == rows[0][2] else "child", text)
        for _, _, speaker, _, _, text in rows
    ]
    actual, fit = align_lines(read_audio(next(directory.glob("*.wav"))), lines)
    error = 1000 * np.abs(actual - np.array([fields[3:5] for fields in rows], float))
    is_turn_start = np.array([i == 0 or lines[i - 1].role != line.role for i, line in enumerate(lines)])
    edges = {"turn starts": error[is_turn_start, 0], "turn ends": error[np.roll(is_turn_start, -1), 1]}
    edges["utterance starts"] = error[:, 0]
    edges["diarized starts"] = 1000 * np.abs(actual[is_turn_start, 0] - DIARIZED_STARTS)
    published = np.array([fields[3] for fields in rows], float)[is_turn_start]
    edges["diarized against published starts"] = 1000 * np.abs(published - DIARIZED_STARTS)
    for name, errors in edges.items():
        print(f"{len(errors)} {name}: median error {np.median(errors):.0f} ms, worst {errors.max():.0f} ms")
    print(f"fit {fit:.1f}")


def measure_speed(data: Path, specs: list[InterviewSpec], torch_python: str | None) -> None:
    """Time one long noisy recording with untranscribed speech. With `torch_python`, run the baselines too."""
    condition = "noisy, untranscribed"
    # A recording has two speakers, so the hour is the first interview repeated, with new gaps.
    repeat_count = round(3900 / simulate_interviews(data, specs[:1], condition)[0].duration)
    interview = concatenate_interviews(simulate_interviews(data, specs[:1] * repeat_count, condition))
    edges, fit, cpu_rate, peak_memory_gb = measure_resources(interview)
    name = f"{interview.duration / 60:.0f} minutes in one piece"
    print(HEADER, format_row(name, [edges], [interview.edges], float(np.mean([*fit.values()]))), sep="\n")
    print(f"{cpu_rate:.3f} CPU s an audio second; peak memory {peak_memory_gb:.2f} GB", flush=True)
    if torch_python:
        _compare_baselines(simulate_interviews(data, specs, condition), torch_python)


def _compare_baselines(parts: list[Interview], torch_python: str) -> None:
    outputs, cpu_seconds = baselines.run_wav2vec2(torch_python, [part.samples for part in parts])
    print(f"wav2vec2-base: {cpu_seconds / sum(part.duration for part in parts):.3f} CPU s an audio second")
    ctc, sphinx = [], []
    for part, log_probs in zip(parts, outputs, strict=True):
        turns = [tokenize_text(line.text) for line in part.lines]
        ctc.append(baselines.align_with_wav2vec2(log_probs, turns))
        sphinx.append(baselines.align_with_pocketsphinx(part.samples, turns))
    for name, edges in {"wav2vec2-base": ctc, "pocketsphinx": sphinx}.items():
        refined = list(
            map(baselines.refine_baseline_edges, edges, [part.samples for part in parts], strict=True)
        )
        print(format_row(name, refined, [part.edges for part in parts]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=["accuracy", "call", "hour"])
    parser.add_argument("--development", action="store_true", help="the voices and texts used for tuning")
    parser.add_argument("--torch-python", help="an interpreter with torch and transformers")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    selected = DEVELOPMENT if options.development else HELD_OUT
    if options.part == "accuracy":
        measure_accuracy(options.data, selected, options.jobs)
    elif options.part == "call":
        measure_call(options.data)
    else:
        measure_speed(options.data, selected, options.torch_python)
