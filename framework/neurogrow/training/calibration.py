"""Temperature scaling (Guo and others 2017): one factor on the outputs' fields, fitted on the held-out rows."""

from dataclasses import replace

import numpy as np

from neurogrow.network.network import Network
from neurogrow.training.result import Result, Trial

FACTORS = np.geomspace(0.5, 2, 29)
PRIOR_SPREAD = 0.2
"""Of the factor's logarithm, so that a few held-out rows move it little."""
MAX_ROWS = 10_000
"""Of each fold."""


def calibrate(result: Result) -> Result:
    """Make a grown network's probabilities as sure as its stand-ins' proved to deserve. No label changes."""
    trials = result.trials
    if not (trials and result.setup.recipe.strategy.grows and all(map(_has_log_odds, (result.final, *trials)))):
        return result
    losses = np.square(np.log(FACTORS) / PRIOR_SPREAD) / 2
    for network, fold in trials:
        task = fold.held_out.task.thinned(MAX_ROWS)
        fields = np.column_stack([task.field(network, name) for name in network.outputs])
        cross_entropy = network[network.outputs[0]].activation.cross_entropy
        losses += [task.weights @ cross_entropy(factor * fields, task.targets)[0] for factor in FACTORS]
    for network in {trial.network for trial in (result.final, *trials)}:
        _scale_outputs(network, float(FACTORS[losses.argmin()]))
    return result


def _has_log_odds(trial: Trial) -> bool:
    network = trial.network
    outputs = [network[name] for name in network.outputs]
    is_read = any(network.graph.out_degree(name) for name in network.outputs)
    plain = all(n.is_sum and not n.frozen and n.gate is None and n.activation == outputs[0].activation for n in outputs)
    return trial.fold.training.task.has_labels and plain and outputs[0].activation.probabilistic and not is_read


def _scale_outputs(network: Network, factor: float) -> None:
    outputs = {name: network[name] for name in network.outputs}
    network.edit({name: replace(n, weights=factor * n.weights, bias=factor * n.bias) for name, n in outputs.items()})
