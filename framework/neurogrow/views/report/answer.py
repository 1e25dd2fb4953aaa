"""What a report opens with: what the model predicts, how good it is, and what drives it, in plain sentences."""

from neurogrow.encoding.losses import Pinball
from neurogrow.errors import listing
from neurogrow.model.model import Model
from neurogrow.text import count, format_number, format_score, shorten
from neurogrow.views.report.explanation import Explanation
from neurogrow.views.scored_rows import ScoredRows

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
