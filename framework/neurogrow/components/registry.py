"""The registry: loads plugins, and finds their components by kind and name."""

import inspect
import os
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from itertools import chain
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, TypeVar, cast

import pluggy

from neurogrow.components import hooks
from neurogrow.components.activation import Activation, Winner
from neurogrow.components.base import Component
from neurogrow.components.column_kind import ColumnKind
from neurogrow.components.criterion import Criterion
from neurogrow.components.dataset import Dataset
from neurogrow.components.exporter import Exporter
from neurogrow.components.plugin_files import import_file
from neurogrow.components.refiner import Refiner
from neurogrow.components.rule import Rule
from neurogrow.components.strategy import Strategy
from neurogrow.errors import NeurogrowWarning, PluginError, SpecError, listing, suggest

C = TypeVar("C", bound=Component)

KINDS: Mapping[str, type[Component]] = {
    base.kind: base for base in (Strategy, Rule, Activation, Criterion, Refiner, Exporter, Dataset, ColumnKind)
}
_OFTEN_CONFUSED = ("strategy", "rule")
"""Textbooks call both of these a learning algorithm."""


class Registry:
    """The installed plugins, and any others given: files, modules, objects with hooks, or component classes.

    A broken installed plugin is skipped with a warning. A broken one that was asked for is an error.
    """

    def __init__(self, plugins: Iterable[object] = (), *, installed: bool = True) -> None:
        self._manager = pluggy.PluginManager("neurogrow")
        self._manager.add_hookspecs(hooks)
        self._optional: set[str] = set()
        self._found: dict[str, dict[str, tuple[type[Component], str]]] = {}
        self._register(_Offer([Winner]), "neurogrow")
        for label, entry in _entry_points() if installed else ():
            try:
                self._register(entry.load(), label)
                self._optional.add(label)
            except (Exception, SystemExit) as error:
                _skip(label, error)
        for plugin in plugins:
            self.add(plugin)

    def add(self, plugin: object) -> None:
        """Register one more plugin."""
        is_file = isinstance(plugin, str | os.PathLike)
        label = str(plugin) if is_file else getattr(plugin, "__name__", type(plugin).__name__)
        try:
            self._register(import_file(Path(label)) if is_file else plugin, label)
        except (Exception, SystemExit) as error:
            lines = [
                f":{at.lineno}"
                for at in traceback.extract_tb(error.__traceback__)
                if Path(at.filename).resolve() == Path(label).resolve()
            ]
            raise PluginError(f"plugin {label}{''.join(lines[-1:])}: {_describe(error)}") from error

    def all(self, base: type[C]) -> dict[str, type[C]]:
        """The components of one kind, by name: `registry.all(Strategy)`."""
        return {name: cast("type[C]", found) for name, (found, _) in self._of(base.kind).items()}

    def find(self, kind: str, name: str) -> type[Any]:
        """The component class of that kind and name."""
        found = self._of(kind)
        if name not in found:
            raise SpecError(f"no {kind} {name!r}{self._hint(kind, name)}")
        return found[name][0]

    def _hint(self, kind: str, name: str) -> str:
        """The tail of a message about an unknown name: what it is called here, or else the nearest name."""
        word = name.casefold().replace("_", "-").replace(" ", "-")
        if (meant := self.known_as(kind, word)) and meant.name != word:
            return f"; write `{meant.written_for(word)}`"
        others = (self.known_as(other, word) for other in _OFTEN_CONFUSED if kind in _OFTEN_CONFUSED and other != kind)
        if not meant and (meant := next(filter(None, others), None)):
            return f"; that is a {meant.kind}, so write `{meant.kind}: {meant.written_for(word)}`"
        known = [*self._of(kind), *(synonym for each, _ in self._of(kind).values() for synonym in each.synonyms)]
        for nearest in get_close_matches(word[:100], known, n=1):
            if (meant := self.known_as(kind, nearest)) and meant.name != nearest:
                return f"; did you mean {nearest!r}? For that, write `{meant.written_for(nearest)}`"
        advice = "; if it is your own, load it with --plugin FILE (in Python, `plugins`)"
        return suggest(name, self._of(kind), or_list=False) or suggest(name, self._of(kind)) + advice

    def known_as(self, kind: str, word: str) -> type[Component] | None:
        """The component that has this word as a synonym, or as its name."""
        components = (component for component, _ in self._of(kind).values())
        return next((each for each in components if word in each.synonyms or word == each.name), None)

    def provider(self, component: type[Component]) -> str:
        """The plugin that offers a component."""
        return self._of(component.kind)[component.name][1]

    def defaults(self, purpose: str) -> list[Any]:
        """The names that plugins propose for a purpose (see `neurogrow_defaults`), best first."""
        proposals = self._manager.hook.neurogrow_defaults()
        return [name for proposal in proposals for name in proposal.get(purpose, ())]

    def listen(self, **functions: Callable[..., object]) -> None:
        """Register plain functions, each under the name of the hook that it implements."""
        self.add(SimpleNamespace(**{hook: hooks.hookimpl(function) for hook, function in functions.items()}))

    def observer(self, hook: str, argument: str) -> Callable[[Any], object] | None:
        """A function that hands its argument to all who implement this hook; None if nobody does."""
        caller = getattr(self._manager.hook, hook)
        return (lambda event: caller(**{argument: event})) if caller.get_hookimpls() else None

    def _register(self, plugin: object, label: str) -> None:
        if inspect.isclass(plugin) and issubclass(plugin, Component):
            plugin = _Offer([plugin])
        elif isinstance(plugin, ModuleType) and not any(
            self._manager.parse_hookimpl_opts(plugin, name) for name in dir(plugin)
        ):
            plugin = _Offer(hooks.components_in(plugin))
            if not plugin.offered:
                raise PluginError("it defines no hook, and no component with a `name`")
        if self._manager.is_registered(plugin):
            return
        while self._manager.has_plugin(label):
            label += "'"
        try:
            self._manager.register(plugin, label)
            self._manager.check_pending()
        except pluggy.PluginValidationError:
            self._manager.unregister(name=label)
            raise
        self._found.clear()

    def _of(self, kind: str) -> dict[str, tuple[type[Component], str]]:
        if kind not in self._found:
            found: dict[str, tuple[type[Component], str]] = {}
            for plugin, component in self._offers(kind):
                first, owner = found.setdefault(component.name, (component, plugin))
                if first is not component:
                    raise PluginError(
                        f"the plugins {owner} and {plugin} both offer the {kind} {component.name!r}; "
                        "rename or remove one"
                    )
            self._found[kind] = dict(sorted(found.items()))
        return self._found[kind]

    def _offers(self, kind: str) -> Iterator[tuple[str, type[Component]]]:
        """pluggy calls one plugin at a time, within the wrappers, so that each offer and each fault has its owner."""
        implementations = self._manager.hook.neurogrow_components.get_hookimpls()
        left_out = {hook.plugin for hook in implementations}
        for hook in sorted(implementations, key=lambda hook: not (hook.wrapper or hook.hookwrapper)):
            caller = self._manager.subset_hook_caller("neurogrow_components", left_out - {hook.plugin})
            try:
                offered = [_checked(component) for component in chain(*caller(kind=kind)) if component.kind == kind]
            except Exception as error:
                if hook.plugin_name not in self._optional:
                    raise PluginError(f"plugin {hook.plugin_name}: {_describe(error)}") from error
                _skip(hook.plugin_name, error)
                continue
            if hook.wrapper or hook.hookwrapper:
                left_out.remove(hook.plugin)
            yield from ((hook.plugin_name, component) for component in offered)


class _Offer:
    def __init__(self, offered: Sequence[type[Component]]) -> None:
        self.offered = offered

    @hooks.hookimpl
    def neurogrow_components(self) -> Sequence[type[Component]]:
        return self.offered


def _checked(component: type[Component]) -> type[Component]:
    if not isinstance(getattr(component, "name", None), str):
        raise PluginError(f"{component.__name__} has no `name`")
    if inspect.isabstract(component):
        raise PluginError(f"{component.__name__} must implement {listing(component.__abstractmethods__)}")
    return component


@cache
def _entry_points() -> list[tuple[str, EntryPoint]]:
    """Each with its label, ours first."""
    found = [(f"{e.dist.name if e.dist else e.module}:{e.name}", e) for e in entry_points(group="neurogrow")]
    return sorted(found, key=lambda pair: (not pair[0].startswith("neurogrow:"), pair[1].value))


def _describe(error: BaseException) -> str:
    return str(error) if isinstance(error, PluginError) else f"{type(error).__name__}: {error}"


def _skip(label: str, error: BaseException) -> None:
    warnings.warn(f"skipped the plugin {label}: {_describe(error)}", NeurogrowWarning, stacklevel=2)
