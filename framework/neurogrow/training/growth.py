"""Growing: search the folds for the best size, then finish on all rows."""

from collections.abc import Sequence
from dataclasses import replace

from neurogrow import limits
from neurogrow.components.hooks import Progress
from neurogrow.data.rows import Fold
from neurogrow.data.task import Task
from neurogrow.network.budget import Budget, BudgetReached
from neurogrow.network.network import Network
from neurogrow.results.history import Step
from neurogrow.training.clock import INTERRUPTED, Clock, Ending
from neurogrow.training.recording import LearningCurve
from neurogrow.training.result import Result, Trial
from neurogrow.training.search import Search, Sizing
from neurogrow.training.setup import Setup, Stream
from neurogrow.training.starting import NoStep, monitored_rule, start_run

SHRINKING = 0.7
"""The factor on the budget of parameters each time that a first step takes too many bytes."""
MEASURED_ROWS = 100_000
"""The final network's training error, step by step, is measured on at most this many rows."""


def choose_size(setup: Setup, clock: Clock) -> Result:
    """Grow on the folds, and keep the best step. On Ctrl-C, or when the time runs out, the best so far stands."""
    folds = setup.sizing.folds
    if folds[0].training is not setup.rows:
        clock = clock.share(len(folds) / (len(folds) + 1))  # the rest is for `refit`
    return _grow(setup, clock) if setup.recipe.stop.max_bytes is None else _grow_within_bytes(setup, clock)


def refit(result: Result, clock: Clock) -> Result:
    """Bring in all rows. If that is cut short, or was not needed, what was found stands."""
    rows = result.setup.rows
    if result.final.fold.training is rows or clock.interrupted:
        return result
    on_all_rows = _go_on if result.setup.recipe.strategy.finishes else repeat
    again = on_all_rows(result, Fold(rows, rows), clock)
    if isinstance(again, Ending):
        return replace(result, ending=again)
    return replace(result, final=again.final, replay=again.replay, learning_curve=again.learning_curve)


def repeat(result: Result, fold: Fold, clock: Clock) -> Result | Ending:
    """The chosen steps, taken on a fold's training rows; or why they were cut short."""
    setup, curve = replace(result.setup, sizing=Sizing([fold])), LearningCurve()
    search = _start(setup, [setup.task(fold.training).thinned(MEASURED_ROWS)], "final", clock, curve)
    search.keep_to_deadline()  # even in its first step, since there is a result to fall back on
    with clock.interruptible():
        for choice in result.choices:
            if search.step(choice):
                _report(setup, search, held_out=False)
    ending = search.ending or result.ending
    is_whole = len(search.steps) == len(result.choices)
    if not search.steps or (not is_whole and ending.reason in ("interrupted", "max_seconds", "max_bytes")):
        return ending
    return _result(setup, search, len(search.steps) - 1, ending, curve)


def _go_on(result: Result, fold: Fold, clock: Clock) -> Result | Ending:
    """The strategy's own `finish`, from the chosen network; or why that was cut short."""
    setup, network = result.setup, result.final.network.copy()
    task, rule = setup.task(fold.training), monitored_rule(setup, fold.training, clock, None)
    network.budget = replace(result.budget, deadline=clock.deadline)
    try:
        with clock.interruptible():
            setup.recipe.strategy.finish(network, task, rule, setup.generator("final"), result.chosen)
    except BudgetReached as reached:
        return Ending(reached.limit)
    if clock.interrupted:
        return INTERRUPTED
    if not network.budget.holds_bytes(network.snapshot()):
        return Ending("max_bytes")
    network.budget, sample = Budget(), task.thinned(MEASURED_ROWS)
    earlier = [Network.from_snapshot(each, network.registry) for each in result.snapshots[: result.chosen]]
    replay = [
        (Step(neurons=each.n_neurons, parameters=each.n_parameters, error=sample.error(each)), each.snapshot())
        for each in (*earlier, network)
    ]
    return replace(result, final=Trial(network, fold), replay=replay)


def _grow_within_bytes(setup: Setup, clock: Clock) -> Result:
    """Strategies size themselves by parameters, and each takes a byte or more. Fewer are allowed until a step fits."""
    stop, too_large = setup.recipe.stop, Ending("max_bytes")
    assert stop.max_bytes is not None
    parameters = min(stop.max_bytes, stop.max_parameters or limits.PARAMETERS)
    while parameters:
        implied = Ending("max_parameters") if parameters != stop.max_parameters else None
        try:
            result = _grow(setup.within(parameters), clock)
            return replace(result, ending=too_large) if result.ending == implied else result
        except NoStep as failure:
            if failure.ending not in (too_large, implied):
                raise
            parameters = int(parameters * SHRINKING) if failure.ending == too_large else 0
    raise NoStep(setup, too_large, Budget(max_bytes=stop.max_bytes))


def _grow(setup: Setup, clock: Clock) -> Result:
    """Grow on each fold, until the steps have stopped paying."""
    sizing, curve = setup.sizing, LearningCurve()
    search = _start(setup, [setup.task(fold.held_out) for fold in sizing.folds], "search", clock, curve)
    chosen, ending = 0, None
    with clock.interruptible():
        while ending is None and search.step():
            _report(setup, search, sizing.holds_out)
            if sizing.better(search.steps[-1], search.steps[chosen]):
                chosen = len(search.steps) - 1
            ending = search.ending or sizing.enough(search.steps, chosen)
    ending = ending or search.ending
    assert ending is not None
    if search.steps:
        return _result(setup, search, chosen, ending, curve)
    raise KeyboardInterrupt if clock.interrupted else NoStep(setup, ending, search.runs[0].network.budget)


def _start(setup: Setup, scored: Sequence[Task], stream: Stream, clock: Clock, curve: LearningCurve) -> Search:
    folds = setup.sizing.folds
    runs = [
        start_run(setup, fold.training, rng, clock, curve if fold is folds[0] else None)
        for fold, rng in zip(folds, setup.generator(stream).spawn(len(folds)), strict=True)
    ]
    return Search(runs, scored, setup.sizing.score, clock)


def _report(setup: Setup, search: Search, held_out: bool) -> None:
    step, most = search.steps[-1], search.runs[0].network.budget.max_neurons
    is_final = setup.sizing.folds[0].training is setup.rows or not held_out
    progress = Progress("final" if is_final else "search", len(search.steps), step.neurons, most, step.error, held_out)
    if observe := setup.recipe.registry.observer("neurogrow_observe", "progress"):
        observe(progress)


def _result(setup: Setup, search: Search, chosen: int, ending: Ending, curve: LearningCurve) -> Result:
    sizing, budget = setup.sizing, search.runs[0].network.budget
    trials = list(map(Trial, search.networks_at(chosen), sizing.folds))
    snapshots = [of_folds[0] for of_folds in search.snapshots]
    return Result(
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
    )
