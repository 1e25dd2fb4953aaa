"""Growing: search the folds for the best size, then take the same steps on all rows."""

from collections.abc import Sequence
from dataclasses import replace

from neurogrow import limits
from neurogrow.components.hooks import Progress
from neurogrow.data.rows import Fold
from neurogrow.data.task import Task
from neurogrow.network.budget import Budget
from neurogrow.training.clock import INTERRUPTED, Clock, Ending
from neurogrow.training.learning_curve import LearningCurve
from neurogrow.training.result import Result, Trial
from neurogrow.training.search import Search
from neurogrow.training.setup import Setup, Stream
from neurogrow.training.sizing import Sizing
from neurogrow.training.starting import NoStep, start_run

SHRINKING = 0.7
"""The factor on the budget of parameters each time that a first step takes too many bytes."""
MEASURED_ROWS = 100_000
"""The final network's training error, step by step, is measured on at most this many rows."""


def choose_size(setup: Setup, clock: Clock) -> Result:
    """Grow on the folds, and keep the best step. On Ctrl-C, or when the time runs out, the best so far stands."""
    folds, strategy = setup.sizing.folds, setup.recipe.strategy
    if folds[0].training is not setup.rows:
        clock = clock.share(len(folds) / (len(folds) + 1))  # the rest is for `refit`
    from_scratch = setup.checked.network is None and setup.checked.layers is None
    task = setup.task(folds[0].training)
    rivals = strategy.rivals(task, setup.recipe.rule) if setup.sizing.holds_out and from_scratch else [strategy]
    best = None
    for rival in rivals:
        if best and (clock.ending or best.ending.reason == "max_error" or best.steps[best.chosen].error == 0):
            break
        try:
            found = _grow_within_bytes(replace(setup, recipe=replace(setup.recipe, strategy=rival)), clock)
        except NoStep:
            if best is None and rival is rivals[-1]:
                raise
            continue
        if best is None or setup.sizing.better(found.steps[found.chosen], best.steps[best.chosen]):
            best = found
    assert best is not None
    return replace(best, ending=INTERRUPTED if clock.interrupted else best.ending)


def refit(result: Result, clock: Clock) -> Result:
    """Repeat the chosen steps on all rows. If that is cut short, or was not needed, what was found stands."""
    rows = result.setup.rows
    if result.final.fold.training is rows or clock.interrupted:
        return result
    again = repeat(result, Fold(rows, rows), clock)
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


def _grow_within_bytes(setup: Setup, clock: Clock) -> Result:
    """Strategies size themselves by parameters, and each takes a byte or more. Fewer are allowed until a step fits."""
    stop, too_large = setup.recipe.stop, Ending("max_bytes")
    if stop.max_bytes is None:
        return _grow(setup, clock)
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
    setup.recipe.registry.notify(progress)


def _result(setup: Setup, search: Search, chosen: int, ending: Ending, curve: LearningCurve) -> Result:
    sizing, budget = setup.sizing, search.runs[0].network.budget
    trials = list(map(Trial, search.networks_at(chosen), sizing.folds))
    replay = [(step, snapshots[0]) for step, snapshots in zip(search.steps, search.snapshots, strict=False)]
    return Result(
        setup,
        final=trials[0],
        trials=trials if sizing.holds_out else [],
        steps=search.steps,
        choices=search.choices[: chosen + 1],
        ending=ending,
        budget=budget,
        replay=[] if sizing.holds_out else replay,
        learning_curve=curve.points(),
    )
