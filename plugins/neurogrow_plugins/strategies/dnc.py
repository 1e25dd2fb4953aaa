"""Dynamic node creation (Ash 1989)."""

from numpy.random import Generator
from pydantic import Field

from neurogrow import Network, Rule, Steps, Strategy, Task
from neurogrow.toolkit import add_outputs
from neurogrow_plugins.strategies.fixed import Fixed


class DynamicNodeCreation(Strategy):
    """Train one hidden layer, and add a unit whenever the error curve flattens (Ash 1989).

    Nothing is frozen. One call of the rule is the window over which the curve's slope is measured.
    """

    name = "dnc"
    tasks = Fixed.tasks
    two_class = False
    units = "smooth"
    honours = Fixed.honours
    default_rule = {"name": "lbfgs", "epochs": 50}
    roles = {"hidden": "added when the error had stopped falling"}

    trigger_slope: float = Field(
        0.05, gt=0, lt=1, description="A unit is added once a window lowers the error by less than this share."
    )
    weight_range: float = Field(1.0, gt=0, description="A new unit's weights are drawn from within ± this.")

    def grow(self, network: Network, task: Task, rule: Rule, rng: Generator) -> Steps:
        self._add_unit(network, rng)
        add_outputs(network, task, network.hidden)
        while True:
            at_creation = error = task.mean_loss(network)
            while True:
                rule.train(network, list(network.neurons), task, rng)
                before, error = error, task.mean_loss(network)
                if before - error <= self.trigger_slope * at_creation:
                    break
            if task.trace:
                task.trace("plateau", error_at_creation=at_creation, error=error, fall_in_last_window=before - error)
            yield None
            self._add_unit(network, rng)

    def check(self, network: Network, task: Task, rule: Rule) -> None:
        rule.check(network, add_outputs(network, task, network.inputs), task)

    def _add_unit(self, network: Network, rng: Generator) -> None:
        drawn = rng.uniform(-self.weight_range, self.weight_range, 1 + network.width(*network.inputs))
        unit = network.add_neuron("logistic", network.inputs, weights=drawn[1:], bias=drawn[0], role="hidden")
        for output in network.outputs:
            network.connect(unit, output, rng.uniform(-self.weight_range, self.weight_range))
