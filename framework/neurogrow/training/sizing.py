"""What chooses among the steps of growth: the folds, their score, "better" and "enough"."""

from collections.abc import Sequence
from dataclasses import dataclass

from neurogrow.components.criterion import Criterion
from neurogrow.data.rows import Fold
from neurogrow.data.task import Task
from neurogrow.network.network import Network
from neurogrow.results.history import Step
from neurogrow.training.clock import Ending

ROUNDING = 1e-9


@dataclass(frozen=True)
class Sizing:
    """Nothing is compared: the last step is the result."""

    folds: Sequence[Fold]
    """Unless rows are held out, this is one fold that is scored on its training rows."""

    @property
    def holds_out(self) -> bool:
        return self.folds[0].held_out is not self.folds[0].training

    def score(self, network: Network, rows: Task) -> float | None:
        return None

    def better(self, step: Step, best: Step) -> bool:
        return True

    def enough(self, steps: Sequence[Step], chosen: int) -> Ending | None:
        """Why no later step is worth trying, if none is."""
        return None


class ByErrors(Sizing):
    """An exact fit: the fewest wrong training rows win, and only a budget ends the search for fewer."""

    def score(self, network: Network, rows: Task) -> float:
        return rows.error(network)

    def better(self, step: Step, best: Step) -> bool:
        return _lowers(step, best, by=0)


@dataclass(frozen=True)
class ByCriterion(Sizing):
    """The criterion's score, on held-out rows or as a formula on the training rows, with early stopping."""

    criterion: Criterion
    min_gain: float
    patience: int

    def score(self, network: Network, rows: Task) -> float:
        return self.criterion.score(network, rows)

    def better(self, step: Step, best: Step) -> bool:
        return _lowers(step, best, by=self.min_gain)

    def enough(self, steps: Sequence[Step], chosen: int) -> Ending | None:
        if self.holds_out and self.folds[0].held_out.task.has_labels and steps[chosen].error == 0:
            return Ending("finished", "no held-out row is wrong")
        waited = len(steps) - 1 - chosen
        return Ending("no_improvement") if waited >= self.patience else None


def _lowers(step: Step, best: Step, by: float) -> bool:
    if step.score is None or best.score is None:  # a score that is not finite
        return step.score is not None
    return step.score < best.score - abs(best.score) * (by + ROUNDING)
