"""Quantising a plan: one pass that gives each needed neuron a record of constants and a C statement."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from neurogrow import Activation, OutputError
from neurogrow.toolkit import Array, Index, Layer, Plan, Tree, Winner
from neurogrow_plugins.exporters.c._text import CSource, loop, quote
from neurogrow_plugins.exporters.integer import _fields
from neurogrow_plugins.exporters.integer._curves import tabulate
from neurogrow_plugins.exporters.integer._format import Signal, doubled_to
from neurogrow_plugins.exporters.integer._inputs import Inputs
from neurogrow_plugins.exporters.integer._kernels import define_records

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
    if isinstance(stage, Layer) and stage.is_table:
        return Unit(name, stage.sources, stage.weights[0], bias, None, stage.knots, stage.look_up, (stage, row))
    used = stage.weights[row] != 0
    centres = None if stage.centres is None else stage.centres[row, used]
    return Unit(name, stage.sources[used], stage.weights[row, used], bias, centres, origin=(stage, row))


class Quantiser:
    """The steps that compute what the `answers` read. Nothing else is computed or stored."""

    def __init__(self, plan: Plan, answers: Sequence[Unit], inputs: Inputs, source: CSource) -> None:
        self.form, self.source, self.inputs = inputs.form, source, inputs
        self.steps: list[Statement] = []
        self.signals: dict[int, Signal] = {}
        """By the plan's slot."""
        self.weights = {stage: stage.weights.copy() for stage in plan.stages}
        """As they are stored here."""
        self.coarse: list[str] = []
        """The neurons whose worst case leaves them a poor resolution."""
        self.saturating: list[str] = []
        """The exponentials whose worst case passes `max_exponential`."""
        self._tabulated: set[int] = set()
        """The slots of tabulated activations, whose small values may become 0."""
        needed, self._summed = _slots_read(plan, answers)
        names = inputs.encoding.features
        for slot, function, record, signal in inputs.compute(needed, self._summed):
            self._store(slot, signal)
            self.steps.append(Statement(names[slot], f"*out++ = {function}(&p, row);", record))
        self.n_inputs = len(self.signals)
        for stage in plan.stages:
            rows = [row for row, slot in enumerate(_slots(stage)) if slot in needed]
            if rows and isinstance(stage, Tree):
                self._add_tree(stage)
            elif rows and isinstance(stage, Layer) and stage.activation is not None and stage.activation.joint:
                self._add_group(stage, stage.activation)
            elif isinstance(stage, Layer):
                for row in rows:
                    self._add_neuron(stage, row)

    def field(self, unit: Unit, base: float | None = None, *, exact: bool = False) -> _fields.Field:
        """A sum's scale is `base` times a power of two; without one, it is what suits its weights best."""
        form, sources = self.form, [] if unit.look_up else [self.signals[slot] for slot in unit.sources]
        if unit.knots is not None:
            field = _fields.curve_field(sources[0], unit.knots, unit.weights, unit.bias, form)
        elif unit.look_up:
            indices = self.inputs.indices(unit.name, unit.sources.tolist())
            field = _fields.look_up_field(*indices, unit.weights, unit.bias, form)
        elif unit.centres is None:
            field = _fields.sum_field(sources, unit.weights, unit.bias, form, base or self._base([unit], exact))
        else:
            field = _fields.distance_field(sources, unit.weights, unit.centres, unit.bias, form)
        if unit.origin is not None:
            stage, row = unit.origin
            used, nonzero = stage.weights[row] != 0, unit.weights != 0
            self.weights[stage][row, used] = stage.weights[row, used] * field.weights[nonzero] / unit.weights[nonzero]
        return field

    def competitors(self, units: Sequence[Unit]) -> list[bytes]:
        """Their records, on one scale."""
        base = self._base(units) if units[0].centres is None else None
        fields = [self.field(unit, base) for unit in units]
        scale = max(field.finest for field in fields)
        return [field.encode(scale)[0] for field in fields]

    def _base(self, units: Sequence[Unit], exact: bool = False) -> float:
        products = [unit.weights * [self.signals[slot].scale for slot in unit.sources] for unit in units]
        base, is_whole = _fields.best_base(np.concatenate(products), self.form)
        name, weights, precision = units[0].name, units[0].weights, self.form.precision
        if exact and not is_whole and not (weights % 1).any() and np.abs(weights).max() > self.form.most("weight"):
            raise OutputError(f"the whole weights of the neuron {name!r} are too large to stay exact in {precision}")
        return base

    def _add_neuron(self, layer: Layer, row: int) -> None:
        unit, slot, activation, form = unit_of(layer, row), layer.slots.start + row, layer.activation, self.form
        shape = "linear" if activation is None else activation.known_shape and activation.known_shape.name
        if activation is not None and activation.threshold:
            field = self.field(unit, exact=True)
            whole = all(float(level).is_integer() and abs(level) < 100 for level in activation.levels)
            scale = 1 / form.one if whole else doubled_to(form.scale_for(np.abs(activation.levels).max(), True))
            off, on = (round(level / scale) for level in activation.levels)
            record, (low, high), value = field.encode(field.finest)[0], sorted((off, on)), f"x >= 0 ? {on} : {off}"
        elif activation is None or shape in ("linear", "relu"):
            field = self.field(unit)
            bound = max(field.high, -field.low if shape == "linear" else 0)
            scale = doubled_to(max(form.scale_for(bound, slot in self._summed), field.finest), field.finest)
            record, low, high = field.encode(scale)
            if activation is not None and scale > COARSE > form.step:
                self.coarse.append(unit.name)
            low, high, value = (low, high, "x") if shape == "linear" else (0, max(high, 0), "x < 0 ? 0 : x")
        else:
            field = self.field(unit, base=1.0)
            line, field_scale, scale = tabulate(activation, max(-field.low, field.high), field.finest, form)
            record, *ends = field.encode(field_scale)
            (low, high), value = line.range_over(*ends), f"{self._function(activation.name, line.record)}(x)"
            self._tabulated.add(slot)
            if shape == "exp" and field.high > np.log(form.max_exponential):
                self.saturating.append(unit.name)
        if layer.gate is not None:
            low, high, value = min(low, 0), max(high, 0), f"{self._is_open(layer, layer.gate)} ? ({value}) : 0"
        self._store(slot, Signal(scale, low, high))
        self.steps.append(Statement(unit.name, f"x = {field.call}, *out++ = (value)({value});", record))

    def _function(self, title: str, line: bytes) -> str:
        lines = [f"cursor p = {define_records(self.source, 'shape', [('', line)])};", "return line(&p, x);"]
        return self.source.function("function", "value {}(wide x)", lines, f"The function {quote(title)}.")

    def _add_group(self, layer: Layer, activation: Activation) -> None:
        if not isinstance(activation, Winner):
            raise OutputError(
                f"the activation {activation.name!r} (of the neuron {layer.names[0]!r}) has no integer form; "
                "of the joint ones, only winner has, and a softmax that gives the label"
            )
        size = len(layer.names)
        records = self.competitors([unit_of(layer, row) for row in range(size)])
        won = "j == x" if layer.gate is None else f"j == x && {self._is_open(layer, layer.gate)}"
        statement = f"x = best_{_kind(layer)}(&p, {size}, v);\n" + loop("j", size, f"*out++ = {won} ? ONE : 0;")
        self.steps.append(Statement(f"the group of {layer.names[0]}", statement, b"".join(records)))
        for slot in _slots(layer):
            self._store(slot, Signal(1 / self.form.one, 0, self.form.one))

    def _add_tree(self, tree: Tree) -> None:
        """Children are laid out before their parent, which holds their offsets. Equal leaves are stored once."""
        form = self.form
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
                fields = self.competitors([unit_of(tree, child) for child in children[node]])
                for child, field in zip(children[node], fields, strict=True):
                    record += form.pack("uint32", offsets[child]) + field
            if record not in laid_out:
                laid_out[record], size = size, size + len(record)
            offsets[node] = laid_out[record]
        nodes, width = define_records(self.source, "nodes", [("", record) for record in laid_out]), payload.shape[1]
        call = f"tree_by_{_kind(tree)}(out, {width}, {nodes}, {nodes} + {offsets[0]}, v), out += {width};"
        self.steps.append(Statement("", call, b""))
        for slot, totals in zip(_slots(tree), replace(tree, payload=payload).path_sums.T, strict=True):
            self._store(slot, Signal(scale, int(totals.min()), int(totals.max())))

    def _is_open(self, layer: Layer, gate: int) -> str:
        if gate in self._tabulated:
            name = layer.names[0]
            raise OutputError(f"the neuron {name!r} is gated by a smooth one, whose sign integers cannot keep")
        signal = self.signals[gate]
        return f"v[{signal.place}] > {int(np.clip(np.floor(-signal.zero / signal.scale), signal.low - 1, signal.high))}"

    def _store(self, slot: int, signal: Signal) -> None:
        assert max(-signal.low, signal.high) <= self.form.most("value")
        self.signals[slot] = signal._replace(place=len(self.signals))


def _slots(stage: Layer | Tree) -> range:
    return range(stage.slots.start, stage.slots.stop)


def _kind(stage: Layer | Tree) -> str:
    return "sum" if stage.centres is None else "distance"


def _slots_read(plan: Plan, answers: Sequence[Unit]) -> tuple[set[int], set[int]]:
    """The slots on which the answers depend, and those of them that a weight reads. A look-up reads the row itself."""
    needed: set[int] = set()
    summed: set[int] = set()

    def mark(units: Sequence[Unit]) -> None:
        for unit in units:
            needed.update(() if unit.look_up else unit.sources.tolist())
            summed.update(() if unit.look_up or unit.knots is not None else unit.sources.tolist())

    mark(answers)
    for stage in reversed(plan.stages):
        if rows := [row for row, slot in enumerate(_slots(stage)) if slot in needed]:
            is_joint = isinstance(stage, Tree) or (stage.activation is not None and stage.activation.joint)
            mark([unit_of(stage, row) for row in (range(len(stage.weights)) if is_joint else rows)])
            if isinstance(stage, Layer) and stage.gate is not None:
                needed.add(stage.gate)
    return needed, summed
