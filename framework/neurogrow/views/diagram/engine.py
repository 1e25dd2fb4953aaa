"""Running Graphviz in this process, from the libraries in pygraphviz's wheel."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from html import escape
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, Any

import graphviz
import pygraphviz

from neurogrow.errors import OutputError

SYSTEM_FONTS = Path("/etc/fonts/fonts.conf")
_LOCK = threading.Lock()
"""Graphviz has global state."""


class InProcessDigraph(graphviz.Digraph):  # type: ignore[misc]
    """Its `pipe`, which Jupyter calls to show it, needs no `dot` program."""

    def pipe(self, format: str | None = None, *, engine: str | None = None, encoding: str | None = None) -> Any:
        content, _ = run_graphviz(self.source, format or self.format, engine or self.engine)
        return content.decode(encoding) if encoding else content


def run_graphviz(source: str, form: str, engine: str = "dot") -> tuple[bytes, list[str]]:
    """The picture, and Graphviz's warnings. A graph's own `layout` overrides the engine."""
    with _LOCK, _fallback_fonts(), _captured_stderr() as log:
        try:
            content = pygraphviz.AGraph(string=source).draw(format=form, prog=engine)
        except ValueError as error:
            raise OutputError(f"Graphviz could not draw the diagram: {' '.join(_messages(log)) or error}") from None
        return content, _messages(log)


def _messages(log: IO[bytes]) -> list[str]:
    log.seek(0)
    lines = log.read().decode(errors="replace").splitlines()
    return [line.partition(": ")[2] for line in lines if line.startswith(("Warning: ", "Error: "))]


@contextmanager
def _captured_stderr() -> Iterator[IO[bytes]]:
    """Graphviz and Fontconfig write to the file descriptor, and not through Python."""
    with TemporaryFile(buffering=0) as log, ExitStack() as undo:
        with suppress(OSError):  # the process has no standard error
            saved = os.dup(2)
            undo.callback(os.close, saved)
            undo.callback(os.dup2, saved, 2)
            os.dup2(log.fileno(), 2)
        yield log


@contextmanager
def _fallback_fonts() -> Iterator[None]:
    """A Linux without fonts, such as a slim container, borrows matplotlib's."""
    with ExitStack() as undo:
        if sys.platform == "linux" and not SYSTEM_FONTS.exists() and "FONTCONFIG_FILE" not in os.environ:
            import matplotlib

            folder = Path(matplotlib.get_data_path(), "fonts", "ttf")
            settings = undo.enter_context(NamedTemporaryFile("w", encoding="utf-8"))
            print(f"<fontconfig><dir>{escape(str(folder))}</dir></fontconfig>", file=settings, flush=True)
            os.environ["FONTCONFIG_FILE"] = settings.name
            undo.callback(os.environ.pop, "FONTCONFIG_FILE")
        yield
