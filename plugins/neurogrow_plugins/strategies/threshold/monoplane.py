"""Monoplane (Torres Moreno and Gordon 1998)."""

from numpy.random import Generator

from neurogrow import Network, Rule, Steps, Task
from neurogrow_plugins.strategies.threshold._hidden_layer import HiddenLayer, OneHiddenLayer


class Monoplane(OneHiddenLayer):
    """Grow one hidden layer; each new unit learns where the last one is wrong (Torres Moreno and Gordon 1998).

    When a unit makes no error, or corrects none, the next learns where the output is wrong. Each
    such round lowers the training error, so growth ends with none.
    """

    name = "monoplane"

    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        layer = HiddenLayer(network, task, rule, rng)
        yield layer.start()
        while True:
            best = network.snapshot()
            least = error = layer.error
            right = ~task.wrong(network)
            while not right.all():
                was_right, right = right, layer.add_unit(right) == right
                if task.weights[~right].sum() >= task.weights[~was_right].sum():
                    break
                layer.train_output()
                # The next unit corrects this one as it was trained, so back-fitting works on a copy.
                as_trained = network.snapshot()
                layer.backfit(self.sweeps)
                yield None
                if layer.error < least:
                    best, least = network.snapshot(), layer.error
                network.restore(as_trained)
            network.restore(best)
            if least >= error:
                if not layer.mend(self.patches, self.sweeps):
                    return self.dead_end
                yield None
