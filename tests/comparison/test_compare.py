import json
import socket
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import neurogrow as ng
from neurogrow.comparison import workers
from neurogrow.training.setup import generator
from tests.comparison.frames import FRAME, scores
from tests.tables import rows_of

PLUGIN = """
import os, pathlib
import neurogrow as ng

class Single(ng.Strategy):
    name = "single"
    def grow(self, network, task, rule, rng):
        self.misbehave(len(task))
        network.set_outputs([network.add_neuron("step", network.inputs, weights=rng.normal(size=task.inputs.shape[1]))])
        yield
    def misbehave(self, rows):
        pass

class Raising(Single):
    name = "raising"
    def misbehave(self, rows):
        raise RuntimeError("out of ideas")

class Dying(Single):
    name = "dying"
    def misbehave(self, rows):
        os._exit(1)

class DyingOnce(Single):
    name = "dying-once"
    marker: str
    def misbehave(self, rows):
        if not pathlib.Path(self.marker).exists():
            pathlib.Path(self.marker).touch()
            os.kill(os.getpid(), 9)

class Impatient(Single):
    name = "impatient"
    def misbehave(self, rows):
        raise KeyboardInterrupt
"""


@pytest.fixture
def plugin(here):
    (here / "mine.py").write_text(PLUGIN)
    FRAME.to_csv("t.csv", index=False)
    return "mine.py"


def test_the_baseline_scores_what_scikit_learn_scores_on_the_same_folds():
    comparison = ng.compare(FRAME, ["fixed"], folds=3)
    peer = make_pipeline(StandardScaler(), LogisticRegression())
    splits = [[part.table.places for part in fold] for fold in rows_of(FRAME).split(3, generator(0, "split"))]
    expected = cross_val_score(peer, FRAME[["a", "b"]], FRAME["y"], cv=splits)
    assert scores(comparison)["logistic regression"] == pytest.approx(expected)
    sizes = comparison.to_frame().set_index("name")["parameters"]
    assert (sizes["fixed"], sizes["logistic regression"], sizes["MLP"]) == (3, 3, 401)
    assert sizes["gradient boosting"] >= 100


def test_the_default_is_every_strategy_that_suits_the_task():
    comparison = ng.compare({"data": {"dataset": "sine", "points": 40}}, settings={"stop.max_neurons": 4}, folds=2)
    able = {name for name, strategy in ng.Registry().all(ng.Strategy).items() if "regression" in strategy.tasks}
    assert set(scores(comparison)) == able | {"linear regression", "MLP", "gradient boosting"}
    errors = [result["rmse"] for result in comparison.results]
    assert errors == sorted(errors)


def test_duplicates_do_not_leak_across_folds():
    noise = FRAME.assign(y=np.random.default_rng(1).choice(["p", "q"], len(FRAME)))
    comparison = ng.compare(pd.concat([noise] * 3), ["sgnt"], {"stop.exact": True}, baselines=False)
    assert comparison.results[0]["accuracy"] < 0.7


def test_a_failing_strategy_gets_a_row_and_the_rest_finish(cli, plugin, here):
    arguments = "compare", "t.csv", "--plugin", plugin, "--strategy=raising", "--strategy=fixed", "--no-baselines"
    done = cli(*arguments, "-o", "r.csv", "-o", "r.json", "-o", "r.png")
    assert done.code == 0
    assert "failed: the strategy 'raising' failed" in done.out and "out of ideas" in done.out
    results = json.loads((here / "r.json").read_text())["results"]
    assert [(result["name"], result["parameters"]) for result in results] == [("fixed", 3), ("raising", None)]
    assert pd.read_csv("r.csv")["accuracy"][0] == pytest.approx(results[0]["accuracy"])
    assert (here / "r.png").read_bytes().startswith(b"\x89PNG")


def test_ctrl_c_prints_what_has_finished(cli, plugin):
    done = cli("compare", "t.csv", "--plugin", plugin, "--strategy", "fixed", "--strategy", "impatient", "--json")
    assert done.code == 130
    assert [result["name"] for result in json.loads(done.out)["results"]] == ["fixed"]


def test_processes_give_the_same_scores_and_survive_a_crash(plugin):
    options = {"plugins": [plugin], "folds": 2, "baselines": False}
    together = ng.compare(FRAME, ["single", "dying", "fixed"], jobs=2, **options)
    assert scores(together) == scores(ng.compare(FRAME, ["single", "fixed"], **options)) | {"dying": None}
    assert "killed its worker" in together.results[-1]["error"]


def test_a_cluster_gives_the_same_scores_even_if_a_worker_is_killed(plugin, here):
    from distributed import Client, LocalCluster

    entrants = ["fixed", {"name": "dying-once", "marker": str(here / "died")}]
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        remote = ng.compare(FRAME, entrants, plugins=[plugin], folds=3, scheduler=cluster.scheduler_address)
        with Client(cluster) as client:
            logs = client.run(lambda dask_worker: list(dask_worker.transfer_incoming_log))
    assert (here / "died").exists()
    assert scores(remote) == scores(ng.compare(FRAME, entrants, plugins=[plugin], folds=3))
    assert None not in scores(remote).values()
    assert all(sum(key.startswith("tables-") for entry in log for key in entry["keys"]) <= 1 for log in logs.values())


def test_an_unreachable_scheduler_is_a_clear_error(cli, plugin, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.5)
    with socket.socket() as deaf:  # a port of our own on which nothing listens
        deaf.bind(("127.0.0.1", 0))
        done = cli("compare", "t.csv", "--scheduler", f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert done.code == 2
    assert "no Dask scheduler answers at tcp://127.0.0.1" in done.err


def test_where_a_class_is_rare_the_ranking_is_by_auc_and_says_so(cli, tables):
    arguments = "compare", tables / "rare-class.csv", "--strategy", "fixed", "--strategy", "sgnt", "--no-baselines"
    assert "Ranked by AUC" in cli(*arguments, "-o", "r.json").out
    best, other = json.loads(Path("r.json").read_text())["results"]
    assert best["roc_auc"] > max(other["roc_auc"], 0.7)


def test_a_mapping_names_tables_of_any_form(tables):
    columns = {"x": list(range(20)), "y": ["low"] * 10 + ["high"] * 10}
    named = {"flowers": "iris", "soil": tables / "clean.csv", "steps": columns}
    comparison = ng.compare(named, ["sgnt"], folds=2, baselines=False)
    assert sorted(result["table"] for result in comparison.results) == sorted(named)
