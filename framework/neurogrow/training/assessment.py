"""What the held-out predictions give the model: its threshold, its scores, its intervals and its importance."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neurogrow.arrays import Array
from neurogrow.data.rows import Rows
from neurogrow.encoding.encoding import Encoding
from neurogrow.explanation.background import measure_base
from neurogrow.explanation.clusters import describe_clusters
from neurogrow.explanation.importance import measure_importance
from neurogrow.model.model import Model
from neurogrow.model.predictions import Predictions
from neurogrow.model.rounding import field_spread
from neurogrow.model.scores import Ranking
from neurogrow.results.findings import Findings, HeldOut, Importance, Metrics
from neurogrow.training.growth import Fit, Trial

MAX_CONFUSED_CLASSES = 100
"""The confusion matrix of more classes is not saved."""
USUAL_DRAWS, MAX_DRAWS, MIN_DRAWS = 400, 4000, 200
"""How many rows importance is measured on. Each costs a pass through the network for every column."""
FREE_VALUES, TABLE_PASSES = 10_000_000, 10
"""Importance may put this many inputs through the network, or as many as these passes over the table would."""


def pool(encoding: Encoding, trials: Sequence[Trial]) -> Predictions | None:
    """The folds' outputs on their held-out rows, if there are any and they can be scored."""
    if not trials:
        return None
    with np.errstate(over="ignore", invalid="ignore"):
        outputs = np.vstack([outputs_on(trial.model, trial.fold.held_out) for trial in trials])
    predictions = Predictions(encoding, [trial.fold.held_out.table for trial in trials], outputs)
    return predictions if predictions.can_be_scored else None


def scores_to_save(predictions: Predictions) -> Metrics:
    scores = predictions.scores()
    return scores.model_copy(update={"confusion": None}) if len(scores.labels or ()) > MAX_CONFUSED_CLASSES else scores


def outputs_on(model: Model, rows: Rows) -> Array:
    """What `Model.outputs` gives for rows that are already encoded."""
    return rows.spread(model.forward(rows.distinct.inputs)).astype(float, copy=False)


def assess(fit: Fit) -> None:
    """Give the model its threshold, and its findings on the held-out rows."""
    model, predictions = fit.model, pool(fit.model.encoding, fit.trials)
    encoding = _with_threshold(model.encoding, fit.setup.checked.spec.threshold, predictions)
    held_out = _held_out(replace(predictions, encoding=encoding), fit.setup.rows) if predictions else None
    fit.model = model.replace(encoding=encoding, findings=Findings(held_out=held_out))


def add_explanations(fit: Fit) -> None:
    """Give the model the findings by which it is explained, and by which an export's loss is estimated."""
    model, rows, training = fit.model, fit.setup.rows, fit.final.fold.training
    findings = Findings(
        held_out=model.findings.held_out,
        importance=_importance(model, training, fit.trials if model.findings.held_out else []),
        clusters=describe_clusters(model, rows.table) if model.encoding.task == "clustering" else [],
        base=measure_base(model.encoding, rows.sample(MAX_DRAWS)),
        field_spread=field_spread(model, training.distinct.thinned(USUAL_DRAWS).inputs),
    )
    fit.model = model.replace(findings=findings)


def _with_threshold(encoding: Encoding, wanted: float | str | None, predictions: Predictions | None) -> Encoding:
    if isinstance(wanted, float):
        return encoding.with_threshold(wanted)
    ranking = predictions.ranking if wanted == "auto" and predictions else None
    return encoding.with_threshold(_best_threshold(ranking)) if ranking else encoding


def _best_threshold(ranking: Ranking) -> float:
    """A round number that gives the greatest balanced accuracy."""
    rate, recall = ranking.roc
    best = int(np.argmax((recall - rate)[1:]))
    above, below = np.append(ranking.thresholds, 0)[[best, best + 1]].tolist()
    middle = (above + below) / 2
    if middle <= 0 or recall[best + 1] <= rate[best + 1]:  # the ranking is no better than chance
        return 0.5
    digits = -math.floor(math.log10(middle))
    rounded = (round(middle, more) for more in range(digits, digits + 17))
    near = next((value for value in rounded if abs(value - middle) <= (above - below) / 4), above)
    return min(max(near, 1e-12), 1 - 1e-12)


def _held_out(predictions: Predictions, rows: Rows) -> HeldOut:
    table = predictions.tables[0]
    return HeldOut(
        scores=scores_to_save(predictions),
        split="time" if table.times is not None else "group" if table.groups is not None else None,
        constant=predictions.scores_of_constant(rows.distinct.best_constant(), rows.table),
        roc=predictions.roc,
        bins=predictions.bins,
        residuals=predictions.residuals(),
        calibration=predictions.calibration,
    )


def _importance(model: Model, rows: Rows, trials: Sequence[Trial]) -> Importance | None:
    """A wide table is measured on fewer rows."""
    columns, inputs = len(model.encoding.used), len(model.encoding.features)
    affordable = max(max(FREE_VALUES, TABLE_PASSES * len(rows) * inputs) // (columns * inputs), MIN_DRAWS)
    if not trials:
        return measure_importance(model, [(model, rows.distinct)], "training", min(USUAL_DRAWS, affordable))
    draws = min(MAX_DRAWS, affordable)
    return measure_importance(model, [(each.model, each.fold.held_out.distinct) for each in trials], "held-out", draws)
