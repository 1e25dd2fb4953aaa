"""What the plots share: a figure that needs no pyplot, colours, and text that stays text and finds its fonts."""

import io
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, cast

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.font_manager import findSystemFonts, fontManager, get_font
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from neurogrow.text import printable, shorten_apart
from neurogrow.views.captions import to_within

OKABE_ITO = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
BLUE, ORANGE, GREEN = OKABE_ITO[:3]
CLASS_COLOURS = [*OKABE_ITO[:3], "#C46A9D", "#A07800", "#000000", "#7B4FC9", "#1C9BB5", "#8C3B12", "#7A7A7A"]
"""Each has a contrast of 3 to 1 on white, and on the report's dark page."""
LEVEL_LETTERS = 28
"""Names along an axis are written at a slant if they have more letters in all."""


class Plot(Figure):
    """A figure that shows itself in Jupyter, and finds fonts for its letters."""

    def draw(self, renderer: RendererBase) -> None:
        choose_fonts(self)
        super().draw(renderer)

    def _repr_png_(self) -> bytes:
        return encoded(self, "png")


def axes_or_new(axes: Axes | None, size: tuple[float, float]) -> tuple[Figure, Axes]:
    axes = axes or Plot(figsize=size, layout="constrained").add_subplot()
    return figure_of(axes), axes


def figure_of(axes: Axes) -> Figure:
    return cast("Figure", axes.get_figure(root=True))


def encoded(figure: Figure, form: str, dpi: int = 130, **options: Any) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=form, dpi=dpi, **options)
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


def mark_names(axes: Axes, labels: Sequence[str]) -> None:
    """A horizontal axis of categories."""
    slant: dict[str, Any] = {"rotation": 40, "horizontalalignment": "right", "rotation_mode": "anchor"}
    is_crowded = len("".join(labels)) > max(LEVEL_LETTERS, 2 * len(labels))
    axes.set_xticks(range(len(labels)), labels, **slant if is_crowded else {})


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


def _families_for(text: str, preferred: Sequence[str]) -> list[str]:
    """The families, in order of preference, that between them have as many of the text's letters as can be had."""
    if not text.isascii():
        _add_new_fonts()
    regular_last = sorted(fontManager.ttflist, key=lambda font: font.weight in (400, "normal"))
    files = {font.name: font.fname for font in regular_last if font.style == "normal"}
    others = sorted(name for name in files if not name.startswith("Last Resort"))  # which has a box for every letter
    missing, chosen = set(map(ord, text + " ")), []
    for family in [*(name for name in preferred if name in files), *others]:
        if found := missing & get_font(files[family]).get_charmap().keys():
            chosen.append(family)
            missing -= found
        if not missing:
            break
    return chosen


def choose_fonts(artist: Artist) -> None:
    """Give each text in a figure or an axes fonts for the letters that its own lacks, which matplotlib does not do."""
    for text in artist.findobj(Text):
        if not text.get_text().isascii():
            text.set_fontfamily(_families_for(text.get_text(), [text.get_fontname()]))


@cache
def _add_new_fonts() -> None:
    """matplotlib lists the fonts when it is first used, and so misses one that was installed to mend a plot."""
    for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError):  # a font that it cannot draw with
            fontManager.addfont(path)
