"""A distance unit in words: its centre, and its radius or width, in the columns' own units where it has any."""

from collections.abc import Sequence

import numpy as np

from neurogrow.arrays import Array
from neurogrow.errors import listing
from neurogrow.network.neuron import Neuron
from neurogrow.text import shorten
from neurogrow.views.captions import CodedValue, number
from neurogrow.views.diagram.diagram import Diagram

MAX_COORDINATES = 4


def describe_distance(diagram: Diagram, neuron: Neuron) -> list[str]:
    assert neuron.centre is not None
    if not diagram.weighted:
        return []
    axes = diagram.captions.sources_of(neuron)
    # Beside inputs, a neuron among the sources only shifts the field, and is no coordinate.
    places = [place for place, axis in enumerate(axes) if axis.is_input] or list(range(len(axes)))
    axes, centre = [axes[place] for place in places], neuron.centre[places]
    weights = neuron.weights[places] if neuron.weights.size else np.ones(len(places))
    lines = []
    if len(axes) <= MAX_COORDINATES:
        lines.append(f"at {_tuple([axis.show(value) for axis, value in zip(axes, centre, strict=True)])}")
        names = _tuple([shorten(axis.name, 24) for axis in axes])
        diagram.explain(f"a centre, as {names} in the columns' own units", "at")
    if neuron.activation.joint or not (len(axes) and ((weights > 0).all() or (weights < 0).all())):
        return lines
    if not neuron.activation.threshold:
        diagram.explain("its width: the distance at which the weighted square is 1", "σ")
        return [*lines, f"σ = {_lengths(diagram, axes, 1 / np.sqrt(np.abs(weights)))}"]
    if (squares := -neuron.bias / weights)[0] <= 0:
        return [*lines, "no radius"]
    diagram.explain("it fires within (≤) or beyond (≥) this radius; several are an ellipse's, one for each axis", "r")
    return [*lines, f"r {'≥' if weights[0] > 0 else '≤'} {_lengths(diagram, axes, np.sqrt(squares))}"]


def _lengths(diagram: Diagram, axes: Sequence[CodedValue], lengths: Array) -> str:
    if len(axes) <= MAX_COORDINATES and all(axis.unit for axis in axes):
        texts = [number(length * axis.unit, 2) for axis, length in zip(axes, lengths, strict=True)]
        return texts[0] if len(set(texts)) == 1 else _tuple(texts)
    diagram.explain("in coded values", "*")
    return " to ".join(dict.fromkeys([number(lengths.min(), 2), number(lengths.max(), 2)])) + "*"


def _tuple(texts: Sequence[str]) -> str:
    return texts[0] if len(texts) == 1 else f"({listing(texts)})"
