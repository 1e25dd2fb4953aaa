"""Kinds of column: each says how the cells of a column become a network's inputs."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

from neurogrow.components.base import Component

if TYPE_CHECKING:
    from neurogrow.encoding.columns import Column
    from neurogrow.encoding.sample import Sample


class ColumnKind(Component):
    """How a column's cells become inputs. What it learns is plain data, so a model runs without the plugin."""

    kind = "column"

    priority: ClassVar[int] = 0
    """Kinds are asked from the highest down, and the first to claim a column gets it. The built-in ones are below 0."""

    @abstractmethod
    def claims(self, sample: Sample) -> bool:
        """Whether the column is of this kind. It is asked once, of the whole table."""

    @abstractmethod
    def learn(self, sample: Sample) -> Column:
        """The column's coding. It is learned for the whole table, and again from each fold's training rows."""
