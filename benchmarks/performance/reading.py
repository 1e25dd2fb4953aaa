"""A clean CSV of numbers and labels.

A clean CSV with 19 columns of numbers, written to six figures, and a column of labels. Ours is read to a table whose
cells are checked and typed. Memory is what the work adds to a fresh process at its peak; for `predict` it is the whole
process's peak. We read on one thread. Beside pandas on all cores, times are by the wall clock.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import neurogrow as ng
from benchmarks.processes import command_cost, cost
from benchmarks.results import Bound, Ratio

ROWS = 1_000_000


def ratios(folder):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS // 10, 19))).add_prefix("x")
    frame["label"] = np.where(frame["x0"] > frame["x1"], "above", "below")
    header, body = frame.to_csv(index=False, float_format="%.6g").split("\n", 1)
    with tempfile.TemporaryDirectory() as scratch:
        small, large, model = (Path(scratch, name) for name in ("small.csv", "large.csv", "model.json"))
        small.write_text(f"{header}\n{body}")
        large.write_text(f"{header}\n{body * 10}")
        ng.fit({"strategy": "fixed"}, table=frame[:1000]).save(model)

        def least(setup, path, clock="process_time"):
            return np.min([cost(setup, f"read({str(path)!r})", clock=clock) for _ in range(3)], axis=0)

        setup = "import chardet, clevercsv\nfrom neurogrow.tables.reading import read_table as read"
        tenth, whole = least(setup, small), least(setup, large)
        pandas = "from pandas import read_csv as read, options\noptions.mode.max_threads = {}"
        work = "reading 1,000,000 × 20"
        yield Ratio(work, "`pandas.read_csv` on one thread", whole[0], least(pandas.format(1), large)[0], 0.8)
        by_wall = [least(each, large, "perf_counter")[0] for each in (setup, pandas.format(None))]
        yield Ratio(work, "`pandas.read_csv` on all cores, its default", *by_wall, 1 / 3)
        yield Bound("time, at ten times the rows", whole[0] / tenth[0], 12, "×")
        yield Bound("memory, at ten times the rows", whole[1] / tenth[1], 12, "×", f"{whole[1]:,.0f} MB")
        peaks = [command_cost("predict", model, path, "-o", Path(scratch, "out.csv"))[1] for path in (small, large)]
        yield Bound("`predict`'s memory, at ten times the rows", peaks[1] / peaks[0], 1.2, "×", f"{peaks[1]:,.0f} MB")
