"""neurogrow evaluate"""

from collections.abc import Iterator, Sequence

import typer

import neurogrow as ng
from neurogrow.cli import options as o
from neurogrow.cli.terminal import Paragraph, aligned, show, show_json, tell_notes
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
    else:
        show(*_paragraphs(scores))


def _paragraphs(scores: "ng.Scores") -> Iterator[Paragraph]:
    overall = scores.as_text()
    if scores.positive is not None and "average precision" in overall:
        overall[f"average precision of {shorten(str(scores.positive), 24)}"] = overall.pop("average precision")
    yield aligned([("rows", f"{scores.rows:,}"), *overall.items()], "<>")
    if scores.targets:
        measures = [name for name in MEASURES if any(name in own for own in scores.targets.values())]
        rows = [[target, *(format_score(m, own.get(m)) for m in measures)] for target, own in scores.targets.items()]
        yield aligned([["", *(MEASURES[name] for name in measures)], *rows], "<>")
    if len(labels := [shorten(str(label), 24) for label in scores.labels or ()]) > MAX_SHOWN_CLASSES:
        yield f"The confusion matrix of {len(labels)} classes is in the output of --json."
    elif scores.confusion and scores.recall and scores.precision:
        by_class = zip(labels, scores.confusion, scores.recall, scores.precision, strict=True)
        matrix = [[label, *counts, *(format_score("recall", r) for r in rates)] for label, counts, *rates in by_class]
        yield aligned([["true \\ predicted", *labels, "recall", "precision"], *matrix], "<>")
    if missed := scores.never_predicted:
        yield f"{never_predicted(missed)}."


def never_predicted(labels: Sequence[object]) -> str:
    return f"{listing(map(repr, labels), 6)} {'is' if len(labels) == 1 else 'are'} never predicted"
