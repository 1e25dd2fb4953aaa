"""Spreadsheets: xlsx, xls and ods."""

from itertools import islice
from typing import BinaryIO

from neurogrow.errors import DataError, listing, suggest
from neurogrow.notes import Note
from neurogrow.tables.cells import as_text
from neurogrow.tables.formats.grid import BATCH_ROWS, Grid
from neurogrow.tables.table import find_column

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_workbook(file: BinaryIO, sheet: str | int | None, skip: int) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported, SheetVisibleEnum

    notes = []
    try:
        book = CalamineWorkbook.from_filelike(file)
        names = book.sheet_names
        if sheet is not None:
            if (name := find_column(sheet, names)) is None:
                raise DataError(f"no sheet {sheet!r}{suggest(str(sheet), names)}")
        else:
            shown = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible] or names
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in shown}
            tables = [name for name, cells in sheets.items() if cells.height > 1 and cells.width > 1]
            if len(tables) > 1:
                raise DataError(f"several sheets hold a table ({listing(map(repr, tables))}); choose one with --sheet")
            name = (tables or shown)[0]
            notes = [Note("layout", f"Read the sheet {name!r}")] if len(names) > 1 else []
        chosen = book.get_sheet_by_name(name, load_merged_cells=True)
        cells = chosen.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise DataError(f"not a workbook that can be read: {error}") from None
    try:
        merged = chosen.merged_cell_ranges
    except MergedCellsNotSupported:  # in ods files
        merged = []
    for (top, left), (bottom, _) in merged:  # a cell merged downwards serves all its rows
        for row in cells[top + 1 : bottom + 1]:
            row[left : left + 1] = cells[top][left : left + 1]
    rows = ((line, [as_text(cell) for cell in row]) for line, row in enumerate(cells[skip:], skip + 1))
    return Grid(iter(lambda: dict(islice(rows, BATCH_ROWS)), {}), notes=notes)
