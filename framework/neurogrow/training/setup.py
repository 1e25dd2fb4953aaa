"""All that is settled before training starts: the rows, the recipe, and how the size is chosen."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.random import Generator

from neurogrow.components.base import blaming_plugins
from neurogrow.components.strategy import Strategy
from neurogrow.data.preparation import choose_targets, learn_rows, rows_for
from neurogrow.data.rows import Fold, Rows
from neurogrow.data.task import Task
from neurogrow.encoding.encoding import Encoding
from neurogrow.errors import TrainingError
from neurogrow.gradient.rule import SmoothRule
from neurogrow.model.loading import plain_encoding
from neurogrow.model.model import Model
from neurogrow.network.network import Network
from neurogrow.notes import Note, Override
from neurogrow.parallel import cores
from neurogrow.spec.checking import CheckedSpec
from neurogrow.spec.networks import add_layers
from neurogrow.spec.recipe import Recipe
from neurogrow.tables.options import TableOptions
from neurogrow.tables.table import Table, as_table
from neurogrow.training.by_hand import is_by_hand, task_by_hand
from neurogrow.training.tables import load_data

BUNDLE = "x"
"""The name of the input through which a table's encoded columns enter."""
MAX_DOUBLES = 4_000_000
"""A table with more inputs than this is held in single precision, if its rule computes in that anyway."""

Stage: TypeAlias = Literal["split", "search", "final", "refine"]


class Sizing(Enum):
    """What chooses among the steps of growth."""

    EXACT = auto()
    """The fewest wrong training rows."""
    FOLDS = auto()
    TABLE = auto()
    """A separate validation table."""
    FORMULA = auto()
    """A criterion's score on the training rows."""
    NONE = auto()
    """Nothing: the last step is the result."""

    @property
    def holds_out(self) -> bool:
        return self in (Sizing.FOLDS, Sizing.TABLE)


@dataclass(frozen=True)
class Setup:
    checked: CheckedSpec
    recipe: Recipe
    rows: Rows
    sizing: Sizing
    folds: Sequence[Fold]
    """What the size is searched on. Unless rows are held out in folds, it is one that trains on all rows."""
    notes: Sequence[Note]
    jobs: int
    began: float

    @property
    def exact(self) -> bool:
        return self.sizing is Sizing.EXACT

    @property
    def seen(self) -> bool:
        """Whether the starting network was trained on the only rows that there are to judge it."""
        return self.checked.spec.encoding is not None and self.sizing is not Sizing.TABLE

    def task(self, rows: Rows) -> Task:
        task = task_by_hand(self.checked, rows) if is_by_hand(self.checked, self.recipe) else rows.task()
        return replace(task, exact=self.exact, seen=self.seen, jobs=self.jobs)

    def tasks(self, fold: Fold) -> tuple[Task, Task]:
        """A fold's training and held-out rows, encoded."""
        training = self.task(fold.training)
        return training, training if fold.held_out is fold.training else self.task(fold.held_out)

    def under(self, strategy: Strategy) -> "Setup":
        return replace(self, recipe=replace(self.recipe, strategy=strategy))

    def within(self, parameters: int) -> "Setup":
        """The same with another budget of parameters."""
        stop = self.recipe.stop.model_copy(update={"max_parameters": parameters})
        return replace(self, recipe=replace(self.recipe, stop=stop))

    def generator(self, stage: Stage) -> Generator:
        return generator(self.recipe.seed, stage)

    def deadline(self, share: float) -> float | None:
        """When this share of `max_seconds` will have passed."""
        seconds = self.recipe.stop.max_seconds
        return None if seconds is None else self.began + share * seconds


def set_up(checked: CheckedSpec, table: Table | None = None, validation: Any = None, jobs: int = 1) -> Setup:
    """`validation` is a table in any form that a model takes."""
    recipe, rows = _read_rows(checked, table, jobs := cores(jobs))
    is_large = len(rows) * len(rows.encoding.features) > MAX_DOUBLES
    rows = replace(rows, single=is_large and isinstance(recipe.rule, SmoothRule) and not recipe.stop.exact)
    sizing, notes = _sizing(checked, recipe, rows, validation is not None)
    folds = [Fold(rows, rows)]
    if sizing is Sizing.TABLE:
        folds = [Fold(rows, _validation_rows(checked, rows, validation))]
        notes += [
            replace(note, text=f"In the validation table: {note.text}") for note in folds[0].held_out.source.notes
        ]
    elif sizing is Sizing.FOLDS:
        held_out = recipe.criterion.split(rows, generator(recipe.seed, "split"))
        sizing, folds = (Sizing.FOLDS, held_out) if held_out else (Sizing.FORMULA, folds)
    return Setup(checked, recipe, rows, sizing, folds, [*rows.source.notes, *notes], jobs, time.monotonic())


def generator(seed: int, stage: Stage) -> Generator:
    """Each stage has its own stream, so that what one draws does not change the others."""
    return np.random.default_rng([seed, get_args(Stage).index(stage)])


def starting_network(checked: CheckedSpec, encoding: Encoding) -> Network:
    """A new copy of what the spec declares, if anything, on the inputs that the encoding gives."""
    if checked.network is not None:
        return checked.network.copy()
    network = Network({BUNDLE: len(encoding.features)}, checked.registry)
    add_layers(network, checked.layers or ())
    return network


def untrained_model(checked: CheckedSpec) -> Model:
    """The declared network, completed for its data but not trained, so that it can be drawn."""
    if checked.network is not None:
        return Model(checked.network, plain_encoding(checked.network))
    recipe, rows = _read_rows(checked, None)
    network = starting_network(checked, rows.encoding)
    with blaming_plugins():
        recipe.strategy.outline(network, rows.task(), recipe.rule)
    return Model(network, rows.encoding)


def _read_rows(checked: CheckedSpec, given: Table | None, jobs: int = 1) -> tuple[Recipe, Rows]:
    table, options = load_data(checked, given)
    declared = checked.network
    if (saved := checked.spec.encoding) is not None:
        return checked.recipe(saved.task), rows_for(saved, table, options)
    targets, kind = choose_targets(table, options)
    recipe = checked.recipe(kind)
    if declared is not None and declared.width(*declared.inputs) != len(declared.inputs):
        raise checked.document.error([(("network", "inputs"), "to be trained, declared inputs need a width of 1")])
    inputs = None if declared is None else declared.inputs
    rows = learn_rows(
        table,
        options,
        targets,
        kind,
        declared=inputs,
        compress_tails=recipe.strategy.compresses_tails(kind),
        exact=bool(recipe.stop.exact),
        registry=checked.registry,
        jobs=jobs,
    )
    if declared is not None and targets and len(declared.outputs) != rows.encoding.n_outputs:
        cause = f"the data needs {rows.encoding.n_outputs}, but the network has {len(declared.outputs)}"
        raise checked.document.error([(("network", "outputs"), cause)])
    return recipe, rows


def _sizing(checked: CheckedSpec, recipe: Recipe, rows: Rows, validated: bool) -> tuple[Sizing, list[Note]]:
    """FOLDS stands for the criterion's own way, until it is known whether that holds rows out."""
    stop = recipe.stop
    if validated and not rows.encoding.targets:
        raise TrainingError("a clustering has no targets, so it takes no validation table")
    if validated and stop.exact:
        raise TrainingError("`exact` grows until no row is wrong, so it takes no validation table")
    if validated:
        return Sizing.TABLE, []
    if stop.exact:
        return Sizing.EXACT, []

    holds_out = recipe.strategy.stopping().holds_out
    usual_criteria = [{"name": name} for name in recipe.registry.defaults("criterion")[:1]]
    left_to_us = stop.exact is None and recipe.criterion.as_spec(defaults=False) in usual_criteria
    if holds_out and left_to_us and rows.truth_table:
        text = "The data is a complete truth table, so it was fitted exactly"
        return Sizing.EXACT, [Note("method", text, override=Override("stop.exact", False))]

    told_to_hold_out = rows.source.groups is not None or rows.source.times is not None
    told_to_hold_out |= checked.spec.threshold == "auto"
    if not rows.encoding.targets or not (holds_out or stop.criterion or told_to_hold_out):
        return Sizing.NONE, []
    if checked.spec.encoding is None:
        return Sizing.FOLDS, []
    if stop.max_neurons or stop.max_parameters or stop.max_bytes or not (holds_out or stop.criterion):
        return Sizing.NONE, []
    raise TrainingError(
        "a saved model has seen its training rows, so holding some out cannot choose its size; give a size "
        "(--max-neurons or --max-parameters), --exact, or a separate --validation table"
    )


def _validation_rows(checked: CheckedSpec, rows: Rows, given: Any) -> Rows:
    """It is read as the training table was, and weighed by the same column if it has that."""
    data = checked.spec.data or TableOptions()
    if isinstance(given, str | os.PathLike):
        from neurogrow.tables.reading import read_table

        given = read_table(given, data, like=rows.encoding, datasets=checked.datasets)
    table = as_table(given, "the validation table")
    weight = data.weight and rows.source.find(data.weight)
    options = TableOptions(weight=weight if weight in table.columns else None, class_weight=data.class_weight)
    validation = rows_for(rows.encoding, table, options)
    validation.in_order()  # so that a fault in it costs no training
    return validation
