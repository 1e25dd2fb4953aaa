"""Measure the default strategy beside its peers, and write docs/benchmark.md."""

import warnings
from importlib import import_module

from threadpoolctl import threadpool_limits

import neurogrow as ng
from benchmarks.pages import command_line, write

PARTS = ("boosting", "glass_box", "ablations", "mlp")


def main():
    arguments = command_line(__doc__, "benchmark.md", PARTS).parse_args()
    warnings.simplefilter("ignore", ng.NoteWarning)
    blocks = [
        "# How good the default is",
        "[`widen`](algorithms/widen.md) untuned, from [`python -m benchmarks.default`](../benchmarks/README.md).",
    ]
    for name in arguments.only or PARTS:
        part = import_module(f"benchmarks.default.{name}")
        with threadpool_limits(1):
            blocks += part.sections(arguments.folder)
    write(arguments.output, blocks, partly=bool(arguments.only))


if __name__ == "__main__":
    main()
