"""What each table's report and diagram add to `neurogrow fit`, and how long Chromium takes to paint the report."""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.pages import hardware, table
from tests.views.browsers import Chromium

PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


def seconds_of_fit(*arguments):
    before = os.times()
    subprocess.run([sys.executable, "-m", "neurogrow", "fit", *arguments], check=True, capture_output=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def measure(path):
    with TemporaryDirectory() as folder:
        model, page, diagram = (Path(folder, name) for name in ("model.json", "report.html", "diagram.svg"))
        fitting = seconds_of_fit(path, "-o", model)
        added = seconds_of_fit(path, "-o", model, "--report", page, "--diagram", diagram) - fitting
        size = page.stat().st_size
        with Chromium.launched(page.parent) as browser:
            browser.open(page, (1280, 800), dark=False)
            opening = browser.js(PAINTED) / 1000
    times = [f"{fitting:.1f} s", f"{added:.1f} s", f"{added / fitting:.2f}"]
    return [path.name.partition(".")[0], *times, f"{size / 1e6:.2f} MB", f"{opening:.2f} s"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of NAME.csv.gz")
    rows = map(measure, sorted(parser.parse_args().folder.glob("*.csv.gz")))
    print(table(["table", "CPU time of the fit", "added by report and diagram", "ratio", "size", "time to open"], rows))
    print(f"\n{hardware()}")


if __name__ == "__main__":
    main()
