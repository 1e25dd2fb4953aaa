"""A table in memory, before any column's type is settled."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from neurogrow.arrays import Array, Index, Mask, copy_across
from neurogrow.errors import DataError, listing, suggest
from neurogrow.notes import Note

if TYPE_CHECKING:
    import pandas as pd

Cells: TypeAlias = NDArray[Any]
"""One column: numbers (NaN where missing), datetimes, timedeltas, or objects such as text (None where missing).

A DataFrame's texts stay in pandas' own array, which finds the distinct ones far sooner than it makes an object of each.
"""

_PLAIN_CELL = str | int | float | np.integer | np.floating | np.bool_ | None
Decimal: TypeAlias = Literal[".", ","]
Parsed = TypeVar("Parsed")

MAX_COPIED_BYTES = 100_000_000
"""Columns are read sooner from a copy that is stored by columns. A larger matrix is read where it lies."""


@dataclass(frozen=True, eq=False)
class Table:
    columns: Mapping[str, Cells]
    source: str = "the data"
    lines: Index | None = None
    """Each row's line in its file."""
    named: bool = True
    """Whether the names came with the data. If not, columns are matched by position."""
    numbered: bool = False
    """Whether it is a DataFrame whose columns are labelled 0, 1, 2 and so on."""
    unnamed: frozenset[str] = frozenset()
    """The columns of a file that had no name of their own."""
    categorical: frozenset[str] = frozenset()
    """The columns that their source declares to be categories."""
    decimal: Decimal | None = None
    day_first: bool | None = None
    notes: list[Note] = field(default_factory=list)
    """What the user should be told about how it was read."""
    weights: Array | None = None
    groups: Index | None = None
    times: Array | None = None
    slips: Mask | None = None
    """The rows whose target is taken for a typing slip."""
    offsets: Mapping[str, Array] = field(default_factory=dict)
    """For the columns of datetimes that have a time zone: each row's hours ahead of UTC."""
    missing: frozenset[str] = frozenset()
    """The user's own spellings of a gap, whose cells have been emptied."""
    text_order: bool = False
    """Whether labels that spell numbers are to be sorted as texts, as scikit-learn sorts them."""
    places: Index | None = None
    """Each row's place in the table that it was first taken from."""
    verbatim: bool = True
    """Whether texts are taken as they are. Where the source has no other way to say so, "?" means missing."""
    code_page: str | None = None
    """The file's text encoding, unless that is Unicode."""
    _parsed: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @cached_property
    def row_weights(self) -> Array:
        return np.ones(len(self)) if self.weights is None else self.weights

    def take(self, which: Index | Mask | slice) -> Table:
        everyone = np.arange(len(self))
        rows = which if isinstance(which, slice) else everyone[which]  # a mask would be searched for each column

        def part(cells: Any) -> Any:
            return None if cells is None else cells[rows]

        taken = replace(
            self,
            columns={name: cells[rows] for name, cells in self.columns.items()},
            lines=part(self.lines),
            weights=part(self.weights),
            groups=part(self.groups),
            times=part(self.times),
            slips=part(self.slips),
            offsets={name: hours[rows] for name, hours in self.offsets.items()},
            places=part(everyone if self.places is None else self.places),
        )
        taken._parsed.update((key, cells[rows]) for key, cells in list(self._parsed.items()))
        return taken

    def portion(self, amounts: NDArray[Any]) -> Table:
        """The rows whose amount is not 0, with their weights multiplied by it."""
        part = self.take(kept := amounts > 0)
        return part if (amounts[kept] == 1).all() else part.annotated(weights=part.row_weights * amounts[kept])

    def annotated(self, **fields: Any) -> Table:
        """The same cells with other weights, groups, times, slips or notes. What was parsed of them is kept."""
        other = replace(self, **fields)
        other._parsed.update(self._parsed)
        return other

    def parsed(self, key: Hashable, parse: Callable[[], Parsed]) -> Parsed:
        """What `parse` makes of a column, row by row. It is made once, and the table's parts inherit it."""
        if key not in self._parsed:
            self._parsed[key] = parse()
        return cast("Parsed", self._parsed[key])

    def with_weights(self, weights: Any) -> Table:
        """The table with a caller's sample weights, checked; None changes nothing."""
        if weights is None:
            return self
        given = np.asarray(weights, dtype=float)
        if given.shape != (len(self),) or not (np.isfinite(given) & (given >= 0)).all():
            raise DataError(f"sample weights must be {len(self)} finite numbers, none below zero")
        return replace(self, weights=given)

    def row_numbers(self, rows: Index) -> list[int]:
        """How the user would count these rows: as lines of the file, or else from 1."""
        if self.lines is not None:
            return [int(line) for line in self.lines[rows]]
        return [int(place) + 1 for place in (rows if self.places is None else self.places[rows])]

    def name_rows(self, numbers: Sequence[int], most: int = 12) -> str:
        """Such as `line 4`, or `rows 2, 7`."""
        return f"{self.row_word}{'s' if len(numbers) > 1 else ''} {listing(numbers, most)}"

    @property
    def row_word(self) -> str:
        return "row" if self.lines is None else "line"

    def fault(self, name: str, row: int | None, cause: str) -> DataError:
        """An error that names the file, the line and the column."""
        place = "" if row is None else f"{self.row_word} {self.row_numbers(np.array([row]))[0]}, "
        return DataError(f"{self.source}: {place}column {name!r}: {cause}")

    def refuse(self, name: str, rows: Mask, cause: str) -> None:
        """Raise the `fault` of the first of these rows, if there is one."""
        if rows.any():
            raise self.fault(name, int(rows.argmax()), cause)

    def find(self, wanted: str | int) -> str:
        """A column's name, from its name in any unambiguous case or its position counted from 1."""
        if isinstance(wanted, str) and wanted in self.columns:
            return wanted
        if (name := find_column(wanted, list(self.columns))) is None:
            raise DataError(f"{self.source}: no column {wanted!r}{suggest(str(wanted), self.columns)}")
        return name


def name_matcher(names: Iterable[str]) -> Callable[[str], str | None]:
    """Finds a name itself if it is there, or else the only one that differs from it just by case."""
    exact = set(names)
    folded: dict[str, str | None] = {}
    for name in exact:
        folded[name.casefold()] = None if name.casefold() in folded else name
    return lambda wanted: wanted if wanted in exact else folded.get(wanted.casefold())


def find_column(wanted: str | int, names: Sequence[str]) -> str | None:
    if isinstance(wanted, str) and (name := name_matcher(names)(wanted.strip())) is not None:
        return name
    return names[int(wanted) - 1] if str(wanted).isdecimal() and 0 < int(wanted) <= len(names) else None


def as_table(data: Any, source: str = "the data") -> Table:
    """A table from a DataFrame, a mapping of columns, a list of records, or a matrix, be it sparse or masked."""
    if isinstance(data, Table):
        return data
    import pandas as pd  # slow to import, and not needed to check or draw a model

    if (record := _as_record(data)) is not None:
        return Table({name: _one_cell(cell) for name, cell in record.items()}, source)
    if hasattr(data, "toarray"):
        data = data.toarray()
    if isinstance(data, np.ma.MaskedArray):
        numeric = data.dtype.kind in "fiub"
        data = np.where(np.ma.getmaskarray(data), np.array(np.nan if numeric else None), np.ma.getdata(data))
    if hasattr(data, "to_pandas"):
        data = data.to_pandas()
    try:
        if isinstance(data, Mapping):
            data = pd.DataFrame(dict(data) if any(np.ndim(cells) for cells in data.values()) else [data])
        elif isinstance(data, list) and data and isinstance(data[0], Mapping):
            data = pd.DataFrame(data)
        elif not isinstance(data, pd.DataFrame):
            data = np.array(data, dtype=object) if isinstance(data, list | tuple) else np.asarray(data)
    except ValueError as error:
        raise DataError(f"{source}: {error}") from error
    if data.ndim != 2:
        raise DataError(
            f"{source}: expected rows of equal length, not an array of shape {data.shape}. Reshape your data: "
            "reshape(-1, 1) makes one column, reshape(1, -1) one row"
        )
    if isinstance(data, np.ndarray) and data.dtype.kind in "fiub":
        if not data.flags.f_contiguous and data.nbytes <= MAX_COPIED_BYTES:
            copy_across(data, data := np.empty_like(data, order="F"))
        return Table({f"x{n}": cells for n, cells in enumerate(data.T, 1)}, source, named=False)
    frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data)
    named = not frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    names = [str(name) if named else f"x{n}" for n, name in enumerate(frame.columns.tolist(), 1)]
    if len(set(names)) < len(names):
        raise DataError(f"{source}: two columns are named {next(n for n in names if names.count(n) > 1)!r}")
    columns, categorical, offsets = {}, set(), {}
    for name, (_, given) in zip(names, frame.items(), strict=True):
        series = given.infer_objects() if given.dtype == object else given
        columns[name] = as_cells(series, source)
        if isinstance(series.dtype, pd.CategoricalDtype):
            categorical.add(name)
        if isinstance(series.dtype, pd.DatetimeTZDtype):
            offsets[name] = _offsets(series)
    numbered = frame is data and not named
    return Table(columns, source, None, named, numbered, categorical=frozenset(categorical), offsets=offsets)


def _as_record(data: Any) -> Mapping[str, Any] | None:
    """The cells by name, if this is one row of named texts and numbers. pandas takes long to hand over each column."""
    if isinstance(data, list) and len(data) == 1:
        data = data[0]
    if hasattr(data, "iloc") and data.ndim == 2 and len(data) == 1 and data.columns.is_unique:
        row = data.iloc[0]
        if row.dtype.kind not in "Oiuf" or (row.dtype.kind == "f" and (abs(row.to_numpy()) >= 2**53).any()):
            return None  # in a row of floats, so large an integer may have been rounded
        data = dict(zip(data.columns.tolist(), row.tolist(), strict=True))
    if not isinstance(data, dict):
        return None
    plain = all(isinstance(name, str) and isinstance(cell, _PLAIN_CELL) for name, cell in data.items())
    return data if plain and data else None


def _one_cell(cell: Any) -> Cells:
    return np.array([cell], dtype=object if isinstance(cell, str | None) else None)


def _offsets(moments: pd.Series[Any]) -> Array:
    ahead = moments.dt.tz_localize(None) - moments.dt.tz_convert(None)
    return np.asarray(ahead.dt.total_seconds() / 3600)


def as_cells(series: pd.Series[Any], source: str) -> Cells:
    import pandas as pd

    if isinstance(series.dtype, pd.StringDtype):
        return cast("Cells", series.array)
    kind = series.dtype.kind
    if kind == "c":
        raise DataError(f"{source}: Complex data not supported")
    if kind == "M":
        return pd.to_datetime(series).dt.tz_localize(None).to_numpy()
    if kind == "m":
        return np.asarray(pd.to_timedelta(series).to_numpy())
    if kind == "f":
        return np.asarray(series.array, dtype=float)
    if kind in "iub" and (isinstance(series.dtype, np.dtype) or not series.hasnans):
        return np.asarray(series.to_numpy())
    return np.where(series.isna(), np.array(None), series.astype(object).to_numpy())
