"""Picking a table's rows of data from the rows of its file."""

from collections import defaultdict

from neurogrow.errors import DataError, listing
from neurogrow.notes import Note, Override
from neurogrow.tables.formats.grid import Batch, Row
from neurogrow.tables.layout import Layout
from neurogrow.tables.shape import is_value

ABOVE, UNITS, REPEATED, COMMENTS, BESIDE, EMPTY = (
    "the text above the table",
    "the units under the header",
    "the repeated header",
    "comments",
    "the cells beside the table",
    "rows whose cells are all empty",
)


class Body:
    """Takes a file's rows batch by batch. Empty rows and remarks count only once a row of data follows them."""

    def __init__(self, layout: Layout, keep_empty: bool) -> None:
        self._layout, self._keep_empty = layout, keep_empty
        self._unused = set(range(layout.beside or layout.width)) - set(layout.places.values())
        self._needed = max(layout.places.values(), default=-1) + 1
        self._skipped: defaultdict[str, list[int]] = defaultdict(list, {ABOVE: layout.titles})
        if layout.beside and any(layout.headings[0][layout.beside :]):
            self._skipped[BESIDE].append(layout.first_line)
        worded = [row for row in layout.headings if not all(map(is_value, row))]
        self._headings = list(filter(layout.shape.is_foreign, worded))
        self._empty: list[int] = []
        self._remarks: Batch = {}
        self._started = False

    @property
    def is_waiting(self) -> bool:
        """Whether rows were put aside that the next row of data will settle."""
        return bool(self._empty or self._remarks)

    @property
    def notes(self) -> list[Note]:
        """On all that was skipped so far."""
        skipped = self._skipped | {COMMENTS: sorted([*self._skipped[COMMENTS], *self._remarks])}
        return [_note(what, lines) for what, lines in skipped.items() if lines]

    def rows_of(self, batch: Batch) -> Batch:
        """The rows that hold data, each of the layout's width; a misfit is an error."""
        kept: Batch = {}
        for line, row in batch.items():
            if not self._holds_data(line, row):
                continue
            for remark in self._remarks.items():
                self._fitted(*remark)
            if self._keep_empty:
                kept |= dict.fromkeys(self._empty, [""] * self._layout.width)
            else:
                self._skipped[EMPTY] += self._empty
            self._empty, self._started = [], True
            kept[line] = self._fitted(line, row)
        return kept

    def _holds_data(self, line: int, row: Row) -> bool:
        """If it does not, it is put aside or skipped."""
        layout = self._layout
        if line < layout.first_line + bool(layout.headings):
            return False
        cells = [cell.strip(" \t\xa0\x1a\ufeff") for cell in row]
        if not any(cells[: layout.beside]):
            if len(row) > 1 or layout.width == 1:  # otherwise it is a blank line, and no record
                self._empty.append(line)
        elif cells in self._headings:
            self._skipped[REPEATED if self._started or cells == layout.headings[0] else UNITS].append(line)
        elif layout.shape.is_comment(cells):
            self._skipped[COMMENTS].append(line)
        elif len(row) == 1 < self._needed and not is_value(cells[0]):
            self._remarks[line] = row
        else:
            return True
        return False

    def _fitted(self, line: int, row: Row) -> Row:
        width, beside = self._layout.width, self._layout.beside
        if len(row) < self._needed or "".join(row[width:]).strip():
            remedy = "" if self._started and line > self._layout.first_line + 2 else "; --skip N passes over N lines"
            raise DataError(f"line {line} has {len(row)} cell{'s' * (len(row) != 1)}, not {width}{remedy}")
        row = (row + [""] * (width - len(row)))[:width]
        if stray := [place for place in self._unused if row[place].strip()]:
            raise DataError(f"line {line} has {row[stray[0]]!r} in column {stray[0] + 1}, which has no name")
        if beside and "".join(row[beside:]).strip():
            self._skipped[BESIDE].append(line)
        return row


def _note(what: str, lines: list[int]) -> Note:
    is_run = len(lines) > 2 and lines[-1] - lines[0] == len(lines) - 1
    where = f"{lines[0]} to {lines[-1]}" if is_run else listing(lines, 5)
    override = Override("data.skip") if what in (ABOVE, UNITS) else None
    return Note("layout", f"Skipped {what}, on line{'s' * (len(lines) > 1)} {where}", None, tuple(lines), override)
