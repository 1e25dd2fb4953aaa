"""Time neurogrow beside its peers, and write docs/performance.md."""

from importlib import import_module

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.pages import command_line, report, table, write
from benchmarks.results import Bound, Cells, Ratio

PARTS = {
    "perceptron": "Threshold rules",
    "hidden_layer": "Growing a layer of threshold units",
    "gradient": "Backpropagation and cascade",
    "tree": "Growing a tree",
    "large": "A million rows",
    "predicting": "The default's predictions",
    "executor": "Running a network",
    "export": "Exported C",
    "chips": "On a microcontroller",
    "reading": "Reading tables",
    "scaling": "Ten times the table",
    "jobs": "Two cores",
    "features": "Every feature, through each interface",
    "commands": "Commands",
}


def amount(value, unit):
    if unit != "s":
        return f"{value:,.0f} {unit}"
    scale, prefix = next((pair for pair in [(1, ""), (1e-3, "m"), (1e-6, "µ")] if value >= pair[0]), (1e-9, "n"))
    return f"{value / scale:.3g} {prefix}s"


def row(result):
    """The header of the result's table, and its cells."""
    if isinstance(result, Ratio):
        ratio = f"{result.theirs / result.ours:.2f}×"
        cells = [result.work, result.peer, amount(result.ours, result.unit), ratio, result.remark]
        return ("work", "peer", "ours", "ratio", "remark"), cells
    if isinstance(result, Cells):
        return tuple(result.cells), list(result.cells.values())
    measured = f"{result.value:.1f}×" if result.unit == "×" else amount(result.value, result.unit)
    return ("work", "measured", "remark"), [result.work, measured, result.remark]


def report_target(result):
    if isinstance(result, Bound):
        report(result.work, result.value, most=result.most)
    elif isinstance(result, Ratio) and result.target:
        report(result.work, result.theirs / result.ours, least=result.target)


def main():
    arguments = command_line(__doc__, "performance.md", PARTS).parse_args()
    blocks = [
        "# Performance",
        "From [`python -m benchmarks.performance`](../benchmarks/README.md). Ours and each peer run in the same run, "
        "on one thread, with kernels already compiled. A ratio is the peer's cost over ours, so above 1 is in our "
        "favour. A time is processor time, and the least of several calls. Each part's source has its whole method. "
        "For the default's fit time, see [its own benchmark](benchmark.md).",
    ]
    for name in arguments.only or PARTS:
        with np.errstate(**np.geterr()):  # emlearn makes every floating-point warning an error as it is imported
            part, tables = import_module(f"benchmarks.performance.{name}"), {}
        with threadpool_limits(1), np.errstate(**np.geterr()):
            for result in part.ratios(arguments.folder):
                header, cells = row(result)
                tables.setdefault(header, []).append(cells)
                print(*cells, sep=" | ", flush=True)
                report_target(result)
        blocks += [
            f"## {PARTS[name]}",
            part.__doc__.split("\n\n")[0].strip(),
            *(table(*each) for each in tables.items()),
        ]
    write(arguments.output, blocks, partly=bool(arguments.only))


if __name__ == "__main__":
    main()
