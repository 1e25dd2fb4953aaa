"""Writing a model in another form, and checking what that does to its predictions.

With no table to check on, the loss to rounding is estimated: rows are made up from what the encoding knows of each
column, and are answered with and without the rounding.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator

from neurogrow.arrays import Array, Mask
from neurogrow.components.activation import Activation
from neurogrow.components.base import blaming_plugins
from neurogrow.components.exporter import Export, Exporter
from neurogrow.components.registry import Registry
from neurogrow.encoding.columns import CategoryColumn, Column, NumberColumn
from neurogrow.encoding.encoding import Encoding
from neurogrow.errors import DataError, OutputError, listing
from neurogrow.executor.forward import Pass
from neurogrow.executor.plan import Plan
from neurogrow.files import FileKind, protect, replacing
from neurogrow.spec.document import Document
from neurogrow.spec.problems import require_valid

if TYPE_CHECKING:
    from neurogrow.model.model import Model

MAX_CHANGED = 0.02
"""By default, an export that would spoil a larger share of the predictions is refused."""
MIN_ROWS, MAX_ROWS, MAX_VALUES = 200, 4000, 4_000_000
"""As many rows are made up as fill this many of the plan's slots."""
VALUE_TOLERANCE = 0.1
"""A value is spoilt if it moves by more than this share of its target's standard deviation."""


@dataclass(frozen=True)
class Check:
    """How the export's predictions for a table differ from the model's."""

    rows: int
    changed: Sequence[int]
    """The rows whose prediction changed: their lines in the file, or else counted from 1."""
    largest_change: float | None
    """For regression, in the targets' own units."""
    ran_with: str
    tolerances: Mapping[str, float]
    """For regression, how far each target's value may move, in its own units, and not count as changed."""


@dataclass(frozen=True, kw_only=True)
class Exported(Export):
    """What `Model.export` wrote, and what it learned of it."""

    paths: Sequence[Path]
    """The files."""
    check: Check | None
    """How its answers compare with the model's, if rows were given."""
    estimated_changed: float | None
    """For a lossy export, the share of the predictions that it is estimated to spoil."""


def choose_exporter(registry: Registry, path: Path, options: Mapping[str, Any]) -> Exporter:
    offered = registry.all(Exporter).values()
    suited = [exporter for exporter in offered if exporter.suffixes[0] == path.suffix.lower()]
    if not suited:
        raise OutputError(
            f"{path}: the name must end in one of {listing(sorted(each.suffixes[0] for each in offered))}"
        )
    if len(suited) > 1:
        raise OutputError(f"{path}: the exporters {listing(each.name for each in suited)} all write such files")
    return require_valid(suited[0], Document(dict(options), f"the {suited[0].name} exporter"))


def destinations(exporter: Exporter, path: Path) -> dict[str, Path]:
    """The files that the exporter will write, by suffix."""
    main, *others = exporter.suffixes
    return {main: path} | {suffix: path.with_suffix(suffix) for suffix in others}


def write_export(model: Model, path: Path, exporter: Exporter, check: Any, max_changed: float, force: bool) -> Exported:
    """No file is replaced until the check has run and every file has been drafted."""
    if not 0 <= max_changed <= 1:
        raise OutputError(f"max_changed must be a share from 0 to 1, not {max_changed}")
    paths = destinations(exporter, path)
    with blaming_plugins():
        for suffix, each in paths.items():
            protect(FileKind("an export of neurogrow's", partial(exporter.recognises, suffix)), each, force=force)
        made = exporter.export(model, path.stem)
        checked, measured = (None, None) if check is None else _check(model, exporter, check)
        estimated, remedy = _estimate_change(model, exporter) or (None, "")
    notes = list(made.notes)
    if estimated is not None:
        share = estimated if measured is None else measured  # real rows overrule the estimate
        if min(share, estimated) > max_changed:
            raise OutputError(f"{path}: {_refusal(model, share, max_changed, remedy, checked)}")
    if remedy and checked is None:
        notes.append(_estimate_note(model, estimated))
    if made.files.keys() != paths.keys():
        raise OutputError(f"the {exporter.name} exporter gave {listing(made.files)}, but declares {listing(paths)}")
    with ExitStack() as drafts:
        for suffix, content in made.files.items():
            file = drafts.enter_context(replacing(paths[suffix]))
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
    made = replace(made, notes=notes)
    return Exported(**vars(made), paths=list(paths.values()), check=checked, estimated_changed=estimated)


def _harm(model: Model, share: float) -> str:
    if model.encoding.task != "regression":
        return f"change {share:.1%} of the labels"
    return f"move {share:.1%} of the values by over {VALUE_TOLERANCE:g} standard deviations of the target"


def _estimate_note(model: Model, share: float | None) -> str:
    if share is None:
        return "The model does not know its columns' ranges, so only a check on a table can tell what rounding changes."
    return f"Rounding is estimated to {_harm(model, share)}."


def _refusal(model: Model, share: float, most: float, remedy: str, check: Check | None) -> str:
    evidence = "on the table" if check else "by an estimate, which --check TABLE would put to the test"
    return (
        f"rounding would {_harm(model, share)} ({evidence}). Use {remedy}, or accept more than {100 * most:g}% with "
        "--max-changed (`max_changed` in Python)"
    )


def _check(model: Model, exporter: Exporter, data: Any) -> tuple[Check, float]:
    """The check, and the share of the rows that are spoilt."""
    table = model.table_of(data)
    if not len(table):
        raise DataError(f"{table.source} has no rows to check")
    encoding = model.encoding
    expected = encoding.decide(model.outputs(table, Counter()))
    answers, ran_with = exporter.run(model, encoding.raw_rows(table))
    change = np.abs(answers - expected)
    regression = encoding.task == "regression"
    tolerances = {target.name: exporter.tolerance() * target.scale for target in encoding.targets if regression}
    allowed = list(tolerances.values()) if regression else 0
    changed = np.flatnonzero(~(change <= allowed).all(axis=1))  # written so that NaN counts as a change
    largest_change = float(change.max()) if regression else None
    check = Check(len(table), table.row_numbers(changed), largest_change, ran_with, tolerances)
    return check, float(_spoilt(encoding, answers, expected).mean())


def _estimate_change(model: Model, exporter: Exporter) -> tuple[float | None, str] | None:
    """The share of the predictions that the export spoils, and the remedy. None if it loses nothing.

    The share is None if the model does not know its columns' ranges, as a hand-written one does not.
    """
    encoding, plan = model.encoding, model.plan
    count = int(np.clip(MAX_VALUES // plan.n_slots, MIN_ROWS, MAX_ROWS))
    rows = _made_up_rows(encoding, count, np.random.default_rng(0))
    with np.errstate(all="ignore"):
        if (rounding := exporter.rounding(model, rows)) is None:
            return None
        if any(map(_is_undescribed, encoding.used)):
            return None, rounding.remedy
        fields, outputs = _run(plan, encoding.inputs_of(rows))
        rounded_fields, rounded = _run(rounding.plan, rounding.inputs, rounding.steps)
        if (saved := model.findings.field_spread) and (activation := _deciding_activation(model)):
            # Real columns may rise and fall together, and so leave the fields far less spread than made-up ones do.
            magnified = fields + max(_spread(fields) / saved, 1) * (rounded_fields - fields)
            rounded = activation.value(magnified)
        expected, answers = (encoding.decide(model.on_targets_scale(each)) for each in (outputs, rounded))
        return float(_spoilt(encoding, answers, expected).mean()), rounding.remedy


def _spoilt(encoding: Encoding, answers: Array, expected: Array) -> Mask:
    """The rows with another label, or with a value that is far off."""
    allowed = [VALUE_TOLERANCE * target.scale for target in encoding.targets] if encoding.task == "regression" else 0
    return np.asarray(~(np.abs(answers - expected) <= allowed).all(axis=1))


def field_spread(model: Model, inputs: Array) -> float | None:
    """What `_estimate_change` needs to know of the training rows."""
    if not _deciding_activation(model):
        return None
    with np.errstate(all="ignore"):
        spread = _spread(_run(model.plan, inputs)[0])
    return float(f"{spread:.2g}") if math.isfinite(spread) else None


def _deciding_activation(model: Model) -> Activation | None:
    """That of the outputs, if the label follows from their weighted sums alone."""
    network = model.network
    are_sums = all(network[name].is_sum for name in network.outputs)
    return network.output_activation if are_sums and model.encoding.task != "regression" else None


def _spread(fields: Array) -> float:
    return math.sqrt(fields.var(axis=0).mean())


def _run(plan: Plan, inputs: Array, steps: Array | None = None) -> tuple[Array, Array]:
    """The outputs' fields and values, when each slot's value is rounded to its step."""
    done = Pass(plan, inputs)
    for stage in plan.stages:
        done.run(stage)
        if steps is not None:
            own, step = done.values[:, stage.slots], steps[stage.slots]
            np.copyto(own, np.round(own / step) * step, where=step > 0)
    return done.fields[:, plan.outputs].astype(float), done.values[:, plan.outputs].astype(float)


def _is_undescribed(column: NumberColumn | CategoryColumn) -> bool:
    return isinstance(column, NumberColumn) and (column.offset, column.scale, column.limits) == (0, 1, None)


def _made_up_rows(encoding: Encoding, count: int, rng: Generator) -> Array:
    """As `Encoding.raw_rows` gives them. The columns are independent, and a text has half of its most words."""
    cells = [_made_up_cells(column, count, rng) for column in encoding.columns]
    for column in encoding.used:
        if isinstance(column, CategoryColumn) and column.words:
            words = rng.integers(len(column.words), size=(column.max_words, count))
            cells += list(np.where(rng.random(words.shape) < 0.5, words, -1))
    return np.column_stack(cells).astype(float)


def _made_up_cells(column: Column, count: int, rng: Generator) -> Array:
    if isinstance(column, CategoryColumn) and column.categories:
        return rng.integers(len(column.categories), size=count).astype(float)
    if not isinstance(column, NumberColumn):
        return np.full(count, np.nan)
    normal = rng.normal(size=count)
    if column.two_valued:
        return column.decode(np.sign(normal))
    low, high = column.range or column.limits or (-math.inf, math.inf)
    cells = (column.decode(normal) if column.log_scale else _skewed(column, normal, low, high)).clip(low, high)
    return cells.round() if column.integer else cells


def _skewed(column: NumberColumn, normal: Array, low: float, high: float) -> Array:
    """A log-normal with the column's median and mean, from the nearer end of its range; a normal if they agree."""
    mean, median = column.offset, column.offset if column.fill is None else column.fill
    side, room = (1, median - low) if mean > median else (-1, high - median)
    if not 0 < room < math.inf or (sigma := math.sqrt(2 * math.log1p(abs(mean - median) / room))) == 0:
        return median + column.scale * normal
    width = max(room, column.scale / math.sqrt(np.exp(sigma**2) * np.expm1(sigma**2)))
    return np.asarray(median + side * width * np.expm1(sigma * normal))
