"""neurogrow explain"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import neurogrow as ng
from neurogrow.cli import options as o
from neurogrow.cli.terminal import show, show_json, show_table, tell, tell_notes
from neurogrow.files import PLOT, format_of, write_atomically
from neurogrow.text import count, format_number, format_score, shorten

if TYPE_CHECKING:
    from neurogrow.tables.table import Table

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
    elif row is not None:
        _show_row(facts)
    elif pair:
        _show_pair(loaded, facts["pair"])
    else:
        _show_importance(facts)
        _show_interactions(loaded, facts["interactions"])
        for name in [name for name in facts["importance"] if name in facts.get("words", ())][:MAX_TEXTS]:
            _show_words(name, facts["words"][name])
        if "clusters" in facts:
            show()
            show_clusters(loaded, rows)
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


def show_clusters(model: ng.Model, table: Table | None = None) -> None:
    from neurogrow.explanation.explaining import clusters_of
    from neurogrow.explanation.wording import describe_trait

    lines = [["", "size", "what sets it apart from the other rows"]]
    for number, cluster in enumerate(clusters_of(model, table)):
        first, *more = [describe_trait(model.encoding, trait) for trait in cluster.traits] or ["no one column"]
        lines += [[f"cluster {number}", count(cluster.rows, "row"), first], *(["", "", text] for text in more)]
    show_table(lines, "<><")


def _show_importance(facts: dict[str, Any]) -> None:
    from neurogrow.explanation.wording import NOISE, describe_importance

    rises, spreads = list(facts["importance"].items()), facts["importance_spread"]
    greatest = max(rises[0][1], 0) or 1
    total = sum(max(rise, 0) for _, rise in rises) or 1
    lines = [["column", "importance", "±" if spreads else "", "share", ""]]
    for name, rise in rises[:MAX_COLUMNS]:
        bar = (
            "within the noise" if name in facts["importance_within_noise"] else "█" * round(BAR_WIDTH * rise / greatest)
        )
        spread = format_number(spreads[name]) if name in spreads else ""
        lines.append([shorten(name), format_number(rise), spread, f"{max(rise, 0) / total:.0%}", bar])
    show_table(lines, "<>>><")
    if rest := rises[MAX_COLUMNS:]:
        show(f"and {count(len(rest), 'column')} of less importance; --json has all")
    show()
    show(f"Importance is {describe_importance(facts['importance_measure'], facts['importance_rows'])}.")
    if spreads:
        show(NOISE)


def _show_interactions(model: ng.Model, interactions: list[dict[str, Any]]) -> None:
    from neurogrow.explanation.response import response_of
    from neurogrow.explanation.wording import describe_strength

    if interactions:
        lines = [[*map(shorten, each["columns"]), format_number(each["strength"])] for each in interactions[:MAX_PAIRS]]
        show()
        show_table([["column", "acts together with", "strength"], *lines], "<<>")
        show()
        show(f"{describe_strength(response_of(model))} --pair A B shows a pair.")


def _show_pair(model: ng.Model, pair: dict[str, Any]) -> None:
    from neurogrow.explanation.response import response_of
    from neurogrow.explanation.wording import format_answer

    lines = [
        [shorten(value), *(format_answer(model.encoding, answer) for answer in answers)]
        for value, answers in zip(pair["values"], pair["answers"], strict=True)
    ]
    show(f"The mean {shorten(pair['answer'], 50)}:")
    show()
    show_table([[*map(shorten, [pair["column"], *pair["levels"]])], *lines], "<" + ">" * len(pair["levels"]))
    if response_of(model).additive:
        show()
        show("The model is additive, so these columns do not act together.")


def _show_words(column: str, words: list[dict[str, Any]]) -> None:
    from neurogrow.explanation.wording import describe_response, format_change

    lines = [
        [
            shorten(each["word"]),
            format_change(each["change"]),
            shorten(describe_response(each["unit"], [each["of"]]), 50),
        ]
        for each in words
    ]
    show()
    show_table([[f"word in {shorten(column)}", "changes", ""], *lines], "<><")


def _show_row(facts: dict[str, Any]) -> None:
    from neurogrow.explanation.wording import describe_response, format_change, leading_contributions

    prediction = facts["prediction"]
    answers = prediction if isinstance(prediction, list) else [prediction]
    answer = ", ".join(format_number(each) if facts["probability"] is None else str(each) for each in answers)
    chance = format_score("accuracy", facts["probability"])
    show(f"Row {facts['row']}: {answer}" + (f" (the probability of {facts['of']} is {chance})" if chance else ""))
    show()
    steps = [
        [shorten(name), shorten(cell), format_change(step)]
        for name, cell, step in leading_contributions(facts, MAX_COLUMNS)
    ]
    total = shorten(describe_response(facts["unit"], [facts["of"]]), 50)
    show_table([["base", "", format_number(facts["base"])], *steps, [total, "", format_number(facts["value"])]], "<<>")
    show()
    show(f"The base is {facts['base_is']}.")
    show("The contributions are exact." if facts["exact"] else "The contributions are sampled Shapley values.")
