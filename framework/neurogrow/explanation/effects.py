"""Each column's effect: how the response moves as the column goes through its values.

It is the partial dependence (Friedman 2001): the mean over the background rows, with the column set to each value in
turn. In an additive model that is the column's own curve, whatever the rows.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from neurogrow.arrays import Array, Index
from neurogrow.encoding.columns import CategoryColumn, NumberColumn
from neurogrow.encoding.transforms import Sine, Wrap
from neurogrow.errors import DataError, suggest
from neurogrow.explanation.background import background_of, base_cells, computable, inputs_for, is_sample
from neurogrow.explanation.response import response_of
from neurogrow.explanation.wording import describe_answer
from neurogrow.model.model import Model
from neurogrow.tables.table import Table

POINTS, CURVE_POINTS = 40, 200
MAX_EVALUATIONS = 60_000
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
    """In the column's own units, or its categories. If numbers had gaps, the last is NaN and stands for those."""
    changes: Array
    """(values, names): the response at each value, less its base."""
    answers: Array
    """(values, names): the mean predicted value or probability at each value."""
    aspect: str = ""
    """A date has an effect for its trend, and one for each of its cycles, such as "weekday". A text has one for its
    "words", each as a change from a text with no known word."""

    def strongest(self, most: int) -> Index:
        """The places of the values that change the response most, in order."""
        return np.sort(np.argsort(-np.abs(self.changes).max(axis=1), kind="stable")[:most])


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
    answer: str
    """What the effects' `answers` are, such as "probability of bad"."""
    base: Array
    """The mean predicted value or probability, for each of `names`."""
    base_is: str
    """What the changes are measured from, in words."""


class Dependence:
    """A model's response on some background rows, as their columns are set to other values."""

    def __init__(self, model: Model, rows: Any = None) -> None:
        self.model, self.response = model, response_of(model)
        table = None if rows is None else model.table_of(rows)
        self.table = table if table is not None and is_sample(model, table) else None
        self.rows, self.base_is = background_of(model, self.table)
        responses = self.response.of(self.rows)
        self.base, self.base_answer = responses.mean(axis=0), self.response.answer(responses).mean(axis=0)
        self.answer = describe_answer(model.encoding, self.response.names)
        self.columns = {column.name: column for column in model.encoding.used}
        self._effects: dict[str, list[Effect]] = {}

    def sweeps(self, name: str) -> list[Sweep]:
        if name not in self.columns:
            raise DataError(f"the model uses no column {name!r}{suggest(name, self.columns)}")
        points = CURVE_POINTS if self.response.additive else POINTS
        return list(_sweeps(self.model, self.columns[name], self.table, points))

    def set_to(self, name: str, sweep: Sweep, chosen: slice, rows: Array) -> Array:
        """The rows with each of the chosen values of a sweep, (values, rows, inputs)."""
        inputs = np.repeat(rows[None], len(settings := sweep.inputs[chosen]), axis=0)
        inputs[:, :, self.model.encoding.spans[name].start + np.array(sweep.places)] = settings[:, None, sweep.places]
        return inputs

    def effect(self, name: str, sweep: Sweep, rows: Array | None = None) -> Effect:
        """The first value is tried on all rows. The others' differences from it are, if there are many, on fewer."""
        rows = self.rows if rows is None else rows
        few = rows[: 1 if self.response.additive else max(MAX_EVALUATIONS // len(sweep.inputs), 1)]

        def responses(chosen: slice, among: Array) -> Array:
            inputs = self.set_to(name, sweep, chosen, among)
            return self.response.of(inputs.reshape(-1, inputs.shape[2])).reshape(*inputs.shape[:2], -1)

        size = max(MAX_BATCH_VALUES // few.size, 1)
        swept = np.vstack([responses(slice(first, first + size), few) for first in range(0, len(sweep.inputs), size)])
        steps = swept - swept[0]
        swept = responses(slice(1), rows) + (steps if len(few) == len(rows) else steps.mean(axis=1, keepdims=True))
        answers = self.response.answer(swept.reshape(-1, swept.shape[2])).reshape(swept.shape).mean(axis=1)
        means = swept.mean(axis=1)
        if sweep.aspect == "words":
            return Effect(name, sweep.kind, sweep.values, means[1:] - means[0], answers[1:], sweep.aspect)
        return Effect(name, sweep.kind, sweep.values, means - self.base, answers, sweep.aspect)

    def effects_of(self, name: str) -> list[Effect]:
        if name not in self._effects:
            self._effects[name] = [self.effect(name, sweep) for sweep in self.sweeps(name)]
        return self._effects[name]

    def as_effects(self, columns: Iterable[str]) -> Effects:
        found, response = [each for name in columns for each in self.effects_of(name)], self.response
        return Effects(
            found, response.unit, response.names, response.additive, self.answer, self.base_answer, self.base_is
        )


def effects(model: Model, rows: Any = None, columns: Iterable[str] | None = None) -> Effects:
    """The effects of these columns; by default of all, the most important first."""
    return Dependence(model, rows).as_effects(ranked_columns(model) if columns is None else columns)


def ranked_columns(model: Model) -> list[str]:
    saved = model.findings.importance
    return list(saved.columns if saved else model.encoding.spans)


def leading_words(dependence: Dependence) -> dict[str, list[dict[str, Any]]]:
    """For each text whose words are read: those that move the response most, and what each moves."""
    encoding, response, found = dependence.model.encoding, dependence.response, {}
    one_of_many = len(response.names) > 1 and encoding.task == "classification"
    for column in [column for column in encoding.used if column.takes_text and column.words]:
        changes = dependence.effect(column.name, _word_sweep(column)).changes
        sizes = changes if one_of_many else np.abs(changes)  # of several classes, the one that a word speaks for
        places, greatest = sizes.argmax(axis=1), sizes.max(axis=1)
        found[column.name] = [
            {"word": column.words[n], "of": response.names[places[n]], "unit": response.unit}
            | {"change": float(changes[n, places[n]])}
            for n in np.argsort(-greatest, kind="stable")[:MAX_WORDS]
            if greatest[n] > 1e-9 * np.abs(changes).max()
        ]
    return {name: words for name, words in found.items() if words}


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
            raw = _numbers(model, column, table, points)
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
    inputs = inputs_for(column, np.array(list(cases.values())))
    return Sweep("", "category", list(range(inputs.shape[1])), list(cases), inputs)


def _word_sweep(column: CategoryColumn) -> Sweep:
    """A text with no known word comes first, and then each word alone."""
    inputs = inputs_for(column, np.full(1 + len(column.words), column.unknown))
    inputs[1:, -column.max_words] = np.arange(len(column.words))
    return Sweep("words", "category", list(range(inputs.shape[1])), column.words, inputs)


def _numbers(model: Model, column: NumberColumn, table: Table | None, points: int) -> Array:
    """Through the table's cells, or else those of the base, and then NaN if some are missing."""
    if table is None:
        cells = base_cells(model, column)
    else:
        cells = column.read(table, model.encoding.names_in(table)[column.name])
    gaps = np.isnan(cells)
    raw = _through(column, cells[~gaps], points)
    raw = np.unique(raw.round()) if column.integer else raw
    return computable(column, np.append(raw, [np.nan] * bool(gaps.any() or column.flags_gaps)))


def _through(column: NumberColumn, cells: Array, points: int) -> Array:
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
