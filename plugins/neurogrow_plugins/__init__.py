"""The built-in plugins. Every named component in a public module of these packages is offered."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module

from neurogrow import hookimpl
from neurogrow.toolkit import Component, components_in

_PACKAGES = {"strategy": "strategies", "criterion": "criteria"}


@hookimpl
def neurogrow_components(kind: str) -> Sequence[type[Component]]:
    return _components_of(_PACKAGES.get(kind, kind + "s"))


@cache
def _components_of(package: str) -> Sequence[type[Component]]:
    return tuple(components_in(import_module(f"{__name__}.{package}")))


@hookimpl(tryfirst=True)  # so that installing a plugin changes no default unless it asks to
def neurogrow_defaults() -> Mapping[str, Sequence[object]]:
    return {
        "strategy": ["widen", "netlines", "sgnt", "fixed"],
        "exact": ["netlines"],
        "declared": ["fixed"],
        "threshold": ["pocket", "delta"],
        "smooth": ["backprop"],
        "hidden": ["tanh"],
        "criterion": ["validation"],
        "max_bytes": [{"name": "c", "precision": "int8"}],
        "baseline": [{"strategy": "fixed", "rule": {"optimizer": "lbfgs", "epochs": 100, "weight_decay": 1.0}}],
    }
