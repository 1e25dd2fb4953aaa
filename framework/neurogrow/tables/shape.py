"""The shape of a table's rows, by which data is told from headings, titles and comments."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from neurogrow.tables.cells import NO_NUMBER, read_clock, read_number
from neurogrow.tables.dates import is_date
from neurogrow.tables.formats.grid import Row

TYPED_ROWS = 40
"""How many rows are looked at to tell columns of numbers from columns of words."""


@dataclass(frozen=True)
class RowShape:
    width: int
    values: list[int]
    """The places of the columns of numbers, times or dates."""
    rows: list[Row]
    """Some rows of data."""
    missing: Collection[str]

    @classmethod
    def of(cls, rows: Sequence[Row], missing: Collection[str]) -> Self:
        """That of the later rows, which lie clear of whatever stands above the table."""
        later = rows[len(rows) // 2 :]
        counts = Counter(map(len, later))
        width = max(counts, key=lambda length: (counts[length], length == len(rows[0])))
        sample = [row for row in later if len(row) == width][-TYPED_ROWS:]
        values = []
        for place in range(width):
            cells = [cell for cell in column(sample, place) if _is_filled(cell, missing)]
            if 3 * sum(map(is_value, cells)) > 2 * len(cells):
                values.append(place)
        return cls(width, values, sample, missing)

    def count_words(self, row: Row) -> int:
        """How many words stand where values belong."""
        return sum(not is_value(cell) for cell in self._in_value_columns(row))

    def is_data(self, row: Row) -> bool:
        """Whether it has values where they belong, and is as full as some row of data."""
        is_full = len(row) == self.width and row.count("") <= max(other.count("") for other in self.rows)
        return is_full and any(self._in_value_columns(row)) and not self.count_words(row)

    def is_heading(self, row: Row) -> bool:
        """Whether it has only words where values belong, as names and units do, and no cell that the data has."""
        return bool(self.count_words(row)) and not self._has_values(row) and self.is_foreign(row)

    def is_foreign(self, row: Row) -> bool:
        """Whether none of its cells is in the same column of another row."""
        others = [other for other in self.rows if other != row]
        return not any(_is_filled(cell, self.missing) and cell in column(others, n) for n, cell in enumerate(row))

    def is_title(self, row: Row) -> bool:
        """Whether it is a comment, one text by itself, or words that do not line up with the columns."""
        filled = [cell for cell in row if cell]
        if len(filled) == 1 and (self.width > 2 or (self.width == 2 and row[0])):
            return not is_value(filled[0]) or len(row) == 1
        lines_up = self.width <= len(row) + self.lacks_corner(row) and not any(row[self.width :])
        return self.is_comment(row) or (not lines_up and not all(map(is_value, filled)) and self._is_far_off(row))

    def is_comment(self, row: Row) -> bool:
        """Whether it starts with `#`, and is neither a header such as `#,name` nor a row of data."""
        return row[0].startswith("#") and (len(row) != self.width or (self.width > 1 and not any(row[1:])))

    def lacks_corner(self, names: Row) -> bool:
        """R writes no name above its row names."""
        is_whole = len(names) == self.width - 1 and all(row[-1] for row in self.rows)
        return is_whole and len(set(column(self.rows, 0))) == len(self.rows) > 1

    def categories(self, body: Sequence[Row]) -> dict[int, set[str]]:
        """The texts of each column of words in which they repeat."""
        texts = {place: set(column(body, place)) for place in set(range(self.width)).difference(self.values)}
        return {place: own for place, own in texts.items() if 0 < 3 * len(own) <= len(body)}

    def counts_up(self, names: Row, body: Sequence[Row]) -> bool:
        """Whether these are numbered names, such as 0, 1, 2, rather than values like those below them."""
        cells = list(self._in_value_columns(names))
        if not len(cells) == len(self.values) > 1 or not all(map(str.isdecimal, cells)):
            return False
        columns = [column(body, place) for place in self.values]
        consecutive = list(map(int, cells)) == list(range(int(cells[0]), int(cells[0]) + len(cells)))
        whole = all(cell.lstrip("-").isdecimal() for below in columns for cell in below if cell)
        is_new = any(cell not in below for cell, below in zip(cells, columns, strict=True))
        return consecutive and (not whole or (cells[0] == "0" and len(cells) > 3 and is_new))

    def _is_far_off(self, row: Row) -> bool:
        """A header that is one name short or long is a faulty table, and no title."""
        return abs(len(row) - self.width) > 1 or self._has_values(row)

    def _has_values(self, row: Row) -> bool:
        return any(map(is_value, self._in_value_columns(row)))

    def _in_value_columns(self, row: Row) -> Iterator[str]:
        return (row[place] for place in self.values if place < len(row) and _is_filled(row[place], self.missing))


def is_value(cell: str) -> bool:
    """Whether a cell holds a number, a time or a date."""
    numeric = read_number(cell, ".") is not None or read_number(cell, ",") is not None
    return numeric or read_clock(cell) is not None or is_date(cell)


def column(rows: Sequence[Row], place: int) -> list[str]:
    return [row[place] for row in rows if place < len(row)]


def _is_filled(cell: str, missing: Collection[str]) -> bool:
    return cell.casefold() not in NO_NUMBER and cell not in missing
