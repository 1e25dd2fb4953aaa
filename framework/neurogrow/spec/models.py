"""The format of a spec. A saved model is a spec with weights, an encoding and a history."""

from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from neurogrow import limits
from neurogrow.components.base import Strict
from neurogrow.data.encoding import Encoding
from neurogrow.data.options import TableOptions, listed
from neurogrow.spec.findings import Findings


def _named(value: Any) -> Any:
    if isinstance(value, bool | int | float):
        raise ValueError(f"expected a name, not {str(value).lower()}; put it in quotes if it is one")
    return {"name": value} if isinstance(value, str) else value


def _threshold(value: Any) -> Any:
    if value != "auto" and not (isinstance(value, float) and 0 < value < 1):
        raise ValueError(f"expected a probability between 0 and 1, such as 0.2, or `auto`; got {value!r}")
    return value


class Choice(Strict):
    """A plugin's component: its name, and its options beside it."""

    model_config = ConfigDict(extra="allow")

    name: str | None = None


Chosen: TypeAlias = Annotated[Choice, BeforeValidator(_named, json_schema_input_type=str | Choice)]
Threshold: TypeAlias = Annotated[float | Literal["auto"], BeforeValidator(_threshold)]
Vector: TypeAlias = Annotated[list[float], BeforeValidator(listed, json_schema_input_type=float | list[float])]


class InputSpec(Strict):
    name: str = Field(min_length=1, description="Its name; for a hand-written input, also its column's.")
    width: int = Field(1, ge=1, le=limits.PARAMETERS, description="How many columns it bundles.")
    norm_of: list[str] = Field([], description="Makes it the sum of the squares of these inputs.")


class CurveSpec(Strict):
    source: str = Field(description="An input of width 1, or a neuron.")
    knots: list[float] = Field(min_length=2, description="Values of the source, in rising order.")
    heights: list[float] = Field(min_length=2, description="The field at each knot. It is flat beyond the ends.")


class NeuronSpec(Strict):
    activation: Chosen = Field(description="A name, or {name: ..., its options}.")
    weights: dict[str, Vector] = Field({}, description="A weight for each source; a list for a bundle.")
    sources: list[str] = Field([], description="In place of `weights`: the sources of a neuron to be trained.")
    bias: float | None = Field(None, description="Added to the weighted sum.")
    threshold: float | None = Field(None, description="In place of `bias`: the same with the opposite sign.")
    centre: dict[str, Vector] | None = Field(
        None, description="Makes it a distance unit, with the field bias + Σ weight·(x − centre)²."
    )
    curve: CurveSpec | None = Field(
        None, description="In place of `weights`: a piecewise linear function of one source."
    )
    gate: str | None = Field(None, description="It runs where this neuron's output is positive, else gives 0.")
    group: str | None = Field(None, description="The group in which it competes, by `winner` or `softmax`.")
    role: str | None = Field(None, description="A word for its part in the network, shown in diagrams.")
    frozen: bool = Field(False, description="Whether training must leave it as it is.")

    @field_validator("bias", "threshold")
    @classmethod
    def _given(cls, value: float | None) -> float:
        if value is None:
            raise ValueError("the number is missing; give it, or leave the key out for 0")
        return value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.bias is not None and self.threshold is not None:
            raise ValueError("give `bias` or `threshold`, not both")
        if self.sources and (self.weights or self.centre is not None):
            raise ValueError("give `sources` or `weights`, not both")
        if self.curve and (self.sources or self.weights or self.centre is not None):
            raise ValueError("a `curve` takes no `weights`, `sources` or `centre`")
        if self.centre is not None and self.weights and self.weights.keys() != self.centre.keys():
            raise ValueError("`weights` and `centre` must name the same sources")
        return self


class LayerSpec(Strict):
    size: int = Field(ge=1, le=limits.NEURONS, description="The number of neurons.")
    activation: Chosen = Field(description="A name, or {name: ..., its options}.")


class NetworkSpec(Strict):
    inputs: list[Annotated[InputSpec, BeforeValidator(_named, json_schema_input_type=str | InputSpec)]] = Field(
        [], description="The inputs' names, in order."
    )
    neurons: dict[str, NeuronSpec] = Field({}, max_length=limits.NEURONS, description="The neurons by name.")
    outputs: list[str] = Field([], description="The neurons that give the answer, in order.")
    layers: list[LayerSpec] | None = Field(
        None, description="In place of all the above: hidden layers. Inputs and outputs come from the data."
    )
    weight_decay: float = Field(0.0, ge=0, description="The decay under which the weights were trained.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        named = {"inputs": self.inputs, "neurons": self.neurons, "outputs": self.outputs}
        if self.layers is not None and any(named.values()):
            raise ValueError("give `layers`, or `inputs`, `neurons` and `outputs`, not both")
        if self.layers is None and (missing := [f"`{key}`" for key, value in named.items() if not value]):
            raise ValueError(f"it needs {' and '.join(missing)}" + ", or else `layers`" * (len(missing) == 3))
        return self


class DataSpec(TableOptions):
    """One of `file`, `dataset` (with its options beside it) or `rows`."""

    model_config = ConfigDict(extra="allow")

    file: str | None = Field(None, min_length=1, description="A table's path, relative to the spec.")
    dataset: str | None = Field(None, description="A built-in or plugin data set; its options go beside it.")
    rows: list[list[Any]] | None = Field(None, min_length=1, description="The rows themselves, targets last.")
    columns: list[str] | None = Field(None, description="The names of the columns of `rows`.")


class StopSpec(Strict):
    exact: bool | None = Field(
        None, description="Hold nothing out, and grow until no row is wrong. Default: only for a truth table."
    )
    criterion: Chosen | None = Field(None, description="The score that chooses the size. Default: validation.")
    patience: int | None = Field(None, ge=1, description="Steps without gain that end the search.")
    max_neurons: int | None = Field(None, ge=1, le=limits.NEURONS, description="Default: the strategy's own.")
    max_parameters: int | None = Field(None, ge=1, le=limits.PARAMETERS, description="The most weights and biases.")
    max_bytes: int | None = Field(None, ge=1, description="The most bytes of constants in the int8 C export.")
    max_seconds: float | None = Field(None, gt=0, description="The time for growth; the first step always ends.")
    max_error: float | None = Field(None, ge=0, description="Stop once the training error is this low.")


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


class Spec(Strict):
    """A neurogrow spec or saved model."""

    version: int = Field(ge=1, le=limits.FORMAT_VERSION, description="The format's version.")
    description: str | None = Field(None, description="A note for people.")
    network: NetworkSpec | None = Field(None, description="A network to run, or to train.")
    data: DataSpec | None = Field(None, description="The table to learn.")
    strategy: Chosen | None = Field(None, description="How to grow: a name, or {name: ..., its options}.")
    rule: Chosen | None = Field(None, description="How to train: a name, or {name: ..., its options}.")
    refine: list[Chosen] = Field([], description="What to do to the grown network, in order.")
    stop: StopSpec = Field(default_factory=StopSpec, description="When growth ends.")
    threshold: Threshold | None = Field(
        None, description="For two classes: the probability from which the rarer is predicted, or `auto`."
    )
    seed: int = Field(0, ge=0, description="The seed of all randomness.")
    encoding: Encoding | None = Field(None, description="In a saved model: how columns and labels are coded.")
    trained_with: dict[str, Any] | None = Field(None, description="In a saved model: its resolved recipe.")
    history: History | None = Field(None, description="In a saved model: how it grew.")
    findings: Findings | None = Field(None, description="In a saved model: its held-out scores and importance.")
