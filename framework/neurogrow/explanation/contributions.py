"""Each row's answer as the model's base plus a contribution from each column: its Shapley value.

The values are estimated as by Štrumbelj and Kononenko (2014): from a row of the base, the columns take the row's own
cells one at a time, and each is credited with the change that it makes. Every row takes the same walks, so none depends
on another. Each order is also walked backwards, which shares out an effect of two columns exactly. The credits are
measured from their means over the whole base, so they add up from it, and an additive response needs only one walk.
"""

from collections import Counter
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from neurogrow.arrays import Array, Index, Mask
from neurogrow.encoding.unseen import UnseenCounts, unseen_notes
from neurogrow.errors import DataError
from neurogrow.explanation.background import QUANTILES, base_rows
from neurogrow.explanation.response import response_of
from neurogrow.model.model import Model
from neurogrow.parallel import one_blas_thread
from neurogrow.tables.cells import texts_as_written
from neurogrow.tables.table import Table
from neurogrow.text import count

if TYPE_CHECKING:
    import pandas as pd

WORK, NEURON_WORK = 1_500_000, 100
"""A row's walks take about this many multiplications, where a neuron counts for so many."""
CANDIDATES = 32
"""Up to this many walks are tried for each that is kept."""
BLOCK_VALUES = 1 << 17
"""Rows walk in blocks that stay in the processor's cache."""


class Walk(NamedTuple):
    start: Array
    """The slots of a row of the base."""
    order: Index


class Credits(NamedTuple):
    columns: Array
    """(rows, used columns)."""
    places: Index
    """Which of the response's names each row is explained for."""
    floored: Mask
    """The rows whose value was raised to the target's floor. Their credits shrink in proportion."""


class Walks:
    def __init__(self, model: Model) -> None:
        self.model, self.response = model, response_of(model)
        self.mixer = self.response.mixer
        self.places = np.flatnonzero([name in self.mixer.own for name in model.encoding.spans])
        inputs, self.base_is = base_rows(model)
        self.base = self.response.of(inputs).mean(axis=0)
        with one_blas_thread():
            self.walks = self._choose_walks()
            self.means = self._credits(self.mixer.values(inputs), self.walks).mean(axis=1)

    def contributions(self, table: Table, outputs: Array, of: str | None = None) -> Credits:
        """`of` names a target or class; by default, it is the first target or each row's predicted class."""
        encoding, response = self.model.encoding, self.response
        places = np.full(len(table), 0 if of is None else response.place_of(of))
        if of is None and encoding.task in ("classification", "clustering") and len(response.names) > 1:
            places = encoding.decide(outputs)[:, 0]
        inputs, columns = encoding.encode(table, Counter()), np.zeros((len(table), len(encoding.used)))
        size = max(BLOCK_VALUES // self.mixer.plan.n_slots, 256)
        for start in range(0, len(table), size):
            block, own = slice(start, start + size), places[start : start + size]
            with one_blas_thread():
                credits = self._credits(self.mixer.values(inputs[block]), self.walks)[:, np.arange(len(own)), own]
            columns[block, self.places] = (credits - self.means[:, own]).T
        floors = np.array(encoding.floors)[places] if response.unit == "value" else np.full(len(table), -np.inf)
        totals, room = columns.sum(axis=1), np.minimum(floors - self.base[places], 0)
        floored = totals < room
        columns[floored] *= (room[floored] / totals[floored])[:, None]
        return Credits(columns, places, floored)

    def reasons(self, table: Table, outputs: Array, most: int) -> list[list[str]]:
        """The first reason of each row, then the second, and so on; "" where a row has no more.

        A reason is a column that speaks for the predicted class, or moves the value to its side of the base.
        """
        encoding, credits = self.model.encoding, self.contributions(table, outputs).columns
        if encoding.task == "regression":
            credits[:, [name == encoding.exposure for name in encoding.spans]] = 0  # which says nothing of the rate
            credits *= np.sign(credits.sum(axis=1, keepdims=True))
        elif encoding.task == "multilabel" or encoding.two_classes:
            explained = encoding.targets[0].rarer if encoding.two_classes else 1
            credits *= np.where(encoding.decide(outputs)[:, :1] == explained, 1, -1)
        order = np.argsort(-credits, axis=1, kind="stable")[:, :most]
        is_reason = np.take_along_axis(credits, order, axis=1) > 1e-9 * np.abs(credits).max(axis=1, keepdims=True)
        names = np.array([*encoding.spans, ""], dtype=object)[np.where(is_reason, order, -1)]
        return [*names.T.tolist(), *[[""] * len(table)] * (most - order.shape[1])]

    def _choose_walks(self) -> list[Walk]:
        """As many as are affordable. Each is the one that brings their mean credits nearest to those of all."""
        mixer, rng = self.mixer, np.random.default_rng(self.model.seed)
        rows = mixer.values(base_rows(self.model, QUANTILES).inputs)
        walks = [Walk(start, rng.permutation(len(mixer.own))) for start in rows]
        if self.response.additive:
            return walks[:1]
        step = sum(stage.weights.size + NEURON_WORK * len(stage.bias) for stage in mixer.joint)
        affordable = max(WORK // max(2 * len(mixer.own) * step, 1), 1)
        if affordable >= len(walks):
            return walks
        walks = walks[: CANDIDATES * affordable]
        credits = np.array([self._credits(rows, [walk]) for walk in walks])
        errors = (credits - credits.mean(axis=2, keepdims=True)).reshape(len(walks), -1)
        errors -= errors.mean(axis=0)
        chosen: list[int] = []
        for _ in range(affordable):
            chosen.append(int(np.square(errors + errors[chosen].sum(axis=0)).sum(axis=1).argmin()))
        return [walks[place] for place in chosen]

    def _credits(self, goals: Array, walks: list[Walk]) -> Array:
        """Each column's mean step on the way to the rows that have these slots, (columns, rows, names)."""
        mixer, read, own = self.mixer, self.response.read, list(self.mixer.own.values())
        values, credits = np.empty_like(goals), np.zeros((len(own), len(goals), len(self.response.names)))
        directions = [1] if self.response.additive else [1, -1]
        for (start, order), direction in product(walks, directions):
            values[:], before = start, read(start[None, mixer.plan.outputs])
            for column in order[::direction]:
                values[:, own[column]] = goals[:, own[column]]
                after = read(mixer.outputs(values))
                credits[column] += after - before
                before = after
        return credits / (len(walks) * len(directions))


def contributions(model: Model, rows: Any, of: str | None = None) -> "pd.DataFrame":
    import pandas as pd

    table, walks = model.table_of(rows), Walks(model)
    credits, places, _ = walks.contributions(table, model.outputs(table), of)
    frame = pd.DataFrame(credits, rows.index if isinstance(rows, pd.DataFrame) else None, list(model.encoding.spans))
    frame.attrs = {
        "unit": walks.response.unit,
        "of": walks.response.names[places[0]] if len(set(places)) == 1 else "each row's predicted class",
        "base": dict(zip(walks.response.names, walks.base.tolist(), strict=True)),
    }
    return frame


def explain_row(model: Model, table: Table, row: int, of: str | None = None) -> dict[str, Any]:
    """Rows count from 1. `value` is the `unit` of `of`, and equals `base` plus all `contributions`."""
    if not 1 <= row <= len(table):
        raise DataError(f"{table.source}: there is no row {row}; it has {count(len(table), 'row')}, counted from 1")
    chosen, encoding, walks = table.take(np.array([row - 1])), model.encoding, Walks(model)
    unseen: UnseenCounts = Counter()
    outputs, response = model.outputs(chosen, unseen), walks.response
    (credits,), (place,), (floored,) = walks.contributions(chosen, outputs, of)
    answer = response.answer(response.of(encoding.encode(chosen, Counter())))[0, place]
    names = encoding.names_in(table)
    return {
        "row": row,
        "prediction": encoding.decode(outputs).tolist()[0],
        "of": response.names[place],
        "unit": response.unit,
        "base": float(walks.base[place]),
        "base_is": walks.base_is,
        "contributions": dict(
            sorted(zip(encoding.spans, credits.tolist(), strict=True), key=lambda item: -abs(item[1]))
        ),
        "value": float(walks.base[place] + credits.sum()),
        "probability": None if encoding.task == "regression" else float(answer),
        "exact": response.additive and not floored,
        "cells": {name: texts_as_written(chosen.columns[names[name]])[0].strip() for name in encoding.spans},
        "notes": [note.text for note in unseen_notes(unseen)],
    }
