"""Scores on the latest rows and on unseen ids.

Shuffled rows flatter a model that will meet later rows, or new people. For those second scores the size is not
searched again: the chosen steps of growth are repeated on the other side of the new split.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from neurogrow.arrays import Array, Index
from neurogrow.components.base import blaming_plugins
from neurogrow.data.rows import Fold, Rows
from neurogrow.errors import TrainingError
from neurogrow.parallel import one_blas_thread
from neurogrow.results.findings import SecondScore
from neurogrow.tables.cells import factorise
from neurogrow.tables.table import Table
from neurogrow.training.assessment import pool, scores_to_save
from neurogrow.training.growth import Fit, Trial, repeat
from neurogrow.training.refining import refine
from neurogrow.training.search import INTERRUPTED, share

PARTS = 5
STRETCHES = 3
"""So many stretches of time are held out if the last has a single label, which the time alone would predict."""
MIN_IDS, MIN_CODES, MIN_DATES = 5, 20, 10
QUICK_WORK = 500_000
"""Up to this many rows times parameters, every part of the ids is held out in turn; above it, one."""
TIME_SHARE = 0.25
"""The part of `max_seconds` that each refit may add."""
_ID_NAME = re.compile(
    r"(?i:(?:.*[ _.-])?(?:id|uuid|serial)|id[ _.-].*|(?:subject|patient|participant|person|user|customer|client|account"
    r"|student|player|speaker|device|machine|session|household)[ _.-]?(?:id|no\.?|nr\.?|number|name|code|key)?)"
    r"|.*[a-z]I[dD]"
)
_TIME_NAME = re.compile(
    r"(?i)(?:.*[ _.-])?(?:time(?:stamp)?|ts|ms|millis|epoch|(?:second|day|week|month|year)s?)\b.*|time_.*"
)
_CODE = re.compile(r"([^\W\d]+[-_ #]?)\d+")


def add_second_scores(fit: Fit, splits: Collection[str] = ("time", "group")) -> None:
    """Give the model the scores for these splits, if shuffled rows chose its size and it lacks them."""
    setup, model, held_out = fit.setup, fit.model, fit.model.findings.held_out
    rows, is_shuffled = setup.rows, setup.rows.table.groups is None and setup.rows.table.times is None
    if held_out is None or not is_shuffled or not setup.searches_on_folds:
        return
    if fit.ending == INTERRUPTED:  # the user wants no more training
        return
    found = {second.split: second for second in held_out.second}
    for split, column, table in _suggested(rows, set(splits) - found.keys()):
        quick = len(table) * model.network.n_parameters <= QUICK_WORK and not setup.recipe.refiners
        divide = partial(replace(rows, table=table).split, PARTS, setup.generator("split"))
        folds = divide(PARTS if split == "group" and quick else 1)
        if split == "time" and folds and not np.ptp(folds[0].held_out.distinct.targets, axis=0).any():
            folds = divide(STRETCHES)
        trials = [trial for fold in folds if (trial := _trial_on(fold, fit))]
        if predictions := pool(model.encoding, trials):
            residuals = predictions.residuals() if split == "time" else {}
            found[split] = SecondScore(
                split=split, column=column, scores=scores_to_save(predictions), residuals=residuals
            )
    fit.model = model.with_held_out(second=[found[split] for split in sorted(found)])


def _trial_on(fold: Fold, fit: Fit) -> Trial | None:
    """None if these rows cannot be trained on, or the time ran out."""
    deadline = share(fit.setup.deadline(), TIME_SHARE)
    with suppress(TrainingError), blaming_plugins(), one_blas_thread():
        again = replace(repeat(fit, fold.training, deadline), setup=replace(fit.setup, rows=fold.training))
        refine(again, deadline)
        return Trial(again.final.network, fold)
    return None


def _suggested(rows: Rows, splits: Collection[str]) -> Iterator[tuple[Literal["time", "group"], str, Table]]:
    """Each split with its column and table: by the most ids, and by the latest dates (an order's, not a birth's).

    Undated rows count as the earliest. Where there are no dates, a counter stands for the time.
    """
    table, encoding = rows.table, rows.encoding
    targets = encoding.target_columns(table)
    candidates = [name for name in table.columns if name not in targets and "group" in splits]
    ids = {name: groups for name in candidates if (groups := _ids(table, name)) is not None}
    if ids:
        name = max(ids, key=lambda name: ids[name].max())
        yield "group", name, table.annotated(groups=ids[name])
    named = list(zip(encoding.used_columns(table), encoding.used, strict=True)) if "time" in splits else []
    days = {name: column.read(table, name) for name, column in named if column.kind == "date"}
    dated = {name: times[~np.isnan(times)] for name, times in days.items()}
    if dated := {name: times for name, times in dated.items() if 2 * len(times) > len(table) and _are_times(times)}:
        name = max(dated, key=lambda name: (len(dated[name]), np.median(dated[name])))
        yield "time", name, table.annotated(times=np.fmax(days[name], dated[name].min()))
        return
    for name, column in named:
        if not column.takes_text and _is_counter(name, times := column.read(table, name), alone=len(named) == 1):
            yield "time", name, table.annotated(times=times)
            return


def _are_times(days: Array) -> bool:
    return not np.isnan(days).any() and len(np.unique(days)) >= MIN_DATES


def _is_counter(name: str, numbers: Array, alone: bool) -> bool:
    """Whether it rises with every row beside other columns or, if it is named like a time, runs one way."""
    later, earlier = numbers[1:], numbers[:-1]
    if _TIME_NAME.fullmatch(name):
        return bool((later >= earlier).all() or (later <= earlier).all()) and _are_times(numbers)
    return not alone and bool((later > earlier).all()) and _are_times(numbers)


def _ids(table: Table, name: str) -> Index | None:
    """Each row's number among the column's values, if these repeat and are named like ids or look like `P017`."""
    named_so = bool(_ID_NAME.fullmatch(name))
    if not named_so and table.columns[name].dtype.kind != "O":
        return None
    words = factorise(table, name).without_gaps()
    if not MIN_IDS <= len(words.texts) <= len(table) / 1.5 or (words.codes < 0).any():
        return None
    if named_so:
        return words.ranks
    stems = {(code := _CODE.fullmatch(text)) and code[1] for text in words.texts}
    return words.ranks if len(words.texts) >= MIN_CODES and len(stems) == 1 and None not in stems else None
