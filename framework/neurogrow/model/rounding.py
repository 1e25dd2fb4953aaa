"""Estimating what a lossy export does to the predictions, with no table.

Rows are made up from what the encoding knows of each column, and are answered with and without the rounding.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.random import Generator

from neurogrow.arrays import Array, Mask
from neurogrow.components.activation import Activation
from neurogrow.components.exporter import Exporter
from neurogrow.encoding.columns import CategoryColumn, Column, NumberColumn
from neurogrow.encoding.encoding import Encoding
from neurogrow.executor.forward import Pass
from neurogrow.executor.plan import Plan

if TYPE_CHECKING:
    from neurogrow.model.model import Model

MIN_ROWS, MAX_ROWS, MAX_VALUES = 200, 4000, 4_000_000
"""As many rows are made up as fill this many of the plan's slots."""
VALUE_TOLERANCE = 0.1
"""A value is spoilt if it moves by more than this share of its target's standard deviation."""


def estimate_change(model: Model, exporter: Exporter) -> tuple[float | None, str] | None:
    """The share of the predictions that the export spoils, and the remedy. None if it loses nothing.

    The share is None if the model does not know its columns' ranges, as a hand-written one does not.
    """
    encoding, plan = model.encoding, model.plan
    count = int(np.clip(MAX_VALUES // plan.n_slots, MIN_ROWS, MAX_ROWS))
    rows = _made_up_rows(encoding, count, np.random.default_rng(0))
    with np.errstate(all="ignore"):
        if (rounding := exporter.rounding(model, rows)) is None:
            return None
        if any(map(_is_undescribed, encoding.used)):
            return None, rounding.remedy
        fields, outputs = _run(plan, encoding.inputs_of(rows))
        rounded_fields, rounded = _run(rounding.plan, rounding.inputs, rounding.steps)
        if (saved := model.findings.field_spread) and (activation := _deciding_activation(model)):
            # Real columns may rise and fall together, and so leave the fields far less spread than made-up ones do.
            magnified = fields + max(_spread(fields) / saved, 1) * (rounded_fields - fields)
            rounded = activation.value(magnified)
        expected, answers = (encoding.decide(model.on_targets_scale(each)) for each in (outputs, rounded))
        return float(spoilt(encoding, answers, expected).mean()), rounding.remedy


def spoilt(encoding: Encoding, answers: Array, expected: Array) -> Mask:
    """The rows with another label, or with a value that is far off."""
    allowed = [VALUE_TOLERANCE * target.scale for target in encoding.targets] if encoding.task == "regression" else 0
    return np.asarray(~(np.abs(answers - expected) <= allowed).all(axis=1))


def field_spread(model: Model, inputs: Array) -> float | None:
    """What `estimate_change` needs to know of the training rows."""
    if not _deciding_activation(model):
        return None
    with np.errstate(all="ignore"):
        spread = _spread(_run(model.plan, inputs)[0])
    return float(f"{spread:.2g}") if math.isfinite(spread) else None


def _deciding_activation(model: Model) -> Activation | None:
    """That of the outputs, if the label follows from their weighted sums alone."""
    network = model.network
    are_sums = all(network[name].is_sum for name in network.outputs)
    return network.output_activation if are_sums and model.encoding.task != "regression" else None


def _spread(fields: Array) -> float:
    return math.sqrt(fields.var(axis=0).mean())


def _run(plan: Plan, inputs: Array, steps: Array | None = None) -> tuple[Array, Array]:
    """The outputs' fields and values, when each slot's value is rounded to its step."""
    done = Pass(plan, inputs)
    for stage in plan.stages:
        done.run(stage)
        if steps is not None:
            own, step = done.values[:, stage.slots], steps[stage.slots]
            np.copyto(own, np.round(own / step) * step, where=step > 0)
    return done.fields[:, plan.outputs].astype(float), done.values[:, plan.outputs].astype(float)


def _is_undescribed(column: NumberColumn | CategoryColumn) -> bool:
    return isinstance(column, NumberColumn) and (column.offset, column.scale, column.limits) == (0, 1, None)


def _made_up_rows(encoding: Encoding, count: int, rng: Generator) -> Array:
    """As `Encoding.raw_rows` gives them. The columns are independent, and a text has half of its most words."""
    cells = [_made_up_cells(column, count, rng) for column in encoding.columns]
    for column in encoding.used:
        if isinstance(column, CategoryColumn) and column.words:
            words = rng.integers(len(column.words), size=(column.max_words, count))
            cells += list(np.where(rng.random(words.shape) < 0.5, words, -1))
    return np.column_stack(cells).astype(float)


def _made_up_cells(column: Column, count: int, rng: Generator) -> Array:
    if isinstance(column, CategoryColumn) and column.categories:
        return rng.integers(len(column.categories), size=count).astype(float)
    if not isinstance(column, NumberColumn):
        return np.full(count, np.nan)
    normal = rng.normal(size=count)
    if column.two_valued:
        return column.decode(np.sign(normal))
    low, high = column.range or column.limits or (-math.inf, math.inf)
    cells = (column.decode(normal) if column.log_scale else _skewed(column, normal, low, high)).clip(low, high)
    return cells.round() if column.integer else cells


def _skewed(column: NumberColumn, normal: Array, low: float, high: float) -> Array:
    """A log-normal with the column's median and mean, from the nearer end of its range; a normal if they agree."""
    mean, median = column.offset, column.offset if column.fill is None else column.fill
    side, room = (1, median - low) if mean > median else (-1, high - median)
    if not 0 < room < math.inf or (sigma := math.sqrt(2 * math.log1p(abs(mean - median) / room))) == 0:
        return median + column.scale * normal
    width = max(room, column.scale / math.sqrt(np.exp(sigma**2) * np.expm1(sigma**2)))
    return np.asarray(median + side * width * np.expm1(sigma * normal))
