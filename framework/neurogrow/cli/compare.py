"""neurogrow compare"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import neurogrow as ng
from neurogrow.cli import options as o
from neurogrow.cli.terminal import aligned, json_text, show, tell, tell_notes, worded
from neurogrow.files import COMPARISON, format_of, write_atomically
from neurogrow.text import csv_lines, spreadsheet_safe

CACHE = Path(".neurogrow_cache")
ALL_FAILED = 1


@o.with_flags(o.BUDGETS | o.DATA | o.READING | o.SETTINGS)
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
    from neurogrow.comparison.design import design_of
    from neurogrow.comparison.formats import caption, cells

    sizes, outputs = {"seeds": seeds, "folds": folds, "baselines": baselines}, outputs or []
    source = sources if len(sources) > 1 else sources[0]
    design = design_of(source, strategies, o.settings_of(context), {}, plugins or (), **sizes)
    data_files = [table.spec.data_file for table in design.tables().values()]
    o.check_outputs(context, [(path, COMPARISON) for path in outputs], *sources, *data_files)
    by_fit = (len(data_files) > 1 or design.seeds > 1) if per_fit is None else per_fit

    def report(comparison: ng.Comparison) -> None:
        tell_notes(comparison.notes)
        if json or csv:
            print(_written(comparison, "json" if json else "csv", by_fit), end="")
        elif comparison.results:
            show(aligned(cells(comparison), "<>"), caption(comparison))

    def progress(done: int, total: int) -> None:
        update(completed=done, total=total, figures=f"{done}/{total}")

    try:
        with progress_bar("Fitting") as update:
            comparison = running.run(design, jobs, scheduler, CACHE if cache else None, progress)
    except (ng.ComparisonInterrupted, ng.ClusterLostError) as ending:
        if isinstance(ending, KeyboardInterrupt):
            unwritten = " No file was written." if outputs else ""
            tell(f"Interrupted; {len(ending.comparison.results)} had finished.{unwritten}")
        report(ending.comparison)
        raise
    report(comparison)
    for path in outputs:
        write_atomically(path, _written(comparison, format_of(path, COMPARISON), by_fit))
        tell(f"Wrote {path}")
    if all(result["error"] for result in comparison.results):
        raise typer.Exit(ALL_FAILED)


def _written(comparison: "ng.Comparison", form: str, per_fit: bool) -> str | bytes:
    if form == "csv":
        frame = comparison.to_frame(per_fit).map(lambda cell: spreadsheet_safe(cell) if isinstance(cell, str) else cell)
        return csv_lines([frame.columns, *frame.astype(object).where(frame.notna(), None).itertuples(index=False)])
    if form == "json":
        return json_text(asdict(comparison) | {"notes": worded(comparison.notes), "winner": comparison.winner})
    if form in ("md", "tex"):
        return comparison.to_markdown() if form == "md" else comparison.to_latex()
    from neurogrow.views.figures import encoded

    return encoded(comparison.plot(), form)
