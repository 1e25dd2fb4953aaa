"""neurogrow plugins and examples"""

import inspect
import textwrap
from typing import Annotated

from typer import Argument

import neurogrow as ng
from neurogrow.cli import options as o
from neurogrow.cli.terminal import show, show_table
from neurogrow.errors import SpecError, suggest

_PLURALS = {"strategy": "strategies", "criterion": "criteria", "dataset": "data sets", "column": "kinds of column"}


def plugins(
    name: Annotated[str | None, Argument(help="Describe this strategy, rule or other component.")] = None,
    plugins: o.Plugins = None,
) -> None:
    """List the strategies, rules and other components, or show the options of one."""
    from neurogrow.components.registry import KINDS, Registry

    registry = Registry(plugins or ())
    offered = {kind: registry.all(base) for kind, base in KINDS.items()}
    if name is None:
        for kind, components in offered.items():
            show(_PLURALS.get(kind, kind + "s").capitalize())
            summaries = [(key, textwrap.shorten(c.summary(), 130, placeholder=" …")) for key, c in components.items()]
            show_table([(key.ljust(13), summary) for key, summary in summaries], indent="  ")
            show()
        show("`neurogrow plugins NAME` shows the options of one.")
        return
    found = [components[name] for components in offered.values() if name in components]
    if not found:
        raise SpecError(f"no plugin offers {name!r}{suggest(name, (key for each in offered.values() for key in each))}")
    for component in found:
        _describe(component, registry)


def _describe(component: "type[ng.toolkit.Component]", registry: "ng.Registry") -> None:
    from neurogrow.spec.schema import options_of

    show(f"{component.name}: {component.kind}, from {registry.provider(component)}")
    show()
    for line in inspect.cleandoc(component.__doc__ or "").splitlines():
        show(line)
    if issubclass(component, ng.Strategy):
        show()
        show(f"Tasks: {', '.join(sorted(component.tasks))}")
        if component.units:
            rule = component.default_rule or next(iter(registry.defaults(component.units)), "none")
            show(f"Default rule: {rule if isinstance(rule, str) else ', '.join(f'{k}: {v}' for k, v in rule.items())}")
    show()
    options = options_of(component)
    show("Options" if options else "It has no options.")
    for option in options:
        show(f"  {option.name}: {option.values}" + (f" (default {option.default})" if option.default else ""))
        for line in textwrap.wrap(option.meaning, 100):
            show(f"      {line}")


def examples(name: Annotated[str | None, Argument(help="Print this example's spec.")] = None) -> None:
    """List the shipped example specs, or print one. Other commands take their names."""
    from neurogrow.spec.sources import examples as shipped
    from neurogrow.spec.sources import read_document

    paths = shipped()
    if name is None:
        show_table([(key, read_document(path).data.get("description", "")) for key, path in paths.items()])
    elif name in paths:
        print(paths[name].read_text(encoding="utf-8"), end="")
    else:
        raise SpecError(f"no example {name!r}{suggest(name, paths)}")
