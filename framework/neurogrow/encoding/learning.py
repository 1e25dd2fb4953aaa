"""Learning an encoding: the kinds of the columns from the whole table, and their figures anew in each fold."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from neurogrow.components.column_kind import ColumnKind
from neurogrow.encoding.columns import CategoryColumn, Column, NumberColumn, UnusedColumn
from neurogrow.encoding.encoding import Encoding
from neurogrow.encoding.sample import Sample
from neurogrow.errors import PluginError
from neurogrow.parallel import map_on_threads
from neurogrow.tables.table import Table

MIN_THREADED_ROWS = 50_000
"""Shorter columns take too little time to be shared among cores."""


class AsDeclared(ColumnKind):
    """A hand-declared input is never rescaled. Two words become −1 and +1."""

    name = "declared"

    def claims(self, sample: Sample) -> bool:
        return True

    def learn(self, sample: Sample) -> Column:
        if isinstance(sample.reader, NumberColumn):
            return sample.column(fill=sample.tally.typical() if len(sample.tally) else 0.0 if sample.in_fold else None)
        if len(sample.words.texts) != 2:
            cause = "a declared input takes one number, but this column has categories"
            raise sample.table.fault(sample.name, None, cause)
        return sample.column(categories=sorted(sample.words.texts), signed=True)


@dataclass(frozen=True)
class EncodingLearner:
    """What each used column is, and how its cells are read."""

    columns: Mapping[str, tuple[ColumnKind, Sample]]

    def relearn(self, encoding: Encoding, table: Table) -> Encoding:
        """The encoding of a fold. The columns keep their kinds, and the targets their coding, so that scores pool.

        A constrained column keeps the one input that the constraint is on.
        """

        def relearned(column: Column) -> Column:
            if isinstance(column, UnusedColumn) or column.name in (encoding.exposure, *encoding.monotone):
                return column
            kind, sample = self.columns[column.name]
            if isinstance(kind, AsDeclared) and isinstance(column, CategoryColumn):
                return column
            return _learned(kind, replace(sample, table=table, in_fold=True, notes=[]))

        columns = [relearned(column) for column in encoding.columns]
        if all(isinstance(column, UnusedColumn) for column in columns):  # its rows are all alike: nothing can leak
            return encoding
        return encoding.replace(columns=columns)

    def under(self, **options: Any) -> "EncodingLearner":
        """The same with other options of its `Sample`s."""
        return EncodingLearner({name: (kind, replace(each, **options)) for name, (kind, each) in self.columns.items()})


def learn_columns(
    samples: Sequence[Sample], kinds: Collection[ColumnKind], jobs: int
) -> tuple[dict[str, Column], EncodingLearner]:
    """Each column as the kind of the highest priority that claims it. Their notes go to their table."""
    ranked = sorted(kinds, key=lambda kind: -kind.priority)

    def learn(blank: Sample) -> tuple[ColumnKind, Column]:
        sample = replace(blank)  # a copy, so that what it caches of the cells is let go
        if (kind := next((kind for kind in ranked if kind.claims(sample)), None)) is None:
            raise sample.table.fault(sample.name, None, f"no plugin offers a kind of column for a {sample.holds}")
        return kind, _learned(kind, sample)

    learned = map_on_threads(learn, samples, jobs if len(samples[0].table) > MIN_THREADED_ROWS else 1)
    columns, settled = {}, {}
    for sample, (kind, column) in zip(samples, learned, strict=True):
        sample.table.notes.extend(sample.notes)
        columns[column.name] = column
        settled[column.name] = kind, sample
    return columns, EncodingLearner(settled)


def _learned(kind: ColumnKind, sample: Sample) -> Column:
    column = kind.learn(sample)
    is_plain_number = isinstance(column, NumberColumn) and column.direct  # whose inputs need not be built to be sure
    if column.name != sample.name or not (is_plain_number or isinstance(column, UnusedColumn) or column.inputs):
        raise PluginError(f"the kind of column {kind.name!r} must give inputs for {sample.name!r}, or leave it out")
    return column
