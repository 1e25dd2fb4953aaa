"""The encoding: how a table's rows become a network's inputs and targets, and how outputs become answers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from pydantic import model_validator

from neurogrow.arrays import Array, Mask, copy_across
from neurogrow.components.activation import first_best
from neurogrow.components.base import Record, TaskKind
from neurogrow.encoding.columns import Column, NumberColumn, UnusedColumn
from neurogrow.encoding.features import Features
from neurogrow.encoding.losses import Deviance, TargetLoss
from neurogrow.encoding.targets import TOO_LARGE, Target, check_amounts
from neurogrow.encoding.transforms import Feature
from neurogrow.encoding.unseen import EMPTY, FLOORED, OUTSIDE, ROWS, UnseenCounts, unseen_notes
from neurogrow.errors import DataError, listing, suggest
from neurogrow.notes import Override, warn_of
from neurogrow.tables.cells import INFINITE, with_gaps
from neurogrow.tables.table import Table, as_table, name_matcher

CACHED_VALUES = 1 << 16
"""So many inputs stay in the processor's cache while they are turned from columns to rows."""
PIECE_VALUES = 1 << 18
"""A network is run on larger pieces, since each of its curves costs some calls for each piece."""
NOT_POSITIVE = "an exposure must be above 0"
_LARGEST = float(np.finfo(float).max)


class Encoding(Record):
    """How a table's rows become a network's inputs and targets, and how its outputs become answers."""

    task: TaskKind
    """One of "classification", "multilabel", "regression" and "clustering"."""
    columns: list[Column]
    """The training table's columns in order, without the targets."""
    targets: list[Target] = []  # noqa: RUF012 (pydantic copies defaults)
    """What is predicted, with its labels or its scale."""
    named: bool = True
    """Whether the columns had names of their own. If not, they are matched by position."""
    numbered: bool = False
    """Whether they were a DataFrame's, labelled 0, 1, 2 and so on."""
    weight: str | None = None
    """The column that weighed the training rows. It weighs the scores on any table that has it."""
    loss: TargetLoss | None = None
    """For regression: what was minimised, if not the squared error."""
    exposure: str | None = None
    """The column to which the prediction is proportional."""
    monotone: dict[str, Literal[-1, 1]] = {}  # noqa: RUF012
    """The columns with which the outputs never fall (1), or never rise (−1)."""
    order: list[str] | None = None
    """The used columns in the order of the network's inputs, if that is not the table's."""
    code_pages: list[str] = []  # noqa: RUF012
    """The text encodings besides Unicode that a table for this model is expected in."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        expected = {"classification": [1], "clustering": [0]}.get(self.task, range(1, len(self.targets) + 1))
        if len(self.targets) not in expected:
            raise ValueError(f"{self.task} cannot have {len(self.targets)} targets")
        if any((not target.labels) != (self.task == "regression") for target in self.targets):
            raise ValueError("targets need labels for classes, and none for regression")
        if self.order and sorted(self.order) != sorted(c.name for c in self.columns if c.features):
            raise ValueError("`order` must list each used column once")
        constrained = {*self.monotone, self.exposure} - {None}
        if constrained and not constrained <= {c.name for c in self.columns if isinstance(c, NumberColumn)}:
            raise ValueError("`monotone` and `exposure` must name columns of numbers")
        if self.loss and self.task != "regression":
            raise ValueError("`loss` is for regression")
        return self

    @cached_property
    def used(self) -> list[Any]:
        """The number and category columns, in the order of the inputs that they give."""
        columns = {column.name: column for column in self.columns if not isinstance(column, UnusedColumn)}
        return [columns[name] for name in self.order or columns]

    @cached_property
    def inputs(self) -> list[list[Feature]]:
        """For each used column, how its inputs are made."""
        return [column.inputs for column in self.used]

    @cached_property
    def spans(self) -> dict[str, slice]:
        """For each used column, where its inputs are among all."""
        stops = np.cumsum([len(features) for features in self.inputs]).tolist()
        return {c.name: slice(start, stop) for c, start, stop in zip(self.used, [0, *stops], stops, strict=False)}

    @cached_property
    def layout(self) -> tuple[tuple[int, int], ...]:
        """The inputs in runs, as `Task.layout` has them."""
        runs: list[tuple[int, int]] = []
        for feature in chain.from_iterable(self.inputs):
            width = runs.pop()[0] + 1 if feature.word else 1
            runs.append((width, feature.entries))
        return tuple(runs) if any(entries for _, entries in runs) else ()

    @cached_property
    def missing(self) -> frozenset[str]:
        """The user's own spellings of a missing cell."""
        return frozenset(text for column in self.used for text in column.missing)

    @property
    def floors(self) -> list[float]:
        """The least value that is predicted for each target."""
        return [-np.inf if target.floor is None else target.floor for target in self.targets]

    @property
    def two_classes(self) -> bool:
        """Whether it classifies into two classes."""
        return self.task == "classification" and len(self.targets[0].labels or ()) == 2

    @property
    def rarer_sign(self) -> Literal[-1, 1]:
        """−1 if the output falls as the rarer of two classes gets likelier, and otherwise 1."""
        return -1 if self.two_classes and self.targets[0].rarer == 0 else 1

    @property
    def promises(self) -> list[str]:
        """What holds for every row, in words."""
        answer, sign = "the prediction", self.rarer_sign
        if self.two_classes:
            target = self.targets[0]
            answer = f"the chance of {(target.labels or [])[target.rarer]!r}"
        promises = [f"{answer} is proportional to {self.exposure!r}"] if self.exposure else []
        for verb, direction in {"falls": sign, "rises": -sign}.items():
            if names := [repr(name) for name, own in self.monotone.items() if own == direction]:
                promises.append(f"{answer} never {verb} with more {listing(names)}")
        return promises

    @property
    def features(self) -> list[str]:
        """A name for each input of the network."""
        return [feature.name for features in self.inputs for feature in features]

    @property
    def n_outputs(self) -> int:
        """How many outputs the targets need."""
        return sum(target.width for target in self.targets)

    @property
    def output_names(self) -> list[str]:
        """What each output of the network stands for."""
        if self.task == "classification" and self.targets[0].width > 1:
            return [str(label) for label in self.targets[0].labels or ()]
        return [f"{t.name}={t.labels[-1]}" if t.labels else t.name for t in self.targets]

    @cached_property
    def table_names(self) -> list[str]:
        """All the training table's columns, in order."""
        names = [column.name for column in self.columns]
        for target in sorted(self.targets, key=lambda target: target.position or 0):
            names.insert(len(names) if target.position is None else target.position, target.name)
        return names

    def with_threshold(self, probability: float) -> Encoding:
        """For two classes: the encoding that predicts the rarer one from this probability on."""
        return self.replace(targets=[self.targets[0].predicting_rarer_from(probability)])

    def locate(self, names: Sequence[str], named: bool) -> dict[str, str]:
        """For each of the model's columns that a table has, the table's name for it."""
        own = self.table_names
        if named:
            given = set(names)
            match = name_matcher(given - set(own))
            found = {mine: mine if mine in given else match(mine) for mine in own}
            claims = Counter(found.values())
            matched = {mine: name for mine, name in found.items() if name is not None and claims[name] == 1}
            if self.numbered:
                matched |= {mine: str(place) for place, mine in enumerate(own) if str(place) in given}
            are_places = all(map(str.isdecimal, names)) and not any(map(str.isdecimal, own))
            if (self.named and not are_places) or all(column.name in matched for column in self.used):
                return matched
        layouts = ([column.name for column in self.columns], own, [column.name for column in self.used])
        return next((dict(zip(each, names, strict=True)) for each in layouts if len(each) == len(names)), {})

    def names_in(self, table: Table) -> dict[str, str]:
        """What `locate` gives for this table. A DataFrame's labels 0, 1, 2 are names, if the model has such ones."""
        found = self.locate(list(table.columns), table.named)
        by_label = {str(place): name for place, name in enumerate(table.columns)} if table.numbered else {}
        return found | by_label if by_label.keys() >= self.spans.keys() else found

    def encode(self, data: Any, unseen: UnseenCounts | None = None, dtype: DTypeLike = float) -> Array:
        """The network's inputs, (rows, features). Cells unlike those of training go into `unseen`, or are warned of."""
        counts: UnseenCounts = Counter() if unseen is None else unseen
        rows = data if self._is_raw(data) else as_table(data)
        inputs, start = np.empty((len(rows), len(self._features)), dtype), 0
        for piece in self.pieces(rows, counts, CACHED_VALUES):
            copy_across(piece, inputs[start : start + len(piece)])
            start += len(piece)
        if unseen is None:
            warn_of(unseen_notes(counts), Override.as_setting)
        return inputs

    def pieces(self, data: Any, unseen: UnseenCounts, values: int = PIECE_VALUES) -> Iterator[Array]:
        """What `encode` gives, in pieces of about so many `values`. There is at least one piece."""
        raw = data.T if self._is_raw(data) else self._read(as_table(data), unseen)
        rows, size = len(raw[0]), max(1024, values // len(self._features))
        low, high = self._limits
        unseen[ROWS] += rows
        for start in range(0, max(rows, 1), size):
            part = slice(start, start + size)
            piece = np.asarray(raw[:, part] if isinstance(raw, np.ndarray) else [each[part] for each in raw], float)
            inputs = self._features.apply(piece)
            own = piece[: len(low)]
            if not ((own >= low) & (own <= high)).all():
                if np.isinf(piece).any():
                    place, row = np.argwhere(np.isinf(piece))[0]
                    raise self._fault(data, place, start + int(row), INFINITE)
                self._count(OUTSIDE, (own < low) | (own > high), unseen)
                self._count(EMPTY, np.isnan(own) & self._complete_numbers, unseen)
            if not np.isfinite(inputs).all():
                feature, row = np.argwhere(~np.isfinite(inputs))[0]
                place = self._features.columns[feature]
                cause = NOT_POSITIVE if self.used[place].name == self.exposure else TOO_LARGE
                cause = "the value is missing" if np.isnan(piece[place, row]) else cause
                raise self._fault(data, place, start + int(row), cause)
            yield inputs.T

    def raw_rows(self, table: Table) -> Array:
        """What an export takes: a raw number for each of `columns`, NaN where there is none, and then the words."""
        read = self._read(table, Counter())
        raw = dict(zip(self.spans, read, strict=False))
        columns = [raw.get(column.name, np.full(len(table), np.nan)) for column in self.columns]
        return np.column_stack([*columns, *read[len(raw) :]])

    def inputs_of(self, raw_rows: Array) -> Array:
        """The network's inputs from what `raw_rows` gives, with no checks."""
        places = {column.name: place for place, column in enumerate(self.columns)}
        used = [*(places[name] for name in self.spans), *range(len(places), raw_rows.shape[1])]
        return self._features.apply(raw_rows.T[used]).T

    def overflow(self, data: Any, row: int) -> DataError:
        """The error for a row whose answer is not finite. It names the column with the largest input."""
        inputs = self.encode(as_table(data).take(np.array([row])), Counter())
        return self._fault(data, self._features.columns[np.abs(inputs).argmax()], row, TOO_LARGE)

    def has_targets_in(self, table: Table) -> bool:
        """Whether the table has a column for every target."""
        return bool(self.targets) and self.names_in(table).keys() >= {target.name for target in self.targets}

    def used_columns(self, table: Table) -> list[str]:
        """The table's names for the `used` columns."""
        return self._require(table, [column.name for column in self.used])

    def target_columns(self, table: Table) -> list[str]:
        """The table's names for the targets."""
        return self._require(table, [target.name for target in self.targets])

    def encode_targets(self, table: Table) -> Array:
        """What the network should give for the table's rows, (rows, outputs)."""
        blocks = [t.encode(table, name) for t, name in zip(self.targets, self.target_columns(table), strict=True)]
        if isinstance(self.loss, Deviance):
            for name in self.target_columns(table):
                check_amounts(table, name, self.loss)
        return np.hstack([np.empty((len(table), 0)), *blocks])

    def decide(self, outputs: Array) -> NDArray[Any]:
        """From outputs on the targets' scale, (rows, targets) of label numbers or of values in their units."""
        if self.task == "regression":
            values = outputs * [t.scale for t in self.targets] + [t.offset for t in self.targets]
            return np.asarray(np.maximum(values, self.floors))
        if self.task == "clustering" or self.targets[0].width > 1:
            return first_best(outputs)[:, None]
        reached = outputs >= [t.threshold for t in self.targets]
        return (reached & [len(t.labels or ()) > 1 for t in self.targets]).astype(np.intp)

    def count_floored(self, outputs: Array, unseen: UnseenCounts) -> None:
        """Count the answers that `decide` raises to their floor, by more than a hundredth of the target's scale."""
        for target, values in zip(self.targets, outputs.T, strict=True):
            if target.floor is not None:
                least = (target.floor - target.offset) / target.scale - 0.01
                unseen[target.name, FLOORED] += int(np.count_nonzero(values < least))

    def probabilities(self, outputs: Array) -> Array:
        """Outputs read as probabilities: of each label or cluster, or of each Boolean target's last label."""
        if self.task == "regression":
            raise DataError("a regression model gives values, not probabilities")
        shares = np.clip(outputs, 0, 1)
        if self.task == "multilabel":
            return shares
        if shares.shape[1] == 1 and self.task == "classification":
            return np.hstack([1 - shares, shares])
        shares[~shares.any(axis=1)] = 1
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def decode(self, outputs: Array) -> NDArray[Any]:
        """Labels as written, values or cluster numbers: (rows,) for one target, else (rows, targets)."""
        decided = self.decide(outputs)
        if not self._labels:
            return decided[:, 0] if decided.shape[1] == 1 else decided
        answers = [labels[numbers] for labels, numbers in zip(self._labels, decided.T, strict=True)]
        if len(answers) == 1:
            return np.asarray(answers[0])
        alike = len({answer.dtype.kind for answer in answers}) == 1
        return np.stack(answers if alike else [answer.astype(object) for answer in answers], axis=1)

    def _is_raw(self, data: Any) -> bool:
        """Whether this is a matrix of the raw numbers themselves, which needs no reading."""
        is_matrix = type(data) is np.ndarray and data.dtype.kind in "fiub" and data.ndim == 2
        return is_matrix and self._takes_numbers and data.shape[1] == len(self.columns)

    def _read(self, table: Table, unseen: UnseenCounts) -> list[Array]:
        """The raw numbers of each used column, and then those of the texts' words."""
        table = with_gaps(table, self.missing)
        named = list(zip(self.used, self.used_columns(table), strict=True))
        words = [column.read_words(table, name) for column, name in named if column.takes_text and column.words]
        return [*(column.read(table, name, unseen) for column, name in named), *chain.from_iterable(words)]

    def _count(self, cause: str, cells: Mask, unseen: UnseenCounts) -> None:
        for place in np.flatnonzero(cells.any(axis=1)).tolist():
            unseen[self.used[place].name, cause] += int(np.count_nonzero(cells[place]))

    def _fault(self, data: Any, place: int, row: int, cause: str) -> DataError:
        table = as_table(data)
        return table.fault(self.used_columns(table)[place], row, cause)

    @cached_property
    def _features(self) -> Features:
        return Features(self.inputs)

    @cached_property
    def _labels(self) -> list[NDArray[Any]]:
        listed = [target.labels for target in self.targets if target.labels]
        return [np.array(labels, dtype=None if len(set(map(type, labels))) == 1 else object) for labels in listed]

    @cached_property
    def _takes_numbers(self) -> bool:
        return not (self.order or self.missing) and all(column.kind == "number" for column in self.columns)

    @cached_property
    def _complete_numbers(self) -> Mask:
        return np.array([[column.complete and not column.takes_text] for column in self.used])

    @cached_property
    def _limits(self) -> Array:
        """The least and the greatest raw number that training prepared for, (2, used columns, 1)."""
        ranges = [None if column.takes_text else column.range or column.limits for column in self.used]
        return np.array([each or (-_LARGEST, _LARGEST) for each in ranges]).T[:, :, None]

    def _require(self, table: Table, wanted: Sequence[str]) -> list[str]:
        by_name = table.named and self.named
        if table.columns.keys() >= set(wanted) if by_name else list(table.columns) == self.table_names:
            return list(wanted)  # the usual case, which one row cannot afford to match
        found = self.names_in(table)
        if not (missing := [name for name in wanted if name not in found]):
            return [found[name] for name in wanted]
        if not (found or by_name):
            takes = f"the model takes {len(self.columns)}: {listing(column.name for column in self.columns)}"
            raise DataError(f"{table.source} has {len(table.columns)} columns, but {takes}")
        claimed = set(found.values())
        hint = suggest(missing[0], [name for name in table.columns if name not in claimed], or_list=False)
        raise DataError(f"{table.source}: no column {listing(map(repr, missing))}, which the model needs{hint}")
