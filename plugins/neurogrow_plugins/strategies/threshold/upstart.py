"""The upstart algorithm (Frean 1990)."""

import heapq
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from neurogrow import Network, Neuron, Rule, Steps, Task
from neurogrow.toolkit import Mask
from neurogrow_plugins.strategies.threshold._patches import ThresholdStrategy, find_ball
from neurogrow_plugins.strategies.threshold._planes import first_plane, fit_plane, wrong_weight
from neurogrow_plugins.strategies.threshold._remedies import correct_by_plane, lifted
from neurogrow_plugins.strategies.threshold._tracing import numbers, targets, unit


@dataclass(frozen=True, order=True)
class _Vacancy:
    """A daughter yet to be built. The one with the most to correct sorts first."""

    rank: float
    parent: str
    weight: float
    """From the daughter to the parent: enough to overrule it on all of `mistakes`."""
    mistakes: Mask = field(compare=False)
    rows: Mask = field(compare=False)
    """Its training set: the parent's, less the rows where that already gives the answer that it would force."""


class Upstart(ThresholdStrategy):
    """Grow a binary tree in which two daughters correct each unit's two kinds of mistake (Frean 1990).

    A daughter makes fewer mistakes than it was built to correct, so the tree ends with no training error.
    """

    name = "upstart"
    roles = {
        "root": "learns the target",
        "inhibitor": "fires where its parent is wrongly on",
        "exciter": "fires where its parent is wrongly off",
        "patch": "stands in for a daughter that the rule could not train",
    }

    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        yield first_plane(network, task, rule, rng, "step", "root", _facts)
        (root,) = network.outputs
        vacancies = sorted(_vacancies(network, task, root, task.on, np.ones(len(task), dtype=bool)))
        while vacancies:
            vacancy = heapq.heappop(vacancies)
            neuron = self._daughter(network, task, vacancy, rule, rng)
            if neuron is None:
                return self.dead_end
            daughter = network.new_name(neuron.role or "")
            network.add_neurons({daughter: neuron})
            if task.trace:
                facts = _facts(network, task, daughter, vacancy.mistakes, vacancy.rows)
                task.trace("daughter", parent=vacancy.parent, weight_to_parent=vacancy.weight, **facts)
            for opened in _vacancies(network, task, daughter, vacancy.mistakes, vacancy.rows):
                heapq.heappush(vacancies, opened)
            _adopt(network, vacancy.parent, daughter, vacancy.weight)
            yield None
        return "no unit has a mistake left to correct"

    def _daughter(self, network: Network, task: Task, vacancy: _Vacancy, rule: Rule, rng: Generator) -> Neuron | None:
        """A unit that makes fewer mistakes than it is to correct, if one can be found."""
        step, role = network.activation("step"), "exciter" if vacancy.weight > 0 else "inhibitor"
        on, off, weights = vacancy.mistakes, vacancy.rows & ~vacancy.mistakes, task.weights * vacancy.rows
        inputs = task.augmented(network, network.inputs)
        plane = fit_plane(rule, inputs, on, weights, rng)
        if wrong_weight(inputs @ plane >= 0, on, weights) < weights[on].sum():
            return Neuron(step, tuple(network.inputs), plane[1:], plane[0], role=role)

        sources = lifted(network, task)
        if found := correct_by_plane(rule, task, task.augmented(network, sources), on, off, rng):
            return Neuron(step, tuple(sources), found.unit[1:], found.unit[0], role=role)
        if self.patches and (ball := find_ball(task, network.inputs, step, on, off, rng, flat=task.two_valued)):
            return ball.units[0]
        return None


def _vacancies(network: Network, task: Task, unit: str, on: Mask, rows: Mask) -> list[_Vacancy]:
    """The daughters that a unit, which has none yet, needs in order to fire on `rows` exactly where `on`."""
    fields, fires = task.field(network, unit), task.fires(network, unit)
    margin = np.abs(fields).mean()
    vacancies = []
    for sign, wanted in (-1, ~on), (1, on):
        if (mistakes := rows & wanted & (fires != on)).any():
            weight = sign * (np.abs(fields[mistakes]).max() + margin)
            vacancies.append(_Vacancy(-task.weights[mistakes].sum(), unit, weight, mistakes, mistakes | rows & ~wanted))
    return vacancies


def _adopt(network: Network, parent: str, daughter: str, weight: float) -> None:
    neuron = network[parent]
    # A daughter gives 0 or 1, so its squared distance from 0 is its output.
    centre = None if neuron.centre is None else np.append(neuron.centre, 0.0)
    network.update(
        parent, sources=(*neuron.sources, daughter), weights=np.append(neuron.weights, weight), centre=centre
    )


def _facts(network: Network, task: Task, name: str, on: Mask, rows: Mask | bool = True) -> dict[str, Any]:
    """For a trace: a unit that has no daughters yet, its targets, and Frean's four sets of its rows."""
    fires = task.fires(network, name)
    sets = {
        "rightly_on": fires & on,
        "rightly_off": ~fires & ~on,
        "wrongly_on": fires & ~on,
        "wrongly_off": ~fires & on,
    }
    four = {key: numbers(task, members & rows) for key, members in sets.items()}
    return unit(network, task, name, on, rows) | targets(task, on, rows) | four
