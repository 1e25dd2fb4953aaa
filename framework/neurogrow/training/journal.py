"""What a strategy tells of its growth, kept until it is known which variant of the step counts."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from neurogrow.components.hooks import Event
from neurogrow.data.task import Task
from neurogrow.errors import TrainingError
from neurogrow.network.network import Network


class Journal:
    def __init__(self, on_event: Callable[[Event], object]) -> None:
        self.variant: int | None = None
        """The variant that is being tried; None while the strategy does what all of them share."""
        self._on_event, self._step = on_event, 1
        self._told: list[tuple[int | None, Event]] = []
        self._neurons: set[str] = set()

    def tell(self, event: str, /, preview: Callable[[], Network] | None = None, **facts: Any) -> None:
        told = Event(step=self._step, event=event, **_plain(facts))
        told.preview = preview
        self._told.append((self.variant, told))

    def end_step(self, kept: int, network: Network, task: Task) -> None:
        """A step of which the strategy said nothing is told by the neurons that it added."""
        self._told = [(variant, event) for variant, event in self._told if variant in (None, kept)]
        if not self._told:
            self.tell("grown", added=[name for name in network.neurons if name not in self._neurons])
        last = self._told[-1][1]
        last["network_neurons"] = network.n_neurons
        if task.n_outputs:
            last["network_error"] = task.error(network)
        self.publish()
        self._step, self._neurons = self._step + 1, set(network.neurons)

    def publish(self) -> None:
        told, self._told, self.variant = self._told, [], None
        for _, event in told:
            self._on_event(event)


def _plain(value: Any) -> Any:
    """A copy that JSON can hold, and that the strategy can no longer change."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if not isinstance(value, str | int | float | None):
        raise TrainingError(f"`task.trace` takes numbers, text, arrays, lists and mappings; not {type(value).__name__}")
    return value
