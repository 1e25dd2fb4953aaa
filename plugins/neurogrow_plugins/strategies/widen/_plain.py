"""Widen's plain path: a linear model, then one hidden layer that doubles while every weight goes on learning.

The weight decay follows the noise that the network leaves unexplained, so only the size has to be searched for.
"""

from functools import partial

import numpy as np
from numpy.random import Generator

from neurogrow import Network, Rule, Steps, Task
from neurogrow_plugins.strategies.fixed import Fixed, randomise
from neurogrow_plugins.strategies.widen._plain_layer import add_outputs, add_units, drop_idle_units

LINEAR_DECAYS = (0.01, 2.0, 30.0, 500.0)
LABEL_DECAY, VALUE_DECAY, EXACT_DECAY = 0.12, 10.0, 1e-3
WIDEST = 1.25
"""A layer doubles only while fewer units have been drawn than this times the square root of the number of rows."""
PLATEAU = 0.95
"""A linear model that leaves this share of the targets' variance has found nothing to build on."""
PLATEAU_TRIES = 3
"""There, much hangs on the start, so a small table gets this many at each size."""
STALL = 0.9
"""A doubling that leaves this share of the training error may have been held back by the decay."""
EASING = 0.25
"""The factor on the decay on a plateau, and after each stall. New units then start bolder too."""
SOLVED = 1e-5
"""A network that leaves less than this share of the variance is not widened."""
EXACT_ROUNDS, EXACT_TRIES, FEW_ROWS = 6, 3, 1024


def grow_plain(network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
    train = partial(_train_exactly if task.exact else _train, network, task, rule, rng)
    if network.n_neurons:
        _complete(network, task, rule, rng)
        train(network.weight_decay or LINEAR_DECAYS[1])
        yield None
    elif add_outputs(network, task):
        choices = 1 if task.exact else len(rule.with_decays(LINEAR_DECAYS))
        yield [partial(train, decay) for decay in LINEAR_DECAYS[:choices]]
    double = _double_until_exact if task.exact else _double_to_budget if task.seen else _double_while_it_pays
    return (yield from double(network, task, rule, rng))


def _double_while_it_pays(network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
    first_error = error = task.squared_error(network)
    plateau = _on_plateau(network, task)
    easing = EASING if plateau else 1.0
    drawn, widest = len(network.hidden), WIDEST * np.sqrt(len(task))

    def widen(count: int, decay: float, bold: bool) -> None:
        start, tried = network.snapshot(), {}
        for _ in range(PLATEAU_TRIES if plateau and len(task) <= FEW_ROWS else 1):
            network.restore(start)
            add_units(network, task, count, rng, plateau=plateau, bold=bold)
            _train(network, task, rule, rng, decay)
            tried[task.squared_error(network)] = network.snapshot()
        network.restore(tried[min(tried)])
        drop_idle_units(network, task, rng)

    while error > SOLVED * _variance(task):
        # For values, a step that adds nothing still improves the estimate of the noise, and so the decay.
        if (drawn if task.has_labels else len(network.hidden)) > widest:
            return "there are too few rows for a wider layer"
        count = max(min(drawn, int(widest)), _first_size(task, 4 if task.has_labels else 16))
        yield [partial(widen, count, easing * _decay(task, first_error, error), bold=easing < 1)]
        drawn += count
        before, error = error, task.squared_error(network)
        if error > STALL * before:
            easing *= EASING
    return "no error is left to explain"


def _double_to_budget(network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
    """For a saved network, whose size the user has given: no unit is dropped."""
    first_error = task.squared_error(network)
    while (error := task.squared_error(network)) > SOLVED * _variance(task):
        add_units(network, task, len(network.hidden) or _first_size(task, 4), rng)
        _train(network, task, rule, rng, _decay(task, first_error, error))
        yield None
    return "no error is left to explain"


def _double_until_exact(network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
    """The loop ends this once no row is wrong. A small table gets several starts at each size."""
    plateau = _on_plateau(network, task)

    def widen(count: int) -> None:
        add_units(network, task, count, rng, plateau=plateau)
        _train_exactly(network, task, rule, rng, EXACT_DECAY)

    while True:
        count = max(len(network.hidden), _first_size(task, 2))
        yield [partial(widen, count)] * (EXACT_TRIES if len(task) <= FEW_ROWS else 1)


def _on_plateau(network: Network, task: Task) -> bool:
    has_edges = all(network[name].sources for name in network.outputs)
    return has_edges and task.squared_error(network) > PLATEAU * _variance(task)


def _first_size(task: Task, least: int) -> int:
    """The first power of two, from `least` up, that can carry all that the linear model could."""
    rank = min(task.inputs.shape[1], task.n_outputs)
    return max(least, 1 << (rank - 1).bit_length())


def _decay(task: Task, first_error: float, error: float) -> float:
    """The weight decay for the next size, from the squared errors of the first and the latest network.

    For values it is the noise's variance over that of a Gaussian prior. For labels it grows as √(rows·inputs),
    like the largest covariance that a unit can find in noise. Their training error alone soon understates that noise.
    """
    if not task.has_labels:
        return VALUE_DECAY * error / task.n_outputs
    noise = np.sqrt(first_error * error) / task.n_outputs
    return float(LABEL_DECAY * np.sqrt(noise * task.weights.sum() * task.inputs.shape[1]))


def _variance(task: Task) -> float:
    mean = np.average(task.targets, axis=0, weights=task.weights)
    return float(np.average(np.square(task.targets - mean).sum(axis=1), weights=task.weights))


def _train(network: Network, task: Task, rule: Rule, rng: Generator, decay: float) -> None:
    (rule,) = rule.with_decays([decay])
    trained = [name for name, unit in network.neurons.items() if unit.activation.differentiable and not unit.frozen]
    rule.train(network, trained, task, rng)


def _train_exactly(network: Network, task: Task, rule: Rule, rng: Generator, decay: float) -> None:
    """Train with next to no decay, and again with more weight on the wrong rows for as long as they get fewer."""
    weights, fewest, best = np.ones(len(task)), len(task) + 1, network.snapshot()
    for _ in range(EXACT_ROUNDS):
        _train(network, task.with_weights(weights), rule, rng, min(decay, EXACT_DECAY))
        wrong = task.wrong(network)
        if wrong.sum() >= fewest:
            network.restore(best)
            return
        if not wrong.any():
            return
        weights, fewest, best = weights * (1 + wrong), int(wrong.sum()), network.snapshot()


def _complete(network: Network, task: Task, rule: Rule, rng: Generator) -> None:
    """Make a declared or saved network ready to be trained."""
    Fixed().outline(network, task, rule)
    if not network.weight_decay:
        randomise(network, [name for name, unit in network.neurons.items() if not unit.frozen], rng)
