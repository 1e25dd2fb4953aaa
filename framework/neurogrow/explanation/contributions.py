"""One row's answer as a base plus a contribution from each column: its Shapley value.

The values are estimated as by Štrumbelj and Kononenko (2014): from a background row, the columns take the row's own
cells one at a time in a random order, and each is credited with the change that it makes. They always add up. Where
the response is additive the order makes no difference, so they are exact.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from neurogrow.arrays import Array
from neurogrow.encoding.columns import UnseenCounts
from neurogrow.encoding.encoding import unseen_notes
from neurogrow.errors import DataError, suggest
from neurogrow.explanation.background import background_of
from neurogrow.explanation.response import Response, answer_of, response_of
from neurogrow.model.model import Model
from neurogrow.tables.cells import texts_as_written
from neurogrow.text import count

MAX_BACKGROUND_ROWS = 10_000
WALKS = 2000
"""The fewest orders that are tried, unless that would pass `MAX_VALUES`."""
MAX_VALUES = 500_000_000


@dataclass(frozen=True)
class Contributions:
    """`value` is the `unit` of `of`, as in "the log-odds of bad", and equals `base` plus all `contributions`."""

    row: int
    prediction: Any
    of: str
    unit: str
    base: float
    base_is: str
    contributions: dict[str, float]
    """By column, the largest first."""
    value: float
    probability: float | None
    """That of the class `of`."""
    exact: bool
    cells: dict[str, str]
    """The row's own cells."""
    notes: list[str]
    """On cells that training did not prepare for, such as an unseen category."""


def contributions(model: Model, rows: Any, row: int, of: str | None = None) -> Contributions:
    """Explain a row, counted from 1. `of` names a target or class; by default, the first or the predicted one."""
    table, encoding = model.table_of(rows), model.encoding
    if not 1 <= row <= len(table):
        raise DataError(f"{table.source}: there is no row {row}; it has {count(len(table), 'row')}, counted from 1")
    chosen = table.take(np.array([row - 1]))
    unseen: UnseenCounts = Counter()
    outputs, inputs = model.outputs(chosen, unseen), encoding.encode(chosen, Counter())
    response, answer = response_of(model), answer_of(model)
    place = _place(model, response, outputs, of)
    if encoding.task == "regression" and answer.of(inputs)[0, place] == encoding.targets[place].floor:
        response = answer  # which the floor has made other than the sum

    walks = max(MAX_VALUES // (len(encoding.used) * inputs.size), 50)
    background = background_of(model, table, min(walks, MAX_BACKGROUND_ROWS))
    rounds = 1 if response.additive else max(min(WALKS, walks) // len(background.inputs), 1)
    starts = np.tile(background.inputs, (rounds, 1))
    base, credits = _walk(model, response, place, starts, inputs[0])
    names = encoding.locate(list(table.columns), table.named)
    return Contributions(
        row=row,
        prediction=encoding.decode(outputs).tolist()[0],
        of=response.names[place],
        unit=response.unit,
        base=base,
        base_is=background.meaning,
        contributions=dict(sorted(zip(encoding.spans, credits.tolist(), strict=True), key=lambda item: -abs(item[1]))),
        value=base + float(credits.sum()),
        probability=None if encoding.task == "regression" else float(answer.of(inputs)[0, place]),
        exact=response.additive,
        cells={name: texts_as_written(chosen.columns[names[name]])[0].strip() for name in encoding.spans},
        notes=[note.text for note in unseen_notes(unseen)],
    )


def _place(model: Model, response: Response, outputs: Array, of: str | None) -> int:
    if of is None:
        one_of_many = model.encoding.task in ("classification", "clustering") and len(response.names) > 1
        return int(model.encoding.decide(outputs)[0, 0]) if one_of_many else 0
    if str(of) not in response.names:
        raise DataError(f"the model has no output for {of!r}{suggest(str(of), response.names)}")
    return response.names.index(str(of))


def _walk(model: Model, response: Response, place: int, starts: Array, goal: Array) -> tuple[float, Array]:
    """Go from each start to the goal, a column at a time. Returns the starts' mean, and each column's mean step."""
    widths = [len(features) for features in model.encoding.inputs]
    orders = np.random.default_rng(model.seed).permuted(np.tile(np.arange(len(widths)), (len(starts), 1)), axis=1)
    owners = np.repeat(np.arange(len(widths)), widths)
    inputs, before = starts, response.of(starts)[:, place]
    base, credits = float(before.mean()), np.zeros(len(widths))
    for columns in orders.T:
        inputs = np.where(owners == columns[:, None], goal, inputs)
        after = response.of(inputs)[:, place]
        credits += np.bincount(columns, after - before, len(widths))
        before = after
    return base, credits / len(starts)
