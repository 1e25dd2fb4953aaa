"""Text tables: separated by commas, semicolons, tabs or bars, or aligned with spaces."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, count, islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from neurogrow.errors import DataError
from neurogrow.tables.cells import MISSING
from neurogrow.tables.formats.grid import BATCH_ROWS, Batch, Grid
from neurogrow.tables.sources import Lines
from neurogrow.tables.table import Cells, Table, name_matcher

if TYPE_CHECKING:
    from neurogrow.encoding.encoding import Encoding

SEPARATORS = [",", ";", "\t", "|", " "]
BLOCK_CELLS, BLOCK_LINES = 400_000, 20_000
_HEAD_LINES, _SAMPLE_LINES = 1000, 50
_NO_SEPARATOR = "\x1f"
_COMMENT = re.compile(r"#+(?:\s|$)|\s*$")
_BREAK = re.compile(r"\r\n|\r|\n")
_ROUNDS_EXACTLY = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
_EXACT: dict[str, Any] = {} if _ROUNDS_EXACTLY else {"float_precision": "round_trip"}
"""Older parsers may be off in the last bits unless they are asked; newer ones warn if they are."""


def read_delimited(lines: Lines, separator: str | None, skip: int | None, like: Encoding | None) -> Grid:
    """`lines` begin after those to `skip`. If that is None, opening comments are skipped, however many."""
    comments = 0
    while skip is None and sum(bool(_COMMENT.match(line)) for line in lines.peek(2)) == 2:  # the last may be the header
        next(lines)
        comments += 1
    head = lines.peek(_HEAD_LINES)
    if separator is None:
        separator = _find_separator(head) if like is None else _separator_for(head, like)
    usual_length = sum(map(len, head)) // (len(head) or 1)
    rows = _Rows(lines, separator, usual_length, done=skip or comments)
    return Grid(rows.batches(), separator, comments=comments, plain=rows.plain)


def _separator_for(head: list[str], like: Encoding) -> str:
    """A first line that names the model's columns settles it. A file of its one column has no separator."""
    match, used = name_matcher(like.table_names), {column.name for column in like.used}
    for separator in (_NO_SEPARATOR, *SEPARATORS[:-1]) if head else ():
        names = head[0].split(separator)
        if used <= {match(name.strip().strip('"')) for name in names} and len(names) == len(head[-1].split(separator)):
            return separator
    separator = _find_separator(head)
    has_spaces = len(like.columns) == 1 and like.used[0].kind != "number"
    is_headed = any(sum(match(word) is not None for word in line.split()) > 1 for line in head[:_SAMPLE_LINES])
    return _NO_SEPARATOR if separator == " " and has_spaces and not is_headed else separator


def _find_separator(head: list[str]) -> str:
    """By the last lines, which lie clear of any titles, unless they start inside a quoted cell."""
    from clevercsv import Detector, Error

    head = [line for line in head if not _COMMENT.match(line)] or head
    inside_quotes = "".join(head[:-_SAMPLE_LINES]).count('"') % 2
    head = head[:_SAMPLE_LINES] if inside_quotes else head[-_SAMPLE_LINES:]
    # Padding is squeezed out, so that a space is a candidate only where it stands between cells.
    sample = "\n".join(re.sub(r" *([,;|\t]) *|( ) +", r"\1\2", line.strip(" \r\n"))[:2000] for line in head)
    if "\0" in sample:
        raise DataError("this is not a table: it holds null bytes. If it is text, name its --encoding")
    try:
        dialect = Detector().detect(sample, delimiters=SEPARATORS)
    except Error:
        dialect = None
    if dialect is None:
        raise DataError("cannot tell what separates its cells; pass --separator")
    return str(dialect.delimiter or ",")


@dataclass
class _Rows:
    """The lines that are still to be read, and two ways to read them."""

    lines: Lines
    separator: str
    usual_length: int
    done: int
    """How many lines have been read."""
    irregular: int = 0
    """The last line of a block that was not plain."""

    def batches(self) -> Iterator[Batch]:
        separator = self.separator
        while True:
            lines = map(_unpadded, self.lines) if separator == " " else self.lines
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            first = self.done + 1
            rows: list[list[str]] = []
            try:
                rows.extend(islice(reader, BATCH_ROWS))
            except csv.Error as error:
                line = _starts(first, rows, separator)[-1]
                raise DataError(f"line {line}: {error}; is a quote left open?") from None
            if not rows:
                return
            self.done += reader.line_num
            starts = count(first) if reader.line_num == len(rows) else _starts(first, rows, separator)
            yield dict(zip(starts, rows, strict=False))

    def plain(self, last: Table) -> Table | None:
        size = max(BATCH_ROWS, min(BLOCK_CELLS // len(last.columns), BLOCK_LINES))
        if self.done < self.irregular or not (block := self.lines.block(size * self.usual_length)):
            return None
        text = "".join(map(_unpadded, io.StringIO(block, newline=""))) if self.separator == " " else block
        if (columns := parse_plain(text, self.separator, last)) is None:
            self.irregular = self.done + self.lines.put_back(block)
            return None
        first, self.done = self.done + 1, self.done + len(columns[0])
        return replace(
            last, columns=dict(zip(last.columns, columns, strict=True)), lines=np.arange(first, self.done + 1)
        )


def _unpadded(line: str) -> str:
    return line.replace("\t", " ").strip() + "\n"


def _starts(first: int, rows: list[list[str]], separator: str) -> list[int]:
    """Each row's first line and the one after the last. A cell that has swallowed whole rows is refused."""
    starts = list(accumulate((1 + len(_BREAK.findall(" ".join(row))) for row in rows), initial=first))
    separators = max(map(len, rows), default=1) - 1
    for line, end, row in zip(starts, starts[1:], rows, strict=False):
        for cell in row if end > line + 1 else ():
            later = _BREAK.split(cell.rstrip())[1:]
            if later and all(part.count(separator) == separators for part in later if part) and separators:
                raise DataError(
                    f"line {line}: a quote opens a cell that takes in the rows after it; close or remove it"
                )
    return starts


def parse_plain(text: str, separator: str, last: Table) -> list[Cells] | None:
    """The columns, or None unless each line is one whole row, not empty, with plain numbers where `last` has numbers.

    This uses pandas' compiled parser, which is ten times as fast.
    It pads short rows, so their absence is proved by counting separators.
    """
    content, width, decimal = text.encode(errors="surrogatepass"), len(last.columns), last.decimal or "."
    numeric = {place for place, cells in enumerate(last.columns.values()) if cells.dtype != object}
    if width < 2 or not separator.isascii() or separator == decimal:
        return None
    if b"\0" in content or text.startswith("\ufeff"):
        return None
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    octets = np.frombuffer(content, np.uint8)
    n_lines = 1 + int(np.count_nonzero(octets[:-1] == ord("\n")))
    missing: dict[Any, list[str]] = {place: sorted(MISSING) for place in numeric}
    try:
        frame = pd.read_csv(
            io.BytesIO(content),
            sep=separator,
            header=None,
            dtype={place: float if place in numeric else object for place in range(width)},
            na_values=missing,
            keep_default_na=False,
            skipinitialspace=b" " in content,  # which takes a tenth longer
            decimal=decimal,
            low_memory=False,
            **_EXACT,
        )
    except ValueError:
        return None
    if frame.shape != (n_lines, width):
        return None
    columns: list[Cells] = [frame[place].to_numpy() for place in range(width)]
    texts = (cells for cells in columns if cells.dtype == object and b'"' in content)
    quoted = sum("".join(map(str, cells)).count(separator) for cells in texts)
    if np.count_nonzero(octets == ord(separator)) != (width - 1) * n_lines + quoted:
        return None
    if last.named and columns[-1].dtype == object and (columns[-1] == list(last.columns)[-1]).any():
        return None  # the header may be repeated
    if any((np.abs(columns[place]) >= 1e15).any() for place in numeric):
        return None  # these may be codes, with more digits than a float holds
    empty = np.arange(n_lines)
    for cells in sorted(columns, key=lambda cells: cells.dtype == object):
        blank = [not cell.strip() for cell in cells[empty]] if cells.dtype == object else np.isnan(cells[empty])
        empty = empty[np.array(blank, dtype=bool)]
    return None if len(empty) else columns
