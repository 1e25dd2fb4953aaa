"""neurogrow report"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import neurogrow as ng
from neurogrow.cli import options as o
from neurogrow.cli.terminal import tell, tell_notes
from neurogrow.files import REPORT, unused_path


@o.reads_tables
def report(
    context: typer.Context,
    model: o.ModelPath,
    table: Annotated[str | None, Argument(help="A table to score and to plot.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="The page's file. Default: STEM.html.")] = None,
    force: o.Force = False,
    plugins: o.Plugins = None,
) -> None:
    """Write one offline HTML page: scores, plots, and a slider that replays growth."""
    from neurogrow.views.report.page import write_report

    output = output or unused_path(o.stem_of(model), ".html")
    o.check_outputs(context, [(output, REPORT)], model, table)
    loaded = ng.load(model, plugins or ())
    rows = None if table is None else loaded.read(table, o.read_options(context))
    tell_notes(write_report(loaded, output, rows))
    tell(f"Wrote {output}")
