"""Settling how a column's cells are read, and which task the targets call for."""

import re
from collections.abc import Sequence

import numpy as np

from neurogrow.components.base import TaskKind
from neurogrow.encoding.columns import CategoryColumn, NumberColumn
from neurogrow.encoding.tally import Tally
from neurogrow.encoding.targets import labels_in
from neurogrow.errors import DataError
from neurogrow.notes import Note, Override
from neurogrow.tables.cells import CODE, factorise, numbers_in, read_numbers, refuse_texts
from neurogrow.tables.dates import Dates, is_date, read_dates
from neurogrow.tables.table import Table

FEW_CLASSES, MANY_CLASSES = 10, 50
"""Up to the first, distinct integers are classes unless they look like counts; up to the second, if they look coded."""
_MEND = "; mend it, delete its row, name it with --missing, or pass"
_CLASS_NAME = re.compile(r"(?i)(?:.*[ _.-])?(?:class|label|category|type|digit|cluster|species|code|id)")
_COUNT_NAME = re.compile(r"(?i)(?:n|num|number|no|count|total)[ _.-].+|(?:.*[ _.-])?(?:counts?|total|quantity|qty)")


def choose_reader(table: Table, name: str, keep: bool = False) -> NumberColumn | CategoryColumn:
    """The way to read the column, with nothing learned yet. Codes such as `007` are numbers only if it is kept."""
    dtype = table.columns[name].dtype.kind
    if dtype in "fiub":
        return NumberColumn(name=name, decimal="," if table.decimal == "," else None)
    if dtype == "m":
        return NumberColumn(kind="duration", name=name)
    if dates := _dates_in(table, name):
        table.parsed((name, "dates", dates.day_first), lambda: dates)  # as the column will ask for them
        offsets = np.unique(dates.offsets[~np.isnan(dates.offsets)]).tolist()
        return NumberColumn(kind="date", name=name, day_first=dates.day_first, utc_offsets=offsets)
    words = factorise(table, name)
    numbers, decimal = numbers_in(table, name)
    are_codes = any(map(CODE.fullmatch, words.texts)) and (words.marked(str.isdecimal) | words.blank).all()
    if (are_codes and not keep) or not words.mostly(~np.isnan(numbers)):
        return CategoryColumn(name=name)
    minutes_first = words.clocks and words.minutes_first
    read_numbers(table, name, decimal, f"{_MEND} --categorical for this column", minutes_first)
    if words.clocks:
        return NumberColumn(kind="duration", name=name, minutes_first=minutes_first)
    return NumberColumn(name=name, decimal=decimal)


def infer_task(table: Table, names: Sequence[str], categorical: frozenset[str]) -> TaskKind:
    """Where it is a toss-up, the table gets a note."""
    tallies = [None if name in categorical else _target_numbers(table, name) for name in names]
    if any(tally and not tally.whole for tally in tallies):
        return "regression"
    if len(names) > 1:
        return "multilabel" if all(len(labels_in(table, name)[0]) <= 2 for name in names) else "regression"
    if (tally := tallies[0]) is None:
        return "classification"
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
    if 2 * np.count_nonzero(counts < 2) > len(tally):  # most would be classes of one row
        return False, len(tally) > FEW_CLASSES
    even = 4 * counts.min() >= counts.max()
    if len(tally) <= FEW_CLASSES:
        falls = len(tally) > 3 or (values[-1] == 2 and counts[0] > counts[1] > counts[2])
        thins_out = bool(values[0] == 0 and falls and 10 * counts[-1] <= counts.max())
        return not thins_out, bool((len(tally) == 3 and not thins_out) or (even and counts.min() > 1))
    numbered = values[0] in (0, 1) and values[-1] - values[0] == len(tally) - 1
    may_be = bool(len(tally) <= MANY_CLASSES and numbered and counts.min() >= 3)
    return may_be and bool(even), not may_be


def _dates_in(table: Table, name: str) -> Dates | None:
    """None if it holds no dates. Cells such as `16.05.30` are times if some of them can be no date."""
    if table.columns[name].dtype.kind == "M":
        return read_dates(table, name)
    words = factorise(table, name)
    try:
        return read_dates(table, name) if words.mostly(words.marked(is_date)) else None
    except DataError:
        if (np.isnan(words.times(False)) & ~words.blank).any():
            raise
        return None


def _target_numbers(table: Table, name: str) -> Tally | None:
    """None if the target holds labels. Words among many numbers are refused, and never make classes of those."""
    if table.columns[name].dtype.kind in "fiubm":
        return Tally.of(read_numbers(table, name), table.row_weights)
    words = factorise(table, name)
    numbers = numbers_in(table, name)[0]
    numeric = ~np.isnan(numbers) & ~words.marked(str.isalpha)  # beside numerals, TRUE is a word
    others, codes = ~numeric & ~words.blank, words.marked(CODE.fullmatch)
    are_many = numeric.sum() > max(FEW_CLASSES, others.sum())
    if codes.any() and (others.any() or not are_many or (numbers[numeric] % 1 == 0).all()):
        return None
    has_truths = (others & ~np.isnan(numbers)).any()
    if not (are_many or (words.mostly(numeric) and not has_truths)):
        return None
    if are_many or (others.any() and (numbers[numeric] % 1).any()):
        refuse_texts(table, name, others, "{} is not a number" + f"{_MEND} --task classification")
    return Tally.of(words.spread(numbers), table.row_weights)
