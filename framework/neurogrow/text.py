"""Showing users' text so that it stays text, and telling apart the characters that pass for others."""

import csv
import html
import re
import unicodedata
from collections.abc import Iterable
from types import SimpleNamespace

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?|[-+]")
DASHES = "\u2010\u2011\u2012\u2013\u2014\u2015\u2212"
_CYRILLIC = str.maketrans("аеіјкорѕсухАВЕІЈКМНОРЅСТУХ", "aeijkopscyxABEIJKMHOPSCTYX")
_GREEK = str.maketrans("ικνορυχΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "ikvopuxABEZHIKMNOPTYX")
_FULLWIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_PLAIN = _CYRILLIC | _GREEK | _FULLWIDTH | str.maketrans(DASHES + "\xa0", "-" * len(DASHES) + " ")


def printable(text: object) -> str:
    """The text with control characters spelled out, so that they cannot steer a terminal or break XML."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def shorten(text: str, most: int = 36) -> str:
    return text if len(text) <= most else f"{text[: most - 11]}…{text[-10:]}"


def spreadsheet_safe(text: str) -> str:
    """The text with a leading apostrophe if a spreadsheet would run it as a formula."""
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return "'" + text if risky and not _NUMBER.fullmatch(text) else text


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    """CSV whose lines end in a newline. Before Python 3.13, `csv` quotes only the breaks that end its own lines."""
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n").writerows(rows)
    return "".join(f"{line[:-2]}\n" for line in lines)


def html_table(header: Iterable[object], rows: Iterable[Iterable[object]], caption: str = "") -> str:
    """A table for a notebook. The class keeps MathJax from reading a user's dollar signs."""

    def tagged(tag: str, cells: Iterable[object]) -> str:
        return "".join(f"<{tag}>{html.escape(printable(cell))}</{tag}>" for cell in cells)

    lines = [tagged("th", header), *(tagged("td", row) for row in rows)]
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f'<table class="tex2jax_ignore mathjax_ignore">{tagged("caption", filter(None, [caption]))}{body}</table>'


def count(number: int, noun: str) -> str:
    """A number and its noun: "1 row", "1,200 rows", "3 classes"."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith(('s', 'tch')) else 's'}"


def as_seen(text: str) -> str:
    """The text with each look-alike replaced by the ASCII character that it passes for."""
    return unicodedata.normalize("NFC", text).translate(_PLAIN)


def difference(given: str, meant: str) -> str:
    """What tells apart two texts that look the same."""
    given, meant = (unicodedata.normalize("NFC", text) for text in (given, meant))
    if given == meant:
        return "its accented letters are composed in another way"
    one, other = next(pair for pair in zip(given, meant, strict=True) if pair[0] != pair[1])
    return f"it has {_describe(one)} in place of {_describe(other)}"


def _describe(character: str) -> str:
    if character.isalpha() or ord(character) in _FULLWIDTH:
        return f"a {unicodedata.name(character).split()[0].title()} {character!r}"
    if character in DASHES:
        return f"a typographic dash {character!r}"
    return {"\xa0": "a non-breaking space", " ": "a space"}.get(character, f"a plain {character!r}")
