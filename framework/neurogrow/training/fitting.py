"""The one fit. The command, the estimators, `neurogrow.fit` and `compare` all call `train`."""

import os
from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any

from neurogrow.components.base import blaming_plugins
from neurogrow.components.registry import Registry
from neurogrow.data.rows import Fold, Rows
from neurogrow.errors import SpecError
from neurogrow.model.loading import spec_of
from neurogrow.model.model import Model
from neurogrow.network.network import Network
from neurogrow.notes import Override, warn_of
from neurogrow.parallel import one_blas_thread
from neurogrow.spec.checking import CheckedSpec, check_spec
from neurogrow.spec.models import Spec
from neurogrow.spec.sources import open_document, open_spec_or_table, with_table
from neurogrow.tables.table import Table, as_table
from neurogrow.training.assembly import assemble
from neurogrow.training.assessment import add_explanations, assess
from neurogrow.training.calibration import calibrate
from neurogrow.training.growth import Fit, choose_size, refit
from neurogrow.training.refining import refine
from neurogrow.training.search import INTERRUPTED, Sizing, share
from neurogrow.training.second_scores import add_second_scores
from neurogrow.training.setup import Setup, set_up
from neurogrow.training.starting import check_start

GROWTH_SHARE = 0.5
"""The part of `max_seconds` that growth may take if refiners follow it."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a fit. `model` is the best so far."""

    def __init__(self, fit: Fit) -> None:
        self.fit, self.model = fit, fit.model


def prepare(checked: CheckedSpec, data: Table | Rows | None = None, validation: Any = None, jobs: int = 1) -> Setup:
    """All that comes before training, with every refusal that needs none. `validate` ends here."""
    with blaming_plugins():
        setup = set_up(checked, data, validation, jobs)  # reads, splits, and learns each fold's encoding
        check_start(setup)
    return setup


def train(setup: Setup, *, explain: bool = True, second_scores: bool = False) -> Fit:
    """A model that will only be scored is spared the work to `explain` it. `second_scores` take more training."""
    deadline = setup.deadline()
    growth_deadline = share(deadline, GROWTH_SHARE) if setup.recipe.refiners else deadline
    with blaming_plugins(), one_blas_thread():
        fit = choose_size(setup, growth_deadline)
        if fit.ending != INTERRUPTED:
            with fit.interruptible():
                refit(fit, growth_deadline)
                refine(fit, deadline)
        with fit.interruptible():
            calibrate(fit)
        fit.see_through(assemble)
        fit.see_through(assess)  # threshold, scores, intervals
        with fit.interruptible():
            if explain:
                add_explanations(fit)
            if second_scores:
                add_second_scores(fit)
            elif explain and fit.model.encoding.task == "regression":
                add_second_scores(fit, ["time"])  # its intervals need errors on later dates
    if fit.ending == INTERRUPTED:
        raise Interrupted(fit)
    return fit


def linear_baseline(fit: Fit) -> Model | None:
    """A linear model on the same encoded rows, scored on the same folds or table."""
    setup, registry = fit.setup, fit.setup.recipe.registry
    proposals = registry.defaults("baseline")
    if not proposals or not setup.rows.encoding.targets:
        return None
    spec = {**proposals[0], "seed": setup.recipe.seed, "threshold": setup.checked.spec.threshold}
    checked = check_spec(open_document(spec), registry)
    sizing = Sizing([trial.fold for trial in fit.trials] or [Fold(setup.rows, setup.rows)])
    recipe = checked.recipe(setup.rows.encoding.task)
    return train(Setup(checked, recipe, setup.rows, sizing, False, [], setup.jobs), explain=False).model


def fit(
    source: Any,
    settings: Mapping[str, Any] | None = None,
    *,
    table: Any = None,
    validation: Any = None,
    plugins: Iterable[object] = (),
    jobs: int = 1,
    second_scores: bool = False,
) -> Model:
    """Train what `source` describes: a DataFrame, a table's path, a spec (a path or a mapping), an example or data set.

    A `Network` is trained as the same spec would be, and a `Model` as its saved file; neither is changed.
    `settings` override the spec by dotted paths, as in `{"rule.epochs": 50}`. `table`, with its targets, takes the
    place of the spec's own data. `validation` is a separate table that chooses the size. `second_scores` adds
    the scores on the latest rows and on unseen ids. Notes that change what was learned are given as warnings.
    """
    checked, given = open_source(source, settings, Registry(plugins), table)
    fitted = train(prepare(checked, given, validation, jobs), second_scores=second_scores)
    warn_of(fitted.notes, Override.as_setting)
    return fitted.model


def open_source(
    source: Any, settings: Mapping[str, Any] | None, registry: Registry, table: Any = None
) -> tuple[CheckedSpec, Table | None]:
    """The spec that a source stands for, and its table if that is in memory. `table` replaces the source's own."""
    if isinstance(source, Model | Network):
        source = spec_of(source, registry)
    is_spec = isinstance(source, Mapping) and not _holds_columns(source)
    described = is_spec or isinstance(source, str | os.PathLike)
    if not described and (table is not None or source is None or isinstance(source, Number)):
        expected = "a spec, a Network or a Model" + (
            ", since `table` is given" if table is not None else ", or a table"
        )
        raise SpecError(f"the source must be {expected}; got {type(source).__name__}")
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
