"""NetLines (Torres Moreno and Gordon 1998)."""

from typing import ClassVar

from numpy.random import Generator

from neurogrow import Network, Rule, Steps, Task
from neurogrow_plugins.strategies.threshold._hidden_layer import HiddenLayer, OneHiddenLayer


class NetLines(OneHiddenLayer):
    """Grow one hidden layer; each new unit learns where the output is wrong (Torres Moreno and Gordon 1998).

    Every step lowers the training error, so growth ends with none.
    """

    name = "netlines"
    layer: ClassVar[type[HiddenLayer]] = HiddenLayer

    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        layer = self.layer(network, task, rule, rng)
        yield layer.start()
        while True:
            before, error = network.snapshot(), layer.error
            layer.add_unit(~task.wrong(network))
            layer.train_output()
            layer.backfit(self.sweeps)
            if layer.error >= error:
                network.restore(before)
                if not layer.mend(self.patches, self.sweeps):
                    return self.dead_end
            yield None
