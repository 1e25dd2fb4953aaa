"""A model's errors on some rows: predicted against true values, the ROC curve, and calibration."""

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from neurogrow.encoding.losses import Pinball, TargetLoss
from neurogrow.results.findings import Bin, Metrics, Reliability
from neurogrow.text import format_score, printable
from neurogrow.views.figures import BLUE, ORANGE, mark_numbers, plain
from neurogrow.views.report.plots import inline, new_axes
from neurogrow.views.scored_rows import ScoredRows

MAX_TARGETS = 6


def error_plots(trial: ScoredRows, loss: TargetLoss | None) -> list[Markup]:
    if not (details := trial.details):
        return []
    plots = [_against_truth(name, own, loss) for name, own in list(details.bins.items())[:MAX_TARGETS] if own]
    if roc := details.roc:
        plots.append(_roc(roc, trial.own))
    if len(calibration := details.calibration) > 1:
        plots.append(_calibration(calibration, trial.own))
    return plots


def _against_truth(target: str, bins: list[Bin], loss: TargetLoss | None) -> Markup:
    """A quantile is not meant to be near the mean, so it is set only against the range of the true values."""
    predicted, true, low, high = np.array([(each.predicted, each.true, each.low, each.high) for each in bins]).T
    axes, equal = new_axes(3.4), "equal"
    axes.vlines(predicted, low, high, color=BLUE, alpha=0.35, linewidth=3, label="the middle 80%")
    if isinstance(loss, Pinball):
        equal = f"{100 * loss.quantile:g}% should lie below this line"
    else:
        axes.plot(predicted, true, "o", color=BLUE, markersize=4, label="mean of rows predicted alike")
    axes.axline((true[0], true[0]), slope=1, linestyle=":", color="0.45", label=equal)
    axes.set(xlabel=f"predicted {plain(target)}", ylabel=f"true {plain(target)}")
    axes.legend(frameon=False, loc="upper left")
    return _finished(axes, "Predicted against true", percent=False, of=printable(target))


def _roc(points: list[list[float]], scores: Metrics) -> Markup:
    axes = new_axes(3.2)
    axes.plot(*np.transpose(points), color=BLUE, label=f"AUC {format_score('roc_auc', scores.roc_auc)}", clip_on=False)
    axes.plot([0, 1], [0, 1], ":", color="0.45", label="chance")
    if scores.labels and scores.recall and len(scores.labels) == 2 and scores.positive in scores.labels:
        place = scores.labels.index(scores.positive)
        used = 1 - scores.recall[1 - place], scores.recall[place]
        axes.plot(*used, "o", color=ORANGE, label="the model's threshold", clip_on=False)
    axes.set(xlabel="false positive rate", ylabel=f"recall of {plain(scores.positive)}", xlim=(0, 1), ylim=(0, 1))
    axes.legend(frameon=False, loc="lower right")
    return _finished(axes, "ROC curve")


def _calibration(bins: list[Reliability], scores: Metrics) -> Markup:
    rows, predicted, true = np.array([(each.rows, each.predicted, each.true) for each in bins]).T
    of = "the predicted class" if scores.positive is None else plain(scores.positive)
    axes, errors = new_axes(3.2), 2 * np.sqrt(true * (1 - true) / rows)
    axes.errorbar(predicted, true, errors, fmt="o", color=BLUE, markersize=4, linewidth=1, label="± 2 standard errors")
    axes.axline((true[0], true[0]), slope=1, linestyle=":", color="0.45", label="perfect calibration")
    axes.set(xlabel=f"probability of {of}", ylabel="how often it came true")
    axes.legend(frameon=False, loc="upper left")
    return _finished(axes, "Calibration")


def _finished(axes: Axes, title: str, percent: bool = True, of: str = "") -> Markup:
    mark_numbers(axes.xaxis, percent)
    mark_numbers(axes.yaxis, percent)
    axes.set_title(title, loc="left")
    return inline(axes, f"{title} {of}".strip())
