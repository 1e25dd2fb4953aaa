"""Where a distance unit fires and what a tree's node tests: in words, and in the columns' own units if it can be."""

from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np

from neurogrow.arrays import Array
from neurogrow.errors import listing
from neurogrow.network.neuron import Neuron
from neurogrow.text import shorten
from neurogrow.views.captions import RESOLUTION, CodedValue, number, to_within
from neurogrow.views.diagram.diagram import Diagram

MAX_TERMS = 4
MAX_LINE = 32
MAX_COORDINATES = 4


def describe_test(diagram: Diagram, siblings: Sequence[str], shown: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The lines that say how a node chooses among its children, and a word for the edge to each that is shown."""
    neurons = [diagram.network[name] for name in siblings]
    if any(neuron.centre is not None for neuron in neurons):
        return ["to the nearest centre"] if neurons[0].gate is None else [], {}
    if not diagram.weighted or len(siblings) == 1:
        return [], {}
    if len(siblings) == 2:
        first, second = (_plane(diagram, neuron) for neuron in neurons)
        return _inequality(diagram, first - second), dict(zip(siblings, ("yes", "no"), strict=True))
    letters = dict(zip(shown, ascii_uppercase, strict=False))
    lines = ["the highest of"]
    for name, letter in letters.items():
        terms, constant = _terms(diagram, _plane(diagram, diagram.network[name]))
        whole = " ".join(_sum([*terms, (constant, "")]))
        leading = _sum(terms[:1] or [(constant, "")])[0]
        lines.append(f"{letter}: {whole}" if len(whole) <= MAX_LINE else f"{letter}: {leading} + …")
    return lines, letters


def describe_prototype(diagram: Diagram, name: str, siblings: Sequence[str]) -> list[str]:
    """Its centre or, if that is long, the coordinates in which the siblings differ most."""
    neuron = diagram.network[name]
    if neuron.centre is None or not diagram.weighted:
        return []
    if neuron.centre.size <= MAX_COORDINATES:
        return describe_distance(diagram, neuron)
    centres = np.array([centre for sibling in siblings if (centre := diagram.network[sibling].centre) is not None])
    distinctive = np.argsort(-centres.var(axis=0) * (neuron.weights if neuron.weights.size else 1), kind="stable")[:2]
    diagram.explain("a centre, in the two inputs that best tell it from its siblings", "≈")
    coordinates = [(diagram.captions.features[place], neuron.centre[place]) for place in distinctive]
    return [f"{diagram.captions.short(each.name, 22)} ≈ {each.show(value)}" for each, value in coordinates]


def _plane(diagram: Diagram, neuron: Neuron) -> Array:
    """The weights and then the bias."""
    return np.append(neuron.weights if neuron.sources else np.zeros(len(diagram.captions.features)), neuron.bias)


def _inequality(diagram: Diagram, plane: Array) -> list[str]:
    terms, constant = _terms(diagram, plane)
    if not terms:
        return ["always" if constant >= 0 else "never"]
    lead = terms[0][0]
    shown = MAX_TERMS if len(terms) <= MAX_TERMS else MAX_TERMS - 1
    parts = _sum([(factor / lead, name) for factor, name in terms[:shown]]) + ["+ …"] * (len(terms) > shown)
    threshold = to_within(-constant / lead, RESOLUTION / 5 * float(np.abs(plane[:-1]).max()) / abs(lead))
    lines: list[str] = []
    for part in [*parts, f"{'≥' if lead > 0 else '≤'} {threshold}"]:
        if lines and len(lines[-1]) + len(part) < MAX_LINE:
            lines[-1] += f" {part}"
        else:
            lines.append(part)
    return lines


def _terms(diagram: Diagram, plane: Array) -> tuple[list[tuple[float, str]], float]:
    """Each input's factor and name, the largest first, and the constant that goes with them."""
    terms, constant = [], float(plane[-1])
    for place in np.argsort(-np.abs(plane[:-1]), kind="stable")[: np.count_nonzero(plane[:-1])]:
        feature, weight = diagram.captions.features[place], float(plane[place])
        name = diagram.captions.short(feature.name, 20)
        if unit := 0.5 if feature.signed else feature.unit:
            origin = 0.5 if feature.signed else float(feature.decode(np.zeros(1))[0])
            terms.append((weight / unit, f"[{name}]" if not feature.coded else name))
            constant -= weight / unit * origin
        else:
            terms.append((weight, f"{name}*"))
            diagram.explain("in coded values", "*")
    diagram.explain("Tests are in the columns' own units, with the largest terms first.")
    return terms, constant


def _sum(terms: Sequence[tuple[float, str]]) -> list[str]:
    parts: list[str] = []
    for factor, name in terms:
        size = number(abs(factor))
        term = name if name and size == "1" else f"{size} {name}".strip()
        if not parts:
            parts.append(f"−{term}" if factor < 0 else term)
        else:
            parts.append(f"{'−' if factor < 0 else '+'} {term}")
    return parts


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
