"""What `ng.fit` takes and tells, and how many cores a fit uses."""

import threading
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import neurogrow as ng
from neurogrow.parallel import cores
from neurogrow_plugins.rules.perceptron import Pocket

X = np.random.default_rng(0).normal(size=300)
FRAME = pd.DataFrame({"x": X, "y": np.where(X > 0, "up", "down")})


@pytest.mark.parametrize("source", [FRAME, FRAME.to_dict("list"), FRAME.to_dict("records")])
def test_a_table_in_memory_is_a_source(source):
    assert ng.fit(source).predict({"x": [-2, 2]}).tolist() == ["down", "up"]


def test_a_validation_table_chooses_the_size():
    flipped = FRAME.assign(y=np.where(X > 0, "down", "up"))
    assert ng.fit(FRAME, validation=flipped).held_out_score[1] < 0.3


def test_notes_that_change_what_was_learned_are_warnings():
    table = FRAME.assign(y=FRAME.y.where(FRAME.index >= 100), name=[f"n{n}" for n in range(300)])[["name", "x", "y"]]
    with pytest.warns(ng.NoteWarning) as caught:
        model = ng.fit(table)
    rows, column = (warning.message for warning in caught)
    assert (rows.note.kind, rows.note.lines) == ("left_out", tuple(range(1, 101)))
    assert column.note.column == "name"
    assert "the setting data.keep overrides" in str(column)
    assert model.history.notes == [str(rows.note), str(column.note)]


def test_an_estimator_warns_of_dropped_categories_and_not_of_a_clean_table():
    with pytest.warns(ng.NoteWarning, match="has 100 categories"):
        ng.GrowingClassifier("fixed").fit(np.tile([f"c{n}" for n in range(100)], 6)[:, None], np.arange(600) % 2)
    with warnings.catch_warnings(action="error"):
        ng.GrowingClassifier().fit(FRAME[["x"]], FRAME.y)


def test_negative_jobs_leave_cores_free(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    assert [cores(jobs) for jobs in (3, -1, -2, -20)] == [3, 8, 7, 1]


def test_two_jobs_are_two_threads_even_for_folds_of_several_classes():
    threads, blas = [], set()

    class Counting(Pocket):
        name = "counting"

        def fit(self, *problem):
            threads.append(threading.get_ident())
            if len(threads) == 1:
                blas.update(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")
            return super().fit(*problem)

    with threadpool_limits(2):
        ng.fit("iris", {"strategy": "tower", "rule": "counting", "stop.max_neurons": 6}, plugins=[Counting], jobs=2)
    assert (len(set(threads) - {threading.get_ident()}), blas) == (2, {1})


def test_a_stop_for_want_of_errors_is_said_of_the_folds_and_not_of_the_kept_network():
    apart = FRAME.assign(x=X + np.sign(X))
    history = ng.fit(apart, {"strategy": "tower"}).history
    assert history.stop_message.startswith("the folds' last step left no training error to correct")


@pytest.mark.parametrize("strategy", ["sgnt", "neural-tree"])
def test_the_rows_that_reach_a_node_are_those_on_which_it_fires(strategy):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 2)), columns=["a", "b"])
    model = ng.fit(table.assign(side=table.a * table.b > 0), {"strategy": strategy, "stop.exact": True})
    reach, network = model.history.reach, model.network
    network.set_outputs(list(reach))
    fired = ng.toolkit.run(ng.toolkit.compile_plan(network), model.encoding.encode(table)).sum(axis=0)
    assert len(reach) > 6 and fired.tolist() == list(reach.values())
