"""Putting the page together."""

import base64
import hashlib
import os
import warnings
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from neurogrow.files import write_atomically
from neurogrow.model.model import Model
from neurogrow.model.scores import format_score
from neurogrow.notes import Note
from neurogrow.spec.yaml_text import format_yaml
from neurogrow.tables.table import Table
from neurogrow.text import count, printable
from neurogrow.views.figures import encoded
from neurogrow.views.pixel_grids import pixel_names, pixels
from neurogrow.views.report.evidence import trials_of
from neurogrow.views.report.explanation import Explanation
from neurogrow.views.report.frames import Replay
from neurogrow.views.report.plots import data_url
from neurogrow.views.report.rows import GivenRows

SCRIPTS = ("viewer.js", "inspector.js", "replay.js")


def write_report(
    model: Model, path: str | os.PathLike[str], table: Table | None = None, *, trained_on: bool = False
) -> list[Note]:
    """`table` is scored and plotted; `trained_on` says that it is the training table. Returns the notes about it."""
    given = None if table is None else GivenRows(model, _without_folder(table), trained_on)
    notes = given.notes() if given else []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        contents = _contents(model, given, notes)
    page = _template().render(contents | _assets())
    write_atomically(path, page.encode(errors="backslashreplace"))
    return notes


def _contents(model: Model, given: GivenRows | None, notes: list[Note]) -> dict[str, Any]:
    replay, trials = Replay(model, given), trials_of(model, given)
    table = given.table if given else None
    others = 1 / len(replay.frames)
    recipe = {"version": 1, **(model.trained_with or {}), "seed": model.seed}
    return {
        "model": model,
        "title": ", ".join(target.name for target in model.encoding.targets),
        "task": "classification" if model.encoding.task == "multilabel" else model.encoding.task,
        "replay": replay,
        "curve": replay.plot(),
        "data": [frame.diagram.as_data(1 if frame.kept else others) for frame in replay.frames],
        "trials": trials,
        "explanation": Explanation(model, table),
        "pixels": _pixels(model, table),
        "notes": list(dict.fromkeys([*map(str, notes), *(model.history.notes if model.history else ())])),
        "spec": format_yaml(recipe).splitlines() if model.trained_with else None,
    }


def _without_folder(table: Table) -> Table:
    """A page that is passed on should not tell where its author keeps files."""
    return replace(table, source=Path(table.source).name)


def _pixels(model: Model, table: Table | None) -> str | None:
    if table is None or pixel_names(model.encoding) is None:
        return None
    return data_url(encoded(pixels(model, table), "png"))


def _template() -> jinja2.Template:
    """Whatever it shows is escaped, and has its control characters spelled out."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= {"count": count, "format_score": format_score}
    return environment.get_template("page.html")


def _assets() -> dict[str, Markup]:
    """The page's policy lets no script run but the one with this hash."""
    script, style = (
        "".join(files(__package__).joinpath(name).read_text(encoding="utf-8") for name in names)
        for names in (SCRIPTS, ["page.css"])
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return {"script": Markup(script), "script_hash": Markup(digest), "style": Markup(style)}
