"""The one search: runs of a strategy or a refiner take their steps together, and their scores are pooled."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from neurogrow.components.strategy import Steps, Variants
from neurogrow.data.rows import Fold
from neurogrow.data.task import Task
from neurogrow.errors import TrainingError
from neurogrow.network.budget import Budget, BudgetReached
from neurogrow.network.network import Network
from neurogrow.network.neuron import Snapshot
from neurogrow.results.history import Step, StopReason
from neurogrow.training.recording import Journal

Score = Callable[[Network, Task], float]
ROUNDING = 1e-9


@dataclass(frozen=True)
class Ending:
    reason: StopReason
    detail: str | None = None
    """The strategy's own words."""

    @property
    def over_budget(self) -> bool:
        return self.reason in ("max_neurons", "max_parameters", "max_bytes", "max_seconds")


INTERRUPTED, OUT_OF_TIME = Ending("interrupted"), Ending("max_seconds")


def share(deadline: float | None, fraction: float) -> float | None:
    """The deadline of a stage that may take this fraction of the time that is left."""
    if deadline is None:
        return None
    now = time.monotonic()
    return now + fraction * (deadline - now)


class Run:
    """One strategy at work on one set of rows.

    A step is `advance`, then `attempt` for one or more variants, then `keep` for one of those. A plain yield counts as
    one variant. Once the run has an `ending`, these calls do nothing.
    """

    def __init__(
        self,
        network: Network,
        task: Task,
        steps: Steps,
        *,
        stops_at_zero: bool,
        max_error: float | None = None,
        journal: Journal | None = None,
    ) -> None:
        self.network, self.task, self._journal = network, task, journal
        self.latest: Snapshot | None = None
        """The last complete step."""
        self.ending: Ending | None = None
        self._steps, self._stops_at_zero = steps, stops_at_zero and task.has_labels
        self._max_error = max_error if task.n_outputs else None
        self._variants: Variants = ()
        self._choice = 0
        self._start: Snapshot | None = None
        self._attempts: dict[int, Snapshot] = {}

    def advance(self) -> int:
        """Let the strategy work up to its next yield. Returns how many variants it offers."""
        if self.ending:
            return 0
        try:
            # A strategy that hands over with `yield from` to a plain iterator could not take `send`.
            offered = self._steps.send(self._choice) if self._variants else next(self._steps)
        except StopIteration as end:
            self.ending = Ending("finished", end.value)
        except BudgetReached as reached:
            self.ending = Ending(reached.limit)
        else:
            if offered is not None and not (isinstance(offered, list | tuple) and all(map(callable, offered))):
                raise TrainingError(f"a strategy yields nothing, or a list of functions; not {offered!r}")
            self._variants, self._attempts = offered or (), {}
            self._start = self.network.snapshot() if len(self._variants) > 1 else None
            return len(self._variants) or 1
        if self._journal:
            self._journal.publish()  # of a step that was not finished
        return 0

    def attempt(self, variant: int) -> bool:
        """Bring the network to one variant of the step. Returns whether that could be done."""
        if self.ending:
            return False
        if self._journal:
            self._journal.variant = variant
        try:
            if self._attempts and self._start:
                self._restore(self._start)
            if self._variants:
                self._variants[min(variant, len(self._variants) - 1)]()
        except BudgetReached as reached:
            self.ending = Ending(reached.limit)
            return False
        if not self.network.outputs:
            raise TrainingError("the strategy yielded a network with no outputs; call `set_outputs` first")
        snapshot = self.network.snapshot()
        if not self.network.budget.holds_bytes(snapshot):
            self.ending = Ending("max_bytes")
            return False
        self._attempts[variant] = snapshot
        return True

    def keep(self, variant: int) -> None:
        if self.ending:
            return
        self.latest, self._choice = self._attempts[variant], min(variant, max(len(self._variants), 1) - 1)
        if len(self._attempts) > 1:
            self._restore(self.latest)
        if self._journal:
            self._journal.end_step(variant, self.network, self.task)
        if self._stops_at_zero and not self.task.wrong(self.network).any():
            self.ending = Ending("exact")
        elif self._max_error is not None and self.task.error(self.network) <= self._max_error:
            self.ending = Ending("max_error")

    def close(self) -> None:
        """Ask for no more steps. A strategy that put off a Ctrl-C to yield what it had raises it now."""
        self._steps.close()

    def _restore(self, snapshot: Snapshot) -> None:
        """Going back is always allowed, even when the time is up."""
        with self.network.untimed():
            self.network.restore(snapshot)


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
    choices: Sequence[int] = ()
    """The variant to keep at each step, if those of an earlier search are to be taken again."""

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
            return Ending("finished") if len(steps) == len(self.choices) else None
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

    Without a `score`, variants are chosen by their error. The runs' edits are held to the deadline
    once the first step is over, so that there is always a result.
    """

    def __init__(
        self, runs: Sequence[Run], validation: Sequence[Task], score: Score | None, deadline: float | None
    ) -> None:
        self.runs, self.validation = runs, validation
        self.steps: list[Step] = []
        self.choices: list[int] = []
        """The variant that was kept at each step."""
        self.snapshots: list[list[Snapshot]] = []
        """At each step, each run's network."""
        self._score, self._deadline = score, deadline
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
            run.network.budget = replace(run.network.budget, deadline=self._deadline)

    def networks_at(self, step: int, interrupted: bool = False) -> list[Network]:
        """Each run's network as it was then, without its budget or any unused neuron. It ends the search.

        If that was `interrupted`, threads may still be at work on the runs' own networks.
        """
        networks = []
        for run, snapshot in zip(self.runs, self.snapshots[step], strict=True):
            network = run.network  # a large one is not built a second time if the run has ended on it
            if interrupted or list(network.neurons.items()) != list(snapshot.neurons.items()):
                network = Network([], network.registry)
            network.budget = Budget()
            network.restore(snapshot)
            network.remove_unused()
            networks.append(network)
        return networks

    @property
    def ending(self) -> Ending | None:
        """Why no step is left, if none is. A budget is named before a strategy's own reason."""
        if self._stopped:
            endings = [run.ending for run in self.runs if run.ending]
            return max(endings, key=lambda end: (end == OUT_OF_TIME, end.over_budget, end.reason != "exact"))
        return OUT_OF_TIME if self.steps and self.runs[0].network.budget.out_of_time else None

    @property
    def _stopped(self) -> bool:
        ended = [run for run in self.runs if run.ending]
        cannot_pool = any(run.latest is None or run.ending == OUT_OF_TIME for run in ended)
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
