"""Parse study.yml into strings, lists and dicts, with the line number of every key.

YAML's implicit types are not applied, because they turn the label `no` into False and `007` into 7.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from ...extract.files import read_text
from ...extract.problems import InputError, Problem, ProblemKind
from .string_matching import normalize_identifier

STUDY_FILE = "study.yml"
MAX_FILE_SIZE_MB = 1
MAX_NODE_COUNT = 100_000  # aliases can expand a small file without bound

KeyPath = tuple[str, ...]

_TAB_WIDTHS = (4, 2, 8, 6)
_INNER_TAB = re.compile(r"(?<=\S)\t+")
_CODE_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
_UNQUOTED_TEXT = re.compile(r"^([ \t]*(?:title|question) *: +)([^\s\"'|>{].*?: .*?)(?: +#.*)?$", re.M | re.I)
_CURLY_QUOTED = re.compile(r"“([^“”]*)”|‘([^‘’]*)’")


@dataclass
class YamlDocument:
    """The parsed values, the line of each key path, and the errors for duplicate keys."""

    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[KeyPath, int] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)


def make_key_path(*keys: object) -> KeyPath:
    """Normalize mapping keys and list indices to a key path."""
    return tuple(normalize_identifier(str(key)) for key in keys)


def find_setting_line(lines: dict[KeyPath, int], *keys: object) -> int | None:
    """Return the line of a setting, or of its closest ancestor that has one."""
    path = make_key_path(*keys)
    return next((lines[path[:depth]] for depth in range(len(path), 0, -1) if path[:depth] in lines), None)


def read_yaml_document(path: Path) -> YamlDocument:
    """Parse the study file at `path`. Raise InputError if it is not a YAML mapping."""
    source = _normalize_source(read_text(path, MAX_FILE_SIZE_MB))
    try:
        root = _compose_node_tree(source)
        if not isinstance(root, yaml.MappingNode):
            raise _make_syntax_error(
                "The file holds no settings.", "Write one a line, as in `title: My study`."
            )
        document = YamlDocument()
        document.values = _convert_node(root, (), document, iter(range(MAX_NODE_COUNT)))
    except yaml.YAMLError as error:
        location = getattr(error, "problem_mark", None)
        raise _make_syntax_error(
            f"This is not YAML: {getattr(error, 'problem', 'it holds a control character')}.",
            "On this line and the one above, check the indentation (use spaces), the space after each colon, "
            "and that brackets are closed. "
            "Put a Windows path, or text that holds a colon, in 'single quotes'.",
            location.line + 1 if location else None,
        ) from None
    except RecursionError, StopIteration:
        raise _make_syntax_error(
            "The settings nest or repeat without end.", "Write out each `*alias`."
        ) from None
    return document


def _compose_node_tree(source: str) -> yaml.Node | None:
    """Compose the YAML nodes. YAML forbids tabs, so they are expanded at the first width that parses."""
    errors = []
    for width in _TAB_WIDTHS if "\t" in source else [0]:
        try:
            return yaml.compose(source.expandtabs(width), yaml.SafeLoader)
        except yaml.YAMLError as error:
            errors.append(error)
    raise errors[0]


def _make_syntax_error(message: str, remedy: str, line: int | None = None) -> InputError:
    return InputError(Problem(ProblemKind.UNREADABLE_FILE, message, remedy, STUDY_FILE, line))


def _normalize_source(source: str) -> str:
    """Repair what YAML forbids and users paste: no-break spaces, a code fence, a colon in a title."""
    source = _INNER_TAB.sub(" ", _CODE_FENCE.sub("", source.replace("\xa0", " ")))
    return _UNQUOTED_TEXT.sub(lambda match: match[1] + "'" + match[2].replace("'", "''") + "'", source)


def _convert_node(node: yaml.Node, path: KeyPath, document: YamlDocument, node_budget: Iterator[int]) -> Any:
    next(node_budget)
    if isinstance(node, yaml.ScalarNode):
        value = node.value.strip()
        quoted = _CURLY_QUOTED.fullmatch(value)
        return quoted[quoted.lastindex or 0] if quoted else value
    if isinstance(node, yaml.SequenceNode):
        return [
            _convert_node(item, path + make_key_path(index), document, node_budget)
            for index, item in enumerate(node.value)
        ]
    inherited, explicit, key_lines = {}, {}, {}
    for key_node, value_node in node.value:
        key, line = str(_convert_node(key_node, path, document, node_budget)), key_node.start_mark.line + 1
        key_path = path + make_key_path(key)
        value = _convert_node(value_node, key_path, document, node_budget)
        if key == "<<" and isinstance(value, dict):
            inherited |= value
        elif key_path in key_lines:
            message = f"`{key}` is given twice, here and on line {key_lines[key_path]}."
            remedy = "Keep one. To give several values, write them as a list: [first, second]."
            document.problems.append(Problem(ProblemKind.INVALID_SETTING, message, remedy, STUDY_FILE, line))
        else:
            explicit[key] = value
            key_lines[key_path] = line
            document.lines.setdefault(key_path, line)
    return inherited | explicit
