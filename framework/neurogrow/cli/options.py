"""The arguments and options that several commands share, and how they become a spec's settings."""

from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from neurogrow.errors import SpecError

if TYPE_CHECKING:
    from neurogrow.tables.options import ReadOptions

ModelPath = Annotated[str, Argument(metavar="MODEL", help="A saved model, or a spec that gives all its weights.")]
TablePath = Annotated[
    str, Argument(metavar="TABLE", help="A table's file, a data set's name, or - for standard input.")
]
Plugins = Annotated[
    list[Path] | None, Option("--plugin", metavar="FILE.py", help="Load a one-file plugin. Repeatable.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Force = Annotated[bool, Option("--force", help="Replace a file that is not of the kind that this command writes.")]
Seed = Annotated[int | None, Option(help="The seed of all randomness. Default: 0.")]
Jobs = Annotated[int, Option("--jobs", "-j", help="How many cores to use; -1 for all. The result is the same.")]
Sets = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Set any key of the spec: rule.epochs=50. Repeatable.")
]

MaxNeurons = Annotated[int | None, Option(help="The most neurons, outputs included.")]
MaxParameters = Annotated[int | None, Option(help="The most weights and biases.")]
MaxBytes = Annotated[int | None, Option(help="The most bytes of constants in the int8 C export.")]
MaxSeconds = Annotated[float | None, Option(help="The most time for growth.")]
MaxError = Annotated[float | None, Option(help="Stop once the training error is this low.")]

TextEncoding = Annotated[str | None, Option("--encoding", help="The table's text encoding, such as cp1250.")]
Separator = Annotated[str | None, Option(help="The character between cells, or `tab` or `space`.")]
DecimalMark = Annotated[str | None, Option("--decimal", metavar=".|,", help="The decimal mark.")]
Header = Annotated[bool | None, Option("--header/--no-header", help="Whether the first row names the columns.")]
Skip = Annotated[int | None, Option(metavar="N", help="How many lines come before the header.")]
Missing = Annotated[list[str] | None, Option(metavar="TEXT", help="One more spelling of a missing value. Repeatable.")]
Sheet = Annotated[str | None, Option(help="A workbook's sheet, by name or number.")]
DayFirst = Annotated[bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024.")]

Target = Annotated[list[str] | None, Option(metavar="COLUMN", help="What to predict. Repeatable. Default: the last.")]
TaskName = Annotated[str | None, Option("--task", help="classification, regression or clustering. Default: inferred.")]
Ignore = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Leave a column out, by name or number. Repeatable.")
]
Keep = Annotated[list[str] | None, Option(metavar="COLUMN", help="Use a column that looks like an id. Repeatable.")]
Categorical = Annotated[list[str] | None, Option(metavar="COLUMN", help="Read a column as categories. Repeatable.")]
Group = Annotated[str | None, Option(metavar="COLUMN", help="Hold out whole groups, such as subjects. It is no input.")]
Time = Annotated[str | None, Option(metavar="COLUMN", help="Hold out the latest rows, by these dates or numbers.")]
Weight = Annotated[str | None, Option(metavar="COLUMN", help="How much each row counts. It is no input.")]
ClassWeight = Annotated[str | None, Option(metavar="balanced", help="`balanced` makes every class weigh the same.")]
Loss = Annotated[str | None, Option(help="For values: poisson, tweedie or quantile. Default: squared.")]
Quantile = Annotated[float | None, Option(metavar="Q", help="For --loss quantile. Default: 0.5, the median.")]
Exposure = Annotated[
    str | None, Option(metavar="COLUMN", help="For poisson or tweedie: what multiplies the prediction, such as years.")
]
Increasing = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="The value, or the rarer class, may only rise with it. Repeatable.")
]
Decreasing = Annotated[list[str] | None, Option(metavar="COLUMN", help="It may only fall with this. Repeatable.")]

_READING = {
    "header": Header,
    "skip": Skip,
    "missing": Missing,
    "separator": Separator,
    "decimal": DecimalMark,
    "encoding": TextEncoding,
    "sheet": Sheet,
    "day_first": DayFirst,
}
_KEYS = {
    **{name: f"data.{name}" for name in (*_READING, "target", "task", "ignore", "keep", "categorical")},
    **{name: f"data.{name}" for name in ("group", "time", "weight", "class_weight")},
    **{name: f"data.{name}" for name in ("loss", "quantile", "exposure", "increasing", "decreasing")},
    **{name: f"stop.{name}" for name in ("exact", "criterion", "max_neurons", "max_parameters", "max_seconds")},
    **{name: f"stop.{name}" for name in ("max_bytes", "max_error")},
    **{name: name for name in ("rule", "refine", "seed")},
}


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags that say how a table is read. It finds them in its context."""

    @wraps(command)
    def with_flags(**arguments: Any) -> None:
        command(**{name: value for name, value in arguments.items() if name not in _READING})

    own = signature(command, eval_str=True).parameters.values()
    flags = [Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind) for name, kind in _READING.items()]
    vars(with_flags)["__signature__"] = Signature([*own, *flags])
    return with_flags


def settings_of(context: typer.Context, first: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The spec's keys that a command's flags set, after those in `first` and before those of --set."""
    given = dict(first or {}) | {_KEYS[name]: value for name, value in context.params.items() if name in _KEYS}
    settings: dict[str, Any] = {
        key: list(v) if isinstance(v, tuple) else v for key, v in given.items() if v not in (None, (), [])
    }
    if separator := settings.get("data.separator"):
        settings["data.separator"] = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator, separator)
    for key, value in assigned(context.params.get("sets") or (), "rule.epochs=50").items():
        settings.pop(key, None)  # settings apply in order
        settings[key] = value
    return settings


def assigned(assignments: Iterable[str], example: str) -> dict[str, Any]:
    """The keys and values of --set. A value is read as YAML."""
    values = {}
    for assignment in assignments:
        from neurogrow.spec.yaml_text import parse_yaml

        key, equals, value = assignment.partition("=")
        if not equals or not key.strip():
            raise SpecError(f"--set {assignment}: expected KEY=VALUE, as in {example}")
        document = parse_yaml(value.encode(errors="replace"), f"--set {key}")
        if document.problems:
            raise document.error([])
        values[key.strip()] = document.data
    return values


def read_options(context: typer.Context) -> "ReadOptions":
    """How the command's flags say that a table is to be read."""
    from neurogrow.spec.document import Document
    from neurogrow.spec.problems import require_valid
    from neurogrow.tables.options import ReadOptions

    settings = settings_of(context)
    given = {name: settings[_KEYS[name]] for name in _READING if _KEYS[name] in settings}
    return require_valid(ReadOptions, Document(given))
