"""Quantising a plan: one pass that gives each needed neuron a record of constants and a C statement."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from neurogrow import Activation, OutputError
from neurogrow.toolkit import Array, Index, Layer, Plan, Tree, Winner
from neurogrow_plugins.exporters.c._text import loop
from neurogrow_plugins.exporters.integer._curves import tabulate
from neurogrow_plugins.exporters.integer._fields import (
    CurveField,
    DistanceField,
    Field,
    LookUpField,
    SumField,
    Terms,
    best_base,
)
from neurogrow_plugins.exporters.integer._format import Signal, doubled_to
from neurogrow_plugins.exporters.integer._inputs import Inputs
from neurogrow_plugins.exporters.integer._kernels import Kernels

COARSE = 1 / 8


class Unit(NamedTuple):
    """A neuron's field, over only the slots that matter to it."""

    name: str
    sources: Index
    weights: Array
    bias: float
    centres: Array | None = None
    knots: Array | None = None
    look_up: bool = False
    origin: tuple[Layer | Tree, int] | None = None
    """The stage and the row that hold its weights, up to a factor."""


class Statement(NamedTuple):
    """A statement that reads its record at the cursor `p`, and may store values at `out`."""

    title: str
    code: str
    record: bytes


def unit_of(stage: Layer | Tree, row: int) -> Unit:
    name, bias = stage.names[row] if isinstance(stage, Layer) else f"node {row} of a tree", float(stage.bias[row])
    if isinstance(stage, Layer) and (stage.knots is not None or stage.look_up):
        return Unit(
            name, stage.sources, stage.weights[0], bias, knots=stage.knots, look_up=stage.look_up, origin=(stage, row)
        )
    used = stage.weights[row] != 0
    centres = None if stage.centres is None else stage.centres[row, used]
    return Unit(name, stage.sources[used], stage.weights[row, used], bias, centres, origin=(stage, row))


class Quantiser:
    """The steps that compute what the `answers` read. Nothing else is computed or stored."""

    def __init__(self, plan: Plan, answers: Sequence[Unit], inputs: Inputs, kernels: Kernels) -> None:
        self.form, self.kernels, self.inputs = kernels.form, kernels, inputs
        self.steps: list[Statement] = []
        self.signals: dict[int, Signal] = {}
        """By the plan's slot."""
        self.coarse: list[str] = []
        """The neurons whose worst case leaves them a poor resolution."""
        self.saturating: list[str] = []
        """The exponentials whose worst case passes `max_exponential`."""
        self._quantised: list[tuple[Unit, Terms]] = []
        self._needed: set[int] = set()
        self._summed: set[int] = set()
        self._rounded: set[int] = set()
        """The slots of tabulated activations, whose small values may become 0."""
        self._mark_needed(plan, answers)
        names = inputs.encoding.features
        for made in inputs.compute(self._needed, self._summed):
            self._store(made.slot, made.signal)
            self.steps.append(Statement(names[made.slot], f"*out++ = {made.kernel}(&p, row);", made.record))
        self.n_inputs = len(self.signals)
        for stage in plan.stages:
            rows = [row for row, slot in enumerate(_slots(stage)) if slot in self._needed]
            if rows and isinstance(stage, Tree):
                self._add_tree(stage)
            elif rows and isinstance(stage, Layer) and stage.activation is not None and stage.activation.joint:
                self._add_group(stage, stage.activation)
            elif isinstance(stage, Layer):
                for row in rows:
                    self._add_neuron(stage, row)

    def field(self, unit: Unit, base: float | None = None, *, exact: bool = False) -> Field:
        """A sum's scale is `base` times a power of two; without one, it is what suits its weights best."""
        sources = [] if unit.look_up else [self.signals[slot] for slot in unit.sources]
        field: Terms
        if unit.knots is not None:
            return CurveField(sources[0], unit.knots, unit.weights + unit.bias, self.form)
        if unit.look_up:
            field = LookUpField(
                self.inputs.indices(unit.name, unit.sources.tolist()), unit.weights, unit.bias, self.form
            )
        elif unit.centres is None:
            field = SumField(sources, unit.weights, unit.bias, self.form, base or self._base([unit], exact))
        else:
            field = DistanceField(sources, unit.weights, unit.centres, unit.bias, self.form)
        self._quantised.append((unit, field))
        return field

    def rounded(self, plan: Plan) -> Plan:
        """The plan with its weights as they are stored here."""
        weights = {stage: stage.weights.copy() for stage in plan.stages}
        for unit, field in self._quantised:
            if unit.origin is not None:
                stage, row = unit.origin
                used, nonzero = stage.weights[row] != 0, unit.weights != 0
                weights[stage][row, used] = stage.weights[row, used] * field.weights[nonzero] / unit.weights[nonzero]
        return replace(plan, stages=tuple(replace(stage, weights=own) for stage, own in weights.items()))

    def competitors(self, units: Sequence[Unit]) -> tuple[str, list[bytes]]:
        """The kind of their fields, and their records on one scale."""
        base = self._base(units) if units[0].centres is None else None
        fields = [self.field(unit, base) for unit in units]
        scale = max(field.finest for field in fields)
        return fields[0].kind, [field.encode(scale).record for field in fields]

    def call(self, field: Field) -> str:
        return f"{self.kernels.field(field.kind)}(&p, {field.reads})"

    def _mark_needed(self, plan: Plan, answers: Iterable[Unit]) -> None:
        def mark(unit: Unit) -> None:
            if unit.look_up:
                return
            self._needed.update(unit.sources.tolist())
            self._summed.update(unit.sources.tolist() if unit.knots is None else ())

        for unit in answers:
            mark(unit)
        for stage in reversed(plan.stages):
            rows: Sequence[int] = [row for row, slot in enumerate(_slots(stage)) if slot in self._needed]
            if rows and (isinstance(stage, Tree) or (stage.activation is not None and stage.activation.joint)):
                rows = range(len(stage.weights))
            for row in rows:
                mark(unit_of(stage, row))
            if rows and isinstance(stage, Layer) and stage.gate is not None:
                self._needed.add(stage.gate)

    def _base(self, units: Sequence[Unit], exact: bool = False) -> float:
        products = [unit.weights * [self.signals[slot].scale for slot in unit.sources] for unit in units]
        weights = units[0].weights
        too_large = exact and (weights == weights.round()).all() and (np.abs(weights) > self.form.most("weight")).any()
        return best_base(np.concatenate(products), self.form, units[0].name if too_large else None)

    def _add_neuron(self, layer: Layer, row: int) -> None:
        unit, slot, activation, form = unit_of(layer, row), layer.slots.start + row, layer.activation, self.form
        shape = "linear" if activation is None else activation.known_shape and activation.known_shape.name
        if activation is not None and activation.threshold:
            field = self.field(unit, exact=True)
            whole = all(float(level).is_integer() and abs(level) < 100 for level in activation.levels)
            scale = 1 / form.one if whole else doubled_to(form.scale_for(np.abs(activation.levels).max(), True))
            off, on = (round(level / scale) for level in activation.levels)
            record, (low, high), value = field.encode(field.finest).record, sorted((off, on)), f"x >= 0 ? {on} : {off}"
        elif activation is None or shape in ("linear", "relu"):
            field = self.field(unit)
            bound = field.bound if shape == "linear" else max(field.high, 0)
            scale = doubled_to(max(form.scale_for(bound, slot in self._summed), field.finest), field.finest)
            record, low, high = field.encode(scale)
            if activation is not None and scale > COARSE > form.step:
                self.coarse.append(unit.name)
            low, high, value = (low, high, "x") if shape == "linear" else (0, max(high, 0), "x < 0 ? 0 : x")
        else:
            field = self.field(unit, base=1.0)
            line, field_scale, scale = tabulate(activation, field.bound, field.finest, form)
            record, *ends = field.encode(field_scale)
            (low, high), value = line.range_over(*ends), f"{self.kernels.function(activation.name, line.record)}(x)"
            self._rounded.add(slot)
            if shape == "exp" and field.high > np.log(form.max_exponential):
                self.saturating.append(unit.name)
        if layer.gate is not None:
            low, high, value = min(low, 0), max(high, 0), f"{self._is_open(layer, layer.gate)} ? ({value}) : 0"
        self._store(slot, Signal(0, scale, low, high))
        self.steps.append(Statement(unit.name, f"x = {self.call(field)}, *out++ = (value)({value});", record))

    def _add_group(self, layer: Layer, activation: Activation) -> None:
        if not isinstance(activation, Winner):
            raise OutputError(
                f"the activation {activation.name!r} (of the neuron {layer.names[0]!r}) has no integer form; "
                "of the joint ones, only winner has, and a softmax that gives the label"
            )
        size = len(layer.names)
        kind, records = self.competitors([unit_of(layer, row) for row in range(size)])
        won = "j == x" if layer.gate is None else f"j == x && {self._is_open(layer, layer.gate)}"
        statement = f"x = {self.kernels.best(kind)}(&p, {size}, v);\n" + loop("j", size, f"*out++ = {won} ? ONE : 0;")
        self.steps.append(Statement(f"the group of {layer.names[0]}", statement, b"".join(records)))
        for slot in _slots(layer):
            self._store(slot, Signal(0, 1 / self.form.one, 0, self.form.one))

    def _add_tree(self, tree: Tree) -> None:
        """Children are laid out before their parent, which holds their offsets. Equal leaves are stored once."""
        form, kind = self.form, "sum"
        children = [range(first, first + count) for first, count in zip(tree.first, tree.count, strict=True)]
        scale = doubled_to(form.scale_for(np.abs(tree.path_sums).max(), summed=True))
        payload = np.round(tree.payload / scale)
        offsets: dict[int, int] = {}
        laid_out: dict[bytes, int] = {}
        size = 0
        for node in reversed(range(len(children))):
            shares = np.flatnonzero(payload[node]).tolist()
            record = form.pack("place", len(shares))
            record += b"".join(form.pack("place", j) + form.pack("value", payload[node, j]) for j in shares)
            record += form.pack("place", len(children[node]))
            if children[node]:
                kind, fields = self.competitors([unit_of(tree, child) for child in children[node]])
                record += b"".join(
                    form.pack("uint32", offsets[c]) + own for c, own in zip(children[node], fields, strict=True)
                )
            if record not in laid_out:
                laid_out[record], size = size, size + len(record)
            offsets[node] = laid_out[record]
        nodes, width = self.kernels.table("nodes", [("", record) for record in laid_out]), payload.shape[1]
        call = f"{self.kernels.tree(kind)}(out, {width}, {nodes}, {nodes} + {offsets[0]}, v), out += {width};"
        self.steps.append(Statement("", call, b""))
        for slot, totals in zip(_slots(tree), replace(tree, payload=payload).path_sums.T, strict=True):
            self._store(slot, Signal(0, scale, int(totals.min()), int(totals.max())))

    def _is_open(self, layer: Layer, gate: int) -> str:
        if gate in self._rounded:
            raise OutputError(
                f"the neuron {layer.names[0]!r} is gated by a smooth one, whose sign integers cannot keep"
            )
        signal = self.signals[gate]
        return f"v[{signal.place}] > {int(np.clip(np.floor(-signal.zero / signal.scale), signal.low - 1, signal.high))}"

    def _store(self, slot: int, signal: Signal) -> None:
        assert max(-signal.low, signal.high) <= self.form.most("value")
        self.signals[slot] = signal._replace(place=len(self.signals))


def _slots(stage: Layer | Tree) -> range:
    return range(stage.slots.start, stage.slots.stop)
