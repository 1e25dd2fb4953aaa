"""Calibrating a grown network: probabilities by temperature scaling (Guo and others 2017), values by their bias."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neurogrow.arrays import Array
from neurogrow.data.task import Task
from neurogrow.encoding.losses import Pinball
from neurogrow.network.network import Network
from neurogrow.training.growth import Fit, Trial

FACTORS = np.geomspace(0.5, 2, 29)
PRIOR_SPREAD = 0.2
"""Of the factor's logarithm, so that a few held-out rows move it little."""
MAX_ROWS = 10_000
"""Of each fold."""


def calibrate(fit: Fit) -> None:
    everyone = {trial.network: trial for trial in (*fit.trials, fit.final)}.values()
    if not (fit.setup.recipe.strategy.grows and all(map(_has_plain_outputs, everyone))):
        return
    network, encoding = fit.final.network, fit.setup.rows.encoding
    if encoding.loss:
        for trial in everyone:
            _balance(trial.network, trial.fold.training.task)
        if fit.trials and isinstance(encoding.loss, Pinball):
            excess = _excess_loss(fit.trials)
            for trial in everyone:
                _widen_quantile(trial.network, trial.fold.training.task, excess)
    elif fit.trials and encoding.task != "regression" and network[network.outputs[0]].activation.probabilistic:
        factor = _best_factor(fit.trials)
        for trial in everyone:
            _scale_outputs(trial.network, factor)


def _balance(network: Network, task: Task) -> None:
    """Give the outputs the biases that suit the training rows, from which dropout and early endings lead away."""
    assert task.loss
    _shift_outputs(network, task.loss.best_shift(task.outputs(network), task.targets, task.weights))


def _excess_loss(trials: Sequence[Trial]) -> float:
    """The fraction by which the loss on held-out rows exceeds that on training rows, from 0 to 1."""
    training, held_out = np.sum([[rows.task.mean_loss(network) for rows in fold] for network, fold in trials], axis=0)
    return float(np.clip(held_out / training - 1, 0, 1)) if training else 0.0


def _widen_quantile(network: Network, task: Task, excess: float) -> None:
    """Errors on new rows are larger by this fraction, so their quantile lies that much further from their median."""
    to_median = Pinball(quantile=0.5).best_shift(task.outputs(network), task.targets, task.weights)
    _shift_outputs(network, -excess * to_median)


def _shift_outputs(network: Network, shifts: Array) -> None:
    for name, shift in zip(network.outputs, shifts, strict=True):
        network.update(name, bias=network[name].bias + shift)


def _best_factor(trials: Sequence[Trial]) -> float:
    """On the outputs' fields, to make them as sure as the held-out rows prove right. No label changes."""
    losses = np.square(np.log(FACTORS) / PRIOR_SPREAD) / 2
    for network, fold in trials:
        task = fold.held_out.task.thinned(MAX_ROWS)
        fields = np.column_stack([task.field(network, name) for name in network.outputs])
        cross_entropy = network[network.outputs[0]].activation.cross_entropy
        losses += [task.weights @ cross_entropy(factor * fields, task.targets)[0] for factor in FACTORS]
    return float(FACTORS[losses.argmin()])


def _has_plain_outputs(trial: Trial) -> bool:
    network = trial.network
    is_read = any(network.graph.out_degree(name) for name in network.outputs)
    are_free_sums = all(network[name].is_sum and not network[name].frozen for name in network.outputs)
    return bool(trial.fold.training.encoding.targets and network.output_activation and are_free_sums and not is_read)


def _scale_outputs(network: Network, factor: float) -> None:
    outputs = {name: network[name] for name in network.outputs}
    network.edit({name: replace(n, weights=factor * n.weights, bias=factor * n.bias) for name, n in outputs.items()})
