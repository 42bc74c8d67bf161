"""Parallel alignment of sessions, each of which is saved as it finishes."""

import json
from collections.abc import Sequence
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from joblib import Parallel, cpu_count, delayed
from joblib.parallel import get_active_backend
from tqdm import tqdm

from ....extract.align.types import Alignment, TranscriptLine
from ....extract.problems import InputError, Problem, ProblemKind
from .discovery import SessionInputs

_EXTRA_PACKAGES = ("av", "num2words", "pocketsphinx")
_MAX_DEFAULT_WORKERS = 4  # an hour of audio takes about 1 GB per worker
_PROGRESS_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left{postfix}"


def align_sessions(sessions: Sequence[SessionInputs], dry_run: bool = False) -> list[Problem]:
    """Align and save each session. If `dry_run`, only report that they need alignment."""
    if not all(map(find_spec, _EXTRA_PACKAGES)):
        message = f"{len(sessions)} session(s) need aligning, and the aligner is not installed."
        return [
            Problem(ProblemKind.MISSING_DEPENDENCY, message, f"Run: pip install {_get_install_requirement()}")
        ]
    if dry_run:
        message = f"{len(sessions)} session(s) are not aligned yet, or have changed since."
        return [Problem(ProblemKind.NOT_ALIGNED, message, "Run `turnlens align`.", severity="warning")]
    worker_count = get_active_backend()[1] or min(cpu_count(), _MAX_DEFAULT_WORKERS)
    parallel = Parallel(worker_count if len(sessions) > 1 else 1, return_as="generator_unordered")
    jobs = (
        delayed(_align_session)(index, session.recording_path, session.lines)
        for index, session in enumerate(sessions)
    )
    text_lengths = [1 + sum(len(line.text) for line in session.lines) for session in sessions]
    problems = []
    with tqdm(desc="Aligning", total=sum(text_lengths), bar_format=_PROGRESS_FORMAT, smoothing=0) as progress:
        for completed_count, (index, result) in enumerate(parallel(jobs), 1):  # pyright: ignore[reportGeneralTypeIssues]
            session = sessions[index]
            if isinstance(result, Alignment):
                session.store.save_alignment(result, session.lines, session.recording_hash or "")
            else:
                problems += result
            progress.set_postfix_str(f"{completed_count} of {len(sessions)} sessions", refresh=False)
            progress.update(text_lengths[index])
    return sorted(problems, key=str)


def _align_session(
    index: int, recording: Path, lines: list[TranscriptLine]
) -> tuple[int, Alignment | list[Problem]]:
    """Return problems instead of raising them, so that one unreadable recording does not stop the rest."""
    from ....extract.align.aligner import align_recording
    from ....extract.align.audio import read_audio

    try:
        return index, align_recording(read_audio(recording), lines)
    except InputError as error:
        return index, error.problems


def _get_install_requirement() -> str:
    """Get pip's argument for the `align` extra. turnlens is on no package index, so use its source path."""
    records = (distribution.read_text("direct_url.json") for distribution in distributions(name="turnlens"))
    origin = json.loads(next(filter(None, records), "{}"))
    if "dir_info" in origin:
        editable = "-e " if origin["dir_info"].get("editable") else ""
        return f'{editable}"{url2pathname(urlparse(origin["url"]).path)}[align]"'
    return " ".join(_EXTRA_PACKAGES)
