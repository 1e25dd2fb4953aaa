"""Growing several parts of a network side by side: one for each class, an ensemble's members, or all behind a coder."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from neurogrow.components.strategy import Steps
from neurogrow.data.task import Task
from neurogrow.errors import TrainingError
from neurogrow.network.budget import Budget, BudgetReached
from neurogrow.network.network import Network
from neurogrow.network.neuron import Snapshot
from neurogrow.training.run import Run


class Part(NamedTuple):
    """A strategy at work on a network of its own."""

    network: Network
    """Give each part a `prefix`, so that their neurons' names differ."""
    task: Task
    """Its rows, with a cache of their own (`task.subset`)."""
    steps: Steps
    """What `grow` returned for these two."""


def grow_together(
    network: Network,
    parts: Sequence[Part],
    join: Callable[[Sequence[Snapshot]], Snapshot],
    budget_of: Callable[[Network], Budget],
    *,
    stops_at_zero: bool,
) -> Steps:
    """Each step advances the parts that have not ended, and makes `network` the `join` of them all.

    `budget_of` is asked for each part's budget before each step. A part that `stops_at_zero` ends once no row is wrong.
    """
    runs = [Run(*part, stops_at_zero=stops_at_zero) for part in parts]
    on_threads = parts[0].task.map

    def finish(variant: int) -> None:
        on_threads(lambda run: run.attempt(variant), runs)
        _check_budgets(runs)
        network.restore(join([_state(run) for run in runs]))

    while True:
        for run in runs:
            run.network.budget = budget_of(run.network)
        offered = max(on_threads(Run.advance, runs))
        _check_budgets(runs)
        if not offered:
            return next((run.ending.detail for run in runs if run.ending and run.ending.detail), None)
        choice = yield [partial(finish, variant) for variant in range(offered)]
        for run in runs:
            run.keep(choice)


def _check_budgets(runs: Sequence[Run]) -> None:
    for run in runs:
        if run.ending and run.ending.over_budget:
            raise BudgetReached(run.ending.reason)  # type: ignore[arg-type]


def _state(run: Run) -> Snapshot:
    if run.ending is None:
        return run.network.snapshot()
    if run.latest is None:
        raise TrainingError("the strategy ended before it yielded a network")
    return run.latest
