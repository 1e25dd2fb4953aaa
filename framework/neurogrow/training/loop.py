"""The one growth loop: search for the best size, then finish on all rows."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from numpy.random import Generator

from neurogrow import limits
from neurogrow.components.hooks import Progress
from neurogrow.components.registry import Registry
from neurogrow.components.strategy import Steps
from neurogrow.data.task import Task
from neurogrow.errors import TrainingError
from neurogrow.network.budget import Budget
from neurogrow.network.network import Network
from neurogrow.network.neuron import Snapshot
from neurogrow.spec.models import Step
from neurogrow.spec.recipe import Recipe
from neurogrow.training.coding import grow_behind_coder
from neurogrow.training.per_class import grow_per_class
from neurogrow.training.run import Ending, Run
from neurogrow.training.search import Search

EXACT_NEURONS = 5000
"""The default budget of an exact fit, where the strategy's own is smaller."""
FINISHING_SHARE = 0.25
"""The part of `max_seconds` that is kept for training a fold's network on all rows."""


@dataclass(frozen=True)
class Fold:
    network: Snapshot
    training: Task
    held_out: Task


@dataclass(frozen=True)
class Growth:
    best: Snapshot
    ending: Ending
    budget: Budget
    chosen: int
    steps: Sequence[Step]
    """The run on all training rows, with a snapshot for each step."""
    snapshots: Sequence[Snapshot]
    search: Sequence[Step] = ()
    folds: int = 0
    share_seen: float = 1.0
    """The share of the rows that `best` was trained on: below 1 only if growth was cut short."""
    trials: Sequence[Fold] = ()
    """Each fold's network at the chosen step; kept only if the recipe has refiners."""
    last: Network | None = None
    """The network of the run on all training rows, wherever that ended."""

    def as_network(self, registry: Registry) -> Network:
        """`best`, without building a large graph a second time if the run ended on it."""
        last, best = self.last, self.best
        if last is None or list(last.neurons.items()) != list(best.neurons.items()):
            return Network.from_snapshot(best, registry)
        last.budget = Budget()
        last.restore(best)
        return last


def grow(
    start: Network, task: Task, recipe: Recipe, rng: Generator, validation: Task | None = None, *, coded: bool = False
) -> Growth:
    """Grow a copy of `start`. On Ctrl-C this returns the best network so far, if there is one.

    If `coded`, the strategy sees the outputs of `start` in place of the inputs.
    """
    return _Loop(start, task, recipe, rng, coded).grow(validation)


class _Loop:
    def __init__(self, start: Network, task: Task, recipe: Recipe, rng: Generator, coded: bool) -> None:
        self.start, self.task, self.recipe, self.rng, self.coded = start, task, recipe, rng, coded
        self.strategy, self.stop = recipe.strategy, recipe.stop
        self.per_class = self.strategy.two_class and task.has_labels and task.n_outputs > 1
        self.resumes = self.strategy.finishes_by_resuming and not (coded or self.per_class)
        self.began = time.monotonic()
        usual = start.n_neurons + self.strategy.max_neurons * (task.n_outputs if self.per_class else 1)
        self.budget = Budget(
            self.stop.max_neurons or min(max(usual, 2 * task.n_outputs, EXACT_NEURONS * task.exact), limits.NEURONS),
            self.stop.max_parameters or limits.PARAMETERS,
        )

    def grow(self, validation: Task | None) -> Growth:
        task, criterion = self.task, self.recipe.criterion
        split_rng, search_rng, final_rng = self.rng.spawn(3)
        asked = self.strategy.holds_out or self.stop.criterion is not None or validation is not None
        judged = asked and task.n_outputs > 0 and not (task.exact or task.seen)
        folds = criterion.split(task, split_rng) if judged and validation is None else []
        if folds:
            runs = [self._run(rows, rng) for (rows, _), rng in zip(folds, search_rng.spawn(len(folds)), strict=True)]
            judges = [held_out for _, held_out in folds]
        else:
            runs, judges = [self._run(task, final_rng)], [task if validation is None else validation]
        finishing = FINISHING_SHARE if self.resumes else 1 / (len(folds) + 1)
        search = Search(runs, judges, None, deadline=self._deadline(1 - finishing if folds else 1))
        if task.exact:
            search.score = lambda network, rows: rows.error(network)
        elif judged:
            search.score, search.min_gain = criterion.score, self.strategy.min_gain
            search.patience = self.stop.patience or self.strategy.patience
            search.first_patience = self.stop.patience or self.strategy.first_patience
        if self.strategy.interruptible:
            search.start_clock()
        search.held_out = bool(folds) or (judged and validation is not None)
        ending = self._drive(search, "search" if folds else "final")
        growth = Growth(search.snapshots[search.best], ending, self.budget, search.best, search.steps, search.snapshots)
        if search.held_out:
            growth = replace(growth, search=search.steps, folds=len(judges), steps=(), snapshots=())
        if not folds:
            return replace(growth, last=runs[0].network)
        growth = replace(growth, share_seen=float(folds[0][0].weights.sum() / task.weights.sum()))
        if self.recipe.refiners:
            pairs = zip(search.networks[search.best], folds, strict=True)
            growth = replace(growth, trials=[Fold(network, *rows) for network, rows in pairs])
        del folds, runs, judges
        search.runs = search.judges = ()  # frees the folds' rows and caches
        if ending.reason == "interrupted":
            return growth
        try:
            if self.resumes:
                return self._resume(growth, search.networks[: search.best + 1], final_rng)
            return self._finish(growth, self._run(task, final_rng), search.choices[: search.best + 1])
        except KeyboardInterrupt:
            return replace(growth, ending=Ending("interrupted"))

    def _resume(self, found: Growth, networks: Sequence[Sequence[Snapshot]], rng: Generator) -> Growth:
        """Go on from the fold whose network does best on all rows. `networks` are the folds' at each step."""
        restored = partial(Network.from_snapshot, registry=self.recipe.registry)
        rivals = [restored(snapshot) for snapshot in networks[-1]]
        fold = int(np.argmin([self.task.squared_error(rival) for rival in rivals])) if len(rivals) > 1 else 0
        growth = self._finish(found, self._run(self.task, rng, rivals[fold]), [0])
        if not growth.steps:
            return growth
        earlier = [snapshots[fold] for snapshots in networks[:-1]]
        steps = [
            Step(neurons=network.n_neurons, parameters=network.n_parameters, error=self.task.error(network))
            for network in map(restored, earlier)
        ]
        return replace(growth, steps=[*steps, *growth.steps], snapshots=[*earlier, *growth.snapshots])

    def _finish(self, found: Growth, run: Run, choices: Sequence[int]) -> Growth:
        """Take these steps on all rows. If the time runs out first, a fold's network stands."""
        final = Search([run], [self.task], None, deadline=self._deadline(1))
        final.start_clock()
        self._advance(final, "final", choices)
        ending = final.ending
        if ending and ending.reason == "max_seconds":
            return replace(found, ending=ending)
        self._require_a_step(final)
        found = replace(found, best=final.snapshots[-1], last=run.network, share_seen=1.0)
        return replace(found, steps=final.steps, snapshots=final.snapshots)

    def _drive(self, search: Search, phase: Literal["search", "final"]) -> Ending:
        try:
            self._advance(search, phase)
        except KeyboardInterrupt:
            if not search.steps:
                raise
            return Ending("interrupted")
        self._require_a_step(search)
        assert search.ending is not None
        return search.ending

    def _advance(self, search: Search, phase: Literal["search", "final"], choices: Sequence[int] | None = None) -> None:
        while search.ending is None and (choices is None or len(search.steps) < len(choices)):
            if search.step(None if choices is None else choices[len(search.steps)]):
                step = search.steps[-1]
                progress = Progress(
                    phase, len(search.steps), step.neurons, self.budget.max_neurons, step.error, search.held_out
                )
                self.recipe.registry.notify(progress)

    def _run(self, task: Task, rng: Generator, start: Network | None = None) -> Run:
        strategy, begin = self.strategy, partial(self._begin, rng=rng)
        if task.has_labels and (strategy.two_class or task.exact):
            task = task.consistent()
        network = self.start.copy() if start is None else start
        network.budget = self.budget
        steps = grow_behind_coder(begin, network, task) if self.coded else begin(network, task)
        return Run(network, task, steps, stops_at_zero=task.exact or strategy.stops_at_zero_errors)

    def _begin(self, network: Network, task: Task, rng: Generator) -> Steps:
        strategy, rule = self.strategy, self.recipe.rule
        if self.per_class:
            steps = grow_per_class(strategy, network, task, rule, rng)
        else:
            steps = strategy.grow(network, task, rule, rng)
        if not hasattr(steps, "send"):
            raise TrainingError(
                f"the `grow` of strategy {strategy.name!r} must `yield` each time the network is usable"
            )
        return steps

    def _deadline(self, share: float) -> float | None:
        return None if self.stop.max_seconds is None else self.began + share * self.stop.max_seconds

    def _require_a_step(self, search: Search) -> None:
        if search.steps:
            return
        ending, name = search.ending, self.strategy.name
        if ending and ending.over_budget:
            limit = f"{ending.reason} = {getattr(self.budget, ending.reason, self.stop.max_seconds)}"
            raise TrainingError(f"the smallest network that {name} can make for this task does not fit in {limit}")
        raise TrainingError(
            f"{name} ended before it yielded a network" + (f": {ending.detail}" if ending and ending.detail else "")
        )
