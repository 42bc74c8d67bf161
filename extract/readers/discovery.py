"""Find the transcript files in a directory, and name those that cannot be read."""

import mimetypes
from collections.abc import Callable, Iterable
from pathlib import Path

from ..problems import Problem, ProblemKind
from .captions import read_captions
from .chat import read_chat
from .context import FileContext
from .elan import read_elan
from .plain_text import read_plain_text
from .stm import read_stm
from .table import read_transcript_table
from .textgrid import read_textgrid
from .utterance import Utterance
from .whisper import read_whisper
from .word import read_word

READERS: dict[str, Callable[[FileContext], list[Utterance]]] = {
    ".csv": read_transcript_table,
    ".tsv": read_transcript_table,
    ".xlsx": read_transcript_table,
    ".xlsm": read_transcript_table,
    ".textgrid": read_textgrid,
    ".eaf": read_elan,
    ".cha": read_chat,
    ".vtt": read_captions,
    ".srt": read_captions,
    ".json": read_whisper,
    ".stm": read_stm,
    ".docx": read_word,
    ".txt": read_plain_text,
}
_CONVERSIONS = {
    **dict.fromkeys(
        [".doc", ".docm", ".dot", ".dotx", ".rtf", ".odt", ".pages", ".pdf", ".html", ".htm"],
        "Save it as .docx",
    ),
    **dict.fromkeys([".xls", ".xlsb", ".ods", ".numbers"], "Save it as .xlsx"),
    **dict.fromkeys(["", ".md", ".text", ".lab", ".log"], "If it is plain text, rename it to end in .txt"),
    **dict.fromkeys([".trs", ".exb", ".flk", ".xml"], "Import it into ELAN and save it as .eaf"),
    ".slt": "Convert it to CHAT (.cha) with CLAN's SALT2CHAT",
    ".zip": "Unpack it",
}
# Files that accompany transcripts, besides recordings and pictures.
_AUXILIARY_SUFFIXES = frozenset(
    ".yml .yaml .toml .ini .bib .csl .qmd .rmd .r .rproj .py .ipynb .sh .db .bak .tmp .lnk .pfsx .cdc .cut "  # noqa: SIM905
    ".m4a .mts .wma .dss .ds2 .flac .ogg .opus .mkv".split()
)
_AUXILIARY_STEMS = frozenset(
    {"readme", "license", "licence", "copying", "changelog", "makefile", "0metadata", "0types"}
)
_WHISPERX_SUFFIXES = frozenset({".srt", ".vtt", ".tsv", ".txt"})  # Written beside each .json by default.


def list_transcript_files(path: Path, skip: Iterable[Path] = ()) -> list[Path]:
    """List the files under `path` that are read as transcripts.

    Parameters
    ----------
    path : Path
        A directory, which is searched recursively, or one file.
    skip : iterable of Path
        Files and directories to leave out, besides hidden files, Word's lock files and READMEs.

    Returns
    -------
    list of Path
        In order of name. Of the five files that WhisperX writes for a recording, only the JSON is listed.
    """
    if path.is_file():
        return [path]
    files = [file for file in _list_visible_files(path, skip) if file.suffix.lower() in READERS]
    names = set(files)
    copies = {
        copy
        for file in files
        if file.suffix == ".json"
        and names.issuperset(siblings := list(map(file.with_suffix, _WHISPERX_SUFFIXES)))
        for copy in siblings
    }
    return [file for file in files if file not in copies]


def check_unread_files(path: Path, files: list[Path], skip: Iterable[Path]) -> list[Problem]:
    """Name each file under `path` that may be a transcript, and has no copy among the readable `files`."""
    stems = {file.stem for file in files}
    problems = [
        make_format_problem(file, file.relative_to(path).as_posix(), is_error=not files)
        for file in _list_visible_files(path, skip)
        if file.stem not in stems and file.suffix.lower() not in _AUXILIARY_SUFFIXES and not _is_media(file)
    ]
    if not files and not problems:
        message = (
            "The directory holds no transcripts." if path.is_dir() else "There is no such directory or file."
        )
        remedy = f"Point `transcripts` in study.yml to files of these kinds: {', '.join(READERS)}."
        problems.append(Problem(ProblemKind.MISSING_FILE, message, remedy, str(path)))
    return problems


def make_format_problem(file: Path, name: str, is_error: bool) -> Problem:
    """Make the problem for a `file`, shown as `name`, whose extension has no reader."""
    subject = f"{file.suffix} files are" if file.suffix else "A file with no extension is"
    conversion = _CONVERSIONS.get(file.suffix.lower(), f"Save it as one of {', '.join(READERS)}")
    remedy = f"{conversion}, or move it out of the directory if it is no transcript."
    return Problem(
        ProblemKind.UNSUPPORTED_FORMAT,
        f"{subject} not read.",
        remedy,
        name,
        None,
        "error" if is_error else "warning",
    )


def _is_media(file: Path) -> bool:
    is_listed = file.suffix.lower() in _CONVERSIONS
    return not is_listed and (mimetypes.guess_file_type(file)[0] or "").startswith(
        ("audio/", "video/", "image/")
    )


def _list_visible_files(directory: Path, skip: Iterable[Path]) -> list[Path]:
    skipped = {path.resolve() for path in skip}
    files = []
    for entry in sorted(directory.glob("*")):
        if entry.name.startswith((".", "~$", "__MACOSX")) or entry.resolve() in skipped:
            continue
        if entry.is_dir() and not entry.is_symlink():
            files += _list_visible_files(entry, skipped)
        elif entry.is_file() and entry.stem.lower() not in _AUXILIARY_STEMS:
            files.append(entry)
    return files
