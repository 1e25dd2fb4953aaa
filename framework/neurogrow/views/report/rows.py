"""The table that comes with a report."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurogrow.arrays import Array
from neurogrow.encoding.columns import UnseenCounts
from neurogrow.encoding.encoding import unseen_notes
from neurogrow.encoding.targets import unlabelled
from neurogrow.errors import listing
from neurogrow.model.model import Model
from neurogrow.model.scores import Scores, format_score, score, true_answers
from neurogrow.notes import Note
from neurogrow.results.findings import Metrics
from neurogrow.tables.table import Table
from neurogrow.text import count, printable


@dataclass(frozen=True)
class GivenRows:
    model: Model
    table: Table
    trained_on: bool | None
    linear: Model | None

    @property
    def name(self) -> str:
        return printable(self.table.source)

    @cached_property
    def scores(self) -> Scores | None:
        return self.model.evaluate(self.table) if self.model.encoding.has_targets_in(self.table) else None

    @cached_property
    def labelled(self) -> Table:
        encoding = self.model.encoding
        return self.table.take(~unlabelled(self.table, encoding.target_columns(self.table), encoding.task))

    @cached_property
    def answers(self) -> tuple[Array, NDArray[Any]]:
        """The model's outputs on the labelled rows, and the truth."""
        return self.model.outputs(self.labelled, Counter()), true_answers(self.model.encoding, self.labelled)

    def constant(self) -> Metrics:
        """The scores of always answering these rows' own mean, or their classes' shares."""
        encoding, (outputs, truth), weights = self.model.encoding, self.answers, self.labelled.row_weights
        encoding = encoding.with_threshold(0.5) if encoding.two_classes else encoding
        if encoding.task == "regression":
            coded = (truth - [t.offset for t in encoding.targets]) / [t.scale for t in encoding.targets]
        else:
            coded = truth == (np.arange(outputs.shape[1]) if encoding.targets[0].width > 1 else 1)
        best = encoding.loss.best_constant(coded, weights) if encoding.loss else np.average(coded, 0, weights)
        return score(encoding, np.broadcast_to(best, outputs.shape), truth, weights)

    def notes(self) -> list[Note]:
        """What the reader should know about it. Of the training table, the model's history tells."""
        if self.trained_on:
            return []
        if self.scores:
            return self.scores.notes
        encoding = self.model.encoding
        unseen: UnseenCounts = Counter()
        self.model.outputs(self.table, unseen)  # refuses a table that lacks an input
        found = encoding.locate(list(self.table.columns), self.table.named)
        notes = [*self.table.notes, *unseen_notes(unseen)]
        if missing := [repr(target.name) for target in encoding.targets if target.name not in found]:
            text = f"{self.name} has no column {listing(missing)}, so its rows are not scored"
            notes.insert(0, Note("left_out", text))
        return notes

    def words_for(self, rows: int) -> str:
        return count(rows, "training row") if self.trained_on else f"{count(rows, 'row')} of {self.name}"

    def errors_of(self, model: Model) -> str:
        """How a step of growth, or the model itself, does on these rows."""
        scores = self.scores if model is self.model and self.scores else model.evaluate(self.table)
        if scores.accuracy is None:
            return f"RMSE {format_score('rmse', scores.rmse)} on {self.words_for(scores.rows)}"
        right = np.trace(scores.confusion) if scores.confusion else round(scores.accuracy * scores.rows)
        return f"{scores.rows - right:,} wrong among {self.words_for(scores.rows)}"
