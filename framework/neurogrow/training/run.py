"""One strategy at work on one set of rows, advanced a step at a time."""

from neurogrow.components.strategy import Steps, Variants
from neurogrow.data.task import Task
from neurogrow.errors import TrainingError
from neurogrow.network.budget import BudgetReached
from neurogrow.network.network import Network
from neurogrow.network.neuron import Snapshot
from neurogrow.training.clock import Ending
from neurogrow.training.recording import Journal


class Run:
    """A step is `advance`, then `attempt` for one or more variants, then `keep` for one of those.

    A plain yield counts as one variant. Once the run has an `ending`, these calls do nothing.
    """

    def __init__(
        self,
        network: Network,
        task: Task,
        steps: Steps,
        *,
        stops_at_zero: bool,
        max_error: float | None = None,
        journal: Journal | None = None,
    ) -> None:
        self.network, self.task, self._journal = network, task, journal
        self.latest: Snapshot | None = None
        """The last complete step."""
        self.ending: Ending | None = None
        self._steps, self._stops_at_zero = steps, stops_at_zero and task.has_labels
        self._max_error = max_error if task.n_outputs else None
        self._variants: Variants = ()
        self._choice = 0
        self._start: Snapshot | None = None
        self._attempts: dict[int, Snapshot] = {}

    def advance(self) -> int:
        """Let the strategy work up to its next yield. Returns how many variants it offers."""
        if self.ending:
            return 0
        try:
            # A strategy that hands over with `yield from` to a plain iterator could not take `send`.
            offered = self._steps.send(self._choice) if self._variants else next(self._steps)
        except StopIteration as end:
            self.ending = Ending("finished", end.value)
        except BudgetReached as reached:
            self.ending = Ending(reached.limit)
        else:
            self.accept(offered)
            return len(self._variants) or 1
        if self._journal:
            self._journal.publish()  # of a step that was not finished
        return 0

    def accept(self, offered: object) -> None:
        """Take what was yielded as the step's variants."""
        if offered is not None and not (isinstance(offered, list | tuple) and all(map(callable, offered))):
            raise TrainingError(f"a strategy yields nothing, or a list of functions; not {offered!r}")
        self._variants, self._attempts = offered or (), {}
        self._start = self.network.snapshot() if len(self._variants) > 1 else None

    def attempt(self, variant: int) -> bool:
        """Bring the network to one variant of the step. Returns whether that could be done."""
        if self.ending:
            return False
        if self._journal:
            self._journal.variant = variant
        try:
            if self._attempts and self._start:
                self._restore(self._start)
            if self._variants:
                self._variants[min(variant, len(self._variants) - 1)]()
        except BudgetReached as reached:
            self.ending = Ending(reached.limit)
            return False
        if not self.network.outputs:
            raise TrainingError("the strategy yielded a network with no outputs; call `set_outputs` first")
        snapshot = self.network.snapshot()
        if not self.network.budget.holds_bytes(snapshot):
            self.ending = Ending("max_bytes")
            return False
        self._attempts[variant] = snapshot
        return True

    def keep(self, variant: int) -> None:
        if self.ending:
            return
        self.latest, self._choice = self._attempts[variant], min(variant, max(len(self._variants), 1) - 1)
        if len(self._attempts) > 1:
            self._restore(self.latest)
        if self._journal:
            self._journal.end_step(variant, self.network, self.task)
        if self._stops_at_zero and not self.task.wrong(self.network).any():
            self.ending = Ending("exact")
        elif self._max_error is not None and self.task.error(self.network) <= self._max_error:
            self.ending = Ending("max_error")

    def _restore(self, snapshot: Snapshot) -> None:
        """Going back is always allowed, even when the time is up."""
        with self.network.untimed():
            self.network.restore(snapshot)
