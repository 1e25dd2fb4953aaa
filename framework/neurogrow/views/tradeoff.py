"""The plot of a comparison: score against size."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from neurogrow.text import MEASURES
from neurogrow.views.figures import OKABE_ITO, axes_or_new, plain

MARKERS = "o^vDPX<>*h"


def score_against_size(results: Sequence[Mapping[str, Any]], measure: str, axes: Axes | None = None) -> Figure:
    """Each entrant's mean score, with a bar of one standard deviation over the folds. Baselines are hollow."""
    figure, axes = axes_or_new(axes, (7.6, 4.4))
    handles = []
    for place, result in enumerate(results):
        number = sum(other["baseline"] == result["baseline"] for other in results[:place])
        colour = OKABE_ITO[number % 7]
        marker, face = ("s", "white") if result["baseline"] else (MARKERS[number % len(MARKERS)], colour)
        x, y = max(result["parameters"], 1), result[measure]
        axes.errorbar(x, y, result["spread"], color=colour, linewidth=0.8, alpha=0.5)
        handles += axes.plot(x, y, marker, color=colour, markerfacecolor=face, markersize=8, markeredgewidth=1.5)
    axes.set(xscale="log", xlabel="parameters", ylabel=f"{MEASURES[measure]} on held-out folds")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    if measure == "balanced_accuracy":
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    names = [plain(result["name"]) for result in results]
    axes.legend(
        handles, names, loc="center left", bbox_to_anchor=(1.02, 0.5), frameon=False, fontsize=9, title="best first"
    )
    return figure
