"""What the model relies on: the columns' importance and effects, and what sets each cluster apart."""

import math
from functools import partial

from markupsafe import Markup
from matplotlib.axes import Axes

from neurogrow.explanation.effects import Effect, Effects, can_give_effects
from neurogrow.explanation.explaining import clusters_of, importance_of
from neurogrow.explanation.wording import describe_importance, describe_response, describe_trait
from neurogrow.model.model import Model
from neurogrow.results.findings import Importance
from neurogrow.tables.table import Table
from neurogrow.text import printable
from neurogrow.views.explanations import LEVEL_LETTERS, MAX_LINES, draw_effect
from neurogrow.views.figures import class_colours
from neurogrow.views.report.plots import inline_plot, mark_numbers

MAX_EFFECTS = 6


class Explanation:
    def __init__(self, model: Model, table: Table | None) -> None:
        self.importance = importance = importance_of(model, table)
        self.importance_is = describe_importance(importance.measure, importance.rows) if importance else ""
        self.rises = _rises(importance) if importance else []
        self.clusters = [
            (cluster.rows, [describe_trait(model.encoding, trait) for trait in cluster.traits])
            for cluster in clusters_of(model, table)
        ]
        self.effects: Effects | None = None
        """None if the columns interact, and there are no rows to average over."""
        self.plots: list[Markup] = []
        if importance and can_give_effects(model, table):
            self.effects = effects = model.effects(table, list(importance.columns)[:MAX_EFFECTS])
            self.response = describe_response(effects.unit, effects.names)
            names = effects.names[:MAX_LINES]
            self.colours = dict(zip(names, class_colours(len(names)), strict=True))
            self.plots = [_plot(effects, effect) for effect in effects.columns]


def _rises(importance: Importance) -> list[tuple[str, str, float]]:
    """Each column's name, its rise to as many decimals as the others', and that as a share of the greatest."""
    greatest = max(map(abs, importance.columns.values()), default=0) or 1
    decimals = max(2 - math.floor(math.log10(greatest)), 0)
    return [(name, f"{rise:z,.{decimals}f}", max(rise / greatest, 0)) for name, rise in importance.columns.items()]


def _plot(effects: Effects, effect: Effect) -> Markup:
    has_long_labels = effect.kind == "category" and len("".join(map(str, effect.values))) > LEVEL_LETTERS
    height = 2.9 if has_long_labels else 2.1
    return inline_plot(partial(_draw, effects, effect), height, f"The effect of {printable(effect.column)}")


def _draw(effects: Effects, effect: Effect, axes: Axes) -> None:
    """On the scale that all the effects share."""
    draw_effect(axes, effect, effects.names[:MAX_LINES])
    changes = [each.changes[:, :MAX_LINES] for each in effects.columns]
    axes.update_datalim([(0, end) for each in changes for end in (each.min(), each.max())], updatex=False)
    axes.autoscale(axis="y")
    mark_numbers(axes.yaxis)
