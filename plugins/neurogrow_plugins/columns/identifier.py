"""Ids and row numbers. In a sorted table they predict the label, and say nothing about a new row."""

import re

from neurogrow import ColumnKind
from neurogrow.toolkit import Column, Note, Override, Sample

MIN_ROWS = 10
DISTINCT_SHARE = 0.9
"""An id may be repeated now and then, as when a row was entered twice."""
_ID_NAME = re.compile(
    r"(?i:(?:.*[ _.-])?(?:id|no\.?|nr\.?|num|number|key|serial|#|№)|id[ _.-].*|idx|index|row(?:[ _.-]?names?|no|num)?"
    r"|unnamed: \d+)|.*[a-z](?:I[dD]|No|Nr|Number|Key)"
)
_AXIS_NAME = re.compile(r"(?i)[a-z]\d*|(?:.*[ _.-])?(?:time|step|second|minute|hour|day|week|month|year|age|period)s?")
"""Such a column counts something of its own, even where that goes up by one with each row."""


class Identifier(ColumnKind):
    """Distinct integers that are named like an id, or that number the rows. The column is left out."""

    name = "id"
    priority = -10

    def claims(self, sample: Sample) -> bool:
        if sample.holds != "number" or sample.keep or len(sample.tally) < 3 or not sample.tally.whole:
            return False
        named_so, nameless = bool(_ID_NAME.fullmatch(sample.name)), sample.name in sample.table.unnamed
        values, numbers = sample.tally.values, sample.numbers[~sample.missing]
        if (named_so or nameless) and len(values) == len(sample.numbers) == values[-1] - values[0] + 1:
            return True
        if len(values) < max(MIN_ROWS, DISTINCT_SHARE * len(numbers)):
            return False
        rising = bool((numbers[1:] > numbers[:-1]).all())
        if named_so or (rising and (nameless or _counts_rows(sample))):
            return True
        if nameless and values[0] >= 10_000:
            place = list(sample.table.columns).index(sample.name) + 1
            text = f"Column {place} ({sample.name!r}) looks like an id, but is used"
            sample.notes.append(Note("doubt", text, sample.name, override=Override("data.ignore", place)))
        return False

    def learn(self, sample: Sample) -> Column:
        cause = "it is an id" if _ID_NAME.fullmatch(sample.name) else "it numbers the rows"
        return sample.leave_out(cause, Override("data.keep"))


def _counts_rows(sample: Sample) -> bool:
    """Whether rising numbers start with the table, and skip fewer than they list. A matrix has no such column."""
    table, values = sample.table, sample.tally.values
    if not table.named or _AXIS_NAME.fullmatch(sample.name):
        return False
    first, last = (0, len(table) - 1) if table.places is None else table.places[[0, -1]]
    return bool(0 <= values[0] <= first + 1 and values[-1] <= 2 * (last + 1))
