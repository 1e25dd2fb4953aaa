"""What the inspector says about a neuron or a column."""

from typing import Any

import numpy as np

from neurogrow.arrays import evenly_spaced
from neurogrow.explanation.wording import describe_value, format_answer
from neurogrow.network.neuron import Neuron
from neurogrow.text import count, printable
from neurogrow.views.captions import Captions, number

DIGITS = 4
MAX_VALUES, MAX_CATEGORIES = 12, 30


def describe_neuron(captions: Captions, name: str, max_rows: int) -> dict[str, Any]:
    """Its facts as pairs, and a table of its weights. A row's last item is its weight as a share of the largest."""
    neuron, activation = captions.network[name], captions.network[name].activation
    meaning = captions.roles.get(neuron.role or "")
    facts = {
        "role": f"{neuron.role}: {meaning}" if meaning else neuron.role or captions.kinds.get(name, "output"),
        "answers": captions.outputs.get(name),
        "activation": activation.name,
        "bias": number(neuron.bias, DIGITS),
        "threshold": number(-neuron.bias, DIGITS) if activation.threshold and neuron.is_sum else None,
        "competes in": neuron.group,
        "runs if": neuron.gate and f"{neuron.gate} fires",
        "reached by": count(captions.reach[name], "training row") if name in captions.reach else None,
    }
    headings, labels, weights = _weights(captions, neuron)
    shown = list(range(len(weights)))
    if len(shown) > 12 and neuron.knots is None:
        shown.sort(key=lambda place: -abs(weights[place]))
    largest = max(map(abs, weights), default=0) or 1
    rows = [
        [*map(printable, labels[place]), number(weights[place], DIGITS), round(weights[place] / largest, 2)]
        for place in shown[:max_rows]
    ]
    return {
        "name": printable(captions.full_name(name)),
        "facts": [(key, printable(value)) for key, value in facts.items() if value],
        "headings": list(map(printable, headings)),
        "rows": rows,
        "rest": f"and {len(shown) - len(rows):,} more, which the model's file has" if len(shown) > len(rows) else "",
    }


def describe_column(captions: Captions, column: str) -> dict[str, Any] | None:
    """Its effect in the same form, if the diagram draws that. The numbers are those of the page's plots."""
    if not (dependence := captions.dependence):
        return None
    encoding, (base,), rows = captions.encoding, dependence.base_answer, []
    for effect in dependence.effects_of(column):
        changes = effect.answers[:, 0] - base
        places = evenly_spaced(range(len(changes)), MAX_VALUES)
        for place in effect.strongest(MAX_CATEGORIES).tolist() if effect.kind == "category" else places:
            value = printable(describe_value(effect.kind, effect.values[place], effect.aspect))
            share = round(changes[place] / (np.abs(changes).max() or 1), 2)
            rows.append([value, format_answer(encoding, effect.answers[place, 0]), share])
    return {
        "name": "effect",
        "facts": [("base", format_answer(encoding, base))],
        "headings": [printable(column), printable(dependence.answer)],
        "rows": rows,
        "rest": "",
    }


def _weights(captions: Captions, neuron: Neuron) -> tuple[list[str], list[list[str]], list[float]]:
    """The table's headings, the cells before each weight, and the weights."""
    sources = captions.sources_of(neuron)
    if neuron.knots is not None:
        return [sources[0].name, "height"], [[sources[0].show(knot)] for knot in neuron.knots], neuron.weights.tolist()
    if neuron.look_up:
        return [sources[0].name, "entry"], [[text] for text in captions.entries_of(neuron)], neuron.weights.tolist()
    if neuron.centre is None:
        return ["from", "weight"], [[captions.full_name(source.name)] for source in sources], neuron.weights.tolist()
    cells = [[source.name, source.show(value)] for source, value in zip(sources, neuron.centre, strict=True)]
    return (
        ["from", "centre", "weight"],
        cells,
        (neuron.weights if neuron.weights.size else np.ones(len(cells))).tolist(),
    )
