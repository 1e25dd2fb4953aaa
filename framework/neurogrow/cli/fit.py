"""neurogrow fit"""

from __future__ import annotations

import tempfile
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import neurogrow as ng
from neurogrow.cli import options as o
from neurogrow.cli.terminal import tell, tell_notes
from neurogrow.errors import OutputError, SpecError
from neurogrow.files import ANIMATION, DIAGRAM, MODEL, REPORT, unused_path
from neurogrow.text import count

if TYPE_CHECKING:
    from neurogrow.tables.table import Table
    from neurogrow.training.setup import Setup

NOT_EXACT = 1


@o.with_flags(o.METHOD | o.FITTING | o.BUDGETS | o.DATA | o.READING | o.SETTINGS)
def fit(
    context: typer.Context,
    source: Annotated[str, Argument(help="A table, a spec, a saved model to grow further, or an example's name.")],
    output: Annotated[Path | None, Option("--output", "-o", help="The model's file. Default: STEM.model.json.")] = None,
    diagram: Annotated[Path | None, Option(help="Also draw the network, as .svg, .png, .pdf, .dot or .gv.")] = None,
    report: Annotated[Path | None, Option(help="Also write the HTML report.")] = None,
    animation: Annotated[Path | None, Option(help="For one or two inputs: also animate the learning, as .gif.")] = None,
    data: Annotated[str | None, Option(metavar="TABLE", help="A table in place of the spec's own data.")] = None,
    validation: Annotated[str | None, Option(metavar="TABLE", help="A table that chooses the size.")] = None,
    test: Annotated[str | None, Option(metavar="TABLE", help="A table that is only scored, at the end.")] = None,
    baseline: Annotated[bool, Option(help="Whether to score a linear model too.")] = True,
    jobs: o.Jobs = 1,
    force: o.Force = False,
    plugins: o.Plugins = None,
    json: o.Json = False,
) -> None:
    """Grow a network, and save it. Exits 1 if an exact fit leaves errors."""
    from neurogrow.cli.progress import showing_progress
    from neurogrow.cli.summary import Summary
    from neurogrow.training.fitting import Interrupted, linear_baseline, open_source, prepare, train
    from neurogrow.training.second_scores import add_second_scores

    checked, _ = open_source(source, o.settings_of(context), ng.Registry(plugins or ()), data)
    outputs = [(output or unused_path(o.stem_of(source), ".model.json"), MODEL), (diagram, DIAGRAM), (report, REPORT)]
    o.check_outputs(context, [*outputs, (animation, ANIMATION)], source, checked.data_file, validation, test)
    if [str(checked.data_file), validation, test].count("-") > 1:
        raise SpecError("only one table can come from standard input")

    setup = prepare(checked, validation=validation, jobs=jobs)
    tell_notes(setup.notes)
    unseen = None if test is None else _test_table(test, setup, context)
    if animation:
        from neurogrow.views.animation import start_filming

        film_of = start_filming(setup)

    def save() -> Path:
        return _save(fitted.model, output or unused_path(o.stem_of(source), ".model.json"))

    try:
        with showing_progress(checked.registry, labelled=setup.rows.encoding.task != "regression"):
            fitted = train(setup)
    except Interrupted as interruption:
        stem = output.parent / o.stem_of(str(output)) if output else o.stem_of(source)
        best = interruption.model
        path = _save(best, unused_path(stem, ".interrupted.model.json"))
        tell(f"Interrupted. Saved the best network so far, with {count(best.network.n_neurons, 'neuron')}, to {path}.")
        tell_notes(interruption.fit.notes[len(setup.notes) :])
        raise
    except KeyboardInterrupt:
        tell("Interrupted before the first step had ended, so there is no network to save.")
        raise

    history = fitted.model.history
    assert history is not None
    tell_notes(fitted.notes[len(setup.notes) :])
    try:
        film = film_of(fitted.model) if animation else None  # before it sees the baseline learn
        has_unseen_rows = history.folds or unseen is not None  # a penalised model is no yardstick on training rows
        linear = linear_baseline(fitted) if baseline and has_unseen_rows else None
        add_second_scores(fitted)
        if linear and (theirs := linear.findings.held_out):
            fitted.model = fitted.model.with_held_out(linear=theirs.scores.model_copy(update={"confusion": None}))
    except BaseException:
        tell(f"Stopped after training. Saved the finished model, without its baselines, to {save()}.")
        raise
    written, summary = [save()], Summary(fitted, linear, unseen, validation)
    try:
        if diagram:
            fitted.model.render(diagram)
            written.append(diagram)
        if report:
            from neurogrow.views.report.page import write_report

            shown, place = (setup.rows.table, 0) if unseen is None else (unseen, -1)
            write_report(fitted.model, report, shown, summary.scored[place] if summary.scored else None)
            written.append(report)
        if film and animation:
            film.save(animation)
            written.append(animation)
    finally:
        summary.show(written, json)
    if history.exact and history.stop_reason not in ("exact", "max_error"):
        raise typer.Exit(NOT_EXACT)


def _test_table(path: str, setup: Setup, context: typer.Context) -> Table:
    """It is checked now, so that a fault in it costs no training."""
    from neurogrow.data.preparation import weighted_as_in_training
    from neurogrow.tables.reading import read_table

    encoding = setup.rows.encoding
    if not encoding.targets:
        raise SpecError("a clustering has no targets, so it takes no --test table")
    table = read_table(path, o.read_options(context), like=encoding, datasets=setup.checked.datasets)
    encoding.target_columns(table)
    encoding.encode(table, Counter())
    return weighted_as_in_training(encoding, table)


def _save(model: ng.Model, path: Path) -> Path:
    """Save the model there or, failing that, somewhere: training is not to be lost."""
    try:
        model.save(path, force=True)  # it was inspected before training
    except OutputError as error:
        rescue = Path(tempfile.mkdtemp(prefix="neurogrow-")) / f"{o.stem_of(str(path))}.model.json"
        model.save(rescue)
        raise OutputError(f"{error}. The model is safe in {rescue}") from error
    return path
