"""What the model relies on: the columns' importance, effects and pairs, and what sets each cluster apart."""

import math
from typing import NamedTuple

from markupsafe import Markup

from neurogrow.explanation.effects import Dependence, Effects
from neurogrow.explanation.explaining import clusters_of, importance_of
from neurogrow.explanation.pairs import Interaction, interactions, pair_effect
from neurogrow.explanation.wording import NOISE, describe_importance, describe_strength, describe_trait
from neurogrow.model.model import Model
from neurogrow.results.findings import Importance
from neurogrow.tables.table import Table
from neurogrow.text import printable
from neurogrow.views.explanations import MAX_LINES, draw_effect
from neurogrow.views.figures import LEVEL_LETTERS, class_colours
from neurogrow.views.report.plots import inline, new_axes

MAX_EFFECTS, MAX_PAIRS, PLOTTED_PAIRS = 6, 5, 2


class Rise(NamedTuple):
    column: str
    size: str
    share: float
    """Of the greatest."""
    is_noise: bool


class Plots(NamedTuple):
    colours: dict[str, str]
    """Of the lines, if there are several."""
    pictures: list[Markup]


class Explanation:
    def __init__(self, model: Model, table: Table | None) -> None:
        self.clusters = [
            (cluster.rows, [describe_trait(model.encoding, **dict(trait)) for trait in cluster.traits])
            for cluster in clusters_of(model, table)
        ]
        self.importance = importance = importance_of(model, table)
        self.rises = _rises(importance) if importance else []
        self.drivers = [rise.column for rise in self.rises if not rise.is_noise]
        self.interactions: list[Interaction] = []
        if importance:
            dependence = Dependence(model, table)
            meaning = describe_importance(importance.measure, importance.rows)
            self.importance_is = f"This is {meaning}. {NOISE if importance.spread else ''}"
            self.strength_is = describe_strength(model)
            self.effects = dependence.as_effects(list(importance.columns)[:MAX_EFFECTS])
            self.plots = _plots(self.effects)
            self.interactions = interactions(dependence, importance)[:MAX_PAIRS]
            self.pairs = [_plots(pair_effect(dependence, pair.columns)) for pair in self.interactions[:PLOTTED_PAIRS]]


def _rises(importance: Importance) -> list[Rise]:
    """All have as many decimals."""
    greatest = max(map(abs, importance.columns.values()), default=0) or 1
    decimals, noise = max(2 - math.floor(math.log10(greatest / 2)), 0), set(importance.within_noise)
    rises = []
    for name, rise in importance.columns.items():
        spread = f" ± {importance.spread[name]:,.{decimals}f}" if name in importance.spread else ""
        rises.append(Rise(name, f"{rise:z,.{decimals}f}{spread}", max(rise / greatest, 0), name in noise))
    return rises


def _plots(effects: Effects) -> Plots:
    pictures = []
    for place, effect in enumerate(effects.columns):
        has_long_labels = effect.kind == "category" and len("".join(map(str, effect.values))) > LEVEL_LETTERS
        draw_effect(effects, place, axes := new_axes(2.9 if has_long_labels else 2.1))
        pictures.append(inline(axes, f"The effect of {printable(effect.column)}"))
    names = effects.names[:MAX_LINES]
    colours = dict(zip(names, class_colours(len(names)), strict=True))
    return Plots(colours if len(colours) > 1 else {}, pictures)
