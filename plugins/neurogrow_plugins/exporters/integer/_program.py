"""A model in integer C: one function, which walks once through one table of constants."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogrow import Export, Model
from neurogrow.toolkit import Array, NumberColumn, Rounding
from neurogrow_plugins.exporters._translation import RowLayout
from neurogrow_plugins.exporters.c._header import Header, identifiers
from neurogrow_plugins.exporters.c._text import CSource, block
from neurogrow_plugins.exporters.integer._answers import competing_sums, threshold_sum, value_sum
from neurogrow_plugins.exporters.integer._inputs import Inputs
from neurogrow_plugins.exporters.integer._kernels import Kernels
from neurogrow_plugins.exporters.integer._network import Quantiser, Statement, Unit
from neurogrow_plugins.exporters.integer._units import choose_readings, power_of_ten


class IntegerProgram:
    def __init__(self, model: Model, prefix: str, precision: str, units: Mapping[str, float]) -> None:
        self.model, self.prefix, self.upper = model, prefix, prefix.upper()
        self.layout = RowLayout(model)
        self.readings = choose_readings(model, self.layout, precision, units)
        self.form, self.source = self.readings.form, CSource(precision)
        self.header = Header(self.layout, prefix, self.source, f"{prefix}_reading", f"{self.upper}_MISSING")
        self.kernels = Kernels(self.source, self.form)
        self.inputs = Inputs(self.layout, self.readings, self.kernels)
        self.answer_units = np.ones(len(model.encoding.targets) or 1)
        """What an answer of 1 stands for."""

        encoding, outputs = model.encoding, range(len(model.plan.outputs))
        if encoding.task == "regression":
            sums, write = [value_sum(model, output) for output in outputs], self._values
        elif encoding.task == "multilabel" or encoding.two_classes:
            sums, write = [threshold_sum(model, output) for output in outputs], self._thresholds
        else:
            sums, write = competing_sums(model), self._best
        self.network = Quantiser(model.plan, sums, self.inputs, self.kernels)
        self._declare_row()
        self._define(write(sums))

    def rows(self, raw: Array) -> NDArray[Any]:
        """Raw numbers as readings."""
        most = self.form.most("reading")
        with np.errstate(over="ignore"):
            readings = np.round(raw[:, self.layout.places] / self.readings.units).clip(-most, most)
        return np.asarray(np.nan_to_num(readings, nan=self.form.missing), f"int{self.form.reading_bits}")

    def rounding(self, raw: Array) -> Rounding:
        """The readings, the weights and every stored value are rounded."""
        plan, readings, raw = self.model.plan, self.rows(raw), raw.copy()
        raw[:, self.layout.places] = np.where(readings == self.form.missing, np.nan, readings * self.readings.units)
        inputs, steps = self.model.encoding.inputs_of(raw), np.zeros(plan.n_slots)
        for slot, (_, scale, low, high, zero) in self.network.signals.items():
            steps[slot] = scale
            if slot < plan.n_inputs:
                inputs[:, slot] = np.round((inputs[:, slot] - zero) / scale).clip(low, high) * scale + zero
        if self.model.encoding.task == "regression":
            steps[plan.outputs] = self.answer_units / [target.scale for target in self.model.encoding.targets]
        remedy = "int16" if self.form.weight_bits == 8 else "finer `units`, or floating point"
        return Rounding(inputs, self.network.rounded(plan), remedy, steps)

    def export(self, stem: str) -> Export:
        notes = [f"Call {self.prefix}_predict with whole numbers; the header gives each column's unit."]
        notes += self.header.notes
        if narrowed := self.inputs.narrowed:
            place, (low, high) = narrowed[0], self.inputs.ranges[narrowed[0]]
            others = f" The header gives the range of each of {len(narrowed)} such columns." * (len(narrowed) > 1)
            name, unit = self.model.encoding.columns[place].name, self.readings.units[place]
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
        return Export(
            self.header.files(stem, "Integers only.", "stdint.h", self.kernels.preamble(self.prefix)),
            notes=notes,
            weight_bytes=self.source.weight_bytes,
            scratch_bytes=len(self.network.signals) * self.form.bits("value") // 8,
        )

    def _declare_row(self) -> None:
        header, upper, bits = self.header, self.upper, self.form.reading_bits
        header.declarations.append(
            f"typedef int{bits}_t {self.prefix}_reading;\n#define {upper}_MISSING (-{self.form.most('reading')} - 1)"
        )
        meanings, units = [], []
        for place, (column, unit) in enumerate(zip(self.model.encoding.columns, self.readings.units, strict=False)):
            meaning = getattr(column, "meaning", "")
            if isinstance(column, NumberColumn):
                units.append(f"#define {upper}_UNIT_{header.column_names[place]} {unit!r}")
                meaning += f", in units of {unit:g}"
                if limits := self.inputs.ranges.get(place):
                    held = "its trend is held" if column.derived else "held"
                    meaning += f"; {held} within {limits[0] / unit:.10g} to {limits[1] / unit:.10g}"
            meanings.append(meaning)
        header.declare_row(
            "The places in a row. A number's reading is its value in the table, divided by its unit and rounded.\n"
            f"   Every reading is safe. A missing one is {upper}_MISSING; where none may be, the function returns -1.",
            meanings,
        )
        if units:
            header.declarations.append("\n".join(["/* What a reading of 1 stands for. */", *units]))

    def _best(self, sums: Sequence[Unit]) -> list[Statement]:
        kind, records = self.network.competitors(sums)
        return [Statement("outputs", f"return (int){self.kernels.best(kind)}(&p, {len(sums)}, v);", b"".join(records))]

    def _thresholds(self, sums: Sequence[Unit]) -> list[Statement]:
        fields, single = [self.network.field(unit, exact=True) for unit in sums], self.model.encoding.two_classes
        statement = f"{'return' if single else '*labels++ ='} {self.network.call(fields[0])} >= 0;"
        return [Statement(u.name, statement, f.encode(f.finest).record) for u, f in zip(sums, fields, strict=True)]

    def _values(self, sums: Sequence[Unit]) -> list[Statement]:
        targets, most, steps = self.model.encoding.targets, self.form.most("wide") // 2, []
        for place, (target, own) in enumerate(zip(targets, sums, strict=True)):
            unit = power_of_ten(target.scale / 2**self.form.weight_bits)
            while True:
                ratio = target.scale / unit
                field = self.network.field(own._replace(weights=own.weights * ratio, bias=own.bias * ratio), base=1.0)
                if field.finest <= 1 and max(abs(target.offset), abs(target.floor or 0)) <= most * unit:
                    break
                unit = power_of_ten(11 * unit)
            self.answer_units[place] = unit
            statement = f"values[{place}] = {self.network.call(field)} + {round(target.offset / unit)};"
            if target.floor is not None:
                least = math.ceil(target.floor / unit)
                statement += f"\nif (values[{place}] < {least}) values[{place}] = {least};"
            steps.append(Statement(target.name, statement, field.encode(1.0).record))
        units = zip(identifiers([target.name for target in targets]), self.answer_units.tolist(), strict=True)
        lines = [f"#define {self.upper}_TARGET_UNIT_{name} {unit!r}" for name, unit in units]
        kind = f"typedef int{self.form.bits('wide')}_t {self.prefix}_value;"
        self.header.declarations.append("\n".join([kind, "/* What a value of 1 stands for. */", *lines]))
        return steps

    def _define(self, answers: Sequence[Statement]) -> None:
        columns, refusal = self.model.encoding.columns, "if (row[TAKE(place)] == MISSING) return -1;"
        required = [
            Statement(f"{columns[c].name} is required", refusal, self.form.pack("place", c))
            for c in self.inputs.required()
        ]
        steps = [*required, *self.network.steps, *answers]
        constants = self.kernels.table("constants", [(step.title, step.record) for step in steps if step.record])
        size, reads_row = len(self.network.signals), any("row" in step.code for step in steps)
        lines = [
            f"value v[{size or 1}]{'' if self.network.n_inputs else ' = {0}'}{', *out = v' if size else ''};",
            "" if reads_row else "(void)row;",
            f"cursor p = {constants};",
            "wide x;" if any(step.code.startswith("x =") for step in steps) else "",
            *_loops(steps),
        ]
        self.header.define_predict(len(self.model.plan.outputs), f"{self.prefix}_value", lines)


def _loops(steps: Sequence[Statement]) -> Iterator[str]:
    """Steps differ in their records, so a run of one statement is a loop."""
    for statement, same in itertools.groupby(step.code for step in steps):
        times = len(list(same))
        yield statement if times == 1 else block(f"for (place n = {times}; n; n--)", [statement])
