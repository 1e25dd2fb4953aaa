"""All that is settled before training starts: the rows, the recipe, and how the size is chosen."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.random import Generator

from neurogrow import limits
from neurogrow.arrays import Index
from neurogrow.components.base import blaming_plugins
from neurogrow.components.exporter import Exporter
from neurogrow.data.distinct import distinct_rows
from neurogrow.data.preparation import choose_targets, learn_rows, rows_for
from neurogrow.data.rows import Fold, Rows
from neurogrow.data.task import Task
from neurogrow.encoding.encoding import Encoding
from neurogrow.errors import TrainingError
from neurogrow.gradient.rule import SmoothRule
from neurogrow.model.loading import plain_encoding
from neurogrow.model.model import Model
from neurogrow.network.budget import Budget
from neurogrow.network.network import Network
from neurogrow.network.neuron import Snapshot
from neurogrow.notes import Note, Override
from neurogrow.parallel import cores
from neurogrow.spec.checking import CheckedSpec
from neurogrow.spec.networks import add_layers
from neurogrow.spec.recipe import Recipe
from neurogrow.tables.options import TableOptions
from neurogrow.tables.table import Table, as_table
from neurogrow.training.loading import load_data
from neurogrow.training.resuming import checksum, extended_encoding, extended_network
from neurogrow.training.search import Sizing

BUNDLE = "x"
"""The name of the input through which a table's encoded columns enter."""
MAX_DOUBLES = 4_000_000
"""A table with more inputs than this is held in single precision, if its rule computes in that anyway."""

Stream: TypeAlias = Literal["split", "search", "final", "refine"]


@dataclass(frozen=True)
class Setup:
    checked: CheckedSpec
    recipe: Recipe
    rows: Rows
    sizing: Sizing
    exact: bool
    notes: Sequence[Note]
    jobs: int

    @property
    def by_hand(self) -> bool:
        """Whether the spec names every neuron, is no saved model, and grows nothing. It then trains as on paper."""
        is_written = self.checked.network is not None and not self.resumed
        return is_written and not self.recipe.strategy.grows

    @property
    def resumed(self) -> bool:
        """Whether it goes on from a saved model."""
        return self.checked.spec.encoding is not None

    @property
    def seen(self) -> bool:
        """Whether the starting network was trained on the only rows that there are to judge it."""
        return self.resumed and not self.sizing.holds_out

    @property
    def searches_on_folds(self) -> bool:
        """Whether the size is chosen by networks that train on only some of the rows."""
        return self.sizing.folds[0].training is not self.rows

    def task(self, rows: Rows) -> Task:
        task = _as_on_paper(self.checked, rows) if self.by_hand else rows.task
        return replace(task, exact=self.exact, seen=self.seen, resumed=self.resumed, jobs=self.jobs)

    def row_numbers(self, task: Task) -> Index:
        """For each of the task's rows, its number in the table, from 1. Merged copies have the first one's."""
        if task.by_hand:
            return np.arange(len(task)) + 1
        table = self.rows.in_order()
        both = np.vstack([np.hstack([each.inputs, each.targets]) for each in (table, task)]).astype(np.float32)
        number = distinct_rows(both.astype(float))[1]
        return np.unique(number, return_index=True)[1][number[len(table) :]] + 1

    def budget(self, encoding: Encoding) -> Budget:
        """The user's limits on the size of a network with this encoding."""
        stop, bytes_of = self.recipe.stop, partial(self.bytes_of, encoding)
        neurons, parameters = stop.max_neurons or limits.NEURONS, stop.max_parameters or limits.PARAMETERS
        return Budget(neurons, parameters, max_bytes=stop.max_bytes, bytes_of=bytes_of)

    def bytes_of(self, encoding: Encoding, snapshot: Snapshot) -> int:
        """What counts towards `max_bytes`."""
        registry = self.recipe.registry
        options = dict(registry.defaults("max_bytes")[0])
        exporter = registry.all(Exporter)[options.pop("name")](**options)
        size = exporter.weight_bytes(Model(Network.from_snapshot(snapshot, registry), encoding))
        if size is None:
            raise TrainingError(f"the {exporter.name} exporter counts no bytes, so it cannot serve max_bytes")
        return size

    def deadline(self) -> float | None:
        """The reading of `time.monotonic()` at which `max_seconds` from now are up."""
        seconds = self.recipe.stop.max_seconds
        return None if seconds is None else time.monotonic() + seconds

    def generator(self, stream: Stream) -> Generator:
        return generator(self.recipe.seed, stream)


def set_up(checked: CheckedSpec, data: Table | Rows | None = None, validation: Any = None, jobs: int = 1) -> Setup:
    """`data` takes the place of the spec's own. `validation` is a table in any form that a model takes."""
    jobs = cores(jobs)
    recipe, rows = (checked.recipe(data.encoding.task), data) if isinstance(data, Rows) else _read(checked, data, jobs)
    if checked.spec.encoding and checked.network:
        checked = replace(checked, network=extended_network(checked.network, checked.spec.encoding, rows.encoding))
    is_large = len(rows) * len(rows.encoding.features) > MAX_DOUBLES
    if is_large and isinstance(recipe.rule, SmoothRule) and not recipe.stop.exact:
        rows = replace(rows, single=True)
    if recipe.strategy.finishes:  # a fold's network goes on to all rows, so the folds keep the table's encoding
        rows = replace(rows, learner=None)
    notes, exact = list(rows.table.notes), bool(recipe.stop.exact)
    if validation is not None:
        fold = Fold(rows, _validation_rows(checked, rows, validation))
        notes += [replace(note, text=f"In the validation table: {note.text}") for note in fold.held_out.table.notes]
        sizing = _by_criterion(recipe, [fold])
    elif exact or (_is_left_to_us(recipe) and rows.truth_table):
        if not exact:
            text = f"The data is a complete truth table, so it was fitted exactly, by {recipe.strategy.name}"
            notes.append(Note("method", text, override=Override("stop.exact", False)))
        sizing, exact = Sizing([Fold(rows, rows)], lambda network, task: task.error(network)), True
    elif _needs_criterion(checked, recipe, rows):
        folds = recipe.criterion.split(rows, generator(recipe.seed, "split"))
        sizing = _by_criterion(recipe, folds or [Fold(rows, rows)])
        if folds and checked.spec.encoding:
            notes.append(Note("method", "The held-out scores take these rows to be new to the saved model"))
    else:
        sizing = Sizing([Fold(rows, rows)])
    return Setup(checked, recipe, rows, sizing, exact, notes, jobs)


def generator(seed: int, stream: Stream) -> Generator:
    """Each stage has its own stream, so that what one draws does not change the others."""
    return np.random.default_rng([seed, get_args(Stream).index(stream)])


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
    recipe, rows = _read(checked, None)
    network = starting_network(checked, rows.encoding)
    with blaming_plugins():
        recipe.strategy.outline(network, rows.task, recipe.rule)
    return Model(network, rows.encoding)


def _read(checked: CheckedSpec, given: Table | None, jobs: int = 1) -> tuple[Recipe, Rows]:
    table, options = load_data(checked, given)
    declared = checked.network
    if (saved := checked.spec.encoding) is not None:
        recipe, rows = checked.recipe(saved.task), rows_for(saved, table, options)
        extended = extended_encoding(saved, rows.table, checked.registry, recipe.strategy.embeds)
        return recipe, replace(rows, encoding=extended)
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
        embedded=recipe.strategy.embeds and checked.declared is None,
        exact=bool(recipe.stop.exact),
        registry=checked.registry,
        jobs=jobs,
    )
    if declared is not None and targets and len(declared.outputs) != rows.encoding.n_outputs:
        cause = f"the data needs {rows.encoding.n_outputs}, but the network has {len(declared.outputs)}"
        raise checked.document.error([(("network", "outputs"), cause)])
    return recipe, rows


def _is_left_to_us(recipe: Recipe) -> bool:
    """Whether the user has said nothing of how the size is to be chosen."""
    usual_criteria = [{"name": name} for name in recipe.registry.defaults("criterion")[:1]]
    is_usual = recipe.criterion.as_spec(defaults=False) in usual_criteria
    return recipe.stop.exact is None and is_usual and recipe.strategy.stopping().holds_out


def _by_criterion(recipe: Recipe, folds: Sequence[Fold]) -> Sizing:
    patience = recipe.stop.patience or recipe.strategy.patience
    return Sizing(folds, recipe.criterion.score, recipe.strategy.stopping().min_gain, patience)


def _needs_criterion(checked: CheckedSpec, recipe: Recipe, rows: Rows) -> bool:
    stop, table = recipe.stop, rows.table
    chooses_size = recipe.strategy.stopping().holds_out or stop.criterion is not None
    wants_held_out = table.groups is not None or table.times is not None or checked.spec.threshold == "auto"
    if not rows.encoding.targets or not (chooses_size or wants_held_out):
        return False
    if not _has_seen(checked, rows):
        return True
    if stop.max_neurons or stop.max_parameters or stop.max_bytes or not chooses_size:
        return False
    raise TrainingError(
        "the saved model was trained on these rows, so holding some out cannot choose its size; give a size "
        "(--max-neurons or --max-parameters), --exact, or a separate --validation table"
    )


def _has_seen(checked: CheckedSpec, rows: Rows) -> bool:
    """Whether these are the rows that a saved model was trained on. Older formats give only their number."""
    if checked.spec.encoding is None:
        return False
    if (history := checked.spec.history) is None:
        return True
    return history.rows == len(rows) and history.checksum in (None, checksum(rows))


def _validation_rows(checked: CheckedSpec, rows: Rows, given: Any) -> Rows:
    """It is read as the training table was, and weighed by the same column if it has that."""
    if not rows.encoding.targets:
        raise TrainingError("a clustering has no targets, so it takes no validation table")
    if checked.spec.stop.exact:
        raise TrainingError("`exact` grows until no row is wrong, so it takes no validation table")
    data = checked.spec.data or TableOptions()
    if isinstance(given, str | os.PathLike):
        from neurogrow.tables.reading import read_table

        given = read_table(given, data, like=rows.encoding, datasets=checked.datasets)
    table = as_table(given, "the validation table")
    weight = data.weight and rows.table.find(data.weight)
    options = TableOptions(weight=weight if weight in table.columns else None, class_weight=data.class_weight)
    validation = rows_for(rows.encoding, table, options)
    _ = validation.task  # so that a fault in it costs no training
    return validation


def _as_on_paper(checked: CheckedSpec, rows: Rows) -> Task:
    """The rows in the order given, and the neurons whose weights were given."""
    assert checked.network is not None
    written = frozenset(name for name, neuron in checked.network.neurons.items() if not neuron.blank)
    task = rows.in_order()
    weights = task.balanced_weights() if rows.balanced else task.weights
    return replace(task, weights=weights / weights.mean(), written=written)
