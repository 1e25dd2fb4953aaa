"""How often 90 % intervals hold on test rows, which are those of the benchmark beside boosting."""

import argparse
import warnings
from pathlib import Path

import numpy as np

import neurogrow as ng
from benchmarks.data import quarter_split, read
from benchmarks.pages import table

TABLES = ("ames", "bikeshare", "california", "computers", "diamonds", "hotel")
COVERAGE = 0.9
TITLES = ["table", "covered", "missed below, above", "covered among low, middle and high predictions"]


def measure(path):
    X, y, X_test, y_test = quarter_split(read(path))
    model = ng.GrowingRegressor().fit(X, y)
    lower, upper = model.predict_interval(X_test, COVERAGE)
    covered = (lower <= y_test) & (y_test <= upper)
    thirds = [covered[part].mean() for part in np.array_split(np.argsort(model.predict(X_test)), 3)]
    missed = f"{np.mean(y_test < lower):.1%}, {np.mean(y_test > upper):.1%}"
    return [f"{covered.mean():.1%}", missed, ", ".join(f"{share:.0%}" for share in thirds)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of NAME.csv.gz, each with a last column `target`")
    folder = parser.parse_args().folder
    warnings.simplefilter("ignore", ng.NoteWarning)
    print(table(TITLES, [[name, *measure(folder / f"{name}.csv.gz")] for name in TABLES]))


if __name__ == "__main__":
    main()
