"""Cells unlike those of training: how they are counted while rows are encoded, and what the user is told."""

from collections import Counter
from typing import TypeAlias

from neurogrow.errors import listing
from neurogrow.notes import Note
from neurogrow.text import count

UnseenCounts: TypeAlias = Counter[tuple[str, str]]
"""How many cells training did not prepare for: by column, and by unknown category or by one of these causes."""
OUTSIDE, EMPTY, OTHER_ZONE, FLOORED = "\0outside", "\0empty", "\0zone", "\0floored"
ROWS = ("", "\0rows")
"""Under this key the counts hold the number of all rows."""
_CAUSES = {
    OUTSIDE: "Values outside the training range make the answer less sure",
    EMPTY: "Columns that had no gaps in training are mostly missing, so the answers may be far off",
    OTHER_ZONE: "Times are read by the clock as written, but these have an offset from UTC that training did not",
    FLOORED: "Negative predictions were raised to 0, since the target was never negative in training",
}


def unseen_notes(unseen: UnseenCounts) -> list[Note]:
    """What the user should know of the rows that training did not prepare for."""
    by_cause: dict[str, dict[str, int]] = {cause: {} for cause in _CAUSES}
    by_column: dict[str, dict[str, int]] = {}
    for (name, text), rows in unseen.items():
        if not rows or (name, text) == ROWS or (text == EMPTY and 2 * rows <= unseen[ROWS]):
            continue
        if text in by_cause:
            by_cause[text][name] = rows
        else:
            by_column.setdefault(name, {})[text] = rows
    notes = []
    for name, counts in by_column.items():
        which = f"({listing(map(repr, counts), 5)}) in {count(sum(counts.values()), 'row')}"
        text = f"Column {name!r} has a category that was not seen in training, or too seldom {which}"
        notes.append(Note("doubt", text, name))
    for cause, counts in by_cause.items():
        if places := [f"{name!r} in {count(rows, 'row')}" for name, rows in counts.items()]:
            notes.append(Note("doubt", f"{_CAUSES[cause]}: {listing(places)}"))
    return notes
