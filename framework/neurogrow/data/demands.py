"""What the user demands of a model besides accuracy: a loss, an exposure, and monotone columns."""

from typing import Literal

import numpy as np

from neurogrow.encoding.columns import Column, NumberColumn
from neurogrow.encoding.encoding import NOT_POSITIVE, Encoding
from neurogrow.encoding.losses import Deviance, Pinball, TargetLoss
from neurogrow.encoding.transforms import Feature, Log, Standardise
from neurogrow.errors import DataError
from neurogrow.tables.cells import read_numbers
from neurogrow.tables.options import TableOptions
from neurogrow.tables.table import Table

MEDIAN, TWEEDIE_POWER = 0.5, 1.5
_LOSSES_OF = {"quantile": ["quantile"], "tweedie_power": ["tweedie"], "exposure": ["poisson", "tweedie"]}


def loss_of(options: TableOptions) -> TargetLoss | None:
    for key, losses in _LOSSES_OF.items():
        if getattr(options, key) is not None and options.loss not in losses:
            raise DataError(f"`{key}` needs the loss {' or '.join(losses)}; give that too")
    if options.loss == "quantile":
        return Pinball(quantile=options.quantile or MEDIAN)
    power = {"poisson": 1.0, "tweedie": options.tweedie_power or TWEEDIE_POWER}.get(options.loss or "")
    return None if power is None else Deviance(power=power)


def demands_of(encoding: Encoding) -> dict[str, str]:
    """In words, each under the name by which a strategy `honours` it."""
    demands = {
        "loss": encoding.loss and f"the {encoding.loss.name} loss",
        "monotone": encoding.monotone and "increasing or decreasing columns",
        "exposure": encoding.exposure and "an exposure",
    }
    return {key: words for key, words in demands.items() if isinstance(words, str)}


def as_options(encoding: Encoding) -> dict[str, object]:
    """The keys of a spec's `data` that ask for this encoding's loss and constraints."""
    loss, up = encoding.loss, encoding.rarer_sign
    options = {
        "loss": loss and loss.name,
        "quantile": isinstance(loss, Pinball) and loss.quantile,
        "tweedie_power": isinstance(loss, Deviance) and loss.power > 1 and loss.power,
        "exposure": encoding.exposure,
        "increasing": [name for name, direction in encoding.monotone.items() if direction == up],
        "decreasing": [name for name, direction in encoding.monotone.items() if direction != up],
    }
    return {key: value for key, value in options.items() if value}


def with_constraints(encoding: Encoding, table: Table, options: TableOptions) -> Encoding:
    """With the exposure and the monotone columns, each as the one input that the network is held to."""
    if not (options.increasing or options.decreasing or options.exposure):
        return encoding
    columns = {column.name: column for column in encoding.columns}
    monotone = _directions(encoding, table, options)
    for name in monotone:  # a weekday, or a mark on far values, would not rise with the column
        columns[name] = _number(columns, table, name, "be monotone").replace(derived=[])
    exposure = options.exposure and table.find(options.exposure)
    if exposure:
        if exposure in monotone:
            raise table.fault(exposure, None, "the prediction is proportional to it, so it takes no other constraint")
        columns[exposure] = _as_exposure(_number(columns, table, exposure, "be an exposure"), table)
    return encoding.replace(columns=list(columns.values()), monotone=monotone, exposure=exposure)


def check_unchanged(saved: Encoding, table: Table, options: TableOptions) -> None:
    """A saved model keeps to what it was first trained under."""
    changed = {
        "loss": options.loss and loss_of(options) != saved.loss,
        "exposure": options.exposure and table.find(options.exposure) != saved.exposure,
        "monotone columns": not _directions(saved, table, options).items() <= saved.monotone.items(),
    }
    for what, is_changed in changed.items():
        if is_changed:
            raise DataError(f"a saved model cannot change its {what}; train a new one from the table")


def _directions(encoding: Encoding, table: Table, options: TableOptions) -> dict[str, Literal[-1, 1]]:
    """In terms of the outputs, which for two classes give the last one's probability."""
    rising, falling = ([table.find(name) for name in names] for names in (options.increasing, options.decreasing))
    if both := set(rising) & set(falling):
        raise table.fault(min(both), None, "it cannot be both increasing and decreasing")
    if (rising or falling) and not (encoding.task == "regression" or encoding.two_classes):
        raise DataError(f"{table.source}: increasing and decreasing columns need a numeric target, or two classes")
    if encoding.rarer_sign < 0:
        rising, falling = falling, rising
    return {name: 1 if name in rising else -1 for name in (*rising, *falling)}


def _number(columns: dict[str, Column], table: Table, name: str, purpose: str) -> NumberColumn:
    column = columns.get(name)
    if isinstance(column, NumberColumn) and column.direct:
        return column
    cause = (
        "it is no input"
        if column is None or not column.features
        else "its values are not numbers in an order; recode them"
    )
    raise table.fault(name, None, f"it cannot {purpose}, since {cause}")


def _as_exposure(column: NumberColumn, table: Table) -> NumberColumn:
    """It has no limits and no fill, since either would give a wrong answer."""
    values = read_numbers(table, column.name)
    table.refuse(column.name, ~(values > 0), NOT_POSITIVE)
    usual = float(f"{np.average(values, weights=table.row_weights):.2g}")
    logarithm = Feature(name=f"log {column.name}", transforms=[Standardise(scale=usual), Log()])
    return column.replace(direct=False, flags_gaps=False, derived=[logarithm])
