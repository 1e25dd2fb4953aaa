"""Columns of texts."""

import numpy as np

from neurogrow import ColumnKind
from neurogrow.toolkit import Array, Column, Note, Override, Sample

MAX_CATEGORIES = 64
MANY_CATEGORIES = 12
MIN_ROWS, MIN_ROWS_AMONG_MANY = 2, 5
"""A rarer category is not stored: its weights would give away the labels of the few rows that have it."""
MIN_UNIQUE_TEXTS = 10


class Category(ColumnKind):
    """A 0/1 input for each category that enough rows have. Two categories become −1 and +1."""

    name = "category"
    priority = -20

    def claims(self, sample: Sample) -> bool:
        return sample.holds == "category"

    def learn(self, sample: Sample) -> Column:
        texts, present = sample.words.texts, ~sample.missing
        if not texts or (len(texts) == 1 and present.all()):
            return sample.leave_out("it is constant" if texts else "it is empty")
        rows = np.bincount(sample.words.codes[present], sample.repeats[present]).astype(float)
        unique = np.count_nonzero(rows == 1)
        mostly_unique = len(texts) >= MIN_UNIQUE_TEXTS and 2 * unique > rows.sum()
        if mostly_unique and not sample.keep:
            cause = "every row has a different text" if unique == len(texts) else "most rows have a text of their own"
            return _only_gaps(sample, cause)
        truth_table = len(texts) == len(sample.missing) == 2
        fewest = MIN_ROWS_AMONG_MANY if len(texts) > MANY_CATEGORIES else MIN_ROWS
        stored = _commonest(texts, rows, 1 if sample.exact or truth_table else fewest)
        if sample.keep and (mostly_unique or not stored):
            stored = _commonest(texts, rows, 1)
        if not stored:
            return _only_gaps(sample, f"none of its texts is in {fewest} rows or more")
        partial = len(stored) < len(texts)
        if partial:
            text = f"Column {sample.name!r} has {len(texts)} categories, of which {len(texts) - len(stored)}"
            sample.notes.append(Note("left_out", f"{text} had too few rows for an input", sample.name))
        sample.point_out_twins(stored)
        return sample.column(
            categories=stored,
            signed=len(texts) == 2 and not partial,
            partial=partial,
            flags_gaps=sample.has_gaps and len(texts) > 1,
        )


def _commonest(texts: list[str], rows: Array, fewest: int) -> list[str]:
    common = sorted((-rows[place], texts[place]) for place in np.flatnonzero(rows >= fewest))
    return sorted(text for _, text in common[:MAX_CATEGORIES])


def _only_gaps(sample: Sample, cause: str) -> Column:
    """No text is stored, but whether there is one may still tell."""
    if not sample.has_gaps:
        return sample.leave_out(cause, Override("data.keep"))
    text = f"Of column {sample.name!r}, only whether it is empty is used: {cause}"
    sample.notes.append(Note("left_out", text, sample.name, override=Override("data.keep")))
    return sample.column(partial=True, flags_gaps=True)
