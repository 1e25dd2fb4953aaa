"""neurogrow plugins and examples"""

import inspect
import textwrap
from collections.abc import Iterator, Mapping
from typing import Annotated

from typer import Argument

import neurogrow as ng
from neurogrow.cli import options as o
from neurogrow.cli.terminal import Paragraph, aligned, show
from neurogrow.errors import SpecError, suggest

_PLURALS = {"strategy": "strategies", "criterion": "criteria", "dataset": "data sets", "column": "kinds of column"}


def plugins(
    name: Annotated[str | None, Argument(help="Describe this strategy, rule or other component.")] = None,
    plugins: o.Plugins = None,
) -> None:
    """List the strategies, rules and other components, or show the options of one."""
    from neurogrow.components.registry import KINDS

    registry = ng.Registry(plugins or ())
    offered = {kind: registry.all(base) for kind, base in KINDS.items()}
    if name is None:
        show(*(_listed(*each) for each in offered.items()), "`neurogrow plugins NAME` shows the options of one.")
    elif found := [components[name] for components in offered.values() if name in components]:
        show(*(paragraph for component in found for paragraph in _described(component, registry)))
    else:
        raise SpecError(f"no plugin offers {name!r}{suggest(name, (key for each in offered.values() for key in each))}")


def _listed(kind: str, components: "Mapping[str, type[ng.toolkit.Component]]") -> Paragraph:
    rows = [(f"  {name:13}", textwrap.shorten(c.summary(), 130, placeholder=" …")) for name, c in components.items()]
    return [_PLURALS.get(kind, kind + "s").capitalize(), *aligned(rows)]


def _described(component: "type[ng.toolkit.Component]", registry: "ng.Registry") -> Iterator[Paragraph]:
    from neurogrow.spec.schema import options_of

    yield f"{component.name}: {component.kind}, from {registry.provider(component)}"
    yield inspect.cleandoc(component.__doc__ or "").splitlines()
    if issubclass(component, ng.Strategy):
        lines = [f"Tasks: {', '.join(sorted(component.tasks))}"]
        if component.units:
            rule = component.default_rule or next(iter(registry.defaults(component.units)), "none")
            rule = rule if isinstance(rule, str) else ", ".join(f"{key}: {value}" for key, value in rule.items())
            lines.append(f"Default rule: {rule}")
        yield lines
    lines = []
    for option in options_of(component):
        lines.append(f"  {option.name}: {option.values}" + (f" (default {option.default})" if option.default else ""))
        lines += (f"      {line}" for line in textwrap.wrap(option.meaning, 100))
    yield ["Options", *lines] if lines else "It has no options."


def examples(name: Annotated[str | None, Argument(help="Print this example's spec.")] = None) -> None:
    """List the shipped example specs, or print one. Other commands take their names."""
    from neurogrow.spec.sources import examples as shipped
    from neurogrow.spec.sources import read_document

    paths = shipped()
    if name is None:
        show(aligned((key, read_document(path).data.get("description", "")) for key, path in paths.items()))
    elif name in paths:
        print(paths[name].read_text(encoding="utf-8"), end="")
    else:
        raise SpecError(f"no example {name!r}{suggest(name, paths)}")
