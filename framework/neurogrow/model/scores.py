"""How well a model does on some rows: the one set of scores that `fit`, `evaluate`, `compare` and the report give."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import InstanceOf

from neurogrow.arrays import Array, Index, Mask
from neurogrow.encoding.encoding import Encoding
from neurogrow.encoding.losses import TargetLoss
from neurogrow.encoding.targets import Target
from neurogrow.notes import Note
from neurogrow.results.findings import Metrics
from neurogrow.tables.cells import read_numbers
from neurogrow.tables.table import Table
from neurogrow.text import MEASURES, format_score, html_table

OTHER = "(other)"
UNBALANCED = 1.5
"""Classes count as unbalanced where the commonest has more than this many times the rows of the rarest."""
MIN_PROBABILITY = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Ranking:
    """For each distinct probability, from the highest down: the weight of the rows that reach it.

    scikit-learn, too slow to import for this, is the oracle.
    """

    thresholds: Array
    hits: Array
    false_alarms: Array

    @classmethod
    def of(cls, probabilities: Array, positive: Mask, weights: Array) -> Self | None:
        """None unless there are rows of both kinds."""
        if positive.all() or not positive.any():
            return None
        order = np.argsort(-probabilities)
        falling = probabilities[order]
        ends = np.append(falling[1:] != falling[:-1], True)
        hits, false_alarms = (np.cumsum((weights * kind)[order])[ends] for kind in (positive, ~positive))
        return cls(falling[ends], hits, false_alarms)

    @property
    def roc(self) -> tuple[Array, Array]:
        """The false positive rate and the recall, from (0, 0) to (1, 1)."""
        return np.append(0, self.false_alarms / self.false_alarms[-1]), np.append(0, self.hits / self.hits[-1])

    @property
    def roc_auc(self) -> float:
        rate, recall = self.roc
        return min(float(np.diff(rate) @ (recall[1:] + recall[:-1]) / 2), 1.0)

    @property
    def average_precision(self) -> float:
        precision = self.hits / (self.hits + self.false_alarms)
        return min(float(np.diff(self.roc[1]) @ precision), 1.0)


class Scores(Metrics):
    """How well a model does on some rows, with the notes on those rows."""

    notes: list[InstanceOf[Note]] = []  # noqa: RUF012 (pydantic copies defaults)
    """What the user should know about the rows."""

    def as_text(self) -> dict[str, str]:
        """The overall scores, named and formatted for people."""
        return {title: text for name, title in MEASURES.items() if (text := format_score(name, getattr(self, name)))}

    def as_dict(self) -> dict[str, Any]:
        """The scores and notes as plain data, as `evaluate --json` prints them."""
        return {key: value for key, value in self if value is not None} | {"notes": list(map(str, self.notes))}

    def _repr_html_(self) -> str:
        overall = self.as_text()
        tables = [html_table(["rows", *overall], [[f"{self.rows:,}", *overall.values()]])]
        if self.labels and self.confusion:
            counts = [[label, *row] for label, row in zip(self.labels, self.confusion, strict=True)]
            tables.append(html_table(["true ↓, predicted →", *self.labels], counts))
        return "".join(tables)


def is_unbalanced(sizes: Iterable[Any]) -> bool:
    present = [size for size in sizes if size]
    return bool(max(present) > UNBALANCED * min(present))


def true_answers(encoding: Encoding, table: Table) -> NDArray[Any]:
    """(rows, targets), as `Encoding.decide` gives them. A label that the model does not know is -1."""
    named = zip(encoding.targets, encoding.target_columns(table), strict=True)
    return np.column_stack([t.numbers(table, name) if t.labels else read_numbers(table, name) for t, name in named])


def score(encoding: Encoding, outputs: Array, truth: NDArray[Any], weights: Array) -> Metrics:
    decided, targets, rows = encoding.decide(outputs), encoding.targets, len(truth)
    if encoding.task == "classification":
        (target,) = targets
        overall = _of_labels(target, encoding.probabilities(outputs), decided[:, 0], truth[:, 0], weights)
        return Metrics(rows=rows, **overall, **_by_class(target, decided[:, 0], truth[:, 0], weights))

    if encoding.task == "regression":
        each = [_of_values(encoding.loss, decided[:, n], truth[:, n], weights) for n in range(len(targets))]
        pooled = {"rmse": float(np.sqrt(np.mean([own["rmse"] ** 2 for own in each])))}
    else:
        pairs = [np.column_stack([1 - yes, yes]) for yes in encoding.probabilities(outputs).T]
        each = [_of_labels(t, pairs[n], decided[:, n], truth[:, n], weights) for n, t in enumerate(targets)]
        pooled = {"accuracy": float(np.average((decided == truth).all(axis=1), weights=weights))}
    means = {
        measure: float(np.mean(values))
        for measure in MEASURES
        if (values := [own[measure] for own in each if measure in own])
    }
    by_target = {target.name: own for target, own in zip(targets, each, strict=True)}
    return Metrics.model_validate({"rows": rows, **means, **pooled, "targets": by_target if len(each) > 1 else None})


def _of_values(loss: TargetLoss | None, predicted: Array, truth: Array, weights: Array) -> dict[str, Any]:
    mean = partial(np.average, weights=weights)
    error, variance = mean(np.square(predicted - truth)), mean(np.square(truth - mean(truth)))
    r2 = 1 - error / variance if variance > 0 else error == 0
    scores = {"rmse": float(np.sqrt(error)), "mae": float(mean(np.abs(predicted - truth))), "r2": float(r2)}
    return (loss.scores(predicted, truth, weights) if loss else {}) | scores


def _of_labels(target: Target, probabilities: Array, decided: Index, truth: Index, weights: Array) -> dict[str, Any]:
    right = decided == truth
    sizes, hits = np.bincount(truth + 1, weights), np.bincount(truth + 1, weights * right)
    of_truth = np.where(truth < 0, 0, probabilities[np.arange(len(truth)), truth])
    scores = {
        "accuracy": float(np.average(right, weights=weights)),
        "balanced_accuracy": float(np.mean(hits[sizes > 0] / sizes[sizes > 0])),
        "log_loss": float(np.average(0 - np.log(np.maximum(of_truth, MIN_PROBABILITY)), weights=weights)),
    }
    positives = [target.rarer] if target.width == 1 else range(target.width)
    if rankings := [found for n in positives if (found := Ranking.of(probabilities[:, n], truth == n, weights))]:
        scores["roc_auc"] = float(np.mean([ranking.roc_auc for ranking in rankings]))
        scores["average_precision"] = float(np.mean([ranking.average_precision for ranking in rankings]))
    return scores


def _by_class(target: Target, decided: Index, truth: Index, weights: Array) -> dict[str, Any]:
    known = target.labels or []
    labels = [*known, OTHER] if (truth < 0).any() else known
    size = len(labels)
    cells = truth % size * size + decided
    weighed, counted = (np.bincount(cells, each, size * size).reshape(size, size) for each in (weights, None))
    precision, recall = (
        np.divide(weighed.diagonal(), totals, out=np.zeros(size), where=totals > 0)
        for totals in (weighed.sum(axis=0), weighed.sum(axis=1))
    )
    return {
        "positive": known[target.rarer] if len(known) == 2 else None,
        "labels": labels,
        "precision": precision.tolist(),
        "recall": recall.tolist(),
        "confusion": counted.tolist(),
    }
