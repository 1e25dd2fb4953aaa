"""Writing files so that a failure never leaves half of one, or harms the one before."""

import itertools
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from neurogrow.errors import OutputError

FilePath = str | os.PathLike[str]
MAX_INSPECTED_BYTES = 1 << 22


class FileKind(NamedTuple):
    """A kind of file that we write, and whether a file's start is of that kind."""

    name: str
    recognises: Callable[[bytes], object]
    suffixes: Sequence[str] = ()
    """Those that its name may end in; by default any."""


def _matching(name: str, *patterns: bytes, suffixes: Sequence[str] = ()) -> FileKind:
    return FileKind(name, lambda content: any(re.match(each, content, re.DOTALL) for each in patterns), suffixes)


_PICTURES = (
    rb"\x89PNG|GIF89a",
    rb"%PDF.*?/Producer ?\((Matplotlib|cairo)",
    rb"<\?xml.{0,2000}Matplotlib v",
    rb'<svg .*?(data-neuron|data-block|class="graph")',
)
MODEL = _matching(
    "a saved model",
    rb'\{\s*"version": \d.*?\n  "seed": .*?\n  "encoding": \{',
    rb"version: \d.*?\nseed: .*?\nencoding:",
)
PLOT = _matching("a picture of neurogrow's", *_PICTURES, rb"digraph network \{", suffixes=(".svg", ".png", ".pdf"))
DIAGRAM = PLOT._replace(suffixes=(*PLOT.suffixes, ".dot", ".gv"))
ANIMATION = PLOT._replace(suffixes=(".gif",))
REPORT = _matching("a report of neurogrow's", rb"<!doctype html>.*?neurogrow report</title>")
COMPARISON = _matching(
    "a comparison of neurogrow's",
    *_PICTURES,
    rb"[\w,]*\bname,[\w,]*\bseconds,[\w,]*\berror\b",
    rb'\{\s*"task": .*?"results": \[',
    rb"(\|  \| |\\begin\{table\}).*?one standard deviation\.",
    suffixes=(".csv", ".json", ".md", ".tex", *PLOT.suffixes),
)


def format_of(path: FilePath, kind: FileKind) -> str:
    """The suffix without its dot, if the kind allows it."""
    suffix = Path(path).suffix.lower()
    if kind.suffixes and suffix not in kind.suffixes:
        listed = " or ".join(", ".join(kind.suffixes).rsplit(", ", 1))
        raise OutputError(f"{path}: the name must end in {listed}")
    return suffix[1:]


def protect(kind: FileKind, path: FilePath | None, *, force: bool) -> None:
    """Unless forced, refuse to go on if this file exists and holds something of another kind."""
    if force or not (path and Path(path).is_file()):
        return
    with suppress(OSError), Path(path).open("rb") as file:
        if not (content := file.read(MAX_INSPECTED_BYTES)) or kind.recognises(content):
            return
    raise OutputError(
        f"{path}: this file is not {kind.name}, so it stays; "
        "choose another name, or replace it with --force (`force=True` in Python)"
    )


def check_writable(paths: Sequence[Path], sources: Sequence[Path] = ()) -> None:
    """Each must be a file of its own that can be written, and none of the `sources`."""
    for number, path in enumerate(paths):
        try:
            if path.is_dir():
                raise OutputError(f"{path}: this is a folder; give the output a file's name")
            if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
                raise OutputError(f"{path}: this command reads that file, so it will not write over it")
            if path.resolve() in map(Path.resolve, paths[:number]):
                raise OutputError(f"{path}: two outputs have this name")
            if path.exists() and not os.access(path, os.W_OK):
                raise OutputError(f"{path}: cannot write: the file is read-only")
            if path.is_file() or not path.exists():
                probe_folder_of(path)
        except OSError as error:
            cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
            raise OutputError(f"{path}: cannot write: {cause}") from error


def write_atomically(path: FilePath, content: str | bytes) -> None:
    """Replace `path` with `content` (text as UTF-8) in one step."""
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """A file that takes the place of `path`, keeping its permissions and links, if the block succeeds."""
    given = Path(path)
    target = given.resolve()
    draft = _draft_beside(target)
    try:
        if given.exists() and not given.is_file():  # a device or a pipe must not be renamed over
            with given.open("wb") as file:
                yield file
            return
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"{path}: cannot write: {error.strerror}") from error


def probe_folder_of(path: Path) -> None:
    """Raise `OSError` if no file can be made there. On Windows, `tempfile` takes a refusal as a reason to try on."""
    draft = _draft_beside(path.resolve())
    draft.touch(exist_ok=False)
    draft.unlink()


def _draft_beside(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(6)}.tmp")


def unused_path(stem: Path, ending: str) -> Path:
    """`stem` + `ending` or, if that is taken, the first free one of stem-2, stem-3, ..."""
    names = (Path(f"{stem}{'' if n == 1 else f'-{n}'}{ending}") for n in itertools.count(1))
    return next(path for path in names if not os.path.lexists(path))
