"""The one search: several runs take their steps together, and their scores are pooled. It judges refiners too."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from neurogrow.data.rows import Fold
from neurogrow.data.task import Task
from neurogrow.network.budget import Budget
from neurogrow.network.network import Network
from neurogrow.network.neuron import Snapshot
from neurogrow.results.history import Step
from neurogrow.training.clock import Clock, Ending
from neurogrow.training.run import Run

Score = Callable[[Network, Task], float]
ROUNDING = 1e-9


@dataclass(frozen=True)
class Sizing:
    """What chooses among the steps of growth: the folds, their score, "better" and "enough"."""

    folds: Sequence[Fold]
    """Unless rows are held out, this is one fold that is scored on its training rows."""
    score: Score | None = None
    """Without one nothing is compared, and the last step is the result."""
    min_gain: float = 0.0
    patience: int | None = None
    """Without any, as in an exact fit, only the strategy or a budget ends the search."""

    @property
    def holds_out(self) -> bool:
        return self.folds[0].held_out is not self.folds[0].training

    def better(self, step: Step, best: Step) -> bool:
        if step.score is None or best.score is None:  # there is no score, or it is not finite
            return self.score is None or step.score is not None
        return step.score < best.score - abs(best.score) * (self.min_gain + ROUNDING)

    def enough(self, steps: Sequence[Step], chosen: int) -> Ending | None:
        """Why no later step is worth trying, if none is."""
        if self.patience is None:
            return None
        if self.holds_out and self.folds[0].held_out.task.has_labels and steps[chosen].error == 0:
            return Ending("finished", "no held-out row is wrong")
        waited = len(steps) - 1 - chosen
        return Ending("no_improvement") if waited >= self.patience else None


class Measured(NamedTuple):
    score: float
    """NaN if there is none, and infinite if it is not finite."""
    error: float
    neurons: float
    parameters: float
    patches: float


class Search:
    """`runs[i]` is scored on `validation[i]`. A run that has ended goes on counting with its last step.

    Without a `score`, variants are chosen by their error. The runs' edits are held to the clock's deadline
    once the first step is over, so that there is always a result.
    """

    def __init__(self, runs: Sequence[Run], validation: Sequence[Task], score: Score | None, clock: Clock) -> None:
        self.runs, self.validation = runs, validation
        self.steps: list[Step] = []
        self.choices: list[int] = []
        """The variant that was kept at each step."""
        self.snapshots: list[list[Snapshot]] = []
        """At each step, each run's network."""
        self._score, self._clock = score, clock
        self._latest: dict[int, Measured] = {}

    def step(self, choice: int | None = None) -> bool:
        """Take one step, with the given variant or else the best. Returns whether there was one to take."""
        if self.ending:
            return False
        runs, on_threads = self.runs, self.validation[0].map
        offered = max(on_threads(Run.advance, runs))
        variants = range(offered) if choice is None else [choice]
        tried = on_threads(lambda number: self._try(number, variants), range(len(runs)))
        if self._stopped:
            return False

        measured = np.array(tried)  # (runs, variants, figures)
        weights = [rows.weights.sum() for rows in self.validation]
        scores, errors = np.average(measured[:, :, :2], axis=0, weights=weights).T
        best = int(np.where(np.isnan(scores), errors, scores).argmin())
        for number, run in enumerate(runs):
            run.keep(variants[best])
            self._latest[number] = tried[number][best]
        self.keep_to_deadline()
        neurons, parameters, patches = measured[:, best, 2:].mean(axis=0).tolist()
        score = float(scores[best]) if np.isfinite(scores[best]) else None
        self.snapshots.append([run.latest for run in runs if run.latest])
        self.choices.append(variants[best])
        error = float(errors[best])
        self.steps.append(Step(neurons=neurons, parameters=parameters, patches=patches, error=error, score=score))
        return True

    def keep_to_deadline(self) -> None:
        for run in self.runs:
            run.network.budget = replace(run.network.budget, deadline=self._clock.deadline)

    def networks_at(self, step: int) -> list[Network]:
        """Each run's network as it was then, without its budget or any unused neuron. It ends the search."""
        networks = []
        for run, snapshot in zip(self.runs, self.snapshots[step], strict=True):
            network = run.network  # a large one is not built a second time if the run has ended on it
            if self._clock.interrupted or list(network.neurons.items()) != list(snapshot.neurons.items()):
                network = Network([], network.registry)
            network.budget = Budget()
            network.restore(snapshot)
            network.remove_unused()
            networks.append(network)
        return networks

    @property
    def ending(self) -> Ending | None:
        """Why no step is left, if none is. A budget is named before a strategy's own reason."""
        if self._clock.interrupted:
            return self._clock.ending
        if self._stopped:
            endings = [run.ending for run in self.runs if run.ending]
            return max(endings, key=lambda end: (end.reason == "max_seconds", end.over_budget, end.reason != "exact"))
        return self._clock.ending if self.steps else None

    @property
    def _stopped(self) -> bool:
        ended = [(run.ending, run.latest) for run in self.runs if run.ending]
        cannot_pool = any(latest is None or ending.reason == "max_seconds" for ending, latest in ended)
        return cannot_pool or len(ended) == len(self.runs)

    def _try(self, number: int, variants: Sequence[int]) -> list[Measured]:
        run, rows, measured = self.runs[number], self.validation[number], []
        for variant in variants:
            if not run.attempt(variant):
                return [self._latest[number]] * len(variants) if run.latest else []
            network, error = run.network, rows.error(run.network)
            score = self._score(network, rows) if self._score else None
            size = network.n_neurons, network.n_parameters, network.n_patches
            figure = np.nan if score is None else score if np.isfinite(score) else np.inf
            measured.append(Measured(figure, error, *size))
        return measured
