"""How often 90 % intervals hold on test rows, and what importance and the second scores add to `neurogrow fit`.

Of a table's n rows, the test rows are `numpy.random.default_rng(0).permutation(n)[: n // 4]`. The command trains the
default on the rest. Its CPU time is taken in this process, so Python's start and the imports do not count.
"""

import argparse
import contextlib
import io
import tempfile
import time
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

import neurogrow as ng
from benchmarks.pages import hardware, table
from neurogrow.cli.main import main as run_command
from neurogrow.training import baseline, fitting

TABLES = ("ames", "bikeshare", "california", "computers", "diamonds", "hotel")
COVERAGE = 0.9
TITLES = [
    "table",
    "coverage",
    "for low, middle and high predictions",
    "time for importance and scores",
    "time for scores on unseen ids and latest rows",
]


def split(path):
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    tested = np.isin(np.arange(len(frame)), np.random.default_rng(0).permutation(len(frame))[: len(frame) // 4])
    return frame[~tested], frame[tested]


def fit(frame):
    """The command's model, and the time of the assessment and of the second scores as shares of the rest."""
    spent = {}

    def timing(module, name):
        work = getattr(module, name)

        def timed(*arguments):
            began = time.process_time()
            result = work(*arguments)
            spent[name] = spent.get(name, 0) + time.process_time() - began
            return result

        return mock.patch.object(module, name, timed)

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        frame.to_csv("table.csv", index=False)
        began = time.process_time()
        with timing(fitting, "assess"), timing(baseline, "second_scores"), contextlib.suppress(SystemExit):
            run_command(["fit", "table.csv", "--task", "regression"])
        rest = time.process_time() - began - sum(spent.values())
        return ng.load("table.model.json"), spent["assess"] / rest, spent["second_scores"] / rest


def measure(name, training, test):
    model, assessing, rescoring = fit(training)
    lower, upper = model.predict_interval(test, COVERAGE)
    covered = ((lower <= test.target) & (test.target <= upper)).to_numpy()
    thirds = [covered[part].mean() for part in np.array_split(np.argsort(model.predict(test)), 3)]
    second = " and ".join(each.column for each in model.findings.held_out.second)
    return [
        name,
        f"{covered.mean():.1%}",
        ", ".join(f"{share:.0%}" for share in thirds),
        f"{assessing:.1%}",
        f"{rescoring:.0%} ({second})" if second else "",
    ]


def with_ids_and_dates(frame):
    """The dearest case: two made-up columns that each call for a second score."""
    rng = np.random.default_rng(0)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(300, size=len(frame)), "D")
    made_up = pd.DataFrame({"shop_id": rng.integers(50, size=len(frame)), "day": dates}, index=frame.index)
    return made_up.join(frame)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of NAME.csv.gz, each with a last column `target`")
    folder = parser.parse_args().folder
    warnings.simplefilter("ignore", ng.NoteWarning)
    splits = {name: split(folder / f"{name}.csv.gz") for name in TABLES}
    splits["computers, with ids and dates"] = tuple(map(with_ids_and_dates, splits["computers"]))
    fit(splits["computers"][0][:700])  # loads the kernels
    rows = [measure(name, *parts) for name, parts in splits.items()]
    print(table(TITLES, rows))
    print(f"\n{hardware()}")


if __name__ == "__main__":
    main()
