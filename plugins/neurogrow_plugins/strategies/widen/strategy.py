"""Widen, the default: held-out rows choose between a plain hidden layer and a network on learned curves."""

from collections.abc import Mapping
from typing import ClassVar

from numpy.random import Generator
from pydantic import Field

from neurogrow import Network, Rule, Steps, Strategy, Task, TrainingError
from neurogrow.toolkit import Stopping
from neurogrow_plugins.strategies.fixed import Fixed
from neurogrow_plugins.strategies.widen._growth import Growth

MIN_GAIN = 0.005
"""A larger network must lower the held-out score by this fraction, which is about what another seed moves it by."""


class Widen(Strategy):
    """Grow from a linear model through a curve for each column to hidden layers, while the held-out score improves.

    A second path refuses the curves, and doubles one plain hidden layer; smooth, clean data often prefers that.
    Both prune as they go. Nothing is guaranteed: each size is trained to a local minimum at best.
    """

    name = "widen"
    tasks = frozenset({"classification", "multilabel", "regression"})
    two_class = False
    units = "smooth"
    default_rule = "evidence"
    max_neurons = 2400
    patience = 2
    resumes = True
    embeds = True
    roles: ClassVar[Mapping[str, str]] = {
        "curve": "a learned function of one column",
        "look-up": "a learned number for each category",
        "clip": "keeps a far-out value from dominating",
        "hidden": "combines the columns",
        "output": "gives the answer",
    }

    curves: bool | None = Field(
        None,
        description="Whether each column gets learned curves or look-ups. "
        "Default: held-out rows choose, unless you set the rule, which trains only the network without them.",
    )
    members: int = Field(1, ge=1, le=64, description="How many networks are averaged: more accurate, and larger.")

    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        return Growth(network, task, rule, rng, self.curves is not False).steps(False)

    def finish(self, network: Network, task: Task, rule: Rule, rng: Generator, step: int) -> None:
        Growth(network, task, rule, rng, self.curves is not False).finish(step)

    def check(self, network: Network, task: Task, rule: Rule) -> None:
        if not network.n_neurons:
            return
        Fixed().outline(network, task, rule)
        for name in network.outputs:
            output = network[name]
            if output.frozen or not output.is_sum or not output.activation.differentiable:
                raise TrainingError(
                    f"widen needs outputs that are smooth weighted sums and not frozen, unlike {name!r}"
                )
        rule.check(network, network.outputs, task)

    def stopping(self) -> Stopping:
        return Stopping(min_gain=MIN_GAIN, at_zero_errors=False)
