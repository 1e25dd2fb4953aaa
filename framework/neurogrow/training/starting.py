"""Setting a strategy to work on one fold: its starting network, its budget, and the rule as it gets it."""

from dataclasses import replace
from functools import partial

from numpy.random import Generator

from neurogrow import limits
from neurogrow.components.hooks import Monitor
from neurogrow.components.rule import Rule
from neurogrow.components.strategy import Steps, Strategy
from neurogrow.data.demands import demands_of
from neurogrow.data.rows import Rows
from neurogrow.data.task import Task
from neurogrow.encoding.encoding import Encoding
from neurogrow.errors import TrainingError, listing
from neurogrow.network.budget import Budget, BudgetReached
from neurogrow.network.network import Network
from neurogrow.spec.recipe import Recipe
from neurogrow.training.recording import Journal, LearningCurve
from neurogrow.training.search import Ending, Run
from neurogrow.training.setup import Setup, starting_network
from neurogrow.training.together import find_coder, grow_behind_coder, grow_per_class

EXACT_NEURONS = 5000
"""The default budget of an exact fit, where the strategy's own is smaller."""


class NoStep(TrainingError):
    """Growth ended before it had the network that was asked of it."""

    def __init__(self, setup: Setup, ending: Ending, budget: Budget) -> None:
        self.ending, name, limit = ending, setup.recipe.strategy.name, ending.reason
        message = f"{name} ended before it yielded a network" + (f": {ending.detail}" if ending.detail else "")
        if ending.over_budget:
            amount = getattr(budget, limit, setup.recipe.stop.max_seconds)
            message = f"the smallest network that {name} can make for this task does not fit in {limit} = {amount}"
        if limit == "max_parameters" and (criterion := criterion_limit(setup)):
            message += f": {criterion[1]}, so choose another"
        super().__init__(message)

    def __reduce__(self) -> tuple[type[TrainingError], tuple[str]]:
        return TrainingError, (str(self),)


def check_start(setup: Setup) -> None:
    """Refuse what the strategy could not take a first step on. Nothing is trained or compiled."""
    recipe, task = setup.recipe, setup.task(setup.rows)
    _check_demands(recipe, setup.rows.encoding)
    network = outlined_network(setup)
    may_shrink = setup.resumed or recipe.refiners  # by pruning, or behind a coder
    if not may_shrink:
        budget = _budget(setup, network, setup.rows, copies=1)
        try:
            budget.check(network.n_neurons, network.n_parameters)
        except BudgetReached as reached:
            raise NoStep(setup, Ending(reached.limit), budget) from None
    recipe.strategy.check(network, task, recipe.rule)
    _check_threshold(setup)


def _check_demands(recipe: Recipe, encoding: Encoding) -> None:
    for key, demand in demands_of(encoding).items():
        if key not in recipe.strategy.honours:
            able = listing(name for name, other in recipe.registry.all(Strategy).items() if key in other.honours)
            raise TrainingError(f"{recipe.strategy.name} cannot keep to {demand}; these can: {able or 'none'}")
        if lossy := [refiner.name for refiner in recipe.refiners if not refiner.preserves_function]:
            raise TrainingError(f"the refiner {lossy[0]} cannot keep to {demand}; for less size, give max_parameters")


def _check_threshold(setup: Setup) -> None:
    """Refuse, before any training, a threshold that could not be obeyed or chosen."""
    threshold, encoding, recipe = setup.checked.spec.threshold, setup.rows.encoding, setup.recipe
    if threshold is None:
        return
    if not encoding.two_classes:
        has = f"has {encoding.n_outputs} classes" if encoding.task == "classification" else f"is {encoding.task}"
        cause = f"a threshold is for two classes, and this task {has}"
    elif setup.exact:
        cause = "an exact fit gets every row right as it is, so it takes no threshold; give --no-exact"
    elif recipe.units == "threshold" and not recipe.refiners:
        cause = f"{recipe.strategy.name} answers only 0 or 1, so a threshold would change nothing"
    elif threshold == "auto" and not setup.sizing.holds_out:
        cause = "`auto` chooses on held-out rows, and this fit has none; give a probability or a --validation table"
    else:
        return
    raise setup.checked.document.error([(("threshold",), cause)])


def outlined_network(setup: Setup) -> Network:
    """The starting network, completed but not trained."""
    network = starting_network(setup.checked, setup.rows.encoding)
    setup.recipe.strategy.outline(network, setup.task(setup.rows), setup.recipe.rule)
    return network


def start_run(setup: Setup, rows: Rows, rng: Generator, deadline: float | None, curve: LearningCurve | None) -> Run:
    """The strategy at work on these rows: once for each class if it learns only two, and behind any refiner's coder."""
    strategy, task = setup.recipe.strategy, setup.task(rows)
    if journal := _journal(setup, rows):
        task = replace(task, trace=journal.tell, row_numbers=setup.row_numbers(task))
    start, rule = starting_network(setup.checked, rows.encoding), monitored_rule(setup, rows, deadline, curve)
    per_class = strategy.two_class and task.has_labels and task.n_outputs > 1
    grow = partial(grow_per_class, strategy) if per_class else strategy.grow

    def steps_on(network: Network, own_task: Task) -> Steps:
        steps = grow(network, own_task, rule, rng)
        if not hasattr(steps, "send"):
            raise TrainingError(
                f"the `grow` of strategy {strategy.name!r} must `yield` each time the network is usable"
            )
        return steps

    coder = find_coder(setup.recipe.refiners, start, task)
    network = coder or start
    network.budget = _budget(setup, network, rows, copies=task.n_outputs if per_class else 1)
    if task.has_labels and (strategy.two_class or (task.exact and not task.by_hand)):
        task = task.consistent()
    steps = grow_behind_coder(steps_on, network, task) if coder else steps_on(network, task)
    stops_at_zero = task.exact or strategy.stopping().at_zero_errors
    max_error = setup.recipe.stop.max_error if strategy.grows else None  # else the rule sees to it
    return Run(network, task, steps, stops_at_zero=stops_at_zero, max_error=max_error, journal=journal)


def _journal(setup: Setup, rows: Rows) -> Journal | None:
    """Only the run that grows the model is traced: that on all rows, or on the fold from which the strategy goes on."""
    strategy, sizing = setup.recipe.strategy, setup.sizing
    goes_on = strategy.finishes and sizing.patience is not None
    grown_on = sizing.folds[0].training if goes_on else setup.rows
    on_event = setup.recipe.registry.observer("neurogrow_observe_event", "event")
    return Journal(on_event) if on_event and strategy.grows and rows is grown_on else None


def criterion_limit(setup: Setup) -> tuple[int, str] | None:
    """The most parameters that the criterion can score, with the reason, if that is below the user's budget."""
    recipe = setup.recipe
    most = recipe.criterion.most_parameters(recipe.units)
    if setup.exact or most is None or most >= (recipe.stop.max_parameters or limits.PARAMETERS):
        return None
    return most, f"the {recipe.criterion.name} criterion can score at most {most:,} parameters"


def _budget(setup: Setup, start: Network, rows: Rows, copies: int) -> Budget:
    """The user's, or else the strategy's number of neurons; and no more parameters than the criterion can score."""
    budget, limit = setup.budget(rows.encoding), criterion_limit(setup)
    usual = start.n_neurons + copies * setup.recipe.strategy.max_neurons
    least = max(EXACT_NEURONS if setup.exact else 0, 2 * rows.encoding.n_outputs)
    neurons = setup.recipe.stop.max_neurons or min(max(usual, least), limits.NEURONS)
    return replace(budget, max_neurons=neurons, max_parameters=limit[0] if limit else budget.max_parameters)


def monitored_rule(setup: Setup, rows: Rows, deadline: float | None, curve: LearningCurve | None) -> Rule:
    """A growing strategy sets its rule problems of its own making, whose errors and rows are not the table's."""
    recipe = setup.recipe
    on_epoch = recipe.registry.observer("neurogrow_observe_epoch", "epoch")
    if recipe.strategy.grows:
        return recipe.rule.monitored(Monitor(deadline, on_epoch=(on_epoch,) if on_epoch else ()))
    rule = recipe.rule.on_paper() if setup.by_hand else recipe.rule
    on_row = recipe.registry.observer("neurogrow_observe_row", "presentation") if rows is setup.rows else None
    observers = tuple(observer for observer in (curve, on_epoch) if observer)
    return rule.monitored(Monitor(deadline, recipe.stop.max_error, observers, on_row))
