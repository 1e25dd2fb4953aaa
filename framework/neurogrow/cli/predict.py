"""neurogrow predict"""

import csv
import io
import json as json_module
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import neurogrow as ng
from neurogrow.cli import options as o
from neurogrow.cli.terminal import tell_notes
from neurogrow.files import FileKind, protect, replacing
from neurogrow.text import csv_lines, printable, spreadsheet_safe

Columns = dict[str, list[Any]]
OPTIONAL_COLUMN = re.compile(r"p\(.*\)|(lower|upper)(\(.*\))?|reason_\d+", re.DOTALL)
MAX_HEADER_BYTES = 1 << 20


@o.reads_tables
def predict(
    context: typer.Context,
    model: o.ModelPath,
    table: o.TablePath,
    output: Annotated[Path | None, Option("--output", "-o", help="A file in place of standard output.")] = None,
    probabilities: Annotated[bool, Option("--probabilities", help="Add each class's probability.")] = False,
    interval: Annotated[
        float | None, Option(metavar="COVERAGE", help="For values: add `lower` and `upper`, to hold this share: 0.9.")
    ] = None,
    reasons: Annotated[
        int | None, Option(metavar="N", min=1, max=100, help="Add the N columns that speak most for each row's answer.")
    ] = None,
    carry: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Copy a column, such as an id, to the output. Repeatable.")
    ] = None,
    raw: Annotated[bool, Option("--raw", help="Put no apostrophe before labels that look like formulas.")] = False,
    json: Annotated[bool, Option("--json", help="Print a JSON list with an object for each row.")] = False,
    force: o.Force = False,
    plugins: o.Plugins = None,
) -> None:
    """Predict each row of a table. Prints CSV: a header, then a row for each row, the prediction first."""
    from neurogrow.encoding.unseen import unseen_notes
    from neurogrow.explanation.contributions import Walks
    from neurogrow.model.intervals import bounds, check_coverage
    from neurogrow.tables.cells import texts_as_written
    from neurogrow.tables.reading import stream_table
    from neurogrow.tables.table import Table

    o.check_outputs(context, [(output, None)], model, table)
    loaded = ng.load(model, plugins or ())
    encoding, held_out, walks = loaded.encoding, loaded.findings.held_out, Walks(loaded) if reasons else None
    names = [target.name for target in encoding.targets] or ["cluster"]
    unseen: Counter[tuple[str, str]] = Counter()
    if interval is not None:
        check_coverage(encoding, held_out, interval)

    def columns_of(part: Table) -> Iterator[tuple[str, list[Any]]]:
        outputs = loaded.outputs(part, unseen)
        answers = encoding.decode(outputs).reshape(len(part), len(names))
        yield from zip(names, answers.T.tolist(), strict=True)
        if probabilities:
            classes = loaded.labels or encoding.output_names or range(len(loaded.network.outputs))
            yield from zip(map("p({})".format, classes), loaded.probabilities(outputs).round(6).T.tolist(), strict=True)
        if interval is not None:
            lower, upper = bounds(encoding, held_out, part, answers, interval)
            for place, name in enumerate(names):
                whose = f"({name})" if len(names) > 1 else ""
                yield f"lower{whose}", lower[:, place].tolist()
                yield f"upper{whose}", upper[:, place].tolist()
        for number, cells in enumerate(walks.reasons(part, outputs, reasons) if walks and reasons else (), 1):
            yield f"reason_{number}", cells
        for name in dict.fromkeys(map(part.find, carry or ())):
            yield name, texts_as_written(part.columns[name])

    def answered() -> Iterator[Columns]:
        notes = []
        for part in stream_table(table, o.read_options(context), encoding, loaded.datasets, as_written=carry or []):
            columns, notes = {}, part.notes
            for name, cells in columns_of(part):
                while name in columns:  # as when the true answers are carried
                    name += "_"
                columns[name] = cells
            yield columns
        tell_notes([*notes, *unseen_notes(unseen)])

    batches = answered()
    if first := next(batches, None):
        protect(FileKind("a table of these predictions", partial(_are_predictions, list(first))), output, force=force)
        batches = chain([first], batches)
    on_screen = output is None and sys.stdout.isatty()
    with replacing(output) if output else nullcontext(sys.stdout.buffer) as file:
        for text in _as_json(batches) if json else _as_csv(batches, raw, on_screen):
            file.write(text.encode(errors="backslashreplace"))


def _are_predictions(names: list[str], content: bytes) -> bool:
    """Whether a CSV or JSON file's first column is the same answer, and its others are ours or are carried again."""
    text = content[:MAX_HEADER_BYTES].decode(errors="replace")
    try:
        if text.startswith("[\n  {"):
            header = list(json_module.JSONDecoder().raw_decode(text, text.index("{"))[0])
        else:
            header = next(csv.reader(io.StringIO(text, newline="")))
    except (ValueError, csv.Error):
        return False
    known = {*names, *map(spreadsheet_safe, names)}
    is_ours = [name in known or OPTIONAL_COLUMN.fullmatch(name) for name in header]
    return text == "[]\n" or (header[:1] in ([names[0]], [spreadsheet_safe(names[0])]) and all(is_ours))


def _as_csv(batches: Iterator[Columns], raw: bool, on_screen: bool) -> Iterator[str]:
    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        text = value if raw else spreadsheet_safe(value)
        return printable(text) if on_screen else text

    for number, columns in enumerate(batches):
        header = [columns] if number == 0 else []
        yield csv_lines(map(cell, row) for row in chain(header, zip(*columns.values(), strict=True)))


def _as_json(batches: Iterator[Columns]) -> Iterator[str]:
    opening = "["
    for columns in batches:
        for row in zip(*columns.values(), strict=True):
            yield f"{opening}\n  {json_module.dumps(dict(zip(columns, row, strict=True)))}"
            opening = ","
    yield "[]\n" if opening == "[" else "\n]\n"
