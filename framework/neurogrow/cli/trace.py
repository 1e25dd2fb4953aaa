"""neurogrow trace"""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import neurogrow as ng
from neurogrow.cli import options as o
from neurogrow.cli.terminal import Paragraph, aligned, show, show_json, tell_notes
from neurogrow.errors import SpecError
from neurogrow.text import count, csv_lines, printable, spreadsheet_safe

if TYPE_CHECKING:
    from neurogrow.training.tracing import GrowthTrace, Trace

FIRST_LINES, LAST_LINES, MAX_POCKETS = 36, 12, 20
"""What is shown of a long run: its two ends, and the rows at which the pocket changed."""


@o.with_flags(o.METHOD | o.READING | o.SETTINGS)
def trace(
    context: typer.Context,
    source: Annotated[str, Argument(metavar="SPEC", help="A spec, a table or an example's name.")],
    plugins: o.Plugins = None,
    as_csv: Annotated[bool, Option("--csv", help="Print the whole run as CSV.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the whole run as a JSON list.")] = False,
) -> None:
    """Train, and print each step of growth or, if nothing grows, the arithmetic for each row."""
    from neurogrow.training.fitting import open_source
    from neurogrow.training.tracing import Trace, record_trace

    if as_csv and as_json:
        raise SpecError("give --csv or --json, not both")
    traced = record_trace(*open_source(source, o.settings_of(context), ng.Registry(plugins or ())))
    tell_notes(note for note in traced.notes if note.override is None or note.kind != "method")
    if as_json:
        show_json(traced.records if isinstance(traced, Trace) else traced)
    elif as_csv:
        sys.stdout.write(csv_lines(_rows_csv(traced) if isinstance(traced, Trace) else _events_csv(traced)))
    elif isinstance(traced, Trace):
        show(*_arithmetic(traced))
    else:
        show(aligned([["step", "event", "", ""], *traced.lines()], "><"), traced.ending)


def _events_csv(events: GrowthTrace) -> Iterator[Iterable[str]]:
    keys = list(dict.fromkeys(key for event in events for key in event))
    for row in [keys, *([event.get(key, "") for key in keys] for event in events)]:
        yield [spreadsheet_safe(printable(cell)) if isinstance(cell, str) else json.dumps(cell) for cell in row]


def _rows_csv(traced: Trace) -> Iterator[Iterable[str]]:
    frame = traced.frame()
    yield [spreadsheet_safe(printable(name)) for name in frame.columns]
    yield from (["" if math.isnan(cell) else f"{cell:.12g}" for cell in row] for row in frame.to_numpy(float).tolist())


def _arithmetic(traced: Trace) -> Iterator[Paragraph]:
    records, history = traced.records, traced.model.history
    assert history is not None
    chosen = _chosen(records)
    inputs = list(records[0]["inputs"])
    sources = list(dict.fromkeys(source for weights in traced.start.values() for source in weights))
    header = ["epoch", "row", *inputs, "neuron", "sum", "output", "target", "error", "δ"]
    header += ["bias", *(f"w({source})" for source in sources[1:]), "pocket"]

    lines = list(_lines({"epoch": "start", "weights": traced.start}, inputs, sources))
    for previous, place in zip([-1, *chosen], chosen, strict=False):
        if place > previous + 1:
            lines.append(["…", *[""] * (len(header) - 1)])
        lines += _lines(records[place], inputs, sources)
    filled = [column for column in range(len(header)) if any(line[column] for line in lines)]
    if len(traced.start) == 1 == len(records[0]["outputs"]):
        filled.remove(2 + len(inputs))  # the one neuron needs no name
    yield aligned(([line[column] for column in filled] for line in (header, *lines)), ">")
    shortened = f"Shortened to {len(chosen):,} of {len(records):,} rows; --csv and --json give them all."
    ending = f"After {count(max(record['epoch'] for record in records), 'epoch')}, {history.stop_message}."
    yield [shortened, ending] if len(chosen) < len(records) else ending


def _chosen(records: Sequence[Mapping[str, Any]]) -> list[int]:
    """The places of the records that are shown."""
    height = len(records[0]["outputs"])
    first, last = max(FIRST_LINES // height, 1), max(LAST_LINES // height, 1)
    pockets = [place for place, record in enumerate(records) if "pocket" in record][-MAX_POCKETS:]
    places = range(len(records))
    return sorted({*places[:first], *pockets, *places[-last:]})


def _lines(record: Mapping[str, Any], inputs: Sequence[str], sources: Sequence[str]) -> Iterator[list[str]]:
    """A line for each neuron. The first also says which row this is."""
    from neurogrow.training.tracing import FIGURES

    lead = [str(record["epoch"]), str(record.get("row", "")), *(_number(record, "inputs", name) for name in inputs)]
    for name in record.get("outputs", record["weights"]):
        figures = [_number(record, key, name) for key in FIGURES]
        weights = [_number(record["weights"], name, source) for source in sources]
        pocket = [_number(record["pocket"], name, source) for source in sources if name in record.get("pocket", ())]
        yield [*lead, name, *figures, *weights, ", ".join(filter(None, pocket))]
        lead = [""] * len(lead)


def _number(nested: Mapping[str, Any], key: str, name: str) -> str:
    value = nested.get(key, {}).get(name)
    return "" if value is None else f"{round(value, 6) + 0.0:.6f}".rstrip("0").removesuffix(".")
