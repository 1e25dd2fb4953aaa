"""The pluggy hooks. A plugin that implements none offers every component that it defines."""

import importlib
import inspect
import pkgutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Literal

import pluggy

from neurogrow.components.base import Component

hookspec = pluggy.HookspecMarker("neurogrow")
hookimpl = pluggy.HookimplMarker("neurogrow")


@dataclass(frozen=True)
class Progress:
    """One finished step of growth. With folds, the figures are their means."""

    phase: Literal["search", "final"]
    step: int
    neurons: float
    max_neurons: int
    error: float
    """The share of wrong rows, or the mean squared error of the encoded targets."""
    held_out: bool


@hookspec
def neurogrow_components(kind: str) -> Iterable[type[Component]]:
    """The plugin's components of one kind, such as "strategy". Those of other kinds are ignored."""
    raise NotImplementedError


@hookspec
def neurogrow_defaults() -> Mapping[str, Sequence[Any]]:
    """The names to try, best first, where a spec gives none. Earlier plugins take precedence.

    The keys are "strategy"; "exact" and "declared" (strategies for an exact fit and for a declared
    network); "threshold" and "smooth" (rules for such units); "criterion"; and "baseline", which holds
    no names but the spec of a linear model.
    """
    raise NotImplementedError


@hookspec
def neurogrow_observe(progress: Progress) -> None:
    """Called after each step of growth."""


def components_in(module: ModuleType) -> list[type[Component]]:
    """The named components that a module defines; for a package, those of its public modules too."""
    found = [
        member
        for member in vars(module).values()
        if inspect.isclass(member)
        and issubclass(member, Component)
        and member.__module__ == module.__name__
        and "name" in vars(member)
    ]
    for child in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if not child.name.startswith("_"):
            found += components_in(importlib.import_module(f"{module.__name__}.{child.name}"))
    return found
