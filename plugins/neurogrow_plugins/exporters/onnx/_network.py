"""A plan in ONNX. Each stage gives one tensor, (rows, slots)."""

from bisect import bisect
from collections.abc import Callable
from functools import cache
from itertools import groupby

import numpy as np
from onnx import ValueInfoProto, helper

from neurogrow.toolkit import Array, Layer, Plan, Tree, transforms
from neurogrow_plugins.exporters.onnx._graph import OnnxGraph, describe, ints


def write_plan(op: OnnxGraph, plan: Plan, inputs: str) -> str:
    """The tensor of the plan's outputs."""
    tensors, bounds = [inputs], [0, plan.n_inputs, *(stage.slots.stop for stage in plan.stages)]

    @cache
    def read(*slots: int) -> str:
        parts = []
        for owner, own in groupby(slots, key=lambda slot: bisect(bounds, slot) - 1):
            start, stop = bounds[owner : owner + 2]
            parts.append(op.columns(tensors[owner], [slot - start for slot in own], stop - start))
        return parts[0] if len(parts) == 1 else op.Concat(*parts, axis=1)

    def repeat(row: Array) -> str:
        """A constant row, once for each row of the inputs."""
        return op.Expand(row, op.Concat(op.Shape(inputs, end=1), ints(len(row)), axis=0))

    for stage in plan.stages:
        signals = read(*stage.sources) if len(stage.sources) else None
        if isinstance(stage, Tree):
            tensors.append(_tree(op, stage, signals, repeat))
            continue
        value = _field(op, stage, signals) if signals else repeat(stage.bias)
        if stage.activation is not None:
            negated = stage.activation.joint and stage.centres is not None
            value = stage.activation.onnx_form(op, op.Neg(value) if negated else value)
        tensors.append(value if stage.gate is None else op.Where(op.Greater(read(stage.gate), 0), value, 0))
    return read(*plan.outputs)


def _field(op: OnnxGraph, layer: Layer, signals: str) -> str:
    if layer.knots is not None:  # a sum of ramps, one between each two knots
        lows, highs, heights = layer.knots[:-1], layer.knots[1:], layer.weights[0]
        ramps = op.Sub(op.Min(op.Max(signals, lows), highs), lows)
        return op.Gemm(ramps, (np.diff(heights) / (highs - lows))[:, None], layer.bias + heights[0])
    if layer.look_up:
        return op.Add(op.ReduceSum(transforms.LookUp.onnx_form(op, signals, layer.weights[0]), ints(1)), layer.bias)
    if layer.centres is None:
        # Not MatMul, which onnxruntime fuses with a scalar factor that it first rounds to float32.
        return op.Gemm(signals, layer.weights.T, layer.bias)
    terms = _terms(op, layer, signals, lambda table: op.constant(table[0] if (table == table[0]).all() else table))
    return op.Add(terms, layer.bias)


def _terms(op: OnnxGraph, stage: Layer | Tree, signals: str, take: Callable[[Array], str]) -> str:
    """Neurons' fields without their biases. `take` gives those neurons' rows of a table."""
    terms = op.Unsqueeze(signals, ints(1))
    if stage.centres is not None:
        gaps = op.Sub(terms, take(stage.centres))
        terms = op.Mul(gaps, gaps)
    if stage.centres is None or (stage.weights != 1).any():
        terms = op.Mul(terms, take(stage.weights))
    return op.ReduceSum(terms, ints(2), keepdims=0)


def _tree(op: OnnxGraph, tree: Tree, signals: str | None, repeat: Callable[..., str]) -> str:
    """A loop that takes all rows down a level at a time, until the last has reached its leaf.

    A node with fewer children than the level's widest repeats its last child, and the repeats never
    win, since ties go to the first. Node 0 pays nothing, so rows that are done wait there.
    """
    zero, one = np.int32(0), np.int32(1)
    first = np.where(tree.count > 0, tree.first, 0).astype(np.int32)
    last = (first + np.maximum(tree.count - 1, 0)).astype(np.int32)
    initial = [repeat(row) for row in (np.zeros(tree.payload.shape[1]), first[:1], last[:1])]
    first[0] = last[0] = 0
    level, going, total, eldest, youngest = map(op.new_name, ("level", "going", "total", "eldest", "youngest"))

    outer, op.nodes = op.nodes, []  # the body's nodes are collected apart; its constants stay in the outer graph
    widest = op.Add(op.Max(op.ReduceMax(op.Sub(youngest, eldest), keepdims=0), zero), one)
    competitors = op.Min(op.Add(eldest, op.Range(zero, widest, one)), youngest)
    field = signals and _terms(op, tree, signals, lambda table: op.look_up(table, competitors))
    if tree.bias.any() or not field:
        field = op.Add(field or 0, op.Gather(tree.bias, competitors))
    winner = op.GatherElements(competitors, op.first_best(field if tree.centres is None else op.Neg(field)), axis=1)
    children = op.Gather(first, winner), op.Gather(last, winner)
    paid = op.Add(total, op.look_up(tree.payload, op.Squeeze(winner, ints(1))))
    unfinished = op.Greater(op.ReduceMax(children[0], keepdims=0), zero)
    nodes, op.nodes = op.nodes, outer

    def state(going: str, total: str, *children: str) -> list[ValueInfoProto]:
        shares = describe(total, op.precision, ["rows", tree.payload.shape[1]])
        return [describe(going, bool, []), shares, *(describe(name, np.int32, ["rows", 1]) for name in children)]

    before = [describe(level, np.int64, []), *state(going, total, eldest, youngest)]
    body = helper.make_graph(nodes, level, before, state(unfinished, paid, *children))
    return op.Loop(np.int64(tree.depth), np.True_, *initial, gives=("shares", "eldest", "youngest"), body=body)
