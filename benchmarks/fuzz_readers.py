"""Corrupt transcripts at random; each must be read or refused, and never crash or stall a reader.

python benchmarks/fuzz_readers.py FILE_OR_DIRECTORY... [--runs 5000] [--seed 1]
"""

import argparse
import io
import random
import shutil
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from pathlib import Path

from turnlens.extract.readers import infer_columns, list_transcript_files, read_transcripts
from turnlens.extract.speakers import assign_roles
from turnlens.extract.timing import check_timing
from turnlens.extract.turns import build_turns

MAX_SAMPLE_BYTES = 40_000
TIMEOUT_CPU_SECONDS = 2.0
FRAGMENTS = [bytes([byte]) for byte in b'\n\t ",;:[]()<>{}*@%&-.09/#\x15\x00\xff']
FRAGMENTS += [text.encode() for text in ("-->", "Q: ", "1e999", "NaN", "null", "00:00", "é", "²", "\u2028")]


def corrupt_bytes(data: bytes, rng: random.Random) -> bytes:
    """Delete, repeat or insert bytes at one to four offsets, and sometimes truncate."""
    for _ in range(rng.randint(1, 4)):
        offset = rng.randrange(len(data) + 1)
        span = data[offset : offset + rng.choice([1, 2, 10, 200])]
        fragment = rng.choice(FRAGMENTS)
        edits = [b"", span * 2, fragment, fragment + span, fragment * 20_000, span[:3] * 10_000]
        data = data[:offset] + rng.choices(edits, [6, 4, 6, 6, 1, 1])[0] + data[offset + len(span) :]
    return data[: rng.randrange(len(data) + 1)] if rng.random() < 0.05 else data


def corrupt_archive(path: Path, rng: random.Random) -> bytes:
    """Corrupt the content of a Word or Excel file, and keep it a valid zip."""
    stream = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(stream, "w") as target:
        for name in source.namelist():
            is_content = name.endswith(("document.xml", "sheet1.xml"))
            target.writestr(name, corrupt_bytes(source.read(name), rng) if is_content else source.read(name))
    return stream.getvalue()


def infer_speakers(path: Path) -> dict[str, list[str]]:
    """Give a role to each speaker of an intact file."""
    names = read_transcripts(path)[0]["speaker"].unique().tolist() or ["Q", "A"]
    return {"adult": names[:1], "child": names[1:2], "ignore": names[2:]}


def classify_outcome(path: Path, speakers: dict[str, list[str]]) -> str:
    """Read `path` into turns, and return read, refused, stalled or crashed."""
    start_time = time.process_time()
    try:
        rows, _ = assign_roles(read_transcripts(path, speakers=speakers)[0], speakers)
        if len(rows):
            build_turns(rows)
            check_timing(rows)
        if path.suffix in (".csv", ".xlsx"):
            infer_columns(path)
    except Exception:
        traceback.print_exc(limit=-3)
        return "crashed"
    if time.process_time() - start_time > TIMEOUT_CPU_SECONDS:
        return "stalled"
    return "read" if len(rows) else "refused"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    files = [file for path in options.samples for file in list_transcript_files(path)]
    speakers = {file: infer_speakers(file) for file in files if file.stat().st_size <= MAX_SAMPLE_BYTES}
    by_format: dict[str, list[Path]] = {}
    for file in speakers:
        by_format.setdefault(file.suffix, []).append(file)
    rng, counts, directory = random.Random(options.seed), Counter(), Path(tempfile.mkdtemp())
    for run in range(options.runs):
        sample = rng.choice(rng.choice(list(by_format.values())))
        path = directory / f"{run}{sample.suffix}"
        keeps_zip = zipfile.is_zipfile(sample) and rng.random() < 0.8
        path.write_bytes(
            corrupt_archive(sample, rng) if keeps_zip else corrupt_bytes(sample.read_bytes(), rng)
        )
        counts[outcome := classify_outcome(path, speakers[sample] if rng.random() < 0.8 else {})] += 1
        if outcome in ("crashed", "stalled"):
            print(outcome, path, flush=True)
        else:
            path.unlink()
    print(dict(counts))
    if counts["crashed"] or counts["stalled"]:
        raise SystemExit(1)
    shutil.rmtree(directory)


if __name__ == "__main__":
    main()
