"""Widen, the default strategy. `_growth.py` has the method."""

from functools import partial

from numpy.random import Generator
from pydantic import Field

from neurogrow import Network, Rule, Steps, Strategy, Task, TrainingError
from neurogrow.toolkit import Part, Stopping, grow_together
from neurogrow_plugins.rules.evidence import Evidence
from neurogrow_plugins.strategies.fixed import Fixed, randomise
from neurogrow_plugins.strategies.widen._growth import Growth
from neurogrow_plugins.strategies.widen._members import MEMBER, joined, members_of, share_of

MIN_GAIN = 0.005
"""A wider network must lower the held-out score by this fraction, or the smaller one stays."""


class Widen(Strategy):
    """Grow from a curve for each column to ever wider hidden layers, while the held-out score improves.

    Each step goes on from the last, and prunes. Nothing is guaranteed: each is trained to a local minimum at best.
    """

    name = "widen"
    tasks = frozenset({"classification", "multilabel", "regression"})
    two_class = False
    units = "smooth"
    default_rule = Evidence.name
    max_neurons = 20_000
    patience = 2
    resumes = True
    embeds = True
    honours = frozenset({"loss", "monotone", "exposure"})
    roles = {
        "curve": "a learned function of one column",
        "look-up": "a learned number for each category or word",
        "clip": "keeps a far-out value from dominating",
        "hidden": "combines the columns",
        MEMBER: "one network's answer, of which the output takes the mean",
        "output": "gives the answer",
    }

    curves: bool | None = Field(
        None, description="Whether numbers get learned curves. Default: yes, unless you choose another rule."
    )
    additive: bool = Field(False, description="Keep to one curve or look-up for each column, with no hidden units.")
    members: int = Field(1, ge=1, le=64, description="How many networks are averaged: more accurate, and larger.")

    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        if network.n_neurons and not network.weight_decay:  # it is declared, and has never been trained
            Fixed().outline(network, task, rule)
            randomise(network, [name for name, unit in network.neurons.items() if not unit.frozen], rng)
        if not (growths := self._members(network, task, rule, rng)):
            return self._growth(network, task, rule, rng).steps()
        parts = [Part(growth.network, growth.task, growth.steps()) for growth in growths]
        share = partial(share_of, count=len(parts), n_outputs=task.n_outputs)
        join = partial(joined, network)
        return grow_together(network, parts, join, lambda _: share(network.budget), stops_at_zero=task.exact)

    def finish(self, network: Network, task: Task, rule: Rule, rng: Generator, step: int) -> None:
        if not (growths := self._members(network, task, rule, rng)):
            self._growth(network, task, rule, rng).finish(step)
            return
        for growth in growths:
            growth.network.budget = share_of(network.budget, len(growths), task.n_outputs)
        task.map(lambda growth: growth.finish(step), growths)
        network.restore(joined(network, [growth.network.snapshot() for growth in growths]))

    def check(self, network: Network, task: Task, rule: Rule) -> None:
        for name in network.outputs:
            output = network[name]
            if output.frozen or not output.is_sum or not output.activation.differentiable:
                raise TrainingError(
                    f"widen needs outputs that are smooth weighted sums and not frozen, unlike {name!r}"
                )
        if self.additive and any(not network[name].activation.is_linear for name in network.hidden):
            raise TrainingError("this network has hidden units, so it cannot be made additive; start from the table")
        if (task.monotone or task.exposure is not None) and network.n_neurons and not task.resumed:
            raise TrainingError("widen keeps to monotone columns and exposures only in a network that it has grown")
        if not isinstance(rule, Evidence):  # which suits every task
            if task.monotone or task.exposure is not None:
                raise TrainingError(f"monotone columns and exposures need the rule {Evidence.name}, not {rule.name}")
            Fixed().outline(network, task, rule)
            rule.check(network, network.outputs, task)

    def stopping(self) -> Stopping:
        return Stopping(min_gain=MIN_GAIN, at_zero_errors=False)

    def _growth(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Growth:
        curves = isinstance(rule, Evidence) if self.curves is None else self.curves
        return Growth(network, task, rule, rng, curves, self.additive)

    def _members(self, network: Network, task: Task, rule: Rule, rng: Generator) -> list[Growth]:
        members = members_of(network, self.members)
        return [
            self._growth(member, task.subset(slice(None)), rule, own_rng)
            for member, own_rng in zip(members, rng.spawn(len(members)), strict=True)
        ]
