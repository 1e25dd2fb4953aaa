"""neurogrow validate, truth-table and schema"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from neurogrow.cli import options as o
from neurogrow.cli.terminal import show, show_json, show_table
from neurogrow.text import count, printable

SpecPath = Annotated[str, Argument(metavar="SPEC", help="A spec, a saved model or an example's name.")]
MOST_TABULATED_NEURONS = 12


def validate(
    source: SpecPath,
    resolved: Annotated[bool, Option("--resolved", help="Print the spec with every default filled in.")] = False,
    plugins: o.Plugins = None,
) -> None:
    """Check a spec, and report all its faults with their lines."""
    from neurogrow.components.registry import Registry
    from neurogrow.spec.checking import check_spec
    from neurogrow.spec.sources import open_document

    checked = check_spec(open_document(source), Registry(plugins or ()))
    data = checked.spec.data
    if (path := checked.data_file) and path != "-" and not Path(path).exists():
        raise checked.document.error([(("data", "file"), f"no such file: {path}")])
    if resolved:
        from neurogrow.spec.yaml_text import format_yaml

        print("\n".join(map(printable, format_yaml(checked.resolved()).splitlines())))
        return
    parts = []
    if (network := checked.network) is not None:
        parts += [count(network.width(*network.inputs), "input"), count(network.n_neurons, "neuron")]
    if data:
        recipe = checked.recipe()
        parts += [f"strategy {recipe.strategy.name}", f"rule {recipe.rule.name}"]
    show(f"{source} is valid" + (f": {', '.join(parts)}" if parts else ""))


def truth_table(
    source: SpecPath,
    bipolar: Annotated[bool, Option("--bipolar", help="Feed −1 and +1 in place of 0 and 1.")] = False,
    neurons: Annotated[
        bool | None, Option("--neurons/--no-neurons", help="Show each neuron's sum and output. Default: if few.")
    ] = None,
    plugins: o.Plugins = None,
) -> None:
    """Tabulate a network on every combination of its Boolean inputs."""
    from neurogrow.model.loading import load
    from neurogrow.model.truth_table import truth_table as tabulate

    model = load(source, plugins or ())
    few = model.network.n_neurons <= MOST_TABULATED_NEURONS
    columns = tabulate(model, bipolar=bipolar, neurons=few if neurons is None else neurons)
    cells = [[name, *(f"{v + 0.0:.4g}" if isinstance(v, float) else v for v in values)] for name, values in columns]
    show_table(list(zip(*cells, strict=True)), ">")


def schema(plugins: o.Plugins = None) -> None:
    """Print the JSON Schema of specs, with the options of every installed plugin."""
    from neurogrow.components.registry import Registry
    from neurogrow.spec.schema import json_schema

    show_json(json_schema(Registry(plugins or ())))
