"""What the held-out predictions give the model: its threshold, its scores, its intervals and its importance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from neurogrow.arrays import Array, Mask
from neurogrow.data.rows import Rows
from neurogrow.encoding.encoding import Encoding
from neurogrow.explanation.background import measure_base
from neurogrow.explanation.clusters import describe_clusters
from neurogrow.explanation.importance import measure_importance
from neurogrow.model.calibration import calibration
from neurogrow.model.intervals import bin_predictions, learn_residuals, raw_columns
from neurogrow.model.model import Model
from neurogrow.model.ranking import Ranking
from neurogrow.model.rounding import field_spread
from neurogrow.model.scores import score, too_large_to_score, true_answers
from neurogrow.results.findings import Findings, HeldOut, Importance, Metrics, Residuals
from neurogrow.tables.table import Table
from neurogrow.training.result import Result, Trial
from neurogrow.training.setup import Setup
from neurogrow.training.threshold import best_threshold

MAX_CONFUSED_CLASSES = 100
"""The confusion matrix of more classes is not saved."""
ROC_POINTS = 60
USUAL_DRAWS, MAX_DRAWS, MIN_DRAWS = 400, 4000, 200
"""How many rows importance is measured on. Each costs a pass through the network for every column."""
FREE_VALUES, TABLE_PASSES = 10_000_000, 10
"""Importance may put this many inputs through the network, or as many as these passes over the table would."""


@dataclass(frozen=True)
class Predictions:
    """The folds' outputs on their held-out rows, pooled."""

    outputs: Array
    truth: NDArray[Any]
    weights: Array
    slips: Mask
    """The rows whose target is taken for a typing slip."""
    tables: Sequence[Table]

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> Self:
        parts = [trial.fold.held_out for trial in trials]
        with np.errstate(over="ignore", invalid="ignore"):
            outputs = [outputs_on(trial.model, trial.fold.held_out) for trial in trials]
        return cls(
            np.vstack(outputs),
            np.vstack([true_answers(part.encoding, part.table) for part in parts]),
            np.concatenate([part.table.row_weights for part in parts]),
            np.concatenate([np.zeros(len(p), bool) if p.table.slips is None else p.table.slips for p in parts]),
            [part.table for part in parts],
        )

    def can_be_scored(self, encoding: Encoding) -> bool:
        with np.errstate(over="ignore"):
            decided = encoding.decide(self.outputs)
        return bool(np.isfinite(self.outputs).all() and not too_large_to_score(self.truth, decided).any())

    def scores(self, encoding: Encoding, outputs: Array | None = None) -> Metrics:
        outputs = self.outputs if outputs is None else np.broadcast_to(outputs, self.outputs.shape)
        figures = score(encoding, outputs, self.truth, self.weights)
        too_many = len(figures.labels or ()) > MAX_CONFUSED_CLASSES
        return figures.model_copy(update={"confusion": None}) if too_many else figures

    def values(self, encoding: Encoding) -> dict[str, tuple[Array, Array, Array]]:
        """For each numeric target: the predicted and the true values, and weights with a mean of 1.

        Slips are left out, or one would widen the intervals of all predictions like its own.
        """
        if encoding.task != "regression" or self.slips.all():
            return {}
        outputs, truths, weights = (each[~self.slips] for each in (self.outputs, self.truth, self.weights))
        columns = zip(encoding.targets, encoding.decide(outputs).T, truths.T, strict=True)
        return {target.name: (own, truth, weights / weights.mean()) for target, own, truth in columns}

    def residuals(self, encoding: Encoding) -> dict[str, Residuals]:
        if not (values := self.values(encoding)):
            return {}
        parts = [raw_columns(encoding, table) for table in self.tables]
        columns = {
            name: raw._replace(values=np.concatenate([part[name].values for part in parts])[~self.slips])
            for name, raw in parts[0].items()
        }
        return {name: found for name, own in values.items() if (found := learn_residuals(*own, columns, encoding.loss))}

    def ranking(self, encoding: Encoding) -> Ranking | None:
        """Of the rarer of two classes."""
        if not encoding.two_classes:
            return None
        rarer = encoding.targets[0].rarer
        return Ranking.of(encoding.probabilities(self.outputs)[:, rarer], self.truth[:, 0] == rarer, self.weights)


def outputs_on(model: Model, rows: Rows) -> Array:
    """What `Model.outputs` gives for rows that are already encoded."""
    return rows.spread(model.forward(rows.distinct.inputs)).astype(float, copy=False)


def assess(model: Model, result: Result, explain: bool) -> Model:
    """The model with its threshold and its findings. Unless asked to `explain`, these are only the held-out ones."""
    setup = result.setup
    predictions = Predictions.of(result.trials) if result.trials else None
    if predictions and not predictions.can_be_scored(model.encoding):
        predictions = None
    encoding = _with_threshold(model.encoding, setup, predictions)
    held_out = _held_out(encoding, result, predictions) if predictions else None
    if not explain:
        return model.replace(encoding=encoding, findings=Findings(held_out=held_out))
    findings = Findings(
        held_out=held_out,
        importance=_importance(model, result.final.fold.training, result.trials if predictions else []),
        clusters=describe_clusters(model, setup.rows.table) if encoding.task == "clustering" else [],
        base=measure_base(encoding, setup.rows.sample(MAX_DRAWS)),
        field_spread=field_spread(model, result.final.fold.training.distinct.thinned(MAX_DRAWS).inputs),
    )
    return model.replace(encoding=encoding, findings=findings)


def constant_answer(rows: Rows) -> tuple[Encoding, Array]:
    """The outputs that ignore the columns: the classes' shares, or the mean. They predict the commonest class."""
    encoding, outputs = rows.encoding, rows.distinct.best_constant()
    return encoding.with_threshold(0.5) if encoding.two_classes else encoding, outputs


def _with_threshold(encoding: Encoding, setup: Setup, predictions: Predictions | None) -> Encoding:
    wanted = setup.checked.spec.threshold
    if isinstance(wanted, float):
        return encoding.with_threshold(wanted)
    ranking = predictions.ranking(encoding) if wanted == "auto" and predictions else None
    return encoding.with_threshold(best_threshold(ranking)) if ranking else encoding


def _held_out(encoding: Encoding, result: Result, predictions: Predictions) -> HeldOut:
    ranking, rows, table = predictions.ranking(encoding), result.setup.rows, result.trials[0].fold.held_out.table
    return HeldOut(
        scores=predictions.scores(encoding),
        split="time" if table.times is not None else "group" if table.groups is not None else None,
        constant=predictions.scores(*constant_answer(rows)).model_copy(update={"confusion": None}),
        roc=_thinned(*ranking.roc) if ranking else [],
        bins={name: bin_predictions(*values) for name, values in predictions.values(encoding).items()},
        residuals=predictions.residuals(encoding),
        calibration=calibration(encoding, predictions.outputs, predictions.truth, predictions.weights),
    )


def _thinned(rate: Array, recall: Array) -> list[list[float]]:
    """Points at even steps along the curve."""
    places = np.unique(np.searchsorted(rate + recall, np.linspace(0, 2, ROC_POINTS)))
    return [[round(x, 4), round(y, 4)] for x, y in zip(rate[places].tolist(), recall[places].tolist(), strict=True)]


def _importance(model: Model, rows: Rows, trials: Sequence[Trial]) -> Importance | None:
    """A wide table is measured on fewer rows."""
    columns, inputs = len(model.encoding.used), len(model.encoding.features)
    affordable = max(max(FREE_VALUES, TABLE_PASSES * len(rows) * inputs) // (columns * inputs), MIN_DRAWS)
    if not trials:
        return measure_importance(model, [(model, rows.distinct)], "training", min(USUAL_DRAWS, affordable))
    draws = min(MAX_DRAWS, affordable)
    return measure_importance(model, [(each.model, each.fold.held_out.distinct) for each in trials], "held-out", draws)
