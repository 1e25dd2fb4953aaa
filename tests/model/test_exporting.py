import sys

import numpy as np
import pytest

import neurogrow as ng
from tests.exported import hostile_model, model_of, random_model_with_a_tree, regression_on
from tests.programs import program
from tests.random_networks import REGISTRY, random_network


@pytest.fixture(params=["c", "onnxruntime", "reference"])
def path(request, tmp_path, monkeypatch):
    """Where to export, for each way in which a check can run."""
    if request.param == "c":
        monkeypatch.setenv("CC", program("cc"))
    if request.param == "reference":
        monkeypatch.setitem(sys.modules, "onnxruntime", None)
    return tmp_path / ("net.c" if request.param == "c" else "net.onnx")


def past_a_billion(activation, **task):
    """float32 has only every 64th whole number there."""
    network = ng.Network(["x"], REGISTRY)
    network.set_outputs([network.add_neuron(activation, ["x"], weights=[1], bias=-1e9)])
    return model_of(network, **task)


@pytest.mark.parametrize("task", [{"labels": ["early", "late"]}, {"task": "multilabel"}])
def test_the_check_finds_the_labels_that_float32_changes(task, path):
    model, rows = past_a_billion("step", **task), 1e9 + np.array([[-100], [-10], [10], [-1]])
    assert model.export(path, check=rows).check.changed == []
    check = model.export(path, check=rows, precision="float32").check
    assert (check.rows, check.changed, check.largest_change) == (4, [2, 4], None)


def test_the_check_measures_how_far_values_move(path):
    check = past_a_billion("linear").export(path, check=1e9 + np.array([[64], [70]]), precision="float32").check
    assert (check.changed, check.largest_change) == ([2], 6)


def test_the_check_runs_categories_and_trees(path):
    model, rows = hostile_model()
    assert model.export(path, check=rows).check.changed == []
    model = random_model_with_a_tree("clustering")
    rows = np.random.default_rng(0).normal(size=(1100, model.plan.n_inputs))
    assert model.export(path, check=rows).check.changed == []


@pytest.mark.parametrize(
    ("name", "precision"), [("net.c", "float32"), ("net.c", "int8"), ("net.onnx", "float64"), ("net.onnx", "float32")]
)
@pytest.mark.parametrize(("activation", "rarer", "probability"), [("logistic", 1, 0.2), ("linear", 0, 0.5)])
def test_the_saved_threshold_is_obeyed(activation, rarer, probability, name, precision, tmp_path):
    """The linear output is exactly 0.5 in one row, and that tie goes to the rarer label."""
    program("cc")
    network = ng.Network(["x"], REGISTRY)
    network.set_outputs([network.add_neuron(activation, ["x"], weights=[1], bias=0.5)])
    usual, rows = model_of(network, labels=["no", "yes"]), np.arange(-3.0, 3)[:, None]
    usual.encoding.targets[0] = usual.encoding.targets[0].model_copy(update={"rarer": rarer})
    model = usual.replace(encoding=usual.encoding.with_threshold(probability))
    assert (model.predict(rows) != usual.predict(rows)).any()
    assert model.export(tmp_path / name, precision=precision, check=rows).check.changed == []


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("net.txt", {}, r"must end in one of \.c, \.graphml, \.onnx, \.sql, \.zip"),
        ("net.c", {"precision": "float16"}, "precision: expected 'float64', 'float32', 'int16' or 'int8'"),
        ("net.c", {"precison": "float32"}, "did you mean 'precision'"),
        ("net.graphml", {"precision": "float32"}, "graphml exporter.*no options"),
        ("net.graphml", {"check": [[0, 1]]}, "cannot be run"),
        ("net.onnx", {"check": [[0, 1, 1, 1, 1]]}, "has 5 columns"),
        ("net.onnx", {"check": np.empty((0, 2))}, "no rows"),
        ("nowhere/net.c", {}, "cannot write"),
    ],
)
def test_a_bad_request_is_explained_and_writes_nothing(name, options, message, tmp_path):
    with pytest.raises(ng.NeurogrowError, match=message):
        ng.load("xor").export(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_a_check_without_a_compiler_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)
    with pytest.raises(ng.OutputError, match="needs a C compiler"):
        ng.load("xor").export(tmp_path / "net.c", check=[[0, 1]])


@pytest.mark.parametrize("name", ["net.c", "net.onnx"])
def test_a_number_that_float32_cannot_hold_is_refused(name, tmp_path):
    network = ng.Network(["x"], REGISTRY)
    network.set_outputs([network.add_neuron("linear", ["x"], weights=[1e50])])
    with pytest.raises(ng.OutputError, match=r"1e\+50, which is too large for float32"):
        model_of(network).export(tmp_path / name, precision="float32")
    columns = [{"kind": "number", "name": "mass", "scale": 1e-50}]
    model = regression_on(network, columns)
    with pytest.raises(ng.OutputError, match="'mass' varies too little for float32"):
        model.export(tmp_path / name, precision="float32")


def test_a_source_is_not_replaced_without_its_header(tmp_path):
    (tmp_path / "net.c").write_text("before")
    (tmp_path / "net.h").mkdir()
    with pytest.raises(ng.OutputError, match=r"net\.h: cannot write"):
        ng.load("xor").export(tmp_path / "net.c", force=True)
    assert (tmp_path / "net.c").read_text() == "before"


@pytest.mark.parametrize("name", ["net.c", "net.onnx", "net.graphml"])
def test_a_saved_model_exports_to_the_same_bytes(name, tmp_path):
    model = model_of(random_network(np.random.default_rng(3)))
    model.save(tmp_path / "model.json")
    first = [path.read_bytes() for path in model.export(tmp_path / name).paths]
    assert [path.read_bytes() for path in ng.load(tmp_path / "model.json").export(tmp_path / name).paths] == first


def test_a_plugins_exporter_is_chosen_by_its_suffix(tmp_path):
    class Names(ng.Exporter):
        name = "names"
        suffixes = (".txt",)
        separator: str = " "

        def export(self, model, stem):
            return ng.Export({".txt": self.separator.join([stem, *model.network.inputs])})

    model = ng.load("xor", plugins=[Names])
    model.export(tmp_path / "list.TXT", separator=",")
    assert (tmp_path / "list.TXT").read_text() == ",".join(["list", *model.network.inputs])


def test_only_our_own_header_is_replaced(tmp_path):
    model = ng.load("xor")
    (header := tmp_path / "sensor.h").write_text("int read_sensor(void);\n")
    with pytest.raises(ng.OutputError, match=r"sensor\.h: this file is not an export"):
        model.export(tmp_path / "sensor.c")
    assert (header.read_text(), list(tmp_path.iterdir())) == ("int read_sensor(void);\n", [header])
    for precision in ("float64", "float32"):
        model.export(tmp_path / "net.c", precision=precision)
    assert "typedef float" in (tmp_path / "net.h").read_text()
