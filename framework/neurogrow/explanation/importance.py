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
from neurogrow.model.model import Model
from neurogrow.results.findings import Importance

BATCH_VALUES = 1 << 18
"""Several shuffled copies of the rows go through the network at once, up to this many inputs."""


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
    inputs, spans = task.inputs, list(model.encoding.spans.items())
    intact = _answers(model, inputs)
    targets = task.targets if task.n_outputs else intact
    others = inputs[rng.permutation(len(inputs))]
    errors: dict[str, float] = {}
    size = max(BATCH_VALUES // inputs.size, 1)
    for start in range(0, len(spans), size):
        batch = spans[start : start + size]
        copies = np.repeat(inputs[None], len(batch), axis=0)
        for copy, (_, span) in zip(copies, batch, strict=True):
            copy[:, span] = others[:, span]
        answers = _answers(model, copies.reshape(-1, inputs.shape[1])).reshape(len(batch), *intact.shape)
        errors.update(zip(dict(batch), _squared_error(answers, targets).tolist(), strict=True))
    return float(_squared_error(intact, targets)), errors


def _squared_error(answers: Array, targets: Array) -> Array:
    return np.asarray(np.square(answers - targets).sum(axis=-1).mean(axis=-1))


def _answers(model: Model, inputs: Array) -> Array:
    """What `predict` or `predict_proba` would give, on the scale of the encoded targets."""
    encoding, outputs = model.encoding, model.forward(inputs)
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
