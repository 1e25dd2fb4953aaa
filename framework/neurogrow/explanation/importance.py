"""Permutation importance (Breiman 2001): how much the error rises when one column is shuffled among the rows.

The network stays as it is, so of two copies of a column, any that it reads is found to matter.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.random import Generator

from neurogrow.arrays import Array
from neurogrow.data.task import Task
from neurogrow.encoding.encoding import Encoding
from neurogrow.executor.forward import run, run_stage
from neurogrow.executor.plan import Layer, Plan
from neurogrow.model.model import Model
from neurogrow.results.findings import Importance


def measure_importance(
    model: Model, trials: Sequence[tuple[Model, Task]], rows: Literal["held-out", "training", "given"], draws: int
) -> Importance | None:
    """Each trial is a stand-in for the model and its distinct rows, of which `draws` are drawn in all.

    None on overflow. Rows without targets are scored against the network's own answers.
    """
    rng = np.random.default_rng(model.seed)
    names = list(model.encoding.spans)
    errors = np.zeros(1 + len(names))
    total = sum(task.weights.sum() for _, task in trials)
    with np.errstate(over="ignore", invalid="ignore"):
        for stand_in, task in trials:
            share = task.weights.sum() / total
            intact, shuffled = _errors(stand_in, _drawn(task, max(round(share * draws), 2)), rng)
            errors += share * np.array([intact, *(shuffled.get(name, intact) for name in names)])
        measure, errors = _in_units(model.encoding, errors)
    if not np.isfinite(errors).all():
        return None
    rises = Counter({name: float(f"{error - errors[0]:.4g}") for name, error in zip(names, errors[1:], strict=True)})
    against = "" if trials[0][1].n_outputs else " against its own answers"
    return Importance(measure=measure + against, rows=rows, columns=dict(rises.most_common()))


def _drawn(task: Task, draws: int) -> Task:
    """Rows at even steps of weight. Few rows are each drawn several times."""
    running = np.cumsum(task.weights)
    places = np.searchsorted(running, (np.arange(draws) + 0.5) / draws * running[-1])
    return replace(task.subset(places), weights=np.ones(draws))


def _errors(model: Model, task: Task, rng: Generator) -> tuple[float, dict[str, float]]:
    """The mean squared error of the rows as they are, and with each column shuffled."""
    plan, inputs = model.plan, task.inputs
    intact = run(plan, inputs, np.arange(plan.n_slots))
    answers = _answers(model, intact)
    targets = task.targets if task.n_outputs else answers
    values, others, reached = intact.copy(order="F"), rng.permutation(len(inputs)), _stages_reached(plan)
    errors: dict[str, float] = {}
    for name, span in model.encoding.spans.items():
        numbers = set[int]().union(*reached[span])
        if stages := [plan.stages[number] for number in sorted(numbers)]:
            values[:, span] = intact[others, span]
            for stage in stages:
                run_stage(stage, values)
            errors[name] = _squared_error(_answers(model, values), targets)
            for slots in (span, *(stage.slots for stage in stages)):
                values[:, slots] = intact[:, slots]
    return _squared_error(answers, targets), errors


def _stages_reached(plan: Plan) -> list[frozenset[int]]:
    """For each slot, the stages that a change in it reaches. Only those need run again."""
    reached = [frozenset[int]()] * plan.n_slots
    for number, stage in reversed(list(enumerate(plan.stages))):
        onward = frozenset({number}).union(*reached[stage.slots])
        gate = [stage.gate] if isinstance(stage, Layer) and stage.gate is not None else []
        for slot in (*stage.sources.tolist(), *gate):
            reached[slot] |= onward
    return reached


def _squared_error(answers: Array, targets: Array) -> float:
    return float(np.square(answers - targets).sum(axis=1).mean())


def _answers(model: Model, values: Array) -> Array:
    """From all slots, what `predict` or `predict_proba` would give, on the scale of the encoded targets."""
    encoding, outputs = model.encoding, model.on_targets_scale(values[:, model.plan.outputs])
    if encoding.task != "regression":
        return encoding.probabilities(outputs)[:, -outputs.shape[1] :]
    floors = [(floor - t.offset) / t.scale for floor, t in zip(encoding.floors, encoding.targets, strict=True)]
    return np.asarray(np.maximum(outputs, floors))


def _in_units(encoding: Encoding, errors: Array) -> tuple[str, Array]:
    if encoding.task != "regression":
        return "Brier score", errors
    if len(encoding.targets) == 1:
        return "RMSE", np.sqrt(errors) * encoding.targets[0].scale
    return "standardised RMSE", np.sqrt(errors / len(encoding.targets))
