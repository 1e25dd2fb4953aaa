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
Jobs = Annotated[int, Option("--jobs", "-j", help="How many cores to use; -1 for all. The result is the same.")]


def _flag(kind: Any, meaning: str, metavar: str | None = None, names: Sequence[str] = ()) -> Any:
    return Annotated[kind | None, Option(*names, metavar=metavar, help=meaning)]


METHOD = {
    "strategy": _flag(str, "How to grow; see `neurogrow plugins`."),
    "rule": _flag(str, "How to train. Default: the spec's own, or the strategy's."),
    "stop.max_error": _flag(float, "Stop once the training error is this low."),
}
FITTING = {
    "stop.criterion": _flag(str, "What chooses the size. Default: validation."),
    "stop.exact": _flag(bool, "Grow until no training row is wrong."),
    "refine": _flag(list[str], "A refiner to apply after growth. Repeatable."),
    "threshold": _flag(str, "For two classes: the probability from which the rarer is predicted, or `auto`.", "P|auto"),
    "strategy.clusters": _flag(int, "For clustering: how many clusters."),
    "strategy.additive": _flag(bool, "Keep to one curve or look-up for each column.", names=["--additive"]),
}
BUDGETS = {
    "stop.max_neurons": _flag(int, "The most neurons, outputs included."),
    "stop.max_parameters": _flag(int, "The most weights and biases."),
    "stop.max_bytes": _flag(int, "The most bytes of constants in the int8 C export."),
    "stop.max_seconds": _flag(float, "The most time for growth."),
}
DATA = {
    "data.target": _flag(list[str], "What to predict. Repeatable. Default: the last.", "COLUMN"),
    "data.task": _flag(str, "classification, regression or clustering. Default: inferred."),
    "data.ignore": _flag(list[str], "Leave a column out, by name or number. Repeatable.", "COLUMN"),
    "data.keep": _flag(list[str], "Use a column that looks like an id. Repeatable.", "COLUMN"),
    "data.categorical": _flag(list[str], "Read a column as categories. Repeatable.", "COLUMN"),
    "data.group": _flag(str, "Hold out whole groups, such as subjects. It is no input.", "COLUMN"),
    "data.time": _flag(str, "Hold out the latest rows, by these dates or numbers.", "COLUMN"),
    "data.weight": _flag(str, "How much each row counts. It is no input.", "COLUMN"),
    "data.class_weight": _flag(str, "`balanced` makes every class weigh the same.", "balanced"),
    "data.loss": _flag(str, "For values: poisson, tweedie or quantile. Default: squared."),
    "data.quantile": _flag(float, "For --loss quantile. Default: 0.5, the median.", "Q"),
    "data.exposure": _flag(str, "For poisson or tweedie: what multiplies the prediction, such as years.", "COLUMN"),
    "data.increasing": _flag(list[str], "The value, or rarer class, may only rise with it. Repeatable.", "COLUMN"),
    "data.decreasing": _flag(list[str], "It may only fall with this. Repeatable.", "COLUMN"),
}
READING = {
    "data.header": _flag(bool, "Whether the first row names the columns."),
    "data.skip": _flag(int, "How many lines come before the header.", "N"),
    "data.missing": _flag(list[str], "One more spelling of a missing value. Repeatable.", "TEXT"),
    "data.separator": _flag(str, "The character between cells, or `tab` or `space`."),
    "data.decimal": _flag(str, "The decimal mark.", ".|,"),
    "data.encoding": _flag(str, "The table's text encoding, such as cp1250."),
    "data.sheet": _flag(str, "A workbook's sheet, by name or number."),
    "data.day_first": _flag(bool, "How to read 01/02/2024.", names=["--day-first/--month-first"]),
}
SETTINGS = {
    "seed": _flag(int, "The seed of all randomness. Default: 0."),
    "set": _flag(list[str], "Set any key of the spec: rule.epochs=50. Repeatable.", "KEY=VALUE"),
}
_KEYS = {key.rpartition(".")[2]: key for key in METHOD | FITTING | BUDGETS | DATA | READING | SETTINGS}
"""A flag is named by the last part of the key of the spec that it sets. They apply in this order."""


def with_flags(by_key: Mapping[str, Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these flags too. It finds them in its context, by `settings_of` or `read_options`."""
    flags = {name: by_key[key] for name, key in _KEYS.items() if key in by_key}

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
    for key, value in assigned(settings.pop("set", ()), "rule.epochs=50").items():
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

    given = {key.removeprefix("data."): value for key, value in settings_of(context).items() if key in READING}
    return require_valid(ReadOptions, Document(given))
