"""The scores in the summary of `fit`: a few that suit the task, on each set of rows, beside the baselines."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from neurogrow.cli.terminal import show, show_table
from neurogrow.model.scores import is_unbalanced
from neurogrow.results.findings import Metrics
from neurogrow.text import MEASURES, format_score, shorten

MAX_TARGETS = 4
"""More numeric targets than this share one table, of their overall scores."""


class Scored(NamedTuple):
    """The scores on one set of rows."""

    title: str
    network: Metrics
    linear: Metrics | None = None
    constant: Metrics | None = None


def show_scores(parts: Sequence[Scored], probabilities: bool) -> None:
    """The first part is the training rows. Without `probabilities`, the network answers only 0 or 1."""
    trained = parts[0].network
    measures = _measures(trained, probabilities)
    targets = trained.targets if trained.rmse is not None and len(trained.targets or ()) <= MAX_TARGETS else None
    for target in targets or [None]:
        titles = [_title(measure, trained) for measure in measures]
        table = [["Scored on" if target is None else f"{shorten(target)}, scored on", *titles]]
        for title, figures in _lines(parts):
            table.append([title, *(format_score(measure, _value(figures, measure, target)) for measure in measures)])
        show()
        show_table(table, "<>")


def _lines(parts: Sequence[Scored]) -> Iterator[tuple[str, Metrics]]:
    """The baselines' scores on the training rows are shown only if there are no others."""
    for part in parts:
        yield part.title, part.network
        baselines = {"  linear baseline": part.linear, "  constant answer": part.constant}
        if part is not parts[0] or len(parts) == 1:
            yield from ((title, figures) for title, figures in baselines.items() if figures)


def _measures(trained: Metrics, probabilities: bool) -> list[str]:
    if trained.rmse is not None:
        given = [measure for measure in MEASURES if getattr(trained, measure) is not None]
        return given if trained.pinball_loss is None else given[:2]  # a quantile is not meant to be near the mean
    if not (trained.confusion and is_unbalanced(np.sum(trained.confusion, axis=1))):
        return ["accuracy", "roc_auc", "log_loss"] if probabilities else ["accuracy"]
    of_rarer = [] if trained.positive is None else ["recall", "precision"]
    return [*(["roc_auc"] if probabilities else []), "balanced_accuracy", *of_rarer, "accuracy"]


def _title(measure: str, trained: Metrics) -> str:
    return f"recall of {shorten(str(trained.positive), 16)}" if measure == "recall" else MEASURES.get(measure, measure)


def _value(figures: Metrics, measure: str, target: str | None) -> float | None:
    if target is not None:
        return (figures.targets or {})[target][measure]
    value: float | list[float] | None = getattr(figures, measure)
    if isinstance(value, list):
        return value[(figures.labels or []).index(figures.positive)]  # type: ignore[arg-type]
    return value
