"""Widen: a linear model, then one hidden layer that doubles."""

from functools import partial

import numpy as np
from numpy.random import Generator

from neurogrow import Network, Rule, Steps, Strategy, Task


class Widen(Strategy):
    """Start from a linear model, and keep doubling one hidden layer while all weights go on learning."""

    name = "widen"
    tasks = frozenset({"classification", "multilabel", "regression"})
    two_class = False
    units = "smooth"
    default_rule = {"name": "backprop", "optimizer": "lbfgs", "epochs": 50}  # noqa: RUF012
    max_neurons = 256
    patience = 3
    min_gain = 0.03
    stops_at_zero_errors = False
    resumes = True
    roles = {"hidden": "added where the errors were", "output": "sums the hidden units"}  # noqa: RUF012

    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        def train(decay: float) -> None:
            tuned = rule.model_copy(update={"weight_decay": decay})
            tuned.train(network, [name for name, n in network.neurons.items() if not n.frozen], task, rng)

        width = network.width(*network.inputs)
        if not network.outputs:
            kind = "softmax" if task.one_of_many else "logistic" if task.has_labels else "linear"
            zeros, group = np.zeros((task.n_outputs, width)), "classes" if task.one_of_many else None
            network.set_outputs(network.add_layer(kind, network.inputs, zeros, zeros[:, 0], group=group, role="output"))
        decays = [0.001] if task.exact else [0.1, 1.0, 10.0]
        while True:
            chosen = yield [partial(train, decay) for decay in decays]
            decays = decays if task.exact else [decays[chosen] * factor for factor in (0.2, 1, 3)]
            drawn = rng.normal(size=(max(2, len(network.hidden)), width + 1)) / np.sqrt(width)
            for unit in network.add_layer("tanh", network.inputs, drawn[:, 1:], drawn[:, 0], role="hidden"):
                for output in network.outputs:
                    network.connect(unit, output, rng.normal(scale=0.1))
