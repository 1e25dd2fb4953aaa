"""Plots of an explanation: the columns' importance, their effects, and one row's contributions."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator

from neurogrow.explanation.effects import Effect
from neurogrow.explanation.explaining import required_importance
from neurogrow.explanation.wording import describe_importance, describe_response, format_change, leading_contributions
from neurogrow.model.model import Model
from neurogrow.model.scores import format_number
from neurogrow.views.figures import OKABE_ITO, Plot, axes_or_new, class_colours, plain, plain_apart
from neurogrow.views.fonts import choose_fonts

MAX_BARS, MAX_EFFECTS, MAX_CATEGORIES, MAX_LINES = 15, 12, 12, 10
ACROSS = 3
LEVEL_LETTERS = 28
"""Categories with more letters in all are written at a slant."""
BLUE, ORANGE = OKABE_ITO[:2]


def importance(model: Model, table: Any = None, axes: Axes | None = None) -> Figure:
    """The most important columns. A table is needed only if the model has no saved importance."""
    found = required_importance(model, None if table is None else model.table_of(table))
    rises = list(found.columns.items())[:MAX_BARS]
    figure, axes = axes_or_new(axes, (7, 1.2 + 0.28 * len(rises)))
    axes.barh(range(len(rises)), [rise for _, rise in rises], color=BLUE)
    _name_rows(axes, plain_apart(name for name, _ in rises))
    axes.set_xlabel(plain(describe_importance(found.measure, found.rows), 120), fontsize=9)
    return figure


def effects(model: Model, table: Any = None, columns: Sequence[str] | None = None) -> Figure:
    """A panel for each column, on one scale; by default for the most important. See `Model.effects`."""
    saved = model.findings.importance
    found = model.effects(table, columns or list(saved.columns if saved else model.encoding.spans)[:MAX_EFFECTS])
    names = found.names[:MAX_LINES]
    across = 2 if len(found.columns) == 4 else min(ACROSS, len(found.columns))
    down = math.ceil(len(found.columns) / across)
    figure = Plot(figsize=(max(3.4 * across, 6), 0.9 + 2.5 * down), layout="constrained")
    panels: list[Axes] = []
    for place, effect in enumerate(found.columns, 1):
        panels.append(figure.add_subplot(down, across, place, sharey=panels[0] if panels else None))
        draw_effect(panels[-1], effect, names)
        panels[-1].tick_params(labelleft=place % across == 1 % across)
    if len(names) > 1:
        labels = plain_apart(names)
        figure.legend(panels[0].lines[: len(names)], labels, loc="outside lower center", ncols=5, frameon=False)
    figure.supylabel(f"change in {plain(describe_response(found.unit, found.names), 50)}", fontsize=10)
    title = "Each column's own effect" if found.additive else "Partial dependence"
    base = textwrap.fill(f"0 is {plain(found.base_is, 200)}", max(42 * across, 75))
    figure.suptitle(f"{title}\n{base}", fontsize=10)
    return figure


def contributions(model: Model, table: Any, row: int, of: str | None = None, axes: Axes | None = None) -> Figure:
    """The way from the base to one row's answer. Rows count from 1."""
    return waterfall(model.explain(table, row, of=of), axes)


def waterfall(facts: Mapping[str, Any], axes: Axes | None = None) -> Figure:
    names, cells, steps = zip(*leading_contributions(facts, MAX_BARS), strict=True)
    figure, axes = axes_or_new(axes, (7.5, 1.6 + 0.3 * len(steps)))
    starts = facts["base"] + np.cumsum([0, *steps[:-1]])
    axes.use_sticky_edges = False
    bars = axes.barh(range(len(steps)), steps, left=starts, color=[BLUE if step >= 0 else ORANGE for step in steps])
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    axes.bar_label(bars, list(map(format_change, steps)), padding=3, fontsize=8, bbox=backing)
    axes.axvline(facts["base"], color="0.5", linewidth=0.8, linestyle="dashed", zorder=0)
    axes.axvline(facts["value"], color="0.2", linewidth=0.8, zorder=0)
    axes.margins(x=0.2)
    labels = [f"{plain(name)} = {plain(cell, 20)}" if cell else name for name, cell in zip(names, cells, strict=True)]
    _name_rows(axes, labels)
    axes.set_xlabel(plain(describe_response(facts["unit"], [facts["of"]]), 60))
    way = f"from the base, {format_number(facts['base'])} (dashed), to {format_number(facts['value'])}"
    axes.set_title(f"Row {facts['row']}: {way}", fontsize=10)
    return figure


def _name_rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.spines[["top", "right"]].set_visible(False)
    choose_fonts(axes)


def draw_effect(axes: Axes, effect: Effect, names: Sequence[str]) -> None:
    changes, title = effect.changes[:, : len(names)], plain(effect.column)
    title += f": {effect.aspect}" if effect.aspect else ""
    style: dict[str, Any] = {"marker": "o", "linestyle": "none"} if len(changes) <= 2 else {}
    x: Any = effect.values
    if effect.kind == "category":
        shown = np.sort(np.argsort(-np.abs(changes).max(axis=1), kind="stable")[:MAX_CATEGORIES])
        title += f" ({len(shown)} of {len(changes)})" if len(shown) < len(changes) else ""
        x, changes, style = np.arange(len(shown)), changes[shown], {"marker": "o", "linestyle": "none"}
        labels = plain_apart((effect.values[place] for place in shown), 18)
        axes.set_xticks(x, labels)
        for label in axes.get_xticklabels() if len("".join(labels)) > LEVEL_LETTERS else ():
            label.set(rotation=40, horizontalalignment="right", rotation_mode="anchor")
        axes.set_xlim(-0.6, len(shown) - 0.4)
    elif effect.kind == "date":
        x = (np.array(x) * 86_400).astype("datetime64[s]")
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=6))  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    else:
        title += " (days)" if effect.kind == "duration" else ""
        axes.xaxis.set_major_locator(FixedLocator(x) if len(x) <= 2 else MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    for line, colour in zip(changes.T, class_colours(len(names)), strict=True):
        axes.plot(x, line, color=colour, **style)
    axes.axhline(0, color="0.75", linewidth=0.8, zorder=0)
    axes.set_title(title, fontsize=10)
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
