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
from neurogrow.explanation.background import MIN_ROWS, background_of, inputs_for, is_sample
from neurogrow.explanation.response import Response, response_of
from neurogrow.model.model import Model
from neurogrow.tables.table import Table

MAX_BACKGROUND_ROWS = 300
POINTS, CURVE_POINTS = 40, 200
MAX_EVALUATIONS = CURVE_POINTS * MAX_BACKGROUND_ROWS
"""A column with thousands of categories or words is averaged over fewer rows."""
MAX_BATCH_VALUES = 1 << 22
MAX_WORDS = 10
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
    """A date has an effect for its trend, and one for each of its cycles, such as "weekday". A text has one for its
    "words", each as a change from a text with no known word."""


class Sweep(NamedTuple):
    """Some of a column's inputs, and what they are for each of `values`."""

    aspect: str
    kind: str
    places: list[int]
    values: list[float] | list[str]
    inputs: Array
    """(values, all of the column's inputs)."""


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
    used = {column.name: column for column in encoding.used}

    def effect(name: str, sweep: Sweep) -> Effect:
        changes = _changes(response, background.inputs, encoding.spans[name].start, sweep)
        return Effect(name, sweep.kind, sweep.values, changes, sweep.aspect)

    saved = model.findings.importance
    names = list((saved.columns if saved else used) if columns is None else columns)
    if unknown := [name for name in names if name not in used]:
        raise DataError(f"the model uses no column {unknown[0]!r}{suggest(unknown[0], used)}")
    points = CURVE_POINTS if response.additive else POINTS
    found = [effect(name, sweep) for name in names for sweep in _sweeps(model, used[name], sample, points)]
    return Effects(found, response.unit, response.names, response.additive, background.meaning)


def leading_words(model: Model, table: Table | None) -> dict[str, list[dict[str, Any]]]:
    """For each text whose words are read: those that move the response most, and what each moves."""
    texts = [column for column in model.encoding.used if column.takes_text and column.words]
    if not texts:
        return {}
    response, background, found = response_of(model), background_of(model, table, MAX_BACKGROUND_ROWS), {}
    for column in texts:
        changes = _changes(response, background.inputs, model.encoding.spans[column.name].start, _word_sweep(column))
        one_of_many = len(response.names) > 1 and model.encoding.task == "classification"
        sizes = changes if one_of_many else np.abs(changes)  # of several classes, the one that a word speaks for
        places, greatest = sizes.argmax(axis=1), sizes.max(axis=1)
        found[column.name] = [
            {"word": column.words[n], "of": response.names[places[n]], "unit": response.unit}
            | {"change": float(changes[n, places[n]])}
            for n in np.argsort(-greatest, kind="stable")[:MAX_WORDS]
            if greatest[n] > 1e-9 * np.abs(changes).max()
        ]
    return {name: words for name, words in found.items() if words}


def _changes(response: Response, rows: Array, start: int, sweep: Sweep) -> Array:
    """The first value is averaged over all the rows, and the others' differences from it over as many as is cheap."""
    places = start + np.array(sweep.places)

    def means(settings: Array, among: Array) -> Array:
        inputs = np.repeat(among[None], len(settings), axis=0)
        inputs[:, :, places] = settings[:, None, sweep.places]
        responses = response.of(inputs.reshape(-1, inputs.shape[2]))
        return np.asarray(responses.reshape(*inputs.shape[:2], -1).mean(axis=1))

    few = rows[: max(MAX_EVALUATIONS // len(sweep.inputs), 1)]
    size = max(MAX_BATCH_VALUES // few.size, 1)
    swept = np.vstack([means(sweep.inputs[first : first + size], few) for first in range(0, len(sweep.inputs), size)])
    if sweep.aspect == "words":
        return np.asarray(swept[1:] - swept[0])
    return np.asarray(swept - swept[0] + means(sweep.inputs[:1], rows) - response.of(rows).mean(axis=0))


def _sweeps(model: Model, column: NumberColumn | CategoryColumn, table: Table | None, points: int) -> Iterator[Sweep]:
    """A date's cycles are swept apart from its trend, since a plot of years cannot show each day's hours."""
    if isinstance(column, CategoryColumn):
        if column.categories or column.flags_gaps or not column.words:
            yield _category_sweep(column)
        if column.words:
            yield _word_sweep(column)
        return
    by_period: dict[float | None, list[int]] = {}
    for place, feature in enumerate(column.inputs):
        period = next((step.period for step in feature.transforms if isinstance(step, Sine | Wrap)), None)
        by_period.setdefault(period if column.kind == "date" else None, []).append(place)
    for period, places in by_period.items():
        if period is None:
            raw = _numbers(column, _cells(model, column, table), points)
            yield Sweep("trend" * (len(by_period) > 1), column.kind, places, raw.tolist(), inputs_for(column, raw))
        elif period == len(WEEKDAYS):
            yield Sweep("weekday", "category", places, WEEKDAYS, inputs_for(column, FIRST_MONDAY + np.arange(period)))
        else:
            days = np.linspace(0, period, points)
            aspect = {1: "hour", 365: "day of the year"}.get(round(period), f"day of {period:g}")
            values = 24 * days if aspect == "hour" else days
            yield Sweep(aspect, "number", places, values.tolist(), inputs_for(column, days))


def _category_sweep(column: CategoryColumn) -> Sweep:
    cases = {category: float(number) for number, category in enumerate(column.categories)}
    cases |= {"(other)": column.unknown} if column.partial else {}
    cases |= {"(missing)": np.nan} if column.flags_gaps or not cases else {}
    texts = [*column.categories, "", ""][: len(cases)]
    inputs = inputs_for(column, np.array(list(cases.values())), texts)
    return Sweep("", "category", list(range(inputs.shape[1])), list(cases), inputs)


def _word_sweep(column: CategoryColumn) -> Sweep:
    """A text with no known word comes first, and then each word alone."""
    inputs = inputs_for(column, np.full(1 + len(column.words), column.unknown), [""] * (1 + len(column.words)))
    inputs[1:, -column.max_words] = np.arange(len(column.words))
    return Sweep("words", "category", list(range(inputs.shape[1])), column.words, inputs)


def _cells(model: Model, column: NumberColumn, table: Table | None) -> Array:
    if table is None:
        return np.empty(0)
    cells = column.read(table, model.encoding.locate(list(table.columns), table.named)[column.name])
    return cells[np.isfinite(cells)]


def _numbers(column: NumberColumn, cells: Array, points: int) -> Array:
    if column.two_valued:
        return column.decode(np.array([-1.0, 1.0]))
    if 1 < len(distinct := np.unique(cells)) <= points:
        return distinct
    if len(distinct) > 1:
        middle = np.quantile(cells, np.linspace(TAIL, 1 - TAIL, points // 2))
        low, high = middle[[0, -1]] if middle[0] < middle[-1] else distinct[[0, -1]]
        return np.union1d(middle, np.linspace(low, high, points // 2))
    if column.range:
        return np.linspace(column.range[0], column.range[1], points)
    usual = column.decode(np.linspace(-3, 3, points))  # standard deviations from the mean
    return np.unique(usual.clip(column.limits[0], column.limits[1]) if column.limits else usual)
