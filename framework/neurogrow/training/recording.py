"""What is recorded of a run as it goes: a growing strategy's events, and a rule's error by epoch."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from neurogrow.arrays import Array
from neurogrow.components.hooks import Epoch, Event
from neurogrow.data.task import Task
from neurogrow.errors import TrainingError
from neurogrow.network.network import Network

MAX_POINTS = 200


class Journal:
    """What a strategy tells of its growth, kept until it is known which variant of the step counts."""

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


class LearningCurve:
    """An observer of epochs. Units that are trained one by one are averaged."""

    def __init__(self) -> None:
        self._units: dict[str | None, array[float]] = defaultdict(lambda: array("d"))

    def __call__(self, epoch: Epoch) -> None:
        self._units[epoch.unit].extend((epoch.number, epoch.error))

    def points(self) -> list[list[float]]:
        """Each is [epoch, error]. The first and the last epoch are among them."""
        curves = [_thinned(np.reshape(points, (-1, 2))).T for points in self._units.values()]
        if not curves:
            return []
        epochs = max((epochs for epochs, _ in curves), key=np.max)
        errors = np.mean([np.interp(epochs, *curve) for curve in curves], axis=0)
        return [[round(float(epoch), 2), float(f"{error:.6g}")] for epoch, error in zip(epochs, errors, strict=True)]


def _thinned(points: Array) -> Array:
    """Every point, or every second, fourth and so on, and the last: at most `MAX_POINTS`."""
    last = len(points) - 1
    stride = 2 ** (last // (MAX_POINTS - 1)).bit_length()
    return points[[*range(0, last, stride), last]]
