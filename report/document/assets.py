"""Rendering a Quarto page from templates, with the tables, figures and other files that it refers to.

Tables and downloads go into files of their own, one a format, which `formats/parts.lua` splices in
after Quarto's filters. Quarto never parses them, which is faster and runs no shortcode in them.
"""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ...extract.atomic import write_atomically
from ...extract.package_files import STYLE_FILE, read_package_file
from ..results.deidentification import DeidentifiedResults
from ..storage.cache import compute_fingerprint
from ..storage.checkpoint_store import CheckpointStore
from ..storage.csv_writer import encode_csv
from .figure import Figure, RenderedFigure, render_figures
from .jinja_environment import Safe, create_environment
from .table import Table

ASSET_DIRECTORY = Path("results/.pages")


class Assets:
    """The files that templates request, each named by a hash of its content.

    Every page, table, figure and download passes through here, and is checked with
    `results.check_shareable`. A study's own templates call the methods that return `Safe` paths.
    """

    def __init__(self, study_directory: Path, results: DeidentifiedResults) -> None:
        self.draft = results.quick
        notices = {"Simulated data": results.simulated, "Draft": results.quick}
        self.watermark = ". ".join(text for text, applies in notices.items() if applies)
        self.environment = create_environment(study_directory)
        self.environment.globals.update(assets=self, study=results.published)
        self._check_shareable = results.check_shareable
        self._study_directory = study_directory
        self._files: dict[str, bytes] = {}
        self._figures: dict[str, Figure] = {}

    def render_page(self, template: str, context: Mapping[str, Any]) -> str:
        """Render the page `template`, and register the files that it requests."""
        text = self.environment.get_template(template).render(context)
        self._check_shareable(template, text)
        return text

    def table(self, table: Table) -> Safe:
        """Register `table` in each format, and return its path without the suffix."""
        self._check_shareable(table.name, table.data)
        suffixes = [".html"] if self.draft else [".html", ".typ", ".xml"]
        files = {suffix: self._render_file(f"table{suffix}", table=table) for suffix in suffixes}
        return self._add_files(table.name, files)

    def download(self, name: str, data: pd.DataFrame) -> Safe:
        """Register a link that embeds `data` as `name`.csv, and return its path without the suffix."""
        self._check_shareable(name, data)
        encoded = Safe(base64.b64encode(encode_csv(data)).decode())
        return self._add_files(
            name, {".html": self._render_file("download.html", name=name, encoded=encoded)}
        )

    def figure(self, figure: Figure) -> Safe:
        """Register `figure`, and return its path without the suffix."""
        self._check_shareable(figure.name, figure.data)
        self._check_shareable(figure.name, repr(figure.options))
        stem = f"{figure.name}-{figure.compute_key(self.watermark)[:12]}"
        self._figures[stem] = figure
        return Safe((ASSET_DIRECTORY / stem).as_posix())

    def file(self, template: str, **context: Any) -> Safe:
        """Register a style sheet, script or filter from `templates/formats`, and return its path."""
        return self._add_file(template, self._render_file(template, **context))

    def bibliography(self, entries: str) -> Safe:
        """Register the BibTeX `entries`, and return their path."""
        return self._add_file("references.bib", entries.encode())

    def citation_style(self) -> Safe:
        """Register the APA citation style, and return its path."""
        return self._add_file("apa.csl", read_package_file(STYLE_FILE))

    def word_styles(self, running_head: str | None = None) -> Safe:
        """Register Word's styles (with `running_head`, the manuscript's), and return their path."""
        from .docx_styles import build_reference_document

        # The content has a timestamp, so it cannot name the file.
        name = f"styles-{compute_fingerprint(self.watermark, running_head)[:12]}.docx"
        self._files[name] = build_reference_document(self.watermark, running_head)
        return Safe((ASSET_DIRECTORY / name).as_posix())

    def finish(self) -> list[RenderedFigure]:
        """Draw the figures and write every file. A full render also deletes the files that no page uses."""
        stage = "draft-figures" if self.draft else "figures"
        store = CheckpointStore(self._study_directory / "results", stage)
        figures = render_figures(self._figures, self.watermark, store, with_png=not self.draft)
        store.drop_unused()
        for stem, figure in figures.items():
            self._files |= {stem + suffix: content for suffix, content in figure.files.items()}
        directory = self._study_directory / ASSET_DIRECTORY
        for name, content in self._files.items():
            path = directory / name
            if not path.exists() or path.read_bytes() != content:
                with write_atomically(path) as temporary_path:
                    temporary_path.write_bytes(content)
        if not self.draft:
            for path in directory.iterdir():
                if path.is_file() and path.name not in self._files:
                    path.unlink()
        return list(figures.values())

    def _render_file(self, template: str, **context: Any) -> bytes:
        return self.render_page(f"formats/{template}", {"mark": self.watermark, **context}).encode()

    def _add_file(self, name: str, content: bytes) -> Safe:
        path = Path(name)
        return Safe(self._add_files(path.stem, {path.suffix: content}) + path.suffix)

    def _add_files(self, name: str, files: Mapping[str, bytes]) -> Safe:
        stem = f"{name}-{compute_fingerprint(files)[:12]}"
        self._files |= {stem + suffix: content for suffix, content in files.items()}
        return Safe((ASSET_DIRECTORY / stem).as_posix())
