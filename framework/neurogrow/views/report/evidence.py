"""Can the model be trusted? Its scores beside their baselines, and its errors, for each set of rows."""

from dataclasses import dataclass, field

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from neurogrow.arrays import Array
from neurogrow.errors import listing
from neurogrow.model.intervals import bin_predictions
from neurogrow.model.model import Model
from neurogrow.model.ranking import Ranking
from neurogrow.model.scores import MEASURES, OTHER, format_score
from neurogrow.results.findings import Bin, HeldOut, Metrics
from neurogrow.text import count, printable
from neurogrow.views.figures import OKABE_ITO, plain
from neurogrow.views.report.plots import inline_plot, mark_numbers
from neurogrow.views.report.rows import GivenRows

MAX_CLASSES, MAX_MISTAKES, MAX_TARGETS = 30, 20, 6
THIS_MODEL, LINEAR, CONSTANT = "this model", "linear baseline", "constant answer"


@dataclass(frozen=True)
class ScoredRows:
    """How the model and its baselines did on one set of rows."""

    rows: str
    caveat: str
    scores: dict[str, Metrics]
    plots: list[Markup] = field(default_factory=list)
    detailed: bool = True
    """Whether its errors are shown too."""

    @property
    def own(self) -> Metrics:
        return self.scores[THIS_MODEL]

    @property
    def measures(self) -> dict[str, str]:
        """Those that it has, with their titles."""
        return {name: title for name, title in MEASURES.items() if getattr(self.own, name) is not None}

    @property
    def shows_matrix(self) -> bool:
        return 0 < len(self.own.confusion or ()) <= MAX_CLASSES

    def warnings(self) -> list[str]:
        """What a reader of the scores must not overlook."""
        if not self.detailed:
            return []
        own, found = self.own, []
        if ignored := [label for label in own.never_predicted if label != OTHER]:
            found.append(f"The model never predicts {listing(ignored, 6)} on these rows.")
        for name, other in self.scores.items():
            if name != THIS_MODEL and _error(own) >= _error(other) and _error(own):
                found.append(f"Its {'RMSE' if own.accuracy is None else 'accuracy'} is no better than the {name}'s.")
        return found

    def mistakes(self) -> list[tuple[object, object, int]]:
        """The commonest, each as the true class, the predicted one and their rows."""
        labels, matrix = self.own.labels or [], np.array(self.own.confusion or [[]])
        cells = [(labels[row], labels[column], int(matrix[row, column])) for row, column in np.argwhere(matrix)]
        return sorted((cell for cell in cells if cell[0] != cell[1]), key=lambda cell: -cell[2])[:MAX_MISTAKES]


def trials_of(model: Model, given: GivenRows | None) -> list[ScoredRows]:
    """The held-out rows come first, since any other table may be one that the model has seen."""
    held_out = model.findings.held_out
    trials = _held_out(model, held_out) if held_out else _in_history(model)
    if given and given.scores:
        trials.append(_on_given(model, given, given.scores, detailed=not (given.trained_on and held_out)))
    return trials


def _error(scores: Metrics) -> float:
    return (scores.rmse or 0) if scores.accuracy is None else 1 - scores.accuracy


def _held_out(model: Model, held_out: HeldOut) -> list[ScoredRows]:
    scores = {THIS_MODEL: held_out.scores, LINEAR: held_out.linear, CONSTANT: held_out.constant}
    plots = [_against_truth(name, bins) for name, bins in list(held_out.bins.items())[:MAX_TARGETS] if bins]
    if held_out.roc:
        plots.append(_roc(np.array(held_out.roc), held_out.scores))
    rows = count(held_out.scores.rows, "held-out row")
    trials = [ScoredRows(rows, _how_held_out(model), {name: own for name, own in scores.items() if own}, plots)]
    for second in held_out.second:
        which = "the latest by" if second.split == "time" else "with unseen values of"
        rows = f"{count(second.scores.rows, 'row')}, {which} {printable(second.column)}"
        caveat = "The same growth, repeated without these rows."
        trials.append(ScoredRows(rows, caveat, {THIS_MODEL: second.scores}, detailed=False))
    return trials


def _in_history(model: Model) -> list[ScoredRows]:
    """A model of format 1 has one held-out score."""
    if not (score := model.held_out_score):
        return []
    figures = Metrics.model_validate({"rows": 0, score[0]: score[1]})
    return [ScoredRows("held-out rows", _how_held_out(model), {THIS_MODEL: figures}, detailed=False)]


def _how_held_out(model: Model) -> str:
    history = model.history
    words = "Each was predicted by a network that was trained without it"
    words += f" ({history.folds} folds)." if history and history.folds > 1 else "."
    chose = history and (len(history.search) > 1 or history.refinements)
    return f"{words} They also chose the size, so the scores may be a little high." if chose else words


def _on_given(model: Model, given: GivenRows, scores: Metrics, detailed: bool) -> ScoredRows:
    encoding, (outputs, truth), weights = model.encoding, given.answers, given.labelled.row_weights
    plots = []
    if detailed and encoding.task == "regression":
        columns = zip(encoding.targets[:MAX_TARGETS], encoding.decide(outputs).T, truth.T, strict=False)
        binned = {target.name: bin_predictions(predicted, true, weights) for target, predicted, true in columns}
        plots = [_against_truth(name, bins) for name, bins in binned.items() if bins]
    elif detailed and encoding.two_classes:
        rarer = encoding.targets[0].rarer
        if ranking := Ranking.of(encoding.probabilities(outputs)[:, rarer], truth[:, 0] == rarer, weights):
            plots = [_roc(np.column_stack(ranking.roc), scores)]
    caveat = "A fair test only if the model was not trained on them."
    if given.trained_on:
        caveat = "The model has seen them, so these scores say little about new rows."
    compared = {THIS_MODEL: scores, CONSTANT: given.constant()}
    return ScoredRows(given.words_for(scores.rows), caveat, compared, plots, detailed)


def _roc(points: Array, scores: Metrics) -> Markup:
    def draw(axes: Axes) -> None:
        axes.plot(*points.T, color=OKABE_ITO[0], label=f"AUC {format_score('roc_auc', scores.roc_auc)}", clip_on=False)
        axes.plot([0, 1], [0, 1], ":", color="0.45", label="chance")
        if scores.labels and scores.recall and len(scores.labels) == 2 and scores.positive in scores.labels:
            place = scores.labels.index(scores.positive)
            used = 1 - scores.recall[1 - place], scores.recall[place]
            axes.plot(*used, "o", color=OKABE_ITO[1], label="the model's threshold", clip_on=False)
        axes.set(xlabel="false positive rate", ylabel=f"recall of {plain(scores.positive)}", xlim=(0, 1), ylim=(0, 1))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        axes.set_title("ROC curve", loc="left")
        axes.legend(frameon=False, loc="lower right")

    return inline_plot(draw, 3.2, "ROC curve")


def _against_truth(target: str, bins: list[Bin]) -> Markup:
    predicted, true, low, high = np.array([(each.predicted, each.true, each.low, each.high) for each in bins]).T

    def draw(axes: Axes) -> None:
        axes.vlines(predicted, low, high, color=OKABE_ITO[0], alpha=0.35, linewidth=3, label="the middle 80%")
        axes.plot(predicted, true, "o", color=OKABE_ITO[0], markersize=4, label="mean of rows predicted alike")
        axes.axline((true[0], true[0]), slope=1, linestyle=":", color="0.45", label="a perfect prediction")
        axes.set(xlabel=f"predicted {plain(target)}", ylabel=f"true {plain(target)}")
        mark_numbers(axes.xaxis)
        mark_numbers(axes.yaxis)
        axes.set_title("Predicted against true", loc="left")
        axes.legend(frameon=False, loc="upper left")

    return inline_plot(draw, 3.4, f"Predicted against true {printable(target)}")
