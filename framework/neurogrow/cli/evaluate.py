"""neurogrow evaluate"""

import typer

from neurogrow.cli import options as o
from neurogrow.cli.terminal import show, show_json, show_table, tell_notes
from neurogrow.text import shorten

MOST_SHOWN_CLASSES = 30


def evaluate(
    context: typer.Context,
    model: o.ModelPath,
    table: o.TablePath,
    json: o.Json = False,
    header: o.Header = None,
    separator: o.Separator = None,
    decimal: o.DecimalMark = None,
    encoding: o.TextEncoding = None,
    sheet: o.Sheet = None,
    day_first: o.DayFirst = None,
    plugins: o.Plugins = None,
) -> None:
    """Score a model on a table that has the true answers, with a confusion matrix."""
    from neurogrow.model.loading import load
    from neurogrow.model.scores import MEASURES, format_score

    loaded = load(model, plugins or ())
    scores = loaded.evaluate(loaded.read(table, o.read_options(context)))
    tell_notes(scores.notes)
    if json:
        show_json(scores.as_dict())
        return
    figures = [("rows", f"{scores.rows:,}"), *scores.as_text().items()]
    for target, own in (scores.targets or {}).items():
        figures += [(f"{MEASURES[name]} of {target}", format_score(name, value)) for name, value in own.items()]
    show_table(figures, "<>")
    if scores.labels and scores.confusion:
        show()
        if len(scores.labels) > MOST_SHOWN_CLASSES:
            show(f"The confusion matrix of {len(scores.labels)} classes is in the output of --json.")
            return
        labels = [shorten(str(label), 24) for label in scores.labels]
        rows = [[label, *row] for label, row in zip(labels, scores.confusion, strict=True)]
        show_table([["true \\ predicted", *labels], *rows], "<>")
