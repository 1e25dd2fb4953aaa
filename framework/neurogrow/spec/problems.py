"""Validating plain data against a pydantic model, with each fault put in the user's terms."""

import reprlib
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from neurogrow.components.base import Component
from neurogrow.components.registry import KINDS, Registry
from neurogrow.errors import SpecError, listing, suggest
from neurogrow.network.declaration import Choice
from neurogrow.spec.document import Document, KeyPath, Problem
from neurogrow.spec.slips import MAPPING_TYPES, advice_on_colon, advice_on_type

M = TypeVar("M", bound=BaseModel)

_EXPECTED = {
    **dict.fromkeys(MAPPING_TYPES, "a mapping of keys to values"),
    "list_type": "a list",
    "float_type": "a number",
    "finite_number": "a finite number",
    "int_type": "a whole number",
    "bool_type": "true or false",
    "string_type": "text",
}
_MESSAGES = {
    "missing": "this key is required",
    "value_error": "{error}",
    "less_than_equal": "{shown} is above the limit of {le:,}",
    "too_long": "it has {actual_length:,} entries, and the limit is {max_length:,}",
    "union_tag_invalid": "expected a {discriminator} of {expected_tags}, not {tag!r}",
    "union_tag_not_found": "the key {discriminator} is required",
}
"""By the type of pydantic's error, whose context fills them in."""


def validate(model: type[M], data: Any, path: KeyPath, problems: list[Problem], also: Any = ()) -> M | None:
    """The model, or None after adding its faults to `problems`. `also` lists more keys to suggest."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        found: dict[KeyPath, list[str]] = {}
        for fault in error.errors(include_url=False)[:1000]:
            where = _as_written(data, fault)
            found.setdefault((*path, *where), []).append(_explain(fault, model, also))
        problems += [(where, "; or ".join(dict.fromkeys(messages))) for where, messages in found.items()]
        return None


def require_valid(model: type[M], document: Document) -> M:
    """The model of a document's data, or else a `SpecError` that lists its faults."""
    problems: list[Problem] = []
    valid = validate(model, document.data, (), problems)
    if valid is None or document.problems:
        raise document.error(problems)
    return valid


def build_component(registry: Registry, kind: str, choice: Choice, path: KeyPath, problems: list[Problem]) -> Any:
    """The chosen component with its options. Any faults are added to `problems`, and it may then be None."""
    if choice.name is None:
        problems.append((path, f"the {kind} needs a `name`"))
        return None
    try:
        component: type[Component] = registry.find(kind, choice.name)
    except SpecError as error:
        problems.append((path, f"{error}{advice_on_colon(choice.name)}"))
        return None
    options = dict(choice.model_extra or {})
    for key in [key for key in options if key not in component.model_fields]:
        if owners := [name for name, other in registry.all(KINDS[kind]).items() if key in other.model_fields]:
            hint = suggest(key, component.model_fields, or_list=False)
            problems.append(((*path, key), f"this is an option of {listing(owners)}, but not of {choice.name}{hint}"))
            del options[key]
    return validate(component, options, path, problems)


def _as_written(data: Any, fault: Mapping[str, Any]) -> KeyPath:
    """The fault's place without the steps that only pydantic has, such as a union's branch."""
    path: list[str | int] = []
    for key in fault["loc"]:
        if (isinstance(data, dict) and key in data) or (isinstance(data, list) and isinstance(key, int)):
            path.append(key)
            data = data[key]
    return (*path, fault["loc"][-1]) if fault["type"] == "missing" else tuple(path)


def _explain(fault: Mapping[str, Any], model: type[BaseModel], also: Any) -> str:
    kind, given, context = fault["type"], fault["input"], fault.get("ctx", {})
    shown = str(given).lower() if isinstance(given, bool) else "nothing" if given is None else reprlib.repr(given)
    if kind == "extra_forbidden":
        keys = [key for owner in _owners(model, fault["loc"][:-1]) for key in owner.model_fields] + list(also)
        key = str(fault["loc"][-1])
        return f"unknown key {key!r}{advice_on_colon(key) or suggest(key, keys) or '; there are no options'}"
    if kind in _MESSAGES:
        return _MESSAGES[kind].format(shown=shown, **context)
    if kind == "literal_error" and isinstance(given, str):
        choices = context["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return f"expected {context['expected']}, not {shown}{suggest(given, choices, or_list=False)}"
    expected = _EXPECTED.get(kind) or fault["msg"].removeprefix("Input should be ")
    if expected == fault["msg"]:
        return expected[0].lower() + expected[1:]
    return f"expected {expected}, not {shown}{advice_on_type(kind, given)}"


def _owners(model: type[BaseModel], location: KeyPath) -> list[type[BaseModel]]:
    """The models that may stand at a place."""
    owners, keyed = [model], False
    for key in location:
        fields = [owner.model_fields[key] for owner in owners if isinstance(key, str) and key in owner.model_fields]
        if keyed or not fields:
            keyed = False
            continue
        owners = [found for field in fields for found in _models_in(field.annotation)]
        keyed = str(fields[0].annotation).startswith("dict[")
    return owners


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and not get_args(annotation) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
