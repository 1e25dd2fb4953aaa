"""The record of a run that is saved with the model."""

from collections.abc import Sequence

import numpy as np

from neurogrow.data.table import Table
from neurogrow.data.task import Task, distinct_rows
from neurogrow.errors import listing
from neurogrow.network.network import Network
from neurogrow.network.neuron import Snapshot
from neurogrow.spec.models import History, NetworkSpec, Step, StopReason
from neurogrow.spec.networks import describe_network
from neurogrow.spec.recipe import Recipe
from neurogrow.training.refining import Refined

REPLAY_PARAMETERS = 10_000
"""The networks of earlier steps are saved up to this many parameters in all."""


def record(
    growth: Refined, network: Network, recipe: Recipe, table: Table, rows: Task, exact: bool, notes: list[str]
) -> History:
    """`rows` are the table's rows, encoded but not merged."""
    reason, message = _stop(growth, recipe, exact)
    if exact and reason == "exact" and rows.wrong(network).any() and (clash := _contradictions(rows, table)):
        reason, message = "contradiction", f"only unavoidable errors are left: {clash}"
    elif exact and reason != "exact" and (wrong := np.flatnonzero(rows.wrong(network))).size:
        message += f"; still wrong: {table.row_word}{'s' * (len(wrong) > 1)} {listing(table.row_numbers(wrong), 8)}"
    if growth.share_seen < 1:
        learned = "grown" if growth.refinements else "trained"
        notes.append(f"This network was {learned} on {growth.share_seen:.0%} of the rows; the rest were held out.")
    roles = {neuron.role for neuron in network.neurons.values()}
    meanings = dict(recipe.strategy.roles)
    for refiner in recipe.refiners:
        meanings |= refiner.roles
    return History(
        rows=len(rows),
        stop_reason=reason,
        stop_message=message,
        exact=exact,
        steps=_with_networks(growth.steps, growth.snapshots) if recipe.strategy.replays else list(growth.steps),
        search=list(growth.search),
        chosen=growth.chosen,
        folds=growth.folds or growth.refining_folds,
        refinements=list(growth.refinements),
        roles={role: meaning for role, meaning in meanings.items() if role in roles},
        notes=notes,
    )


def _stop(growth: Refined, recipe: Recipe, exact: bool) -> tuple[StopReason, str]:
    reason, steps = growth.ending.reason, len(growth.search or growth.steps)
    score = "the held-out score" if growth.folds else f"the {recipe.criterion.name} criterion"
    looked = steps - 1 - growth.chosen
    other_network = bool(growth.folds or (growth.refinements and not exact))  # than the one that made no error
    message = {
        "exact": "there was no training error left to correct" if other_network else "no training row is wrong",
        "no_improvement": f"{score} did not improve in {looked} more step{'s' * (looked != 1)}",
        "finished": growth.ending.detail or f"{recipe.strategy.name} has finished",
        "max_neurons": f"another step would pass the budget of {growth.budget.max_neurons:,} neurons",
        "max_parameters": f"another step would pass the budget of {growth.budget.max_parameters:,} parameters",
        "max_seconds": f"the budget of {recipe.stop.max_seconds or 0:g} seconds ran out",
        "interrupted": "it was interrupted",
    }[reason]
    if reason == "exact" and other_network:
        reason = "finished"
    return reason, message + (f"; kept step {growth.chosen + 1} of {steps}" if looked else "")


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


def _with_networks(steps: Sequence[Step], snapshots: Sequence[Snapshot]) -> list[Step]:
    """Attach the networks of all steps or, if those are too large, of evenly spaced ones."""
    sizes = np.array([step.parameters for step in steps])
    stride = 1
    while stride < len(steps) and sizes[::stride].sum() > REPLAY_PARAMETERS:
        stride += 1
    if len(steps) < 2 or sizes[::stride].sum() > REPLAY_PARAMETERS:
        return list(steps)
    return [
        step if n % stride else step.model_copy(update={"network": NetworkSpec(**describe_network(snapshot))})
        for n, (step, snapshot) in enumerate(zip(steps, snapshots, strict=True))
    ]
