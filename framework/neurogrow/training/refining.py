"""Growth followed by the spec's refiners.

The grown network has seen all rows, so none of them can judge a change to it. Each refiner is therefore tried
on the folds' networks first, and what did no harm on their held-out rows is then done to the final network.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from numpy.random import Generator

from neurogrow import limits
from neurogrow.components.criterion import Criterion
from neurogrow.components.refiner import Refiner
from neurogrow.components.rule import NoRule
from neurogrow.data.task import Task
from neurogrow.errors import TrainingError
from neurogrow.network.budget import Budget, BudgetReached
from neurogrow.network.network import Network
from neurogrow.network.neuron import Snapshot
from neurogrow.spec.models import Refinement
from neurogrow.spec.recipe import Recipe
from neurogrow.training.judging import Proposer, Verdict, carry_out, judge
from neurogrow.training.loop import Fold, Growth, grow
from neurogrow.training.run import Ending

GROWTH_SHARE = 0.5
"""The part of `max_seconds` that growth may take if refiners follow it."""


@dataclass(frozen=True)
class Refined(Growth):
    """`best` is the network after `refinements`; the rest describes its growth."""

    refinements: Sequence[Refinement] = ()
    refining_folds: int = 0
    """How many sets of held-out rows judged them."""


def grow_and_refine(
    start: Network, task: Task, recipe: Recipe, rng: Generator, validation: Task | None, notes: list[str]
) -> Refined:
    """What the user should be told is added to `notes`. On Ctrl-C the last network that was accepted stands."""
    refinery = _Refinery(start, task, recipe, notes)
    if refinery.lossy and task.seen and not task.exact:
        raise TrainingError(
            f"a saved model has seen its training rows, so they cannot judge what {refinery.lossy[0].name} does "
            "to it; give a separate --validation table"
        )
    growth = refinery.grow(task, rng, GROWTH_SHARE if recipe.refiners else 1, validation)
    refinery.final = growth.best
    if recipe.refiners and growth.ending.reason != "interrupted":
        try:
            refinery.refine(growth, validation, rng)
        except KeyboardInterrupt:
            growth = replace(growth, ending=Ending("interrupted"))
        except BudgetReached:
            notes.append(f"The budget of {recipe.stop.max_seconds:g} seconds ran out before refining had finished.")
    growth = replace(growth, best=refinery.final, trials=())
    return Refined(**vars(growth), refinements=refinery.refinements, refining_folds=refinery.folds)


class _Refinery:
    final: Snapshot

    def __init__(self, start: Network, task: Task, recipe: Recipe, notes: list[str]) -> None:
        self.task, self.recipe, self.notes, stop = task, recipe, notes, recipe.stop
        self.lossy = [refiner for refiner in recipe.refiners if not refiner.lossless]
        self.refinements: list[Refinement] = []
        self.folds = 0
        deadline = None if stop.max_seconds is None else time.monotonic() + stop.max_seconds
        self.budget = Budget(stop.max_neurons or limits.NEURONS, stop.max_parameters or limits.PARAMETERS, deadline)
        coders = (refiner.coder(start.copy(), task) for refiner in recipe.refiners if not start.n_neurons)
        coder = next(filter(None, coders), None)
        self.start, self.coded = coder or start, coder is not None
        self.frozen = {name for name, neuron in start.neurons.items() if neuron.frozen}

    def grow(self, task: Task, rng: Generator, share_of_time: float, validation: Task | None = None) -> Growth:
        recipe, stop = self.recipe, self.recipe.stop
        changes: dict[str, Any] = {"max_seconds": stop.max_seconds and stop.max_seconds * share_of_time}
        most = recipe.criterion.most_parameters(None if isinstance(recipe.rule, NoRule) else recipe.rule.units)
        limited = most is not None and most < self.budget.max_parameters and not task.exact
        if limited:
            changes["max_parameters"] = most
        limit = f"the {recipe.criterion.name} criterion can score at most {most or 0:,} parameters"
        recipe = replace(recipe, stop=stop.model_copy(update=changes))
        try:
            growth = grow(self.start, task, recipe, rng, validation, coded=self.coded)
        except TrainingError as error:
            if limited and "max_parameters" in str(error):
                raise TrainingError(f"{error}: {limit}, so choose another") from None
            raise
        if limited and growth.ending.reason == "max_parameters" and task is self.task:
            self.notes.append(f"Growth ended early because {limit}.")
        return growth

    def refine(self, growth: Growth, validation: Task | None, rng: Generator) -> None:
        task = self.task.consistent() if self.task.exact else self.task
        folds_rng, *rngs = rng.spawn(1 + len(self.recipe.refiners))
        own_judge = validation
        if validation is None and (task.exact or not self.lossy or not task.n_outputs):
            own_judge = task
        if own_judge is not None:  # the final network is its own trial
            folds = [Fold(self.final, task, own_judge)]
        elif not (folds := list(growth.trials) or self._grow_folds(folds_rng)):
            self.notes.append("The network was not refined, since no rows could be held out to judge the result.")
            return
        held_out = own_judge is not task

        for refiner, own_rng in zip(self.recipe.refiners, rngs, strict=True):
            *fold_rngs, final_rng = own_rng.spawn(len(folds) + 1)
            propose = partial(self._proposer, refiner)
            trials = [propose(fold.network, fold.training, r) for fold, r in zip(folds, fold_rngs, strict=True)]
            verdict = judge(refiner, trials, [fold.held_out for fold in folds])
            if not verdict.winners:
                self._decline(refiner, self._failure(refiner, verdict, held_out) or trials[0].reason)
                continue
            final = trials[0] if own_judge is not None else propose(self.final, task, final_rng)
            if (outcome := carry_out(refiner, verdict, final, task)) is None:
                self._decline(refiner, "what worked on the folds did not work on the final network")
                continue
            place, result = outcome
            folds = [replace(fold, network=trial.proposal(place)) for fold, trial in zip(folds, trials, strict=True)]
            error = verdict.figures[place].error if held_out else None
            if error is None and refiner.lossless and growth.search:
                error = growth.search[growth.chosen].error
            self.folds = len(folds) * held_out
            self._accept(refiner, result, error, self._change(verdict, place) if held_out else None)

    def _grow_folds(self, rng: Generator) -> list[Fold]:
        """Growth held nothing out, so do it again without the rows that the default criterion would hold out."""
        registry = self.recipe.registry
        criterion: Criterion = registry.all(Criterion)[registry.defaults("criterion")[0]]()
        pairs, folds = criterion.split(self.task, rng), []
        for (training, held_out), own_rng in zip(pairs, rng.spawn(len(pairs)), strict=True):
            self.budget.check()
            growth = self.grow(training, own_rng, (1 - GROWTH_SHARE) / 2 / len(pairs))
            if growth.ending.reason == "interrupted":
                raise KeyboardInterrupt
            folds.append(Fold(growth.best, training, held_out))
        return folds

    def _network(self, snapshot: Snapshot) -> Network:
        network = Network.from_snapshot(snapshot, self.recipe.registry)
        network.remove_unused()
        return network

    def _proposer(self, refiner: Refiner, snapshot: Snapshot, task: Task, rng: Generator) -> Proposer:
        """What a strategy froze for the sake of growth is free again. What the user froze is not."""
        network = self._network(snapshot)
        thawed = {name: n for name, n in network.neurons.items() if n.frozen and name not in self.frozen}
        network.edit({name: replace(neuron, frozen=False) for name, neuron in thawed.items()})
        network.budget = self.budget
        return Proposer(refiner, network, task, rng)

    def _accept(self, refiner: Refiner, after: Network, error: float | None, change: str | None) -> None:
        before = self._network(self.final)
        parts = [f"Refining with {refiner.name} {refiner.account(before, after)}"]
        if after.n_parameters != before.n_parameters:
            parts.append(f"parameters went from {before.n_parameters:,} to {after.n_parameters:,}")
        if change and not refiner.lossless:
            parts.append(f"the held-out {change}")
        record = Refinement(
            name=refiner.name, neurons=after.n_neurons, parameters=after.n_parameters, held_out_error=error
        )
        self.final, self.refinements = after.snapshot(), [*self.refinements, record]
        self.notes.append("; ".join(parts) + ".")

    def _decline(self, refiner: Refiner, reason: str | None) -> None:
        self.notes.append(f"Refining with {refiner.name} changed nothing: {reason or 'it found nothing to change'}.")

    def _failure(self, refiner: Refiner, verdict: Verdict, held_out: bool) -> str | None:
        """Why no proposal won, if there was any."""
        errors = [figures.error for figures in verdict.figures]
        if len(errors) == 1:
            return None
        which = "smaller network" if refiner.goal == "size" else "network"
        failure = f"it found no {which} that does as well on the {'held-out' if held_out else 'training'} rows"
        best = errors.index(min(errors[1:]), 1)
        return failure + (f" (at best, the {self._change(verdict, best)})" if errors[best] > errors[0] else "")

    def _change(self, verdict: Verdict, number: int) -> str:
        old, new = verdict.figures[0].error, verdict.figures[number].error
        if self.task.has_labels:
            return f"error went from {old:.1%} to {new:.1%}"
        return f"squared error changed by {new / old - 1 if old else 0:+.1%}"
