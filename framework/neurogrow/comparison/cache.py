"""Finished fits on disk, each named by a digest of all that decided it: rows, options, code and processor."""

import json
import os
import platform
import sys
import time
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import joblib
import numpy as np

from neurogrow.comparison.fits import CrossValidation, FitResult, Job
from neurogrow.components.plugin_files import PREFIX
from neurogrow.components.registry import KINDS, Registry
from neurogrow.errors import OutputError
from neurogrow.files import write_atomically
from neurogrow.notes import Note

LIBRARIES = ("numpy", "scipy", "numba", "pandas", "scikit-learn")
CHOSEN_KINDS = ("strategy", "rule", "criterion", "refiner", "dataset", "exporter")
"""A fit uses a component of these kinds only if its spec names it. Any fit may look up one of another kind."""
LOADED = time.time()
_digest = partial(joblib.hash, hash_name="sha1")


class FitCache:
    def __init__(self, folder: str | os.PathLike[str], work: CrossValidation, registry: Registry, remote: bool) -> None:
        self.notes: list[Note] = []
        self._folder, self._work, self._registry = Path(folder), work, registry
        self._machine = ["a cluster" if remote else _arithmetic(), *map(version, LIBRARIES)]
        self._recipe, self._code = cache(self._recipe_of), cache(_code_of)
        self._tables = {}
        for name, table in work.tables.items():
            cells = replace(table.rows.table, source="", notes=[])
            self._tables[name] = _digest((cells, table.rows.encoding.model_dump(), table.rows.balanced))

    def load(self, job: Job) -> FitResult | None:
        """None unless a whole, sound result is there."""
        if path := self._path(job):
            with suppress(OSError):
                checksum, _, content = path.read_text(encoding="latin-1").partition("\n")
                if checksum == _digest(content):
                    return dict(json.loads(content))
        return None

    def save(self, job: Job, outcome: FitResult) -> None:
        """A failure is not kept, since its cause may pass."""
        if "error" in outcome or self.notes or not (path := self._path(job)):
            return
        content = json.dumps(outcome)
        try:
            if not self._folder.exists():
                self._folder.mkdir(parents=True, exist_ok=True)
                write_atomically(self._folder / ".gitignore", "*\n")
            write_atomically(path, f"{_digest(content)}\n{content}")
        except (OSError, OutputError):
            self.notes.append(Note("unfinished", f"The fits are not kept, since {self._folder} cannot be written"))

    def _path(self, job: Job) -> Path | None:
        if (recipe := self._recipe(job._replace(seed=0, fold=0))) is None:
            return None
        split = self._work.tables[job.table].splits[job.seed][job.fold]
        return self._folder / f"{_digest((self._tables[job.table], split, job.seed, recipe))}.fit"

    def _recipe_of(self, job: Job) -> str | None:
        """The entrant's options, with every default filled in, and its code; None if that code is not known."""
        kinds = [base for kind, base in KINDS.items() if kind not in CHOSEN_KINDS]
        used = [found for base in kinds for found in self._registry.all(base).values()]
        options: object = job.name
        if spec := self._work.spec(job, self._registry):
            recipe = spec.recipe(self._work.tables[job.table].task)
            used += [type(part) for part in (recipe.strategy, recipe.rule, recipe.criterion, *recipe.refiners)]
            options = spec.resolved()
        packages = sorted({"neurogrow", *(component.__module__.partition(".")[0] for component in used)})
        code = list(map(self._code, packages))
        if None in code or any("<locals>" in component.__qualname__ for component in used):
            return None
        return json.dumps([options, *self._machine, *code], default=str)


def _arithmetic() -> str:
    """What decides the rounding: compiled loops and BLAS add in the order that suits the processor."""
    from llvmlite import binding

    settings = [os.environ.get(f"NUMBA_{name}") for name in ("DISABLE_JIT", "CPU_NAME", "CPU_FEATURES")]
    simd = np.show_config(mode="dicts").get("SIMD Extensions")
    return f"{platform.system()} {platform.machine()} {binding.get_host_cpu_name()} {simd} {settings}"


def _code_of(name: str) -> str | None:
    """A digest of a loaded module's file or package; None if no file is sure to hold the code that is running."""
    if not (origin := getattr(sys.modules.get(name), "__file__", None)):
        return None  # as in a notebook
    if name.startswith(PREFIX):  # a one-file plugin's module is named by a digest already
        return name
    files = sorted(Path(origin).parent.rglob("*.py")) if Path(origin).name == "__init__.py" else [Path(origin)]
    with suppress(OSError):
        if all(file.stat().st_mtime <= LOADED for file in files):
            return str(_digest([name, *(file.read_bytes() for file in files)]))
    return None
