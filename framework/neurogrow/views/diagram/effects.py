"""What each column does to the outputs through its curves and look-ups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neurogrow.arrays import Array
from neurogrow.encoding.columns import CategoryColumn
from neurogrow.encoding.transforms import Indicator, IsMissing, Sine, Wrap
from neurogrow.network.neuron import Neuron
from neurogrow.views.captions import Captions, Feature

FEWEST_PLOTS, MANY_INPUTS = 3, 9
MOST_LINES = 6
WEEK = Wrap(period=7.0)
Sources = tuple[str, ...]
Places = tuple[int, ...]


@dataclass(frozen=True)
class Effect:
    """What the neurons on some inputs of one column give at each knot or category: `heights` is (lines, points)."""

    key: str
    title: str
    source: Feature
    names: list[str]
    points: Array | list[str]
    heights: Array
    width: float
    summed: bool
    """Whether there is a line for each output, with what is added to it, and not one for each neuron."""
    means: Array
    """What was taken off each line to centre it. Only bars that are `summed` are centred."""


class Effects:
    """The linear neurons that each read one column. There are none unless there are enough for a panel."""

    def __init__(self, captions: Captions) -> None:
        self.captions, network = captions, captions.network
        self.neurons = [n for n in network.hidden if n not in captions.limiters and self._is_effect(network[n])]
        self._cases = _cases_by_place(captions.features)
        self._by_part: dict[Places, list[str]] = {}
        for name in self.neurons:
            self._by_part.setdefault(self._part(network[name].sources), []).append(name)
        outputs, names = [network[name] for name in network.outputs], set(self.neurons)
        readers = [neuron for neuron in network.neurons.values() if not names.isdisjoint(neuron.sources)]
        read = {source for output in outputs for source in output.sources}
        few_sums = len(outputs) <= MOST_LINES and all(output.is_sum for output in outputs)
        self.summed = bool(names) and few_sums and 2 * len(names & read) >= len(self._by_part)
        """Whether the effects are what reaches the outputs directly, wherever anything does."""
        self.additive = all(reader in outputs for reader in readers)
        direct = [(name,) for name in network.inputs if name in read]
        self.has_direct_inputs = self.summed and all(map(self._is_one_column, direct))
        """Whether the outputs' own weights on the inputs are part of the effects."""
        for sources in direct if self.has_direct_inputs else ():
            self._by_part.setdefault(self._part(sources), [])
        if max(len(self._by_part), len(self.neurons)) < FEWEST_PLOTS and len(captions.features) < MANY_INPUTS:
            self.neurons = []
        self._weights = [
            dict(zip(captions.keys_of(reader), reader.weights, strict=True))
            for reader in (outputs if self.summed else readers)
            if reader.is_sum
        ]

    def widest_first(self) -> list[Effect]:
        return sorted((self._effect(*item) for item in self._by_part.items()), key=lambda effect: -effect.width)

    def _is_effect(self, neuron: Neuron) -> bool:
        if neuron.centre is not None or neuron.gate or neuron.activation.name != "linear":
            return False
        if not self._is_one_column(neuron.sources):
            return False
        return neuron.knots is not None or not self._features(neuron.sources)[0].coded

    def _is_one_column(self, sources: Sources) -> bool:
        """One input, or several that stand for the cases of one column."""
        if not (sources and all(source in self.captions.places for source in sources)):
            return False
        read = self._features(sources)
        return len(read) == 1 or all(feature.column is read[0].column and not feature.coded for feature in read)

    def _places(self, sources: Sources) -> list[int]:
        return [place for source in sources for place in self.captions.places[source]]

    def _features(self, sources: Sources) -> list[Feature]:
        return [self.captions.features[place] for place in self._places(sources)]

    def _part(self, sources: Sources) -> Places:
        """The inputs that share a plot with these: one weekday brings the others."""
        sets = {self._cases.get(place, (place,)) for place in self._places(sources)}
        return tuple(sorted(place for cases in sets for place in cases))

    def _effect(self, part: Places, names: list[str]) -> Effect:
        neurons, read = [self.captions.network[name] for name in names], [self.captions.features[p] for p in part]
        points, inputs = _points(read, neurons)
        signals: dict[int | str, Array] = {
            name: _values(neuron, inputs[:, np.searchsorted(part, self._places(neuron.sources))])
            for name, neuron in zip(names, neurons, strict=True)
        }
        own = np.array(list(signals.values()))
        if self.has_direct_inputs:
            signals |= dict(zip(part, inputs.T, strict=True))
        onward = np.array([[weights.get(key, 0.0) for key in signals] for weights in self._weights])
        passed_on = onward.reshape(-1, len(signals)) @ np.array(list(signals.values()))
        summed = self.summed and (bool(onward.any()) or not names)
        heights = passed_on * self._units()[:, None] if summed else own[:MOST_LINES]
        width = float(np.ptp(passed_on, axis=1).max(initial=0))
        if len(points) == 1:  # a flag, which is otherwise 0
            width = float(np.abs(passed_on).max(initial=0))
        centred = summed and isinstance(points, list) and len(points) > 1
        means = heights.mean(axis=1) if centred else np.zeros(len(heights))
        heights = heights - means[:, None]
        return Effect(f"effect {part[0]}", _title(read), read[0], names, points, heights, width, summed, means)

    def _units(self) -> Array:
        """What a step of 1 in each output's field is worth: in the target's units, where the field is the answer."""
        network, encoding = self.captions.network, self.captions.encoding
        if encoding.task == "regression" and all(network[n].activation.name == "linear" for n in network.outputs):
            return np.array([target.scale for target in encoding.targets])
        return np.ones(len(network.outputs))


def _cases_by_place(features: Sequence[Feature]) -> dict[int, Places]:
    """For each input that stands for one case, such as a category or a weekday, the places of all those cases."""
    sets: dict[tuple[str, str], list[int]] = {}
    for place, feature in enumerate(features):
        if _is_case(feature):
            sets.setdefault((feature.column.name, repr(feature.transforms[:-1])), []).append(place)
    return {place: cases for cases in map(tuple, sets.values()) for place in cases}


def _is_case(feature: Feature) -> bool:
    last = feature.transforms[-1] if feature.transforms else None
    missing_category = isinstance(last, IsMissing) and isinstance(feature.column, CategoryColumn)
    return isinstance(last, Indicator) or missing_category or feature.signed


def _title(read: Sequence[Feature]) -> str:
    """The column's name, with the part of it that these inputs stand for."""
    first = read[0]
    if all(WEEK in feature.transforms and _is_case(feature) for feature in read):
        return f"{first.column.name}: weekday"
    return first.name if len(read) == 1 and not first.signed else str(first.column.name)


def _points(read: Sequence[Feature], neurons: Sequence[Neuron]) -> tuple[Array | list[str], Array]:
    """The knots or the cases to plot, and the inputs at each, (points, inputs)."""
    first, column = read[0], read[0].column
    knots = [neuron.knots for neuron in neurons if neuron.knots is not None]
    if knots and len(read) == 1:
        points = np.unique(np.concatenate(knots))
        return points, points[:, None]
    if first.coded and column.two_valued:
        return [first.show(-1), first.show(1)], np.array([[-1.0], [1.0]])
    if first.coded:
        usual = np.linspace(-2, 2, 41)
        ends = np.interp(column.limits or (-np.inf, np.inf), first.decode(usual), usual)
        return ends, ends[:, None]
    if len(read) == 1 and any(isinstance(step, Sine) for step in first.transforms):
        ends = np.array([-1.0, 1.0])
        return ends, ends[:, None]
    labels = [feature.name.removeprefix(column.name).lstrip("=: ") for feature in read]
    inputs = np.eye(len(read))
    if first.signed:
        return [column.categories[0], *labels], np.vstack([-inputs[0], inputs])
    return labels, inputs


def _values(neuron: Neuron, inputs: Array) -> Array:
    field = inputs @ neuron.weights if neuron.knots is None else np.interp(inputs[:, 0], neuron.knots, neuron.weights)
    return np.asarray(field + neuron.bias)
