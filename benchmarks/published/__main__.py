"""Measure the methods on the tasks of their papers, and write docs/published-results.md."""

from importlib import import_module

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.pages import command_line, report, table, write

PARTS = {
    "threshold": "Threshold strategies",
    "cascade": "Cascade-correlation",
    "trees": "Trees",
    "criteria": "Criteria",
    "refiners": "Refiners",
}
HEADER = ["method", "task", "ours", "published"]


def spread(values):
    """Of one series, or of each of several."""
    if np.ndim(values) > 1:
        return ", ".join(map(spread, values))
    low, middle, high = (f"{value:.3g}" for value in np.percentile(values, [0, 50, 100]))
    return middle if low == high else f"{middle} ({low}–{high})"


def row(figure):
    has_patches = len(figure.patches) and np.any(np.median(figure.patches, axis=-1))
    patches = f"; patches {spread(figure.patches)}" if has_patches else ""
    return [figure.method, figure.task, spread(figure.values) + patches, figure.published]


def main():
    parser = command_line(__doc__, "published-results.md", PARTS)
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    blocks = [
        "# Published results",
        f"Our implementations on the tasks of their papers, as the median and the range over {arguments.seeds} seeds, "
        "from [`python -m benchmarks.published`](../benchmarks/README.md). The published figures are from Torres "
        "Moreno and Gordon, Neural Computation 10 (1998); Fahlman and Lebiere, NIPS 2 (1990); Leerink and others, "
        "NIPS 7, for upstart on parity; and *The Elements of Statistical Learning*, table 12.3, for the vowels.",
    ]
    for name in arguments.only or PARTS:
        part, rows = import_module(f"benchmarks.published.{name}"), []
        with threadpool_limits(1):
            for figure in part.figures(arguments.folder, range(arguments.seeds)):
                rows.append(row(figure))
                print(*rows[-1], sep=" | ", flush=True)
                if np.isfinite([figure.least, figure.most]).any():
                    report(", ".join(rows[-1][:2]), np.median(figure.values, axis=-1).max(), figure.least, figure.most)
        width = len(HEADER) if any(cells[-1] for cells in rows) else -1
        blocks += [f"## {PARTS[name]}", table(HEADER[:width], [cells[:width] for cells in rows]), part.__doc__.strip()]
    write(arguments.output, blocks, partly=bool(arguments.only))


if __name__ == "__main__":
    main()
