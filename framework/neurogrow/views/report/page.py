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

from neurogrow.data.demands import as_options
from neurogrow.files import write_atomically
from neurogrow.model.model import Model
from neurogrow.notes import Note
from neurogrow.parallel import one_blas_thread
from neurogrow.spec.yaml_text import format_yaml
from neurogrow.tables.table import Table
from neurogrow.text import count, format_number, format_score, printable
from neurogrow.views.figures import encoded
from neurogrow.views.pixel_grids import pixel_names, pixels
from neurogrow.views.report.answer import heading, sentences
from neurogrow.views.report.evidence import gaps, trials_of
from neurogrow.views.report.explanation import Explanation
from neurogrow.views.report.frames import Replay
from neurogrow.views.report.plots import data_url
from neurogrow.views.report.rows import GivenRows

SCRIPTS = ("viewer.js", "inspector.js", "replay.js")


def write_report(
    model: Model,
    path: str | os.PathLike[str],
    table: Table | None = None,
    *,
    trained_on: bool | None = None,
    linear: Model | None = None,
) -> list[Note]:
    """`table` is scored, beside any `linear` baseline, and plotted. Returns the notes about it.

    `trained_on` says whether it is the training table, if that is known.
    """
    given = None if table is None else GivenRows(model, _without_folder(table), trained_on, linear)
    notes = given.notes() if given else []
    with one_blas_thread(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        contents = _contents(model, given, notes)
    page = _template().render(contents | _assets())
    write_atomically(path, page.encode(errors="backslashreplace"))
    return notes


def _contents(model: Model, given: GivenRows | None, notes: list[Note]) -> dict[str, Any]:
    replay, trials = Replay(model, given), trials_of(model, given)
    table = given.table if given else None
    explanation, others = Explanation(model, table), 1 / len(replay.frames)
    shows_pixels = table is not None and pixel_names(model.encoding) is not None
    asked = {"data": as_options(model.encoding), "threshold": model.threshold != 0.5 and model.threshold}
    recipe = {"version": 1, **{key: value for key, value in asked.items() if value}}
    recipe |= {**(model.trained_with or {}), "seed": model.seed}
    return {
        "model": model,
        "heading": heading(model, given.name if given else None),
        "answer": sentences(model, trials[0] if trials else None, explanation),
        "warnings": [*(trials[0].warnings() if trials else ()), *gaps(model, trials)],
        "is_lesson": bool(replay.frames[0].regions) or not (model.held_out_score or explanation.clusters),
        "replay": replay,
        "curve": replay.plot(),
        "data": [frame.diagram.as_data(1 if frame.kept else others) for frame in replay.frames],
        "trials": trials,
        "explanation": explanation,
        "pixels": data_url(encoded(pixels(model, table), "png")) if shows_pixels else None,
        "notes": list(dict.fromkeys([*map(str, notes), *(model.history.notes if model.history else ())])),
        "spec": format_yaml(recipe).splitlines() if model.trained_with else None,
    }


def _without_folder(table: Table) -> Table:
    """A page that is passed on should not tell where its author keeps files."""
    return replace(table, source=Path(table.source).name)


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
    environment.globals |= {"count": count, "format_number": format_number, "format_score": format_score}
    return environment.get_template("page.html")


def _assets() -> dict[str, Markup]:
    """The page's policy lets no script run but the one with this hash."""
    script, style = (
        "".join(files(__package__).joinpath(name).read_text(encoding="utf-8") for name in names)
        for names in (SCRIPTS, ["page.css"])
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return {"script": Markup(script), "script_hash": Markup(digest), "style": Markup(style)}
