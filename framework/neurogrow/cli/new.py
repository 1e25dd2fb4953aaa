"""neurogrow new spec, neurogrow new plugin"""

import json
import re
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import neurogrow as ng
from neurogrow.cli import options as o
from neurogrow.cli.terminal import show
from neurogrow.errors import OutputError, suggest
from neurogrow.files import check_writable, write_atomically

SCHEMA_FILE = "neurogrow.schema.json"
STARTERS = {
    "strategy": ("Growth", "checkerboard --set data.squares=2 --strategy NAME"),
    "rule": ("Descent", "iris --strategy dnc --rule NAME"),
    "activation": ("Unit", "iris --set 'network.layers=[{size: 4, activation: NAME}]'"),
}
"""For each kind, how its class's name ends, and the arguments of a fit that tries it."""

app = typer.Typer(help="Start a spec or a plugin from a template.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def spec(name: Annotated[str, Argument(help="The spec's name; .yaml is added.")], plugins: o.Plugins = None) -> None:
    """Write a commented starter spec, and beside it the JSON Schema by which editors complete it."""
    from neurogrow.spec.schema import json_schema

    path = Path(name if name.lower().endswith((".yaml", ".yml")) else f"{name}.yaml")
    _refuse_if_taken(path)
    registry, schema = ng.Registry(plugins or ()), path.with_name(SCHEMA_FILE)
    if not schema.exists():
        write_atomically(schema, json.dumps(json_schema(registry), indent=2) + "\n")
    write_atomically(path, _filled("spec.yaml", schema=SCHEMA_FILE, strategy=registry.defaults("strategy")[0]))
    show(f"Wrote {path}, which uses {schema}. Try: neurogrow fit {path}")


@app.command()
def plugin(
    name: Annotated[str, Argument(help="The name of the folder, and of the component in it.")],
    kind: Annotated[str, Option(metavar="|".join(STARTERS), help="What to start.")] = "strategy",
) -> None:
    """Write an installable package with a working strategy, rule or activation, and its test."""
    from neurogrow.components.registry import KINDS

    if kind not in STARTERS:
        raise OutputError(f"--kind: there is no starter for {kind!r}{suggest(kind, STARTERS)}")
    folder = Path(name)
    if not re.fullmatch(r"[A-Za-z](?:[-_]?[A-Za-z0-9])*", folder.name):
        raise OutputError(f"{name}: a plugin's name is letters and digits, joined by - or _, starting with a letter")
    module = "neurogrow_" + folder.name.lower().replace("-", "_")
    if folder.name in ng.Registry().all(KINDS[kind]) or module in ("neurogrow_plugins", "neurogrow_specs"):
        raise OutputError(f"{name}: that name is in use by neurogrow or an installed plugin; choose another")
    _refuse_if_taken(folder)
    suffix, trial = STARTERS[kind]
    class_name = "".join(part.capitalize() for part in re.split("[-_]", folder.name)) + suffix
    folder.mkdir()
    templates = {
        "pyproject.toml": "pyproject.toml",
        f"{kind}.py": f"{module}.py",
        f"test_{kind}.py": f"test_{module}.py",
    }
    for template, file in templates.items():
        text = _filled(template, name=folder.name, kind=kind, module=module, class_name=class_name)
        write_atomically(folder / file, text)
    place = folder if folder.is_absolute() else f"./{folder}"
    show(f"Wrote {folder}. The {kind} is in {folder / module}.py. Try it:")
    show(f"  neurogrow fit {trial.replace('NAME', folder.name)} --plugin {folder / module}.py")
    show("Or install it, so that it needs no --plugin, and run its test:")
    show(f"  pip install -e {place}")
    show(f"  pytest {place}")


def _refuse_if_taken(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise OutputError(f"{path}: it exists already; choose another name")
    check_writable([path])


def _filled(template: str, **values: str) -> str:
    from jinja2 import Template

    source = (files("neurogrow.cli") / "templates" / f"{template}.jinja").read_text(encoding="utf-8")
    return str(Template(source, keep_trailing_newline=True).render(values))
