"""A network as a spec or a saved model declares it."""

from typing import Annotated, Any, Self, TypeAlias

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from neurogrow import limits
from neurogrow.components.base import Strict, listed


def _named(value: Any) -> Any:
    if isinstance(value, bool | int | float):
        raise ValueError(f"expected a name, not {str(value).lower()}; put it in quotes if it is one")
    return {"name": value} if isinstance(value, str) else value


class Choice(Strict):
    """A plugin's component: its name, and its options beside it."""

    model_config = ConfigDict(extra="allow")

    name: str | None = None


Chosen: TypeAlias = Annotated[Choice, BeforeValidator(_named, json_schema_input_type=str | Choice)]
Vector: TypeAlias = Annotated[list[float], BeforeValidator(listed, json_schema_input_type=float | list[float])]


class InputSpec(Strict):
    name: str = Field(min_length=1, description="Its name; for a hand-written input, also its column's.")
    width: int = Field(1, ge=1, le=limits.PARAMETERS, description="How many columns it bundles.")
    norm_of: list[str] = Field([], description="Makes it the sum of the squares of these inputs.")


class CurveSpec(Strict):
    source: str = Field(description="An input of width 1, or a neuron.")
    knots: list[float] = Field(min_length=2, description="Values of the source, in rising order.")
    heights: list[float] = Field(min_length=2, description="The field at each knot. It is flat beyond the ends.")


class LookUpSpec(Strict):
    source: str = Field(description="An input or a neuron that gives indices, counted from 0.")
    entries: list[float] = Field(min_length=1, description="What each index adds to the field. Any other adds 0.")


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
    look_up: LookUpSpec | None = Field(None, description="In place of `weights`: a table of one number for each index.")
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
        if self.sources and (self.weights or self.centre is not None):
            raise ValueError("give `sources` or `weights`, not both")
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
