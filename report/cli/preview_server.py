"""The server behind `quarto preview`: reloading the page renders it again if a file has changed."""

import functools
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import override

from ...extract.problems import InputError
from ..storage.cache import list_files
from ..storage.outputs import OUTPUT_DIRECTORY, RESULTS_DIRECTORY


def create_preview_server(
    directory: Path, address: tuple[str, int], render_report: Callable[[], Path]
) -> ThreadingHTTPServer:
    """Create a server of the study's `_output/`, whose root is the page from `render_report`."""
    render_lock = threading.Lock()

    @functools.lru_cache(maxsize=1)
    def render_version(_: tuple[tuple[Path, int], ...]) -> Path:
        return render_report()

    def update_report() -> Path:
        with render_lock:
            sources = list_files(
                directory, skip=[directory / OUTPUT_DIRECTORY, directory / RESULTS_DIRECTORY]
            )
            return render_version(tuple((path, path.stat().st_mtime_ns) for path in sources))

    class RequestHandler(SimpleHTTPRequestHandler):
        @override
        def do_GET(self) -> None:
            try:
                report = update_report()
            except (InputError, OSError) as error:
                self.send_error(HTTPStatus.INTERNAL_SERVER_ERROR, "The report is not rendered", str(error))
                return
            if self.path.partition("?")[0] == "/":
                self.path = f"/{report.name}"
            super().do_GET()

        @override
        def end_headers(self) -> None:
            self.send_header("Cache-Control", "no-store")
            super().end_headers()

    return ThreadingHTTPServer(
        address, functools.partial(RequestHandler, directory=directory / OUTPUT_DIRECTORY)
    )
