"""The tiling algorithm (Mézard and Nadal 1989)."""

import numpy as np
from numpy.random import Generator

from neurogrow import Network, Rule, Steps, Task
from neurogrow.toolkit import Array, Index, Mask
from neurogrow_plugins.strategies.threshold._patches import STALLED, ThresholdStrategy
from neurogrow_plugins.strategies.threshold._planes import add_plane, first_plane, fit_plane, wrong_weight
from neurogrow_plugins.strategies.threshold._remedies import improve_on
from neurogrow_plugins.strategies.threshold._tracing import numbers, trace_unit, unit

WIDENING = 1.5
"""With `patches`, an unfinished layer is tried under a master each time it has grown by this factor."""


class Tiling(ThresholdStrategy):
    """Build layers of a master and ancillary units, each layer seeing only the one before (Mézard and Nadal 1989).

    Ancillary units are added until the layer is faithful: rows with different targets get different
    outputs from it. The next master then errs less than the last, so growth ends with no training error.
    """

    name = "tiling"
    patience = 4
    roles = {
        "master": "learns the target from the layer before",
        "ancillary": "parts rows that its layer would confuse",
        "patch": "stands in for a master or an ancillary that the rule could not train",
    }

    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        yield first_plane(network, task, rule, rng, "sign", "master")
        sources, inputs = network.inputs, task.augmented(network, network.inputs)
        (master,) = network.outputs
        while True:
            layer, tried = [master], 1
            classes = task.fires(network, master).astype(np.intp)
            _trace_classes(network, task, layer, classes)
            while (rows := _unfaithful_class(classes, task)) is not None:
                if self.patches and len(layer) >= WIDENING * tried:
                    # One layer can outgrow any budget, so a usable network is offered on the way.
                    trial, tried = self._add_master(network, task, layer, classes, rule, rng), len(layer)
                    network.set_outputs([trial or master])
                    trace_unit(network, task, "provisional output", trial or master)
                    yield None
                    network.remove(*filter(None, [trial]))
                if (plane := _split(inputs, rows, task, rule, rng)) is not None:
                    layer.append(add_plane(network, "sign", sources, plane, "ancillary"))
                elif self.patches:
                    layer.append(add_plane(network, "sign", sources, _cut(inputs[rows]), "patch"))
                else:
                    return STALLED
                classes = np.unique(2 * classes + task.fires(network, layer[-1]), return_inverse=True)[1]
                _trace_ancillary(network, task, layer[-1], rows)
                _trace_classes(network, task, layer, classes)
            if (above := self._add_master(network, task, layer, classes, rule, rng)) is None:
                return "the last master makes no error" if len(layer) == 1 else STALLED
            master, sources, inputs = above, layer, task.augmented(network, layer)
            network.set_outputs([master])
            trace_unit(network, task, "master", master)
            yield None

    def _add_master(
        self, network: Network, task: Task, layer: list[str], classes: Index, rule: Rule, rng: Generator
    ) -> str | None:
        """Put a master on `layer` that errs less than the layer's own, `layer[0]`, if one can be found."""
        _, first, classes = np.unique(classes, return_index=True, return_inverse=True)
        prototypes = task.augmented(network, layer)[first]
        votes = np.bincount(classes, np.where(task.on, task.weights, -task.weights))
        on, weights = votes > 0, np.abs(votes)
        mistaken = weights * ((prototypes[:, 1] > 0) != on)
        if not mistaken.any():
            return None
        plane = fit_plane(rule, prototypes, on, weights, rng)
        if wrong_weight(prototypes @ plane >= 0, on, weights) < weights[mistaken > 0].sum():
            return add_plane(network, "sign", layer, plane, "master")
        coded = Task("classification", prototypes, on[:, None].astype(float), weights, exact=True)
        if (improved := improve_on(rule, coded, prototypes, 1, rng)) is not None:
            return add_plane(network, "sign", layer, improved, "master")
        if self.patches:
            return add_plane(network, "sign", layer, _proof(prototypes, on, int(mistaken.argmax())), "patch")
        return None


def _unfaithful_class(classes: Index, task: Task) -> Mask | None:
    """The rows of the class with the most weight in its minority, or None if the layer is faithful."""
    minority = np.minimum(np.bincount(classes, task.weights * task.on), np.bincount(classes, task.weights * ~task.on))
    return classes == minority.argmax() if minority.any() else None


def _split(inputs: Array, rows: Mask, task: Task, rule: Rule, rng: Generator) -> Array | None:
    """An ancillary unit for one class. It must divide the class, though a constant may err less."""
    on, weights = task.on, task.weights * rows
    balanced = weights / np.where(on, weights @ on, weights @ ~on)
    for row_weights in (weights, balanced):
        plane = fit_plane(rule, inputs, on, row_weights, rng)
        fires = inputs[rows] @ plane >= 0
        if fires.any() and not fires.all():
            return plane
    return None


def _cut(seen: Array) -> Array:
    """A plane that divides these rows across one input. It involves no sum, so it is exact however close they are."""
    axis = int(np.ptp(seen, axis=0).argmax())
    values = np.unique(seen[:, axis])
    below, above = values[len(values) // 2 - 1 :][:2]
    plane = np.zeros(seen.shape[1])
    plane[[0, axis]] = -max((below + above) / 2, np.nextafter(below, above)), 1.0
    return plane


def _proof(prototypes: Array, on: Mask, worst: int) -> Array:
    """The master of the convergence proof. It copies the old one, in column 1, except on one prototype."""
    plane = prototypes[worst] * (1 if on[worst] else -1)
    plane[1] = prototypes.shape[1] - 2
    return np.asarray(plane)


def _trace_classes(network: Network, task: Task, layer: list[str], classes: Index) -> None:
    if task.trace:
        outputs = task.signals(network, layer).astype(int)
        members = [classes == number for number in np.unique(classes)]
        found = [
            {"prototype": outputs[rows][0], "faithful": len(set(task.on[rows])) == 1, "rows": numbers(task, rows)}
            for rows in members
        ]
        task.trace("classes", layer=layer, faithful=all(each["faithful"] for each in found), classes=found)


def _trace_ancillary(network: Network, task: Task, name: str, rows: Mask) -> None:
    if task.trace:
        why = f"this class is unfaithful: its targets are {(rows & task.on).sum()} on and {(rows & ~task.on).sum()} off"
        task.trace("ancillary", why=why, rows=numbers(task, rows), **unit(network, task, name, task.on, rows))
