import json
import sys

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from tests.exported import (
    HOSTILE,
    hostile_model,
    open_onnx,
    random_model_with_a_tree,
    regression_on,
    run_onnx,
)
from tests.random_networks import REGISTRY


def exported(model, folder, **options):
    model.export(folder / "net.onnx", **options)
    return open_onnx(folder / "net.onnx")


@pytest.mark.parametrize("labels", [[3, 7, -1], ["a", "b", "c"], [0.5, 1.5, 2.5], [False, True]])
def test_a_numeric_table_is_one_matrix_and_labels_come_first_in_their_own_type(labels, tmp_path):
    rng, width = np.random.default_rng(0), 3 if len(labels) > 2 else 1
    network = ng.Network({"x": 2}, REGISTRY)
    network.set_outputs(network.add_layer("logistic", ["x"], rng.normal(size=(width, 2)), np.zeros(width)))
    columns = [{"kind": kind, "name": name} for kind, name in [("number", "a"), ("unused", "b"), ("number", "c")]]
    model = ng.Model(
        network, ng.toolkit.Encoding(task="classification", columns=columns, targets=[{"name": "y", "labels": labels}])
    )
    X = rng.normal(size=(30, 3))
    session = exported(model, tmp_path)
    assert [(given.name, given.shape) for given in session.get_inputs()] == [("X", ["rows", 3])]
    assert [output.name for output in session.get_outputs()] == ["label", "probabilities"]
    answers = session.run(None, {"X": X})[0].tolist()
    assert answers == model.predict(X).tolist()
    assert type(answers[0]) is type(labels[0])
    assert json.loads(session.get_modelmeta().custom_metadata_map["labels"]) == labels


def test_any_text_may_name_a_column_a_category_or_a_label(tmp_path):
    texts = [*HOSTILE, "label", "constant", "Gemm", "X"]
    assert run_onnx(*hostile_model(texts), tmp_path)[0].ravel().tolist() == texts


def test_names_that_onnx_cannot_hold_are_quoted(tmp_path):
    session = exported(hostile_model(["a", "b", "a\0b"])[0], tmp_path)
    assert [given.name for given in session.get_inputs()] == ["a", "b", r"'a\x00b'"]


def test_a_batch_of_no_rows_gives_no_rows(tmp_path):
    model = random_model_with_a_tree()
    assert len(exported(model, tmp_path).run(None, {"X": np.empty((0, model.plan.n_inputs))})[0]) == 0


def test_scaling_keeps_float64_through_the_runtimes_optimiser(tmp_path):
    network = ng.Network(["x"], REGISTRY)
    network.set_outputs([network.add_neuron("linear", ["x"], weights=[0.7])])
    columns, targets = [{"kind": "number", "name": "x", "scale": 0.3}], [{"name": "y", "scale": 1234.567}]
    model = regression_on(network, columns, targets)
    value = run_onnx(model, pd.DataFrame({"x": [1.1]}), tmp_path)[1].item()
    assert value == pytest.approx(1.1 / 0.3 * 0.7 * 1234.567, rel=1e-14)


def test_without_the_package_the_error_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ng.OutputError, match=r"neurogrow\[onnx\]"):
        ng.load("xor").export(tmp_path / "net.onnx")
