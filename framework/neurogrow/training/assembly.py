"""Putting the model together, with the record of its fit that is saved in it."""

from collections.abc import Sequence

import numpy as np

from neurogrow.data.distinct import distinct_rows
from neurogrow.data.task import Task
from neurogrow.errors import TrainingError, listing
from neurogrow.model.criteria import estimate_on
from neurogrow.model.model import Model
from neurogrow.model.trees import count_reach
from neurogrow.network.declaration import NetworkSpec
from neurogrow.network.network import Network
from neurogrow.network.neuron import Snapshot
from neurogrow.notes import Note
from neurogrow.results.history import History, Step, StopReason
from neurogrow.spec.models import StopSpec
from neurogrow.spec.networks import describe_network
from neurogrow.tables.table import Table
from neurogrow.text import count
from neurogrow.training.growth import Fit
from neurogrow.training.resuming import checksum
from neurogrow.training.setup import Setup
from neurogrow.training.starting import criterion_limit

REPLAY_PARAMETERS = 10_000
"""The networks of earlier steps are saved up to this many parameters in all."""


def assemble(fit: Fit) -> None:
    """Give the fit its model, and the notes that the user should be told about that."""
    setup, recipe, notes = fit.setup, fit.setup.recipe, list(fit.notes)
    network, training = fit.final.network, fit.final.fold.training
    reason, message = _why_it_stopped(fit)
    if setup.exact:
        reason, message = _what_is_left_wrong(setup, network, reason, message)

    if not fit.refinements:
        notes += recipe.strategy.notes(network, exact=setup.exact)
    if reason == "max_parameters" and (limit := criterion_limit(setup)):
        notes.append(Note("unfinished", f"Growth ended early because {limit[1]}"))
    if setup.resumed and not setup.seen:
        text = "It went on with these rows alone, and may now do worse on the earlier ones. To keep those, fit all rows"
        notes.append(Note("method", text))
    if training is not setup.rows:
        share = training.table.row_weights.sum() / setup.rows.table.row_weights.sum()
        notes.append(Note("unfinished", f"This network was trained on {share:.0%} of the rows, not on all"))

    meanings = dict(recipe.strategy.roles)
    for refiner in recipe.refiners:
        meanings |= refiner.roles
    roles = {neuron.role for neuron in network.neurons.values()}
    history = History(
        rows=len(setup.rows),
        checksum=checksum(setup.rows),
        weighted=setup.rows.table.weights is not None,
        stop_reason=reason,
        stop_message=message,
        exact=setup.exact,
        steps=_with_networks(fit.replay),
        search=list(fit.steps) if setup.sizing.holds_out else [],
        chosen=fit.chosen,
        folds=len(fit.trials) if setup.sizing.holds_out or fit.refinements else 0,
        refinements=list(fit.refinements),
        learning_curve=fit.learning_curve,
        reach=count_reach(network, training),
        roles={role: meaning for role, meaning in meanings.items() if role in roles},
        notes=list(map(str, notes)),
    )
    fit.model = Model(
        network,
        training.encoding,
        seed=recipe.seed,
        trained_with=recipe.as_spec(),
        history=history,
        description=setup.checked.spec.description,
    )
    fit.notes = [*notes, *_criterion_notes(fit), *_byte_notes(setup, fit.model)]


def _criterion_notes(fit: Fit) -> list[Note]:
    """The value of a formula that chose the size, with the parameters that it charged for."""
    setup, model, criterion = fit.setup, fit.model, fit.setup.recipe.criterion
    if setup.sizing.holds_out or fit.refinements or fit.steps[fit.chosen].score is None:
        return []
    estimate = estimate_on(model, setup.task(setup.rows), criterion)
    if estimate.parameters is None:
        return []
    counted = model.network.n_parameters
    effective = "" if estimate.parameters == counted else f", of which {estimate.parameters:,.1f} are effective"
    value = f"{estimate.error:.4g}, for a mean squared training error of {estimate.squared_error:.4g}"
    return [Note("method", f"{criterion.name.upper()} is {value} and {count(counted, 'parameter')}{effective}")]


def _byte_notes(setup: Setup, model: Model) -> list[Note]:
    """What the finished model takes. Every step was measured, and so is this."""
    if (most := setup.recipe.stop.max_bytes) is None:
        return []
    if (size := setup.bytes_of(model.encoding, model.network.snapshot())) > most:
        raise TrainingError(f"the finished network takes {size:,} bytes, and does not fit in max_bytes = {most}")
    export = " ".join(str(value) for value in reversed(setup.recipe.registry.defaults("max_bytes")[0].values()))
    return [Note("method", f"The constants of its {export} export take {size:,} of the {most:,} bytes allowed")]


def _why_it_stopped(fit: Fit) -> tuple[StopReason, str]:
    setup, recipe, budget, reason = fit.setup, fit.setup.recipe, fit.budget, fit.ending.reason
    if reason in ("exact", "finished") and _rule_met_its_goal(fit):
        reason = "max_error"
    score = "the held-out score" if setup.sizing.holds_out else f"the {recipe.criterion.name} criterion"
    later_steps = len(fit.steps) - 1 - fit.chosen
    message = {
        "exact": "no training row is wrong",
        "no_improvement": f"{score} did not improve in {count(later_steps, 'more step')}",
        "finished": fit.ending.detail or f"{recipe.strategy.name} has finished",
        "max_error": f"the training error fell to {recipe.stop.max_error or 0:g} or less",
        "max_neurons": f"another step would pass the budget of {budget.max_neurons:,} neurons",
        "max_parameters": f"another step would pass the budget of {budget.max_parameters:,} parameters",
        "max_bytes": f"another step would pass the budget of {recipe.stop.max_bytes or 0:,} bytes",
        "max_seconds": f"the budget of {recipe.stop.max_seconds or 0:g} seconds ran out",
        "interrupted": "it was interrupted",
    }[reason]
    if reason in ("no_improvement", "finished") and (size := _size_budget(recipe.stop)):  # a step may be pruned to it
        message += f", within the budget of {size}"
    is_another_network = setup.sizing.holds_out or (fit.refinements and not setup.exact)
    if reason == "exact" and is_another_network:  # than the one that made no error
        reason, message = "finished", f"{_last_step(setup)} left no training error to correct"
    elif reason in ("exact", "finished", "max_error") and later_steps:
        message = f"at {_last_step(setup)}, {message}"
    return reason, f"{message}; kept step {fit.chosen + 1} of {len(fit.steps)}" if later_steps else message


def _last_step(setup: Setup) -> str:
    """Where growth ended, which need not be the network that is kept."""
    return "the folds' last step" if setup.searches_on_folds else "the last step of growth"


def _size_budget(stop: StopSpec) -> str | None:
    limits = {"byte": stop.max_bytes, "parameter": stop.max_parameters}
    return next((count(most, unit) for unit, most in limits.items() if most), None)


def _rule_met_its_goal(fit: Fit) -> bool:
    """Whether `max_error` ended the epochs of a network that does not grow."""
    goal, points = fit.setup.recipe.stop.max_error, fit.learning_curve
    return bool(goal and points and points[-1][1] <= goal)


def _what_is_left_wrong(setup: Setup, network: Network, reason: StopReason, message: str) -> tuple[StopReason, str]:
    rows, table = setup.rows.in_order(), setup.rows.table
    if not (wrong := np.flatnonzero(rows.wrong(network))).size:
        return reason, message
    if reason != "exact":
        return reason, f"{message}; still wrong: {table.name_rows(table.row_numbers(wrong), 8)}"
    clash = _contradictions(rows, table)
    return ("contradiction", f"only unavoidable errors are left: {clash}") if clash else (reason, message)


def _contradictions(rows: Task, table: Table) -> str:
    group = distinct_rows(rows.inputs)[1]
    kinds = np.bincount(group[distinct_rows(np.column_stack([group, rows.classes]).astype(float))[0]])
    sets = []
    for number in list(dict.fromkeys(group[kinds[group] > 1].tolist()))[:4]:
        *first, last = table.row_numbers(np.flatnonzero(group == number))
        sets.append(f"{table.row_word}s {listing(first, 6)} and {last}")
    more = int((kinds > 1).sum()) - len(sets)
    if not sets:
        return ""
    return "; ".join(sets) + (f" (and {more} more sets)" if more else "") + " have equal inputs but different labels"


def _with_networks(replay: Sequence[tuple[Step, Snapshot]]) -> list[Step]:
    """Attach the networks of all steps or, if those are too large, of evenly spaced ones."""
    steps = [step for step, _ in replay]
    sizes = np.array([step.parameters for step in steps])
    stride = 1
    while stride < len(steps) and sizes[::stride].sum() > REPLAY_PARAMETERS:
        stride += 1
    if len(steps) < 2 or sizes[::stride].sum() > REPLAY_PARAMETERS:
        return steps
    return [
        step if n % stride else step.model_copy(update={"network": NetworkSpec(**describe_network(snapshot))})
        for n, (step, snapshot) in enumerate(replay)
    ]
