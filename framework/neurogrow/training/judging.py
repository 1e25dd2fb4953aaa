"""Choosing among a refiner's proposals, on rows that the networks were not trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from neurogrow.components.refiner import Refiner
from neurogrow.data.task import Task
from neurogrow.errors import TrainingError
from neurogrow.network.budget import BudgetReached
from neurogrow.network.network import Network
from neurogrow.network.neuron import Snapshot

PATIENCE = 4
"""How many proposals in a row may neither win nor come closer before the rest are skipped."""
BRIER_SLACK = 0.002
"""A rise in the Brier score that is too small to count as harm, where the classes are of like size."""
DRIFT = 0.05
"""The fraction by which squared errors on different rows may differ without meaning anything."""
ROUNDING = 1e-9


class Proposer:
    """One refiner at work on one network. Once it has ended, it stands by its last proposal."""

    def __init__(self, refiner: Refiner, network: Network, task: Task, rng: Generator) -> None:
        self.given = network.copy()
        self.networks: list[Snapshot] = [network.snapshot()]
        """The network that it was given, and then each proposal."""
        self.ended = False
        self.reason: str | None = None
        self._budget, self._refiner = network.budget, refiner
        self._proposals = refiner.refine(network, task, rng)
        if not hasattr(self._proposals, "send"):
            raise TrainingError(f"the `refine` of refiner {refiner.name!r} must `yield` each network that it proposes")

    def advance(self) -> Network | None:
        """The next proposal, if there is one that fits the budget. Running out of time is raised."""
        if self.ended:
            return None
        try:
            self._budget.check()
            proposal = next(self._proposals)
            if not isinstance(proposal, Network):
                raise TrainingError(f"refiner {self._refiner.name!r} must yield networks, not {proposal!r}")
            replace(self._budget, deadline=None).check(proposal.n_neurons, proposal.n_parameters)
        except StopIteration as end:
            self.ended, self.reason = True, end.value
        except BudgetReached as reached:
            if reached.limit == "max_seconds":
                raise
            self.ended, self.reason = True, f"its result would not fit in {reached.limit}"
        else:
            self.networks.append(proposal.snapshot())
            return proposal
        return None

    def proposal(self, number: int) -> Snapshot:
        """Its n-th proposal, counted from 1, or its last if it has fewer."""
        while len(self.networks) <= number and not self.ended:
            self.advance()
        return self.networks[min(number, len(self.networks) - 1)]


@dataclass(frozen=True)
class Figures:
    """Means over the folds."""

    error: float
    squared_error: float
    size: float


@dataclass(frozen=True)
class Verdict:
    figures: Sequence[Figures]
    """Of the networks as given, and then of each proposal."""
    winners: Sequence[int]
    """The places in `figures` of the proposals that did no harm and beat those before them."""


def judge(refiner: Refiner, proposers: Sequence[Proposer], judges: Sequence[Task]) -> Verdict:
    """Advance the proposers in lock-step, score the i-th on `judges[i]`, and pick from the pooled scores."""
    weights = [rows.weights.sum() for rows in judges]
    latest = [_measure(proposer.given, rows) for proposer, rows in zip(proposers, judges, strict=True)]

    def advance(number: int) -> bool:
        if (proposal := proposers[number].advance()) is not None:
            latest[number] = _measure(proposal, judges[number])
        return proposal is not None

    def pooled() -> Figures:
        return Figures(*map(float, np.average(latest, axis=0, weights=weights)))

    figures, winners, chosen, idle = [pooled()], [], 0, 0
    while idle < PATIENCE and any(judges[0].map(advance, range(len(proposers)))):
        now = pooled()
        if refiner.goal == "size":
            better = now.size < figures[chosen].size
        else:
            better = not chosen or now.squared_error < figures[chosen].squared_error
        if better and _harmless(now, figures[0], judges[0], refiner.allowed_rise):
            winners.append(chosen := len(figures))
        hopeful = chosen == len(figures) or all(now.squared_error < old.squared_error for old in figures[1:])
        idle = 0 if hopeful else idle + 1
        figures.append(now)
    return Verdict(figures, winners)


def carry_out(refiner: Refiner, verdict: Verdict, final: Proposer, rows: Task) -> tuple[int, Network] | None:
    """The best winner that also works out for the final network, with its place. `rows` are its training rows.

    Those cannot approve a proposal, but they can expose one that went wrong where the folds' did not: it fits
    them worse than it did before, and worse than the folds' fit rows that they had never seen.
    """
    before = _measure(final.given, rows)[1]
    for place in reversed(verdict.winners):
        network = Network.from_snapshot(final.proposal(place), final.given.registry)
        network.remove_unused()
        if len(final.networks) == 1 or (refiner.goal == "size" and _size(network) >= _size(final.given)):
            return None
        bound = max(before, verdict.figures[place].squared_error) * (1 + DRIFT) + _slack(rows)
        if rows.exact or _measure(network, rows)[1] <= bound + ROUNDING**2:
            return place, network
    return None


def _harmless(new: Figures, old: Figures, rows: Task, allowed_rise: float) -> bool:
    """Error rates are coarse, and one of many proposals would pass by luck: so the Brier score is watched too."""
    if rows.exact:
        return new.error <= old.error
    factor = 1 + allowed_rise + ROUNDING
    if rows.has_labels and new.squared_error > old.squared_error * factor + _slack(rows):
        return False
    return new.error <= old.error * factor + ROUNDING**2


def _slack(rows: Task) -> float:
    """With a rare class every Brier score is small, and so is the slack."""
    if not rows.has_labels:
        return 0.0
    shares = np.average(rows.targets, axis=0, weights=rows.weights)
    return BRIER_SLACK * min(1.0, 4 * float(shares @ (1 - shares)))


def _measure(network: Network, rows: Task) -> list[float]:
    squared_error = rows.squared_error(network) if rows.n_outputs else 0.0
    return [rows.error(network), squared_error, _size(network)]


def _size(network: Network) -> int:
    return network.n_neurons + network.n_parameters
