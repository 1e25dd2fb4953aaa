"""How a network grew, and why it stopped."""

from typing import Literal, TypeAlias

from pydantic import Field

from neurogrow.components.base import Strict
from neurogrow.network.declaration import NetworkSpec, Vector
from neurogrow.text import count, html_table

StopReason: TypeAlias = Literal[
    "exact",
    "contradiction",
    "no_improvement",
    "finished",
    "max_error",
    "max_neurons",
    "max_parameters",
    "max_bytes",
    "max_seconds",
    "interrupted",
]


class Step(Strict):
    """One step of growth. With folds, the figures are their means."""

    neurons: float
    parameters: float
    error: float
    """The share of wrong rows, or the mean squared error of the encoded targets."""
    score: float | None = None
    """The criterion's value."""
    patches: float = 0.0
    """How many of the neurons are patches."""
    network: NetworkSpec | None = None


class Refinement(Strict):
    """A refiner whose result was kept, and the network that it left."""

    name: str
    neurons: int
    parameters: int
    held_out_error: float | None = None


class History(Strict):
    rows: int
    """How many rows the table gave for training."""
    checksum: int | None = Field(None, description="Of those rows, encoded, so that they are known if they come again.")
    weighted: bool = Field(False, description="Whether rows had weights, so that errors are shares of the weight.")
    stop_reason: StopReason
    stop_message: str
    exact: bool = False
    steps: list[Step] = Field([], description="The run on the training rows.")
    search: list[Step] = Field([], description="The steps as scored on held-out rows, if any were held out.")
    chosen: int = Field(0, ge=0, description="The step that was kept, counted from 0.")
    folds: int = Field(0, ge=0, description="How many sets of rows were held out.")
    refinements: list[Refinement] = Field(
        [], description="The refiners that changed the network after `steps`; `search` describes it before them."
    )
    learning_curve: list[Vector] = Field([], description="Some epochs of training, each as [epoch, error].")
    reach: dict[str, int] = Field({}, description="How many training rows reach the nodes near a tree's root.")
    roles: dict[str, str] = Field({}, description="What the neurons' roles mean.")
    notes: list[str] = Field([], description="What the user was told.")

    @property
    def held_out_error(self) -> float | None:
        """The final network's error on held-out rows, if there is such a figure."""
        if self.refinements:
            return self.refinements[-1].held_out_error
        return self.search[self.chosen].error if self.chosen < len(self.search) else None

    def __repr__(self) -> str:
        return f"<History: {count(len(self.search or self.steps), 'step')}; {self.stop_message}>"

    def _repr_html_(self) -> str:
        header = ["step", "neurons", "parameters", "held-out error" if self.search else "training error", ""]
        rows = [
            [n + 1, f"{step.neurons:g}", f"{step.parameters:g}", f"{step.error:.4g}", "kept" * (n == self.chosen)]
            for n, step in enumerate(self.search or self.steps)
        ]
        return html_table(header, rows, f"Stopped: {self.stop_message}")
