"""Exporters: a model in a form that runs or opens elsewhere."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from neurogrow.components.base import Component

if TYPE_CHECKING:
    from neurogrow.model.model import Model


@dataclass(frozen=True)
class Export:
    files: Mapping[str, str | bytes]
    """Each file's content, by its suffix."""
    notes: Sequence[str] = ()


class Exporter(Component):
    kind = "exporter"

    suffixes: ClassVar[tuple[str, ...]]
    """The suffixes of the files that it writes; the first selects it."""

    @abstractmethod
    def export(self, model: Model, stem: str) -> Export:
        """Translate the model. `stem` is the output's file name without its suffix."""
