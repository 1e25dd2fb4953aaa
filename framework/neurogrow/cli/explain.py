"""neurogrow explain"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import neurogrow as ng
from neurogrow.cli import options as o
from neurogrow.cli.terminal import Paragraph, aligned, show, show_json, tell, tell_notes
from neurogrow.files import PLOT, format_of, write_atomically
from neurogrow.text import count, format_number, format_score, shorten

MAX_COLUMNS, MAX_TEXTS, MAX_PAIRS = 20, 3, 5
BAR_WIDTH = 24


@o.reads_tables
def explain(
    context: typer.Context,
    model: o.ModelPath,
    table: Annotated[str | None, Argument(help="Rows to explain, and to average the effects over.")] = None,
    row: Annotated[int | None, Option(help="Explain this row's answer. The first below the header is 1.")] = None,
    pair: Annotated[
        tuple[str, str] | None, Option(metavar="A B", help="Show how these two columns act together.")
    ] = None,
    of: Annotated[
        str | None, Option(metavar="NAME", help="The class or target to explain. Default: the predicted or first.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Plot the effects, the row or the pair, as .svg, .png or .pdf.")
    ] = None,
    force: o.Force = False,
    json: o.Json = False,
    plugins: o.Plugins = None,
) -> None:
    """Say which columns matter and how, or why one row got its answer."""
    o.check_outputs(context, [(output, PLOT)], model, table)
    loaded = ng.load(model, plugins or ())
    rows = None if table is None else loaded.read(table, o.read_options(context))
    facts = loaded.explain(rows, row, of=of, pair=pair)
    tell_notes([*(rows.notes if rows else ()), *facts.get("notes", ())])
    if json:
        show_json(facts)
    else:
        show(*(_row(facts) if row is not None else _pair(loaded, facts["pair"]) if pair else _model(loaded, facts)))
    if output:
        from neurogrow.views import explanations
        from neurogrow.views.figures import encoded

        if row is not None:
            figure = explanations.waterfall(facts)
        elif pair:
            figure = explanations.pair(loaded, *pair, rows, of)
        else:
            figure = explanations.effects(loaded, rows, list(facts["importance"])[: explanations.MAX_EFFECTS])
        write_atomically(output, encoded(figure, format_of(output, PLOT)))
        tell(f"Wrote {output}")


def _model(model: "ng.Model", facts: dict[str, Any]) -> Iterator[Paragraph]:
    from neurogrow.explanation import wording

    yield _importance(facts)
    meaning = wording.describe_importance(facts["importance_measure"], facts["importance_rows"])
    yield [f"Importance is {meaning}.", *([wording.NOISE] if facts["importance_spread"] else [])]
    if interactions := facts["interactions"][:MAX_PAIRS]:
        pairs = [[*map(shorten, each["columns"]), format_number(each["strength"])] for each in interactions]
        yield aligned([["column", "acts together with", "strength"], *pairs], "<<>")
        yield f"{wording.describe_strength(model)} --pair A B shows a pair."
    for column in [name for name in facts["importance"] if name in facts.get("words", ())][:MAX_TEXTS]:
        lines = [[f"word in {shorten(column)}", "changes", ""]]
        for each in facts["words"][column]:
            what = shorten(wording.describe_response(each["unit"], [each["of"]]), 50)
            lines.append([shorten(each["word"]), wording.format_change(each["change"]), what])
        yield aligned(lines, "<><")
    if "clusters" in facts:
        yield clusters_table(model, facts["clusters"])


def _importance(facts: dict[str, Any]) -> Iterator[str]:
    rises, spreads = list(facts["importance"].items()), facts["importance_spread"]
    greatest = max(rises[0][1], 0) or 1
    total = sum(max(rise, 0) for _, rise in rises) or 1
    lines = [["column", "importance", "±" if spreads else "", "share", ""]]
    for name, rise in rises[:MAX_COLUMNS]:
        is_noise = name in facts["importance_within_noise"]
        bar = "within the noise" if is_noise else "█" * round(BAR_WIDTH * rise / greatest)
        spread = format_number(spreads[name]) if name in spreads else ""
        lines.append([shorten(name), format_number(rise), spread, f"{max(rise, 0) / total:.0%}", bar])
    yield from aligned(lines, "<>>><")
    if rest := rises[MAX_COLUMNS:]:
        yield f"and {count(len(rest), 'column')} of less importance; --json has all"


def clusters_table(model: "ng.Model", clusters: list[dict[str, Any]]) -> Paragraph:
    from neurogrow.explanation.wording import describe_trait

    lines = [["", "size", "what sets it apart from the other rows"]]
    for number, cluster in enumerate(clusters):
        first, *more = [describe_trait(model.encoding, **trait) for trait in cluster["traits"]] or ["no one column"]
        lines += [[f"cluster {number}", count(cluster["rows"], "row"), first], *(["", "", text] for text in more)]
    return aligned(lines, "<><")


def _pair(model: "ng.Model", pair: dict[str, Any]) -> Iterator[Paragraph]:
    from neurogrow.explanation.response import response_of
    from neurogrow.explanation.wording import format_answer

    lines = [list(map(shorten, [pair["column"], *pair["levels"]]))]
    for value, answers in zip(pair["values"], pair["answers"], strict=True):
        lines.append([shorten(value), *(format_answer(model.encoding, answer) for answer in answers)])
    yield f"The mean {shorten(pair['answer'], 50)}:"
    yield aligned(lines, "<>")
    if response_of(model).additive:
        yield "The model is additive, so these columns do not act together."


def _row(facts: dict[str, Any]) -> Iterator[Paragraph]:
    from neurogrow.explanation.wording import describe_response, format_change, leading_contributions

    prediction = facts["prediction"]
    answers = prediction if isinstance(prediction, list) else [prediction]
    answer = ", ".join(format_number(each) if facts["probability"] is None else str(each) for each in answers)
    chance = format_score("accuracy", facts["probability"])
    yield f"Row {facts['row']}: {answer}" + (f" (the probability of {facts['of']} is {chance})" if chance else "")
    leading = leading_contributions(facts, MAX_COLUMNS)
    steps = [[shorten(name), shorten(cell), format_change(step)] for name, cell, step in leading]
    total = shorten(describe_response(facts["unit"], [facts["of"]]), 50)
    yield aligned(
        [["base", "", format_number(facts["base"])], *steps, [total, "", format_number(facts["value"])]], "<<>"
    )
    how = "exact" if facts["exact"] else "sampled Shapley values"
    yield [f"The base is {facts['base_is']}.", f"The contributions are {how}."]
