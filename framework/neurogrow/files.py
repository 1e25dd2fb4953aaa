"""Writing files so that a failure never leaves half of one, or harms the one before."""

import itertools
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from neurogrow.errors import OutputError

MAX_INSPECTED_BYTES = 1 << 22


class FileKind(NamedTuple):
    """A kind of file that we write, and whether a file's start is of that kind."""

    name: str
    recognises: Callable[[bytes], object]


def _matching(name: str, *patterns: bytes) -> FileKind:
    return FileKind(name, lambda content: any(re.match(pattern, content, re.DOTALL) for pattern in patterns))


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
PICTURE = _matching("a picture of neurogrow's", *_PICTURES, rb"digraph network \{")
REPORT = _matching("a report of neurogrow's", rb"<!doctype html>.*?neurogrow report</title>")
COMPARISON = _matching(
    "a comparison of neurogrow's",
    *_PICTURES,
    rb"[\w,]*\bname,[\w,]*\bseconds,[\w,]*\berror\b",
    rb'\{\s*"task": .*?"results": \[',
    rb"(\|  \| |\\begin\{table\}).*?one standard deviation\.",
)


def check_suffix(path: str | os.PathLike[str] | None, suffixes: Sequence[str]) -> None:
    if path is not None and suffixes and Path(path).suffix.lower() not in suffixes:
        raise OutputError(f"{path}: the name must end in {' or '.join(suffixes)}")


def protect(kind: FileKind, *paths: str | os.PathLike[str] | None, force: bool = False) -> None:
    """Unless forced, refuse to go on if one of these files exists and holds something of another kind."""
    for path in map(Path, filter(None, paths)):
        if force or not path.is_file():
            continue
        try:
            with path.open("rb") as file:
                content = file.read(MAX_INSPECTED_BYTES)
            is_ours = not content or kind.recognises(content)
        except OSError:
            is_ours = False
        if not is_ours:
            raise OutputError(
                f"{path}: this file is not {kind.name}, so it stays; "
                "choose another name, or replace it with --force (`force=True` in Python)"
            )


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace `path` with `content` (text as UTF-8) in one step."""
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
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
