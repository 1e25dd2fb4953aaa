"""Growing: search the folds for the best size, then take the same steps on all rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from numpy.random import Generator

from neurogrow import limits
from neurogrow.arrays import Array
from neurogrow.components.hooks import Progress
from neurogrow.components.registry import Registry
from neurogrow.components.strategy import Steps, Strategy
from neurogrow.data.rows import Fold, Rows
from neurogrow.data.task import Task
from neurogrow.errors import TrainingError
from neurogrow.model.model import Model
from neurogrow.network.budget import Budget, BudgetReached
from neurogrow.network.network import Network
from neurogrow.network.neuron import Snapshot
from neurogrow.results.history import Step
from neurogrow.training.byte_budget import with_bytes
from neurogrow.training.coding import find_coder, grow_behind_coder
from neurogrow.training.learning_curve import LearningCurve
from neurogrow.training.monitoring import monitored_rule
from neurogrow.training.per_class import grow_per_class
from neurogrow.training.run import Ending, Run
from neurogrow.training.search import Score, Search
from neurogrow.training.setup import Setup, Sizing, starting_network

EXACT_NEURONS = 5000
"""The default budget of an exact fit, where the strategy's own is smaller."""
GROWTH_SHARE = 0.5
"""The part of `max_seconds` that growth may take if refiners follow it."""
SHRINKING = 0.7
"""The factor on the budget of parameters each time that a first step takes too many bytes."""
MEASURED_ROWS = 100_000
"""The final network's training error, step by step, is measured on at most this many rows."""


class NoStep(TrainingError):
    """Growth ended before it had a network to offer."""

    def __init__(self, message: str, ending: Ending | None = None) -> None:
        super().__init__(message)
        self.ending = ending or Ending("finished")


@dataclass(frozen=True)
class Trained:
    """A network, with the rows that trained it and those that judge it."""

    snapshot: Snapshot
    fold: Fold
    registry: Registry

    def network(self) -> Network:
        network = Network.from_snapshot(self.snapshot, self.registry)
        network.remove_unused()
        return network

    def model(self) -> Model:
        return Model(self.network(), self.fold.training.encoding)

    def held_out_outputs(self) -> Array:
        """What it answers on `fold.held_out`, row by row, as `Model.outputs` would."""
        return self.fold.held_out.in_order().outputs(self.network())


@dataclass(frozen=True)
class Growth:
    strategy: Strategy
    steps: Sequence[Step]
    choices: Sequence[int]
    snapshots: Sequence[Snapshot]
    """The first fold's network at each step."""
    chosen: int
    trained: Sequence[Trained]
    """Each fold's network at the chosen step."""
    ending: Ending
    budget: Budget
    graph: Network
    """The first fold's network wherever growth left it. Going back from there is quicker than building it anew."""
    curve: LearningCurve


def check_start(setup: Setup) -> None:
    """Refuse what the strategy could not take a first step on. Nothing is trained or compiled."""
    recipe, task = setup.recipe, setup.task(setup.rows)
    network = starting_network(setup.checked, setup.rows.encoding)
    recipe.strategy.outline(network, task, recipe.rule)
    may_shrink = setup.checked.spec.encoding is not None or recipe.refiners  # by pruning, or behind a coder
    if not may_shrink:
        budget = _budget(setup, network, task, copies=1)
        try:
            budget.check(network.n_neurons, network.n_parameters)
        except BudgetReached as reached:
            raise NoStep(_why_no_step(setup, Ending(reached.limit), budget)) from None
    recipe.strategy.check(network, task, recipe.rule)


def choose_size(setup: Setup) -> Growth:
    """Grow each rival form of the strategy on the folds, and keep the best step of all.

    On Ctrl-C, or when the time runs out, the best step so far stands.
    """
    share = GROWTH_SHARE if setup.recipe.refiners else 1
    if setup.sizing is Sizing.FOLDS:
        share *= len(setup.folds) / (len(setup.folds) + 1)  # the rest is for `refit`
    tasks = [setup.tasks(fold) for fold in setup.folds]
    strategy = setup.recipe.strategy
    from_scratch = setup.checked.network is None and setup.checked.layers is None
    first, *others = (
        strategy.rivals(tasks[0][0], setup.recipe.rule) if setup.sizing.holds_out and from_scratch else [strategy]
    )
    while True:
        try:
            best = _grow_within_bytes(setup.under(first), tasks, setup.deadline(share))
            break
        except NoStep:  # the next rival may have a smaller first step
            if not others:
                raise
            first, *others = others
    for rival in others:
        if best.ending.reason in ("interrupted", "max_seconds", "max_error") or best.steps[best.chosen].error == 0:
            break
        try:
            growth = _grow_within_bytes(setup.under(rival), tasks, setup.deadline(share), timed_at_once=True)
        except KeyboardInterrupt:
            return replace(best, ending=Ending("interrupted"))
        except NoStep as failure:
            best = replace(best, ending=failure.ending) if failure.ending.reason == "max_seconds" else best
            continue
        cut_short = growth.ending.reason in ("interrupted", "max_seconds")
        if _beats(setup, growth, best):
            best = growth
        elif cut_short:
            best = replace(best, ending=growth.ending)
    return best


def _grow_within_bytes(
    setup: Setup, tasks: Sequence[tuple[Task, Task]], deadline: float | None, timed_at_once: bool = False
) -> Growth:
    """Strategies size themselves by parameters, and each takes a byte or more. Fewer are allowed until a step fits."""
    stop, too_large = setup.recipe.stop, Ending("max_bytes")
    if stop.max_bytes is None:
        return _grow(setup, tasks, deadline, timed_at_once)
    parameters = min(stop.max_bytes, stop.max_parameters or limits.PARAMETERS)
    while parameters:
        implied = Ending("max_parameters") if parameters != stop.max_parameters else None
        try:
            growth = _grow(setup.within(parameters), tasks, deadline, timed_at_once)
            return replace(growth, ending=too_large) if growth.ending == implied else growth
        except NoStep as failure:
            if failure.ending not in (too_large, implied):
                raise
            parameters = int(parameters * SHRINKING) if failure.ending == too_large else 0
    raise NoStep(_why_no_step(setup, too_large, Budget(max_bytes=stop.max_bytes)), too_large)


def _grow(
    setup: Setup, tasks: Sequence[tuple[Task, Task]], deadline: float | None, timed_at_once: bool = False
) -> Growth:
    """Grow on each fold, until the steps have stopped paying."""
    search = _search(setup, tasks, setup.generator("search"), _score(setup), deadline, timed_at_once)
    chosen, ending = 0, None
    try:
        while ending is None and search.step():
            _report(setup, search, "search" if setup.sizing is Sizing.FOLDS else "final", setup.sizing.holds_out)
            if _improves(setup, search.steps[-1], search.steps[chosen]):
                chosen = len(search.steps) - 1
            ending = search.ending or _enough(setup, search, chosen)
    except KeyboardInterrupt:
        if not search.steps:
            raise
        ending = Ending("interrupted")
    return _growth(setup, search, chosen, ending or search.ending)


def refit(setup: Setup, found: Growth) -> Growth:
    """Repeat the chosen steps on all rows. If that is cut short, or was not needed, what was found stands."""
    if setup.sizing is not Sizing.FOLDS or found.ending.reason == "interrupted":
        return found
    on_all_rows = replace(setup.under(found.strategy), folds=[Fold(setup.rows, setup.rows)])
    if found.budget.max_bytes is not None:
        on_all_rows = on_all_rows.within(found.budget.max_parameters)
    deadline = setup.deadline(GROWTH_SHARE if setup.recipe.refiners else 1)
    try:
        task = on_all_rows.task(setup.rows)
        tasks = [(task, task.thinned(MEASURED_ROWS))]
        search = _search(on_all_rows, tasks, setup.generator("final"), None, deadline, timed_at_once=True)
        for choice in found.choices[: found.chosen + 1]:
            if search.step(choice):
                _report(setup, search, "final", held_out=False)
            elif search.ending and search.ending.reason in ("max_seconds", "max_bytes"):
                return replace(found, ending=search.ending)
    except KeyboardInterrupt:
        return replace(found, ending=Ending("interrupted"))
    return _growth(on_all_rows, search, len(search.steps) - 1, found.ending if search.steps else search.ending)


def size_limit(setup: Setup) -> tuple[int, str] | None:
    """The most parameters that the criterion can score, with the reason, if that is below the user's budget."""
    recipe = setup.recipe
    most = recipe.criterion.most_parameters(recipe.units)
    if setup.exact or most is None or most >= (recipe.stop.max_parameters or limits.PARAMETERS):
        return None
    return most, f"the {recipe.criterion.name} criterion can score at most {most:,} parameters"


def _search(
    setup: Setup,
    tasks: Sequence[tuple[Task, Task]],
    rng: Generator,
    score: Score | None,
    deadline: float | None,
    timed_at_once: bool,
) -> Search:
    """The first step always ends, unless it is `timed_at_once` because there is a result to fall back on."""
    runs = []
    for fold, (task, _), own_rng in zip(setup.folds, tasks, rng.spawn(len(tasks)), strict=True):
        runs.append(run := _run(setup, fold.training, task, own_rng, deadline))
        if timed_at_once:
            run.network.budget = replace(run.network.budget, deadline=deadline)
    return Search(runs, [validation for _, validation in tasks], score, deadline)


def _run(setup: Setup, training: Rows, task: Task, rng: Generator, deadline: float | None) -> Run:
    """The strategy at work on one task: once for each class if it learns only two, and behind any refiner's coder."""
    start, curve = starting_network(setup.checked, training.encoding), LearningCurve()
    strategy, rule = setup.recipe.strategy, monitored_rule(setup, training, deadline, curve)
    per_class = strategy.two_class and task.has_labels and task.n_outputs > 1
    begin = partial(grow_per_class, strategy) if per_class else strategy.grow

    def steps_on(network: Network, rows: Task) -> Steps:
        steps = begin(network, rows, rule, rng)
        if not hasattr(steps, "send"):
            raise TrainingError(
                f"the `grow` of strategy {strategy.name!r} must `yield` each time the network is usable"
            )
        return steps

    coder = find_coder(setup.recipe.refiners, start, task)
    network = coder or start
    budget = _budget(setup, network, task, copies=task.n_outputs if per_class else 1)
    network.budget = with_bytes(budget, setup, training.encoding)
    if task.has_labels and (strategy.two_class or (task.exact and not task.by_hand)):
        task = task.consistent()
    steps = grow_behind_coder(steps_on, network, task) if coder else steps_on(network, task)
    stops_at_zero = task.exact or strategy.stopping().at_zero_errors
    max_error = setup.recipe.stop.max_error if strategy.grows else None  # else the rule sees to it
    return Run(network, task, steps, stops_at_zero=stops_at_zero, max_error=max_error, curve=curve)


def _budget(setup: Setup, start: Network, task: Task, copies: int) -> Budget:
    stop, limit = setup.recipe.stop, size_limit(setup)
    usual = start.n_neurons + copies * setup.recipe.strategy.max_neurons
    least = EXACT_NEURONS if task.exact else 0
    neurons = stop.max_neurons or min(max(usual, least, 2 * task.n_outputs), limits.NEURONS)
    return Budget(neurons, limit[0] if limit else stop.max_parameters or limits.PARAMETERS)


def _score(setup: Setup) -> Score | None:
    if setup.sizing is Sizing.EXACT:
        return lambda network, rows: rows.error(network)
    return None if setup.sizing is Sizing.NONE else setup.recipe.criterion.score


def _improves(setup: Setup, step: Step, best: Step) -> bool:
    if setup.sizing is Sizing.NONE:
        return True
    if step.score is None or best.score is None:  # a score that is not finite
        return step.score is not None
    gain = 0 if setup.exact else setup.recipe.strategy.stopping().min_gain
    return step.score < best.score - abs(best.score) * (gain + 1e-9)


def _beats(setup: Setup, rival: Growth, best: Growth) -> bool:
    """Between scores too close to tell apart the smaller network wins, but nothing is simpler than the first step."""
    new, old = rival.steps[rival.chosen], best.steps[best.chosen]
    if best.chosen and new.parameters < old.parameters:
        return not _improves(setup, old, new)
    return _improves(setup, new, old)


def _enough(setup: Setup, search: Search, chosen: int) -> Ending | None:
    """Why no later step is worth trying, if none is."""
    if setup.sizing in (Sizing.EXACT, Sizing.NONE):
        return None
    stopping = setup.recipe.strategy.stopping()
    patience = stopping.patience or setup.recipe.strategy.patience
    if setup.sizing.holds_out and search.validation[0].has_labels and search.steps[chosen].error == 0:
        return Ending("finished", "no held-out row is wrong")
    if chosen == 0:
        patience = max(patience, stopping.first_patience)
    waited = len(search.steps) - 1 - chosen
    return Ending("no_improvement") if waited >= (setup.recipe.stop.patience or patience) else None


def _report(setup: Setup, search: Search, phase: Literal["search", "final"], held_out: bool) -> None:
    step, most = search.steps[-1], search.runs[0].network.budget.max_neurons
    setup.recipe.registry.notify(Progress(phase, len(search.steps), step.neurons, most, step.error, held_out))


def _growth(setup: Setup, search: Search, chosen: int, ending: Ending | None) -> Growth:
    assert ending is not None
    graph = search.runs[0].network
    if not search.steps:
        raise NoStep(_why_no_step(setup, ending, graph.budget), ending)
    pairs = zip(search.networks[chosen], setup.folds, strict=True)
    trained = [Trained(snapshot, fold, setup.recipe.registry) for snapshot, fold in pairs]
    snapshots = [networks[0] for networks in search.networks]
    return Growth(
        setup.recipe.strategy,
        search.steps,
        search.choices,
        snapshots,
        chosen,
        trained,
        ending,
        graph.budget,
        graph,
        search.runs[0].curve,
    )


def _why_no_step(setup: Setup, ending: Ending, budget: Budget) -> str:
    name = setup.recipe.strategy.name
    if not ending.over_budget:
        return f"{name} ended before it yielded a network" + (f": {ending.detail}" if ending.detail else "")
    amount = getattr(budget, ending.reason, setup.recipe.stop.max_seconds)
    message = f"the smallest network that {name} can make for this task does not fit in {ending.reason} = {amount}"
    if ending.reason == "max_parameters" and (limit := size_limit(setup)):
        message += f": {limit[1]}, so choose another"
    return message
