"""How a model and its baselines did on each set of rows. A fit's summary and the report show the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from neurogrow.arrays import Array
from neurogrow.data.rows import Rows
from neurogrow.model.model import Model
from neurogrow.model.predictions import Predictions
from neurogrow.notes import Note
from neurogrow.results.findings import HeldOut, Metrics
from neurogrow.text import MEASURES, count

RowsKind = Literal["train", "validation", "time", "group", "test", "given"]
"""As a fit's JSON names them. A table that is only "given" may or may not have been trained on."""


@dataclass(frozen=True)
class ScoredRows:
    kind: RowsKind
    rows: str
    """In words, such as "1,200 held-out rows"."""
    own: Metrics
    linear: Metrics | None = None
    constant: Metrics | None = None
    details: HeldOut | Predictions | None = None
    """What its errors can be plotted from."""
    notes: Sequence[Note] = ()

    @property
    def baselines(self) -> dict[str, Metrics]:
        named = {"linear baseline": self.linear, "constant answer": self.constant}
        return {name: scores for name, scores in named.items() if scores}

    @property
    def measures(self) -> dict[str, str]:
        """Those that it has, with their titles."""
        return {name: title for name, title in MEASURES.items() if getattr(self.own, name) is not None}

    @property
    def measure(self) -> str:
        """The one that the model is judged by."""
        return next(iter(self.measures))


def saved_scores(model: Model) -> list[ScoredRows]:
    """On the held-out rows, and then under any second splits. A model of format 1 has one score."""
    if not (held_out := model.findings.held_out):
        score = model.held_out_score
        scores = score and Metrics.model_validate(dict([score], rows=0))
        return [ScoredRows("validation", "held-out rows", scores)] if scores else []
    rows = {
        "time": f"the {held_out.scores.rows:,} latest rows, held out",
        "group": f"{count(held_out.scores.rows, 'row')} of held-out groups",
        None: count(held_out.scores.rows, "held-out row"),
    }[held_out.split]
    found = [ScoredRows("validation", rows, held_out.scores, held_out.linear, held_out.constant, held_out)]
    for second in held_out.second:
        which = "latest rows by" if second.split == "time" else "rows with unseen values of"
        found.append(ScoredRows(second.split, f"the {second.scores.rows:,} {which} {second.column}", second.scores))
    return found


def score_rows(
    kind: RowsKind, own: Predictions, linear: Predictions | None = None, training: Rows | None = None
) -> ScoredRows:
    """The constant answer is the best for the `training` rows or, without those, for these rows themselves."""
    (table,) = own.tables
    scores = own.checked_scores()
    best, seen = (
        (_best_constant(own), table) if training is None else (training.distinct.best_constant(), training.table)
    )
    rows = f"{count(scores.rows, 'row')} of {Path(table.source).name}"
    rows = count(scores.rows, "training row") if kind == "train" else rows
    constant = own.scores_of_constant(best, seen)
    notes = [] if kind == "train" else scores.notes  # the model's history has those of its training rows
    return ScoredRows(kind, rows, scores, linear.scores() if linear else None, constant, own, notes)


def _best_constant(predictions: Predictions) -> Array:
    """The rows' own mean, or their classes' shares."""
    encoding, truth, weights = predictions.encoding, predictions.truth, predictions.weights
    if encoding.task == "regression":
        coded = (truth - [t.offset for t in encoding.targets]) / [t.scale for t in encoding.targets]
    else:
        coded = truth == (np.arange(encoding.n_outputs) if encoding.targets[0].width > 1 else 1)
    return encoding.loss.best_constant(coded, weights) if encoding.loss else np.average(coded, 0, weights)
