"""The format of a spec. A saved model is a spec with weights, an encoding and a history; an experiment has its own."""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BeforeValidator, ConfigDict, Field

from neurogrow import limits
from neurogrow.components.base import Strict
from neurogrow.encoding.encoding import Encoding
from neurogrow.network.declaration import Chosen, NetworkSpec
from neurogrow.results.findings import Findings
from neurogrow.results.history import History
from neurogrow.tables.options import TableOptions

FOLDS, MAX_SEEDS = 5, 1000
ENTRANT_KEYS = ("strategy", "rule", "refine", "stop", "network")


def _threshold(value: Any) -> Any:
    if value != "auto" and not (isinstance(value, float) and 0 < value < 1):
        raise ValueError(f"expected a probability between 0 and 1, such as 0.2, or `auto`; got {value!r}")
    return value


Threshold: TypeAlias = Annotated[float | Literal["auto"], BeforeValidator(_threshold)]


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


class Versioned(Strict):
    version: int = Field(ge=1, le=limits.FORMAT_VERSION, description="The format's version.")
    description: str | None = Field(None, description="A note for people.")


class Spec(Versioned):
    """A neurogrow spec or saved model."""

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


def _several(value: Any) -> Any:
    if not isinstance(value, list | dict) or not value:
        raise ValueError("expected a list of at least one, or a mapping that gives each a name")
    if isinstance(value, dict) and not all(isinstance(name, str) for name in value):
        raise ValueError("each name must be text; put it in quotes")
    return value


Several: TypeAlias = Annotated[list[Any] | dict[str, Any], BeforeValidator(_several)]


class ExperimentSection(Strict):
    tables: Several = Field(description="Each is a file, a data set's name, or a spec's `data`. A mapping names them.")
    entrants: Several | None = Field(
        None, description="Each is a strategy, or a piece of a spec. A mapping names them. Default: all that suit."
    )
    settings: dict[str, Any] = Field({}, description="Options by dotted path, for the entrants that have them.")
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(
        {}, description="Options by dotted path, each with the values to try. Every combination is run."
    )
    seeds: int = Field(1, ge=1, le=MAX_SEEDS, description="How often to repeat the cross-validation, on new folds.")
    folds: int = Field(FOLDS, ge=2, description="How many folds.")
    baselines: bool = Field(True, description="Whether scikit-learn's linear model, MLP and boosting take part.")


class ExperimentSpec(Versioned):
    experiment: ExperimentSection = Field(description="What `neurogrow compare` is to run.")
