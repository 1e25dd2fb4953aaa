"""No growth: the declared network, or a single layer."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import Network, Rule, SmoothRule, Steps, Strategy, Task, TrainingError, limits
from neurogrow.toolkit import Stopping, add_outputs, compete

TEXTBOOK_START = 0.3
"""A hand-written threshold unit with no weights draws them up to this size, in hundredths, to be easy to follow."""


class Fixed(Strategy):
    """Train the declared network, or one output layer if none is declared, and grow nothing."""

    name = "fixed"
    synonyms = ("none", "mlp")
    tasks = frozenset({"classification", "multilabel", "regression"})
    two_class = False
    units = "either"
    max_neurons = limits.NEURONS
    grows = False
    resumes = True
    honours = frozenset({"loss"})

    output_activation: str | None = Field(
        None, description="For labels and a gradient rule: that of the outputs that it adds, such as `logistic`."
    )

    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        self.outline(network, task, rule)
        trained = [name for name, neuron in network.neurons.items() if not neuron.frozen]
        blank = [name for name in trained if name not in (task.written or ())]
        if rule.units == "smooth":
            randomise(network, blank, rng)
            try:
                rule.train(network, trained, task, rng)
            except KeyboardInterrupt:
                if isinstance(rule, SmoothRule):  # which has left what it had learned in the network
                    with suppress(GeneratorExit):  # Ctrl-C goes on even if no further step is asked for
                        yield None
                raise
            yield None
            return _ending(network, task)

        trained.sort(key=network.outputs.index)
        for name in trained:
            if not network[name].activation.threshold:  # the winners of an earlier fit
                network.update(name, activation="step", group=None)
        for name in blank if task.by_hand else ():
            drawn = rng.uniform(-TEXTBOOK_START, TEXTBOOK_START, network[name].weights.size + 1).round(2)
            network.set_weights(name, drawn[1:], network[name].bias or drawn[0])
        rule.train(network, trained, task.with_targets(task.targets[:, np.isin(network.outputs, trained)]), rng)
        separated = np.array_equal(task.outputs(network) >= 0.5, task.targets > 0.5)
        if task.one_of_many and not task.by_hand:
            compete(network, task)
        yield None
        return "training has finished" if separated else f"no separating line was found by the {rule.name} rule"

    def check(self, network: Network, task: Task, rule: Rule) -> None:
        trained = [name for name, neuron in network.neurons.items() if not neuron.frozen]
        if self.output_activation:
            _check_outputs(network, task, self.output_activation)
        if rule.units == "threshold":
            _check_single_layer(network, trained, task, rule)
        rule.check(network, trained, task)

    def stopping(self) -> Stopping:
        return Stopping(holds_out=False)

    def outline(self, network: Network, task: Task, rule: Rule) -> None:
        if network.outputs:
            return
        if task.layout:
            network.split_inputs([width for width, _ in task.layout])
        indices = {name: entries for name, (_, entries) in zip(network.inputs, task.layout, strict=False) if entries}
        graph = network.graph
        sources = [name for name in network.neurons if not graph.out_degree(name)]
        sources = sources or [name for name in network.inputs if name not in indices]
        steps = task.has_labels and rule.units == "threshold"
        add_outputs(network, task, sources, "step" if steps else self.output_activation)
        for output, (index, entries) in product(network.outputs, indices.items()):
            look_up = network.add_neuron("linear", [index], weights=np.zeros(entries), look_up=True)
            network.connect(look_up, output, 1.0)


def randomise(network: Network, names: Sequence[str], rng: Generator) -> list[str]:
    """Give the neurons that have no weights yet small random ones (Glorot and Bengio 2010), and name them."""
    graph, fresh = network.graph, {}
    for name in names:
        neuron = network[name]
        if neuron.is_sum and neuron.sources and not neuron.weights.any():
            peers = graph.out_degree(neuron.sources[0])
            reach = np.sqrt(6 / (neuron.weights.size + peers))
            drawn = rng.uniform(-reach, reach, neuron.weights.size + 1)
            fresh[name] = replace(neuron, weights=drawn[1:], bias=neuron.bias or drawn[0])
    network.edit(fresh)
    return list(fresh)


def _ending(network: Network, task: Task) -> str:
    """A truth table or a textbook's exercise is meant to be learned whole, so a failure is explained."""
    is_exercise = task.has_labels and (task.by_hand or task.two_valued)
    if not (is_exercise and (wrong := task.wrong(network).sum())):
        return "training has finished"
    if all(network[name].activation.is_linear for name in network.hidden):
        cause = "with no nonlinear hidden layer, it can only draw straight boundaries"
    else:
        cause = "it may need more epochs or hidden neurons, or another seed to escape a local minimum"
    return f"training has finished with {wrong} of {len(task)} rows wrong; {cause}"


def _check_outputs(network: Network, task: Task, activation: str) -> None:
    if not task.has_labels:
        raise TrainingError("strategy.output_activation is for labels; a regression's outputs are linear")
    if (given := network[network.outputs[0]].activation.name) != activation:
        raise TrainingError(
            f"strategy.output_activation is for the outputs that are added for a gradient rule, and these are {given} "
            "units; change the `rule`, or the declared outputs"
        )


def _check_single_layer(network: Network, trained: list[str], task: Task, rule: Rule) -> None:
    if hidden := [name for name in trained if name not in network.outputs]:
        raise TrainingError(
            f"{rule.name} has no target for the hidden neuron {hidden[0]!r}, and a step unit has no gradient. Give "
            "the hidden neurons `frozen: true` or a smooth activation, or let a strategy such as tiling grow them"
        )
    if not task.has_labels:
        raise TrainingError(f"{rule.name} trains step units, which cannot do regression; use backprop")
