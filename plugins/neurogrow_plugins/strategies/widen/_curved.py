"""Widen's curved path: an additive model of one curve for each column, then hidden layers on such curves.

It follows piecewise-linear embeddings (Gorishniy, Rubachev and Babenko 2022) and additive models with interactions
(Lou and others 2013).
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from neurogrow import Network, Neuron, Rule, Steps, Task
from neurogrow.toolkit import Budget
from neurogrow_plugins.strategies.widen._curved_columns import Columns, is_number
from neurogrow_plugins.strategies.widen._curved_pruning import prune_toward
from neurogrow_plugins.strategies.widen._curved_training import Annealing
from neurogrow_plugins.strategies.widen._plain_layer import output_neurons
from neurogrow_plugins.strategies.widen._screening import telling_inputs


class Stage(NamedTuple):
    layers: tuple[int, ...]
    """The widths of the hidden layers, before pruning."""
    firmness: float
    """The factor on all penalties and on dropout. Rows that pay for a larger network also bear a looser one."""
    fewest_rows: int


STAGES = [
    Stage((), firmness=1.0, fewest_rows=100),
    Stage((32,), firmness=1.0, fewest_rows=480),
    Stage((40, 20), firmness=0.6, fewest_rows=480),
    Stage((64, 32), firmness=0.3, fewest_rows=2000),
]
MAX_ROUNDS = 30
"""Of pruning. One is enough unless a budget binds."""
MAX_COLUMNS = 300
"""With more, a curve for each is more than the rows can usually pay for, and slow to find out."""
MAX_TELLING = 0.8
"""A stage is also tried on the telling columns alone if they are at most this share. A few idle ones do no harm."""
FIRST_WEIGHT = 0.5
"""From a curve to an output. It is trained too, which lets the penalties silence a whole column."""
ADDITIVE_EFFORT = 0.4
"""An additive model is all but convex, and needs only this share of the steps."""
MAX_ADDITIVE_OUTPUTS = 4
"""An additive model needs a curve for each column and output, so with more outputs hidden units come cheaper."""


def suits_curves(task: Task) -> bool:
    has_numbers = any(map(is_number, task.inputs.T))
    return has_numbers and len(task) >= _stages(task)[0].fewest_rows and len(task.column_widths) <= MAX_COLUMNS


def grow_curved(network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
    """Each stage is built, trained and pruned apart, so that only its pruned size counts against the budget."""
    resumed, draft = bool(network.n_neurons), network.copy()
    columns = Columns(draft, task)
    start = draft.snapshot()

    def build(stage: Stage, used: Columns) -> None:
        draft.budget = Budget(deadline=network.budget.deadline)
        draft.restore(network.snapshot() if resumed else start)
        if not resumed:
            _add_outputs(draft, used, task, with_curves=task.n_outputs == 1 or not stage.layers)
        if stage.layers:
            _add_layers(draft, used, stage.layers, rng)
        trainer = Annealing(firmness=stage.firmness, effort=1 if stage.layers else ADDITIVE_EFFORT)
        trainer = trainer.monitored(rule.monitor)
        trainer.train_all(draft, task, rng)
        for done in range(MAX_ROUNDS):
            prune_toward(draft, task, network.budget, rng)
            (trainer.cramped() if done else trainer.settling()).train_all(draft, task, rng)
            if network.budget.holds(draft.snapshot()) or draft.n_parameters == len(draft.outputs):
                break
        network.restore(draft.snapshot())

    telling = columns.names if resumed else set()
    settled = False
    for number, stage in enumerate(STAGES if resumed else _stages(task)):
        if number and len(task) < stage.fewest_rows:
            return "there are too few rows for a larger network"
        if telling != columns.names:
            telling |= telling_inputs(network if number else draft, task)
        choices = [columns.only(telling)] if settled else [columns]
        if not settled and 0 < len(telling) <= MAX_TELLING * len(columns.names):
            choices.append(columns.only(telling))
        choice = yield [partial(build, stage, used) for used in choices]
        if stage.layers:  # hidden units have had their chance to find what the tests cannot
            settled, telling = True, choices[choice].names
    return "the largest network has been tried"


def _stages(task: Task) -> list[Stage]:
    return STAGES if task.n_outputs <= MAX_ADDITIVE_OUTPUTS else STAGES[1:]


def _add_outputs(network: Network, columns: Columns, task: Task, with_curves: bool) -> None:
    """Each output sums the two-valued inputs and, `with_curves`, a level curve or look-up of its own for the rest."""
    outputs = {}
    for name, output in output_neurons(network, task).items():
        curves = columns.add_level_curves() if with_curves else []
        weights = np.r_[np.zeros(network.width(*columns.flags)), np.full(len(curves), FIRST_WEIGHT)]
        outputs[name] = replace(output, sources=(*columns.flags, *curves), weights=weights)
    network.add_neurons(outputs)
    network.set_outputs(list(outputs))


def _add_layers(network: Network, columns: Columns, widths: tuple[int, ...], rng: Generator) -> None:
    """Random hidden layers, on each number itself and on random curves and look-ups, that feed the outputs."""
    sources = [*columns.flags, *columns.add_clipped_numbers(), *columns.add_random_curves(rng)]
    for width in widths:
        fan_in = network.width(*sources)
        weights = rng.normal(0, fan_in**-0.5, (width, fan_in))
        sources = network.add_layer("silu", sources, weights, rng.normal(0, 0.3, width), role="hidden")
    outputs: dict[str, Neuron] = {}
    for name in network.outputs:
        output, weights = network[name], rng.normal(0, 0.3 * len(sources) ** -0.5, len(sources))
        outputs[name] = replace(output, sources=(*output.sources, *sources), weights=np.r_[output.weights, weights])
    network.edit(outputs)
