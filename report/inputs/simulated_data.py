"""Keep a simulated study's files consistent with its settings, without replacing a user's file."""

import json
import shutil
import tempfile
from pathlib import Path

from ...extract.atomic import write_text
from ...extract.problems import InputError, Problem, ProblemKind
from ...runtime.fingerprint import compute_package_fingerprint
from ..storage.cache import (
    CACHE_DIRECTORY,
    compute_fingerprint,
    create_cache_directory,
    list_files,
)
from ..study import Study

_MANIFEST_FILE = ".simulated.json"  # the hashes of the last simulation, with its settings and code


def refresh_simulation(study: Study) -> list[Problem]:
    """Write the interviews if they are absent, or were simulated with other settings or code."""
    cache_directory = study.results / CACHE_DIRECTORY
    has_dataframes = any(path.is_relative_to(cache_directory) for path in (study.transcripts, study.sessions))
    if study.simulated is None or has_dataframes:
        return []
    targets = {"transcripts": study.transcripts, "sessions.csv": study.sessions}
    expected = {"settings": dict(study.simulated), "code": compute_package_fingerprint()}
    manifest = _read_manifest(study.directory / _MANIFEST_FILE)
    current_hashes = {name: compute_fingerprint(path) for name, path in targets.items() if list_files(path)}
    edited = [name for name, content in current_hashes.items() if content != manifest.get(name)]
    is_complete = len(current_hashes) == len(targets)
    if is_complete and edited and manifest.get("settings") == expected["settings"]:
        return [_make_edited_problem(study, edited, warning=True)]
    if is_complete and not edited and all(manifest.get(key) == value for key, value in expected.items()):
        return []

    from ...extract.simulate import simulate

    create_cache_directory(study.results)
    with tempfile.TemporaryDirectory(dir=cache_directory) as temporary_directory:
        new_path = Path(temporary_directory, "new")
        simulate(new_path, **dict(study.simulated))
        new_hashes = {name: compute_fingerprint(new_path / name) for name in targets}
        if user_files := [name for name in edited if current_hashes[name] != new_hashes[name]]:
            raise InputError(_make_edited_problem(study, user_files, warning=False))
        for name, target in targets.items():
            if current_hashes.get(name) != new_hashes[name]:
                _replace_path(new_path / name, target, Path(temporary_directory, "old"))
    write_text(study.directory / _MANIFEST_FILE, json.dumps(expected | new_hashes))
    return []


def _replace_path(new_path: Path, target: Path, backup_path: Path) -> None:
    """Replace `target` by renaming, which unlike deleting cannot stop halfway through a directory."""
    if target.is_dir():
        shutil.move(target, backup_path)
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(new_path, target)


def _read_manifest(path: Path) -> dict[str, object]:
    try:
        return dict(json.loads(path.read_bytes()))
    except OSError, ValueError, TypeError:
        return {}


def _make_edited_problem(study: Study, names: list[str], warning: bool) -> Problem:
    message = f"The content of {' and '.join(names)} is not what the settings under `simulated` produce."
    remedy = (
        "If the data are your own, delete `simulated`. If not, delete those files to have them rewritten."
    )
    return study.make_problem(ProblemKind.EDITED_SIMULATION, message, remedy, "simulated", warning=warning)
