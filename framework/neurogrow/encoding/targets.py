"""What is to be predicted: labels that come back as written, or numbers in their own units."""

from collections.abc import Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from pydantic import Field

from neurogrow.arrays import Array, Index, Mask
from neurogrow.components.base import Strict, TaskKind
from neurogrow.encoding.columns import TextMatcher
from neurogrow.encoding.losses import Deviance, TargetLoss
from neurogrow.encoding.sample import twin_notes
from neurogrow.encoding.tally import Tally
from neurogrow.encoding.transforms import Positive
from neurogrow.errors import DataError, listing
from neurogrow.tables.cells import factorise, read_number, read_numbers
from neurogrow.tables.table import Table

Label: TypeAlias = bool | int | float | str

MAX_CLASSES = 1000
TOO_LARGE = "the value is too large to compute with"
_WHICH = "is it the right --target?"


class Target(Strict):
    """A column of `labels`, the last of two being "yes"; or of numbers, learned as (y − offset) / scale."""

    name: str
    position: int | None = None
    """Its place among the training table's columns, counted from 0."""
    labels: list[Label] | None = None
    offset: float = 0.0
    scale: Positive = 1.0
    floor: float | None = None
    """The least value that is predicted."""
    rarer: int = Field(1, ge=0, le=1)
    """Of two labels, the place of the one that had fewer training rows."""
    threshold: float = Field(0.5, gt=0, le=1)
    """Of two labels, the last is predicted from this output on."""

    @property
    def width(self) -> int:
        return len(self.labels) if self.labels and len(self.labels) > 2 else 1

    @property
    def rarer_from(self) -> float:
        """The probability of the rarer label from which it is predicted."""
        return round(self.threshold if self.rarer else 1 - self.threshold, 12)

    def predicting_rarer_from(self, probability: float) -> Self:
        threshold = probability if self.rarer else float(np.nextafter(1 - probability, 1))  # a tie goes to the rarer
        return self.model_copy(update={"threshold": threshold})

    def numbers(self, table: Table, name: str) -> Index:
        """Each row's place among the labels, or -1 for a label that is not among them."""
        assert self.labels is not None
        found, codes = labels_in(table, name)
        if table.lines is None:
            places = {(isinstance(label, str), label): place for place, label in enumerate(self.labels)}
            exact = [places.get((isinstance(label, str), label), -1) for label in found]
            if -1 not in exact:
                return np.array([*exact, -1])[codes]
        return np.array([*TextMatcher(self.labels)([str(label) for label in found]), -1])[codes]

    def encode(self, table: Table, name: str) -> Array:
        if self.labels is None:
            with np.errstate(over="ignore"):
                coded = (read_numbers(table, name) - self.offset) / self.scale
            table.refuse(name, np.isinf(coded), TOO_LARGE)
            return coded[:, None]
        numbers = self.numbers(table, name)
        if (numbers < 0).any():
            row = int(numbers.argmin())
            label = table.columns[name][row]
            raise table.fault(name, row, f"the label {str(label)!r} is not one of {listing(self.labels)}")
        wanted = np.arange(self.width) if self.width > 1 else np.array([1])
        return np.asarray(numbers[:, None] == wanted, dtype=float)


def unlabelled(table: Table, names: Sequence[str], kind: TaskKind) -> Mask:
    """The rows that lack a target."""
    missing = np.zeros(len(table), dtype=bool)
    for name in names:
        missing |= np.isnan(read_numbers(table, name)) if kind == "regression" else labels_in(table, name)[1] < 0
    return missing


def check_amounts(table: Table, name: str, loss: Deviance) -> None:
    table.refuse(name, read_numbers(table, name) < 0, f"the {loss.name} loss takes no value below 0")


def learn_target(table: Table, name: str, kind: TaskKind, scaled: bool, loss: TargetLoss | None = None) -> Target:
    position = list(table.columns).index(name)
    if kind == "regression":
        if not scaled:
            return Target(name=name, position=position)
        if isinstance(loss, Deviance):
            check_amounts(table, name, loss)
            if not (mean := np.average(read_numbers(table, name), weights=table.row_weights)):
                raise table.fault(name, None, f"every value is 0, so there is nothing to learn; {_WHICH}")
            return Target(name=name, position=position, scale=float(f"{mean:.3g}"), floor=0.0)
        usual = slice(None) if table.slips is None else ~table.slips
        tally = Tally.of(read_numbers(table, name)[usual], table.row_weights[usual])
        offset, scale = tally.standardisation()
        floor = 0.0 if tally.values[0] >= 0 else None
        return Target(name=name, position=position, offset=offset, scale=scale, floor=floor)
    labels = sorted(labels_in(table, name)[0], key=_text_order if table.text_order else _label_order)
    if not scaled and len(labels) == 1:
        labels = _with_its_opposite(labels[0])
    if kind == "multilabel" and len(labels) > 2:
        raise table.fault(name, None, f"with several targets each must have two values, but this has {len(labels)}")
    if kind == "classification" and len(labels) < 2:
        raise table.fault(name, None, f"there is only one class, {labels[0]!r}, so there is nothing to learn; {_WHICH}")
    if len(labels) > MAX_CLASSES:
        raise table.fault(name, None, f"it has {len(labels)} labels, and the limit is {MAX_CLASSES}; {_WHICH}")
    table.notes.extend(twin_notes(name, [label for label in labels if isinstance(label, str)]))
    target = Target(name=name, position=position, labels=labels)
    if len(labels) != 2:
        return target
    first, last = np.bincount(target.numbers(table, name) == 1, table.row_weights, 2)
    return target.model_copy(update={"rarer": int(last <= first)})


def _with_its_opposite(label: Label) -> list[Label]:
    """For a hand-written network one row is enough to learn from, if its label is a neuron's off or on."""
    value = read_number(label, ".") if isinstance(label, str) else label
    if value not in (-1, 0, 1):
        return [label]
    return [type(label)(0), label] if value == 1 else [label, type(label)(1)]


def labels_in(table: Table, name: str) -> tuple[list[Any], Index]:
    """The distinct labels and each row's number among them, -1 where it has none."""
    import pandas as pd

    cells = table.columns[name]
    if table.lines is not None and cells.dtype.kind == "O":
        words = factorise(table, name).without_gaps()
        return words.texts, words.codes
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError as error:
        raise DataError(f"{table.source}: column {name!r}: labels must be text or numbers") from error
    if cells.dtype.kind in "Mm":
        distinct = pd.Index(distinct)  # whose texts do not depend on the unit
    labels = [label.item() if isinstance(label, np.number | np.bool_ | np.str_) else label for label in distinct]
    return [label if isinstance(label, Label) else str(label) for label in labels], codes


def _text_order(label: Label) -> tuple[bool, Label]:
    return isinstance(label, str), label


def _label_order(label: Label) -> tuple[bool, float, str]:
    number = read_number(label, ".") if isinstance(label, str) else float(label)
    return number is None, number or 0.0, str(label)
