"""The growth curve: the score that chose the size, at each step."""

from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neurogrow.errors import DataError
from neurogrow.model.model import Model
from neurogrow.results.history import Step
from neurogrow.text import count
from neurogrow.views.figures import BLUE, GREEN, axes_or_new, mark_counts, plain

SIZE = (5.6, 3.6)
ROWS_WRONG = "rows wrong"
MIN_SPAN = 0.1
"""The axis of a score spans at least this share of it, so that a small change looks small."""


class GrowthCurve:
    def __init__(self, model: Model) -> None:
        if model.history is None or not (model.history.search or model.history.steps):
            raise DataError("this model was not grown, so it has no growth curve")
        self.model, self.history = model, model.history
        self.judged = model.history.search or model.history.steps
        """The steps among which one was chosen."""
        self.chosen = min(model.history.chosen, len(self.judged) - 1)

    @property
    def grown(self) -> int:
        """The neurons of the chosen step, as trained on all rows and before any refiner."""
        history = self.history
        if not history.refinements:
            return self.model.network.n_neurons
        return round((history.steps[-1] if history.search and history.steps else self.judged[self.chosen]).neurons)

    @property
    def by_size(self) -> bool:
        """Whether a size names each step. It does not if growth also shrinks, or the folds differ from the model."""
        sizes = [step.neurons for step in self.judged]
        same = all(step.neurons == size for step, size in zip(self.history.steps, sizes, strict=False))
        return same and sizes[self.chosen] == self.grown and all(a < b for a, b in pairwise(sizes))

    @property
    def places(self) -> list[float]:
        """Where each step is on the horizontal axis."""
        return [step.neurons for step in self.judged] if self.by_size else list(range(1, len(self.judged) + 1))

    @property
    def scores_are_errors(self) -> bool:
        """Whether the criterion's score is the step's error, but for a factor."""
        scored = np.array([(step.score, step.error) for step in self.judged if step.score is not None])
        if not scored.size:
            return True
        scores, errors = scored.T
        factors = (1, 2, len(self.model.network.outputs))
        return len(scored) == len(self.judged) and any(np.allclose(scores, n * errors, atol=0) for n in factors)

    @property
    def criterion(self) -> str | None:
        match self.model.trained_with:
            case {"stop": {"criterion": {"name": str(name)} | str(name)}}:
                return name
        return None

    @property
    def error_name(self) -> str:
        if self.model.encoding.task != "regression":
            return ROWS_WRONG
        return "RMSE" if len(self.model.encoding.targets) == 1 else "RMSE, standardised"

    def errors(self, steps: list[Step]) -> list[float]:
        """The share of wrong rows, or the RMSE."""
        targets = self.model.encoding.targets
        if self.model.encoding.task != "regression":
            return [step.error for step in steps]
        return [float(np.sqrt(step.error)) * (targets[0].scale if len(targets) == 1 else 1) for step in steps]

    @property
    def choice(self) -> str:
        step = "" if self.by_size else f"step {self.chosen + 1}, "
        if 0 < (taken := len(self.history.steps)) <= self.chosen:
            step = f"step {self.chosen + 1} ({taken} on all rows), "
        words = f"chosen: {step}{count(self.grown, 'neuron')}"
        if (final := self.model.network.n_neurons) != self.grown:
            return f"{words}; {final:,} after {plain(self.history.refinements[-1].name)}"
        return words


def growth(model: Model, axes: Axes | None = None) -> Figure:
    """The score that chose the size, at each step, with the chosen step marked and the training error beside it.

    A network that did not grow has one size, so for it this is the `learning_curve`.
    """
    if model.history is not None and model.history.learning_curve:
        return learning_curve(model, axes)
    curve = GrowthCurve(model)
    figure, axes = axes_or_new(axes, SIZE)
    history, places = curve.history, curve.places
    rows = "held-out" if history.search else "training"
    if curve.scores_are_errors:
        _plot(axes, places, curve.errors(curve.judged), f"{rows} rows")
        _scale(axes, curve.error_name)
        beside = axes if history.search else None
    else:
        scores = [np.nan if step.score is None else step.score for step in curve.judged]
        _plot(axes, places, scores, f"score on {rows} rows (lower is better)")
        axes.set_ylabel(f"{plain(curve.criterion or 'criterion')} score")
        low, high = axes.get_ylim()
        margin = max(MIN_SPAN * max(abs(low), abs(high)) - (high - low), 0) / 2
        axes.set_ylim(low - margin, high + margin)
        beside = axes.twinx() if len(history.steps) > 1 else None
    if beside and (errors := curve.errors(history.steps[: len(places)])):
        label = "training rows" if beside is axes else "training error (right axis)"
        beside.plot(places[: len(errors)], errors, ".:", color="0.45", linewidth=1.2, label=label, clip_on=False)
        _scale(beside, curve.error_name)
        beside.spines[["top", "left"] if beside is not axes else ["top"]].set_visible(False)
    axes.axvline(places[curve.chosen], color=GREEN, linestyle="--", linewidth=1.3, label=curve.choice)
    mark_counts(axes, "neurons" if curve.by_size else "step")
    lines = [*axes.lines, *(beside.lines if beside and beside is not axes else ())]
    axes.legend(handles=lines, frameon=False, loc="lower left", bbox_to_anchor=(0, 1), borderpad=0, labelspacing=0.2)
    return figure


def learning_curve(model: Model, axes: Axes | None = None) -> Figure:
    """The rule's error by epoch, for a network that did not grow."""
    if model.history is None or not model.history.learning_curve:
        raise DataError("this model has no learning curve; a grown network has a curve by size, which `growth` plots")
    figure, axes = axes_or_new(axes, SIZE)
    epochs, errors = np.transpose(model.history.learning_curve).tolist()
    _plot(axes, epochs, errors, "training rows")
    _scale(axes, "training error")
    mark_counts(axes, "epoch")
    return figure


def _plot(axes: Axes, places: list[float], values: list[float], label: str) -> None:
    size = 4 if len(places) < 40 else 0
    axes.plot(places, values, "o-", color=BLUE, markersize=size, label=label, clip_on=False)


def _scale(axes: Axes, name: str) -> None:
    axes.set_ylabel(name)
    axes.set_ylim(0, 1.05 * axes.dataLim.y1 or 1)
    if name == ROWS_WRONG:
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
