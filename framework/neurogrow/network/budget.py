"""The limits that a growing network's edits must keep to."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from neurogrow import limits
from neurogrow.network.neuron import Snapshot


class BudgetReached(Exception):
    """An edit would pass the budget. Strategies let this through: the loop falls back to the last step."""

    def __init__(self, limit: Literal["max_neurons", "max_parameters", "max_bytes", "max_seconds"]) -> None:
        super().__init__(limit)
        self.limit = limit


@dataclass(frozen=True)
class Budget:
    """The limits that a network's edits must keep to."""

    max_neurons: int = limits.NEURONS
    """The most neurons, outputs included."""
    max_parameters: int = limits.PARAMETERS
    """The most stored numbers."""
    deadline: float | None = None
    """A reading of `time.monotonic()`."""
    max_bytes: int | None = None
    """For the constants of an export. Edits are not held to it, but each step is."""
    bytes_of: Callable[[Snapshot], int] | None = None
    """Measures a network for `max_bytes`."""

    def check(self, neurons: int = 0, parameters: int = 0) -> None:
        """Raise `BudgetReached` if that size is too large or the time is up. Long loops may call it too."""
        if neurons > self.max_neurons:
            raise BudgetReached("max_neurons")
        if parameters > self.max_parameters:
            raise BudgetReached("max_parameters")
        if self.out_of_time:
            raise BudgetReached("max_seconds")

    def holds_bytes(self, snapshot: Snapshot) -> bool:
        """Whether a network is within `max_bytes`. Measuring that takes some milliseconds."""
        return self.max_bytes is None or self.bytes_of is None or self.bytes_of(snapshot) <= self.max_bytes

    @property
    def out_of_time(self) -> bool:
        """Whether the deadline has passed."""
        return self.deadline is not None and time.monotonic() > self.deadline
