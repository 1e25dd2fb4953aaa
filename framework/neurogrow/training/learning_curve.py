"""The error by epoch, thinned as it comes so that it never outgrows a model's file."""

import numpy as np

from neurogrow.components.hooks import Epoch

MAX_POINTS = 200


class LearningCurve:
    """An observer of epochs. Units that are trained one by one are averaged, as if they had learned together."""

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
