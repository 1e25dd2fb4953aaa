"""What a tree's node tests, in words, and in the columns' own units where it can be."""

from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np

from neurogrow.arrays import Array
from neurogrow.network.neuron import Neuron
from neurogrow.views.captions import RESOLUTION, number, to_within
from neurogrow.views.diagram.diagram import Diagram
from neurogrow.views.diagram.distances import MAX_COORDINATES, describe_distance

MAX_TERMS = 4
MAX_LINE = 32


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
