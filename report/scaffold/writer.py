"""Write a new study's files, without replacing any that exist."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2
import yaml

from ...extract.atomic import write_atomically, write_text
from ...extract.problems import InputError, Problem, ProblemKind
from ..document.jinja_environment import TEMPLATE_DIRECTORY
from ..study.yaml_loader import STUDY_FILE

_SCAFFOLD_TEMPLATES = TEMPLATE_DIRECTORY / "scaffold"
_PLAIN_SCALAR = re.compile(r"(?!null$)(\w|\.{0,2}/)[\w ./-]*(?<! )", re.IGNORECASE)


def check_paths_unused(directory: Path, *names: str) -> None:
    """Raise InputError if `directory` is a file, or contains any of `names`."""
    if directory.exists() and not directory.is_dir():
        raise InputError(
            Problem(ProblemKind.OUTPUT_CONFLICT, f"{directory} is a file.", "Name a new directory.")
        )
    if existing := [name for name in names if (directory / name).exists()]:
        message = f"{directory} already holds {' and '.join(existing)}. Nothing was changed."
        raise InputError(
            Problem(
                ProblemKind.OUTPUT_CONFLICT, message, "Name a new directory, or move those out of this one."
            )
        )


def write_scaffold(directory: Path, template: str, ignore_rules: Iterable[str] = (), **values: Any) -> None:
    """Write study.yml from `template`, and each other scaffold file that `directory` lacks.

    `ignore_rules` holds further rules for .gitignore.
    """
    for name in ("_quarto.yml", "introduction.md", "discussion.md"):
        if not (directory / name).exists():
            write_text(directory / name, _read_template(name))
    _extend_gitignore(
        directory / ".gitignore", _read_template("gitignore") + "".join(f"{rule}\n" for rule in ignore_rules)
    )
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True, finalize=_format_yaml
    )
    # Last, since its presence is what marks the directory as a study.
    write_text(directory / STUDY_FILE, environment.from_string(_read_template(template)).render(values))


def _read_template(name: str) -> str:
    return (_SCAFFOLD_TEMPLATES / name).read_text(encoding="utf-8")


def _extend_gitignore(path: Path, rules: str) -> None:
    """Write `rules` to `path`, or append only those that name data paths if it exists."""
    if not path.exists():
        write_text(path, rules)
        return
    existing_rules = path.read_bytes().splitlines()
    data_rules = rules.encode().split(b"\n\n")[-1].splitlines()[1:]  # The last paragraph, less its comment.
    if missing_rules := [rule for rule in data_rules if rule not in existing_rules]:
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(b"\n".join([*existing_rules, *missing_rules, b""]))


def _format_yaml(value: Any) -> str:
    """Format `value` as one line of YAML, quoting any string that could be misread."""
    if isinstance(value, dict):
        return (
            "{" + ", ".join(f"{_format_yaml(key)}: {_format_yaml(item)}" for key, item in value.items()) + "}"
        )
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_format_yaml, value)) + "]"
    text = str(value)
    if _PLAIN_SCALAR.fullmatch(text):
        return text
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=math.inf).strip()
