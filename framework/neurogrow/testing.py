"""Contract checks for plugins. Call one from a test: it raises `ContractError` with what is wrong."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from neurogrow.arrays import Array
from neurogrow.components.activation import Activation, Shape
from neurogrow.components.base import Component, TaskKind
from neurogrow.components.registry import Registry
from neurogrow.components.rule import Rule
from neurogrow.components.strategy import Strategy
from neurogrow.data.task import Task
from neurogrow.model.loading import load
from neurogrow.network.network import Network
from neurogrow.spec.checking import CheckedSpec, check_spec
from neurogrow.spec.sources import open_document
from neurogrow.tables.table import Table, as_table
from neurogrow.training.fitting import prepare, train

C = TypeVar("C", bound=Component)

_MAX_NEURONS = 40


class ContractError(AssertionError):
    """A component does not behave as the framework relies on it to."""


def check_strategy(strategy: Strategy | type[Strategy], plugins: Iterable[object] = ()) -> None:
    """On an easy table of each task that it claims, a strategy must learn, keep to its budget, depend only
    on its generator, leave the task unchanged, explain its roles, and give a model that survives saving."""
    subject = _instance(strategy)
    registry = Registry([*plugins, type(subject)])
    for kind, classes in [
        ("classification", 2),
        ("classification", 3),
        ("multilabel", 2),
        ("regression", 3),
        ("clustering", 3),
    ]:
        if kind in subject.tasks:
            with _checking(subject, f"on {kind}" + f" with {classes} classes" * (kind == "classification")):
                _check_growth(subject, *_easy_problem(subject, registry, kind, classes))


def check_rule(rule: Rule | type[Rule]) -> None:
    """A rule must learn an easy task, ignore rows of weight 0, depend only on its generator, and change
    nothing but the weights of the neurons that it is given."""
    subject = _instance(rule)
    with _checking(subject, "on a separable table"):
        points, groups = _blobs(2)
        noise = np.arange(len(points)) % 3 == 0
        weights = np.where(noise, 0.0, 1.0)
        task = Task("classification", points, np.where(noise, 1.0, groups)[:, None], weights)
        arrays = [array.copy() for array in (task.inputs, task.targets, task.weights)]
        found = []
        for _ in range(2):
            network = Network({"x": 2})
            bystander = network.add_neuron("tanh", ["x"], weights=[0.3, -0.2])
            unit = network.add_neuron("step" if subject.units == "threshold" else "logistic", ["x", bystander])
            network.set_outputs([unit])
            before = network.neurons
            subject.train(network, [unit], task, np.random.default_rng(0))
            _require(network.neurons.keys() == before.keys(), "it added or removed a neuron")
            _require(network[bystander] is before[bystander], "it changed a neuron that it was not given")
            _require(_unchanged(task, arrays), "it changed the task's arrays")
            _require(task.error(network) <= 0.05, f"it left {task.error(network):.0%} of the rows wrong")
            found.append(np.append(network[unit].weights, network[unit].bias))
        _require(np.array_equal(found[0], found[1]), "one seed gave two results; draw only from the `rng` passed in")


def check_activation(activation: Activation | type[Activation]) -> None:
    """An activation must keep shape and precision, stay finite, treat each row apart, and have the
    derivative, cross-entropy and levels that it claims."""
    subject = _instance(activation)
    rng = np.random.default_rng(0)
    field = rng.normal(0, 2, (40, 3))
    with _checking(subject, "on a matrix of fields"):
        given = field.copy()
        value = subject.value(given)
        _require(np.array_equal(given, field), "`value` changed its argument")
        _require(np.shape(value) == field.shape, f"`value` turned shape {field.shape} into {np.shape(value)}")
        _require(
            subject.value(np.asarray(field, dtype=np.float32)).dtype == np.float32, "`value` does not keep float32"
        )
        large = field * (50 if subject.known_shape == Shape("exp") else 1000)  # beyond that, exp itself is too large
        with np.errstate(all="ignore"):
            _require(np.isfinite(subject.value(large)).all(), "`value` is not finite for large fields")
        part = np.s_[:7, :] if subject.joint else np.s_[:7, :1]
        _require(np.allclose(subject.value(field[part]), value[part]), "an output depends on other rows or neurons")
        _require(subject.levels[0] < subject.levels[1], "its `levels` must be in rising order")
        if subject.threshold:
            probes = np.array([[-1e-9, 0.0, 1e-9]])
            low, high = subject.levels
            _require(subject.value(probes).tolist() == [[low, high, high]], "a threshold unit fires at fields >= 0")
        nudge = 1e-6 * rng.normal(size=field.shape)
        if subject.differentiable:
            upstream = rng.normal(size=field.shape)
            change = (subject.value(field + nudge) - subject.value(field - nudge)) * upstream
            slopes = subject.backward(field, value, upstream)
            _require(_agree(change.sum(axis=1), slopes, nudge), "its derivative disagrees with finite differences")
        if subject.probabilistic:
            targets = np.eye(3)[rng.integers(3, size=len(field))]
            up, down = (subject.cross_entropy(field + sign * nudge, targets)[0] for sign in (1, -1))
            slopes = subject.cross_entropy(field, targets)[1]
            _require(_agree(up - down, slopes, nudge), "its cross-entropy's slope disagrees with finite differences")


def _check_growth(strategy: Strategy, checked: CheckedSpec, table: Table) -> None:
    setup = prepare(checked, table)
    task = setup.sizing.folds[0].training.task  # the strategy is handed views of its arrays
    arrays = [array.copy() for array in (task.inputs, task.targets, task.weights)]
    model = train(setup).model
    _require(_unchanged(task, arrays), "it changed the task's arrays")
    network = model.network
    _require(network.n_neurons <= _MAX_NEURONS, "it passed its budget")
    same = train(prepare(checked, table)).model.as_spec() == model.as_spec()
    _require(same, "one seed gave two models; draw only from the `rng` passed in")

    if task.kind == "clustering":
        _require(len(np.unique(model.predict(table))) > 1, "it put three distant groups in one cluster")
    else:
        scores = model.evaluate(table)
        _require((scores.accuracy or scores.r2 or 0) > 0.8, f"it did not learn an easy table: {scores.as_text()}")
    unexplained = {neuron.role for neuron in network.neurons.values()} - {None, *strategy.roles}
    _require(not unexplained, f"its `roles` do not explain {sorted(map(str, unexplained))}")
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder) / "model.json")
        activations = {type(neuron.activation) for neuron in network.neurons.values()}
        again = load(path, activations)
    _require(np.array_equal(again.outputs(table), model.outputs(table)), "the saved model predicts differently")


def _easy_problem(strategy: Strategy, registry: Registry, kind: Any, classes: int) -> tuple[CheckedSpec, Table]:
    points, groups = _blobs(4 if kind == "multilabel" else classes)
    targets: dict[TaskKind, dict[str, Any]] = {
        "classification": {"y": groups},
        "multilabel": {"y": groups % 2, "z": groups // 2},
        "regression": {"y": points @ (2, -1)},
        "clustering": {},
    }
    table = as_table({"a": points[:, 0], "b": points[:, 1], **targets[kind]})
    data = {"task": kind, "target": list(targets[kind])}
    spec = {"data": data, "strategy": strategy.as_spec(), "stop": {"max_neurons": _MAX_NEURONS}}
    return check_spec(open_document(spec), registry), table


def _blobs(groups: int) -> tuple[Array, Any]:
    group = np.arange(20 * groups) % groups
    corners = np.array([[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]])
    return corners[group] + np.random.default_rng(0).normal(0, 0.2, (len(group), 2)), group


def _instance(component: C | type[C]) -> C:
    subject = component() if isinstance(component, type) else component
    with _checking(subject, "as a component"):
        _require(isinstance(getattr(subject, "name", None), str), "it has no `name`")
        _require(bool(subject.summary()), "it has no docstring, which is its help")
        options = {key: value for key, value in subject.as_spec().items() if key != "name"}
        _require(type(subject).model_validate(options) == subject, "its options do not survive being saved as JSON")
    return subject


@contextmanager
def _checking(subject: Component, occasion: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = str(error) if isinstance(error, ContractError) else f"it raised {type(error).__name__}: {error}"
        raise ContractError(f"the {subject.kind} {type(subject).__name__}, {occasion}: {cause}") from error


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ContractError(fault)


def _unchanged(task: Task, copies: list[Array]) -> bool:
    return all(map(np.array_equal, (task.inputs, task.targets, task.weights), copies))


def _agree(change: Array, slopes: Array, nudge: Array) -> bool:
    return np.allclose(change, 2 * (slopes * nudge).sum(axis=1), rtol=1e-4, atol=1e-11)
