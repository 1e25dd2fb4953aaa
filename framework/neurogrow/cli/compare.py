"""neurogrow compare"""

from __future__ import annotations

import json as json_module
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import neurogrow as ng
from neurogrow.cli import options as o
from neurogrow.cli.terminal import aligned, show, show_json, tell, tell_notes, worded
from neurogrow.files import COMPARISON, write_atomically
from neurogrow.text import csv_lines, spreadsheet_safe

CACHE = Path(".neurogrow_cache")
ALL_FAILED = 1


@o.with_flags(o.BUDGETS | o.COLUMNS | o.DEMANDS | o.READING)
def compare(
    context: typer.Context,
    sources: Annotated[
        list[str],
        Argument(metavar="TABLE...", help="Tables, data sets, or specs whose data to use; or one experiment's spec."),
    ],
    strategies: Annotated[
        list[str] | None, Option("--strategy", help="A strategy. Repeatable. Default: all that suit the task.")
    ] = None,
    outputs: Annotated[
        list[Path] | None,
        Option("--output", "-o", help="Results as .csv, .json, .md or .tex; a plot as .png, .svg or .pdf. Repeatable."),
    ] = None,
    folds: Annotated[int | None, Option(help="How many folds. Default: 5.")] = None,
    seeds: Annotated[int | None, Option(help="How often to repeat it all, on new folds. Default: 1.")] = None,
    baselines: Annotated[
        bool | None,
        Option("--baselines/--no-baselines", help="Whether scikit-learn's linear model, MLP and boosting take part."),
    ] = None,
    cache: Annotated[bool, Option(help=f"Whether to keep finished fits in {CACHE}, and use those there.")] = True,
    jobs: o.Jobs = 1,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")] = None,
    target: o.Target = None,
    task: o.TaskName = None,
    seed: o.Seed = None,
    sets: o.Sets = None,
    force: o.Force = False,
    plugins: o.Plugins = None,
    json: o.Json = False,
    csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    per_fit: Annotated[
        bool | None,
        Option("--per-fit/--means", help="What the CSV's rows are. Default: fits, given several tables or seeds."),
    ] = None,
) -> None:
    """Cross-validate strategies and baselines on the same folds. Ctrl-C prints those that have finished."""
    from neurogrow.cli.progress import progress_bar
    from neurogrow.comparison import running
    from neurogrow.comparison.design import design_of, with_arguments
    from neurogrow.comparison.formats import caption, cells

    outputs, plugins, settings = outputs or [], plugins or [], o.settings_of(context)
    design = design_of(sources if len(sources) > 1 else sources[0], ng.Registry(plugins))
    design = with_arguments(design, strategies, settings, {}, seeds=seeds, folds=folds, baselines=baselines)
    tables = design.tables()
    data_files = [table.spec.data_file for table in tables.values()]
    o.check_outputs(context, [(path, COMPARISON) for path in outputs], *sources, *data_files)
    by_fit = (len(tables) > 1 or design.seeds > 1) if per_fit is None else per_fit

    def report(comparison: ng.Comparison) -> None:
        tell_notes(comparison.notes)
        if json:
            show_json(_as_data(comparison))
        elif csv:
            sys.stdout.write(_as_csv(comparison, by_fit))
        elif comparison.results:
            show(aligned(cells(comparison), "<>"), caption(comparison))

    def progress(done: int, total: int) -> None:
        update(completed=done, total=total, figures=f"{done}/{total}")

    try:
        with progress_bar("Fitting") as update:
            comparison = running.run(design, plugins, jobs, scheduler, CACHE if cache else None, progress)
    except (running.ComparisonInterrupted, running.ClusterLostError) as ending:
        if isinstance(ending, KeyboardInterrupt):
            tell(
                f"Interrupted; {len(ending.comparison.results)} had finished." + " No file was written." * bool(outputs)
            )
        report(ending.comparison)
        raise
    report(comparison)
    for path in outputs:
        write_atomically(path, _as_file(comparison, path.suffix.lower(), by_fit))
        tell(f"Wrote {path}")
    if all(result["error"] for result in comparison.results):
        raise typer.Exit(ALL_FAILED)


def _as_data(comparison: ng.Comparison) -> dict[str, object]:
    return asdict(comparison) | {"notes": worded(comparison.notes), "winner": comparison.winner}


def _as_csv(comparison: ng.Comparison, per_fit: bool) -> str:
    frame = comparison.to_frame(per_fit).map(lambda cell: spreadsheet_safe(cell) if isinstance(cell, str) else cell)
    return csv_lines([frame.columns, *frame.astype(object).where(frame.notna(), None).itertuples(index=False)])


def _as_file(comparison: ng.Comparison, suffix: str, per_fit: bool) -> str | bytes:
    match suffix:
        case ".csv":
            return _as_csv(comparison, per_fit)
        case ".json":
            return json_module.dumps(_as_data(comparison), indent=2) + "\n"
        case ".md":
            return comparison.to_markdown()
        case ".tex":
            return comparison.to_latex()
    from neurogrow.views.figures import encoded

    return encoded(comparison.plot(), suffix[1:])
