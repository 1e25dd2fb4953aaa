"""What the plots share: a figure that needs no pyplot, colours, and text that stays text."""

import io
from collections.abc import Iterable
from typing import Any, cast

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from neurogrow.text import printable, shorten_apart
from neurogrow.views.captions import to_within
from neurogrow.views.fonts import choose_fonts

OKABE_ITO = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
CLASS_COLOURS = [*OKABE_ITO[:3], "#C46A9D", "#A07800", "#000000", "#7B4FC9", "#1C9BB5", "#8C3B12", "#7A7A7A"]
"""Each has a contrast of 3 to 1 on white, and on the report's dark page."""


class Plot(Figure):
    """A figure that shows itself in Jupyter, and finds fonts for its letters."""

    def draw(self, renderer: RendererBase) -> None:
        choose_fonts(self)
        super().draw(renderer)

    def _repr_png_(self) -> bytes:
        return encoded(self, "png")


def axes_or_new(axes: Axes | None, size: tuple[float, float]) -> tuple[Figure, Axes]:
    axes = axes or Plot(figsize=size, layout="constrained").add_subplot()
    return cast("Figure", axes.get_figure(root=True)), axes


def encoded(figure: Figure, form: str, **options: Any) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=form, dpi=130, **options)
    return content.getvalue()


def mark_numbers(axis: Axis, percent: bool = False) -> None:
    """Few ticks, each with its whole value and no common factor apart."""
    factor, sign = (100, "%") if percent else (1, "")
    step = factor * np.ptp(axis.get_view_interval()) / 100
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda value, _: to_within(factor * value, step) + sign)


def mark_counts(axes: Axes, name: str) -> None:
    """A horizontal axis of whole numbers, such as steps."""
    axes.set_xlabel(name)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axes.spines[["top", "right"]].set_visible(False)


def plain(text: object, most: int = 30) -> str:
    """Users' text as matplotlib will show it verbatim: it reads $...$ as a formula."""
    return plain_apart([text], most)[0]


def plain_apart(texts: Iterable[object], most: int = 30) -> list[str]:
    """The same for several names, which must not become alike."""
    return [label.replace("$", r"\$") for label in shorten_apart([printable(text) for text in texts], most)]


def class_colours(number: int) -> list[str]:
    """The first are those that colour-blind readers tell apart best."""
    if number <= len(CLASS_COLOURS):
        return CLASS_COLOURS[:number]
    return [to_hex(colormaps["turbo"](n / (number - 1))) for n in range(number)]
