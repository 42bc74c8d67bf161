"""Fill the templates: from deidentified results to the Markdown of each page."""

import datetime
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...extract.atomic import write_text
from ...extract.problems import InputError
from ..document.assets import ASSET_DIRECTORY, Assets
from ..document.author_sections import INLINE_RESULTS_FILE, AuthorSections, describe_template_error
from ..document.figure import RenderedFigure
from ..paper.context import build_report_context
from ..results.deidentification import DeidentifiedResults
from ..storage.outputs import write_outputs


def build_pages(
    directory: Path, results: DeidentifiedResults, contexts: Mapping[str, Mapping[str, Any]]
) -> tuple[dict[str, str], list[RenderedFigure]]:
    """Return the text of each page in `contexts`, and the figures that they show.

    A template sees the earlier pages as `pages`. A copy of each page is kept with its assets,
    since Quarto's messages refer to its lines.
    """
    assets = Assets(directory, results)
    sections, report_context = AuthorSections.read(directory, results.quick), build_report_context(results)
    assets.environment.globals.update(
        bibliography=sections.bibliography, date=datetime.date.today().isoformat()
    )

    inline_results = report_context["quotable"]
    listing = "".join(f"- `{{{{ {name} }}}}` {text}\n" for name, text in inline_results.items())
    write_outputs(directory, {INLINE_RESULTS_FILE: listing.encode()})
    report_context["own"] = sections.substitute_results(inline_results)

    pages = {}
    for name, context in contexts.items():
        text = assets.render_page(
            f"{name}/{name}.qmd", {**report_context, **context, "page": name, "pages": pages}
        )
        pages[name] = sections.resolve_labels(text, name)
    figures = assets.finish()
    for name, text in pages.items():
        write_text(directory / ASSET_DIRECTORY / f"{name}.qmd", text)
    return pages, figures


@contextmanager
def translate_template_errors(directory: Path) -> Iterator[None]:
    """Turn any exception from one of the study's own templates into an InputError with its file and line."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        overrides = [
            frame for frame in frames if Path(frame.filename).is_relative_to(directory / "templates")
        ]
        if not overrides:
            raise
        file = Path(overrides[-1].filename).relative_to(directory).as_posix()
        message = f"{type(error).__name__}: {error}"
        raise InputError(describe_template_error(message, file, overrides[-1].lineno)) from None
