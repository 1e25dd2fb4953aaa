"""Growing: search the folds for the best size, then finish on all rows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from neurogrow import limits
from neurogrow.components.hooks import Progress
from neurogrow.data.rows import Fold, Rows
from neurogrow.model.model import Model
from neurogrow.network.budget import Budget, BudgetReached
from neurogrow.network.network import Network
from neurogrow.network.neuron import Snapshot
from neurogrow.notes import Note
from neurogrow.results.history import Refinement, Step
from neurogrow.training.recording import LearningCurve
from neurogrow.training.search import INTERRUPTED, Ending, Search, Sizing, share
from neurogrow.training.setup import Setup
from neurogrow.training.starting import NoStep, monitored_rule, start_run

SHRINKING = 0.7
"""The factor on the budget of parameters each time that a first step takes too many bytes."""
MEASURED_ROWS = 100_000
"""The final network's training error, step by step, is measured on at most this many rows."""


class Trial(NamedTuple):
    """A network, with the rows that trained it and those that judge it."""

    network: Network
    fold: Fold

    @property
    def model(self) -> Model:
        return Model(self.network, self.fold.training.encoding)


@dataclass
class Fit:
    """A fit as far as it has come. `choose_size` makes one, and each later stage improves it or leaves it as it is."""

    setup: Setup
    final: Trial
    """The best network so far."""
    trials: Sequence[Trial]
    """Its stand-ins, which have rows that they never saw; empty if none were held out."""
    steps: Sequence[Step]
    """Those among which the size was chosen."""
    snapshots: Sequence[Snapshot]
    """The first fold's network at each of them."""
    choices: Sequence[int]
    """The variant that was kept at each step, up to the chosen one."""
    ending: Ending
    budget: Budget
    replay: Sequence[tuple[Step, Snapshot]]
    """The final network's own steps, if they were measured on its training rows."""
    learning_curve: list[list[float]]
    notes: list[Note]
    """All that the user should be told, from the setup's notes on."""
    refinements: list[Refinement] = field(default_factory=list)
    model: Model = field(init=False)
    """What `assemble` makes of all this."""

    @property
    def chosen(self) -> int:
        return len(self.choices) - 1

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Ctrl-C, which the command makes of SIGTERM too, ends the block, and what the fit has so far stands."""
        try:
            yield
        except KeyboardInterrupt:
            self.ending = INTERRUPTED

    def see_through(self, stage: Callable[["Fit"], None]) -> None:
        """Run a short stage without which there is no right model, and run it again if Ctrl-C cuts it short."""
        with self.interruptible():
            return stage(self)
        return stage(self)


def choose_size(setup: Setup, deadline: float | None) -> Fit:
    """Grow on the folds, and keep the best step. On Ctrl-C, or when the time runs out, the best so far stands."""
    folds = setup.sizing.folds
    if setup.searches_on_folds:
        deadline = share(deadline, len(folds) / (len(folds) + 1))  # the rest is for `refit`
    return _grow(setup, deadline) if setup.recipe.stop.max_bytes is None else _grow_within_bytes(setup, deadline)


def refit(fit: Fit, deadline: float | None) -> None:
    """Bring in all rows. If that is cut short, or is not needed, what was found stands."""
    if fit.final.fold.training is fit.setup.rows:
        return
    try:
        if fit.setup.recipe.strategy.finishes:
            _finish(fit, deadline)
        else:
            again = repeat(fit, fit.setup.rows, deadline)
            fit.final, fit.replay, fit.learning_curve = again.final, again.replay, again.learning_curve
    except NoStep as failure:
        fit.ending = failure.ending
    except BudgetReached as reached:
        fit.ending = Ending(reached.limit)


def repeat(fit: Fit, rows: Rows, deadline: float | None) -> Fit:
    """Take the chosen steps on other rows. If they are cut short, it raises `NoStep`."""
    again = _grow(replace(fit.setup, sizing=Sizing([Fold(rows, rows)], choices=fit.choices)), deadline)
    if again.ending == INTERRUPTED:
        raise KeyboardInterrupt
    if again.chosen < fit.chosen and again.ending.reason in ("max_seconds", "max_bytes"):
        raise NoStep(fit.setup, again.ending, again.budget)
    return again


def _finish(fit: Fit, deadline: float | None) -> None:
    """The strategy's own `finish` on all rows, from the chosen network."""
    setup, rows, network = fit.setup, fit.setup.rows, fit.final.network.copy()
    task, rule = setup.task(rows), monitored_rule(setup, rows, deadline, None)
    network.budget = replace(fit.budget, deadline=deadline)
    setup.recipe.strategy.finish(network, task, rule, setup.generator("final"), fit.chosen)
    if not network.budget.holds_bytes(network.snapshot()):
        raise BudgetReached("max_bytes")
    network.budget, sample = Budget(), task.thinned(MEASURED_ROWS)
    earlier = [Network.from_snapshot(each, network.registry) for each in fit.snapshots[: fit.chosen]]
    fit.replay = [
        (Step(neurons=each.n_neurons, parameters=each.n_parameters, error=sample.error(each)), each.snapshot())
        for each in (*earlier, network)
    ]
    fit.final = Trial(network, Fold(rows, rows))


def _grow_within_bytes(setup: Setup, deadline: float | None) -> Fit:
    """Strategies size themselves by parameters, and each takes a byte or more. Fewer are allowed until a step fits."""
    stop, too_large = setup.recipe.stop, Ending("max_bytes")
    assert stop.max_bytes is not None
    parameters = min(stop.max_bytes, stop.max_parameters or limits.PARAMETERS)
    while parameters:
        implied = Ending("max_parameters") if parameters != stop.max_parameters else None
        recipe = replace(setup.recipe, stop=stop.model_copy(update={"max_parameters": parameters}))
        try:
            fit = _grow(replace(setup, recipe=recipe), deadline)
            return replace(fit, ending=too_large) if fit.ending == implied else fit
        except NoStep as failure:
            if failure.ending not in (too_large, implied):
                raise
            parameters = int(parameters * SHRINKING) if failure.ending == too_large else 0
    raise NoStep(setup, too_large, Budget(max_bytes=stop.max_bytes))


def _grow(setup: Setup, deadline: float | None) -> Fit:
    """Grow on each fold, until the sizing has had enough."""
    sizing, curve = setup.sizing, LearningCurve()
    search = _start(setup, deadline, curve)
    chosen, ending, choices = 0, None, iter(sizing.choices)
    try:
        while ending is None and search.step(next(choices, None)):
            _report(setup, search)
            if sizing.better(search.steps[-1], search.steps[chosen]):
                chosen = len(search.steps) - 1
            ending = search.ending or sizing.enough(search.steps, chosen)
        for run in search.runs:
            run.close()
    except KeyboardInterrupt:
        if not search.steps:
            raise
        ending = INTERRUPTED
    ending, budget = ending or search.ending, search.runs[0].network.budget
    assert ending is not None
    if not search.steps:
        raise NoStep(setup, ending, budget)
    trials = list(map(Trial, search.networks_at(chosen, ending == INTERRUPTED), sizing.folds))
    snapshots = [of_folds[0] for of_folds in search.snapshots]
    return Fit(
        setup,
        final=trials[0],
        trials=trials if sizing.holds_out else [],
        steps=search.steps,
        choices=search.choices[: chosen + 1],
        ending=ending,
        budget=budget,
        snapshots=snapshots,
        replay=[] if sizing.holds_out else list(zip(search.steps, snapshots, strict=False)),
        learning_curve=curve.points(),
        notes=list(setup.notes),
    )


def _start(setup: Setup, deadline: float | None, curve: LearningCurve) -> Search:
    folds, repeats = setup.sizing.folds, bool(setup.sizing.choices)
    runs = [
        start_run(setup, fold.training, rng, deadline, curve if fold is folds[0] else None)
        for fold, rng in zip(folds, setup.generator("final" if repeats else "search").spawn(len(folds)), strict=True)
    ]
    scored = [setup.task(fold.held_out) for fold in folds]
    search = Search(runs, [scored[0].thinned(MEASURED_ROWS)] if repeats else scored, setup.sizing.score, deadline)
    if repeats:
        search.keep_to_deadline()  # even in its first step, since there is a result to fall back on
    return search


def _report(setup: Setup, search: Search) -> None:
    if observe := setup.recipe.registry.observer("neurogrow_observe", "progress"):
        step, most, held_out = search.steps[-1], search.runs[0].network.budget.max_neurons, setup.sizing.holds_out
        phase: Literal["search", "final"] = "search" if held_out and setup.searches_on_folds else "final"
        observe(Progress(phase, len(search.steps), step.neurons, most, step.error, held_out))
