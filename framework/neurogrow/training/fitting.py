"""From a checked spec and its table to a trained model."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neurogrow.components.base import blaming_plugins
from neurogrow.components.registry import Registry
from neurogrow.data.encoding import Encoding
from neurogrow.data.preparation import (
    Labelled,
    choose_targets,
    coverage,
    keep_labelled,
    learn_encoding,
    make_task,
)
from neurogrow.data.table import Table, as_table
from neurogrow.errors import TrainingError
from neurogrow.model.loading import plain_encoding
from neurogrow.model.model import Model
from neurogrow.network.budget import BudgetReached
from neurogrow.network.network import Network
from neurogrow.spec.checking import CheckedSpec, check_spec
from neurogrow.spec.networks import add_layers
from neurogrow.spec.recipe import Recipe
from neurogrow.spec.sources import Source, open_document
from neurogrow.training.history import record
from neurogrow.training.refining import grow_and_refine
from neurogrow.training.tables import load_data

BUNDLE = "x"
"""The name of the input through which a table's encoded columns enter."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during growth. `model` is the best so far."""

    def __init__(self, model: Model) -> None:
        self.model = model


@dataclass(frozen=True)
class Setup:
    """All that is settled before training starts."""

    recipe: Recipe
    rows: Labelled
    encoding: Encoding
    start: Network
    resumed: bool
    description: str | None


def fit(
    source: Source,
    settings: Mapping[str, Any] | None = None,
    *,
    table: Any = None,
    plugins: Iterable[object] = (),
    jobs: int = 1,
) -> Model:
    """Train what `source` describes: a table's path, a spec (a path or a mapping) or an example's name.

    `settings` override the spec by dotted paths, as in `{"rule.epochs": 50}`. `table`, such as a
    DataFrame with its targets, takes the place of the spec's own data.
    """
    checked = check_spec(open_document(source, tables=True).with_settings(settings or {}), Registry(plugins))
    return train(set_up(checked, None if table is None else as_table(table)), jobs=jobs)


def set_up(checked: CheckedSpec, table: Table | None = None, weights: ArrayLike | None = None) -> Setup:
    table, options = load_data(checked, table)
    encoding, declared = checked.spec.encoding, checked.network
    if encoding is not None:
        rows = keep_labelled(table, encoding.target_columns(table), encoding.task, weights)
    else:
        rows = choose_targets(table, options, weights)
    recipe = checked.recipe(rows.kind)
    if encoding is None:
        if declared is not None and declared.width(*declared.inputs) != len(declared.inputs):
            raise checked.document.error([(("network", "inputs"), "to be trained, declared inputs need a width of 1")])
        tails = recipe.strategy.compresses_tails(rows.kind)
        encoding = learn_encoding(
            rows, options, declared=None if declared is None else declared.inputs, compress_tails=tails
        )
    if declared is None:
        start = Network({BUNDLE: len(encoding.features)}, checked.registry)
        add_layers(start, checked.layers or ())
    else:
        start = declared
        if encoding.targets and len(start.outputs) != encoding.n_outputs:
            cause = f"the data needs {encoding.n_outputs}, but the network has {len(start.outputs)}"
            raise checked.document.error([(("network", "outputs"), cause)])
    return Setup(recipe, rows, encoding, start, checked.spec.encoding is not None, checked.spec.description)


def untrained_model(checked: CheckedSpec) -> Model:
    """The declared network, completed for its data but not trained, so that it can be drawn."""
    if checked.network is not None:
        return Model(checked.network, plain_encoding(checked.network))
    setup = set_up(checked)
    with blaming_plugins():
        setup.recipe.strategy.outline(setup.start, make_task(setup.rows, setup.encoding), setup.recipe.rule)
    return Model(setup.start, setup.encoding)


def train(setup: Setup, *, validation: Table | None = None, jobs: int = 1) -> Model:
    """Grow the network. `validation` is a separate table that chooses the size. Negative `jobs` means all cores."""
    recipe, encoding, notes = setup.recipe, setup.encoding, list(setup.rows.notes)
    rows = make_task(setup.rows, encoding)
    task = rows.merged()
    truth_table, saturated = coverage(task, encoding)
    stop, strategy = recipe.stop, recipe.strategy
    exact = bool(stop.exact)
    usual = [{"name": name} for name in recipe.registry.defaults("criterion")[:1]]
    unasked = stop.exact is None and validation is None and recipe.criterion.as_spec(defaults=False) in usual
    if truth_table and unasked and strategy.holds_out:
        exact = True
        notes.append("The data is a complete truth table, so it was fitted exactly (--no-exact overrides).")
    task = replace(task, exact=exact, saturated=saturated, jobs=jobs if jobs > 0 else os.cpu_count() or 1)
    judge, sized = None, stop.max_neurons or stop.max_parameters
    if validation is not None:
        if exact:
            raise TrainingError("`exact` grows until no row is wrong, so it takes no validation table")
        judge = make_task(keep_labelled(validation, encoding.target_columns(validation), encoding.task), encoding)
    elif setup.resumed and (strategy.holds_out or stop.criterion is not None) and not (exact or sized):
        raise TrainingError(
            "a saved model has seen its training rows, so holding some out cannot choose its size; give a size "
            "(--max-neurons or --max-parameters), --exact, or a separate --validation table"
        )
    task = replace(task, seen=setup.resumed and judge is None)

    try:
        with blaming_plugins():
            growth = grow_and_refine(setup.start, task, recipe, np.random.default_rng(recipe.seed), judge, notes)
            network = growth.as_network(recipe.registry)
            network.remove_unused()
            if not growth.refinements:
                notes += strategy.notes(network, task)
    except BudgetReached as reached:
        raise TrainingError(f"the network does not fit in {reached.limit}") from None
    history = record(growth, network, recipe, setup.rows.table, rows, exact, notes)
    model = Model(
        network,
        encoding,
        seed=recipe.seed,
        trained_with=recipe.as_spec(),
        history=history,
        description=setup.description,
    )
    if history.stop_reason == "interrupted":
        raise Interrupted(model)
    return model
