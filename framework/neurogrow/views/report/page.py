"""Putting the page together."""

import base64
import hashlib
import os
import warnings
from collections import Counter
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.style
from markupsafe import Markup

from neurogrow.data.demands import as_options
from neurogrow.encoding.unseen import UnseenCounts, unseen_notes
from neurogrow.errors import listing
from neurogrow.files import write_atomically
from neurogrow.model.model import Model
from neurogrow.model.predictions import Predictions
from neurogrow.notes import Note
from neurogrow.parallel import one_blas_thread
from neurogrow.spec.yaml_text import format_yaml
from neurogrow.tables.table import Table
from neurogrow.text import count, format_number, format_score, printable
from neurogrow.views.figures import encoded
from neurogrow.views.pixel_grids import pixel_names, pixels
from neurogrow.views.report import verdict
from neurogrow.views.report.error_plots import error_plots
from neurogrow.views.report.explanation import Explanation
from neurogrow.views.report.frames import Replay
from neurogrow.views.report.plots import STYLE, data_url
from neurogrow.views.scored_rows import ScoredRows, score_rows

SCRIPTS = ("viewer.js", "inspector.js", "replay.js")


def write_report(
    model: Model, path: str | os.PathLike[str], table: Table | None = None, scored: ScoredRows | None = None
) -> list[Note]:
    """`table` is plotted, and scored unless a fit has `scored` it already. Returns the notes about it."""
    notes: list[Note] = []
    if table is not None:
        table = replace(table, source=Path(table.source).name)  # the page should not tell where its author keeps files
        if not scored and model.encoding.has_targets_in(table):
            scored = score_rows("given", Predictions.on(model, table))
        notes = list(scored.notes) if scored else _notes_on_unscored(model, table)
    with one_blas_thread(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        shows_pixels = table is not None and pixel_names(model.encoding) is not None
        image = data_url(encoded(pixels(model, table), "png")) if shows_pixels else None
        with matplotlib.style.context(["default", STYLE]):
            contents = _contents(model, table, scored)
    told = dict.fromkeys([*map(str, notes), *(model.history.notes if model.history else ())])
    page = _template().render(contents | _assets(), pixels=image, notes=list(told))
    write_atomically(path, page.encode(errors="backslashreplace"))
    return notes


def _notes_on_unscored(model: Model, table: Table) -> list[Note]:
    unseen: UnseenCounts = Counter()
    model.outputs(table, unseen)  # refuses a table that lacks an input
    found = model.encoding.names_in(table)
    notes = [*table.notes, *unseen_notes(unseen)]
    if missing := listing(repr(target.name) for target in model.encoding.targets if target.name not in found):
        notes.insert(0, Note("left_out", f"{table.source} has no column {missing}, so its rows are not scored"))
    return notes


def _contents(model: Model, table: Table | None, scored: ScoredRows | None) -> dict[str, Any]:
    replay, trials = Replay(model, table, scored), verdict.trials_of(model, scored)
    explanation, others = Explanation(model, table), 1 / len(replay.frames)
    gaps = filter(None, (verdict.gap(model, trial) for trial in trials))
    asked = {"data": as_options(model.encoding), "threshold": model.threshold != 0.5 and model.threshold}
    recipe = {"version": 1, **{key: value for key, value in asked.items() if value}}
    recipe |= {**(model.trained_with or {}), "seed": model.seed}
    return {
        "model": model,
        "heading": verdict.heading(model, None if table is None else printable(table.source)),
        "answer": verdict.sentences(model, trials[0] if trials else None, explanation),
        "warnings": [*(verdict.warnings_of(trials[0]) if trials else ()), *gaps],
        "is_lesson": bool(replay.frames[0].regions) or not (model.held_out_score or explanation.clusters),
        "replay": replay,
        "curve": replay.plot(),
        "data": [frame.diagram.as_data(1 if frame.kept else others) for frame in replay.frames],
        "trials": trials,
        "error_plots": [error_plots(trial, model.encoding.loss) for trial in trials],
        "explanation": explanation,
        "spec": format_yaml(recipe).splitlines() if model.trained_with else None,
    }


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
    environment.globals["verdict"] = verdict
    return environment.get_template("page.html")


def _assets() -> dict[str, Markup]:
    """The page's policy lets no script run but the one with this hash."""
    script, style = (
        "".join(files(__package__).joinpath(name).read_text(encoding="utf-8") for name in names)
        for names in (SCRIPTS, ["page.css"])
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return {"script": Markup(script), "script_hash": Markup(digest), "style": Markup(style)}
