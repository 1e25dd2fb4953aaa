"""Finding the table in a file's first rows: its titles, its header, its columns and its decimal mark."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from neurogrow.errors import DataError, listing
from neurogrow.notes import Note, Override
from neurogrow.tables.cells import NO_NUMBER, as_text, decimal_mark, read_clock, read_number
from neurogrow.tables.dates import is_date
from neurogrow.tables.formats.grid import Batch, Grid, places_of
from neurogrow.tables.options import ReadOptions
from neurogrow.tables.table import Decimal, name_matcher

if TYPE_CHECKING:
    from neurogrow.encoding.encoding import Encoding

Row = list[str]

_TYPED_ROWS = 40
"""How many rows are looked at to tell columns of numbers from columns of words."""


@dataclass(frozen=True)
class Layout:
    first_line: int
    """Rows before this line are titles or the header."""
    width: int
    places: dict[str, int]
    """Each column's place in a row. Empty columns with no name have none."""
    named: bool
    unnamed: frozenset[str]
    decimal: Decimal | None
    notes: list[Note]


def find_layout(grid: Grid, head: Batch, options: ReadOptions, like: Encoding | None) -> Layout:
    numbered = [(line, cells) for line, row in zip(*head, strict=True) if any(cells := [c.strip() for c in row])]
    lines, rows = [line for line, _ in numbered], [row for _, row in numbered]
    notes = list(grid.notes)
    if not rows:
        raise DataError("the file is empty")
    counts = Counter(map(len, rows))
    width = max(counts, key=lambda length: (counts[length], length == len(rows[0])))
    start = _count_titles(rows, width, like)
    if start:
        text = f"Skipped the title on {'lines' if start > 1 else 'line'} {listing(lines[:start])}"
        notes.append(Note("layout", text, lines=tuple(lines[:start])))
    first, body = rows[start], rows[start + 1 :]
    if len(first) == width - 1 and all(len(row) == width and row[-1] for row in body) and _numbers_rows(body):
        first = ["", *first]  # R writes no name above its row numbers
    named = _is_header(first, body, lines[start], like) if options.header is None else options.header
    if named:
        width = max(n for n, cell in enumerate(first, 1) if cell) if any(first[width:]) else min(width, len(first))
    else:
        body = rows[start:]
        if options.header is None:
            text = f"Line {lines[start]} is data, not a header"
            notes.append(Note("doubt", text, lines=(lines[start],), override=Override("data.header", True)))
    header = (first if named else []) + [""] * width
    filled = [n for n in range(width) if header[n] or any(n < len(row) and row[n] for row in body)]
    if not named:
        whole = like is not None and width in (len(like.columns), len(like.table_names))
        filled = list(range(width) if whole else range(filled[0], filled[-1] + 1))
    names = [as_text(header[n]) or f"column{number}" for number, n in enumerate(filled, 1)]
    places = {name: filled[n] for name, n in places_of(names).items()}
    unnamed = frozenset(name for name, n in places.items() if not header[n])
    decimal = options.decimal or _decimal(body, grid.separator, like)
    return Layout(lines[start] + named, width, places, named, unnamed, decimal, notes)


def _is_value(cell: str) -> bool:
    """Whether a cell holds a number, a time or a date."""
    numeric = read_number(cell, ".") is not None or read_number(cell, ",") is not None
    return numeric or read_clock(cell) is not None or is_date(cell)


def _is_word(cell: str) -> bool:
    return cell.casefold() not in NO_NUMBER and not _is_value(cell)


def _column(rows: Sequence[Row], place: int) -> list[str]:
    return [row[place] for row in rows if place < len(row)]


def _value_columns(first: Row, body: Sequence[Row]) -> list[int]:
    columns = (_column(body[:_TYPED_ROWS], place) for place in range(len(first)))
    return [n for n, cells in enumerate(columns) if sum(map(_is_value, cells)) > 2 * sum(map(_is_word, cells))]


def _numbers_rows(body: Sequence[Row]) -> bool:
    return len(set(_column(body, 0))) == len(body) > 1


def _names_match(row: Row, like: Encoding | None) -> bool:
    match = name_matcher(like.table_names if like is not None and like.named else [])
    matched = sum(match(as_text(cell)) is not None for cell in set(row))
    return like is not None and 2 * matched > min(len(row), len(like.used))


def _count_titles(rows: list[Row], width: int, like: Encoding | None) -> int:
    """A title has one cell, or else leaves cells empty above a row of names."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = sorted(filled)[len(filled) // 2]
    start = 0
    for n, row in enumerate(rows[: min(30, len(rows) - 1)]):
        if _names_match(row, like):
            return n
        if filled[n] >= usual and len(row) <= width and not row[0].startswith("#"):
            values = _value_columns(row, rows[n + 1 :])
            return n if values and all(_is_word(row[place]) or not row[place] for place in values) else start
        lone = filled[n] == 1 and _is_word(next(filter(None, row))) and (len(row) < width or usual > 2 or row[0] != "")
        if start == n and (lone or (row[0].startswith("#") and len(row) != width)):
            start += 1
    return start


def _is_header(first: Row, body: list[Row], line: int, like: Encoding | None) -> bool:
    if _names_match(first, like):
        return True
    values = _value_columns(first, body)
    if any(_is_word(first[n]) for n in values):
        return True
    if not body:
        return not any(map(_is_value, first)) and (like is None or len(first) != len(like.columns))
    # Names do not come up again in their own columns; the values of a column with few of them do.
    columns = [_column(body, n) for n in range(len(first))]
    worded = set(range(len(first))) - set(values)
    repeating = [n for n, cells in enumerate(columns) if n in worded and 3 * len(set(cells)) <= len(cells)]
    recurring = sum(first[n] in columns[n] for n in repeating)
    if like is not None and len(first) in (len(like.columns), len(like.table_names)) and (values or not repeating):
        return _counts_up([first[n] for n in values], [columns[n] for n in values]) and not recurring
    if not values:
        if 2 * recurring > len(repeating) > 0 or len(set(first)) < len(first):
            return False
        if 4 * recurring <= len(repeating):
            return True
    elif recurring:
        return False
    elif _counts_up([first[n] for n in values], [columns[n] for n in values]):
        return True
    elif not repeating:
        return False
    raise DataError(f"line {line} may be the columns' names or a row of data; pass --header or --no-header")


def _counts_up(cells: Row, columns: list[list[str]]) -> bool:
    """Whether these are numbered names, such as 0, 1, 2, rather than values like those below them."""
    if len(cells) < 2 or not all(cell.isdecimal() for cell in cells):
        return False
    consecutive = [int(cell) for cell in cells] == list(range(int(cells[0]), int(cells[0]) + len(cells)))
    whole = all(cell.lstrip("-").isdecimal() for column in columns for cell in column if cell)
    strangers = sum(cell not in column for cell, column in zip(cells, columns, strict=True))
    return consecutive and (not whole or (cells[0] == "0" and len(cells) > 3 and strangers > 0))


def _decimal(body: list[Row], separator: str | None, like: Encoding | None) -> Decimal | None:
    cells = [cell for row in body[:200] for cell in row if "." in cell or "," in cell]
    if mark := decimal_mark(cells[:2000]):
        return mark
    if like is not None:
        return next((mark for column in like.used if (mark := getattr(column, "decimal", None))), None)
    unsure = [cell for cell in cells if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", cell)]
    if separator == ";" and unsure:
        raise DataError(f"the point in {unsure[0]!r} may mark decimals or thousands; pass --decimal . or --decimal ,")
    return None
