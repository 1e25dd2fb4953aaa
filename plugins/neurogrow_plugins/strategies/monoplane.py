"""Monoplane (Torres Moreno and Gordon 1995)."""

from numpy.random import Generator
from pydantic import Field

from neurogrow import Network, Rule, Steps, Strategy, Task
from neurogrow_plugins.strategies._hidden_layer import ROLES, HiddenLayer
from neurogrow_plugins.strategies._patches import TOO_CLOSE


class Monoplane(Strategy):
    """Grow one hidden layer, in which each new unit learns where the last one is wrong (Torres Moreno and Gordon 1995).

    When a unit makes no error, or corrects none, the next learns where the output is wrong. Each
    such round lowers the training error, so growth ends with none.
    """

    name = "monoplane"
    default_rule = "minimerror"
    roles = ROLES

    backfit: int = Field(
        3, ge=0, description="The most sweeps that retrain the hidden units after a step; 0 freezes them, as published."
    )

    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        layer = HiddenLayer(network, task, rule, rng)
        yield layer.start()
        while True:
            best, error = network.snapshot(), layer.error
            right, gained = ~task.wrong(network), False
            while not right.all():
                still_right = task.fires(network, layer.add(layer.fit_unit(right, task.weights))) == right
                if task.weights[~still_right].sum() >= task.weights[~right].sum():
                    break
                right = still_right
                layer.train_output()
                # The next unit corrects this one as it was trained, so back-fitting works on a copy.
                before = network.snapshot()
                layer.backfit(self.backfit)
                if layer.error < error:
                    best, error, gained = network.snapshot(), layer.error, True
                    yield None
                network.restore(before)
            network.restore(best)
            if not gained:
                if not layer.patch():
                    return TOO_CLOSE
                layer.train_output()
                layer.backfit(self.backfit)
                yield None
