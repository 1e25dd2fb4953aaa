"""An encoding's inputs in C: from a raw `row` to the first slots of `v`."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neurogrow.toolkit import Layer, Plan, Tree, transforms
from neurogrow_plugins.exporters._translation import Wire, alike, fields_of
from neurogrow_plugins.exporters.c._text import CSource, loop


def fold_scales(wires: list[Wire], plan: Plan) -> tuple[list[Wire], Plan]:
    """Divide weights instead of inputs, which saves a table and the divisions, if only smooth sums read the inputs.

    Thresholds, contests, curves and distances keep the executor's own arithmetic, so that exact codes stay exact.
    """

    def smooth(stage: Layer | Tree) -> bool:
        activation = stage.activation if isinstance(stage, Layer) and stage.is_sum else None
        return activation is not None and activation.differentiable

    reading = [(stage.sources < plan.n_inputs).any() for stage in plan.stages]
    if not all(smooth(stage) for stage, reads in zip(plan.stages, reading, strict=True) if reads):
        return wires, plan
    scales, unscaled = np.ones(plan.n_slots), []
    for wire in wires:
        if wire.transforms and isinstance(last := wire.transforms[-1], transforms.Standardise):
            scales[wire.slot] = last.scale
            wire = wire._replace(transforms=[*wire.transforms[:-1], transforms.Standardise(offset=last.offset)])
        unscaled.append(wire)
    stages = tuple(
        replace(stage, weights=stage.weights / scales[stage.sources]) if reads else stage
        for stage, reads in zip(plan.stages, reading, strict=True)
    )
    return unscaled, replace(plan, stages=stages)


def write_encoding(source: CSource, wires: Sequence[Wire]) -> list[str]:
    """Statements that encode the row, or return -1. Inputs that are made alike share a loop."""
    return [
        loop(
            "i",
            len(group),
            f"real x = row[{source.entry('column', [wire.column for wire in group], 'i')}];",
            "if (isinf(x)) return -1;",
            *(_statement(source, same) for same in zip(*(wire.transforms for wire in group), strict=True)),
            "if (!isfinite(x)) return -1;",
            f"v[{source.entry('slot', [wire.slot for wire in group], 'i')}] = x;",
        )
        for group in alike(wires)
    ]


def _statement(source: CSource, same: Sequence[transforms.Transform]) -> str:
    def expression(field: str, values: np.ndarray) -> str:
        if isinstance(getattr(same[0], field), list):
            return source.table(field, values)
        entry = source.entry(field, values, "i")
        return entry if values.dtype.kind == "f" else f"(real)({entry})"

    fields = {field: expression(field, values) for field, values in fields_of(same).items()}
    form = re.sub(r"\{\w+\}\[.*?\]", r"REAL(\g<0>)", same[0].c_form)  # a list is a table in flash
    return source.adapt(form).format(**fields)
