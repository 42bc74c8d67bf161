"""Figure specifications, and their cached rendering as SVG and as PNG at 300 dpi, without metadata."""

import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from ..storage.cache import compute_fingerprint
from ..storage.checkpoint_store import CheckpointStore

WIDTH = 6.5  # inches: the text width of the PDF and the Word file
NARROW_WIDTH = 3.6  # inches: the text width of a phone
# Okabe and Ito's colours, which stay apart under the common forms of colour blindness.
BLUE, ORANGE, GREEN, PURPLE, GREY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#666666"
LIGHT_GREY = "#D9D9D9"
STYLE = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in a label is a dollar sign
    "svg.hashsalt": "turnlens",  # the same figure gives the same bytes
}
# A coordinate's digits past a hundredth of a point, and indentation.
_SVG_PADDING = re.compile(rb"(?<=[1-9]\.\d\d)\d{3,}|(?<=\d\d\.\d\d)\d{3,}|(?<=\n) +")
_EMPTY_METADATA = {"svg": dict.fromkeys(["Creator", "Date", "Format", "Type"]), "png": {"Software": None}}


@dataclass(frozen=True)
class Figure:
    """A figure's specification: `draw(canvas, data, **options)` fills a matplotlib Figure.

    `draw` is a module-level function that reads only its arguments, so that its output can be cached.
    `data` is also the download, and `alt` the alternative text. Heights are in inches. With
    `narrow_height`, the figure is also drawn at `NARROW_WIDTH` for phones; otherwise it scrolls there.
    """

    name: str
    draw: Callable[..., None]
    data: pd.DataFrame = field(compare=False, repr=False)
    alt: str
    height: float = 3.0
    options: Mapping[str, Any] = field(default_factory=dict)
    narrow_height: float | None = None

    def compute_key(self, watermark: str) -> str:
        """Hash everything but the package's code that can change the image."""
        function_name = f"{self.draw.__module__}.{self.draw.__qualname__}"
        sizes = (self.height, self.narrow_height)
        return compute_fingerprint(self.data, function_name, sizes, self.options, watermark)


@dataclass(frozen=True)
class RenderedFigure:
    """A figure's image `files`, by suffix."""

    name: str
    alt: str
    files: dict[str, bytes] = field(repr=False)


def render_figures(
    figures: Mapping[str, Figure], watermark: str, store: CheckpointStore, with_png: bool
) -> dict[str, RenderedFigure]:
    """Render, in parallel, those of `figures` that `store` does not hold."""
    keys = {name: figure.compute_key(watermark) for name, figure in figures.items()}
    files = {name: store.get(key) for name, key in keys.items()}
    jobs = {
        name: partial(render_figure, figures[name], watermark, with_png) for name in keys if not files[name]
    }
    if jobs:
        from ...stats.jobs import run_jobs

        for name, images in run_jobs("Drawing figures", jobs).items():
            files[name] = store[keys[name]] = images
    return {name: RenderedFigure(figure.name, figure.alt, files[name]) for name, figure in figures.items()}


def render_figure(figure: Figure, watermark: str = "", with_png: bool = True) -> dict[str, bytes]:
    """Render `figure` to image files by suffix, independently of the user's matplotlib settings."""
    files = _render_images(figure, (WIDTH, figure.height), watermark, ["svg", "png"] if with_png else ["svg"])
    if figure.narrow_height:
        size = (NARROW_WIDTH, figure.narrow_height)
        files[".narrow.svg"] = _render_images(figure, size, watermark, ["svg"])[".svg"]
    return files


def _render_images(
    figure: Figure, size: tuple[float, float], watermark: str, formats: list[str]
) -> dict[str, bytes]:
    import matplotlib.figure
    import matplotlib.style

    files = {}
    with matplotlib.style.context(["default", STYLE]):
        canvas = matplotlib.figure.Figure(figsize=size, layout="constrained")
        figure.draw(canvas, figure.data, **figure.options)
        if watermark:
            canvas.suptitle(watermark, x=0.995, ha="right", fontsize=7, color=GREY)
        for image_format in formats:
            buffer = io.BytesIO()
            canvas.savefig(buffer, format=image_format, dpi=300, metadata=_EMPTY_METADATA[image_format])
            canvas.set_layout_engine(None)  # The layout is half of the cost, and is the same for each format.
            files[f".{image_format}"] = buffer.getvalue()
    return files | {".svg": _SVG_PADDING.sub(b"", files[".svg"])}
