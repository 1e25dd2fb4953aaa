"""Small saved models of every strategy and task, from a messy table.

Training rounds differently on each processor, so the exporters' tests read these files and train nothing.
`python -m tests.trained` writes those that are missing.
"""

from pathlib import Path

import numpy as np

import neurogrow as ng
from tests.exported import messy_table
from tests.random_networks import REGISTRY

FOLDER = Path(__file__).parent / "inputs" / "trained"
TARGETS = {
    "three classes": ("classification", ["kind"]),
    "two classes": ("classification", ["high"]),
    "multilabel": ("multilabel", ["high", "odd"]),
    "regression": ("regression", ["price"]),
    "two values": ("regression", ["price", "depth"]),
    "clustering": ("clustering", []),
}
FEATURES = ["size", "soil", "constant", "income", "wet", "day", "flag"]


def cases():
    """Each strategy on its first task, and each task with the first strategy that serves it."""
    strategies = REGISTRY.all(ng.Strategy)
    pairs = [(name, case) for name in strategies for case in TARGETS if TARGETS[case][0] in strategies[name].tasks]
    firsts = {pair[side]: pair for side in (0, 1) for pair in reversed(pairs)}
    return sorted(set(firsts.values()))


def path_of(strategy, case):
    return FOLDER / f"{strategy}-{case.replace(' ', '-')}.json"


def trained(strategy, case):
    assert path_of(strategy, case).exists(), "run python -m tests.trained"
    return ng.load(path_of(strategy, case))


def train(strategy, case):
    task, targets = TARGETS[case]
    stop = {"max_neurons": 30, "exact": task == "classification" or None}  # or few rows would grow little
    spec = {"version": 1, "strategy": strategy, "data": {"task": task, "target": targets}, "stop": stop}
    model = ng.fit(spec, table=messy_table(np.random.default_rng(0), 60)[FEATURES + targets])
    return ng.Model(model.network, model.encoding)  # without the history, which is most of a file


def new_rows():
    rows = messy_table(np.random.default_rng(1), 200)[FEATURES]
    rows.loc[::7, "soil"] = "peat"
    rows.loc[::11, "wet"] = "damp"
    rows.loc[1::13, "soil"] = "sand"
    rows.loc[1::17, "wet"] = "YES"
    rows.iloc[0] = None
    return rows


if __name__ == "__main__":
    for pair in [*cases(), *(("widen", case) for case in ("regression", "multilabel"))]:
        if not path_of(*pair).exists():
            train(*pair).save(path_of(*pair))
