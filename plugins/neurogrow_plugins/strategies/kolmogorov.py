"""A network in the form of Kolmogorov's superposition theorem (1957)."""

from functools import partial

import numpy as np
from numpy.random import Generator
from pydantic import Field

from neurogrow import Network, Rule, Steps, Strategy, Task
from neurogrow.toolkit import Array, Stopping, add_outputs

FIRST_KNOTS = 5


class Kolmogorov(Strategy):
    """Grow a sum of up to 2n + 1 terms g(Σ h(x)), in which every g and h is a learned curve (Kolmogorov 1957).

    The theorem says that some such sum equals any continuous function of n inputs. Its curves are far from
    smooth, so a trained network has no such guarantee. Each step adds a term or doubles the knots.
    """

    name = "kolmogorov"
    synonyms = ("kolmogorov-arnold", "kan")
    tasks = frozenset({"regression"})
    two_class = False
    units = "smooth"
    default_rule = {"name": "lbfgs", "epochs": 60, "tolerance": 1e-4, "weight_decay": 0.1}
    max_neurons, patience = 5000, 2
    roles = {"inner": "a curve h of one input", "sum": "adds a term's inner curves", "outer": "a curve g of a sum"}

    max_knots: int = Field(33, ge=FIRST_KNOTS, le=1025, description="The most knots of a curve: 5, 9, 17 and so on.")

    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        def resize(terms: int, knots: int, rng: Generator) -> None:
            for name in [name for name, unit in network.neurons.items() if unit.knots is not None]:
                place_knots(network, task, name, knots)  # also since a sum drifts away from its outer curve's
            if terms > len(network[network.outputs[0]].sources):
                add_term(network, task, knots, rng)
            rule.train(network, [name for name, unit in network.neurons.items() if not unit.frozen], task, rng)
            if task.trace:
                task.trace("trained", terms=terms, knots=knots)

        most_terms = 2 * len(network.split_inputs([1] * task.inputs.shape[1])) + 1
        add_outputs(network, task)
        sizes = [(1, FIRST_KNOTS)]
        while sizes:
            chosen = yield [partial(resize, *size, own) for size, own in zip(sizes, rng.spawn(len(sizes)), strict=True)]
            terms, knots = sizes[chosen]
            larger = (terms, 2 * knots - 1), (terms + 1, knots)
            sizes = [size for size in larger if size[0] <= most_terms and size[1] <= self.max_knots]
        return "it has 2n + 1 terms, and `max_knots`"

    def check(self, network: Network, task: Task, rule: Rule) -> None:
        rule.check(network, add_outputs(network, task, network.inputs), task)

    def stopping(self) -> Stopping:
        return Stopping(min_gain=0.01)


def add_term(network: Network, task: Task, count: int, rng: Generator) -> None:
    """Its inner curves start straight. A later term's outer curve starts level, so the function stays as it is.

    The first one's starts straight, so that its inner curves learn from the start what each input does by itself.
    """
    inner = []
    for source in network.inputs:
        knots, slope = quantiles(task.signals(network, [source]), count), rng.normal(0, len(network.inputs) ** -0.5)
        inner.append(network.add_neuron("linear", [source], knots=knots, weights=slope * knots, role="inner"))
    total = network.add_neuron("linear", weights=dict.fromkeys(inner, 1.0), role="sum", frozen=True)
    knots = quantiles(task.signals(network, [total]), count)
    heights = np.zeros(len(knots)) if network[network.outputs[0]].sources else knots
    outer = network.add_neuron("linear", [total], knots=knots, weights=heights, role="outer")
    for output in network.outputs:
        network.connect(outer, output, 1.0 if task.n_outputs == 1 else rng.normal())


def place_knots(network: Network, task: Task, name: str, count: int) -> None:
    """Spread a curve's knots over what its source now gives. Finer knots over the same values keep its shape."""
    curve = network[name]
    assert curve.knots is not None
    knots = quantiles(task.signals(network, curve.sources), count)
    network.update(name, knots=knots, weights=np.interp(knots, curve.knots, curve.weights))


def quantiles(values: Array, count: int) -> Array:
    knots = np.unique(np.quantile(values, np.linspace(0, 1, count), method="inverted_cdf").astype(np.float32))
    return np.asarray(knots if len(knots) > 1 else [knots[0], knots[0] + 1], dtype=float)
