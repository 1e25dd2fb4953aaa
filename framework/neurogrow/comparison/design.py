"""What is to be compared, from the arguments of `compare` or from an experiment's spec. No table is read here."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from neurogrow.comparison.options import Setting, give_to_entrant, give_to_table, vary
from neurogrow.components.base import TaskKind
from neurogrow.components.dataset import Dataset
from neurogrow.components.registry import Registry
from neurogrow.components.strategy import Strategy
from neurogrow.errors import SpecError, suggest
from neurogrow.spec.checking import CheckedSpec, check_spec
from neurogrow.spec.document import Document, KeyPath, Problem
from neurogrow.spec.models import ENTRANT_KEYS, FOLDS, MAX_SEEDS, ExperimentSpec, Spec
from neurogrow.spec.problems import require_valid
from neurogrow.spec.sources import open_document, open_spec_or_table
from neurogrow.tables.table import Table

T = TypeVar("T")
Entrant = str | Strategy | Mapping[str, Any]
Entrants = Sequence[Entrant] | Mapping[str, Entrant]


class TableSource(NamedTuple):
    """A table: the spec whose data, stop and seed are used, and the table itself if it was given in memory."""

    spec: CheckedSpec
    table: Table | None = None


@dataclass(frozen=True)
class Design:
    registry: Registry
    sources: Mapping[str, TableSource]
    chosen: Mapping[str, CheckedSpec] = field(default_factory=dict)
    """The entrants before any option is given to them; if none, all strategies that suit the tables."""
    options: Sequence[Setting] = ()
    seeds: int = 1
    folds: int = FOLDS
    baselines: bool = True
    plugins: Sequence[object] = ()
    """Those that the registry was given, for each worker to make its own."""

    def __post_init__(self) -> None:
        if not 1 <= self.seeds <= MAX_SEEDS:
            raise SpecError(f"the number of seeds must be from 1 to {MAX_SEEDS:,}, not {self.seeds}")
        for option in self.options:
            if option.swept and (option.key == "seed" or not option.values):
                raise option.error("ask for several `seeds` instead" if option.values else "it has no values to try")
            if not option.of_tables and option.path[0] not in ENTRANT_KEYS:
                raise option.error(f"unknown key{suggest(option.path[0], [*ENTRANT_KEYS, 'data', 'seed'])}")

    def tables(self) -> dict[str, TableSource]:
        specs = {name: source.spec for name, source in self.sources.items()}
        varied = vary(specs, [option for option in self.options if option.of_tables], give_to_table)
        return {name: TableSource(spec, self.sources[origin].table) for name, (origin, spec) in varied.items()}

    def entrants(self, tasks: Collection[TaskKind], demands: Collection[str] = ()) -> dict[str, CheckedSpec]:
        """With their options. One that cannot do all the tasks is refused."""
        strategies = self.registry.all(Strategy).items()
        suitable = [name for name, each in strategies if each.tasks >= set(tasks) and each.honours >= set(demands)]
        chosen = self.chosen or _check_entrants(suitable, self.registry)
        varied = vary(chosen, [option for option in self.options if not option.of_tables], give_to_entrant)
        entrants = {name: entrant for name, (_, entrant) in varied.items()}
        _all_of(partial(entrant.recipe, task) for entrant in entrants.values() for task in tasks)
        return entrants


def design_of(
    source: Any,
    strategies: Entrants | None,
    settings: Mapping[str, Any],
    sweep: Mapping[str, Sequence[Any]],
    plugins: Iterable[object],
    **sizes: Any,
) -> Design:
    """From the arguments of `compare`, which take the place of what an experiment's spec says."""
    given = strategies.values() if isinstance(strategies, Mapping) else strategies or ()
    plugins = [*plugins, *(type(entrant) for entrant in given if isinstance(entrant, Strategy))]
    design = _declared(source, Registry(plugins))
    options = [option for option in design.options if option.key not in {*settings, *sweep}]
    options += [Setting(key, [value]) for key, value in settings.items()]
    options += [Setting(key, list(values), swept=True) for key, values in sweep.items()]
    chosen = _check_entrants(strategies, design.registry) if strategies else design.chosen
    sizes = {key: value for key, value in sizes.items() if value is not None}
    return replace(design, chosen=chosen, options=options, plugins=plugins, **sizes)


def _declared(source: Any, registry: Registry) -> Design:
    """The design that a table, several tables or an experiment's spec stands for."""
    from neurogrow.training.fitting import open_source

    named = _several_tables(source)
    if not named and (
        _is_path(source) or (isinstance(source, Mapping) and isinstance(source.get("experiment"), Mapping))
    ):
        document = open_spec_or_table(source, registry)
        if isinstance(document.data, dict) and "experiment" in document.data:
            return check_experiment(document, registry)
    named = named or [(Path(source).stem if _is_path(source) else "table", source)]
    return Design(
        registry, _by_name("tables", [(name, TableSource(*open_source(t, {}, registry))) for name, t in named])
    )


def check_experiment(document: Document, registry: Registry) -> Design:
    """Raise a `SpecError` that lists the faults with their lines, or return the design."""
    section = require_valid(ExperimentSpec, document).experiment
    tables = [partial(_check_table, *item, registry, document) for item in _items(section.tables)]
    entrants = [partial(_check_entrant, *item, registry, document) for item in _items(section.entrants or ())]
    named = _all_of([*tables, *entrants])
    sources, chosen = (
        _by_name("tables", named[: len(tables)], document),
        _by_name("entrants", named[len(tables) :], document),
    )
    options = [Setting(key, [value], document=document) for key, value in section.settings.items()]
    options += [Setting(key, values, swept=True, document=document) for key, values in section.sweep.items()]
    return Design(registry, sources, chosen, options, section.seeds, section.folds, section.baselines)


def _check_entrants(entrants: Entrants, registry: Registry) -> dict[str, CheckedSpec]:
    return _by_name("entrants", _all_of(partial(_check_entrant, *item, registry) for item in _items(entrants)))


def _check_entrant(
    key: str | int, entrant: Entrant, registry: Registry, within: Document | None = None
) -> tuple[str, CheckedSpec]:
    entry = entrant.as_spec(defaults=False) if isinstance(entrant, Strategy) else entrant
    is_piece = isinstance(entry, Mapping) and "name" not in entry
    keys = dict(entry) if isinstance(entry, Mapping) and is_piece else {"strategy": entry}
    document = open_document(keys)
    if within is not None:
        document = _Part(document.data, whole=within, place=("entrants", key), depth=int(not is_piece))
    if unknown := [name for name in keys if name not in ENTRANT_KEYS]:
        raise document.error([((name,), f"unknown key {name!r}{suggest(name, ENTRANT_KEYS)}") for name in unknown])
    checked = check_spec(document, registry)
    recipe = checked.recipe()
    name = recipe.strategy.name + (f" with {recipe.rule.name}" if "rule" in keys else "")
    return key if isinstance(key, str) else name, checked


def _check_table(key: str | int, data: Any, registry: Registry, within: Document) -> tuple[str, TableSource]:
    datasets = registry.all(Dataset)
    if isinstance(data, str):
        is_dataset = data in datasets and not (within.folder / data).is_file()
        data = {"dataset" if is_dataset else "file": data}
    document = _Part({"version": 1, "data": data}, folder=within.folder, whole=within, place=("tables", key))
    checked = check_spec(document, registry)
    path, given = checked.data_file, checked.spec.data
    if given is None or not (path or given.dataset or given.rows):
        raise document.error([((), "it needs a `file`, a `dataset` or `rows`")])
    if path and path != "-" and not Path(path).is_file():
        hint = suggest(Path(path).name, datasets, or_list=False)
        raise document.error([((), f"no such file or data set: {path}{hint}")])
    name = key if isinstance(key, str) else given.dataset or Path(path or f"table {key + 1}").stem
    return name, TableSource(checked)


@dataclass(frozen=True)
class _Part(Document):
    """A spec made from the part of an experiment at `place`, `depth` keys down. Its faults get that part's lines."""

    whole: Document = field(default_factory=lambda: Document(None))
    place: KeyPath = ()
    depth: int = 1

    def error(self, problems: Iterable[Problem]) -> SpecError:
        return self.whole.error(
            [(("experiment", *self.place, *path[self.depth :]), message) for path, message in problems]
        )


def _several_tables(source: Any) -> list[tuple[str, Any]] | None:
    """Each with its name; None if the source is one table, as a list of rows or a mapping of columns is."""

    def is_table(item: Any) -> bool:
        is_spec = isinstance(item, Mapping) and isinstance(item.get("data"), Mapping)
        return is_spec or hasattr(item, "columns")

    def is_named(name: Any, item: Any) -> bool:
        """Under a name that is no key of a spec, a table may take any form that a column cannot."""
        is_any_table = _is_path(item) or isinstance(item, Mapping) or getattr(item, "ndim", 0) == 2
        return is_table(item) or (is_any_table and name not in (*Spec.model_fields, "experiment"))

    if isinstance(source, Mapping) and source and all(is_named(*pair) for pair in source.items()):
        return [(str(name), table) for name, table in source.items()]
    if not (isinstance(source, list | tuple) and source and all(_is_path(s) or is_table(s) for s in source)):
        return None
    names = [Path(table).stem if _is_path(table) else f"table {n}" for n, table in enumerate(source, 1)]
    return [(name if names.count(name) == 1 else str(table), table) for name, table in zip(names, source, strict=True)]


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _items(several: Sequence[T] | Mapping[str, T]) -> Iterable[tuple[str | int, T]]:
    return several.items() if isinstance(several, Mapping) else enumerate(several)


def _by_name(what: str, named: Sequence[tuple[str, T]], within: Document | None = None) -> dict[str, T]:
    found: dict[str, T] = {}
    for number, (name, item) in enumerate(named):
        first = found.setdefault(name, item)
        repeated = isinstance(item, CheckedSpec) and isinstance(first, CheckedSpec) and first.spec == item.spec
        if first is not item and not repeated:
            cause = f"two {what} would be called {name!r}; give a mapping that names each"
            raise within.error([(("experiment", what, number), cause)]) if within else SpecError(cause)
    return found


def _all_of(checks: Iterable[Callable[[], Any]]) -> list[Any]:
    """Make every check, and report all the faults in one error."""
    checked, faults = [], []
    for check in checks:
        try:
            checked.append(check())
        except SpecError as error:
            faults.append(str(error))
    if faults:
        raise SpecError("\n".join(dict.fromkeys(faults)))
    return checked
