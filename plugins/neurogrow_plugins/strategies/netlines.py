"""NetLines (Torres Moreno and Gordon 1998)."""

from typing import ClassVar

from numpy.random import Generator
from pydantic import Field

from neurogrow import Network, Rule, Steps, Strategy, Task
from neurogrow_plugins.strategies._hidden_layer import ROLES, HiddenLayer
from neurogrow_plugins.strategies._patches import TOO_CLOSE


class NetLines(Strategy):
    """Grow one hidden layer, in which each new unit learns where the output is wrong (Torres Moreno and Gordon 1998).

    Every step lowers the training error, so growth ends with none.
    """

    name = "netlines"
    default_rule = "minimerror"
    roles = ROLES
    layer: ClassVar[type[HiddenLayer]] = HiddenLayer

    backfit: int = Field(
        3, ge=0, description="The most sweeps that retrain the hidden units after a step; 0 freezes them, as published."
    )

    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        layer = self.layer(network, task, rule, rng)
        yield layer.start()
        while True:
            before, error = network.snapshot(), layer.error
            layer.add(layer.fit_unit(~task.wrong(network), task.weights))
            layer.train_output()
            layer.backfit(self.backfit)
            if layer.error >= error:
                network.restore(before)
                if not layer.patch():
                    return TOO_CLOSE
                layer.train_output()
                layer.backfit(self.backfit)
            yield None
