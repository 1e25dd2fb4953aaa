"""Reading a table from a file or from standard input. The content decides the format."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from neurogrow.errors import DataError
from neurogrow.notes import Note, Override
from neurogrow.tables.body import Body
from neurogrow.tables.cells import CODE, plain_numbers, with_gaps
from neurogrow.tables.datasets import Datasets
from neurogrow.tables.formats import arff, records, workbook
from neurogrow.tables.formats.delimited import read_delimited
from neurogrow.tables.formats.grid import AsWritten, Grid
from neurogrow.tables.layout import find_layout
from neurogrow.tables.options import ReadOptions
from neurogrow.tables.sources import CODE_PAGES, Lines, choose_encoding, opened, start_of
from neurogrow.tables.table import Cells, Decimal, Table, find_column

if TYPE_CHECKING:
    from neurogrow.encoding.encoding import Encoding

_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_NOT_READ = {
    "Orange .tab": re.compile(
        r"[^\r\n]*\r?\n(?=(?:[^\r\n]*\t)?(?:[cdst]|continuous|discrete|string|time)\s)[^\r\n]*\t[^\r\n]*\r?\n"
        r"(?:(?:class|meta|ignore|weight|[cmiw])(?= |\t|\r?\n)[\t ]|\t)*+(?:class|meta|ignore|weight|[cmiw])?\r?\n"
    ),
    "LIBSVM": re.compile(
        r"(?:#.*\n)*+[-+]?[\d.,eE]+(?![ \t]+\d+:[0-5]\d\s*\n)(?:[ \t]+(?:qid|\d+):[-+\d.eE]+)++\s*[#\n]"
    ),
}
"""Formats that would pass for ordinary text tables, by how they begin."""


def read_table(
    path: str | os.PathLike[str],
    options: ReadOptions | None = None,
    *,
    like: Encoding | None = None,
    as_written: AsWritten = lambda names: names[-1:],
    datasets: Datasets | None = None,
) -> Table:
    """Read a whole table. `like` is the encoding of a model that will take it.

    The path "-" is standard input, and a name that no file has is looked up in `datasets`.
    """
    if datasets and (named := datasets.named(path)) is not None:
        return named
    options, source = options or ReadOptions(), _name_of(path)
    with opened(path, source) as file:
        parts = list(_parts(file, options, like, as_written))
        kinds = {name: {part.columns[name].dtype.kind for part in parts} for name in parts[0].columns}
        if mixed := [name for name, seen in kinds.items() if len(seen) > 1]:  # words turned up after numbers
            parts.clear()
            parts = list(_parts(file, options, like, lambda names: [*as_written(names), *mixed]))
    return replace(_joined(parts), source=source)


def stream_table(
    path: str | os.PathLike[str],
    options: ReadOptions,
    like: Encoding,
    datasets: Datasets | None = None,
    as_written: Sequence[str] = (),
) -> Iterator[Table]:
    """Read a table for a model some thousands of rows at a time, so that memory does not grow with the file.

    The columns `as_written` keep their spelling, even if they hold numbers.
    """
    if datasets and (named := datasets.named(path)) is not None:
        yield named
        return
    with opened(path, source := _name_of(path)) as file:
        parts = _parts(file, options, like, lambda names: [find_column(name, names) for name in as_written])
        yield from (replace(part, source=source) for part in parts)


def _name_of(path: str | os.PathLike[str]) -> str:
    return "standard input" if path == "-" else os.fspath(path)


def _parts(file: BinaryIO, options: ReadOptions, like: Encoding | None, as_written: AsWritten) -> Iterator[Table]:
    sample, encoding = start_of(file), "utf-8"
    if like is not None:
        options = options.model_copy(update={"missing": [*options.missing, *like.missing]})
    parts: Iterable[Table]
    if sample.startswith(b"PAR1") and b"\0" in sample:
        parts = [records.read_parquet(file)]
    elif sample.startswith(workbook.SIGNATURES):
        parts = _laid_out(workbook.read_workbook(file, options.sheet, options.skip or 0), options, like, as_written)
    else:
        encoding = choose_encoding(sample, options.encoding, CODE_PAGES if like is None else like.code_pages)
        parts = _read_text(Lines(file, encoding), options, like, as_written)
    told = Note("layout", f"Read the text as {encoding}", override=Override("data.encoding"))
    for part in parts:
        yield replace(
            with_gaps(part, options.missing),
            decimal=part.decimal or options.decimal,
            day_first=options.day_first,
            code_page=None if encoding.startswith("utf") else encoding,
            notes=part.notes if encoding.startswith("utf-8") else [told, *part.notes],
        )


def _read_text(lines: Lines, options: ReadOptions, like: Encoding | None, as_written: AsWritten) -> Iterable[Table]:
    skip = options.skip or 0
    opening = "".join(islice(lines, skip, skip + 1000)).removeprefix("\ufeff")
    lines.put_back(opening)
    if arff.OPENING.match(opening):
        return arff.read_arff(lines, as_written)
    if _JSON.match(opening):
        return [records.read_json_lines(lines)]
    for name, pattern in _NOT_READ.items():
        if options.separator is None and pattern.match(opening + "\n"):
            raise DataError(f"this is in the {name} format, which is not read; save it as CSV with one header line")
    return _laid_out(read_delimited(lines, options.separator, options.skip, like), options, like, as_written)


def _laid_out(grid: Grid, options: ReadOptions, like: Encoding | None, as_written: AsWritten) -> Iterator[Table]:
    """A column is numbers until it is in `text`, which it joins at its first other cell."""
    head = next(grid.batches, {})
    layout = find_layout(grid, head, options, like)
    body = Body(layout, keep_empty=like is not None)
    names, blank = list(layout.places), layout.blank
    text = set(as_written(names))
    if like is not None:
        found = like.locate(names, blank.named)
        text |= set(names) - {found.get(column.name) for column in like.used if column.kind == "number"}
    for batch in chain([head], grid.batches):
        rows = body.rows_of(batch)
        cells = list(chain.from_iterable(rows.values()))
        columns = {
            name: _typed(cells[place :: layout.width], name in text, blank.decimal or ".")
            for name, place in layout.places.items()
        }
        text.update(name for name in names if columns[name].dtype == object)
        part = replace(blank, columns=columns, lines=np.fromiter(rows, np.intp), notes=blank.notes + body.notes)
        yield part
        while len(names) == layout.width and not body.is_waiting and (block := grid.plain(part)):
            yield block


def _typed(cells: list[str], is_text: bool, decimal: Decimal) -> Cells:
    """Numbers if all are plainly written, and otherwise texts. Equal texts share their memory."""
    if not is_text and not any(map(CODE.fullmatch, cells)) and (numbers := plain_numbers(cells, decimal)) is not None:
        return numbers
    shared: dict[str, str] = {}
    return np.array(list(map(shared.setdefault, cells, cells)), dtype=object)


def _joined(parts: list[Table]) -> Table:
    def whole(pieces: list[Any]) -> Any:
        return None if pieces[0] is None else np.concatenate(pieces)

    if len(parts) == 1:
        return parts[0]
    columns = {name: whole([part.columns[name] for part in parts]) for name in parts[0].columns}
    lines, weights = whole([part.lines for part in parts]), whole([part.weights for part in parts])
    return replace(parts[-1], columns=columns, lines=lines, weights=weights)
