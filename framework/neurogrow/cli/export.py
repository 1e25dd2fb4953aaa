"""neurogrow export"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

import neurogrow as ng
from neurogrow.cli import options as o
from neurogrow.cli.terminal import show, show_json, tell, tell_notes
from neurogrow.errors import listing
from neurogrow.files import unused_path
from neurogrow.text import count, format_number

if TYPE_CHECKING:
    from neurogrow.model.exporting import Check, Exported

SIZES = {
    "weight_bytes": "Weights",
    "scratch_bytes": "Scratch memory",
    "flash_bytes": "Flash",
    "ram_bytes": "RAM with stack",
}

Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Set an exporter's option: prefix=iris. Repeatable.")
]


@o.reads_tables
def export(
    context: typer.Context,
    source: o.ModelPath,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help=".onnx, .c (with its .h), .zip (Arduino), .sql or .graphml. Default: STEM.onnx."),
    ] = None,
    precision: Annotated[
        str | None, Option(help="float64 or float32; for C also int16 or int8. Default: float64.")
    ] = None,
    check: Annotated[
        str | None, Option(metavar="TABLE", help="Run the export on a table, and count the predictions that change.")
    ] = None,
    compiler: Annotated[
        str | None, Option(metavar="COMMAND", help='Measure flash and RAM with it: "avr-gcc -mmcu=atmega328p".')
    ] = None,
    from_table: Annotated[
        str | None, Option("--from", metavar="TABLE", help="For SQL: the table or view to read. Default: STEM.")
    ] = None,
    carry: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="For SQL: also select a column, such as an id. Repeatable.")
    ] = None,
    assignments: Assignments = None,
    max_changed: Annotated[
        float | None,
        Option(metavar="SHARE", help="Refuse an export whose rounding spoils more of the predictions. Default: 0.02."),
    ] = None,
    force: o.Force = False,
    json: o.Json = False,
    plugins: o.Plugins = None,
) -> None:
    """Write a model as ONNX, C, an Arduino library, SQL or GraphML."""
    from neurogrow.model.exporting import MAX_CHANGED, choose_exporter, destinations, write_export
    from neurogrow.model.loading import model_of
    from neurogrow.spec.checking import check_spec
    from neurogrow.spec.sources import open_document

    output = output or unused_path(o.stem_of(source), ".onnx")
    registry = ng.Registry(plugins or ())
    flags = {"precision": precision, "compiler": compiler, "table": from_table, "carry": carry or None}
    options = {key: value for key, value in flags.items() if value is not None}
    options |= o.assigned(assignments or (), "prefix=iris")
    exporter = choose_exporter(registry, output, options)
    checked = check_spec(open_document(source), registry)
    files = [(path, None) for path in destinations(exporter, output).values()]
    o.check_outputs(context, files, source, check, checked.data_file)
    model = model_of(checked)
    table = None if check is None else model.read(check, o.read_options(context))
    exported = write_export(model, output, exporter, table, MAX_CHANGED if max_changed is None else max_changed, force)

    tell(f"Wrote {' and '.join(map(str, exported.paths))}")
    tell_notes([*exported.notes, *(() if table is None else table.notes)])
    if json:
        show_json(_as_json(exported))
        return
    for field, title in SIZES.items():
        if (size := getattr(exported, field)) is not None:
            show(f"{title}: {count(size, 'byte')}")
    if exported.check is not None and table is not None:
        show(_describe(exported.check, table.row_word))


def _as_json(exported: "Exported") -> dict[str, object]:
    """`changed` counts the predictions that the check found changed, and `changed_rows` lists them."""
    facts = {"files": list(map(str, exported.paths)), "notes": list(exported.notes)}
    sizes = {field: getattr(exported, field) for field in (*SIZES, "estimated_changed")}
    if (check := exported.check) is None:
        return facts | sizes
    changes = {"rows": check.rows, "changed": len(check.changed), "changed_rows": list(check.changed)}
    values = {"largest_change": check.largest_change, "tolerances": dict(check.tolerances)}
    return facts | sizes | changes | values | {"ran_with": check.ran_with}


def _describe(check: "Check", row_word: str) -> str:

    line = f"Check with {check.ran_with}: {len(check.changed):,} of {count(check.rows, 'prediction')} changed"
    if len(check.tolerances) == 1:
        line += f" by more than {format_number(*check.tolerances.values())}"
    elif check.tolerances:
        limits = [f"{format_number(tolerance)} in {name!r}" for name, tolerance in check.tolerances.items()]
        line += f" by more than {listing(limits)}"
    if check.changed:
        line += f" ({row_word}{'s' * (len(check.changed) > 1)} {listing(check.changed, 8)})"
    if check.largest_change is not None:
        line += f"; the largest difference is {format_number(check.largest_change)}"
    return line
