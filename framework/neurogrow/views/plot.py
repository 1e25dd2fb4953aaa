"""Plots of a model, as matplotlib figures. Each draws on `axes` if given, and returns the figure."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from neurogrow.errors import DataError
from neurogrow.model.model import Model
from neurogrow.views.decision_regions import regions
from neurogrow.views.explanations import contributions, effects, importance, pair
from neurogrow.views.figures import axes_or_new, choose_fonts, mark_names, plain_apart
from neurogrow.views.growth_curve import growth, learning_curve
from neurogrow.views.pixel_grids import pixels

__all__ = [
    "confusion",
    "contributions",
    "effects",
    "growth",
    "importance",
    "learning_curve",
    "pair",
    "pixels",
    "regions",
]


def confusion(model: Model, table: Any, axes: Axes | None = None) -> Figure:
    """The confusion matrix on a table that has the true labels. Colour shows the share of each true class."""
    scores = model.evaluate(table)
    if scores.confusion is None or scores.labels is None:
        raise DataError("a confusion matrix needs a model with one column of classes")
    counts, labels = np.array(scores.confusion), plain_apart(scores.labels, 24)
    side = min(2.8 + 0.22 * len(labels) + 0.06 * max(map(len, labels)), 10)
    figure, axes = axes_or_new(axes, (side + 0.3, side))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    if len(labels) <= 40:
        size = 10 if len(labels) <= 12 else 7
        mark_names(axes, labels)
        axes.set_yticks(range(len(labels)), labels)
        axes.tick_params(labelsize=size)
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour, fontsize=size)
    axes.set(xlabel="predicted", ylabel="true")
    choose_fonts(axes)
    return figure
