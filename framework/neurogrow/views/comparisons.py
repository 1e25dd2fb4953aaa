"""The plots of a comparison: score against size on one table, and critical differences over several (Demšar 2006)."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from neurogrow.text import MEASURES
from neurogrow.views.figures import BLUE, OKABE_ITO, axes_or_new, plain

BAR_GAP = 0.45
"""In rows of names."""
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


def critical_difference(
    ranks: Mapping[str, float],
    different: Collection[tuple[str, str]],
    critical: float | None,
    score: str,
    axes: Axes | None = None,
) -> Figure:
    """`ranks` is best first, and `different` holds the pairs, better first, that differ significantly."""
    names, worst = list(ranks), max(len(ranks), 2)
    groups = list(_groups(names, different))
    half, first_row = (len(names) + 1) // 2, BAR_GAP * len(groups) + 1
    depth = first_row + half
    figure, axes = axes_or_new(axes, (8.4, 1.1 + 0.24 * depth))
    margin = 0.04 * (worst - 1)
    for number, (name, rank) in enumerate(ranks.items()):
        left = number < half
        row, end = (first_row + number, 1 - margin) if left else (first_row + len(names) - 1 - number, worst + margin)
        axes.plot([rank, rank, end], [0, row, row], color="0.35", linewidth=0.8, clip_on=False)
        label = f"{plain(name, 48)}  {rank:.2f} " if left else f" {rank:.2f}  {plain(name, 48)}"
        axes.text(end, row, label, ha="right" if left else "left", va="center", fontsize=9)
    for number, (better, worse) in enumerate(groups, 1):
        span = [ranks[better], ranks[worse]]
        axes.plot(span, [BAR_GAP * number] * 2, color=BLUE, linewidth=3.5, solid_capstyle="round")
    axes.set(xlim=(1, worst), ylim=(depth - 0.5, 0), yticks=[])
    axes.xaxis.set_major_locator(MaxNLocator(20, integer=True))
    axes.xaxis.tick_top()
    axes.spines[["left", "right", "bottom"]].set_visible(False)
    axes.set_title(f"mean rank by {score}", fontsize=10)
    bars = "A bar joins entrants that do not differ significantly."
    axes.set_xlabel(f"{bars} Critical difference: {critical:.2f}." if critical else bars, fontsize=9, color="0.3")
    return figure


def _groups(names: Sequence[str], different: Collection[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """The ends of each longest run of entrants in which no two differ."""
    reached = 0
    for first, name in enumerate(names):
        last = max(n for n in range(first, len(names)) if (name, names[n]) not in different)
        if last > max(first, reached):
            yield name, names[last]
            reached = last
