"""An output layer in SQL, as a scorecard: a base, points for each column, and whatever hidden units add."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce

import numpy as np

from neurogrow import Model
from neurogrow.toolkit import Array, Layer, Plan, Tree
from neurogrow_plugins.exporters.sql._network import Operand, curve, look_ups, total, value_of
from neurogrow_plugins.exporters.sql._query import Query


def is_scorecard(plan: Plan, stage: Layer | Tree) -> bool:
    """Whether it is the layer of all outputs, and rounding cannot tip it as it can a threshold."""
    if isinstance(stage, Tree) or stage.activation is None or not stage.activation.differentiable:
        return False
    return stage.is_sum and plan.outputs.tolist() == list(range(plan.n_slots))[stage.slots]


def write_points(sql: Query, model: Model, layer: Layer, signals: Sequence[Operand]) -> list[str]:
    """The layer's fields. All that a field takes from one input is merged into one curve or look-up."""
    sql.begin("points", "The scorecard: each column's points, which are then added to a base.")
    plan, encoding = model.plan, model.encoding
    owners = [name for name, span in encoding.spans.items() for _ in range(span.start, span.stop)]
    tables = {
        stage.slots.start: stage for stage in plan.stages if isinstance(stage, Layer) and _is_table(stage, owners)
    }
    fields = []
    for label, weights, bias in zip(model.output_names, layer.weights, layer.bias, strict=True):
        by_inputs: defaultdict[tuple[int, ...], list[tuple[float, Layer | None]]] = defaultdict(list)
        rest = []
        for slot, weight in zip(layer.sources[weights != 0].tolist(), weights[weights != 0], strict=True):
            if slot in tables:
                by_inputs[tuple(tables[slot].sources)].append((weight, tables[slot]))
                bias += weight * tables[slot].bias[0]
            elif slot < plan.n_inputs:
                by_inputs[(slot,)].append((weight, None))
            else:
                rest.append(f"{weight} * {signals[slot].value}")
        by_column: defaultdict[str, list[str]] = defaultdict(list)
        for slots in sorted(by_inputs):
            by_column[owners[slots[0]]] += _terms([signals[slot] for slot in slots], by_inputs[slots])
        title = "points" if len(layer.names) == 1 else f"points for {label}"
        parts = [*by_column.items(), ("hidden units", rest)]
        fields.append(total(bias, [sql.number(f"{name}: {title}", total(0, terms)) for name, terms in parts if terms]))
    return fields


def _is_table(layer: Layer, owners: Sequence[str]) -> bool:
    """Whether it is a plain curve or look-up of one column."""
    is_plain = layer.gate is None and layer.activation is not None and layer.activation.is_linear
    if not is_plain or not layer.is_table or (layer.sources >= len(owners)).any():
        return False
    return len({owners[slot] for slot in layer.sources}) == 1


def _terms(sources: Sequence[Operand], parts: Sequence[tuple[float, Layer | None]]) -> list[str]:
    """The weighted sum of some curves and look-ups of the sources, where None is the source itself."""
    slope = sum(weight for weight, table in parts if table is None)
    curves = [(table.knots, weight * table.weights[0]) for weight, table in parts if table and table.knots is not None]
    entries: list[Array] = [weight * table.weights[0] for weight, table in parts if table and table.look_up]
    terms = []
    if entries:
        length = max(map(len, entries))
        terms += look_ups(sources, np.sum([np.pad(own, (0, length - len(own))) for own in entries], axis=0))
    if curves:
        knots = reduce(np.union1d, [own for own, _ in curves])
        heights = slope * knots + sum(np.interp(knots, *own) for own in curves)
        terms.append(curve(sources[0], knots, heights, slope))
    elif slope and sources[0].unscaled:
        x, offset, scale = sources[0].unscaled
        terms.append(f"{slope / scale} * ({x} - {offset})")
    elif slope:
        terms.append(f"{slope} * {value_of(sources[0])}")
    return terms
