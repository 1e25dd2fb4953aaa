"""A plan in ONNX. Each stage gives one tensor, (rows, slots)."""

from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from onnx import ValueInfoProto, helper

from neurogrow.toolkit import Index, Layer, Plan, Tree, transforms
from neurogrow_plugins.exporters.onnx._graph import OnnxGraph, describe, ints


def write_plan(op: OnnxGraph, plan: Plan, inputs: str) -> str:
    """The tensor of the plan's outputs."""
    slots = Slots(op, inputs, plan.n_inputs)
    for stage in plan.stages:
        tensor = _tree(op, stage, slots) if isinstance(stage, Tree) else _layer(op, stage, slots)
        slots.append(tensor, stage.slots.stop)
    return slots.read(plan.outputs)


class Slots:
    """Which tensor holds each slot."""

    def __init__(self, op: OnnxGraph, inputs: str, width: int) -> None:
        self._op, self._tensors, self._bounds = op, [inputs], [0, width]
        self._read: dict[bytes, str] = {}

    def append(self, tensor: str, stop: int) -> None:
        self._tensors.append(tensor)
        self._bounds.append(stop)

    def read(self, slots: Index) -> str:
        if slots.tobytes() not in self._read:
            parts = []
            owners = np.searchsorted(self._bounds, slots, side="right") - 1
            for owner, run in groupby(zip(owners, slots, strict=True), key=lambda pair: pair[0]):
                start, stop = self._bounds[owner : owner + 2]
                columns = [slot - start for _, slot in run]
                whole = columns == list(range(stop - start))
                tensor = self._tensors[owner]
                parts.append(tensor if whole else self._op.Gather(tensor, ints(*columns), axis=1))
            self._read[slots.tobytes()] = parts[0] if len(parts) == 1 else self._op.Concat(*parts, axis=1)
        return self._read[slots.tobytes()]

    def repeat(self, row: NDArray[Any]) -> str:
        """A constant row, once for each row of the inputs."""
        op = self._op
        return op.Expand(row, op.Concat(op.Shape(self._tensors[0], end=1), ints(len(row)), axis=0))


def _layer(op: OnnxGraph, layer: Layer, slots: Slots) -> str:
    if not len(layer.sources):
        field = slots.repeat(layer.bias)
    elif layer.knots is not None:  # a sum of ramps, one between each two knots
        lows, highs, heights = layer.knots[:-1], layer.knots[1:], layer.weights[0]
        ramps = op.Sub(op.Min(op.Max(slots.read(layer.sources), lows), highs), lows)
        field = op.Gemm(ramps, (np.diff(heights) / (highs - lows))[:, None], layer.bias + heights[0])
    elif layer.look_up:
        entries = transforms.LookUp.onnx_form(op, slots.read(layer.sources), layer.weights[0])
        field = op.Add(op.ReduceSum(entries, ints(1)), layer.bias)
    elif layer.centres is None:
        # Not MatMul, which onnxruntime fuses with a scalar factor that it first rounds to float32.
        field = op.Gemm(slots.read(layer.sources), layer.weights.T, layer.bias)
    else:
        gaps = op.Sub(op.Unsqueeze(slots.read(layer.sources), ints(1)), layer.centres)
        terms = op.Mul(gaps, gaps)
        if (layer.weights != 1).any():
            shared = (layer.weights == layer.weights[0]).all()
            terms = op.Mul(terms, layer.weights[0] if shared else layer.weights)
        field = op.Add(op.ReduceSum(terms, ints(2), keepdims=0), layer.bias)
    value = field
    if layer.activation is not None:
        negated = layer.activation.joint and layer.centres is not None
        value = layer.activation.onnx_form(op, op.Neg(field) if negated else field)
    return value if layer.gate is None else op.Where(op.Greater(slots.read(np.array([layer.gate])), 0), value, 0)


def _tree(op: OnnxGraph, tree: Tree, slots: Slots) -> str:
    """A loop that takes all rows down a level at a time, until the last has reached its leaf.

    A node with fewer children than the level's widest repeats its last child, and the repeats never
    win, since ties go to the first. Node 0 pays nothing, so rows that are done wait there.
    """
    zero, one = np.int32(0), np.int32(1)
    first = np.where(tree.count > 0, tree.first, 0).astype(np.int32)
    last = (first + np.maximum(tree.count - 1, 0)).astype(np.int32)
    initial = [slots.repeat(row) for row in (first[:1], last[:1], np.zeros(tree.payload.shape[1]))]
    first[0] = last[0] = 0
    signals = op.Unsqueeze(slots.read(tree.sources), ints(1)) if len(tree.sources) else None
    level, going, eldest, youngest, total = map(op.new_name, ("level", "going", "eldest", "youngest", "total"))

    with op.subgraph() as nodes:
        widest = op.Add(op.Max(op.ReduceMax(op.Sub(youngest, eldest), keepdims=0), zero), one)
        competitors = op.Min(op.Add(eldest, op.Range(zero, widest, one)), youngest)
        winner = op.GatherElements(competitors, op.first_best(_scores(op, tree, signals, competitors)), axis=1)
        children = op.Gather(first, winner), op.Gather(last, winner)
        paid = op.Add(total, op.look_up(tree.payload, op.Squeeze(winner, ints(1))))
        unfinished = op.Greater(op.ReduceMax(children[0], keepdims=0), zero)

    def state(*names: str) -> list[ValueInfoProto]:
        types: list[DTypeLike] = [bool, np.int32, np.int32, op.precision]
        shapes: list[list[str | int]] = [[], ["rows", 1], ["rows", 1], ["rows", tree.payload.shape[1]]]
        return list(map(describe, names, types, shapes))

    before = [describe(level, np.int64, []), *state(going, eldest, youngest, total)]
    body = helper.make_graph(nodes, level, before, state(unfinished, *children, paid))
    results = [op.new_name(name) for name in ("eldest", "youngest", "shares")]
    op.add("Loop", [np.int64(tree.depth), np.True_, *initial], results, body=body)
    return results[-1]


def _scores(op: OnnxGraph, tree: Tree, signals: str | None, competitors: str) -> str:
    """(rows, competitors), where the largest is best."""
    if signals is None:
        field = op.Gather(tree.bias, competitors)
    else:
        terms = signals
        if tree.centres is not None:
            gaps = op.Sub(signals, op.look_up(tree.centres, competitors))
            terms = op.Mul(gaps, gaps)
        if tree.centres is None or (tree.weights != 1).any():
            terms = op.Mul(terms, op.look_up(tree.weights, competitors))
        field = op.ReduceSum(terms, ints(2), keepdims=0)
        if tree.bias.any():
            field = op.Add(field, op.Gather(tree.bias, competitors))
    return field if tree.centres is None else op.Neg(field)
