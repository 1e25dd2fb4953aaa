"""Whether the SQL export of each everyday table's default model gives Python's answers in three engines."""

import argparse
import tempfile
import time
import warnings
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

import neurogrow as ng
from benchmarks.data import read
from benchmarks.pages import hardware, table
from tests.databases import ENGINES

TOLERANCE = 1e-6


def compare(model, rows, selected):
    """The labels that differ, and the largest difference in a probability or a value."""
    selected = selected.sort_values("row")
    if model.encoding.task == "regression":
        return 0, np.abs(selected["prediction"].to_numpy(float) - model.predict(rows)).max()
    probabilities = selected[[f"p({label})" for label in model.labels]].to_numpy(float)
    changed = np.count_nonzero(selected["prediction"].to_numpy() != model.predict(rows))
    return changed, np.abs(probabilities - model.predict_proba(rows)).max()


def measure(path, databases, folder):
    """The model learns from the file. The databases get the same rows, with dates as TIMESTAMP."""
    model, rows = ng.fit(str(path)), read(path)
    dates = {column.name: pd.to_datetime(rows[column.name]) for column in model.encoding.used if column.kind == "date"}
    model.export(folder / "rows.sql", carry=["row"])
    statement = (folder / "rows.sql").read_text(encoding="utf-8")
    cells, agrees = [path.name.split(".")[0], f"{len(rows):,}", f"{len(statement.encode()) / 1000:.0f} kB"], True
    for database in databases:
        began = time.perf_counter()
        selected = database.select(statement, rows.assign(**dates, row=range(len(rows))))
        seconds = time.perf_counter() - began
        changed, difference = compare(model, path, selected)
        cells.append(f"{difference:.0e}, {seconds:.1f} s" + f", {changed} labels differ" * bool(changed))
        agrees &= not changed and difference <= TOLERANCE
    return cells, agrees


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of NAME.csv.gz")
    paths = sorted(parser.parse_args().folder.glob("*.csv.gz"))
    warnings.simplefilter("ignore", ng.NoteWarning)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        databases = [stack.enter_context(start()) for start in ENGINES.values()]
        rows, verdicts = zip(*(measure(path, databases, folder) for path in paths), strict=True)
    print(table(["table", "rows", "statement", *ENGINES], rows))
    print(f"\nThe largest difference from Python, and the time to load and score the rows. {hardware()}")
    raise SystemExit(0 if all(verdicts) else f"Some answers differ by more than {TOLERANCE:g}.")


if __name__ == "__main__":
    main()
