"""Shuffled rows flatter a model that will meet later rows, or new people. So the table's dates and ids get a score too.

The size is not searched again: the chosen steps of growth are repeated on the other side of the new split.
"""

import re
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from neurogrow.arrays import Array, Index
from neurogrow.components.base import blaming_plugins
from neurogrow.data.rows import Fold, Rows
from neurogrow.errors import TrainingError
from neurogrow.parallel import one_blas_thread
from neurogrow.results.findings import SecondScore
from neurogrow.tables.cells import factorise
from neurogrow.tables.table import Table
from neurogrow.training.assessment import Predictions
from neurogrow.training.fitting import Fit
from neurogrow.training.growth import Trained, refit
from neurogrow.training.refining import refine
from neurogrow.training.setup import Sizing

PARTS = 5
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
_CODE = re.compile(r"([^\W\d]+[-_ #]?)\d+")


class Suggested(NamedTuple):
    split: Literal["time", "group"]
    column: str
    table: Table


def second_scores(fit: Fit) -> list[SecondScore]:
    """None unless shuffled rows chose the size."""
    setup, source = fit.setup, fit.setup.rows.source
    if setup.sizing is not Sizing.FOLDS or source.groups is not None or source.times is not None:
        return []
    found = []
    for split, column, table in _suggested(setup.rows):
        quick = len(table) * fit.model.network.n_parameters <= QUICK_WORK and not setup.recipe.refiners
        how_many = PARTS if split == "group" and quick else 1
        folds = replace(setup.rows, source=table).split(PARTS, setup.generator("split"), how_many)
        if not (trained := [each for fold in folds if (each := _refit(fit, fold))]):
            continue
        if (predictions := Predictions.of(trained)).can_be_scored(fit.model.encoding):
            found.append(SecondScore(split=split, column=column, scores=predictions.scores(fit.model.encoding)))
    return found


def _refit(fit: Fit, fold: Fold) -> Trained | None:
    """None if these rows cannot be trained on, or the time ran out."""
    setup, seconds = fit.setup, fit.setup.recipe.stop.max_seconds or 0
    setup = replace(setup, rows=fold.training, began=time.monotonic() - (1 - TIME_SHARE) * seconds)
    try:
        with blaming_plugins(), one_blas_thread():
            grown = refit(setup, fit.search)
            refined = refine(setup, fit.search, grown)
    except TrainingError:
        return None
    if grown.ending.reason == "interrupted" or refined.interrupted:
        raise KeyboardInterrupt
    return replace(refined.final, fold=fold) if refined.final.fold.training is fold.training else None


def _suggested(rows: Rows) -> Iterator[Suggested]:
    """The column with the most ids, and the one with the latest dates: an order's, say, and not a birth's."""
    table, encoding = rows.source, rows.encoding
    targets = encoding.target_columns(table)
    ids = {name: groups for name in table.columns if name not in targets and (groups := _ids(table, name)) is not None}
    if ids:
        name = max(ids, key=lambda name: ids[name].max())
        yield Suggested("group", name, table.split_by(groups=ids[name]))
    names = encoding.locate(list(table.columns), table.named)
    days = {names[c.name]: c.read(table, names[c.name]) for c in encoding.used if c.kind == "date"}
    if days := {name: times for name, times in days.items() if _are_times(times)}:
        name = max(days, key=lambda name: np.median(days[name]))
        yield Suggested("time", name, table.split_by(times=days[name]))


def _are_times(days: Array) -> bool:
    return not np.isnan(days).any() and len(np.unique(days)) >= MIN_DATES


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
