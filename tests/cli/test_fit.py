import json
import shutil

import pytest

import neurogrow as ng
from neurogrow.spec.sources import examples


@pytest.fixture
def clean(here, tables):
    return shutil.copy(tables / "clean.csv", "clean.csv")


def test_the_main_job(cli, clean, here):
    fitted = cli("fit", clean, "--test", clean, "--diagram", "net.svg")
    assert fitted.code == 0
    for words in ("30 rows from clean.csv", "classification of 'kind', 3 classes (inferred", "widen", "Stopped"):
        assert words in fitted.out
    for words in (
        "training rows",
        "(used to choose the size)",
        "(untouched)",
        "linear baseline",
        "clean.model.json, net.svg",
    ):
        assert words in fitted.out
    truth = [line.split(",")[-1] for line in (here / clean).read_text(encoding="utf-8").splitlines()]
    assert cli("predict", "clean.model.json", clean).out.splitlines() == truth
    scores = json.loads(cli("evaluate", "clean.model.json", clean, "--json").out)
    assert (scores["rows"], scores["accuracy"], scores["confusion"][0]) == (30, 1, [10, 0, 0])
    assert "true \\ predicted  None  mild  severe" in cli("evaluate", "clean.model.json", clean).out
    assert ">soil<" in (here / "net.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", sorted(set(examples()) - {"and", "xor", "family"}))
def test_every_example_runs_by_name(cli, name):
    done = cli("fit", name, "--json", "--no-baseline", "--diagram", "net.svg")
    assert done.code == 0, done.err
    summary = json.loads(done.out)
    assert summary["neurons"] == ng.load(summary["files"][0]).network.n_neurons
    inseparable = {"delta-xor": 0, "linear-program": 0, "pocket": 6 / 8, "minimerror": 11 / 16}
    if name in inseparable:
        assert inseparable[name] <= summary["train_accuracy"] < 1
    elif summary["task"] != "clustering":
        assert summary.get("train_accuracy", summary.get("train_r2")) > 0.75


def test_a_contradiction_ends_an_exact_fit_with_a_model_and_exit_1(cli, tables):
    done = cli("fit", tables / "contradiction.csv", "--exact", "-o", "m.json")
    assert done.code == 1
    assert "lines 2 and 6 have equal inputs but different labels" in done.out
    assert ng.load("m.json").evaluate(tables / "contradiction.csv").accuracy == 0.8


def test_a_truth_table_is_fitted_exactly_unasked(cli, here):
    (here / "xor.csv").write_text("a,b,y\n0,0,no\n0,1,yes\n1,0,yes\n1,1,no\n")
    done = cli("fit", "xor.csv", "--json")
    assert json.loads(done.out)["stop_reason"] == "exact"
    assert "truth table" in done.err
    assert "validation_accuracy" in json.loads(cli("fit", "xor.csv", "--json", "--no-exact").out)


def test_flags_override_the_spec(cli, clean):
    cli("fit", clean, "--strategy=tower", "--rule=pocket", "--set=rule.epochs=7", "--max-neurons=9", "--seed=3")
    model = ng.load("clean.model.json")
    assert (model.trained_with["rule"]["epochs"], model.trained_with["stop"]["max_neurons"], model.seed) == (7, 9, 3)


def test_a_spec_finds_its_table_beside_itself(cli, here, tables):
    (here / "work").mkdir()
    shutil.copy(tables / "clean.csv", "work/t.csv")
    (here / "work" / "s.yaml").write_text("version: 1\ndata: {file: t.csv, target: soil}\nstrategy: fixed\n")
    assert "classification of 'soil'" in cli("fit", "work/s.yaml").out


def test_a_saved_model_grows_further(cli):
    cli("fit", "checkerboard", "--max-neurons", 3, "-o", "small.json")
    assert "was trained on these rows" in cli("fit", "small.json", "--data", "checkerboard").err
    assert cli("fit", "small.json", "--data", "checkerboard", "--max-neurons", 12, "-o", "more.json").code == 0
    small, more = ng.load("small.json"), ng.load("more.json")
    assert small.network.n_neurons <= 3 < more.network.n_neurons <= 12
    assert more.encoding.model_dump() == small.encoding.model_dump()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["claen.csv"], "claen.csv: no such file; did you mean 'clean.csv'?"),
        (["irsi"], "did you mean 'iris'?"),
        (["."], "this is a folder"),
        (["xor"], "there is no data to learn from"),
        (["clean.csv", "--target", "knid"], "no column 'knid'; did you mean 'kind'?"),
        (["clean.csv", "--strategy", "towr"], "did you mean 'tower'?"),
        (["clean.csv", "--task", "regression"], "line 3, column 'kind': 'mild' is not a number"),
        (["clean.csv", "--set", "rule"], "expected KEY=VALUE"),
        (["clean.csv", "--set", "rule={epochs:3}"], "put a space after the colon of 'epochs:'"),
        (["clean.csv", "--max-neurons", "2"], "does not fit in max_neurons = 2"),
        (["clean.csv", "--diagram", "net.gif"], "must end in .svg"),
        (["clean.csv", "--plugin", "gone.py"], "plugin gone.py"),
        (["clean.csv", "-o", "./clean.csv"], "will not write over it"),
        (["clean.csv", "-o", "a.svg", "--diagram", "a.svg"], "two outputs"),
        (["clean.csv", "-o", "nowhere/m.json"], "its folder does not exist"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(cli, clean, here, tables, arguments, message):
    done = cli("fit", *arguments)
    assert (done.code, done.out) == (2, "")
    assert message in done.err
    assert [path.read_bytes() for path in here.iterdir()] == [(tables / "clean.csv").read_bytes()]


def test_without_an_output_name_nothing_is_replaced(cli, here):
    (here / "delta.model.json").write_text("mine")
    (here / "xor.svg").write_text("mine")
    assert "delta-2.model.json" in cli("fit", "delta").out
    assert "xor-2.svg" in cli("render", "xor").err
    assert (here / "delta.model.json").read_text() == (here / "xor.svg").read_text() == "mine"


def test_a_failure_to_draw_keeps_the_model(cli, monkeypatch):
    def fail(*_):
        raise ng.OutputError("net.svg: the disk is full")

    monkeypatch.setattr(ng.Model, "render", fail)
    assert cli("fit", "delta", "--diagram", "net.svg").code == 2
    assert ng.load("delta.model.json").predict([[1, 1]]).tolist() == [1]


def test_a_model_that_cannot_be_saved_as_asked_is_rescued(cli, monkeypatch, here):
    monkeypatch.setattr(ng.limits, "YAML_BYTES", 600)
    monkeypatch.setattr("tempfile.tempdir", str(here))
    done = cli("fit", "delta", "-o", "m.yaml")
    assert ng.load(done.err.split("The model is safe in ")[1].strip()).network.n_neurons == 1


def test_a_fit_with_its_baseline_and_scores_encodes_each_set_of_rows_once(cli, tables, monkeypatch):
    sizes, encode = [], ng.toolkit.Encoding.pieces

    def counted(self, table, *others):
        sizes.append(len(table))
        return encode(self, table, *others)

    monkeypatch.setattr(ng.toolkit.Encoding, "pieces", counted)
    assert "linear baseline" in cli("fit", tables / "clean.csv").out
    assert sorted(sizes) == [6] * 5 + [24] * 5 + [30]
