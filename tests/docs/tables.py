"""Fill in the docs' generated tables, each between a `<!-- request -->` line and `<!-- end -->`."""

import re
import sys
from pathlib import Path

import typer

import neurogrow as ng
from benchmarks.pages import table
from neurogrow import limits
from neurogrow.cli.main import app
from neurogrow.cli.options import _KEYS
from neurogrow.components.registry import KINDS
from neurogrow.network import declaration
from neurogrow.results import history
from neurogrow.spec import models
from neurogrow.spec.models import ExperimentSection
from neurogrow.spec.schema import options_of
from tests.docs.signatures import public_names

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
REQUEST = re.compile(r"^<!-- (?!end)([a-z ]+)(?:: (.+))? -->\n(?s:.*?)<!-- end -->", re.M)
SHARED_FLAGS = ["plugins", "force", "json", "seed", "set", "jobs"]
LIMITS = {
    "YAML_BYTES": "bytes in a YAML file",
    "YAML_VALUES": "values in a YAML file, once its aliases are expanded",
    "JSON_BYTES": "bytes in a JSON file",
    "JSON_VALUES": "values in a JSON file",
    "JSON_CONTAINERS": "lists and objects in a JSON file",
    "NESTING": "levels of nesting",
    "NEURONS": "neurons",
    "PARAMETERS": "parameters",
    "TRUTH_TABLE_INPUTS": "inputs of a network given to `truth-table`",
}


def filled(text):
    def fill(match):
        header, rows = TABLES[match[1]](*(match[2] or "").split())
        cells = [[cell.replace("|", r"\|") for cell in row] for row in rows]
        return f"{match[0].splitlines()[0]}\n{table(header, cells)}\n<!-- end -->"

    return REQUEST.sub(fill, text)


def _options(title, model, beyond=()):
    """Types and bounds are left to `neurogrow plugins NAME` and the schema."""

    def row(option):
        is_choice = ", " in option.values and not re.search("[≥>]|true, false", option.values)
        default = f" ({option.default})" * (option.default not in ("", "[]", "{}"))
        return [f"`{option.name}`{default}", option.meaning + f" One of {option.values}." * is_choice]

    return [f"{title} (default)", "meaning"], [row(option) for option in options_of(model) if option.name not in beyond]


def _shared_options(kind, *names):
    """One table for several components, which must have the same options."""
    first, *others = (_options("option", ng.Registry().find(kind, name)) for name in names)
    assert all(other == first for other in others), f"{names} differ in their options"
    return first


def _catalogue(kind):
    def row(name, component):
        options = ", ".join(f"`{o.name}`" + f" ({o.default})" * bool(o.default) for o in options_of(component))
        return [f"`{name}`", f"{component.summary()} {options}".strip()]

    return ["name", "what it is; options (default)"], [row(*each) for each in ng.Registry().all(KINDS[kind]).items()]


def _section_of(flag):
    section = _KEYS.get(flag.name, "").rpartition(".")[0]
    return "shared" if flag.name in SHARED_FLAGS else section if section in ("data", "stop") else ""


def _flags(command, section=""):
    """Those that set a key in this section of a spec; by default those that do not."""
    rows = []
    for flag in typer.main.get_command(app).commands[command].params:
        if flag.opts[0].startswith("-") and _section_of(flag) == section:
            default = f" Default: {flag.default}." if type(flag.default) is int else ""
            rows.append([", ".join(f"`{name}`" for name in (*flag.opts, *flag.secondary_opts)), flag.help + default])
    return ["flag", "meaning"], rows


def _keys(name):
    has_flags = name in ("DataSpec", "StopSpec")
    return _options("key", (vars(declaration) | vars(history) | vars(models))[name], _KEYS if has_flags else ())


TABLES = {
    "options": _shared_options,
    "keys": _keys,
    "experiment keys": lambda: _options("key", ExperimentSection),
    "names": public_names,
    "catalogue": _catalogue,
    "flags": _flags,
    "limits": lambda: (["at most", "of"], [[f"{getattr(limits, name):,}", what] for name, what in LIMITS.items()]),
}

if __name__ == "__main__":
    for page in map(Path, sys.argv[1:]) if sys.argv[1:] else PAGES:
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
