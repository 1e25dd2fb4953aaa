"""Settling how a column's cells are read, and which task the targets call for."""

import re
from collections.abc import Sequence

import numpy as np

from neurogrow.components.base import TaskKind
from neurogrow.encoding.columns import CategoryColumn, NumberColumn
from neurogrow.encoding.tally import Tally
from neurogrow.encoding.targets import labels_in
from neurogrow.notes import Note, Override
from neurogrow.tables.cells import CODE, factorise, numbers_in, read_numbers
from neurogrow.tables.dates import look_like_dates, read_dates
from neurogrow.tables.table import Table

FEW_CLASSES, MANY_CLASSES = 10, 50
"""Up to the first, distinct integers are classes unless they look like counts; up to the second, if they look coded."""
_CLASS_NAME = re.compile(r"(?i)(?:.*[ _.-])?(?:class|label|category|type|digit|cluster|species|code|id)")
_COUNT_NAME = re.compile(r"(?i)(?:n|num|number|no|count|total)[ _.-].+|(?:.*[ _.-])?(?:counts?|total|quantity|qty)")


def choose_reader(table: Table, name: str, keep: bool = False) -> NumberColumn | CategoryColumn:
    """The way to read the column, with nothing learned yet. Codes such as `007` are numbers only if it is kept."""
    dtype = table.columns[name].dtype.kind
    if dtype in "fiub":
        return NumberColumn(name=name, decimal="," if table.decimal == "," else None)
    if dtype in "Mm":
        return NumberColumn(kind="date" if dtype == "M" else "duration", name=name)
    words = factorise(table, name)
    if words.mostly(look_like_dates(words)):
        days, day_first = read_dates(table, name)
        table.parsed((name, "days", day_first), lambda: days)
        return NumberColumn(kind="date", name=name, day_first=day_first)
    if not _holds_numbers(table, name, codes_too=keep):
        return CategoryColumn(name=name)
    decimal = numbers_in(table, name, words)[1]
    read_numbers(table, name, decimal, advice="; mend it, or pass --categorical for this column")
    return NumberColumn(kind="duration" if words.clocks else "number", name=name, decimal=decimal)


def infer_task(table: Table, names: Sequence[str], categorical: frozenset[str]) -> TaskKind:
    """Where it is a toss-up, the table gets a note."""
    numeric = [name not in categorical and _holds_numbers(table, name) for name in names]
    if len(names) > 1:
        boolean = all(len(labels_in(table, name)[0]) <= 2 for name in names)
        fractions = any(
            _has_fractions(_tally(table, name)) for name, is_so in zip(names, numeric, strict=True) if is_so
        )
        return "multilabel" if boolean and not fractions else "regression"
    if not numeric[0]:
        return "classification"
    tally = _tally(table, names[0])
    if _has_fractions(tally):
        return "regression"
    classes, sure = _are_classes(names[0], tally)
    if not sure:
        text = f"The {len(tally)} whole numbers in {names[0]!r} may be classes or amounts, and were taken for "
        other = Override("data.task", "regression" if classes else "classification")
        table.notes.append(Note("doubt", text + ("classes" if classes else "amounts"), names[0], override=other))
    return "classification" if classes else "regression"


def _are_classes(name: str, tally: Tally) -> tuple[bool, bool]:
    """Whether these whole numbers stand for classes, and whether that is plain."""
    values, counts = tally.values, tally.weights
    if len(tally) <= 2:
        return True, True
    if _COUNT_NAME.fullmatch(name):
        return False, True
    if _CLASS_NAME.fullmatch(name) and (len(tally) <= FEW_CLASSES or counts.mean() >= 3):
        return True, True
    even = 4 * counts.min() >= counts.max()
    if len(tally) <= FEW_CLASSES:
        thins_out = values[0] == 0 and len(tally) > 3 and 10 * counts[-1] <= counts.max()
        return not thins_out, bool(len(tally) == 3 or (even and counts.min() > 1))
    numbered = values[0] in (0, 1) and values[-1] - values[0] == len(tally) - 1
    may_be = bool(len(tally) <= MANY_CLASSES and numbered and counts.min() >= 3)
    return may_be and bool(even), not may_be


def _holds_numbers(table: Table, name: str, codes_too: bool = False) -> bool:
    if table.columns[name].dtype.kind in "fiubm":
        return True
    words = factorise(table, name)
    if not codes_too and any(map(CODE.fullmatch, words.texts)) and (words.marked(str.isdecimal) | words.blank).all():
        return False
    return words.mostly(~np.isnan(numbers_in(table, name, words)[0]))


def _tally(table: Table, name: str) -> Tally:
    """The column's numbers, without the slips among them."""
    if table.columns[name].dtype.kind in "fiubm":
        return Tally.of(read_numbers(table, name), table.row_weights)
    words = factorise(table, name)
    return Tally.of(words.spread(numbers_in(table, name, words)[0]), table.row_weights)


def _has_fractions(tally: Tally) -> bool:
    return bool((tally.values != np.round(tally.values)).any())
