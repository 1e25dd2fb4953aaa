"""What the report says in words: what the model predicts, how good it is, and whether it can be trusted."""

from dataclasses import replace

import numpy as np

from neurogrow.encoding.losses import Pinball
from neurogrow.errors import listing
from neurogrow.model.model import Model
from neurogrow.model.scores import OTHER
from neurogrow.results.findings import Metrics
from neurogrow.text import MEASURES, count, format_number, format_score, shorten
from neurogrow.views.report.explanation import Explanation
from neurogrow.views.scored_rows import ScoredRows, saved_scores

MAX_CLASSES, MAX_MISTAKES = 30, 20
MUCH_WORSE = 1.25
"""An error of this many times the held-out one gets a warning."""
CAVEATS = {
    "train": "The model has seen them, so these scores say little about new rows.",
    **dict.fromkeys(["test", "given"], "A fair test only if the model was not trained on them."),
    **dict.fromkeys(["time", "group"], "The same growth, repeated without these rows."),
}
MAX_NAMES = 3


def heading(model: Model, table: str | None) -> str:
    targets = listing((shorten(target.name, 60) for target in model.encoding.targets), MAX_NAMES)
    what = f"Predicting {targets}" if targets else count(len(model.network.outputs), "cluster")
    return f"{what} in {shorten(table, 60)}" if table else what


def sentences(model: Model, trial: ScoredRows | None, explanation: Explanation) -> list[str]:
    found = [_how_good(model, trial)] if trial else []
    if model.threshold not in (None, 0.5):
        target = model.encoding.targets[0]
        label = shorten(str((target.labels or [])[target.rarer]))
        found.append(f"It answers “{label}” from a probability of {model.threshold:g}.")
    if len(model.encoding.used) > 2 and (drivers := explanation.drivers[:MAX_NAMES]):
        words = f"Of {count(len(model.encoding.used), 'column')}, it relies most on {_joined(drivers)}"
        pairs = [f"; {_joined(each.columns)} act together" for each in explanation.interactions[:1]]
        found.append(f"{words}{''.join(pairs)}.")
    found += [f"For every row, {promise}." for promise in model.encoding.promises]
    return [sentence for sentence in found if sentence]


def _how_good(model: Model, trial: ScoredRows) -> str:
    own, start, loss = trial.own, f"On {trial.rows}, it", model.encoding.loss
    if isinstance(loss, Pinball) and own.share_below is not None:
        return f"{start} is above {own.share_below:.0%} of the true values, and aims at {loss.quantile:.0%}."
    if loss and trial.constant and (least := getattr(trial.constant, loss.measure)):
        return f"{start} explains {1 - getattr(own, loss.measure) / least:z.0%} of {loss}."
    if own.accuracy is None:
        is_one = own.mae is not None and not own.targets
        return f"{start} is usually off by about {format_number(float(f'{own.mae:.2g}'))}." if is_one else ""
    words = f"{start} is right {format_score('accuracy', own.accuracy)} of the time."
    if own.accuracy == 1 or not (own.labels and own.recall and own.precision and own.positive in own.labels):
        return words
    place, label = own.labels.index(own.positive), f"“{shorten(str(own.positive))}”"
    words += f" It misses {1 - own.recall[place]:.0%} of the {label} rows"
    if own.recall[place]:
        words += f", and {1 - own.precision[place]:.0%} of the rows that it calls {label} are not"
    return f"{words}."


def _joined(names: list[str]) -> str:
    *others, last = map(shorten, names)
    return f"{', '.join(others)} and {last}" if others else last


def trials_of(model: Model, given: ScoredRows | None) -> list[ScoredRows]:
    """A test table comes first. Any other may be one that the model has seen, and leads only if it scores worse."""
    trials = saved_scores(model)
    if given is None:
        return trials
    if given.kind == "train" and model.findings.held_out:
        given = replace(given, linear=None, details=None)
    return [given, *trials] if given.kind == "test" or gap(model, given) else [*trials, given]


def caveat(model: Model, trial: ScoredRows) -> str:
    if trial.kind != "validation":
        return CAVEATS[trial.kind]
    history = model.history
    words = "Each was predicted by a network that was trained without it"
    words += f" ({history.folds} folds)." if history and history.folds > 1 else "."
    chose = history and (len(history.search) > 1 or history.refinements)
    return f"{words} They also chose the size, so the scores may be a little high." if chose else words


def warnings_of(trial: ScoredRows) -> list[str]:
    """What a reader of the scores must not overlook."""
    if not trial.details:
        return []
    error, found = _error(trial.own, trial.measure), []
    if ignored := [label for label in trial.own.never_predicted if label != OTHER]:
        found.append(f"The model never predicts {listing(ignored, 6)} on these rows.")
    for name, other in trial.baselines.items():
        if error and error >= _error(other, trial.measure):
            found.append(f"Its {MEASURES[trial.measure]} is no better than the {name}'s.")
    return found


def gap(model: Model, trial: ScoredRows) -> str:
    """A warning, if the error is far above the held-out one; for a share of wrong rows, by two standard errors too."""
    if trial.kind == "train" or not (held_out := model.findings.held_out):
        return ""
    measure = trial.measure
    usual = _error(held_out.scores, measure)
    chance = 2 * np.sqrt(usual * (1 - usual) / max(trial.own.rows, 1)) if measure == "accuracy" else 0
    if _error(trial.own, measure) <= max(MUCH_WORSE * usual, usual + chance):
        return ""
    own, expected = (format_score(measure, getattr(scores, measure)) for scores in (trial.own, held_out.scores))
    return (
        f"Its {MEASURES[measure]} is {own} on {trial.rows}, but {expected} on the held-out rows. "
        "Expect the worse score wherever new rows differ in the same way."
    )


def mistakes(scores: Metrics) -> list[tuple[object, object, int]]:
    """The commonest, each as the true class, the predicted one and their rows."""
    labels, matrix = scores.labels or [], np.array(scores.confusion or [[]])
    cells = [(labels[row], labels[column], int(matrix[row, column])) for row, column in np.argwhere(matrix)]
    return sorted((cell for cell in cells if cell[0] != cell[1]), key=lambda cell: -cell[2])[:MAX_MISTAKES]


def _error(scores: Metrics, measure: str) -> float:
    value = float(getattr(scores, measure) or 0)
    return 1 - value if measure in ("accuracy", "r2") else value
