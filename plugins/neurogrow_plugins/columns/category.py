"""Columns of texts."""

from collections import defaultdict
from collections.abc import Container, Mapping
from typing import Any

import numpy as np

from neurogrow import ColumnKind, limits
from neurogrow.toolkit import Column, Note, Override, Sample, split_words
from neurogrow_plugins.columns.number import mean_sign

MAX_ONE_HOT = 64
"""A strategy that does not embed its columns gets an input for each of this many categories at most."""
MANY_CATEGORIES = 12
MIN_ROWS, MIN_ROWS_AMONG_MANY = 2, 5
"""A rarer category is not stored: its weights would give away the labels of the few rows that have it."""
MIN_UNIQUE_TEXTS = 10
MAX_VOCABULARY = 10_000


class Category(ColumnKind):
    """The categories that enough rows have, as an index or one-hot, and the words of the rest. Two become −1 and +1."""

    name = "category"
    priority = -20

    def claims(self, sample: Sample) -> bool:
        return sample.holds == "category"

    def learn(self, sample: Sample) -> Column:
        texts, present = sample.words.texts, ~sample.missing
        if not texts or (len(texts) == 1 and present.all()):
            return sample.leave_out("it is constant" if texts else "it is empty")
        counts = np.bincount(sample.words.codes[present], sample.repeats[present])
        rows = dict(zip(texts, counts.tolist(), strict=True))
        fewest = MIN_ROWS_AMONG_MANY if len(texts) > MANY_CATEGORIES else MIN_ROWS
        is_truth_table = len(texts) == len(present) == 2
        stored = _commonest(rows, 1 if sample.exact or is_truth_table else fewest)

        unique = np.count_nonzero(counts == 1)
        mostly_unique = len(texts) >= MIN_UNIQUE_TEXTS and 2 * unique > counts.sum()
        if sample.keep and (mostly_unique or not stored):
            stored = _commonest(rows, 1)
        elif mostly_unique and (sample.exact or not sample.embedded):
            stored = []
        words = _vocabulary(rows, set(stored)) if sample.embedded else {}
        if not stored and not words:
            cause = "every row has a different text" if unique == len(texts) else "most rows have a text of their own"
            return _only_gaps(sample, cause if mostly_unique else f"none of its texts is in {fewest} rows or more")

        if stored and len(stored) < len(texts) and not words:
            _note(sample, f"of which {len(texts) - len(stored)} are in under {fewest} rows, and count as unknown")
        if not sample.embedded and len(stored) > MAX_ONE_HOT:
            _note(sample, f"and this strategy takes only the {MAX_ONE_HOT} commonest")
            stored = stored[:MAX_ONE_HOT]
        sample.point_out_twins(stored)
        signed = len(texts) == len(stored) == 2
        indexed = sample.embedded and bool(stored) and not signed
        return sample.column(
            categories=stored if indexed else sorted(stored),
            signed=signed,
            fill=mean_sign(rows[min(stored)], rows[max(stored)]) if signed else 0.0,
            indexed=indexed,
            partial=len(stored) < len(texts),
            flags_gaps=sample.has_gaps and len(texts) > 1,
            **words,
        )


def _commonest(rows: Mapping[str, float], fewest: int) -> list[str]:
    """The commonest comes first, so that a look-up can be cut short."""
    return sorted((text for text in rows if rows[text] >= fewest), key=lambda text: (-rows[text], text))


def _vocabulary(rows: Mapping[str, float], stored: Container[str]) -> dict[str, Any]:
    """The words that tell apart enough of the rows whose whole text is not stored, as the fields of a column."""
    rare = {text: split_words(text) for text in rows if text not in stored}
    counts: defaultdict[str, float] = defaultdict(float)
    for text, words in rare.items():
        for word in words:
            counts[word] += rows[text]
    most = sum(rows[text] for text in rare) - MIN_ROWS_AMONG_MANY
    varying = {word: count for word, count in counts.items() if count <= most}
    vocabulary = _commonest(varying, MIN_ROWS_AMONG_MANY)[:MAX_VOCABULARY]
    if not vocabulary:
        return {}
    known = set(vocabulary)
    longest = max(len(split_words(text) & known) for text in rows)
    return {"words": vocabulary, "max_words": min(longest, limits.WORDS)}


def _note(sample: Sample, text: str) -> None:
    whole = f"Column {sample.name!r} has {len(sample.words.texts)} categories, {text}"
    sample.notes.append(Note("left_out", whole, sample.name))


def _only_gaps(sample: Sample, cause: str) -> Column:
    """No text is stored, but whether there is one may still tell."""
    if not sample.has_gaps:
        return sample.leave_out(cause, Override("data.keep"))
    text = f"Of column {sample.name!r}, only whether it is empty is used: {cause}"
    sample.notes.append(Note("left_out", text, sample.name, override=Override("data.keep")))
    return sample.column(partial=True, flags_gaps=True)
