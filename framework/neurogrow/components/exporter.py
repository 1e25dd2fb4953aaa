"""Exporters: a model in a form that runs or opens elsewhere."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from neurogrow.arrays import Array
from neurogrow.components.base import Component
from neurogrow.errors import OutputError

if TYPE_CHECKING:
    from neurogrow.executor.plan import Plan
    from neurogrow.model.model import Model


@dataclass(frozen=True)
class Export:
    """What an exporter has made."""

    files: Mapping[str, str | bytes] = field(repr=False)
    """Each file's content, by its suffix."""
    notes: Sequence[str] = ()
    """What the user should be told about it."""
    weight_bytes: int | None = None
    """The size of its constant numbers: weights, the encoding's figures and indices."""
    scratch_bytes: int | None = None
    """The size of the working values that one prediction needs, where the export decides that."""
    flash_bytes: int | None = None
    """Its code and constants with the library routines that it calls, if it was built for a chip."""
    ram_bytes: int | None = None
    """Its data and its stack on that chip."""


@dataclass(frozen=True)
class Rounding:
    """What a lossy export computes with, from which its error is estimated."""

    inputs: Array
    """The network's inputs as the export makes them from some rows, in the precision of its arithmetic."""
    plan: Plan
    """The model's plan with the export's weights."""
    remedy: str
    """What would lose less, to follow "Use"."""
    steps: Array | None = None
    """For each slot, the step that its values are rounded to, or 0."""


class Exporter(Component):
    """A translation of models into another format."""

    kind = "exporter"

    suffixes: ClassVar[tuple[str, ...]]
    """The suffixes of the files that it writes; the first selects it."""
    signature: ClassVar[bytes | None] = None
    """How its files after the first begin. The user did not name those, so any other file is not replaced."""

    @abstractmethod
    def export(self, model: Model, stem: str) -> Export:
        """Translate the model. `stem` is the output's file name without its suffix."""

    def weight_bytes(self, model: Model) -> int | None:
        """Those of its export. A fit under `max_bytes` asks often, so override this if it can skip the files."""
        return self.export(model, "net").weight_bytes

    def run(self, model: Model, rows: Array) -> tuple[Array, str]:
        """Run the exported model itself, so that it can be checked. Leave this out if it cannot run.

        `rows` are those of `Encoding.raw_rows`: raw numbers, or categories' numbers, and NaN where there is
        none. Returns the answers in the form of `Encoding.decide`, and the name of what ran them.
        """
        raise OutputError(f"the {self.name} export cannot be run, so there are no predictions to check")

    def rounding(self, model: Model, rows: Array) -> Rounding | None:
        """For a lossy export, what it makes of the model and of these rows, which are as in `run`."""
        return None

    def recognises(self, suffix: str, content: bytes) -> bool:
        """Whether an existing file is an earlier export, which may be replaced. Long files are cut short."""
        return self.signature is None or suffix == self.suffixes[0] or content.startswith(self.signature)

    def tolerance(self) -> float:
        """In a check, a predicted value counts as changed if it moves by more than this share of its target's scale."""
        return 1e-4
