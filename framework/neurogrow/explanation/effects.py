"""Each column's effect: how the response moves as the column goes through its values.

It is the partial dependence (Friedman 2001): the mean over the background rows, with the column set to each value in
turn. In an additive model that is the column's own curve, whatever the rows, so it needs no table.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from neurogrow.arrays import Array
from neurogrow.encoding.columns import CategoryColumn, NumberColumn
from neurogrow.encoding.transforms import Sine, Wrap
from neurogrow.errors import DataError, suggest
from neurogrow.explanation.background import MIN_ROWS, background_of, is_sample
from neurogrow.explanation.response import response_of
from neurogrow.model.model import Model
from neurogrow.tables.table import Table

MAX_BACKGROUND_ROWS = 300
POINTS, CURVE_POINTS = 40, 200
TAIL = 0.01
"""This share of a table's values is left off each end of a plot."""
WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
FIRST_MONDAY = 4.0
"""In days since 1970."""


@dataclass(frozen=True)
class Effect:
    """How the response moves as one column goes through its values."""

    column: str
    """The column's name."""
    kind: str
    """One of "number", "date" (days since 1970), "duration" (days) or "category"."""
    values: list[float] | list[str]
    """In the column's own units, or its categories."""
    changes: Array
    """(values, names): the response at each value, less its base."""
    aspect: str = ""
    """A date has an effect for its trend, and one for each of its cycles, such as "weekday"."""


class Sweep(NamedTuple):
    """Some of a column's inputs, and the raw numbers that they are computed from, as `values` shows them."""

    aspect: str
    kind: str
    places: list[int]
    values: list[float] | list[str]
    raw: Array


@dataclass(frozen=True)
class Effects:
    """The effects of a model's columns."""

    columns: list[Effect]
    """The effect of each column, or of each aspect of a date."""
    unit: str
    """What changes, such as "value" or "log-odds"."""
    names: list[str]
    """The targets, classes or clusters that it changes for."""
    additive: bool
    """Whether these are the model's own curves, and not partial dependence."""
    base_is: str
    """What the changes are measured from, in words."""


def can_give_effects(model: Model, table: Table | None) -> bool:
    return (table is not None and is_sample(model, table)) or response_of(model).additive


def effects(model: Model, rows: Any = None, columns: Iterable[str] | None = None) -> Effects:
    """The effects of these columns; by default of all, the most important first."""
    encoding, response = model.encoding, response_of(model)
    table = None if rows is None else model.table_of(rows)
    sample = table if table is not None and is_sample(model, table) else None
    if not can_give_effects(model, table):
        raise DataError(
            "this model's columns interact, so their effects are averaged over a table's rows: "
            f"give it a table of {MIN_ROWS} rows or more"
        )
    background = background_of(model, sample, MAX_BACKGROUND_ROWS)
    base = response.of(background.inputs).mean(axis=0)
    used = {column.name: column for column in encoding.used}

    def effect(name: str, sweep: Sweep) -> Effect:
        inputs = np.repeat(background.inputs[None], len(sweep.raw), axis=0)
        features, start = used[name].inputs, encoding.spans[name].start
        for place in sweep.places:
            inputs[:, :, start + place] = features[place].apply(sweep.raw)[:, None]
        responses = response.of(inputs.reshape(-1, inputs.shape[2])).reshape(*inputs.shape[:2], -1)
        return Effect(name, sweep.kind, sweep.values, responses.mean(axis=1) - base, sweep.aspect)

    saved = model.findings.importance
    names = list((saved.columns if saved else used) if columns is None else columns)
    if unknown := [name for name in names if name not in used]:
        raise DataError(f"the model uses no column {unknown[0]!r}{suggest(unknown[0], used)}")
    points = CURVE_POINTS if response.additive else POINTS
    found = [effect(name, sweep) for name in names for sweep in _sweeps(model, used[name], sample, points)]
    return Effects(found, response.unit, response.names, response.additive, background.meaning)


def _sweeps(model: Model, column: NumberColumn | CategoryColumn, table: Table | None, points: int) -> Iterator[Sweep]:
    """A date's cycles are swept apart from its trend, since a plot of years cannot show each day's hours."""
    by_period: dict[float | None, list[int]] = {}
    for place, feature in enumerate(column.inputs):
        period = next((step.period for step in feature.transforms if isinstance(step, Sine | Wrap)), None)
        by_period.setdefault(period if column.kind == "date" else None, []).append(place)
    for period, places in by_period.items():
        if period is None:
            yield Sweep(
                "trend" if len(by_period) > 1 else "", column.kind, places, *_grid(model, column, table, points)
            )
        elif period == len(WEEKDAYS):
            yield Sweep("weekday", "category", places, WEEKDAYS, FIRST_MONDAY + np.arange(period))
        else:
            days = np.linspace(0, period, points)
            aspect = {1: "hour", 365: "day of the year"}.get(round(period), f"day of {period:g}")
            yield Sweep(aspect, "number", places, (24 * days if aspect == "hour" else days).tolist(), days)


def _grid(
    model: Model, column: NumberColumn | CategoryColumn, table: Table | None, points: int
) -> tuple[list[float] | list[str], Array]:
    """The values to show, and their raw numbers."""
    if isinstance(column, CategoryColumn):
        cases = {category: float(number) for number, category in enumerate(column.categories)}
        cases |= {"(other)": column.unknown} if column.partial else {}
        cases |= {"(missing)": np.nan} if column.flags_gaps or not cases else {}
        return list(cases), np.array(list(cases.values()))
    cells = np.empty(0)
    if table is not None:
        cells = column.read(table, model.encoding.locate(list(table.columns), table.named)[column.name])
    raw = _numbers(column, cells[np.isfinite(cells)], points)
    return raw.tolist(), raw


def _numbers(column: NumberColumn, cells: Array, points: int) -> Array:
    if column.two_valued:
        return column.decode(np.array([-1.0, 1.0]))
    if 1 < len(distinct := np.unique(cells)) <= points:
        return distinct
    if len(distinct) > 1:
        middle = np.quantile(cells, np.linspace(TAIL, 1 - TAIL, points // 2))
        low, high = middle[[0, -1]] if middle[0] < middle[-1] else distinct[[0, -1]]
        return np.union1d(middle, np.linspace(low, high, points // 2))
    usual = column.decode(np.linspace(-3, 3, points))  # standard deviations from the mean
    return np.unique(usual.clip(column.limits[0], column.limits[1]) if column.limits else usual)
