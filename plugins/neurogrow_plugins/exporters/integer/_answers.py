"""The sums that an integer export answers from. An output's activation is left out wherever it keeps the order."""

import math

import numpy as np

from neurogrow import Activation, Model
from neurogrow.toolkit import Layer, Winner
from neurogrow_plugins.exporters.integer._network import Unit, unit_of


def competing_sums(model: Model) -> list[Unit]:
    """The largest of these is the label or the cluster."""
    layers = [_summing_layer(model, output) for output in range(len(model.plan.outputs))]
    first = layers[0]
    if first is not None and first.activation is not None:
        shape, alike = _shape(first.activation), all(each and each.activation == first.activation for each in layers)
        whole_group = model.plan.outputs.tolist() == list(range(first.slots.start, first.slots.stop))
        competes = shape == "softmax" or isinstance(first.activation, Winner)
        if alike and (shape in ("linear", "sigmoid") or (competes and whole_group)):
            return [_field(model, output) for output in range(len(layers))]
    return [_value(model, output) for output in range(len(layers))]


def threshold_sum(model: Model, output: int) -> Unit:
    """This is 0 or more where the target's last label is predicted."""
    target, layer = model.encoding.targets[output], _summing_layer(model, output)
    activation = layer and layer.activation
    if len(target.labels or ()) < 2:
        return Unit(target.name, np.empty(0, np.intp), np.empty(0), -1.0)
    if activation and activation.threshold:
        return _field(model, output)
    if activation and (shape := activation.known_shape) and shape.name == "sigmoid":
        chance = min(target.threshold, 1 - 2**-53)
        unit, least = _field(model, output), math.log(chance / (1 - chance)) / shape.steepness
    else:
        unit, least = value_sum(model, output), target.threshold
    return unit._replace(bias=unit.bias - least)


def value_sum(model: Model, output: int) -> Unit:
    """The output itself, on the targets' scale."""
    layer = _summing_layer(model, output)
    linear = layer is not None and _shape(layer.activation) == "linear" and model.output_levels is None
    return _field(model, output) if linear else _value(model, output)


def _layer(model: Model, output: int) -> Layer:
    slot = model.plan.outputs[output]
    return next(s for s in model.plan.stages if isinstance(s, Layer) and s.slots.start <= slot < s.slots.stop)


def _summing_layer(model: Model, output: int) -> Layer | None:
    layer = _layer(model, output)
    return layer if layer.is_sum and layer.gate is None else None


def _shape(activation: Activation | None) -> str | None:
    return shape.name if activation and (shape := activation.known_shape) else None


def _field(model: Model, output: int) -> Unit:
    layer = _layer(model, output)
    return unit_of(layer, int(model.plan.outputs[output]) - layer.slots.start)


def _value(model: Model, output: int) -> Unit:
    low, high = (0.0, 1.0) if model.output_levels is None else model.output_levels[:, output]
    slots = model.plan.outputs[output : output + 1]
    return Unit(model.output_names[output], slots, np.array([1 / (high - low)]), -low / (high - low))
