"""The one fit. The command, the estimators, `neurogrow.fit` and `compare` all call `train`."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from neurogrow.components.base import blaming_plugins
from neurogrow.components.registry import Registry
from neurogrow.model.model import Model
from neurogrow.notes import Note, Override, warn_of
from neurogrow.parallel import one_blas_thread
from neurogrow.spec.checking import CheckedSpec, check_spec
from neurogrow.spec.models import Spec
from neurogrow.spec.sources import open_spec_or_table, with_table
from neurogrow.tables.table import Table, as_table
from neurogrow.training.assessment import assess
from neurogrow.training.byte_budget import byte_notes
from neurogrow.training.growth import Growth, Trained, check_start, choose_size, refit
from neurogrow.training.history import assemble
from neurogrow.training.refining import refine
from neurogrow.training.setup import Setup, set_up
from neurogrow.training.threshold import check_threshold


@dataclass(frozen=True)
class Fit:
    model: Model
    notes: Sequence[Note]
    """All that the user should be told, from `setup.notes` on."""
    setup: Setup
    validated: Sequence[Trained]
    """Each fold's network at the chosen size, with the rows that it never saw; empty if none were held out."""
    search: Growth
    """The steps among which the size was chosen."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a fit. `model` is the best so far."""

    def __init__(self, fit: Fit) -> None:
        self.fit, self.model = fit, fit.model


def prepare(checked: CheckedSpec, table: Table | None = None, validation: Any = None, jobs: int = 1) -> Setup:
    """All that comes before training, with every refusal that needs none. `validate` ends here."""
    with blaming_plugins():
        setup = set_up(checked, table, validation, jobs)  # reads, splits, and learns each fold's encoding
        check_start(setup)
    check_threshold(setup)
    return setup


def train(
    checked: CheckedSpec,
    table: Table | None = None,
    *,
    validation: Any = None,
    jobs: int = 1,
    explain: bool = True,
    on_ready: Callable[[Setup], object] = lambda setup: None,
) -> Fit:
    """Train what the spec describes, on `table` if it is given. `on_ready` is called before any training.

    A model that will only be scored is spared the work to `explain` it.
    """
    setup = prepare(checked, table, validation, jobs)
    on_ready(setup)
    with blaming_plugins(), one_blas_thread():
        search = choose_size(setup)
        grown = refit(setup, search)
        refined = refine(setup, search, grown)
        model, notes = assemble(setup, search, grown, refined)
        notes = [*notes, *byte_notes(setup, model)]
        try:
            model = assess(model, setup, refined.validated, explain)  # threshold, scores, intervals, importance
        except KeyboardInterrupt:
            refined = replace(refined, interrupted=True)
    result = Fit(model, notes, setup, refined.validated, search)
    if grown.ending.reason == "interrupted" or refined.interrupted:
        raise Interrupted(result)
    return result


def fit(
    source: Any,
    settings: Mapping[str, Any] | None = None,
    *,
    table: Any = None,
    validation: Any = None,
    plugins: Iterable[object] = (),
    jobs: int = 1,
) -> Model:
    """Train what `source` describes: a DataFrame, a table's path, a spec (a path or a mapping), an example or data set.

    `settings` override the spec by dotted paths, as in `{"rule.epochs": 50}`. `table`, with its targets, takes the
    place of the spec's own data. `validation` is a separate table that chooses the size. Notes that change what
    was learned are given as warnings.
    """
    checked, given = open_source(source, settings, Registry(plugins), table)
    result = train(checked, given, validation=validation, jobs=jobs)
    warn_of(result.notes, Override.as_setting)
    return result.model


def open_source(
    source: Any, settings: Mapping[str, Any] | None, registry: Registry, table: Any = None
) -> tuple[CheckedSpec, Table | None]:
    """The spec that a source stands for, and its table if that is in memory. `table` replaces the source's own."""
    is_spec = isinstance(source, Mapping) and not _holds_columns(source)
    described = is_spec or isinstance(source, str | os.PathLike)
    document = open_spec_or_table(source if described else {}, registry)
    if isinstance(table, str | os.PathLike):
        document, given = with_table(document, os.fspath(table), registry), None
    elif table is None:
        given = None if described else as_table(source)
    else:
        given = as_table(table)
    return check_spec(document.with_settings(settings or {}), registry), given


def _holds_columns(source: Mapping[str, Any]) -> bool:
    """A spec's sections are mappings and single values; a table's columns are all sequences."""
    sequences = all(hasattr(cells, "__len__") and not isinstance(cells, str | Mapping) for cells in source.values())
    return sequences and not source.keys() <= Spec.model_fields.keys()
