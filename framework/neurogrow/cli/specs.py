"""neurogrow validate, truth-table and schema"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import neurogrow as ng
from neurogrow.cli import options as o
from neurogrow.cli.terminal import aligned, show, show_json
from neurogrow.text import count

if TYPE_CHECKING:
    from neurogrow.spec.checking import CheckedSpec
    from neurogrow.spec.document import Document
    from neurogrow.spec.recipe import Recipe

SpecPath = Annotated[str, Argument(metavar="SPEC", help="A spec, a saved model or an example's name.")]
MAX_TABULATED_NEURONS = 12


def validate(
    source: SpecPath,
    resolved: Annotated[bool, Option("--resolved", help="Print the spec with every default filled in.")] = False,
    plugins: o.Plugins = None,
) -> None:
    """Check a spec and its data as `fit` would, and report the faults with their lines."""
    from neurogrow.spec.checking import check_spec
    from neurogrow.spec.sources import open_document

    document, registry = open_document(source), ng.Registry(plugins or ())
    if isinstance(document.data, dict) and "experiment" in document.data:
        _validate_experiment(source, document, registry, resolved)
        return
    checked = check_spec(document, registry)
    recipe = _check_training(checked)
    if resolved:
        _show_yaml(checked.resolved())
        return
    parts = []
    if (network := checked.network) is not None:
        parts += [count(network.width(*network.inputs), "input"), count(network.n_neurons, "neuron")]
    if recipe:
        parts += [f"strategy {recipe.strategy.name}", f"rule {recipe.rule.name}"]
    show(f"{source} is valid" + (f": {', '.join(parts)}" if parts else ""))


def _check_training(checked: "CheckedSpec") -> "Recipe | None":
    """Take a fit's own steps up to its training, if the spec has data."""
    data, path = checked.spec.data, checked.data_file
    if data is None:
        return None
    if path == "-" or not (path or data.dataset or data.rows):  # the table comes later
        return checked.recipe()

    from neurogrow.training.fitting import prepare

    if path and not Path(path).exists():
        is_dataset = data.file in checked.registry.all(ng.Dataset)
        advice = f"; for the data set, write `dataset: {data.file}`" if is_dataset else ""
        raise checked.document.error([(("data", "file"), f"no such file: {path}{advice}")])
    return prepare(checked).recipe


def _validate_experiment(source: str, document: "Document", registry: "ng.Registry", resolved: bool) -> None:
    from neurogrow.comparison.design import check_experiment

    design = check_experiment(document, registry)
    tables = {name: table.spec for name, table in design.tables().items()}
    entrants = design.entrants(sorted({table.task for table in tables.values() if table.task}))
    if not resolved:
        sizes = {"table": len(tables), "entrant": len(entrants), "seed": design.seeds, "fold": design.folds}
        show(f"{source} is valid: an experiment of {', '.join(count(number, noun) for noun, number in sizes.items())}")
        return
    section = {
        "tables": {name: table.resolved()["data"] for name, table in tables.items()},
        "entrants": {name: _without_header(entrant.resolved()) for name, entrant in entrants.items()},
        "settings": {"seed": next(iter(tables.values())).spec.seed},
        "seeds": design.seeds,
        "folds": design.folds,
        "baselines": design.baselines,
    }
    _show_yaml(document.data | {"experiment": section})


def _without_header(spec: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in spec.items() if key not in ("version", "description", "seed")}


def _show_yaml(data: dict[str, Any]) -> None:
    from neurogrow.spec.yaml_text import format_yaml

    show(format_yaml(data).splitlines())


def truth_table(
    source: SpecPath,
    bipolar: Annotated[bool, Option("--bipolar", help="Feed −1 and +1 in place of 0 and 1.")] = False,
    neurons: Annotated[
        bool | None, Option("--neurons/--no-neurons", help="Show each neuron's sum and output. Default: if few.")
    ] = None,
    plugins: o.Plugins = None,
) -> None:
    """Tabulate a network on every combination of its Boolean inputs."""
    from neurogrow.model.truth_table import truth_table as tabulate

    model = ng.load(source, plugins or ())
    few = model.network.n_neurons <= MAX_TABULATED_NEURONS
    columns = tabulate(model, bipolar=bipolar, neurons=few if neurons is None else neurons)
    cells = [[name, *(f"{v + 0.0:.4g}" if isinstance(v, float) else v for v in values)] for name, values in columns]
    show(aligned(zip(*cells, strict=True), ">"))


def schema(plugins: o.Plugins = None) -> None:
    """Print the JSON Schema of specs, with the options of every installed plugin."""
    from neurogrow.spec.schema import json_schema

    show_json(json_schema(ng.Registry(plugins or ())))
