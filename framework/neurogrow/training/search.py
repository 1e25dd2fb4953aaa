"""Advancing several runs in lock-step, pooling their scores, and keeping track of the best step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from neurogrow.data.task import Task
from neurogrow.network.network import Network
from neurogrow.network.neuron import Snapshot
from neurogrow.spec.models import Step
from neurogrow.training.run import Ending, Run

Score = Callable[[Network, Task], float]


@dataclass
class Search:
    """`runs[i]` is scored on `judges[i]`. A run that has ended goes on counting with its last step."""

    runs: Sequence[Run]
    judges: Sequence[Task]
    score: Score | None
    """None means that the newest step is the best."""
    held_out: bool = False
    """Whether the judges are rows that the runs have not seen."""
    min_gain: float = 0.0
    patience: int | None = None
    first_patience: int = 0
    deadline: float | None = None
    steps: list[Step] = field(default_factory=list)
    choices: list[int] = field(default_factory=list)
    networks: list[list[Snapshot]] = field(default_factory=list)
    """At each step, each run's network."""
    best: int = 0
    _figures: dict[int, list[float]] = field(default_factory=dict)

    def step(self, choice: int | None = None) -> bool:
        """Take one step, with the given variant or else the best. Returns whether there was one to take."""
        runs, each = self.runs, self.judges[0].map
        offered = max(each(Run.advance, runs))
        variants = range(offered) if choice is None else [choice]
        tried = each(lambda number: [self._try(number, variant) for variant in variants], range(len(runs)))
        if all(run.ending for run in runs) or any(run.ending and run.latest is None for run in runs):
            return False
        figures = np.array(
            [[self._figures[n]] * len(variants) if run.ending else tried[n] for n, run in enumerate(runs)]
        )
        pooled = np.average(figures, axis=0, weights=[judge.weights.sum() for judge in self.judges])
        place = int(pooled[:, 0].argmin())
        for number, run in enumerate(runs):
            run.keep(variants[place])
            self._figures[number] = list(figures[number, place])
        self.start_clock()
        self._record(
            variants[place],
            float(pooled[place, 0]),
            float(pooled[place, 1]),
            figures[:, place, 2:].mean(axis=0),
        )
        return True

    def start_clock(self) -> None:
        """Hold the runs to the deadline. Unasked, that starts after the first step, so that there is a result."""
        for run in self.runs:
            run.network.budget = replace(run.network.budget, deadline=self.deadline)

    @property
    def snapshots(self) -> list[Snapshot]:
        """The first run's network at each step."""
        return [networks[0] for networks in self.networks]

    @property
    def ending(self) -> Ending | None:
        """Why the search is over, if it is."""
        endings = [run.ending for run in self.runs if run.ending]
        unborn = any(run.ending and run.latest is None for run in self.runs)
        if len(endings) == len(self.runs) or unborn or any(end.reason == "max_seconds" for end in endings):
            return max(endings, key=lambda end: (end.reason == "max_seconds", end.over_budget, end.reason != "exact"))
        if self.patience is None or not self.steps:
            return None
        if self.held_out and self.judges[0].has_labels and self.steps[self.best].error == 0:
            return Ending("finished", "no held-out row is wrong")
        if len(self.steps) - 1 - self.best >= max(self.patience, 0 if self.best else self.first_patience):
            return Ending("no_improvement")
        return None

    def _try(self, number: int, variant: int) -> list[float]:
        run, judge = self.runs[number], self.judges[number]
        if not run.attempt(variant):
            return []
        network, error = run.network, judge.error(run.network)
        score = self.score(network, judge) if self.score else error
        return [score if np.isfinite(score) else np.inf, error, network.n_neurons, network.n_parameters]

    def _record(self, choice: int, score: float, error: float, size: Sequence[float]) -> None:
        leader = self.steps[self.best].score if self.steps else None
        shown = score if self.score and np.isfinite(score) else None
        step = Step(neurons=float(size[0]), parameters=float(size[1]), error=error, score=shown)
        self.networks.append([run.latest for run in self.runs if run.latest])
        self.choices.append(choice)
        self.steps.append(step)
        if not self.score or score < (np.inf if leader is None else leader - abs(leader) * (self.min_gain + 1e-9)):
            self.best = len(self.steps) - 1
