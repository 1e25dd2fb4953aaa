"""The words of an explanation, which the terminal and the plots share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from neurogrow.encoding.encoding import Encoding
from neurogrow.model.scores import format_number
from neurogrow.results.findings import Trait
from neurogrow.text import count


def describe_importance(measure: str, rows: str) -> str:
    return f"the rise in {measure} when a column is shuffled among the {rows} rows"


def describe_response(unit: str, names: Sequence[str]) -> str:
    """Such as "log-odds of bad", or "price"."""
    if len(names) > 1:
        return unit
    return names[0] if unit == "value" else f"{unit} {'for' if unit == 'weighted sum' else 'of'} {names[0]}"


def describe_trait(encoding: Encoding, trait: Trait) -> str:
    if trait.category is not None:
        return f"{trait.column} is {trait.category} in {trait.inside:.0%}, against {trait.outside:.0%}"
    dated = any(column.name == trait.column and column.kind == "date" for column in encoding.columns)
    inside, outside = (
        str(np.datetime64(round(mean), "D")) if dated else format_number(mean) for mean in (trait.inside, trait.outside)
    )
    return f"{trait.column} averages {inside}, against {outside}"


def format_change(change: float) -> str:
    return f"+{format_number(change)}" if change > 0 else format_number(change)


def leading_contributions(facts: Mapping[str, Any], most: int) -> list[tuple[str, str, float]]:
    """The name, cell and contribution of the columns that contribute most, and then of all the others together."""
    steps = [(name, facts["cells"][name] or "(missing)", step) for name, step in facts["contributions"].items()]
    if len(steps) <= most:
        return steps
    rest = steps[most - 1 :]
    return [*steps[: most - 1], (count(len(rest), "other column"), "", sum(step for *_, step in rest))]
