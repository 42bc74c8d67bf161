"""The one Jinja environment. Every value is escaped for the language of its template."""

import html
import json
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2.runtime import Context

from . import display_names, formatting

TEMPLATE_DIRECTORY = Path(__file__).parents[2] / "templates"
CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029\ufffe\uffff]+")


class Safe(str):
    """Text that is already markup. Concatenation with other text gives a plain str, which is escaped."""


def escape_markdown(text: str) -> str:
    """Escape `text`, so that neither Pandoc nor Quarto's shortcodes interpret it.

    That holds in the body only. In front matter and attributes, Quarto runs even escaped shortcodes.
    """
    text = re.sub(" +", " ", text)
    return re.sub(r"[!#$&()*+\-.:<=>@\[\\\]^_`{|}~]", r"\\\g<0>", text)


def escape_typst(text: str) -> str:
    """Convert `text` to a Typst string literal, with its quotes."""
    return json.dumps(text, ensure_ascii=False)


ESCAPE_FUNCTIONS: dict[str, Callable[[str], str]] = {
    ".html": html.escape,
    ".xml": html.escape,
    ".typ": escape_typst,
}


@lru_cache
def _get_escape_function(template_name: str) -> Callable[[str], str]:
    return ESCAPE_FUNCTIONS.get(Path(template_name).suffix, escape_markdown)


@jinja2.pass_context
def _escape_value(context: Context, value: Any) -> str:
    if isinstance(value, Safe):
        return value
    return _get_escape_function(context.name or "")(CONTROL_CHARACTERS.sub(" ", str(value)))


class _Environment(jinja2.Environment):
    @staticmethod
    def concat(parts: Iterable[str]) -> Safe:  # pyright: ignore[reportIncompatibleVariableOverride]
        """Join the output of a macro or block, which is escaped already."""
        return Safe("".join(parts))


def create_environment(study_directory: Path) -> jinja2.Environment:
    """Create the environment. The study's `templates/` override the package's, except as `turnlens/NAME`."""
    package_loader = jinja2.FileSystemLoader(TEMPLATE_DIRECTORY)
    study_loader = jinja2.FileSystemLoader(study_directory / "templates", encoding="utf-8-sig")
    environment = _Environment(
        loader=jinja2.ChoiceLoader(
            [study_loader, package_loader, jinja2.PrefixLoader({"turnlens": package_loader})]
        ),
        finalize=_escape_value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        comment_start_string="{##",  # Quarto's {#id} would open a comment
        comment_end_string="##}",
    )
    environment.filters.update(
        count=formatting.format_count,
        decimal=formatting.format_decimal,
        bounded=formatting.format_bounded,
        p_value=formatting.format_p_value,
        p_equals=formatting.format_p_relation,
        percent=formatting.format_percent,
        plural=formatting.pluralize_noun,
        possessive=formatting.format_possessive,
        counted=formatting.format_quantity,
        listed=formatting.format_list,
        sentence=formatting.capitalize_first,
    )
    environment.filters.update(
        safe=Safe, model=display_names.get_model_name, signal=display_names.get_signal_name
    )
    environment.filters["oneline"] = lambda markup: type(markup)(" ".join(markup.split()))
    return environment
