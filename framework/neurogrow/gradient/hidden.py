"""What the loss asks of the hidden neurons, which is how a strategy can tell where to grow."""

from collections.abc import Sequence

import numpy as np

from neurogrow.arrays import Array
from neurogrow.data.task import Task
from neurogrow.gradient.objective import Objective
from neurogrow.network.network import Network

BLOCK_ROWS = 4096


def loss_gradient(network: Network, task: Task, neurons: Sequence[str]) -> Array:
    """The gradient of the mean loss by each hidden neuron's output on each row, (rows, neurons).

    The loss is that of `Objective`, without its penalty. Each row's entry includes its share of the weight.
    """
    objective = Objective(network, neurons, task, compiled=False)
    function, shares = objective.function, task.weights / task.weights.sum()
    slots = [function.plan.slots[name].start for name in neurons]
    blocks = []
    for start in range(0, len(task), BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        done = function.forward(function.parameters, objective.inputs[rows])
        slopes = objective.losses(done, objective.targets[rows])[1] * shares[rows, None]
        by_output = np.zeros_like(done.values)
        function.backward(done, slopes, by_field=objective.probability is not None, by_output=by_output)
        blocks.append(by_output[:, slots])
    return np.vstack(blocks)
