"""neurogrow evaluate"""

from collections.abc import Sequence

import typer

import neurogrow as ng
from neurogrow.cli import options as o
from neurogrow.cli.terminal import show, show_json, show_table, tell_notes
from neurogrow.errors import listing
from neurogrow.text import MEASURES, format_score, shorten

MAX_SHOWN_CLASSES = 30


@o.reads_tables
def evaluate(
    context: typer.Context,
    model: o.ModelPath,
    table: o.TablePath,
    json: o.Json = False,
    plugins: o.Plugins = None,
) -> None:
    """Score a model on a table that has the true answers, with a confusion matrix."""

    loaded = ng.load(model, plugins or ())
    scores = loaded.evaluate(loaded.read(table, o.read_options(context)))
    tell_notes(scores.notes)
    if json:
        show_json(scores.as_dict())
        return
    overall = scores.as_text()
    if scores.positive is not None and "average precision" in overall:
        overall[f"average precision of {shorten(str(scores.positive), 24)}"] = overall.pop("average precision")
    show_table([("rows", f"{scores.rows:,}"), *overall.items()], "<>")
    if scores.targets:
        measures = [name for name in MEASURES if any(name in own for own in scores.targets.values())]
        rows = [[target, *(format_score(m, own.get(m)) for m in measures)] for target, own in scores.targets.items()]
        show()
        show_table([["", *(MEASURES[name] for name in measures)], *rows], "<>")
    if scores.labels:
        show()
        _show_classes(scores)


def _show_classes(scores: "ng.Scores") -> None:

    assert scores.labels and scores.confusion and scores.recall and scores.precision
    if len(scores.labels) > MAX_SHOWN_CLASSES:
        show(f"The confusion matrix of {len(scores.labels)} classes is in the output of --json.")
    else:
        labels = [shorten(str(label), 24) for label in scores.labels]
        by_class = zip(labels, scores.confusion, scores.recall, scores.precision, strict=True)
        rows = [
            [label, *counts, format_score("recall", recall), format_score("precision", precision)]
            for label, counts, recall, precision in by_class
        ]
        show_table([["true \\ predicted", *labels, "recall", "precision"], *rows], "<>")
    if missed := scores.never_predicted:
        show()
        show(f"{never_predicted(missed)}.")


def never_predicted(labels: Sequence[object]) -> str:
    return f"{listing(map(repr, labels), 6)} {'is' if len(labels) == 1 else 'are'} never predicted"
