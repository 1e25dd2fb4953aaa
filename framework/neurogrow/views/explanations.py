"""Plots of an explanation: the columns' importance, their effects, and one row's contributions."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from neurogrow.arrays import Array
from neurogrow.explanation import wording
from neurogrow.explanation.effects import Dependence, Effects, ranked_columns
from neurogrow.explanation.explaining import required_importance
from neurogrow.explanation.pairs import pair_effect
from neurogrow.explanation.response import VALUE_LINKS
from neurogrow.model.model import Model
from neurogrow.text import format_number
from neurogrow.views.figures import (
    BLUE,
    ORANGE,
    Plot,
    axes_or_new,
    choose_fonts,
    class_colours,
    mark_names,
    mark_numbers,
    plain,
    plain_apart,
)

MAX_BARS, MAX_EFFECTS, MAX_CATEGORIES, MAX_LINES = 15, 12, 12, 10
ACROSS = 3
EXTREME = 4
"""One category that would stretch the effects' scale by more than this factor is left off it."""


def importance(model: Model, table: Any = None, axes: Axes | None = None) -> Figure:
    """The most important columns, with their standard errors. A table is needed only if the model has none saved."""
    found = required_importance(model, None if table is None else model.table_of(table))
    names, noise = list(found.columns)[:MAX_BARS], found.within_noise
    figure, axes = axes_or_new(axes, (7, 1.2 + 0.28 * len(names)))
    rises, spreads = zip(*((found.columns[name], found.spread.get(name, 0)) for name in names), strict=True)
    axes.barh(range(len(names)), rises, xerr=spreads, color=["0.75" if name in noise else BLUE for name in names])
    _name_rows(axes, plain_apart(names))
    meaning = plain(wording.describe_importance(found.measure, found.rows), 120)
    axes.set_xlabel(f"{meaning}\nA line is the standard error, and a grey bar is within the noise.", fontsize=9)
    return figure


def effects(model: Model, table: Any = None, columns: Sequence[str] | None = None) -> Figure:
    """A panel for each column, on one scale; by default for the most important. See `Model.effects`."""
    found = model.effects(table, columns or ranked_columns(model)[:MAX_EFFECTS])
    title = "Each column's own effect" if found.additive else "Partial dependence"
    return _figure(found, f"{title}. The dashed line is {plain(found.base_is, 200)}.")


def pair(model: Model, first: str, second: str, table: Any = None, of: str | None = None) -> Figure:
    """How two columns act together: the effect of one, with a line for each of some values of the other."""
    return _figure(pair_effect(Dependence(model, table), [first, second], of), "")


def _figure(found: Effects, title: str) -> Figure:
    across = 2 if len(found.columns) == 4 else min(ACROSS, len(found.columns))
    down = math.ceil(len(found.columns) / across)
    figure = Plot(figsize=(max(3.4 * across, 6), 1.2 + 2.5 * down), layout="constrained")
    for place in range(len(found.columns)):
        draw_effect(found, place, axes := figure.add_subplot(down, across, place + 1))
        if place % across:
            axes.set_ylabel("")
    if len(names := found.names[:MAX_LINES]) > 1:
        handles, labels = figure.axes[0].lines[: len(names)], plain_apart(names, 40)
        abreast = max(int(10 * figure.get_figwidth()) // (6 + max(map(len, labels))), 1)
        figure.legend(handles, labels, loc="outside lower center", ncols=abreast, frameon=False)
    figure.suptitle(textwrap.fill(title, max(42 * across, 75)), fontsize=10)
    return figure


def contributions(model: Model, table: Any, row: int, of: str | None = None, axes: Axes | None = None) -> Figure:
    """The way from the base to one row's answer. Rows count from 1."""
    return waterfall(model.explain(table, row, of=of), axes)


def waterfall(facts: Mapping[str, Any], axes: Axes | None = None) -> Figure:
    names, cells, steps = zip(*wording.leading_contributions(facts, MAX_BARS), strict=True)
    figure, axes = axes_or_new(axes, (7.5, 1.6 + 0.3 * len(steps)))
    starts = facts["base"] + np.cumsum([0, *steps[:-1]])
    axes.use_sticky_edges = False
    bars = axes.barh(range(len(steps)), steps, left=starts, color=[BLUE if step >= 0 else ORANGE for step in steps])
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    axes.bar_label(bars, list(map(wording.format_change, steps)), padding=3, fontsize=8, bbox=backing)
    axes.axvline(facts["base"], color="0.5", linewidth=0.8, linestyle="dashed", zorder=0)
    axes.axvline(facts["value"], color="0.2", linewidth=0.8, zorder=0)
    axes.margins(x=0.2)
    named = zip(plain_apart(names), cells, strict=True)
    _name_rows(axes, [f"{name} = {plain(cell, 20)}" if cell else name for name, cell in named])
    axes.set_xlabel(plain(wording.describe_response(facts["unit"], [facts["of"]]), 60))
    way = f"from the base, {format_number(facts['base'])} (dashed), to {format_number(facts['value'])}"
    axes.set_title(f"Row {facts['row']}: {way}", fontsize=10)
    return figure


def _name_rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.spines[["top", "right"]].set_visible(False)
    choose_fonts(axes)


def draw_effect(found: Effects, place: int, axes: Axes) -> None:
    """As a rate or in the target's units, on the scale that all these effects share."""
    effect, (low, high) = found.columns[place], _shared_scale(found)
    answers = effect.answers[:, :MAX_LINES]
    colours = class_colours(answers.shape[1])
    axes.set_prop_cycle(color=colours)
    title = plain_apart(each.column for each in found.columns)[place] + (f": {effect.aspect}" if effect.aspect else "")
    if effect.kind == "category":
        shown = effect.strongest(MAX_CATEGORIES)
        title += f" ({len(shown)} of {len(answers)})" if len(shown) < len(answers) else ""
        title += ", on a wider scale" if answers.min() < low or answers.max() > high else ""
        axes.plot(answers[shown], "o")
        mark_names(axes, plain_apart((effect.values[each] for each in shown), 18))
        axes.set_xlim(-0.6, len(shown) - 0.4)
    else:
        title += " (days)" if effect.kind == "duration" else ""
        _draw_numbers(axes, effect.kind, np.array(effect.values), answers)
    for base, colour in zip(found.base, colours if len(found.base) > 1 else ["0.5"], strict=False):
        axes.axhline(base, color=colour, linewidth=0.8 if len(found.base) <= 3 else 0.3, linestyle="dashed", zorder=0)
    axes.update_datalim([(0, low), (0, high)], updatex=False)
    axes.autoscale(axis="y")
    mark_numbers(axes.yaxis, percent=found.unit not in VALUE_LINKS.values())
    axes.set_ylabel(plain(found.answer), fontsize=9)
    axes.set_title(title, fontsize=10)
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)


def _shared_scale(found: Effects) -> tuple[float, float]:
    """The range of all the answers or, if an extreme category would flatten the other panels, of the rest."""
    every, usual = np.vstack([each.answers for each in found.columns])[:, :MAX_LINES], []
    for each in found.columns:
        may_be_extreme = each.kind == "category" and len(each.values) > 2 and len(found.columns) > 1
        usual.append(np.delete(each.answers, each.strongest(int(may_be_extreme)), axis=0))
    rest = np.vstack(usual)[:, :MAX_LINES]
    shared = rest if np.ptp(every) > EXTREME * np.ptp(rest) else every
    return shared.min(), shared.max()


def _draw_numbers(axes: Axes, kind: str, values: Array, answers: Array) -> None:
    """The answer for a missing value stands apart, at the right."""
    known = ~np.isnan(values)
    x = (values[known] * 86_400).astype("datetime64[s]") if kind == "date" else values[known]
    axes.plot(x, answers[known], "o" if len(x) <= 2 else "-")
    if kind == "date":
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=6))  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    elif len(x) <= 2:
        axes.set_xticks(x, [wording.describe_value(kind, value) for value in x])
    else:
        mark_numbers(axes.xaxis)
    if not known.all():
        beside = axes.get_yaxis_transform()
        axes.plot([1.08], answers[-1:], "o", transform=beside, clip_on=False)  # the colours come round again
        axes.annotate("missing", (1.08, answers[-1].max()), (0, 6), beside, "offset points", ha="center", fontsize=8)
