"""Permutation importance (Breiman 2001): how much the error rises when one column is shuffled among the rows.

The network stays as it is, so of two copies of a column, any that it reads is found to matter.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.random import Generator

from neurogrow.arrays import Array, Index
from neurogrow.data.task import Task
from neurogrow.encoding.encoding import Encoding
from neurogrow.explanation.mixing import Mixer
from neurogrow.model.model import Model
from neurogrow.results.findings import Importance

BLOCK_VALUES = 1 << 15
"""As many columns are scored at once as give about this many outputs."""


def measure_importance(
    model: Model, trials: Sequence[tuple[Model, Task]], rows: Literal["held-out", "training", "given"], draws: int
) -> Importance | None:
    """Each trial is a stand-in for the model and its distinct rows, of which `draws` are drawn in all.

    None on overflow. Rows without targets are scored against the network's own answers.
    """
    rng = np.random.default_rng(model.seed)
    names = list(model.encoding.spans)
    error, rises, variances = 0.0, np.zeros(len(names)), np.zeros(len(names))
    total = sum(task.weights.sum() for _, task in trials)
    with np.errstate(over="ignore", invalid="ignore"):
        for stand_in, task in trials:
            share = task.weights.sum() / total
            drawn, firsts = _drawn(task, max(round(share * draws), 2))
            intact, shuffled = _errors(stand_in, drawn, rng)
            changes = np.array([shuffled.get(name, intact) for name in names]) - intact
            deviations = changes - changes.mean(axis=1, keepdims=True)
            if rows != "training":  # which are all the rows that the figure speaks of, and no sample
                deviations = np.add.reduceat(deviations, firsts, axis=1)
            error += share * intact.mean()
            rises += share * changes.mean(axis=1)
            variances += np.square(share * deviations / len(drawn)).sum(axis=1)
        measure, errors = _in_units(model.encoding, np.append(error + rises, error))
        spreads = _in_units(model.encoding, error + rises + np.sqrt(variances))[1] - errors[:-1]
    if not np.isfinite([*errors, *spreads]).all():
        return None
    order = np.argsort(-rises, kind="stable").tolist()
    return Importance(
        measure=measure + ("" if trials[0][1].n_outputs else " against its own answers"),
        rows=rows,
        columns={names[place]: float(f"{errors[place] - errors[-1]:.4g}") for place in order},
        spread={names[place]: float(f"{spreads[place]:.2g}") for place in order},
    )


def _drawn(task: Task, draws: int) -> tuple[Task, Index]:
    """Rows at even steps of weight, and where each new row begins, since few rows are each drawn several times."""
    running = np.cumsum(task.weights)
    steps = (np.arange(draws) + 0.5) / draws * running[-1]
    places = np.searchsorted(running, steps)
    is_new = (np.diff(places, prepend=-1) > 0) | (np.diff(np.floor(steps), prepend=-1) > 0)  # a weight counts rows
    return task.subset(places), np.flatnonzero(is_new)


def _errors(model: Model, task: Task, rng: Generator) -> tuple[Array, dict[str, Array]]:
    """Each row's error as it is, and with each column shuffled."""
    mixer = Mixer(model.plan, model.encoding)
    values = mixer.values(task.inputs)
    answers = _answers(model, values[:, model.plan.outputs])
    targets = task.targets if task.n_outputs else answers
    others = values[rng.permutation(len(values))]
    names, size = list(mixer.own), BLOCK_VALUES // answers.size + 1
    shuffled: dict[str, Array] = {}
    for block in (names[start : start + size] for start in range(0, len(names), size)):
        outputs = np.vstack([mixer.outputs_with(values, others, name) for name in block])
        errors = _row_errors(model.encoding, np.tile(targets, (len(block), 1)), _answers(model, outputs))
        shuffled.update(zip(block, errors.reshape(len(block), -1), strict=True))
    return _row_errors(model.encoding, targets, answers), shuffled


def _row_errors(encoding: Encoding, targets: Array, answers: Array) -> Array:
    if encoding.loss:
        return np.asarray(encoding.loss(encoding.decide(answers), encoding.decide(targets))[0].mean(axis=1))
    return np.asarray(np.square(answers - targets).sum(axis=1))


def _answers(model: Model, values: Array) -> Array:
    """From the output neurons, what `predict` or `predict_proba` would give, on the scale of the encoded targets."""
    encoding, outputs = model.encoding, model.on_targets_scale(values)
    if encoding.task != "regression":
        return encoding.probabilities(outputs)[:, -outputs.shape[1] :]
    floors = [(floor - t.offset) / t.scale for floor, t in zip(encoding.floors, encoding.targets, strict=True)]
    return np.asarray(np.maximum(outputs, floors))


def _in_units(encoding: Encoding, errors: Array) -> tuple[str, Array]:
    if encoding.task != "regression":
        return "Brier score", errors
    if encoding.loss:
        return ("pinball loss", errors) if encoding.loss.name == "quantile" else ("deviance", 2 * errors)
    if len(encoding.targets) == 1:
        return "RMSE", np.sqrt(errors) * encoding.targets[0].scale
    return "standardised RMSE", np.sqrt(errors / len(encoding.targets))
