"""What is recorded of a run as it goes: a growing strategy's events, and a rule's error by epoch."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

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
    """The error by epoch, thinned as it comes. Units that are trained one by one are averaged."""

    def __init__(self) -> None:
        self._units: dict[str | None, _Thinned] = {}

    def __call__(self, epoch: Epoch) -> None:
        if epoch.unit not in self._units:
            self._units[epoch.unit] = _Thinned()
        self._units[epoch.unit].add((epoch.number, epoch.error))

    def points(self) -> list[list[float]]:
        """Each is [epoch, error]. The first and the last epoch are among them."""
        curves = [np.array(thinned.points()).T for thinned in self._units.values()]
        if not curves:
            return []
        epochs = max((epochs for epochs, _ in curves), key=np.max)
        errors = np.mean([np.interp(epochs, *curve) for curve in curves], axis=0)
        return [[round(float(epoch), 2), float(f"{error:.6g}")] for epoch, error in zip(epochs, errors, strict=True)]


class _Thinned:
    """Keeps every point, then every second, then every fourth."""

    def __init__(self) -> None:
        self._kept: list[tuple[float, float]] = []
        self._seen, self._stride = 0, 1

    def add(self, point: tuple[float, float]) -> None:
        if self._seen % self._stride == 0:
            self._kept.append(point)
        if len(self._kept) == MAX_POINTS:
            self._kept, self._stride = self._kept[::2], 2 * self._stride
        self._seen, self._last = self._seen + 1, point

    def points(self) -> list[tuple[float, float]]:
        return self._kept if self._kept[-1] is self._last else [*self._kept, self._last]
