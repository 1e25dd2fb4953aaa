"""Weka's ARFF: declared types, quotes with escapes, comments, sparse rows and row weights."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from neurogrow.errors import DataError
from neurogrow.tables.cells import plain_numbers
from neurogrow.tables.formats.grid import BATCH_ROWS, AsWritten, places_of
from neurogrow.tables.table import Cells, Table, as_cells

OPENING = re.compile(r"(?:\s|%[^\r\n]*+)*+@relation\b", re.I)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*+")
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|(?:numeric|real|integer|string|date)\b)\s*(.*)", re.I
)
_CELL = re.compile(rf"(?:^|\s*,|\t)\s*({_QUOTED}|[^,\t]*)")
_ENTRY = re.compile(rf"(\d+)\s+({_QUOTED}|[^,}}]*)")
_WEIGHTED = re.compile(r"(.*[^\s,])[\s,]++\{\s*(\d+\.?\d*(?:[eE][-+]?\d+)?)\s*\}")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_DATE_FIELDS = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A"} | {
    letter: f"%{code}" for letter, code in zip("yMdDHhmsSaEzZX", "YmdjHIMSfpaZzz", strict=True)
}
"""From the patterns of Java's SimpleDateFormat to those of strptime."""
_OFFSET = re.compile(r":\d\d.*[-+]\d\d")


class _Attribute(NamedTuple):
    name: str
    type: str
    """One of "numeric", "real", "integer", "string", "date", or the categories in braces."""
    date_format: str

    @property
    def categories(self) -> list[str | None]:
        return list(map(_text, _CELL.findall(self.type[1:-1]))) if self.type[0] == "{" else []


def read_arff(lines: Iterator[str], as_written: AsWritten) -> Iterator[Table]:
    bare = (_BEFORE_COMMENT.findall(line)[0] if "%" in line else line for line in lines)
    numbered = ((number, line) for number, line in enumerate(map(str.strip, bare), 1) if line)
    attributes = _read_header(numbered)
    names = list(places_of([attribute.name for attribute in attributes]))
    texts = frozenset(attribute.name for attribute in attributes if attribute.type[0] in "{s")
    spelt = set(as_written(names))
    omitted = [next(iter(attribute.categories), "0") for attribute in attributes]
    batch = list(islice(numbered, BATCH_ROWS))
    while True:
        numbers = [number for number, _ in batch]
        rows = [_read_row(number, line, omitted) for number, line in batch]
        columns = {
            attribute.name: _typed(attribute, [cells[place] for cells, _ in rows], numbers, attribute.name in spelt)
            for place, attribute in enumerate(attributes)
        }
        weights = np.array([weight for _, weight in rows], dtype=float)
        yield Table(columns, lines=np.array(numbers, dtype=np.intp), categorical=texts, weights=weights)
        if not (batch := list(islice(numbered, BATCH_ROWS))):
            return


def _read_header(numbered: Iterator[tuple[int, str]]) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in numbered:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if found := _ATTRIBUTE.match(line):
            kind = found[2] if found[2][0] == "{" else found[2].lower()
            attributes.append(_Attribute(_text(found[1]) or "?", kind, _text(found[3]) or ""))
        elif not line.lower().startswith("@relation"):
            raise DataError(f"line {number}: expected @attribute, a name, and numeric, string, date or {{categories}}")
    raise DataError("the ARFF file has no @data section")


def _read_row(number: int, line: str, omitted: list[str | None]) -> tuple[list[str | None], float]:
    """The cells and the weight. A sparse row leaves out the cells that are 0, or the first category."""
    weighted = _WEIGHTED.fullmatch(line) if line.endswith("}") else None
    line, weight = (weighted[1], float(weighted[2])) if weighted else (line, 1.0)
    if line.startswith("{"):
        given = dict(enumerate(omitted)) | {int(place[:18]): _text(cell) for place, cell in _ENTRY.findall(line)}
        cells = list(given.values())
    else:
        cells = list(map(_text, _CELL.findall(line.removesuffix(","))))
    if len(cells) != len(omitted):
        raise DataError(f"line {number} has {len(cells)} cells, not {len(omitted)}")
    if weight == np.inf:
        raise DataError(f"line {number}: its weight is too large")
    return cells, weight


def _text(cell: str) -> str | None:
    """Only a bare question mark is missing."""

    def unescaped(escape: re.Match[str]) -> str:
        return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _ESCAPES.get(escape[1], escape[1])

    cell = cell.strip()
    if cell[:1] in "'\"" and re.fullmatch(_QUOTED, cell):
        return re.sub(r"\\(u[0-9a-fA-F]{4}|.)", unescaped, cell[1:-1])
    return None if cell in ("?", "") else cell


def _typed(attribute: _Attribute, texts: list[str | None], lines: list[int], as_written: bool) -> Cells:
    cells = np.array(texts, dtype=object)
    if attribute.type == "string":
        return cells
    if categories := set(attribute.categories):
        typed, misfits, expected = cells, [text not in categories for text in texts], "one of its categories"
    elif attribute.type == "date":
        typed = _dates(attribute, cells)
        misfits, expected = pd.isna(typed).tolist(), f"a date in the form {attribute.date_format or 'of ISO 8601'}"
    else:
        numbers = plain_numbers([text or "" for text in texts], ".")
        misfits = [numbers is None and plain_numbers([text or ""], ".") is None for text in texts]
        typed, expected = cells if as_written or numbers is None else numbers, "a number"
    for line, text, misfit in zip(lines, texts, misfits, strict=True):
        if misfit and text is not None:
            raise DataError(f"line {line}, column {attribute.name!r}: {text!r} is not {expected}")
    return typed


def _dates(attribute: _Attribute, cells: Cells) -> Cells:
    def field(found: re.Match[str]) -> str:
        return found[0].strip("'") if found[1] is None else _DATE_FIELDS.get(found[0]) or _DATE_FIELDS[found[1]]

    try:
        form = re.sub(r"'[^']*'|([a-zA-Z])\1*", field, attribute.date_format) or "ISO8601"
        if any(_OFFSET.search(cell or "") for cell in cells):  # they may differ, so each keeps its own
            return np.array([pd.to_datetime(cell, format=form, errors="coerce") for cell in cells], dtype=object)
        return as_cells(pd.to_datetime(pd.Series(cells), format=form, errors="coerce"), attribute.name)
    except (KeyError, ValueError, re.error):
        raise DataError(f"column {attribute.name!r}: cannot follow the date format {attribute.date_format!r}") from None
