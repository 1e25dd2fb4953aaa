"""Can the model be trusted? Its scores beside their baselines, and its errors, for each set of rows."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from neurogrow.arrays import Array
from neurogrow.errors import listing
from neurogrow.model.model import Model
from neurogrow.model.predictions import Predictions
from neurogrow.model.scores import OTHER
from neurogrow.results.findings import Bin, HeldOut, Metrics, Reliability
from neurogrow.text import MEASURES, count, format_score, printable
from neurogrow.views.figures import OKABE_ITO, mark_numbers, plain
from neurogrow.views.report.plots import inline_plot
from neurogrow.views.report.rows import GivenRows

MAX_CLASSES, MAX_MISTAKES, MAX_TARGETS = 30, 20, 6
MUCH_WORSE = 1.25
"""An error of this many times the held-out one gets a warning."""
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
    trained_on: bool | None = False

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

    @property
    def measure(self) -> str:
        """The one that the model is judged by."""
        return next(iter(self.measures))

    def warnings(self) -> list[str]:
        """What a reader of the scores must not overlook."""
        if not self.detailed:
            return []
        own, found = self.own, []
        if ignored := [label for label in own.never_predicted if label != OTHER]:
            found.append(f"The model never predicts {listing(ignored, 6)} on these rows.")
        for name, other in self.scores.items():
            if name != THIS_MODEL and self.error(own) >= self.error(other) and self.error(own):
                found.append(f"Its {MEASURES[self.measure]} is no better than the {name}'s.")
        return found

    def error(self, scores: Metrics) -> float:
        value = float(getattr(scores, self.measure) or 0)
        return 1 - value if self.measure in ("accuracy", "r2") else value

    def is_worse_than(self, other: Metrics) -> bool:
        """By much and, for a share of wrong rows, by more than twice its standard error."""
        usual = self.error(other)
        chance = 2 * np.sqrt(usual * (1 - usual) / max(self.own.rows, 1)) if self.measure == "accuracy" else 0
        return not self.trained_on and bool(self.error(self.own) > max(MUCH_WORSE * usual, usual + chance))

    def mistakes(self) -> list[tuple[object, object, int]]:
        """The commonest, each as the true class, the predicted one and their rows."""
        labels, matrix = self.own.labels or [], np.array(self.own.confusion or [[]])
        cells = [(labels[row], labels[column], int(matrix[row, column])) for row, column in np.argwhere(matrix)]
        return sorted((cell for cell in cells if cell[0] != cell[1]), key=lambda cell: -cell[2])[:MAX_MISTAKES]


def trials_of(model: Model, given: GivenRows | None) -> list[ScoredRows]:
    """A test table comes first. Any other may be one that the model has seen, and leads only if it scores worse."""
    held_out = model.findings.held_out
    trials = _held_out(model, held_out) if held_out else _in_history(model)
    if given and given.scores:
        own = _on_given(given, given.scores, detailed=not (given.trained_on and held_out))
        is_worse = held_out and own.is_worse_than(held_out.scores)
        trials.insert(0 if given.trained_on is False or is_worse else len(trials), own)
    return trials


def gaps(model: Model, trials: list[ScoredRows]) -> list[str]:
    """Warnings of rows on which the model does much worse than on the held-out ones."""
    held_out = model.findings.held_out
    return [
        f"Its {MEASURES[trial.measure]} is {format_score(trial.measure, getattr(trial.own, trial.measure))} "
        f"on {trial.rows}, but {format_score(trial.measure, getattr(held_out.scores, trial.measure))} on the held-out "
        "rows. Expect the worse score wherever new rows differ in the same way."
        for trial in trials
        if held_out and trial.is_worse_than(held_out.scores)
    ]


def _held_out(model: Model, held_out: HeldOut) -> list[ScoredRows]:
    scores = {THIS_MODEL: held_out.scores, LINEAR: held_out.linear, CONSTANT: held_out.constant}
    plots = _plots(held_out.scores, held_out)
    rows = {
        "time": f"the {held_out.scores.rows:,} latest rows, held out",
        "group": f"{count(held_out.scores.rows, 'row')} of held-out groups",
        None: count(held_out.scores.rows, "held-out row"),
    }[held_out.split]
    trials = [ScoredRows(rows, _how_held_out(model), {name: own for name, own in scores.items() if own}, plots)]
    for second in held_out.second:
        which = "latest rows by" if second.split == "time" else "rows with unseen values of"
        rows = f"the {second.scores.rows:,} {which} {printable(second.column)}"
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


def _on_given(given: GivenRows, scores: Metrics, detailed: bool) -> ScoredRows:
    compared = {THIS_MODEL: scores, CONSTANT: given.constant()}
    caveat = "A fair test only if the model was not trained on them."
    if given.trained_on:
        caveat = "The model has seen them, so these scores say little about new rows."
    elif given.linear:
        compared = {THIS_MODEL: scores, LINEAR: given.linear.evaluate(given.table)} | compared
    plots = _plots(scores, given.predictions) if detailed else []
    return ScoredRows(given.words_for(scores.rows), caveat, compared, plots, detailed, given.trained_on)


def _plots(scores: Metrics, found: HeldOut | Predictions) -> list[Markup]:
    plots = [_against_truth(name, own) for name, own in list(found.bins.items())[:MAX_TARGETS] if own]
    if roc := found.roc:
        plots.append(_roc(np.array(roc), scores))
    if len(calibration := found.calibration) > 1:
        plots.append(_calibration(calibration, scores))
    return plots


def _calibration(bins: list[Reliability], scores: Metrics) -> Markup:
    rows, predicted, true = np.array([(each.rows, each.predicted, each.true) for each in bins]).T
    of = "the predicted class" if scores.positive is None else plain(scores.positive)

    def draw(axes: Axes) -> None:
        errors, label = 2 * np.sqrt(true * (1 - true) / rows), "± 2 standard errors"
        axes.errorbar(predicted, true, errors, fmt="o", color=OKABE_ITO[0], markersize=4, linewidth=1, label=label)
        axes.axline((true[0], true[0]), slope=1, linestyle=":", color="0.45", label="perfect calibration")
        axes.set(xlabel=f"probability of {of}", ylabel="how often it came true")
        _finish(axes, "Calibration", "upper left", percent=True)

    return inline_plot(draw, 3.2, "Calibration")


def _finish(axes: Axes, title: str, legend_at: Literal["upper left", "lower right"], percent: bool) -> None:
    mark_numbers(axes.xaxis, percent)
    mark_numbers(axes.yaxis, percent)
    axes.set_title(title, loc="left")
    axes.legend(frameon=False, loc=legend_at)


def _roc(points: Array, scores: Metrics) -> Markup:
    def draw(axes: Axes) -> None:
        axes.plot(*points.T, color=OKABE_ITO[0], label=f"AUC {format_score('roc_auc', scores.roc_auc)}", clip_on=False)
        axes.plot([0, 1], [0, 1], ":", color="0.45", label="chance")
        if scores.labels and scores.recall and len(scores.labels) == 2 and scores.positive in scores.labels:
            place = scores.labels.index(scores.positive)
            used = 1 - scores.recall[1 - place], scores.recall[place]
            axes.plot(*used, "o", color=OKABE_ITO[1], label="the model's threshold", clip_on=False)
        axes.set(xlabel="false positive rate", ylabel=f"recall of {plain(scores.positive)}", xlim=(0, 1), ylim=(0, 1))
        _finish(axes, "ROC curve", "lower right", percent=True)

    return inline_plot(draw, 3.2, "ROC curve")


def _against_truth(target: str, bins: list[Bin]) -> Markup:
    predicted, true, low, high = np.array([(each.predicted, each.true, each.low, each.high) for each in bins]).T

    def draw(axes: Axes) -> None:
        axes.vlines(predicted, low, high, color=OKABE_ITO[0], alpha=0.35, linewidth=3, label="the middle 80%")
        axes.plot(predicted, true, "o", color=OKABE_ITO[0], markersize=4, label="mean of rows predicted alike")
        axes.axline((true[0], true[0]), slope=1, linestyle=":", color="0.45", label="equal")
        axes.set(xlabel=f"predicted {plain(target)}", ylabel=f"true {plain(target)}")
        _finish(axes, "Predicted against true", "upper left", percent=False)

    return inline_plot(draw, 3.4, f"Predicted against true {printable(target)}")
