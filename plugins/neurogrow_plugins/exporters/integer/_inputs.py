"""An encoding's inputs in integers: from a row of readings to the first values."""

import bisect
import math
import re
from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

import numpy as np

from neurogrow import OutputError
from neurogrow.toolkit import Array, CategoryColumn, NumberColumn, transforms
from neurogrow_plugins.exporters._translation import RowLayout, Wire
from neurogrow_plugins.exporters.integer._curves import MIN_TOLERANCE, Polyline, line_along
from neurogrow_plugins.exporters.integer._format import Format, Signal, doubled_to
from neurogrow_plugins.exporters.integer._units import MIN_STEPS, OPEN_REACH, Readings, spread

PHASES = 1 << 15
OPEN_STEPS = 2**15 - 1
"""A column with no limits is read to at least this many of its units from its offset."""
FILL_TOLERANCE = 4
"""A fill value within this many of the usual steps from the centre is taken as the centre."""
_NUMBER = "(fill )?(clip )?(standardise signed_log )?standardise "


class Inputs:
    def __init__(self, layout: RowLayout, readings: Readings) -> None:
        self.encoding, self.readings, self.form = layout.encoding, readings, readings.form
        self.wires = {wire.slot: wire for wire in layout.wires}
        self.ranges: dict[int, tuple[float, float]] = {}
        """For each number that is read, the values beyond which its input saturates."""
        self.narrowed: list[int] = []
        """The columns that a weight reads, and that saturate here before they do in the model."""
        self.logs = self.fills = False
        """Whether some number needs a logarithm, or a fill value. All share one function, and so store that then."""

    def required(self) -> list[int]:
        """The columns that must not be missing."""
        unfilled = (wire for wire in self.wires.values() if not _ops(wire).startswith("fill "))
        return sorted({wire.column for wire in unfilled if math.isnan(_if_missing(wire))})

    def indices(self, name: str, slots: Sequence[int]) -> tuple[int, int, int]:
        """Where a look-up finds its indices in the row: the first place, their number, and a missing one's index."""
        wires = [self.wires[slot] for slot in slots if slot in self.wires]
        if len(wires) == len(slots) and all(_ops(wire) == "fill " for wire in wires):
            first, gap = wires[0].column, _if_missing(wires[0])
            if all((wire.column, _if_missing(wire)) == (place, gap) for place, wire in enumerate(wires, first)):
                return first, len(wires), int(gap)
        raise OutputError(f"the look-up {name!r} has no integer form, since it reads no category or words of a table")

    def compute(self, needed: Collection[int], summed: Collection[int]) -> Iterator[tuple[int, str, bytes, Signal]]:
        """Each needed input's slot, C function, record and signal. Those of one function come together."""
        wires = [wire for slot, wire in self.wires.items() if slot in needed]
        plain = [wire for wire in wires if re.fullmatch(_NUMBER, _ops(wire))]
        self.logs = any("signed_log" in _ops(wire) for wire in plain)
        numbers = {wire.slot: self._number(wire, wire.slot in summed) for wire in plain}
        self.fills = any(filled for _, filled, _ in numbers.values())
        for slot, (record, filled, signal) in numbers.items():
            yield slot, "number", record + self.form.pack("value", filled) * self.fills, signal
        others = [(wire.slot, *self._other(wire)) for wire in wires if wire.slot not in numbers]
        yield from sorted(others, key=lambda made: made[1])

    def _number(self, wire: Wire, summed: bool) -> tuple[bytes, int, Signal]:
        """Its record but for the last part; that part, which is the value of a missing cell; and its signal."""
        form, unit, most = self.form, self.readings.units[wire.column], self.form.most("value")
        steps: dict[str, Any] = {step.op: step for step in reversed(wire.transforms)}  # the first of each kind
        last: Any = wire.transforms[-1]
        log = steps["standardise"] if "signed_log" in steps else None
        centre = self._centre(wire, steps, log is not None)
        zero = -last.offset / last.scale if log else (centre * unit - last.offset) / last.scale
        limits = np.array([steps["clip"].low, steps["clip"].high]) if "clip" in steps else self._open_range(wire, steps)
        column = self.encoding.columns[wire.column]
        seen = column.range if isinstance(column, NumberColumn) and "clip" in steps else None
        ends, usual = transforms.apply_all(wire.transforms, np.array([limits, seen or limits])) - zero
        bound = max(np.abs(usual).max(), abs(np.nan_to_num(_if_missing(wire) - zero)))
        wanted = max(bound / most, form.step if summed else 0) or form.step
        if log:
            unit_gain = math.log(2) * 2 ** (8 - form.log_bits) / last.scale
            gain = int(np.clip(unit_gain / wanted, 1, 255))
            scale, factor = unit_gain / gain, unit / log.scale * 2**form.log_bits
        else:
            gain, scale = 0, unit if self.readings.whole else doubled_to(wanted)
            factor = 2 * unit / last.scale / scale  # the extra bit is for rounding
        shift = int(np.clip(math.floor(math.log2(2 * most / factor)), 0, 2 * form.reading_bits - 1))
        low, high = np.clip(np.round(ends / scale), [-most, 0], [0, most]).astype(int).tolist()
        record = form.pack("place", wire.column) + form.pack("reading", centre)
        record += form.pack("value", min(round(factor * 2**shift), 2 * most)) + form.pack("byte", shift)
        record += form.pack("byte", gain) * self.logs + form.pack("value", -low, high)
        widest = form.most("reading") * unit
        reach = math.inf if log else most * scale * last.scale
        held = limits.clip(max(centre * unit - reach, -widest), min(centre * unit + reach, widest))
        self.ranges[wire.column] = held[0], held[1]
        if "clip" not in steps or (summed and (held != limits).any()):
            self.narrowed.append(wire.column)
        filled = (_if_missing(wire) - zero) / scale
        is_centre = math.isnan(filled) or abs(filled) * scale <= FILL_TOLERANCE * 2.0**-form.weight_bits
        return record, 0 if is_centre else int(np.clip(round(filled), low, high)), Signal(scale, low, high, zero)

    def _centre(self, wire: Wire, steps: dict[str, Any], log: bool) -> int:
        """The reading that is stored as 0. If that is the fill value too, a missing cell needs no constant."""
        column: Any = self.encoding.columns[wire.column]
        unit, most = self.readings.units[wire.column], self.form.most("reading")
        centre = steps["fill"].value if "fill" in steps and not log else steps["standardise"].offset
        if getattr(column, "two_valued", False):
            centre = column.offset - column.scale
        if "clip" in steps and not log:
            centre = min(max(centre, steps["clip"].low), steps["clip"].high)
        reading = int(np.clip(round(centre / unit), -most, most))
        if log and abs(reading * unit - centre) * MIN_STEPS > spread(column):
            raise OutputError(
                f"the column {column.name!r} is centred on {centre:g}, and needs a finer unit than {unit:g}"
            )
        return reading

    def _open_range(self, wire: Wire, steps: dict[str, Any]) -> Array:
        form, unit, first = self.form, self.readings.units[wire.column], steps["standardise"]
        reach = max(OPEN_REACH * first.scale, OPEN_STEPS * unit) if "signed_log" not in steps else math.inf
        widest = form.most("reading") * unit
        return np.array([max(first.offset - reach, -widest), min(first.offset + reach, widest)])

    def _other(self, wire: Wire) -> tuple[str, bytes, Signal]:
        """Its C function, its record and its signal."""
        form, ops, column = self.form, _ops(wire), self.encoding.columns[wire.column]
        last: Any = wire.transforms[-1] if wire.transforms else None
        is_category, signal = isinstance(column, CategoryColumn), Signal(1 / form.one, 0, form.one)
        if ops == "is_missing " or (ops == "indicator " and is_category):
            kind, record = "equals", form.pack("reading", getattr(last, "number", form.missing))
        elif ops == "look_up " and is_category:
            offsets = np.subtract(last.values, last.other)  # so that 0 is stored for any other reading
            scale = max(1 / form.one, doubled_to(np.abs(offsets).max() / form.most("value")))
            values = np.round(offsets / scale).astype(int).tolist()
            kind, record = "look_up", form.pack("place", len(values)) + form.pack("value", *values)
            signal = Signal(scale, min(0, *values), max(0, *values), last.other)
        elif re.fullmatch("((clip|standardise|signed_log) )*indicator ", ops):
            kind, record = "between", form.pack("reading", *self._readings_that_give_one(wire, last.number))
        elif ops and isinstance(first := wire.transforms[0], transforms.Wrap | transforms.Sine):
            kind, (record, signal) = "cycle", self._cycle(wire, first.period)
        elif column.name == self.encoding.exposure:
            raise OutputError(
                f"a model with an exposure ({column.name!r}) cannot be written in integers, which --max-bytes counts "
                "too. Export it with --precision float32, and limit its size by --max-parameters; or train without "
                "--exposure, so that the column is an input like the others"
            )
        else:
            name = self.encoding.features[wire.slot]
            raise OutputError(
                f"the input {name!r} has no integer form: its transforms are {', '.join(ops.split()) or 'none'}"
            )
        return kind, form.pack("place", wire.column) + record, signal

    def _readings_that_give_one(self, wire: Wire, number: int) -> tuple[int, int]:
        """All that comes before the indicator rises with the reading."""
        unit, most = self.readings.units[wire.column], self.form.most("reading")

        def level(reading: int) -> float:
            return float(transforms.apply_all(wire.transforms[:-1], np.array([reading * unit]))[0])

        readings = range(-most, most + 1)
        least, past = (bisect.bisect_left(readings, number + step, key=level) - most for step in (0.0, 1.0))
        return (least, past - 1) if least < past else (1, 0)

    def _cycle(self, wire: Wire, period: float) -> tuple[bytes, Signal]:
        form, feature = self.form, transforms.Feature(name="", transforms=list(wire.transforms))
        line, scale = _cycle_line(feature.model_dump_json(), period, form)
        turns = Fraction(str(self.readings.units[wire.column])) / Fraction(str(period))
        filled, (low, high) = round(np.nan_to_num(_if_missing(wire)) / scale), line.range_over(0, PHASES)
        record = form.pack("uint64", round(turns * 2**64) % 2**64) + form.pack("value", filled) + line.record
        return record, Signal(scale, min(low, filled), max(high, filled))


def _ops(wire: Wire) -> str:
    return "".join(f"{step.op} " for step in wire.transforms)


def _if_missing(wire: Wire) -> float:
    return float(transforms.apply_all(wire.transforms, np.array([np.nan]))[0])


@lru_cache(maxsize=64)
def _cycle_line(feature: str, period: float, form: Format) -> tuple[Polyline, float]:
    """A feature over one period, with its scale. It is given as JSON, so that a fit's many measurements share it."""
    cycle = transforms.Feature.model_validate_json(feature)

    def values(phases: Array) -> Array:  # at the end of each phase, so that midnight belongs to the new day
        return cycle.apply((phases + 0.5) / PHASES * period)

    bound = np.nanmax(np.abs(values(np.r_[np.arange(PHASES), np.nan])))
    scale = doubled_to(form.scale_for(bound, summed=True))
    return line_along(lambda x: values(x) / scale, 0, PHASES - 1, max(2, MIN_TOLERANCE / scale), form), scale


@cache
def log_fraction(form: Format) -> bytes:
    """log2 from 1 to 2."""
    one = 2**form.log_bits
    tolerance = one * (2.0**-8 if form.weight_bits == 8 else MIN_TOLERANCE)
    return line_along(lambda x: np.log2(x / one) * one, one, 2 * one, tolerance, form).record
