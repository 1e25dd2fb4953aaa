"""Setting a comparison up, and gathering its results."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.model_selection import KFold, StratifiedKFold

from neurogrow.arrays import Index
from neurogrow.comparison.baselines import baseline_names
from neurogrow.comparison.contest import Contest, PluginFile, Trial
from neurogrow.comparison.results import Comparison, ranked, summarise
from neurogrow.comparison.workers import run_locally, run_on_cluster
from neurogrow.components.base import TaskKind
from neurogrow.components.registry import Registry
from neurogrow.components.strategy import Strategy
from neurogrow.data.encoding import Encoding
from neurogrow.data.options import TableOptions
from neurogrow.data.preparation import choose_targets, coverage, learn_encoding, make_task
from neurogrow.data.table import as_table
from neurogrow.data.task import Task, distinct_rows
from neurogrow.errors import DataError, SpecError
from neurogrow.spec.checking import check_spec
from neurogrow.spec.sources import open_document
from neurogrow.training.tables import load_data

Entrant = str | Strategy | Mapping[str, Any]


class ComparisonInterrupted(KeyboardInterrupt):
    """Ctrl-C during a comparison. `comparison` has the entrants that had finished."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison


def compare(
    source: Any,
    strategies: Sequence[Entrant] | Mapping[str, Entrant] | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    folds: int = 5,
    baselines: bool = True,
    plugins: Iterable[object] = (),
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Comparison:
    """Cross-validate strategies (by default all that suit the task) and baselines on the same folds.

    `source` is a DataFrame or what `fit` takes; of a spec, the data, stop and seed are used. A strategy
    is a name, an object, or a piece of a spec such as `{"strategy": "tower", "rule": "thermal"}`; a
    mapping of them gives each its name. `scheduler` is a Dask address. `progress` is told how many
    fits are done, and of how many.
    """
    plugins = list(plugins)
    given = strategies.values() if isinstance(strategies, Mapping) else strategies or ()
    plugins += [type(entrant) for entrant in given if isinstance(entrant, Strategy)]
    registry = Registry(plugins)
    described = isinstance(source, str | os.PathLike) or (isinstance(source, Mapping) and "data" in source)
    document = open_document(source if described else {}, tables=True).with_settings(settings or {})
    checked = check_spec(document, registry)
    table, options = load_data(checked, None if described else as_table(source))
    rows = choose_targets(table, options)
    if rows.kind == "clustering":
        raise DataError("a clustering has no targets, so there is no score to compare")
    encoding = learn_encoding(rows, options)

    # What the whole table settled holds for every fold.
    data = options.model_dump(include=set(TableOptions.model_fields), exclude_none=True)
    data |= {"task": rows.kind, "target": rows.targets, "keep": [column.name for column in encoding.used]}
    data["ignore"] = [column.name for column in encoding.columns if not column.features]
    data["categorical"] = [column.name for column in encoding.used if column.kind == "category"]
    spec = {"data": data, "stop": checked.spec.stop.model_dump(exclude_none=True), "seed": checked.spec.seed}
    entrants: dict[str, Mapping[str, Any] | None] = dict(_entrants(strategies, registry, rows.kind))
    entrants |= dict.fromkeys(baseline_names(rows.kind) if baselines else ())
    fold_of_row = _deal(make_task(rows, encoding), encoding, folds, checked.spec.seed)
    contest = Contest(rows.table, fold_of_row, spec, entrants, [_portable(plugin) for plugin in plugins])

    work = [(name, fold) for name in entrants for fold in range(folds)]
    trials: dict[str, list[Trial]] = {name: [] for name in entrants}

    def so_far() -> Comparison:
        finished = [
            summarise(n, done, rows.kind, entrants[n] is None) for n, done in trials.items() if len(done) == folds
        ]
        return Comparison(rows.kind, len(rows.table), folds, ranked(finished), rows.notes)

    running: Any = run_on_cluster(contest, work, scheduler) if scheduler else run_locally(contest, work, jobs or 1)
    try:
        with closing(running):
            for done, trial in enumerate(running, 1):
                trials[trial.name].append(trial)
                if progress:
                    progress(done, len(work))
    except KeyboardInterrupt:
        raise ComparisonInterrupted(so_far()) from None
    return so_far()


def _entrants(
    strategies: Sequence[Entrant] | Mapping[str, Entrant] | None, registry: Registry, kind: TaskKind
) -> dict[str, Mapping[str, Any]]:
    if not strategies:
        strategies = [name for name, strategy in registry.all(Strategy).items() if kind in strategy.tasks]
    named = strategies.items() if isinstance(strategies, Mapping) else [(None, entrant) for entrant in strategies]
    entrants: dict[str, Mapping[str, Any]] = {}
    for label, entrant in named:
        entry = entrant.as_spec() if isinstance(entrant, Strategy) else entrant
        keys = {"strategy": entry} if isinstance(entry, str) or "name" in entry else entry
        recipe = check_spec(open_document(keys), registry).recipe(kind)  # a misspelt name is refused at once
        name = label or recipe.strategy.name + (f" with {recipe.rule.name}" if "rule" in keys else "")
        if entrants.setdefault(name, keys) != keys or name in baseline_names(kind):
            raise SpecError(f"two entrants would be called {name!r}; pass a mapping that names each")
    return entrants


def _deal(task: Task, encoding: Encoding, folds: int, seed: int) -> Index:
    """Each row's fold. Rows with equal inputs stay together, unless new rows would repeat them too."""
    first = group = np.arange(len(task))
    if not coverage(task.merged(), encoding)[1]:
        canonical, number = distinct_rows(task.inputs)
        first, group = np.unique(canonical[number], return_inverse=True)
    if not 2 <= folds <= len(first):
        raise DataError(f"the number of folds must be from 2 to the {len(first):,} distinct rows, not {folds}")
    classes = task.classes[first] if task.has_labels else np.arange(len(first))
    sizes = np.bincount(classes)
    strata = np.where(sizes[classes] >= folds, classes, np.argmax(sizes))  # rare classes go with the commonest
    splitter = (StratifiedKFold if sizes.max() >= folds else KFold)(folds, shuffle=True, random_state=seed % 2**32)
    fold = np.empty(len(first), dtype=np.intp)
    for part, (_, held_out) in enumerate(splitter.split(first, strata)):
        fold[held_out] = part
    return fold[group]


def _portable(plugin: object) -> object:
    if isinstance(plugin, str | os.PathLike):
        return PluginFile(Path(plugin).name, Path(plugin).read_bytes())
    return plugin
