"""Writing a model in another form, and checking what that does to its predictions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from neurogrow.components.base import blaming_plugins
from neurogrow.components.exporter import Export, Exporter
from neurogrow.components.registry import Registry
from neurogrow.errors import DataError, OutputError, listing
from neurogrow.files import FileKind, protect, replacing
from neurogrow.model.rounding import VALUE_TOLERANCE, estimate_change, spoilt
from neurogrow.spec.document import Document
from neurogrow.spec.problems import require_valid

if TYPE_CHECKING:
    from neurogrow.model.model import Model

MAX_CHANGED = 0.02
"""By default, an export that would spoil a larger share of the predictions is refused."""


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
        estimated, remedy = estimate_change(model, exporter) or (None, "")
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
    return check, float(spoilt(encoding, answers, expected).mean())
