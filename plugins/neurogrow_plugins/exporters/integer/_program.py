"""A model in integer C: one function, which walks once through one table of constants.

It answers from sums: an output's activation is left out wherever it keeps the order.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogrow import Activation, Export, Model
from neurogrow.toolkit import Array, Layer, NumberColumn, Rounding, Winner
from neurogrow_plugins.exporters._translation import picks_best
from neurogrow_plugins.exporters.c._program import Program, identifiers
from neurogrow_plugins.exporters.c._text import CSource, block
from neurogrow_plugins.exporters.integer._inputs import Inputs, log_fraction
from neurogrow_plugins.exporters.integer._kernels import define_records, library, preamble
from neurogrow_plugins.exporters.integer._network import Quantiser, Statement, Unit, unit_of
from neurogrow_plugins.exporters.integer._units import choose_readings, power_of_ten


class IntegerProgram(Program):
    def __init__(self, model: Model, prefix: str, precision: str, units: Mapping[str, float]) -> None:
        super().__init__(model, prefix, CSource(), f"{prefix}_reading", f"{prefix}_value", f"{prefix.upper()}_MISSING")
        readings = choose_readings(model, self.layout, precision, units)
        self.form, self.units, self.inputs = readings.form, readings.units, Inputs(self.layout, readings)
        outputs = range(len(model.plan.outputs))
        if self.encoding.task == "regression":
            sums, write = [_value_sum(model, output) for output in outputs], self._values
        elif picks_best(self.encoding):
            sums, write = _competing_sums(model), self._best
        else:
            sums, write = [_threshold_sum(model, output) for output in outputs], self._thresholds
        self.network = Quantiser(model.plan, sums, self.inputs, self.source)
        log2 = define_records(self.source, "shape", [("log2", log_fraction(self.form))]) if self.inputs.logs else None
        self._library = library(self.form, log2, self.inputs.fills)
        self._declare_row()
        self._define(write(sums))

    def rows(self, raw: Array) -> NDArray[Any]:
        most = self.form.most("reading")
        with np.errstate(over="ignore"):
            readings = np.round(raw[:, self.layout.places] / self.units).clip(-most, most)
        return np.asarray(np.nan_to_num(readings, nan=self.form.missing), f"int{self.form.reading_bits}")

    def rounding(self, raw: Array) -> Rounding:
        """The readings, the weights and every stored value are rounded."""
        plan, readings, raw = self.model.plan, self.rows(raw), raw.copy()
        raw[:, self.layout.places] = np.where(readings == self.form.missing, np.nan, readings * self.units)
        inputs, steps = self.encoding.inputs_of(raw), np.zeros(plan.n_slots)
        for slot, (scale, low, high, zero, _) in self.network.signals.items():
            steps[slot] = scale
            if slot < plan.n_inputs:
                inputs[:, slot] = np.round((inputs[:, slot] - zero) / scale).clip(low, high) * scale + zero
        if self.encoding.task == "regression":
            steps[plan.outputs] = self.answer_units / [target.scale for target in self.encoding.targets]
        stages = tuple(replace(stage, weights=weights) for stage, weights in self.network.weights.items())
        remedy = "int16" if self.form.weight_bits == 8 else "finer `units`, or floating point"
        return Rounding(inputs, replace(plan, stages=stages), remedy, steps)

    def export(self, stem: str) -> Export:
        notes = [f"Call {self.prefix}_predict with whole numbers; the header gives each column's unit."]
        notes += self.word_notes
        if narrowed := self.inputs.narrowed:
            place, (low, high) = narrowed[0], self.inputs.ranges[narrowed[0]]
            others = f" The header gives the range of each of {len(narrowed)} such columns." * (len(narrowed) > 1)
            name, unit = self.encoding.columns[place].name, self.units[place]
            notes.append(
                f"Unlike the model, it saturates where {name!r} is outside {low:g} to {high:g}, which it reads in "
                f"steps of {unit:g}.{others} The option `units` changes the steps."
            )
        if coarse := self.network.coarse:
            notes.append(
                f"The neuron {coarse[0]!r} can grow so large that {self.form.precision} keeps little of its small "
                "values; check the export on a table."
            )
        if saturating := self.network.saturating:
            notes.append(
                f"Unlike the model, its neuron {saturating[0]!r} saturates at {self.form.max_exponential:,}: a count "
                "or an amount is predicted up to that many times its mean in training."
            )
        files = self.files(stem, "Integers only.", "stdint.h", preamble(self.form, self.prefix), self._library)
        return Export(files, notes, self.source.weight_bytes, len(self.network.signals) * self.form.bits("value") // 8)

    def _declare_row(self) -> None:
        bits, most = self.form.reading_bits, self.form.most("reading")
        self.declarations.append(f"typedef int{bits}_t {self.entry};\n#define {self.missing} (-{most} - 1)")
        details, units = {}, []
        for place, (column, unit) in enumerate(zip(self.encoding.columns, self.units, strict=False)):
            if isinstance(column, NumberColumn):
                units.append(f"#define {self.place('UNIT', column.name)} {unit!r}")
                details[column.name] = f", in units of {unit:g}"
                if limits := self.inputs.ranges.get(place):
                    held = "its trend is held" if column.derived else "held"
                    details[column.name] += f"; {held} within {limits[0] / unit:.10g} to {limits[1] / unit:.10g}"
        if units:
            self.declarations.append("\n".join(["/* What a reading of 1 stands for. */", *units]))
        self.declare_row(
            "The places in a row. A number's reading is its value in the table, divided by its unit and rounded.\n"
            f"   Every reading is safe. A missing one is {self.missing}; where none may be, the function returns -1.",
            details,
        )

    def _best(self, sums: Sequence[Unit]) -> list[Statement]:
        records = b"".join(self.network.competitors(sums))
        return [Statement("outputs", f"return (int)best_sum(&p, {len(sums)}, v);", records)]

    def _thresholds(self, sums: Sequence[Unit]) -> list[Statement]:
        fields = [self.network.field(unit, exact=True) for unit in sums]
        statement = f"{'return' if self.encoding.two_classes else '*labels++ ='} sum(&p, v) >= 0;"
        return [Statement(u.name, statement, f.encode(f.finest)[0]) for u, f in zip(sums, fields, strict=True)]

    def _values(self, sums: Sequence[Unit]) -> list[Statement]:
        targets, most, steps = self.encoding.targets, self.form.most("wide") // 2, []
        for place, (target, own) in enumerate(zip(targets, sums, strict=True)):
            unit = power_of_ten(target.scale / 2**self.form.weight_bits)
            while True:
                ratio = target.scale / unit
                field = self.network.field(own._replace(weights=own.weights * ratio, bias=own.bias * ratio), base=1.0)
                if field.finest <= 1 and max(abs(target.offset), abs(target.floor or 0)) <= most * unit:
                    break
                unit = power_of_ten(11 * unit)
            self.answer_units[place] = unit
            statement = f"values[{place}] = {field.call} + {round(target.offset / unit)};"
            if target.floor is not None:
                least = math.ceil(target.floor / unit)
                statement += f"\nif (values[{place}] < {least}) values[{place}] = {least};"
            steps.append(Statement(target.name, statement, field.encode(1.0)[0]))
        units = zip(identifiers([target.name for target in targets]), self.answer_units.tolist(), strict=True)
        lines = [f"#define {self.upper}_TARGET_UNIT_{name} {unit!r}" for name, unit in units]
        kind = f"typedef int{self.form.bits('wide')}_t {self.value};"
        self.declarations.append("\n".join([kind, "/* What a value of 1 stands for. */", *lines]))
        return steps

    def _define(self, answers: Sequence[Statement]) -> None:
        refusal = "if (row[TAKE(place)] == MISSING) return -1;"
        required = [
            Statement(f"{self.encoding.columns[place].name} is required", refusal, self.form.pack("place", place))
            for place in self.inputs.required()
        ]
        steps = [*required, *self.network.steps, *answers]
        constants = define_records(self.source, "constants", [(step.title, step.record) for step in steps])
        size, reads_row = len(self.network.signals), any("row" in step.code for step in steps)
        lines = [
            f"value v[{size or 1}]{'' if self.network.n_inputs else ' = {0}'}{', *out = v' if size else ''};",
            "" if reads_row else "(void)row;",
            f"cursor p = {constants};",
            "wide x;" if any(step.code.startswith("x =") for step in steps) else "",
        ]
        # Steps differ in their records, so a run of one statement is a loop.
        for code, same in itertools.groupby(step.code for step in steps):
            times = len(list(same))
            lines.append(code if times == 1 else block(f"for (place n = {times}; n; n--)", [code]))
        self.define_predict(lines)


def _competing_sums(model: Model) -> list[Unit]:
    """The largest of these is the label or the cluster."""
    outputs = range(len(model.plan.outputs))
    (first, *others), layer = [_on_sum(model, output) for output in outputs], _layer(model, 0)
    if first is not None and all(other == first for other in others):
        shape = first.known_shape and first.known_shape.name
        whole_group = model.plan.outputs.tolist() == list(range(layer.slots.start, layer.slots.stop))
        if shape in ("linear", "sigmoid") or (whole_group and (shape == "softmax" or isinstance(first, Winner))):
            return [_field(model, output) for output in outputs]
    return [_value(model, output) for output in outputs]


def _threshold_sum(model: Model, output: int) -> Unit:
    """This is 0 or more where the target's last label is predicted."""
    target, activation = model.encoding.targets[output], _on_sum(model, output)
    if len(target.labels or ()) < 2:
        return Unit(target.name, np.empty(0, np.intp), np.empty(0), -1.0)
    if activation and activation.threshold:
        return _field(model, output)
    if activation and (shape := activation.known_shape) and shape.name == "sigmoid":
        chance = min(target.threshold, 1 - 2**-53)
        unit, least = _field(model, output), math.log(chance / (1 - chance)) / shape.steepness
    else:
        unit, least = _value_sum(model, output), target.threshold
    return unit._replace(bias=unit.bias - least)


def _value_sum(model: Model, output: int) -> Unit:
    """The output itself, on the targets' scale."""
    is_field = (activation := _on_sum(model, output)) and activation.is_linear and model.output_levels is None
    return _field(model, output) if is_field else _value(model, output)


def _on_sum(model: Model, output: int) -> Activation | None:
    """The output's activation, if its field is a weighted sum and it has no gate."""
    layer = _layer(model, output)
    return layer.activation if layer.is_sum and layer.gate is None else None


def _layer(model: Model, output: int) -> Layer:
    slot = model.plan.outputs[output]
    return next(s for s in model.plan.stages if isinstance(s, Layer) and s.slots.start <= slot < s.slots.stop)


def _field(model: Model, output: int) -> Unit:
    layer = _layer(model, output)
    return unit_of(layer, int(model.plan.outputs[output]) - layer.slots.start)


def _value(model: Model, output: int) -> Unit:
    low, high = (0.0, 1.0) if model.output_levels is None else model.output_levels[:, output]
    slots = model.plan.outputs[output : output + 1]
    return Unit(model.output_names[output], slots, np.array([1 / (high - low)]), -low / (high - low))
