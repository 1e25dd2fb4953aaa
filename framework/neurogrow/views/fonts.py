"""Choosing installed fonts for matplotlib, which does not look for one that has a letter."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from matplotlib.artist import Artist
from matplotlib.font_manager import findSystemFonts, fontManager, get_font
from matplotlib.text import Text


def families_for(text: str, preferred: Sequence[str]) -> list[str]:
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
    """Give each text in a figure or an axes fonts for the letters that its own font lacks."""
    for text in artist.findobj(Text):
        if not text.get_text().isascii():
            text.set_fontfamily(families_for(text.get_text(), [text.get_fontname()]))


@cache
def _add_new_fonts() -> None:
    """matplotlib lists the fonts when it is first used, and so misses one that was installed to mend a plot."""
    for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError):  # a font that it cannot draw with
            fontManager.addfont(path)
