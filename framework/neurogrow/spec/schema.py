"""The JSON Schema of a spec with every installed component, for editors; and a model's options as rows of text."""

import json
from typing import Any, NamedTuple

from pydantic import BaseModel

from neurogrow.components.base import Component
from neurogrow.components.registry import KINDS, Registry
from neurogrow.spec.models import ENTRANT_KEYS, ExperimentSpec, Spec

Schema = dict[str, Any]
_TYPES = {"integer": "whole number", "string": "text", "boolean": "true, false", "object": "mapping", "array": "list"}
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def json_schema(registry: Registry) -> Schema:
    schema = Spec.model_json_schema()
    parts = schema["$defs"]
    slots = [
        ("strategy", schema["properties"]["strategy"]),
        ("rule", schema["properties"]["rule"]),
        ("refiner", schema["properties"]["refine"]["items"]),
        ("criterion", parts["StopSpec"]["properties"]["criterion"]),
        ("activation", parts["NeuronSpec"]["properties"]["activation"]),
        ("activation", parts["LayerSpec"]["properties"]["activation"]),
    ]
    for kind, slot in slots:
        components = registry.all(KINDS[kind])
        names = [{"const": name, "description": component.summary()} for name, component in components.items()]
        choices = [*names, *(_with_options(component, "name", parts) for component in components.values())]
        parts[kind] = {"anyOf": choices or [{"not": {}}]}
        slot["anyOf"] = [{"$ref": f"#/$defs/{kind}"}, *([{"type": "null"}] if "default" in slot else [])]
    del parts["Choice"]

    data = parts["DataSpec"]
    datasets = registry.all(KINDS["dataset"])
    sources: list[Schema] = [
        _with_options(dataset, "dataset", parts) | {"required": ["dataset"]} for dataset in datasets.values()
    ]
    sources.append({"properties": {"dataset": {"type": "null"}}, "additionalProperties": False})
    for source in sources:
        source["properties"] = {key: {} for key in data["properties"]} | source["properties"]
    data["anyOf"] = sources
    _add_experiments(schema)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "title": "neurogrow spec"}


def _add_experiments(schema: Schema) -> None:
    """A spec with the key `experiment` takes no other section."""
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


def _with_options(component: type[Component], key: str, parts: Schema) -> Schema:
    options = component.model_json_schema(ref_template=f"#/$defs/{component.kind}.{component.name}.{{model}}")
    parts |= {f"{component.kind}.{component.name}.{name}": part for name, part in options.pop("$defs", {}).items()}
    options["properties"] = {key: {"const": component.name}, **options["properties"]}
    if component.kind in ("activation", "refiner"):  # the others have a default that options may be added to
        options["required"] = [key, *options.get("required", ())]
    return options | {"title": component.name, "description": component.summary()}


class OptionRow(NamedTuple):
    name: str
    values: str
    default: str
    meaning: str


def options_of(model: type[BaseModel]) -> list[OptionRow]:
    schema = model.model_json_schema()
    return [
        OptionRow(name, _values(part), _default(part, name in schema.get("required", ())), part.get("description", ""))
        for name, part in schema["properties"].items()
    ]


def _default(part: dict[str, Any], required: bool) -> str:
    if part.get("default") is None:
        return "required" if required else ""
    return json.dumps(part["default"], ensure_ascii=False).replace('"', "")


def _values(part: dict[str, Any]) -> str:
    if "anyOf" in part:
        return " or ".join(dict.fromkeys(_values(one) for one in part["anyOf"] if one.get("type") != "null"))
    if "enum" in part or "const" in part:
        words = map(str, part.get("enum") or [part["const"]])
        return ", ".join(word if word[:1].isalnum() else f'"{word}"' for word in words)
    kind = part.get("type", "object")
    bounds = [f"{sign} {part[key]:,.15g}" for key, sign in _BOUNDS.items() if key in part]
    return " ".join([_TYPES.get(kind, kind), ", ".join(bounds)]).strip()
