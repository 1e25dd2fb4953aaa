"""The words of an explanation, which the terminal and the plots share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from neurogrow.encoding.encoding import Encoding
from neurogrow.encoding.losses import Pinball
from neurogrow.explanation.response import response_of
from neurogrow.model.model import Model
from neurogrow.text import count, format_number, shorten

NOISE = "± is the standard error. A rise of no more than twice that is within the noise."


def describe_importance(measure: str, rows: str) -> str:
    return f"the rise in {measure} when a column is shuffled among the {rows} rows"


def describe_response(unit: str, names: Sequence[str]) -> str:
    """Such as "log-odds of bad", or "price"."""
    if len(names) > 1:
        return unit
    return names[0] if unit == "value" else f"{unit} {'for' if unit == 'weighted sum' else 'of'} {names[0]}"


def describe_strength(model: Model) -> str:
    response = response_of(model)
    quantity = shorten(describe_response(response.unit, response.names), 50)
    return f"Strength is the standard deviation of the part of the {quantity} that needs both columns."


def describe_answer(encoding: Encoding, names: Sequence[str]) -> str:
    """Such as "probability of bad", "price" or "90% quantile of price"."""
    if isinstance(encoding.loss, Pinball):
        return describe_response(f"{100 * encoding.loss.quantile:g}% quantile", names)
    return describe_response("value" if encoding.task == "regression" else "probability", names)


def format_answer(encoding: Encoding, answer: float) -> str:
    return format_number(answer) if encoding.task == "regression" else f"{answer:.1%}"


def describe_value(kind: str, value: float | str, aspect: str = "") -> str:
    """One of the values of an effect. A number of four digits has no comma, since it may be a year."""
    if isinstance(value, str) or np.isnan(value):
        return value if isinstance(value, str) else "(missing)"
    if kind == "date":
        return str(np.datetime64(round(value), "D"))
    return f"{aspect} {f'{value:.0f}' if 1000 <= abs(value) < 10_000 else format_number(value)}".strip()


def describe_trait(encoding: Encoding, column: str, inside: float, outside: float, category: str | None = None) -> str:
    """From the fields of a cluster's `Trait`."""
    if category is not None:
        return f"{column} is {category} in {inside:.0%}, against {outside:.0%}"
    kind = next((each.kind for each in encoding.columns if each.name == column), "number")
    return f"{column} averages {describe_value(kind, inside)}, against {describe_value(kind, outside)}"


def format_change(change: float) -> str:
    return f"+{format_number(change)}" if change > 0 else format_number(change)


def leading_contributions(facts: Mapping[str, Any], most: int) -> list[tuple[str, str, float]]:
    """The name, cell and contribution of the columns that contribute most, and then of all the others together."""
    steps = [(name, facts["cells"][name] or "(missing)", step) for name, step in facts["contributions"].items()]
    if len(steps) <= most:
        return steps
    rest = steps[most - 1 :]
    return [*steps[: most - 1], (count(len(rest), "other column"), "", sum(step for *_, step in rest))]
