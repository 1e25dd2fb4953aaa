"""Text for people: users' text that stays text, numbers and scores, and the characters that pass for others."""

import csv
import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from types import SimpleNamespace

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?|[-+]")
DASHES = "\u2010\u2011\u2012\u2013\u2014\u2015\u2212"
_CYRILLIC = str.maketrans("аеіјкорѕсухАВЕІЈКМНОРЅСТУХ", "aeijkopscyxABEIJKMHOPSCTYX")
_GREEK = str.maketrans("ικνορυχΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "ikvopuxABEZHIKMNOPTYX")
_FULLWIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_PLAIN = _CYRILLIC | _GREEK | _FULLWIDTH | str.maketrans(DASHES + "\xa0", "-" * len(DASHES) + " ")
MEASURES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "log_loss": "log loss",
    "roc_auc": "AUC",
    "average_precision": "average precision",
    "poisson_deviance": "Poisson deviance",
    "tweedie_deviance": "Tweedie deviance",
    "pinball_loss": "pinball loss",
    "share_below": "share below",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
}


def printable(text: object) -> str:
    """The text with control characters spelled out, so that they cannot steer a terminal or break XML."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def shorten(text: str, most: int = 36) -> str:
    return text if len(text) <= most else f"{text[: most - 11]}…{text[-10:]}"


def shorten_apart(texts: Sequence[str], most: int) -> list[str]:
    """Texts that would look alike show where they differ or, failing that, stay whole."""
    alike: dict[str, list[str]] = {}
    for text in sorted(set(texts)):
        alike.setdefault(shorten(text, most), []).append(text)
    labels = {}
    for short, group in alike.items():
        for place, text in enumerate(group):
            nearest = {*group[max(place - 1, 0) : place + 2]} - {text}
            labels[text] = _around_difference(text, nearest, most) if nearest else short
    uses = Counter(labels.values())
    return [labels[text] if uses[labels[text]] == 1 else text for text in texts]


def _around_difference(text: str, others: set[str], most: int) -> str:
    place = max(_first_difference(text, other) for other in others)
    head = most // 4
    window = most - head - 2
    start = max(min(place - window // 3, len(text) - window), head)
    first, last = ("…" if cut else "" for cut in (start > head, start + window < len(text)))
    return f"{text[:head]}{first}{text[start : start + window]}{last}"


def _first_difference(text: str, other: str) -> int:
    differences = (place for place, (a, b) in enumerate(zip(text, other, strict=False)) if a != b)
    return next(differences, min(len(text), len(other)))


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


def format_score(measure: str, value: float | None) -> str:
    if value is None:
        return ""
    if measure in ("accuracy", "balanced_accuracy", "precision", "recall", "share_below"):
        return f"{min(value, 0.999) if value < 1 else 1:.1%}"  # a single error must not round to 100 %
    is_unitless = measure in ("log_loss", "roc_auc", "average_precision", "r2")
    return f"{value:z.3f}" if is_unitless else format_number(value)


def format_number(value: float) -> str:
    """Four significant digits or all whole ones, with no exponent unless the number is tiny or vast."""
    if 1000 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    if 1e-7 <= abs(value) < 1000:
        return format(Decimal(f"{value:.4g}"), "f")
    return f"{value:z.4g}"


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
