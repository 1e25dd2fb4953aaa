"""Checking a whole spec, and reporting all its faults in one run."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from neurogrow import limits
from neurogrow.components.activation import Activation
from neurogrow.components.base import Strict, TaskKind
from neurogrow.components.dataset import Dataset
from neurogrow.components.registry import Registry
from neurogrow.components.strategy import Strategy
from neurogrow.errors import SpecError, listing, suggest
from neurogrow.network.declaration import Choice
from neurogrow.network.network import Network
from neurogrow.spec.document import Document, Problem
from neurogrow.spec.models import DataSpec, Spec, StopSpec
from neurogrow.spec.networks import build_network, check_layers, check_names
from neurogrow.spec.problems import build_component, validate
from neurogrow.spec.recipe import Recipe, choose_recipe
from neurogrow.tables.datasets import Datasets

TRAINING_KEYS = {"data", "strategy", "rule", "refine", "stop", "threshold"}
FORMAT_1_CODE_PAGES = ["cp1251", "cp1252"]
"""A model of format 1 read tables in any text encoding. Otherwise the later formats only add keys."""


@dataclass(frozen=True)
class CheckedSpec:
    """A valid spec, with the names in it resolved."""

    spec: Spec
    document: Document
    registry: Registry
    network: Network | None
    """The network of named neurons, if there is one."""
    layers: list[tuple[int, Activation]] | None
    dataset: Dataset | None

    @property
    def declared(self) -> list[Activation] | None:
        """The activations of the declared neurons that are to be trained; None if nothing is declared."""
        if self.network is not None:
            return list({neuron.activation for neuron in self.network.neurons.values() if not neuron.frozen})
        return None if self.layers is None else [activation for _, activation in self.layers]

    @property
    def task(self) -> TaskKind | None:
        """The task, where the spec alone settles it."""
        if self.spec.encoding is not None:
            return self.spec.encoding.task
        return (self.spec.data and self.spec.data.task) or (self.dataset.task if self.dataset else None)

    @property
    def data_file(self) -> str | None:
        """The table's path, which the spec gives relative to itself; "-" is standard input."""
        file = self.spec.data.file if self.spec.data else None
        return file if file is None or file == "-" else str(self.document.folder / file)

    @property
    def datasets(self) -> Datasets:
        return Datasets(self.registry, self.spec.seed)

    def recipe(self, task: TaskKind | None = None) -> Recipe:
        problems: list[Problem] = []
        if recipe := choose_recipe(self.spec, self.registry, self.declared, task or self.task, problems):
            return recipe
        raise self.document.error(problems)

    def resolved(self) -> dict[str, Any]:
        """The spec as plain data, with every default filled in."""
        spec = self.spec
        resolved: dict[str, Any] = {"version": spec.version, "description": spec.description}
        if self.layers is not None:
            resolved["network"] = {"layers": [{"size": n, "activation": unit.as_spec()} for n, unit in self.layers]}
        elif spec.network is not None:
            resolved["network"] = spec.network.model_dump(mode="json", exclude_none=True)
        if spec.data is not None:
            resolved["data"] = spec.data.model_dump(mode="json") | (self.dataset.model_dump() if self.dataset else {})
        if spec.model_fields_set & TRAINING_KEYS:
            resolved |= self.recipe().as_spec()
        saved = spec.model_dump(mode="json", include={"encoding", "trained_with"}, exclude_none=True)
        return resolved | {"seed": spec.seed} | saved


def check_spec(document: Document, registry: Registry) -> CheckedSpec:
    """Raise a `SpecError` that lists every fault, or return the checked spec."""
    data = document.data
    if not isinstance(data, dict):
        raise document.error([((), "a spec is a mapping that starts with `version: 1`" if data else "it is empty")])
    if type(version := data.get("version")) is int and version > limits.FORMAT_VERSION:
        cause = f"this file has version {version}, but the newest that is understood is {limits.FORMAT_VERSION}"
        raise document.error([(("version",), f"{cause}; upgrade neurogrow")])
    if "experiment" in data:
        raise document.error([(("experiment",), "this spec declares an experiment; give it to `compare`, by itself")])

    neurons = section.get("neurons") if isinstance(section := data.get("network"), dict) else None
    if isinstance(neurons, dict) and len(neurons) > limits.NEURONS:
        raise SpecError(f"{document.source}: it has {len(neurons):,} neurons, and the limit is {limits.NEURONS:,}")

    if version == 1 and isinstance(encoding := data.get("encoding"), dict):
        data = data | {"encoding": {"code_pages": FORMAT_1_CODE_PAGES} | encoding}
    problems: list[Problem] = []
    spec = validate(Spec, data, (), problems)
    for path, advice in _shorthands(data, registry):
        problems = [problem for problem in problems if problem[0][: len(path)] != path] + [(path, advice)]
    problems += check_names(data.get("network"), ("network",))
    broken = {path[0] for path, _ in problems if path}
    if spec is None or broken:  # carry on with the sound sections, whose plugins may have faults of their own
        spec = Spec.model_validate({key: data[key] for key in data.keys() - broken} | {"version": 1})
    if "network" in broken:
        _check_activations(data["network"], registry, problems)

    network = layers = None
    if spec.network and spec.network.layers is None:
        network = build_network(spec.network, ("network",), registry, problems)
    elif spec.network:
        layers = _layers(spec, registry, problems)
    dataset = _check_data(spec.data, registry, problems) if spec.data else None
    checked = CheckedSpec(spec, document, registry, network, layers, dataset)
    if spec.encoding is not None and "network" not in broken:
        _check_encoding(checked, problems)
    if "strategy" in broken or (spec.strategy is None and "network" in {path[0] for path, _ in problems if path}):
        if spec.rule and spec.rule.name:
            build_component(registry, "rule", spec.rule, ("rule",), problems)
    elif spec.model_fields_set & TRAINING_KEYS:
        choose_recipe(spec, registry, checked.declared, checked.task, problems)
    if problems or document.problems:
        raise document.error(problems)
    return checked


def _shorthands(data: dict[str, Any], registry: Registry) -> Iterator[Problem]:
    """Short forms that other tools take, each with the form to write here."""
    for key in data.keys() - Spec.model_fields.keys():
        owners: list[tuple[str, type[Strict]]] = [("data", DataSpec), ("stop", StopSpec)]
        owners += [("strategy", strategy) for strategy in registry.all(Strategy).values()]
        if section := next((section for section, owner in owners if key in owner.model_fields), None):
            yield (key,), f"unknown key {key!r} here; it belongs under `{section}`"
    if isinstance(table := data.get("data"), str):
        if dataset := registry.known_as("dataset", table):
            yield ("data",), f"expected a mapping; write `data: {dataset.written_for(table, braced=True)}`"
        else:
            yield ("data",), f"expected a mapping; write `data: {{file: {table}}}`"
    sizes = network.get("layers") if isinstance(network := data.get("network"), dict) else None
    if isinstance(sizes, list) and sizes and all(type(size) is int for size in sizes):
        activation = next(iter(registry.defaults("hidden")), "NAME")
        hidden = sizes[1:-1] or sizes
        layers = listing(f"{{size: {size}, activation: {activation}}}" for size in hidden)
        reading = "" if hidden == sizes else f"for {'-'.join(map(str, sizes[:14]))}, "
        cause = "list only the hidden layers, each with its activation, since the data gives the inputs and outputs"
        yield ("network", "layers"), f"{cause}; {reading}write `layers: [{layers}]`"


def _check_activations(section: Any, registry: Registry, problems: list[Problem]) -> None:
    """Find unknown activations in a network that has other faults too."""
    for key in ("neurons", "layers") if isinstance(section, dict) else ():
        units = section.get(key)
        places = units.items() if isinstance(units, dict) else enumerate(units if isinstance(units, list) else ())
        seen = set()
        for place, unit in places:
            given = unit.get("activation") if isinstance(unit, dict) else None
            if isinstance(given, str) and given not in seen:
                seen.add(given)
                path = ("network", key, place, "activation")
                build_component(registry, "activation", Choice(name=given), path, problems)


def _layers(spec: Spec, registry: Registry, problems: list[Problem]) -> list[tuple[int, Activation]] | None:
    assert spec.network is not None and spec.network.layers is not None
    path = ("network", "layers")
    layers = []
    for n, layer in enumerate(spec.network.layers):
        activation = build_component(registry, "activation", layer.activation, (*path, n, "activation"), problems)
        layers.append((layer.size, activation))
    try:
        check_layers([size for size, _ in layers])
    except SpecError as error:
        problems.append((path, str(error)))
    return layers if all(activation for _, activation in layers) else None


def _check_data(data: DataSpec, registry: Registry, problems: list[Problem]) -> Dataset | None:
    if sum(source is not None for source in (data.file, data.dataset, data.rows)) > 1:
        problems.append((("data",), "give only one of `file`, `dataset` and `rows`"))
    if data.columns is not None and (data.rows is None or len(set(data.columns)) < len(data.columns)):
        problems.append((("data", "columns"), "`columns` gives each column of `rows` a name of its own"))
    for number, row in enumerate(data.rows or ()):
        width = len(data.columns or (data.rows or [[]])[0])
        if len(row) != width:
            split = len(row) > width and any(type(a) is type(b) is int for a, b in pairwise(row))
            advice = "; if a number has a decimal comma, write a point" if split else ""
            problems.append((("data", "rows", number), f"this row has {len(row)} cells, not {width}{advice}"))
        elif any(isinstance(cell, list | dict) for cell in row):
            problems.append((("data", "rows", number), "a cell must be a number, text or null"))
    options = data.model_extra or {}
    if data.dataset is None:
        problems += [(("data", key), f"unknown key {key!r}{suggest(key, DataSpec.model_fields)}") for key in options]
        return None
    try:
        dataset: type[Dataset] = registry.find("dataset", data.dataset)
    except SpecError as error:
        problems.append((("data", "dataset"), str(error)))
        return None
    return validate(dataset, options, ("data",), problems, also=DataSpec.model_fields)


def _check_encoding(checked: CheckedSpec, problems: list[Problem]) -> None:
    encoding, network = checked.spec.encoding, checked.network
    assert encoding is not None
    if network is None:
        if checked.spec.network is None or checked.layers is not None:
            problems.append((("encoding",), "an encoding belongs to a network of named neurons"))
        return
    inputs, outputs = network.width(*network.inputs), len(network.outputs)
    if len(encoding.features) != inputs:
        cause = f"they give {len(encoding.features)} inputs, but the network has {inputs}"
        problems.append((("encoding", "columns"), cause))
    if encoding.targets and encoding.n_outputs != outputs:
        cause = f"they need {encoding.n_outputs} outputs, but the network has {outputs}"
        problems.append((("encoding", "targets"), cause))
