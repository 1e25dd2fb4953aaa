"""The words around a network: what its inputs, outputs and roles stand for."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from neurogrow.arrays import Array
from neurogrow.encoding.columns import CategoryColumn, NumberColumn
from neurogrow.encoding.targets import Target
from neurogrow.explanation.effects import Dependence
from neurogrow.explanation.response import response_of
from neurogrow.model.loading import plain_encoding
from neurogrow.model.model import Model
from neurogrow.network.network import Network
from neurogrow.network.neuron import Neuron
from neurogrow.tables.table import Table
from neurogrow.text import count, shorten, shorten_apart

RESOLUTION = 0.05
"""Values of a column are written to within this much of its coded unit."""
MIRRORED = "The output's weights have the opposite signs in the model's file, where it stands for {}."


def number(value: float, digits: int | None = None) -> str:
    digits = digits or (2 if abs(value) < 1 else 3)
    text = f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e7 else f"{value + 0.0:.{digits}g}"
    return text.replace("-", "−")


def to_within(value: float, step: float) -> str:
    """With no more digits than tell values apart that differ by `step`."""
    if not (step > 0 and math.isfinite(value / step)):
        return number(value)
    decimals = -round(math.log10(step))
    rounded = round(value, decimals) + 0.0
    if decimals > 6 or abs(rounded) >= 1e7:
        return number(rounded, 4)
    text = f"{rounded:{',' if abs(rounded) >= 1e4 else ''}.{max(decimals, 0)}f}".replace("-", "−")
    return text.rstrip("0").rstrip(".") if "." in text else text


@dataclass(frozen=True)
class CodedValue:
    """One value that a neuron reads: an input that a `column` gives, or else another node's output."""

    name: str
    column: Any = None
    coded: bool = False
    """Whether it is the column's own value, which `column.decode` gives back."""

    @property
    def is_input(self) -> bool:
        return self.column is not None

    @property
    def signed(self) -> bool:
        """Whether it is −1 for one of two categories and +1 for the other."""
        return isinstance(self.column, CategoryColumn) and self.column.signed and self.name == self.column.features[0]

    def decode(self, values: Array) -> Array:
        return np.asarray(self.column.decode(values)) if self.coded else values

    @property
    def unit(self) -> float:
        """A step of 1 in the column's own units, or 0 if steps differ in length, as on a log scale."""
        steps = np.diff(self.decode(np.array([-1.0, 0, 1, 2])))
        return float(steps[0]) if np.allclose(steps, steps[0], atol=0) else 0.0

    def show(self, value: float) -> str:
        """A coded value in the column's own terms."""
        raw, next_raw = self.decode(np.array([value, value + RESOLUTION])).tolist()
        if self.coded and self.column.kind == "date" and abs(raw) < 1e6:
            return str(np.datetime64(round(raw), "D"))
        return to_within(raw, abs(next_raw - raw))


class Captions:
    def __init__(self, subject: Model | Network, *, weighted: bool = True, table: Table | None = None) -> None:
        """`weighted` is False for a network that is not yet trained. Effects are averaged over the `table`."""
        self.model = model = subject if isinstance(subject, Model) else Model(subject, plain_encoding(subject))
        self.network, self.encoding, self.weighted, self.table = model.network, model.encoding, weighted, table
        self.roles, self.reach = (model.history.roles, model.history.reach) if model.history else ({}, {})
        self.importance = list(model.findings.importance.columns) if model.findings.importance else []
        """The columns, the most important first, if that was measured."""
        targets, meanings, self.remark = model.encoding.targets, model.output_names, ""
        if _needs_mirror(model):
            self.network, (name,), (rarer, other) = model.network.copy(), model.network.outputs, model.labels
            self.network.update(name, weights=-model.network[name].weights, bias=-model.network[name].bias)
            meanings = [f"is {targets[0].name} {rarer}?"]
            self.remark = MIRRORED.format(other)
        elif targets and all(target.width == 1 for target in targets):
            meanings = [_question(target) for target in targets]
        self.outputs = {name: text for name, text in zip(self.network.outputs, meanings, strict=False) if text != name}
        """What each output stands for, where its name does not say."""
        self._shortened: dict[int, dict[str, str]] = {}

    @cached_property
    def dependence(self) -> Dependence | None:
        """If the one output adds up its columns' effects, which are then drawn in place of their curves."""
        has_base = self.model.findings.base and len(self.network.outputs) == 1
        return Dependence(self.model, self.table) if has_base and response_of(self.model).additive else None

    @cached_property
    def features(self) -> list[CodedValue]:
        return [
            CodedValue(made.name, column, place == 0 and column.direct and isinstance(column, NumberColumn))
            for column in self.encoding.used
            for place, made in enumerate(column.inputs)
        ]

    @cached_property
    def places(self) -> dict[str, range]:
        """Each input's places among the features."""
        return {name: range(span.start, span.stop) for name, span in self.network.spans(self.network.inputs)}

    @cached_property
    def kinds(self) -> dict[str, str]:
        """What each neuron that is no output is: a curve, a look-up, a clip, or else "hidden"."""
        return {name: self._kind(self.network[name]) for name in self.network.hidden}

    @cached_property
    def column_of(self) -> dict[str, str]:
        """The column of each curve, look-up and clip that reads one."""
        neurons = {name: self.network[name] for name, kind in self.kinds.items() if kind != "hidden"}
        read = {
            name: self.sources_of(neuron)[0] for name, neuron in neurons.items() if not (neuron.gate or neuron.group)
        }
        return {name: source.column.name for name, source in read.items() if source.is_input}

    @cached_property
    def linear_weights(self) -> dict[str, float]:
        """The weight with which the one output reads a column's own value."""
        if len(self.network.outputs) != 1 or not (output := self.network[self.network.outputs[0]]).is_sum:
            return {}
        read = zip(self.sources_of(output), output.weights.tolist(), strict=True)
        return {source.column.name: weight for source, weight in read if weight and (source.coded or source.signed)}

    @cached_property
    def role_counts(self) -> Counter[str]:
        return Counter(neuron.role for neuron in self.network.neurons.values() if neuron.role)

    @cached_property
    def role_activations(self) -> dict[str | None, str]:
        """The activation of each role that has only one. Those of curves, look-ups and competing outputs go unsaid."""
        found: dict[str | None, set[str]] = {}
        for name, neuron in self.network.neurons.items():
            kind = self.kinds.get(name, "output")
            if neuron.role and (kind == "hidden" or (kind == "output" and not neuron.group)):
                found.setdefault(neuron.role, set()).add(neuron.activation.name)
        return {role: min(names) for role, names in found.items() if len(names) == 1}

    @property
    def breakdown(self) -> str:
        """Such as "37 hidden, 16 curves, 2 look-ups"."""
        counts = Counter(self.kinds.values())
        others = (count(counts[kind], kind) for kind in ("curve", "look-up", "clip") if counts[kind])
        return ", ".join([f"{counts['hidden']:,} hidden", *others])

    @property
    def size(self) -> str:
        neurons = count(self.network.n_neurons, "neuron")
        if set(self.kinds.values()) - {"hidden"}:
            neurons += f" ({self.breakdown})"
        return f"{neurons}, {count(self.network.n_parameters, 'parameter')}"

    @property
    def title(self) -> str:
        match self.model.trained_with:
            case {"strategy": {"name": strategy}} if strategy:
                return f"{shorten(str(strategy))}: {self.size}"
        return "" if self.weighted else f"{self.size}, not trained yet"

    def _kind(self, neuron: Neuron) -> str:
        linear = neuron.activation.name == "linear"
        if neuron.look_up:
            return "look-up"
        if neuron.knots is not None:
            return "clip" if linear and not neuron.bias and np.array_equal(neuron.knots, neuron.weights) else "curve"
        if not (linear and neuron.is_sum and neuron.sources):
            return "hidden"
        first, *rest = read = self.sources_of(neuron)
        one_column = first.is_input and all(source.column is first.column for source in rest)
        return "look-up" if one_column and not any(source.coded for source in read) else "hidden"

    def keys_of(self, neuron: Neuron) -> list[int | str]:
        """For each of a neuron's weights, the feature's place or else the node's name."""
        return [key for source in neuron.sources for key in self.places.get(source, [source])]

    def sources_of(self, neuron: Neuron) -> list[CodedValue]:
        return [self.features[key] if isinstance(key, int) else CodedValue(key) for key in self.keys_of(neuron)]

    def entries_of(self, look_up: Neuron) -> list[str]:
        """What each of a look-up's entries stands for."""
        index, texts = self.sources_of(look_up)[0], []
        if isinstance(column := index.column, CategoryColumn):
            texts = [*column.categories, "(missing)"] if index.name == column.name else column.words
        return [*texts, *map(str, range(len(texts), look_up.weights.size))][: look_up.weights.size]

    def full_name(self, name: str) -> str:
        """A curve, a look-up or a clip is known by its column."""
        return f"{self.column_of[name]} ({name})" if name in self.column_of else name

    def short(self, name: str, most: int = 22) -> str:
        """A neuron's, an input's, a column's or a class's name, shortened so that it looks like no other."""
        if len(name) <= most:
            return name
        if most not in self._shortened:
            names = [*self.outputs.values(), *(str(label) for t in self.encoding.targets for label in t.labels or ())]
            names += [name for feature in self.features for name in (feature.name, feature.column.name)]
            names += self.network.neurons
            self._shortened[most] = dict(zip(names, shorten_apart(names, most), strict=True))
        return self._shortened[most].get(name) or shorten(name, most)

    @property
    def units(self) -> str:
        """What the weights apply to, where that is not the raw columns."""
        numbers = [column for column in self.encoding.used if isinstance(column, NumberColumn) and column.direct]
        categories = [column for column in self.encoding.used if isinstance(column, CategoryColumn)]
        codings = {
            "numbers are standardised": any(not c.two_valued and (c.offset, c.scale) != (0, 1) for c in numbers),
            "heavy-tailed ones on a log scale": any(column.log_scale for column in numbers),
            "two-valued columns are ±1": any(c.two_valued for c in numbers) or any(c.signed for c in categories),
            "categories are 0 or 1": any(not (c.signed or c.indexed) and c.categories for c in categories),
            "the target is standardised": any((t.offset, t.scale) != (0, 1) for t in self.encoding.targets),
        }
        used = [words for words, applies in codings.items() if applies]
        return f"Weights are for coded values: {'; '.join(used)}." if used else ""


def _needs_mirror(model: Model) -> bool:
    """Explanations speak of the rarer class, so a diagram turns a log-odds of the other around."""
    if not (model.findings.held_out and model.encoding.rarer_sign < 0):
        return False
    return response_of(model).unit == "log-odds" and model.network[model.network.outputs[0]].is_sum


def _question(target: Target) -> str:
    """What a target's one output answers."""
    if not target.labels or target.labels in ([0, 1], [-1, 1]):
        return target.name
    return f"is {target.name} {target.labels[-1]}?"
