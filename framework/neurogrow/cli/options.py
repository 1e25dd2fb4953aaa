"""The arguments and options that several commands share, and how they become a spec's settings."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from neurogrow.errors import SpecError
from neurogrow.files import FileKind, check_writable, format_of, protect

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

MaxError = Annotated[float | None, Option(help="Stop once the training error is this low.")]
Target = Annotated[list[str] | None, Option(metavar="COLUMN", help="What to predict. Repeatable. Default: the last.")]
TaskName = Annotated[str | None, Option("--task", help="classification, regression or clustering. Default: inferred.")]


def _flag(kind: Any, meaning: str, metavar: str | None = None, names: Sequence[str] = ()) -> Any:
    return Annotated[kind | None, Option(*names, metavar=metavar, help=meaning)]


BUDGETS = {
    "max_neurons": _flag(int, "The most neurons, outputs included."),
    "max_parameters": _flag(int, "The most weights and biases."),
    "max_bytes": _flag(int, "The most bytes of constants in the int8 C export."),
    "max_seconds": _flag(float, "The most time for growth."),
}
COLUMNS = {
    "ignore": _flag(list[str], "Leave a column out, by name or number. Repeatable.", "COLUMN"),
    "keep": _flag(list[str], "Use a column that looks like an id. Repeatable.", "COLUMN"),
    "categorical": _flag(list[str], "Read a column as categories. Repeatable.", "COLUMN"),
    "group": _flag(str, "Hold out whole groups, such as subjects. It is no input.", "COLUMN"),
    "time": _flag(str, "Hold out the latest rows, by these dates or numbers.", "COLUMN"),
    "weight": _flag(str, "How much each row counts. It is no input.", "COLUMN"),
    "class_weight": _flag(str, "`balanced` makes every class weigh the same.", "balanced"),
}
DEMANDS = {
    "loss": _flag(str, "For values: poisson, tweedie or quantile. Default: squared."),
    "quantile": _flag(float, "For --loss quantile. Default: 0.5, the median.", "Q"),
    "exposure": _flag(str, "For poisson or tweedie: what multiplies the prediction, such as years.", "COLUMN"),
    "increasing": _flag(list[str], "The value, or the rarer class, may only rise with it. Repeatable.", "COLUMN"),
    "decreasing": _flag(list[str], "It may only fall with this. Repeatable.", "COLUMN"),
}
READING = {
    "header": _flag(bool, "Whether the first row names the columns."),
    "skip": _flag(int, "How many lines come before the header.", "N"),
    "missing": _flag(list[str], "One more spelling of a missing value. Repeatable.", "TEXT"),
    "separator": _flag(str, "The character between cells, or `tab` or `space`."),
    "decimal": _flag(str, "The decimal mark.", ".|,"),
    "encoding": _flag(str, "The table's text encoding, such as cp1250."),
    "sheet": _flag(str, "A workbook's sheet, by name or number."),
    "day_first": _flag(bool, "How to read 01/02/2024.", names=["--day-first/--month-first"]),
}
_KEYS = {
    **{name: name for name in ("strategy", "rule", "refine", "threshold", "seed")},
    **{name: f"data.{name}" for name in ("target", "task", *COLUMNS, *DEMANDS, *READING)},
    **{name: f"strategy.{name}" for name in ("clusters", "additive")},
    **{name: f"stop.{name}" for name in ("exact", "criterion", "max_error", *BUDGETS)},
}
"""The key of the spec that each flag sets, in the order in which they apply."""


def with_flags(flags: Mapping[str, Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these flags too. It finds them in its context, by `settings_of` or `read_options`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**arguments: Any) -> None:
            command(**{name: value for name, value in arguments.items() if name not in flags})

        own = signature(command, eval_str=True).parameters.values()
        added = [Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind) for name, kind in flags.items()]
        vars(run)["__signature__"] = Signature([*own, *added])
        return run

    return decorate


reads_tables = with_flags(READING)


def settings_of(context: typer.Context) -> dict[str, Any]:
    """The spec's keys that a command's flags set, and then those of --set."""
    given = {key: context.params.get(name) for name, key in _KEYS.items()}
    settings: dict[str, Any] = {
        key: list(v) if isinstance(v, tuple) else v for key, v in given.items() if v not in (None, (), [])
    }
    if separator := settings.get("data.separator"):
        settings["data.separator"] = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator, separator)
    if "threshold" in settings:
        with suppress(ValueError):  # it is a word
            settings["threshold"] = float(settings["threshold"])
    for key, value in assigned(context.params.get("sets") or (), "rule.epochs=50").items():
        settings.pop(key, None)  # settings apply in order
        settings[key] = value
    return settings


def check_outputs(
    context: typer.Context, outputs: Iterable[tuple[Path | None, FileKind | None]], *inputs: str | None
) -> None:
    """Refuse, before any work is done, outputs that cannot be written or would destroy something.

    The command's plugins count among its inputs. An output without a kind is inspected when it is written.
    """
    sources = [Path(name) for name in (*inputs, *(context.params.get("plugins") or ())) if name not in (None, "-")]
    given = [(path, kind) for path, kind in outputs if path]
    check_writable([path for path, _ in given], sources)
    for path, kind in given:
        if kind:
            format_of(path, kind)
            protect(kind, path, force=context.params["force"])


def stem_of(source: str) -> Path:
    """The name, in the working folder, that outputs take from their source."""
    return Path("stdin" if source == "-" else Path(source).stem.removesuffix(".model"))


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
    given = {name: settings[_KEYS[name]] for name in READING if _KEYS[name] in settings}
    return require_valid(ReadOptions, Document(given))
