"""Finding the table in a file's first rows: it is the long run of rows of one shape, and its names stand above it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING

from neurogrow.errors import DataError
from neurogrow.notes import Note, Override
from neurogrow.tables.cells import as_text, decimal_mark
from neurogrow.tables.formats.grid import Batch, Grid, Row, places_of
from neurogrow.tables.options import ReadOptions
from neurogrow.tables.shape import RowShape, column
from neurogrow.tables.table import Decimal, Table, name_matcher

if TYPE_CHECKING:
    from neurogrow.encoding.encoding import Encoding


@dataclass(frozen=True)
class Layout:
    shape: RowShape
    titles: list[int]
    """The lines above the table."""
    first_line: int
    """That of the header, if there is one."""
    headings: list[Row]
    """The header and the rows of units under it."""
    width: int
    places: dict[str, int]
    """Each column's place in a row. Empty columns with no name have none."""
    beside: int | None
    """The place from which a row's cells lie beside the table, if any do."""
    blank: Table
    """The table, as yet without its cells."""


def find_layout(grid: Grid, head: Batch, options: ReadOptions, like: Encoding | None) -> Layout:
    numbered = {line: cells for line, row in head.items() if any(cells := [c.strip() for c in row])}
    if not numbered:
        raise DataError("there is nothing after the lines to --skip" if options.skip else "the file is empty")
    lines, rows, notes = list(numbered), list(numbered.values()), list(grid.notes)
    shape = RowShape.of(rows, options.missing)
    start = 0 if options.skip is not None else _find_start(lines, rows, shape, like)
    first, body = rows[start], rows[start + 1 :]
    if shape.lacks_corner(first):
        first = ["", *first]
    named = _is_header(first, body, shape, like) if options.header is None else options.header
    if named is None:
        raise DataError(f"line {lines[start]} may be the columns' names or a row of data; pass --header or --no-header")
    if not named and options.header is None:
        text = f"Line {lines[start]} is data, not a header"
        notes.append(Note("doubt", text, lines=(lines[start],), override=Override("data.header", True)))

    headings = [rows[start], *takewhile(shape.is_heading, body)] if named else []
    body = [row for row in rows[start:] if row not in headings and not shape.is_comment(row)]
    header = _trimmed(first, shape.width) if named else [""] * shape.width
    beside = _find_beside(header, body) if named else None
    filled = [n for n, name in enumerate(header[:beside]) if name or any(column(body, n))]
    if not named:
        filled = list(range(len(header)) if _fits(header, like) or not filled else range(filled[0], filled[-1] + 1))
    names = [as_text(header[n]) or f"column{number}" for number, n in enumerate(filled, 1)]
    places = {name: filled[n] for name, n in places_of(names).items()}
    unnamed = frozenset(name for name, n in places.items() if not header[n])
    decimal = options.decimal or _decimal(body, grid.separator, like)
    blank = Table({}, named=named, unnamed=unnamed, decimal=decimal, notes=notes, verbatim=False)
    titles = [*range(1, grid.comments + 1), *lines[:start]]
    return Layout(shape, titles, lines[start], headings, len(header), places, beside, blank)


def _find_start(lines: list[int], rows: list[Row], shape: RowShape, like: Encoding | None) -> int:
    """The topmost heading of those that stand together above the data or, failing that, the first row that fits.

    Names are more varied than the units under them, and than the names of groups of columns over them.
    """
    data = next((n for n, row in enumerate(rows) if shape.is_data(row)), None)
    for n, row in enumerate(rows[:data]):
        if _names_match(row, like):
            return n
    above = [n for n in range(data or 0) if shape.is_heading(rows[n]) and not shape.is_title(rows[n])]
    if not above:
        return next((n for n, row in enumerate(rows) if not shape.is_title(row)), 0)
    start = above.pop()
    for n in reversed(above):
        if lines[n] + 1 == lines[start] and len({*rows[n][1:], ""}) >= len({*rows[start][1:], ""}):
            start = n
    return start


def _trimmed(names: Row, width: int) -> Row:
    """A header without the empty cells that reach past its rows."""
    last = max(n for n, name in enumerate(names, 1) if name)
    return names[: max(last, width)]


def _find_beside(header: Row, body: list[Row]) -> int | None:
    """Sums and remarks beside a table begin at a column without a name, and most rows end before it."""

    def is_beside(place: int) -> bool:
        if header[place]:
            return not any(column(body[len(body) // 2 :], place))
        return 2 * sum(map(bool, column(body, place))) < len(body)

    beside = None
    for place in reversed(range(1, len(header))):
        if not is_beside(place):
            break
        beside = beside if header[place] else place
    return beside if beside and any(any(row[beside:]) for row in [header, *body]) else None


def _fits(row: Row, like: Encoding | None) -> bool:
    return like is not None and len(row) in (len(like.columns), len(like.table_names))


def _names_match(row: Row, like: Encoding | None) -> bool:
    match = name_matcher(like.table_names if like is not None and like.named else [])
    matched = sum(match(as_text(cell)) is not None for cell in set(row))
    return like is not None and 2 * matched > min(len(row), len(like.used))


def _is_header(first: Row, body: Sequence[Row], shape: RowShape, like: Encoding | None) -> bool | None:
    """None if the rows do not tell. A name does not come up again in its own column; a category does."""
    if _names_match(first, like) or shape.count_words(first):
        return True
    recurs = [first[n] in texts for n, texts in shape.categories(body).items() if n < len(first)]
    if not any(recurs) and shape.counts_up(first, body):
        return True
    if shape.values:
        return None if recurs and not any(recurs) and not _fits(first, like) else False
    if 2 * sum(recurs) > len(recurs) or len(set(first)) < len(first) or (_fits(first, like) and not recurs):
        return False
    return True if 4 * sum(recurs) <= len(recurs) else None


def _decimal(body: list[Row], separator: str | None, like: Encoding | None) -> Decimal | None:
    cells = [cell for row in body[:200] for cell in row if "." in cell or "," in cell]
    if mark := decimal_mark(cells[:2000]):
        return mark
    if like is not None:
        return next((mark for used in like.used if (mark := getattr(used, "decimal", None))), None)
    unsure = [cell for cell in cells if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", cell)]
    if separator == ";" and unsure:
        raise DataError(f"the point in {unsure[0]!r} may mark decimals or thousands; pass --decimal . or --decimal ,")
    return None
