"""From a path or standard input to bytes, and from bytes to lines."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

from neurogrow.errors import DataError, listing

UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
CODE_PAGES = ["cp1251", "cp1252"]
SAMPLE_BYTES = 1_000_000
_COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"\xfd7zXZ\0": lzma} | {b"BZh%d1AY" % n: bz2 for n in range(10)}


@contextmanager
def opened(path: str | os.PathLike[str], source: str) -> Iterator[BinaryIO]:
    """The table's bytes, unpacked, in a file that can be read again. Errors in the block get the source's name."""

    def spooled(stream: IO[bytes]) -> BinaryIO:
        spool = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(stream, spool)
        return cast("BinaryIO", spool)

    with ExitStack() as stack:
        try:
            try:
                file = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
                file = spooled(file) if path == "-" or not file.seekable() else file
                file = spooled(stack.enter_context(packed)) if (packed := _packed_table(file)) else file
            except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
                raise DataError(f"cannot read: {getattr(error, 'strerror', None) or error}") from error
            yield file
        except DataError as error:
            raise DataError(f"{source}: {error}") from error.__cause__


def start_of(file: BinaryIO) -> bytes:
    file.seek(0)
    sample = file.read(SAMPLE_BYTES)
    file.seek(0)
    return sample


def choose_encoding(sample: bytes, given: str | None, code_pages: Sequence[str]) -> str:
    """The codec's own name for the encoding that is given, or else detected among Unicode and the code pages."""
    import chardet

    try:
        detecting: dict[str, Any] = {"include_encodings": [*UNICODE, *code_pages], "no_match_encoding": "utf-8"}
        name = given or chardet.detect(sample, max_bytes=SAMPLE_BYTES, **detecting)["encoding"]
        if name is not None:
            return codecs.lookup(name).name.replace("ascii", "utf-8")
    except (LookupError, ValueError):
        raise DataError(f"cannot read text as {given or listing(code_pages)}; name another --encoding") from None
    raise DataError("this is not a table: expected text, a workbook or Parquet")


class Lines(Iterator[str]):
    """A file's text, to be taken a line or a block of lines at a time."""

    def __init__(self, file: BinaryIO, encoding: str) -> None:
        try:
            self._text = _Borrowed(file, encoding, newline="")
        except LookupError:
            raise DataError(f"{encoding!r} is no text encoding") from None
        self._waiting: deque[str] = deque()

    def __next__(self) -> str:
        if not (self._waiting or self.put_back(self.block(io.DEFAULT_BUFFER_SIZE))):
            raise StopIteration
        return self._waiting.popleft()

    def block(self, size: int) -> str:
        """Whole lines, of at least this many characters unless the file ends."""
        waiting = "".join(self._waiting)
        self._waiting.clear()
        try:
            return "".join([waiting, self._text.read(max(size - len(waiting), 0)), self._text.readline()])
        except UnicodeError as error:
            remedy = "name its encoding, as in --encoding cp1252 for a Western Windows file"
            raise DataError(f"it is not all {self._text.encoding} text ({error}); {remedy}") from None

    def put_back(self, block: str) -> int:
        """Let these lines come next. Returns their number."""
        lines = io.StringIO(block, newline="").readlines()
        self._waiting.extendleft(reversed(lines))
        return len(lines)

    def peek(self, count: int) -> list[str]:
        lines = list(islice(self, count))
        self._waiting.extendleft(reversed(lines))
        return lines


class _Borrowed(io.TextIOWrapper):
    def close(self) -> None:
        """The file stays open, to be read again."""


def _packed_table(file: BinaryIO) -> IO[bytes] | None:
    """The content of a compressed file, or of a zip archive that is no workbook."""
    sample = start_of(file)
    for signature, module in _COMPRESSIONS.items():
        if sample.startswith(signature):
            return cast("IO[bytes]", module.open(file))
    if not (sample.startswith(b"PK\x03\x04") and zipfile.is_zipfile(file)):
        return None
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if {"[Content_Types].xml", "mimetype"} & set(names):
        return None
    if len(names) != 1:
        raise DataError(f"a zip archive must hold one table, and this has {len(names)} files: {listing(names)}")
    return archive.open(names[0])
