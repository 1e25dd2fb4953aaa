"""Giving each option, fixed or swept, to the tables and entrants that have it."""

import itertools
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from neurogrow.errors import SpecError, suggest
from neurogrow.spec.checking import CheckedSpec, check_spec
from neurogrow.spec.document import Document
from neurogrow.spec.models import DataSpec

MAX_COMBINATIONS = 1000


@dataclass(frozen=True, eq=False)
class Setting:
    """A dotted key of a spec with its values, and the experiment's spec that gives it."""

    key: str
    values: Sequence[Any]
    swept: bool = False
    document: Document | None = None

    @property
    def path(self) -> list[str]:
        return self.key.removesuffix(".name").split(".")

    @property
    def of_tables(self) -> bool:
        return self.path[0] in ("data", "seed")

    @property
    def of_component(self) -> bool:
        """Whether it is one of a strategy's or a rule's own options."""
        return self.path[0] in ("strategy", "rule") and len(self.path) > 1

    def error(self, cause: object) -> SpecError:
        place = ("experiment", "sweep" if self.swept else "settings") if self.document else ()
        problem = (*place, self.key), str(cause).removeprefix(f"{self.key}: ")
        return (self.document or Document(None)).error([problem])


Values = Mapping[Setting, Any]


def vary(
    specs: Mapping[str, CheckedSpec],
    options: Sequence[Setting],
    give: Callable[[CheckedSpec, Values], tuple[CheckedSpec, Mapping[Setting, str]]],
) -> dict[str, tuple[str, CheckedSpec]]:
    """Each spec under each combination of the options, with the name of the spec that it came from.

    One that lacks a swept option appears once. A value that none can take is an error.
    """
    if (number := math.prod(len(option.values) for option in options)) > MAX_COMBINATIONS:
        raise options[-1].error(f"the sweep has {number:,} combinations, and the limit is {MAX_COMBINATIONS:,}")
    varied: dict[str, tuple[str, CheckedSpec]] = {}
    refusals: dict[tuple[Setting, str], str | None] = {}  # why a value could not be given; None once it has been
    for (name, spec), *combination in itertools.product(specs.items(), *(option.values for option in options)):
        values = dict(zip(options, combination, strict=True))
        changed, refused = give(spec, values)
        for option, value in values.items():
            if option not in refused or (option, _shown(value)) not in refusals:
                refusals[option, _shown(value)] = refused.get(option)
        swept = [f"{o.key}={_shown(value)}" for o, value in values.items() if o.swept and o not in refused]
        varied[f"{name} ({', '.join(swept)})" if swept else name] = name, changed
    if errors := [str(option.error(cause)) for (option, _), cause in refusals.items() if cause]:
        raise SpecError("\n".join(dict.fromkeys(errors)))
    return varied


def give_to_table(table: CheckedSpec, values: Values) -> tuple[CheckedSpec, dict[Setting, str]]:
    keys = [*DataSpec.model_fields, *(type(table.dataset).model_fields if table.dataset else ())]
    lacking = [option for option in values if option.path[1:] and option.path[1] not in keys]
    refused = {option: f"no table has this option{suggest(option.path[1], keys)}" for option in lacking}
    return _with(table, {option: value for option, value in values.items() if option not in refused}), refused


def give_to_entrant(entrant: CheckedSpec, values: Values) -> tuple[CheckedSpec, dict[Setting, str]]:
    """An entrant's own value stands. Rules, refiners and the like come first, since they decide what options it has."""
    own = [option for option in values if _holds(entrant.document.data, option.path)]
    refused = dict.fromkeys(own, "every entrant that has this option sets it itself")
    for option, value in values.items():
        if option not in refused and not option.of_component:
            try:
                entrant = _changed(entrant, {option: value})
            except SpecError as error:
                refused[option] = str(error)
    recipe, given = entrant.recipe(), {}
    for option, value in values.items():
        if option not in refused and option.of_component:
            keys = type(getattr(recipe, option.path[0])).model_fields
            if option.path[1] in keys:
                given[option] = value
            else:
                refused[option] = f"no entrant has this option{suggest(option.path[1], keys, or_list=False)}"
    return _with(entrant, given), refused


def _with(spec: CheckedSpec, values: Values) -> CheckedSpec:
    """The spec with these values, which are checked together, since one may need another."""
    if not values:
        return spec
    try:
        return _changed(spec, values)
    except SpecError as error:
        culprit = next((option for option in values if str(error).startswith(option.key)), list(values)[-1])
        raise culprit.error(error) from None


def _changed(spec: CheckedSpec, values: Values) -> CheckedSpec:
    """A fault is now the option's, so it is not given a line of the spec that took it."""
    document = spec.document.with_settings({option.key: value for option, value in values.items()})
    return replace(check_spec(Document(document.data, folder=document.folder), spec.registry), document=document)


def _holds(data: Any, path: Sequence[str]) -> bool:
    return not path or (isinstance(data, Mapping) and path[0] in data and _holds(data[path[0]], path[1:]))


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str).replace('"', "")
