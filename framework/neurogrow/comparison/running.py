"""Running a comparison: read and split the tables, do the fits that are not on disk, and summarise."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from neurogrow.comparison.baselines import baseline_names
from neurogrow.comparison.cache import FitCache
from neurogrow.comparison.design import Design, Entrants, TableSource, design_of
from neurogrow.comparison.fits import CrossValidation, PluginFile, SplitTable
from neurogrow.comparison.results import Comparison, summarise
from neurogrow.comparison.workers import WorkersGoneError, run_locally, run_on_cluster
from neurogrow.data.demands import demands_of
from neurogrow.data.preparation import choose_targets, learn_rows
from neurogrow.data.splitting import splits_of
from neurogrow.errors import DataError, SpecError, TrainingError
from neurogrow.files import FilePath
from neurogrow.notes import Note, Override, warn_of
from neurogrow.parallel import cores
from neurogrow.training.loading import load_data
from neurogrow.training.setup import generator


class ComparisonInterrupted(KeyboardInterrupt):
    """Ctrl-C during a comparison. `comparison` has the entrants that had finished."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison


class ClusterLostError(TrainingError):
    """A cluster lost its last worker during a comparison. `comparison` has the entrants that had finished."""

    def __init__(self, message: str, comparison: Comparison) -> None:
        super().__init__(message)
        self.comparison = comparison


def compare(
    source: Any,
    strategies: Entrants | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    seeds: int | None = None,
    folds: int | None = None,
    baselines: bool | None = None,
    plugins: Iterable[object] = (),
    jobs: int = 1,
    scheduler: str | None = None,
    cache: str | os.PathLike[str] | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Comparison:
    """Cross-validate strategies (by default all that suit the task) and baselines on the same folds.

    `source` is what `fit` takes, a data set's name, a list or a mapping of those, or an experiment's spec; of any
    other spec, the data, stop and seed are used. A strategy is a name, an object, or a piece of a spec such as
    `{"strategy": "tower", "rule": "thermal"}`; a mapping of them gives each its name. `settings` and `sweep` go, by
    dotted paths, to the entrants that have them. Unless the spec says otherwise there are one seed, five folds and
    baselines. `scheduler` is a Dask address. `cache` is a folder in which finished fits are kept. `progress` is told
    how many fits are done, and of how many.
    """
    sizes = {"seeds": seeds, "folds": folds, "baselines": baselines}
    design = design_of(source, strategies, settings or {}, sweep or {}, plugins, **sizes)
    return run(design, jobs, scheduler, cache, progress)


def run(
    design: Design,
    jobs: int,
    scheduler: str | None,
    folder: FilePath | None,
    progress: Callable[[int, int], object] | None,
) -> Comparison:
    work = _prepare(design)
    notes = [
        replace(note, text=f"{name}: {note.text}") if len(work.tables) > 1 else note
        for name, table in work.tables.items()
        for note in table.rows.table.notes
    ]
    warn_of(notes, Override.as_setting)
    cache = None if folder is None else FitCache(folder, work, design.registry, remote=scheduler is not None)
    every = work.jobs
    outcomes = {job: outcome for job in every if cache and (outcome := cache.load(job))}
    if outcomes:
        notes.append(Note("method", f"{len(outcomes):,} of the {len(every):,} fits were read from {folder}"))

    def so_far() -> Comparison:
        return summarise(work, outcomes, notes + (cache.notes if cache else []))

    if not (left := [job for job in every if job not in outcomes]):
        return so_far()
    running = run_on_cluster(work, left, scheduler) if scheduler else run_locally(work, left, cores(jobs))
    try:
        with closing(running):
            for job, outcome in running:
                outcomes[job] = outcome
                if cache:
                    cache.save(job, outcome)
                if progress:
                    progress(len(outcomes), len(every))
    except KeyboardInterrupt:
        raise ComparisonInterrupted(so_far()) from None
    except WorkersGoneError as error:
        raise ClusterLostError(f"{error}; {len(outcomes):,} of {len(every):,} fits had finished", so_far()) from None
    return so_far()


def _prepare(design: Design) -> CrossValidation:
    tables = {name: _split(source, design) for name, source in design.tables().items()}
    tasks = {table.task for table in tables.values()}
    demands = {demand for table in tables.values() for demand in demands_of(table.rows.encoding)}
    entrants: dict[str, Mapping[str, Any] | None]
    entrants = {name: entrant.document.data for name, entrant in design.entrants(sorted(tasks), demands).items()}
    for name in baseline_names(tasks, demands) if design.baselines else ():
        if entrants.setdefault(name, None) is not None:
            raise SpecError(f"an entrant cannot be called {name!r}, which is a baseline's name")
    plugins = [
        PluginFile(Path(p).name, Path(p).read_bytes()) if isinstance(p, str | os.PathLike) else p
        for p in design.plugins
    ]
    return CrossValidation(tables, entrants, plugins)


def _split(source: TableSource, design: Design) -> SplitTable:
    table, options = load_data(*source)
    targets, kind = choose_targets(table, options)
    if kind == "clustering":
        raise DataError(f"{table.source}: a clustering has no targets, so there is no score to compare")
    rows = learn_rows(table, options, targets, kind, registry=design.registry)
    spec = source.spec.spec
    seeds = range(spec.seed, spec.seed + design.seeds)
    parts = min(max(design.folds, 2), len(rows))
    splits = {seed: splits_of(rows, parts, generator(seed, "split")) for seed in seeds}
    if parts != design.folds or design.folds > max(rows.n_independent, len(splits[spec.seed])):
        units = f"{rows.n_independent:,} {'distinct rows' if rows.table.groups is None else 'groups'}"
        raise DataError(f"{table.source}: the number of folds must be from 2 to the {units}, not {design.folds}")
    unencoded = replace(rows)  # each worker is sent the cells, and encodes its own folds
    return SplitTable(unencoded, spec.stop.model_dump(exclude_none=True), splits)
