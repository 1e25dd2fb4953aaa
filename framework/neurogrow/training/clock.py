"""Why a fit ends, and the one clock that turns its deadline and Ctrl-C into such an ending."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from threading import Event

from neurogrow.results.history import StopReason


@dataclass(frozen=True)
class Ending:
    reason: StopReason
    detail: str | None = None
    """The strategy's own words."""

    @property
    def over_budget(self) -> bool:
        return self.reason in ("max_neurons", "max_parameters", "max_bytes", "max_seconds")


INTERRUPTED, OUT_OF_TIME = Ending("interrupted"), Ending("max_seconds")


@dataclass(frozen=True)
class Clock:
    deadline: float | None = None
    """A reading of `time.monotonic()`."""
    _interruption: Event = field(default_factory=Event)

    @classmethod
    def allowing(cls, seconds: float | None) -> Clock:
        return cls(None if seconds is None else time.monotonic() + seconds)

    def share(self, fraction: float) -> Clock:
        """The clock of a stage that may take this fraction of the time that is left. Ctrl-C stops them both."""
        if self.deadline is None:
            return self
        now = time.monotonic()
        return replace(self, deadline=now + fraction * (self.deadline - now))

    @property
    def interrupted(self) -> bool:
        return self._interruption.is_set()

    @property
    def ending(self) -> Ending | None:
        if self.interrupted:
            return INTERRUPTED
        return OUT_OF_TIME if self.deadline is not None and time.monotonic() > self.deadline else None

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Ctrl-C, which the command makes of SIGTERM too, ends the block and stops the clock."""
        try:
            yield
        except KeyboardInterrupt:
            self._interruption.set()
