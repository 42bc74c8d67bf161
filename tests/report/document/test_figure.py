import dataclasses
import io

import joblib
import matplotlib
import pandas as pd
from PIL import Image
from turnlens.report.document.figure import Figure, render_figure, render_figures
from turnlens.report.storage.checkpoint_store import CheckpointStore


def draw_line(canvas, data, title):
    canvas.subplots().plot(data["x"], label=title)
    canvas.legend()


FIGURE = Figure("line", draw_line, pd.DataFrame({"x": [1, 2]}), "A line.", 1.0, {"title": "$\\notmath$"})


def test_a_figure_has_300_dpi_no_metadata_and_the_same_bytes_under_any_settings():
    files = render_figure(FIGURE)
    image = Image.open(io.BytesIO(files[".png"]))
    assert image.size == (1950, 300)
    assert set(image.info) == {"dpi"}
    assert b"<metadata" not in files[".svg"]
    with matplotlib.rc_context({"lines.linewidth": 9, "text.usetex": True}):
        assert render_figure(FIGURE) == files


def test_narrow_height_adds_an_image_for_phones():
    files = render_figure(dataclasses.replace(FIGURE, narrow_height=2), with_png=False)
    assert list(files) == [".svg", ".narrow.svg"]
    assert b'width="259.2pt" height="144pt"' in files[".narrow.svg"]


def test_every_input_of_the_image_changes_its_key():
    changes = [{}, {"data": pd.DataFrame({"x": [1, 3]})}, {"height": 2.0}, {"options": {"title": "b"}}]
    keys = [dataclasses.replace(FIGURE, **change).compute_key("") for change in changes]
    assert len({*keys, FIGURE.compute_key("Draft")}) == 5


def test_a_modified_cache_entry_is_drawn_again(tmp_path):
    def render_files():
        with joblib.parallel_config(n_jobs=1):
            return render_figures({"line": FIGURE}, "", CheckpointStore(tmp_path, "figures"), False)[
                "line"
            ].files

    expected = render_files()
    (entry,) = (tmp_path / ".cache" / "figures").iterdir()
    entry.write_bytes(entry.read_bytes().replace(b"<svg", b"<bad"))
    assert render_files() == expected
