"""Measure how the time and memory of reading transcripts into turns grow with the number of interviews.

    python benchmarks/reading.py [--sessions 200 2000] [--formats TextGrid csv txt]

Each simulated interview has 100 exchanges and 2,000 words. Times are CPU seconds on one core.
"""

import argparse
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from turnlens.extract.readers import read_transcripts
from turnlens.extract.speakers import assign_roles
from turnlens.extract.turns import build_turns

WORDS = ["the", "toy", "fell", "and", "then", "we", "played", "with", "a", "dog", "it", "was", "fun"]
Turn = tuple[str, int, list[str]]  # speaker, start, and a word for each third of a second


def generate_interview(rng: random.Random) -> list[Turn]:
    return [("QA"[turn % 2], 4 * turn, rng.choices(WORDS, k=10)) for turn in range(200)]


def format_textgrid(turns: list[Turn]) -> str:
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "0", "800", "<exists>", "2"]
    for speaker in "QA":
        words = [
            (start + n / 3, word)
            for label, start, tokens in turns
            if label == speaker
            for n, word in enumerate(tokens)
        ]
        lines += ['"IntervalTier"', f'"{speaker} - words"', "0", "800", str(len(words))]
        lines += [f'{start:.3f}\n{start + 1 / 3:.3f}\n"{word}"' for start, word in words]
    return "\n".join(lines)


def write_transcripts(directory: Path, extension: str, sessions: int) -> None:
    rng = random.Random(1)
    for session in range(sessions):
        turns = generate_interview(rng)
        if extension == "csv":  # one table for the whole study
            with (directory / "all.csv").open("a") as table:
                table.write("" if session else "session,speaker,start,end,text\n")
                table.writelines(
                    f"{session},{label},{start},{start + 3.3},{' '.join(tokens)}\n"
                    for label, start, tokens in turns
                )
        else:
            typed = "\n".join(f"{label}: {' '.join(tokens)}." for label, _, tokens in turns)
            (directory / f"{session}.{extension}").write_text(
                format_textgrid(turns) if extension == "TextGrid" else typed
            )


def measure_reading(directory: Path) -> tuple[float, float, int]:
    start_time = time.process_time()
    speakers = {"adult": ["Q"], "child": ["A"]}
    rows, _ = assign_roles(read_transcripts(directory, jobs=1, speakers=speakers)[0], speakers)
    turn_count = len(build_turns(rows))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.process_time() - start_time, peak, turn_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, nargs="+", default=[200, 2000])
    parser.add_argument("--formats", nargs="+", default=["TextGrid", "csv", "txt"])
    options = parser.parse_args()
    print("format    sessions    turns   CPU s   peak MB   time a session, against the first size")
    for extension in options.formats:
        baseline = None
        for sessions in options.sessions:
            with tempfile.TemporaryDirectory() as directory, ProcessPoolExecutor(1) as fresh_process:
                write_transcripts(Path(directory), extension, sessions)
                seconds, peak, turn_count = fresh_process.submit(measure_reading, Path(directory)).result()
            baseline = baseline or seconds / sessions
            growth = seconds / sessions / baseline
            print(f"{extension:9} {sessions:8} {turn_count:8} {seconds:7.1f} {peak:9.0f}   {growth:.2f}")


if __name__ == "__main__":
    main()
