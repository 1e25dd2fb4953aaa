"""Text tables: separated by commas, semicolons, tabs or bars, or aligned with spaces."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, islice

from neurogrow.data.formats.grid import BATCH_ROWS, Batch, Grid
from neurogrow.errors import DataError

SEPARATORS = [",", ";", "\t", "|", " "]
_SAMPLE_LINES = 50
_BREAK = re.compile(r"\r\n|\r|\n")


def read_delimited(lines: Iterator[str], separator: str | None) -> Grid:
    head = list(islice(lines, _SAMPLE_LINES))
    separator = separator or _find_separator(head)
    lines = chain(head, lines)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return Grid(_batches(lines, separator), separator)


def _find_separator(head: list[str]) -> str:
    from clevercsv import Detector, Error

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


def _batches(lines: Iterable[str], separator: str) -> Iterator[Batch]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    while True:
        first = reader.line_num + 1
        rows: list[list[str]] = []
        try:
            rows.extend(islice(reader, BATCH_ROWS))
        except csv.Error as error:
            line = _starts(first, rows, separator)[-1]
            raise DataError(f"line {line}: {error}; is a quote left open?") from None
        if not rows:
            return
        one_line_each = reader.line_num - first + 1 == len(rows)
        yield range(first, first + len(rows)) if one_line_each else _starts(first, rows, separator)[:-1], rows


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
