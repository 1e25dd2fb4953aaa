"""Labels in Graphviz's HTML. A plot is a table too, so that a graph needs no file beside it."""

import html
import textwrap
from collections.abc import Callable, Iterable, Sequence
from functools import cache

import numpy as np

from neurogrow.arrays import Array
from neurogrow.text import printable
from neurogrow.views.diagram.diagram import INK, MUTED, LegendKey

NORMAL, SMALL = 12, 11
PLOT_WIDTH, PLOT_HEIGHT = 48, 20
PLAIN_TABLE: dict[str, object] = {"border": 0, "cellborder": 0, "cellspacing": 0, "cellpadding": 0}
LEGEND_LINE = 78
"""In characters."""


def text(words: str, size: int = NORMAL, colour: str = INK, bold: bool = False) -> str:
    """Users' text enters a label only here. Graphviz reads backslashes even in HTML, and refuses an empty font."""
    escaped = html.escape(printable(words).replace("\\", "\\\\")) or " "
    return _tag("font", _tag("b", escaped) if bold else escaped, **{"point-size": size, "color": colour})


def cell(content: str = "", **attributes: object) -> str:
    return _tag("td", content, **attributes)


def table(rows: Iterable[Iterable[str]], **attributes: object) -> str:
    """Each row is a list of cells."""
    body = "".join(_tag("tr", "".join(row)) for row in rows)
    return _tag("table", body, **PLAIN_TABLE | attributes)


def stack(lines: Iterable[str]) -> str:
    return table([cell(line)] for line in lines)


def bar_plot(values: Array, colour: Callable[[float], str], background: str, gap: int = 0) -> str:
    """Bars up and down from zero, on their own scale. With no gap, they fill the area under a curve."""
    span = np.ptp(np.append(values, 0)) or 1
    heights = np.round(PLOT_HEIGHT * values / span).astype(int).tolist()
    pitch = max(PLOT_WIDTH // len(heights), 2)
    rows = [[_bar(max(sign * height, 0), pitch, gap, colour(sign), sign > 0) for height in heights] for sign in (1, -1)]
    return table([[cell(table(rows), width=PLOT_WIDTH + 4, height=PLOT_HEIGHT + 4)]], bgcolor=background)


@cache
def _bar(height: int, pitch: int, gap: int, colour: str, rises: bool) -> str:
    size = {"fixedsize": "true", "width": min(pitch - gap, 10), "height": height}
    block = table([[cell()]], bgcolor=colour, valign="bottom" if rises else "top", **size) if height else ""
    return cell(block, width=pitch)


def caption(title: str, legend: Sequence[tuple[str, LegendKey | None]], columns: int) -> str:
    """The title, and under it the legend."""
    length = -(-len(legend) // columns)
    parts = [legend[start : start + length] for start in range(0, len(legend), length or 1)]
    keys = [cell(table(map(_legend_row, part), cellspacing=2), valign="top") for part in parts]
    heading = [[cell(text(title, 14, bold=True), align="left", height=24, colspan=columns)]] if title else []
    return table([[cell(height=8)], *heading, keys or [cell()]])


def _legend_row(entry: tuple[str, LegendKey | None]) -> list[str]:
    words, key = entry
    sample = text(key.symbol, SMALL, key.colour, bold=True) if key else ""
    if key and key.fill:
        sample = table([[cell()]], border=1, color=key.colour, bgcolor=key.fill, fixedsize="true", width=22, height=12)
    lines = (text(line, SMALL, INK if key else MUTED) for line in textwrap.wrap(words, LEGEND_LINE))
    return [cell(sample, width=36, valign="top"), cell("<br/>".join(lines), align="left", balign="left")]


def _tag(name: str, content: str, **attributes: object) -> str:
    settings = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<{name}{settings}>{content}</{name}>"
