"""Choosing what a reading of 1 stands for in each column, and how many bits a reading has."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from neurogrow import Model, OutputError
from neurogrow.toolkit import CategoryColumn, Column, Layer, NumberColumn, Tree, Winner, transforms
from neurogrow_plugins.exporters._translation import RowLayout
from neurogrow_plugins.exporters.integer._format import Format

OPEN_REACH, OPEN_LOG_REACH = 32, 6
"""A column with no limits is read to at least this many of its scales from its offset."""
LAST_DAY = 60_000
"""A date's cycles go on past its limits, so its readings reach this day, in the year 2134."""
MIN_STEPS = 8
"""A unit is too coarse if it divides a column's usual spread into fewer steps than this."""


class Readings(NamedTuple):
    form: Format
    units: list[float]
    """For each place in a row. It is 1 for all but numbers."""
    whole: bool
    """Whether readings enter the network as they are: it has only thresholds on whole weights, and scales no column."""


def choose_readings(model: Model, layout: RowLayout, precision: str, given: Mapping[str, float]) -> Readings:
    """A column that no neuron reads gets a unit too, but widens no type."""
    columns, plan, bits = model.encoding.columns, model.plan, int(precision.removeprefix("int"))
    numbers = [column for column in columns if isinstance(column, NumberColumn)]
    wires = [wire for wire in layout.wires if wire.slot in layout.read]
    read = [columns[place] for place in sorted({wire.column for wire in wires}) if place < len(columns)]
    read += layout.words.values()
    if unknown := given.keys() - {column.name for column in numbers}:
        raise OutputError(f"`units` names {min(unknown)!r}, which is not one of the model's number columns")
    whole = bool(numbers) and all(map(_is_unscaled, numbers)) and all(map(_has_whole_thresholds, plan.stages))
    for reading_bits in sorted({2 * bits, 32}):
        most = 2 ** (reading_bits - 1) - 1
        units = {c.name: given.get(c.name) or (1.0 if whole else _unit(c, bits, most)) for c in numbers}
        short = [c.name for c in read if _reach(c) > most * units.get(c.name, 1)]
        chosen = [c for c in read if isinstance(c, NumberColumn) and c.name not in given and not whole]
        coarse = [c.name for c in chosen if _is_coarse(c, units[c.name])]
        if not short + coarse:
            break
    else:
        raise OutputError(
            f"the column {[*short, *coarse][0]!r} needs readings of more than 32 bits; give it a larger unit in `units`"
        )
    counts = [int(stage.count.max()) if isinstance(stage, Tree) else stage.weights.shape[1] for stage in plan.stages]
    signed = [len(column.categories) for column in read if isinstance(column, CategoryColumn) and column.signed]
    last_read = max((wire.column for wire in wires), default=0)
    required = [place for place, column in enumerate(columns) if getattr(column, "fill", 0) is None]
    places = max(plan.n_slots - plan.n_inputs + len(wires), last_read, *required, *counts, *signed)
    if places >= 2**16:
        raise OutputError(f"an integer export holds at most {2**16 - 1:,} values, and the network has {places:,}")
    step = max(units.values()) if whole else 2.0**-bits
    form = Format(bits, reading_bits, 8 if places < 2**8 else 16, step)
    words = [1.0] * (len(layout.places) - len(columns))
    return Readings(form, [units.get(column.name, 1.0) for column in columns] + words, whole)


def power_of_ten(most: float) -> float:
    """The largest that is at most `most`."""
    return float(f"1e{math.floor(math.log10(most))}")


def spread(column: NumberColumn) -> float:
    """The distance that moves one of the column's inputs by about 1, where it is steepest."""
    own = column.scale * (column.log_scale.spread if column.log_scale else 1)
    periods = [
        step.period / 7 for step in _derived_steps(column) if isinstance(step, transforms.Sine | transforms.Wrap)
    ]
    return min([own, *periods])


def _unit(column: NumberColumn, bits: int, most: int) -> float:
    """A power of ten as fine as the network can tell, or the finest of 1, 2, 5, 10 … at which the range fits."""
    finest = power_of_ten(spread(column) / 2**bits)
    if _is_integer(column):
        finest = 1.0 if column.two_valued else max(finest, 1.0)
    reach, exponents = _reach(column), itertools.count(round(math.log10(finest)))
    units = (float(f"{digit}e{exponent}") for exponent in exponents for digit in (1, 2, 5))
    return next(unit for unit in units if reach <= most * unit)


def _is_coarse(column: NumberColumn, unit: float) -> bool:
    return unit * MIN_STEPS > spread(column) and not (unit == 1 and _is_integer(column))


def _is_integer(column: NumberColumn) -> bool:
    if column.two_valued:
        return (column.offset - column.scale).is_integer() and (2 * column.scale).is_integer()
    return column.integer


def _reach(column: Column) -> float:
    """The largest size that a reading must be able to have."""
    if not isinstance(column, NumberColumn):
        return max(len(column.categories), len(column.words)) if isinstance(column, CategoryColumn) else 0
    open_ends = np.array([-1.0, 1.0]) * (OPEN_LOG_REACH if column.log_scale else OPEN_REACH)
    ends = column.range or column.limits or column.decode(open_ends)
    ramps = [step for step in _derived_steps(column) if isinstance(step, transforms.Standardise)]
    future = LAST_DAY if column.kind == "date" and column.derived else 0
    return float(max(map(abs, [*ends, future, *(abs(ramp.offset) + ramp.scale for ramp in ramps)])))


def _derived_steps(column: NumberColumn) -> Sequence[transforms.Transform]:
    return [step for feature in column.derived for step in feature.transforms]


def _is_unscaled(column: NumberColumn) -> bool:
    return (column.offset, column.scale, column.limits, column.log_scale, column.derived) == (0, 1, None, None, [])


def _has_whole_thresholds(stage: Layer | Tree) -> bool:
    activation = stage.activation if isinstance(stage, Layer) and stage.is_sum else None
    decides = activation is not None and (activation.threshold or isinstance(activation, Winner))
    return decides and not (stage.weights % 1).any()
