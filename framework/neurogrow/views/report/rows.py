"""The table that comes with a report."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neurogrow.encoding.columns import UnseenCounts
from neurogrow.encoding.encoding import unseen_notes
from neurogrow.errors import listing
from neurogrow.model.model import Model
from neurogrow.model.predictions import Predictions
from neurogrow.model.scores import Scores
from neurogrow.notes import Note
from neurogrow.results.findings import Metrics
from neurogrow.tables.table import Table
from neurogrow.text import count, format_score, printable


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
    def predictions(self) -> Predictions:
        return Predictions.on(self.model, self.table)

    def constant(self) -> Metrics:
        """The scores of always answering these rows' own mean, or their classes' shares."""
        encoding, truth, weights = self.model.encoding, self.predictions.truth, self.predictions.weights
        if encoding.task == "regression":
            coded = (truth - [t.offset for t in encoding.targets]) / [t.scale for t in encoding.targets]
        else:
            coded = truth == (np.arange(encoding.n_outputs) if encoding.targets[0].width > 1 else 1)
        best = encoding.loss.best_constant(coded, weights) if encoding.loss else np.average(coded, 0, weights)
        return self.predictions.scores_of_constant(best, *self.predictions.tables)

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
