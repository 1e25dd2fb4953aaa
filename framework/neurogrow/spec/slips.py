"""Slips of typing and pasting, and the advice that each gets. Advice is a message's tail, or else empty."""

import re
from typing import Any

from neurogrow.text import DASHES, as_seen, difference

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
PASTED_BULLET = re.compile(rf"\s*([{DASHES}•])\s")
MAPPING_TYPES = ("model_type", "dict_type", "model_attributes_type")
UNSPACED_COLON = re.compile(r"(\w[\w.-]*):([^\s:]+)")


def advice_on_type(expected: str, given: Any) -> str:
    """Why a value is not of the type that pydantic names so."""
    if expected in ("int_type", "float_type"):
        return _advice_on_number(given, whole=expected == "int_type")
    if expected == "list_type":  # one whose dashes a word processor has replaced is read as text, or as a mapping
        first = next(iter(given), None) if isinstance(given, dict) else given
        bullet = PASTED_BULLET.match(first) if isinstance(first, str) else None
        return f"; {about_bullet(bullet[1])}" if bullet else ""
    if expected in MAPPING_TYPES:
        return advice_on_colon(given)
    return "; put it in quotes" if expected == "string_type" else ""


def _advice_on_number(given: Any, whole: bool) -> str:
    if isinstance(given, float) and whole and given.is_integer():
        return f"; write {given:.0f}"
    if not isinstance(given, str) or len(given) > 40:
        return ""
    seen = as_seen(given)
    if whole and re.fullmatch(r"\d{1,3}(?:[, ]\d{3})+", seen):
        return f"; write {re.sub('[, ]', '', seen)}"
    if not _NUMBER.fullmatch(meant := seen.replace(",", ".")):
        return ""
    causes = [] if seen == given else [difference(given, seen)]
    if "," in given:
        causes.append("it has a decimal comma")
    return f"; {', and '.join(causes)}; write {meant}" if causes else "; remove the quotes"


def advice_on_colon(given: Any) -> str:
    """`key:value` is read as one word."""
    pair = UNSPACED_COLON.match(given) if isinstance(given, str) else None
    return f"; {about_colon(pair[1])}" if pair else ""


def about_colon(key: str) -> str:
    return f"put a space after the colon of {key[:40] + ':'!r}"


def about_bullet(bullet: str) -> str:
    return f"a list's items start with a plain '-', not the typographic {'dash ' if bullet in DASHES else ''}{bullet!r}"
