"""A refiner's proposals as the steps of a search, and which of them do no harm."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from neurogrow import limits
from neurogrow.components.refiner import Proposals, Refiner
from neurogrow.data.task import Task
from neurogrow.errors import TrainingError
from neurogrow.network.budget import Budget, BudgetReached
from neurogrow.network.network import Network
from neurogrow.results.history import Step
from neurogrow.training.clock import OUT_OF_TIME, Clock
from neurogrow.training.result import Trial
from neurogrow.training.run import Run
from neurogrow.training.search import Search
from neurogrow.training.setup import Setup
from neurogrow.training.starting import with_bytes

PATIENCE = 4
"""How many proposals in a row may neither win nor come closer before the rest are skipped."""
BRIER_SLACK = 0.002
"""A rise in the Brier score that is too small to count as harm, where the classes are of like size."""
DRIFT = 0.05
"""The fraction by which squared errors on different rows may differ without meaning anything."""
ROUNDING = 1e-9


class RefinerRun(Run):
    """Its first step is the network as given, and each later one a proposal."""

    def accept(self, offered: Any) -> None:
        self.network = offered
        super().accept(None)


def search_proposals(setup: Setup, refiner: Refiner, trials: Sequence[Trial], rng: Generator, clock: Clock) -> Search:
    """The refiner at work on each network, scored by the squared error on that network's held-out rows."""
    stop, declared = setup.recipe.stop, setup.checked.network
    budget = Budget(stop.max_neurons or limits.NEURONS, stop.max_parameters or limits.PARAMETERS, clock.deadline)
    stays_frozen = {name for name, neuron in declared.neurons.items() if neuron.frozen} if declared else set()
    runs, validation = [], []
    for trial, own_rng in zip(trials, rng.spawn(len(trials)), strict=True):
        network, task = trial.network.copy(), setup.task(trial.fold.training)
        task = task.consistent() if task.exact else task
        thawed = [name for name, neuron in network.neurons.items() if neuron.frozen and name not in stays_frozen]
        network.edit({name: replace(network[name], frozen=False) for name in thawed})
        network.budget = with_bytes(budget, setup, trial.fold.training.encoding)
        runs.append(RefinerRun(network, task, _proposals(refiner, network, task, own_rng), stops_at_zero=False))
        validation.append(task if task.exact else setup.task(trial.fold.held_out))
    return Search(runs, validation, _squared_error, clock)


def find_winners(refiner: Refiner, search: Search) -> list[int]:
    """Run the search. Returns the steps that did no harm and beat the winners before them."""
    winners: list[int] = []
    steps, waited = search.steps, 0
    _step(search)
    while waited < PATIENCE and _step(search):
        given, *earlier, step = steps
        best = steps[winners[-1]] if winners else given
        better = _size(step) < _size(best) if refiner.goal == "size" else not winners or _loss(step) < _loss(best)
        won = better and _harmless(step, given, search.validation[0], refiner.error_tolerance)
        if won:
            winners.append(len(steps) - 1)
        came_closer = all(_loss(step) < _loss(other) for other in earlier)
        waited = 0 if won or came_closer else waited + 1
    return winners


def carry_out(refiner: Refiner, trials: Search, winners: Sequence[int], final: Search) -> int | None:
    """The best winner that also works out for the final network.

    Its training rows cannot approve a proposal, but they can expose one that went wrong where the folds' did not:
    it fits them worse than it did before, and worse than the folds' fit rows that they had never seen.
    """
    while len(final.steps) <= winners[-1] and _step(final):
        pass
    given, rows = final.steps[0], final.validation[0]
    for place in reversed(winners):
        step = final.steps[min(place, len(final.steps) - 1)]
        if step is given or (refiner.goal == "size" and _size(step) >= _size(given)):
            return None
        bound = max(_loss(given), _loss(trials.steps[place])) * (1 + DRIFT) + _slack(rows)
        if rows.exact or _loss(step) <= bound + ROUNDING**2:
            return place
    return None


def _proposals(refiner: Refiner, network: Network, task: Task, rng: Generator) -> Any:
    budget = network.budget
    yield network
    proposals: Proposals = refiner.refine(network, task, rng)
    if not hasattr(proposals, "send"):
        raise TrainingError(f"the `refine` of refiner {refiner.name!r} must `yield` each network that it proposes")
    try:
        while True:
            if not isinstance(proposal := next(proposals), Network):
                raise TrainingError(f"refiner {refiner.name!r} must yield networks, not {proposal!r}")
            budget.check(proposal.n_neurons, proposal.n_parameters)
            yield proposal
    except StopIteration as end:
        return end.value
    except BudgetReached as reached:
        if reached.limit == "max_seconds":
            raise
        return f"its result would not fit in {reached.limit}"


def _step(search: Search) -> bool:
    """Running out of time is raised, since a refiner that was not judged in full must not be applied."""
    taken = search.step()
    if not taken and search.ending == OUT_OF_TIME:
        raise BudgetReached("max_seconds")
    return taken


def _harmless(new: Step, old: Step, rows: Task, error_tolerance: float) -> bool:
    """Error rates are coarse, and one of many proposals would pass by luck: so the Brier score is watched too."""
    if rows.exact:
        return new.error <= old.error
    factor = 1 + error_tolerance + ROUNDING
    if rows.has_labels and _loss(new) > _loss(old) * factor + _slack(rows):
        return False
    return new.error <= old.error * factor + ROUNDING**2


def _slack(rows: Task) -> float:
    """With a rare class every Brier score is small, and so is the slack."""
    if not rows.has_labels:
        return 0.0
    base_rates = np.average(rows.targets, axis=0, weights=rows.weights)
    return BRIER_SLACK * min(1.0, 4 * float(base_rates @ (1 - base_rates)))


def _squared_error(network: Network, rows: Task) -> float:
    return rows.squared_error(network) if rows.n_outputs else 0.0


def _loss(step: Step) -> float:
    return math.inf if step.score is None else step.score


def _size(step: Step) -> float:
    return step.neurons + step.parameters
