"""Laying a diagram out, with the system's Graphviz or else the engine inside pygraphviz."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import graphviz

from neurogrow.errors import OutputError
from neurogrow.files import unused_path, write_atomically
from neurogrow.model.model import Model
from neurogrow.network.network import Network
from neurogrow.views.captions import Captions, captions_of
from neurogrow.views.diagram import to_dot

FORMATS = ("svg", "png", "pdf", "dot")


def format_of(path: str | os.PathLike[str]) -> str:
    form = Path(path).suffix.lower().removeprefix(".")
    if form not in FORMATS:
        raise OutputError(f"{path}: a diagram's name must end in .svg, .png, .pdf or .dot")
    return form


def draw(subject: Model | Network, form: str = "svg", captions: Captions | None = None) -> bytes:
    """The diagram of a model or a network, in one of `FORMATS`."""
    source = to_dot(subject.network if isinstance(subject, Model) else subject, captions or captions_of(subject))
    if form == "png":
        source = source.replace("{", "{\n\tdpi=144", 1)
    return source.encode() if form == "dot" else _lay_out(source, form)


def render(subject: Model | Network, path: str | os.PathLike[str], captions: Captions | None = None) -> None:
    """Write the diagram in the format that the suffix names. If no engine can run, write the DOT beside it."""
    form = format_of(path)
    try:
        content = draw(subject, form, captions)
    except OutputError as error:
        fallback = unused_path(Path(path).with_suffix(""), ".dot")
        write_atomically(fallback, draw(subject, "dot", captions))
        raise OutputError(f"{path}: {error}. Wrote the diagram's source to {fallback} instead") from error
    write_atomically(path, content)


def _lay_out(source: str, form: str) -> bytes:
    try:
        if shutil.which("dot"):
            return bytes(graphviz.pipe("neato", form, source.encode(), quiet=True))
        import pygraphviz

        with _quietly():
            return bytes(pygraphviz.AGraph(string=source).draw(format=form, prog="nop2"))
    except (ImportError, OSError, ValueError, subprocess.CalledProcessError) as error:
        raise OutputError(
            f"no layout engine could run ({error}); install Graphviz, for example with "
            "`apt install graphviz` or `brew install graphviz`"
        ) from error


@contextmanager
def _quietly() -> Iterator[None]:
    """The wheel's font library prints complaints about newer system settings straight to descriptor 2."""
    original = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
