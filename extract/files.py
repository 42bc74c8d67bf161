"""Open a user's file: enforce its size limit, decode it, and explain a parser's failure."""

import logging
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bs4 import UnicodeDammit

from .problems import InputError, Problem, ProblemKind

TRANSCRIPT_LIMIT_MB = 50
TABLE_LIMIT_MB = 200
_ZIP_SUFFIXES = (".docx", ".xlsx", ".xlsm")
# What another encoding looks like in Windows-1252: control characters, UTF-8 sequences, Mac Roman's
# apostrophe, and a word of another alphabet.
_MOJIBAKE = re.compile(r"[\x80-\x9f]|[ÂÃ][\xa0-\xbf]|â[€ˆŒ†]|ðŸ|[a-z]Õ[a-z]|[À-ÿ]{5}|(?:[‚ƒ].){3}")
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # It logs an empty file as undecodable.


def make_input_error(
    path: Path, kind: ProblemKind, message: str, remedy: str, line: int | None = None
) -> InputError:
    """Make an InputError with one problem, located at `line` of `path`."""
    return InputError(Problem(kind, message, remedy, str(path), line))


@contextmanager
def translate_parser_errors(path: Path, description: str) -> Iterator[None]:
    """Turn whatever a parser raises into an InputError that says `path` is not `description`."""
    try:
        yield
    except InputError, KeyboardInterrupt, SystemExit:
        raise
    except OSError as error:
        message = f"The file cannot be opened: {error.strerror or error}."
        remedy = "Check its name and its permissions."
        raise make_input_error(path, ProblemKind.UNREADABLE_FILE, message, remedy) from error
    except BaseException as error:  # A panic in a Rust extension is not an Exception.
        message = f"This is not {description}, or it is damaged or locked by a password ({str(error)[:120]})."
        remedy = "Open it in the program that made it and save it again."
        raise make_input_error(path, ProblemKind.UNREADABLE_FILE, message, remedy) from error


def check_file_size(path: Path, limit_mb: int) -> None:
    """Raise InputError if `path` exceeds `limit_mb`, on disk or unpacked, without parsing it."""
    with translate_parser_errors(path, f"a {path.suffix} file"):
        size = path.stat().st_size
        if path.suffix.lower() in _ZIP_SUFFIXES and size <= limit_mb * 1e6:
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
    if size > limit_mb * 1e6:
        message = f"The file holds {size / 1e6:,.0f} MB, and the limit is {limit_mb} MB."
        remedy = "Split it, or remove any pictures and recordings."
        raise make_input_error(path, ProblemKind.LIMIT_EXCEEDED, message, remedy)


def read_text(path: Path, limit_mb: int = TRANSCRIPT_LIMIT_MB) -> str:
    """Read a UTF-8, UTF-16 or Windows-1252 file, with universal newlines. Refuse any other content."""
    check_file_size(path, limit_mb)
    with translate_parser_errors(path, "a text file"):
        content = path.read_bytes()
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252", "latin-1"])
    text = re.sub("\r\n?", "\n", decoded.unicode_markup or "").lstrip("\ufeff")
    if "\0" in text:
        message = "This is not a text file, or it is UTF-16 without a byte-order mark."
        line = text.count("\n", 0, text.index("\0")) + 1
    elif decoded.original_encoding in ("windows-1252", "latin-1") and _MOJIBAKE.search(text):
        message = "This line has a character that is not UTF-8, and the file is not Windows-1252 either."
        line = len(re.findall("\r\n?|\n", content.decode(errors="replace").partition("\ufffd")[0])) + 1
    else:
        return text
    remedy = "Open the file in an editor, retype any garbled character, and save it as UTF-8."
    raise make_input_error(path, ProblemKind.UNREADABLE_FILE, message, remedy, line)
