"""A diagram's colours and legend, and the escaping that keeps users' text as text."""

import html
import textwrap
from dataclasses import dataclass, field

from neurogrow.text import printable, shorten

POSITIVE, NEGATIVE = "#0072B2", "#D55E00"  # Okabe and Ito's blue and vermilion, safe for colour-blind readers
NEUTRAL, INK = "#9aa0a6", "#202124"
ROLE_FILLS = ["#F7C96B", "#9AD2F2", "#80CFB9", "#E0AFCA", "#F0E442", "#C2B5E3", "#C9C9C9"]


def label(*lines: str) -> str:
    """A Graphviz label. It reads backslashes, entities and angle brackets even between quotes."""
    return r"\n".join(
        html.escape(printable(line).replace("\\", "\\\\")).replace("&#x27;", "'") for line in lines if line
    )


@dataclass
class Legend:
    title: str = ""
    signs: bool = False
    roles: dict[str, str] = field(default_factory=dict)
    """Each fill, by its explanation."""
    symbols: dict[str, str] = field(default_factory=dict)
    """What each symbol means."""
    remarks: list[str] = field(default_factory=list)

    def as_table(self) -> str:
        """An HTML-like label, or nothing if there is nothing to explain."""
        lines = [f"<b>{_markup(shorten(self.title, 100))}</b>"] if self.title else []
        if self.signs:
            lines.append(
                f"{_key('▬', POSITIVE)} positive and {_key('▬', NEGATIVE)} negative weights; the wider, the larger"
            )
        lines += [f"{_key('●', fill)} {_markup(shorten(meaning, 110))}" for meaning, fill in self.roles.items()]
        lines += [f"<b>{_markup(symbol)}</b>  {_markup(meaning)}" for symbol, meaning in self.symbols.items()]
        lines += [_markup(line) for remark in self.remarks for line in textwrap.wrap(remark, 84)]
        rows = "".join(f'<tr><td align="left">{line}</td></tr>' for line in lines)
        return f'<<table border="0" cellspacing="1" cellpadding="0"><tr><td> </td></tr>{rows}</table>>' if lines else ""


def _markup(text: str) -> str:
    return label(text) or " "


def _key(glyph: str, colour: str) -> str:
    return f'<font color="{colour}" point-size="14">{glyph}</font>'
