"""What a fit has so far. Growth makes a result, and each later stage improves it or hands it on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from neurogrow.data.rows import Fold
from neurogrow.model.model import Model
from neurogrow.network.budget import Budget
from neurogrow.network.network import Network
from neurogrow.network.neuron import Snapshot
from neurogrow.notes import Note
from neurogrow.results.history import Refinement, Step
from neurogrow.training.clock import Ending
from neurogrow.training.setup import Setup


class Trial(NamedTuple):
    """A network, with the rows that trained it and those that judge it."""

    network: Network
    fold: Fold

    @property
    def model(self) -> Model:
        return Model(self.network, self.fold.training.encoding)


@dataclass(frozen=True)
class Result:
    setup: Setup
    final: Trial
    """The best network so far."""
    trials: Sequence[Trial]
    """Its stand-ins, which have rows that they never saw; empty if none were held out."""
    steps: Sequence[Step]
    """Those among which the size was chosen."""
    snapshots: Sequence[Snapshot]
    """The first fold's network at each of them."""
    choices: Sequence[int]
    """The variant that was kept at each step, up to the chosen one."""
    ending: Ending
    budget: Budget
    replay: Sequence[tuple[Step, Snapshot]]
    """The final network's own steps, if they were measured on its training rows."""
    learning_curve: list[list[float]]
    refinements: Sequence[Refinement] = ()
    notes: Sequence[Note] = ()

    @property
    def chosen(self) -> int:
        return len(self.choices) - 1

    def told(self, note: Note) -> "Result":
        return replace(self, notes=[*self.notes, note])
