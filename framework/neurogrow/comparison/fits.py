"""The unit of work, one entrant on one fold, and all that a worker needs to do it."""

import math
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from neurogrow.comparison.baselines import Baseline
from neurogrow.components.base import TaskKind
from neurogrow.components.registry import Registry
from neurogrow.data.rows import Rows
from neurogrow.data.splitting import Split
from neurogrow.errors import NeurogrowError, TrainingError
from neurogrow.model.predictions import Predictions
from neurogrow.spec.checking import CheckedSpec, check_spec
from neurogrow.spec.sources import open_document
from neurogrow.text import MEASURES
from neurogrow.training.fitting import prepare, train

WARM_UP_ROWS = 40
COSTS = ("neurons", "patches", "parameters", "seconds")
FitResult = dict[str, Any]
"""Every score that is one number, and the `COSTS`; or else an `error`."""


class Job(NamedTuple):
    table: str
    name: str
    seed: int
    fold: int


@dataclass(frozen=True)
class SplitTable:
    rows: Rows
    stop: Mapping[str, Any]
    """That of the table's own spec."""
    splits: Mapping[int, Sequence[Split]]
    """By seed."""

    @property
    def task(self) -> TaskKind:
        return self.rows.encoding.task

    @property
    def every_split(self) -> list[Split]:
        return [split for splits in self.splits.values() for split in splits]


class PluginFile(NamedTuple):
    """A one-file plugin by its content, since a worker may not share our disk."""

    name: str
    content: bytes


@dataclass
class CrossValidation:
    tables: Mapping[str, SplitTable]
    entrants: Mapping[str, Mapping[str, Any] | None]
    """Each entrant's keys of the spec; None for a baseline."""
    plugins: list[object]
    _warm: set[str] = field(default_factory=set)

    @property
    def jobs(self) -> list[Job]:
        """An entrant at a time, so that a run that is cut short has some that are whole."""
        return [
            Job(title, name, seed, fold)
            for name in self.entrants
            for title, table in self.tables.items()
            for seed, splits in table.splits.items()
            for fold in range(len(splits))
        ]

    def spec(self, job: Job, registry: Registry) -> CheckedSpec | None:
        """None for a baseline."""
        if (entrant := self.entrants[job.name]) is None:
            return None
        table = self.tables[job.table]
        stop = {**table.stop, **entrant.get("stop", {})}
        targets = [target.name for target in table.rows.encoding.targets]
        data = {"task": table.task, "target": targets, "class_weight": "balanced" if table.rows.balanced else None}
        return check_spec(open_document({**entrant, "data": data, "stop": stop, "seed": job.seed}), registry)

    def run(self, job: Job) -> tuple[Job, FitResult]:
        """Train on the other folds and score on this one, on one thread, so that every machine agrees."""
        split = self.tables[job.table].splits[job.seed][job.fold]
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if job.name not in self._warm:  # imports and compiling are no part of a fit's time
                self._warm.add(job.name)
                rows = len(split.training)
                few = np.arange(rows) % (rows // WARM_UP_ROWS + 1) == 0
                with suppress(Exception):
                    self._fit(job, Split(few, few))
            try:
                return job, self._fit(job, split)
            except Exception as error:
                cause = str(error) if isinstance(error, NeurogrowError) else f"{type(error).__name__}: {error}"
                return job, {"error": cause}

    def _fit(self, job: Job, split: Split) -> FitResult:
        spec, rows = self.spec(job, self._registry), self.tables[job.table].rows
        began = time.perf_counter()
        if spec is None:
            training, held_out = rows.fold_of(split)
            baseline = Baseline(job.name, training.task, job.seed)
            seconds = time.perf_counter() - began
            encoding, outputs = training.encoding, held_out.spread(baseline.outputs(held_out.distinct.inputs))
            (neurons, parameters), patches = baseline.size, None
        else:
            training, held_out = _encoded_for(spec, rows).fold_of(split)
            data = training if spec.network is None else training.table  # named inputs are not encoded
            model = train(prepare(spec, data), explain=False).model
            seconds = time.perf_counter() - began
            encoding, outputs = model.encoding, model.outputs(held_out.table, Counter())
            neurons, parameters, patches = model.network.n_neurons, model.network.n_parameters, model.network.n_patches
        if not np.isfinite(outputs).all():
            raise TrainingError("its outputs are not finite")
        scores = Predictions(encoding, [held_out.table], outputs).checked_scores().as_dict()
        numbers = {key: float(v) for key, v in scores.items() if key in MEASURES and math.isfinite(v)}
        return numbers | dict(zip(COSTS, (neurons, patches, parameters, seconds), strict=True))

    @cached_property
    def _registry(self) -> Registry:
        self._folder = tempfile.TemporaryDirectory(prefix="neurogrow-")
        plugins = list(self.plugins)
        for number, plugin in enumerate(plugins):
            if isinstance(plugin, PluginFile):
                plugins[number] = path = Path(self._folder.name, str(number), plugin.name)
                path.parent.mkdir()
                path.write_bytes(plugin.content)
        return Registry(plugins)


def _encoded_for(spec: CheckedSpec, rows: Rows) -> Rows:
    """The rows, with their folds' encodings learned as a fit by this spec would learn them."""
    embedded = spec.recipe().strategy.embeds and spec.declared is None
    learner = rows.learner and rows.learner.under(exact=bool(spec.spec.stop.exact), embedded=embedded)
    return replace(rows, learner=learner)
