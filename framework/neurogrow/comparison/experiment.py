"""The format of a spec that declares an experiment."""

from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator, Field

from neurogrow import limits
from neurogrow.components.base import Strict
from neurogrow.components.registry import Registry
from neurogrow.spec.schema import Schema, json_schema

FOLDS, MAX_SEEDS = 5, 1000
ENTRANT_KEYS = ("strategy", "rule", "refine", "stop", "network")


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


class ExperimentSpec(Strict):
    version: int = Field(ge=1, le=limits.FORMAT_VERSION, description="The format's version.")
    description: str | None = Field(None, description="A note for people.")
    experiment: ExperimentSection = Field(description="What `neurogrow compare` is to run.")


def declares_experiment(data: Any) -> bool:
    return isinstance(data, dict) and "experiment" in data


def schema_with_experiments(registry: Registry) -> Schema:
    """The JSON Schema of any spec: one with the key `experiment` takes no other section."""
    schema = json_schema(registry)
    keys, parts = schema["properties"], schema["$defs"]
    own = ExperimentSpec.model_json_schema()
    parts |= own["$defs"]
    keys["experiment"] = own["properties"]["experiment"]
    schema["dependentSchemas"] = {"experiment": {"propertyNames": {"enum": list(own["properties"])}}}

    piece = {"type": "object", "properties": {key: keys[key] for key in ENTRANT_KEYS}, "additionalProperties": False}
    choices = {
        "tables": {"anyOf": [{"type": "string"}, {"$ref": "#/$defs/DataSpec"}]},
        "entrants": {"anyOf": [{"$ref": "#/$defs/strategy"}, piece]},
    }
    for key, choice in choices.items():
        listed, named = parts["ExperimentSection"]["properties"][key]["anyOf"][:2]
        listed |= {"items": choice, "minItems": 1}
        named |= {"additionalProperties": choice, "minProperties": 1}
    return schema
