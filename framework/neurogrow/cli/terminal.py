"""Printing. Results go to standard output, messages to standard error, and users' text stays text."""

import json
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from neurogrow.notes import Note, Override
from neurogrow.text import printable

Paragraph = str | Iterable[str]
"""A line, or several."""


def show(*paragraphs: Paragraph) -> None:
    """Print those that are not empty, with a blank line between them."""
    texts = ("\n".join(map(printable, [lines] if isinstance(lines, str) else lines)) for lines in paragraphs)
    print("\n\n".join(filter(None, texts)))


def tell(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def worded(notes: Iterable[Note | str]) -> list[str]:
    """Notes with their overrides as flags."""
    return [note if isinstance(note, str) else note.worded(Override.as_flag) for note in notes]


def tell_notes(notes: Iterable[Note | str]) -> None:
    for note in notes:
        tell(f"note: {worded([note])[0]}")
        for line in () if isinstance(note, str) else note.details:
            tell(f"      {line}")


def show_json(data: Any) -> None:
    print(json_text(data), end="")


def json_text(data: Any) -> str:
    """JSON has no NaN or Infinity, so they are written as null."""
    return json.dumps(json.loads(json.dumps(data), parse_constant=lambda name: None), indent=2) + "\n"


def aligned(rows: Iterable[Iterable[object]], align: str = "") -> Iterator[str]:
    """A table's lines. `align` has < or > for each column; its last letter serves the remaining ones."""
    from rich.cells import cell_len

    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    sides = align.ljust(len(widths), align[-1:] or "<")
    for row in cells:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = (cell + gap if side == "<" else gap + cell for cell, gap, side in zip(row, gaps, sides, strict=False))
        yield "  ".join(padded).rstrip()
