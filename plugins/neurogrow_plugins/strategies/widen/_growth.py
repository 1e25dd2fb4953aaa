"""The method: widen, train, prune, and go on from what is left."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from neurogrow import Network, Rule, Steps, Task
from neurogrow.toolkit import Budget, Snapshot
from neurogrow_plugins.rules.evidence import WEIGHT_DECAY, Evidence
from neurogrow_plugins.strategies.widen._columns import Columns, without_lone_neutrals
from neurogrow_plugins.strategies.widen._draft import Draft
from neurogrow_plugins.strategies.widen._levels import start_far_levels, with_average_unseen
from neurogrow_plugins.strategies.widen._pruning import without_clips, without_weakest, without_zeros

WIDTHS = (24, 39, 64)
"""Of the first hidden layer at each step. The second has half as many units."""
LOOSENING = 0.45
"""The factor on the penalties at each step: rows that pay for a wider network also bear a looser one."""
UNIT, MONOTONE_UNIT = "silu", "tanh"
"""The hidden units' activation. silu dips before it rises, so it can keep to no monotone column."""
STEEPNESS = 2.0
"""The spread of a new unit's field. Units that start out nearly linear find no interaction."""
DROPOUT_A_NOISE, MAX_DROPOUT = 0.25, 0.15
"""Dropout is this times the errors' spread over the targets'. More would drown a table that has little noise."""
PLATEAU = 0.9
"""A network that leaves this part of the variance is on a plateau, as with parity. The next step is bolder."""
TREND_EFFORT, ADDITIVE_EFFORT, SHRINKING_EFFORT = 0.3, 0.6, 0.4
"""Parts of the rule's epochs: for the linear model, for the additive one, and for each cut towards a budget."""
DEEPEST_CUT = 0.4
"""A cut keeps at least this part of the parameters, since saliency holds only for small changes."""
FORCING, MIN_FORCE = 0.7, 0.05
"""A cut that frees nothing, as when it sets only a curve's end to 0, is made again with this much less kept."""
SAMPLE_ROWS, NEIGHBOURS = 2000, 1000
"""A plateau is judged on at most the first number of rows, and the noise between neighbours on the second."""
EXACT_DECAY, EXACT_EFFORT, EXACT_WIDTHS = 0.01, 4, [2**step for step in range(1, 10)]
"""An exact fit has a slight penalty, and no pruning. It trains for longer, so that fewer units will do."""


@dataclass
class Growth:
    network: Network
    task: Task
    rule: Rule
    rng: Generator
    curves: bool
    additive: bool

    def __post_init__(self) -> None:
        self.task = without_lone_neutrals(self.task)
        self._columns = Columns(self.network, self.task)
        self._sample = self.task.thinned(SAMPLE_ROWS)
        self._corrects = self.task.resumed and not self.task.seen and isinstance(self.rule, Evidence)
        """Whether the first step only adds to a saved model, which may know more than the new rows can teach."""

    def steps(self) -> Steps:
        """The additive model, and then ever wider hidden layers beside it."""
        if self._corrects:
            self._learn(self._additive_draft(), 0, ADDITIVE_EFFORT, hold=True)
            yield None
        draft = self._draft()
        is_new = not draft.outputs
        draft.add_linear_model(self.task)
        if is_new and self.task.n_outputs == 1 and self.task.output_activation == "linear":
            start_far_levels(linear := draft.network(), self.task, self._columns.flags)
            draft.neurons = linear.neurons
        if self.curves and self._columns.knots:  # the trend comes first, or the curves would take it up
            draft.neurons = self._trained(draft.network(), 0, TREND_EFFORT, saliency=0.0).neurons
            draft.add_additive_model()
        self._learn(draft, 0, ADDITIVE_EFFORT)
        yield None
        if self.additive:
            return "an additive model has no hidden units to grow"
        plateaus = 0
        layers = [(width, 0) for width in EXACT_WIDTHS] if self.task.exact else [(w, w // 2) for w in WIDTHS]
        for step, widths in enumerate(layers, 1):
            plateaus = plateaus + 1 if (unexplained := self._unexplained()) > PLATEAU else 0
            boldness = 2 if plateaus else 1
            draft = self._additive_draft()
            draft.add_layers(widths, MONOTONE_UNIT if self.task.monotone else UNIT, self.curves, STEEPNESS * boldness)
            self._learn(draft, step + 2 * plateaus, effort=boldness, **self._dropout(unexplained))
            yield None
        return "the widest network has been tried"

    def finish(self, step: int) -> None:
        """Go on for as long again, with the knots and edges that were pruned, since more rows may pay for them."""
        if self._corrects and step == 0:
            self._learn(self._draft(), 0, ADDITIVE_EFFORT, hold=True)
            return
        draft = self._draft()
        draft.reconnect()
        self._learn(draft, step - self._corrects, effort=1, **self._dropout(self._unexplained()))

    def _draft(self) -> Draft:
        draft = Draft(self.network, self._columns, self.rng)
        draft.refine_tables()
        return draft

    def _additive_draft(self) -> Draft:
        draft = self._draft()
        draft.add_linear_model(self.task)
        if self.curves:
            draft.add_additive_model()
        return draft

    def _learn(self, draft: Draft, step: int, effort: float, **options: float) -> None:
        """Train and prune the draft, and make it the network. It is cut until it fits the budget, or cannot be."""
        network, budget = self._trained(draft.network(), step, effort, **options), self.network.budget
        pruned = without_zeros(network.snapshot())
        force = 1.0
        while force > MIN_FORCE and (room := _room(budget, pruned)) < 1:
            before = pruned.n_parameters
            network.restore(without_clips(pruned))
            if (excess := network.n_neurons - budget.max_neurons) > 0:
                network.restore(without_weakest(network, self.task, min(excess, network.n_neurons // 3 + 1)))
                room = 1
            self._trained(network, step + 1, SHRINKING_EFFORT, keep=force * max(room, DEEPEST_CUT))
            pruned = without_zeros(network.snapshot())
            force = 1 if pruned.n_parameters < before else force * FORCING
        self.network.restore(pruned if self.task.resumed else with_average_unseen(network, pruned, self.task))

    def _trained(self, network: Network, step: int, effort: float, **options: float) -> Network:
        """`options` are for the rule `evidence`. Any other rule trains in its own way, and prunes nothing."""
        decay = EXACT_DECAY if self.task.exact else WEIGHT_DECAY * LOOSENING ** max(step - 1, 0)
        if isinstance(rule := self.rule, Evidence):
            if self.task.exact:
                effort, options = EXACT_EFFORT * effort, {"saliency": 0.0} | options
            rule = rule.model_copy(update={"epochs": effort * rule.epochs, **options})
        elif not self.task.has_labels:  # a squared error is a log loss once it is divided by the noise's variance
            decay *= self._unexplained() if self.network.n_neurons else 1 / len(self.task)
        (rule,) = rule.with_decays([decay])
        names = [name for name, unit in network.neurons.items() if unit.activation.differentiable and not unit.frozen]
        rule.train(network, names, self.task, self.rng)
        return network

    def _dropout(self, unexplained: float) -> dict[str, float]:
        if not isinstance(self.rule, Evidence) or self.rule.dropout is not None:
            return {}
        noise = min(unexplained, self._unexplained_by_neighbours)
        return {"dropout": min(DROPOUT_A_NOISE * noise**0.5, MAX_DROPOUT)}

    @cached_property
    def _unexplained_by_neighbours(self) -> float:
        """The delta test (Pi and Peterson 1994). It tells noise from a shape that is not yet learned, as a spiral's."""
        rows = self.task.thinned(NEIGHBOURS)
        if len(rows) < 2 or not (variance := rows.targets.var(axis=0).sum()):
            return 1.0
        distances = np.square(rows.inputs).sum(axis=1) - 2 * rows.inputs @ rows.inputs.T
        np.fill_diagonal(distances, np.inf)
        differences = rows.targets - rows.targets[distances.argmin(axis=1)]
        return float(np.square(differences).sum(axis=1).mean() / 2 / variance)

    def _unexplained(self) -> float:
        """The part of a constant answer's loss that the network leaves."""
        whole = self._sample.loss_of(self._sample.best_constant())
        return self._sample.mean_loss(self.network) / whole if whole else 0.0


def _room(budget: Budget, snapshot: Snapshot) -> float:
    """The share of a network that the budget holds."""
    room = min(budget.max_neurons / len(snapshot.neurons), budget.max_parameters / snapshot.n_parameters)
    if room < 1 or budget.max_bytes is None or budget.bytes_of is None:
        return room
    return budget.max_bytes / budget.bytes_of(snapshot)
