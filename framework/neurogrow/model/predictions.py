"""A model's outputs on labelled rows beside the truth, summed up as the findings save it and the report plots it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from neurogrow.arrays import Array, Index, Mask
from neurogrow.data.preparation import keep_labelled, weighted_as_in_training
from neurogrow.encoding.encoding import Encoding
from neurogrow.encoding.tally import Tally
from neurogrow.encoding.targets import Target, labels_in
from neurogrow.encoding.unseen import UnseenCounts, unseen_notes
from neurogrow.errors import DataError, listing
from neurogrow.model.intervals import at_ranks, bins_of, learn_residuals, means_in, raw_columns
from neurogrow.model.scores import Ranking, Scores, score, true_answers
from neurogrow.notes import Note
from neurogrow.results.findings import Bin, Metrics, Reliability, Residuals
from neurogrow.tables.table import Table

if TYPE_CHECKING:
    from neurogrow.model.model import Model

ROC_POINTS = 60
MAX_VALUE_BINS, ROWS_A_VALUE_BIN = 20, 10
MAX_PROBABILITY_BINS, ROWS_A_PROBABILITY_BIN = 10, 30


@dataclass(frozen=True)
class Predictions:
    """`outputs` has a row for each row of the `tables`, such as the folds' held-out ones."""

    encoding: Encoding
    tables: Sequence[Table]
    outputs: Array

    @classmethod
    def on(cls, model: "Model", table: Table) -> Self:
        """For the labelled rows, weighted as in training. Their notes tell of any cells unlike those of training."""
        encoding = model.encoding
        if not encoding.targets:
            raise DataError("a clustering has no targets to be scored against")
        rows = keep_labelled(weighted_as_in_training(encoding, table), encoding.target_columns(table), encoding.task)
        unseen: UnseenCounts = Counter()
        outputs = model.outputs(rows, unseen)
        rows.notes.extend(unseen_notes(unseen))
        return cls(encoding, [rows], outputs)

    @cached_property
    def truth(self) -> NDArray[Any]:
        return np.vstack([true_answers(self.encoding, table) for table in self.tables])

    @cached_property
    def weights(self) -> Array:
        return np.concatenate([table.row_weights for table in self.tables])

    @property
    def can_be_scored(self) -> bool:
        return bool(np.isfinite(self.outputs).all() and not self._too_large.any())

    @property
    def _too_large(self) -> Mask:
        """For each target, whether its squares overflow."""
        with np.errstate(over="ignore", invalid="ignore"):
            errors, deviations = self.encoding.decide(self.outputs) - self.truth, self.truth - self.truth.mean(axis=0)
            return np.asarray(~np.isfinite((np.square(errors) + np.square(deviations)).sum(axis=0)))

    def scores(self) -> Metrics:
        return score(self.encoding, self.outputs, self.truth, self.weights)

    def checked_scores(self) -> Scores:
        """Of one table that a user gave, with its notes. Targets that cannot be scored are refused."""
        encoding, (rows,) = self.encoding, self.tables
        names = encoding.target_columns(rows)
        if encoding.task != "regression":
            notes = _check_labels(rows, names, self.truth, encoding.targets)
            return Scores(**dict(self.scores()), notes=[*rows.notes, *notes])
        encoding.encode_targets(rows)  # which refuses a value that the loss does not take
        if (endless := self._too_large).any():
            place = int(endless.argmax())
            raise rows.fault(
                names[place], int(np.abs(self.truth[:, place]).argmax()), "the value is too large to score"
            )
        return Scores(**dict(self.scores()), notes=rows.notes)

    def scores_of_constant(self, outputs: Array, seen: Table) -> Metrics:
        """Those of giving every row the best outputs for the `seen` rows, in proportion to any exposure.

        The classes' shares predict the commonest class.
        """
        if name := self.encoding.exposure:
            usual, *own = (raw_columns(self.encoding, table, [name])[name].values for table in (seen, *self.tables))
            outputs = outputs * np.concatenate(own)[:, None] / np.average(usual, weights=seen.row_weights)
        encoding = self.encoding.with_threshold(0.5) if self.encoding.two_classes else self.encoding
        figures = score(encoding, np.broadcast_to(outputs, self.outputs.shape), self.truth, self.weights)
        return figures.model_copy(update={"confusion": None})

    @cached_property
    def ranking(self) -> Ranking | None:
        """Of the rarer of two classes."""
        if not self.encoding.two_classes:
            return None
        rarer = self.encoding.targets[0].rarer
        return Ranking.of(self.encoding.probabilities(self.outputs)[:, rarer], self.truth[:, 0] == rarer, self.weights)

    @property
    def roc(self) -> list[list[float]]:
        """Points at even steps along the curve."""
        if self.ranking is None:
            return []
        points = np.column_stack(self.ranking.roc)
        places = np.unique(np.searchsorted(points.sum(axis=1), np.linspace(0, 2, ROC_POINTS)))
        return [[round(rate, 4), round(recall, 4)] for rate, recall in points[places].tolist()]

    @property
    def calibration(self) -> list[Reliability]:
        """In bins of like probability: that of the rarer of two classes, or else that of the predicted class."""
        encoding, rows = self.encoding, len(self.outputs)
        if encoding.task != "classification" or rows < 2 * ROWS_A_PROBABILITY_BIN:
            return []
        probabilities = encoding.probabilities(self.outputs)
        classes = np.full(rows, encoding.targets[0].rarer) if encoding.two_classes else probabilities.argmax(axis=1)
        predicted = probabilities[np.arange(rows), classes]
        bins = bins_of(predicted, self.weights, min(MAX_PROBABILITY_BINS, rows // ROWS_A_PROBABILITY_BIN))
        means = (means_in(bins, each, self.weights).tolist() for each in (predicted, self.truth[:, 0] == classes))
        return [
            Reliability(rows=size, predicted=round(expected, 3), true=round(found, 3))
            for size, expected, found in zip(np.bincount(bins).tolist(), *means, strict=True)
            if size >= ROWS_A_PROBABILITY_BIN / 2
        ]

    @property
    def bins(self) -> dict[str, list[Bin]]:
        """For each numeric target, true against predicted values."""
        return {name: _bin_values(*values) for name, values in self._values.items()}

    def residuals(self) -> dict[str, Residuals]:
        if not self._values:
            return {}
        parts = [raw_columns(self.encoding, table) for table in self.tables]
        columns = {
            name: raw._replace(values=np.concatenate([part[name].values for part in parts])[self._sound])
            for name, raw in parts[0].items()
        }
        learned = {name: learn_residuals(*own, columns, self.encoding.loss) for name, own in self._values.items()}
        return {name: residuals for name, residuals in learned.items() if residuals}

    @cached_property
    def _sound(self) -> Mask:
        """The rows whose target is no typing slip, which would widen the intervals of all predictions like its own."""
        return np.concatenate([np.ones(len(t), bool) if t.slips is None else ~t.slips for t in self.tables])

    @cached_property
    def _values(self) -> dict[str, tuple[Array, Array, Array]]:
        """For each numeric target: the predicted and the true values, and weights with a mean of 1."""
        if self.encoding.task != "regression" or not self._sound.any():
            return {}
        outputs, truths, weights = (each[self._sound] for each in (self.outputs, self.truth, self.weights))
        columns = zip(self.encoding.targets, self.encoding.decide(outputs).T, truths.T, strict=True)
        return {target.name: (own, truth, weights / weights.mean()) for target, own, truth in columns}


def _bin_values(predicted: Array, truth: Array, weights: Array) -> list[Bin]:
    """Too few rows give none."""
    if len(truth) < ROWS_A_VALUE_BIN:
        return []
    found, rounded = [], Tally.of(truth, weights).rounded
    bins = bins_of(predicted, weights, min(MAX_VALUE_BINS, len(truth) // ROWS_A_VALUE_BIN))
    means = (map(rounded, means_in(bins, each, weights).tolist()) for each in (predicted, truth))
    for number, (mean, true) in enumerate(zip(*means, strict=True)):
        part = bins == number
        rows = weights[part].sum()
        low, high = map(rounded, at_ranks(truth[part], weights[part], rows * np.array([0.1, 0.9])).tolist())
        found.append(Bin(rows=round(rows), predicted=mean, true=true, low=low, high=high))
    return found


def _check_labels(rows: Table, names: list[str], truth: Index, targets: list[Target]) -> list[Note]:
    for target, name, places in zip(targets, names, truth.T, strict=True):
        if (places < 0).all():
            given, own = (listing(map(repr, labels), 6) for labels in (labels_in(rows, name)[0], target.labels or ()))
            raise rows.fault(name, None, f"the model knows none of its labels: it has {given}, and the model {own}")
    unknown = int((truth < 0).any(axis=1).sum())
    text = f"{unknown} rows have a label that the model does not know; they count as wrong"
    return [Note("doubt", text)] if unknown else []
