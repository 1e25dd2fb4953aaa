"""The encoding: how a table's rows become a network's inputs and targets, and how outputs become answers."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from neurogrow.arrays import Array, copy_across
from neurogrow.components.activation import first_best
from neurogrow.components.base import Strict, TaskKind
from neurogrow.data.columns import Column, NumberColumn, UnusedColumn
from neurogrow.data.table import Table, as_table, match_name
from neurogrow.data.targets import Target
from neurogrow.errors import DataError, NeurogrowWarning, listing, suggest

WRITTEN_TOGETHER = 16
"""Inputs are stored by rows, so writing one column at a time would cost a pass over all of them for each."""


class Encoding(Strict):
    task: TaskKind
    columns: list[Column]
    """The training table's columns in order, without the targets."""
    targets: list[Target] = []  # noqa: RUF012 (pydantic copies defaults)
    named: bool = True
    """Whether the columns had names of their own. If not, they are matched by position."""
    order: list[str] | None = None
    """The used columns in the order of the network's inputs, if that is not the table's."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        expected = {"classification": [1], "clustering": [0]}.get(self.task, range(1, len(self.targets) + 1))
        if len(self.targets) not in expected:
            raise ValueError(f"{self.task} cannot have {len(self.targets)} targets")
        if any((not target.labels) != (self.task == "regression") for target in self.targets):
            raise ValueError("targets need labels for classes, and none for regression")
        if self.order and sorted(self.order) != sorted(c.name for c in self.columns if c.features):
            raise ValueError("`order` must list each used column once")
        return self

    @cached_property
    def used(self) -> list[Any]:
        """The number and category columns, in the order of the inputs that they give."""
        columns = {column.name: column for column in self.columns if not isinstance(column, UnusedColumn)}
        return [columns[name] for name in self.order or columns]

    @property
    def features(self) -> list[str]:
        """A name for each input of the network."""
        return [feature for column in self.used for feature in column.features]

    @property
    def n_outputs(self) -> int:
        return sum(target.width for target in self.targets)

    @property
    def output_names(self) -> list[str]:
        """What each output of the network stands for."""
        if self.task == "classification" and self.targets[0].width > 1:
            return [str(label) for label in self.targets[0].labels or ()]
        return [f"{t.name}={t.labels[-1]}" if t.labels else t.name for t in self.targets]

    @property
    def table_names(self) -> list[str]:
        """All the training table's columns, in order."""
        names = [column.name for column in self.columns]
        for target in sorted(self.targets, key=lambda target: target.position or 0):
            names.insert(len(names) if target.position is None else target.position, target.name)
        return names

    def locate(self, names: Sequence[str], named: bool) -> dict[str, str]:
        """For each of the model's columns that a table has, the table's name for it."""
        own = self.table_names
        if named:
            free = [name for name in names if name not in own]
            found = {mine: mine if mine in names else match_name(mine, free) for mine in own}
            claims = Counter(found.values())
            matched = {mine: name for mine, name in found.items() if name is not None and claims[name] == 1}
            if self.named or all(column.name in matched for column in self.used):
                return matched
        layouts = ([column.name for column in self.columns], own, [column.name for column in self.used])
        return next((dict(zip(each, names, strict=True)) for each in layouts if len(each) == len(names)), {})

    def encode(self, data: Any, unseen: Counter[tuple[str, str]] | None = None) -> Array:
        """The network's inputs, (rows, features). Unknown categories are counted in `unseen`, or warned of."""
        if (scaled := self.scale(data)) is not None:
            return scaled
        table = as_table(data)
        names = self._require(table, [column.name for column in self.used])
        counts: Counter[tuple[str, str]] = Counter() if unseen is None else unseen
        inputs, start, waiting = np.empty((len(table), len(self.features))), 0, []
        for column, name in zip(self.used, names, strict=True):
            waiting.append(column.encode(table, name, counts).T)
            stop = start + sum(map(len, waiting))
            if stop - start >= WRITTEN_TOGETHER or stop == inputs.shape[1]:
                copy_across(np.vstack(waiting).T, inputs[:, start:stop])
                start, waiting = stop, []
        if unseen is None:
            warn_of_unseen(counts)
        return inputs

    def scale(self, data: Any) -> Array | None:
        """The same, for a matrix of finite numbers that need only scaling; None for any other rows."""
        offset, scale = self._scaling
        numeric = isinstance(data, np.ndarray) and data.dtype.kind in "fiub" and data.ndim == 2
        if not (numeric and data.shape[1] == len(offset) > 0):
            return None
        inputs = np.asarray(data) - offset
        inputs /= scale
        return inputs if np.isfinite(inputs).all() else None

    def has_targets_in(self, table: Table) -> bool:
        found = self.locate(list(table.columns), table.named)
        return bool(self.targets) and all(target.name in found for target in self.targets)

    def target_columns(self, table: Table) -> list[str]:
        return self._require(table, [target.name for target in self.targets])

    def encode_targets(self, table: Table) -> Array:
        blocks = [t.encode(table, name) for t, name in zip(self.targets, self.target_columns(table), strict=True)]
        return np.hstack([np.empty((len(table), 0)), *blocks])

    def decide(self, outputs: Array) -> NDArray[Any]:
        """From outputs on the targets' scale, (rows, targets) of label numbers or of values in their units."""
        if self.task == "regression":
            return np.asarray(outputs * [t.scale for t in self.targets] + [t.offset for t in self.targets])
        if self.task == "clustering" or self.targets[0].width > 1:
            return first_best(outputs)[:, None]
        return ((outputs >= 0.5) & [len(t.labels or ()) > 1 for t in self.targets]).astype(np.intp)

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

    @cached_property
    def _labels(self) -> list[NDArray[Any]]:
        listed = [target.labels for target in self.targets if target.labels]
        return [np.array(labels, dtype=None if len(set(map(type, labels))) == 1 else object) for labels in listed]

    @cached_property
    def _scaling(self) -> tuple[Array, Array]:
        """Every column's offset and scale, if that is all there is to do; otherwise empty."""
        plain = [c for c in self.columns if isinstance(c, NumberColumn) and c.kind == "number" and not c.log_scale]
        if len(plain) < len(self.columns) or self.order:
            plain = []
        return np.array([column.offset for column in plain]), np.array([column.scale for column in plain])

    def _require(self, table: Table, wanted: Sequence[str]) -> list[str]:
        found = self.locate(list(table.columns), table.named)
        if missing := [name for name in wanted if name not in found]:
            if not found and not (table.named and self.named):
                raise DataError(
                    f"{table.source} has {len(table.columns)} columns, but the model takes {len(self.columns)}: "
                    f"{listing(column.name for column in self.columns)}"
                )
            hint = suggest(missing[0], [name for name in table.columns if name not in found.values()])
            raise DataError(
                f"{table.source}: no column {listing(map(repr, missing))}, which the model needs"
                + (hint if hint.endswith("?") else "")
            )
        return [found[name] for name in wanted]


def warn_of_unseen(unseen: Counter[tuple[str, str]]) -> None:
    for name in dict.fromkeys(column for column, _ in unseen):
        counts = {text: count for (column, text), count in unseen.items() if column == name}
        warnings.warn(
            f"column {name!r}: {sum(counts.values())} rows have a category not seen in training "
            f"({listing(map(repr, counts), 5)}), which counts as missing",
            NeurogrowWarning,
            stacklevel=4,
        )
