"""Reading rows for a model that is already trained."""

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from neurogrow.tables.formats.grid import BATCH_ROWS
from tests.conftest import INPUTS, TABLES
from tests.tables import LINEAR

CLEAN = (TABLES / "clean.csv").read_bytes()


@pytest.fixture(scope="module")
def model():
    return ng.fit(TABLES / "clean.csv", LINEAR)


def test_columns_and_categories_match_in_any_order_and_case(model, tables):
    assert np.array_equal(model.outputs(tables / "reordered.csv"), model.outputs(tables / "clean.csv"))


@pytest.mark.parametrize(
    "content",
    [
        "length,mass,soil\n1.7,1289.8,sand\n",
        "1.7,1289.8,sand\n",
        "1.7 1289.8 sand None",
        "soil;length;mass\nsand;1,7;1289,8\n",
    ],
)
def test_one_row_reads_as_it_did_in_training(model, tables, tmp_path, content):
    (tmp_path / "one.csv").write_text(content)
    np.testing.assert_allclose(model.outputs(tmp_path / "one.csv"), model.outputs(tables / "clean.csv")[:1])


def test_an_empty_column_is_all_missing(model, tmp_path):
    (tmp_path / "t.csv").write_text("length,mass,soil\n1.7,,\n4.0,,\n")
    median = model.encoding.used[1].fill
    expected = model.outputs({"length": [1.7, 4.0], "mass": [median] * 2, "soil": [None] * 2})
    assert np.array_equal(model.outputs(tmp_path / "t.csv"), expected)


def test_a_missing_column_is_named(model, tmp_path):
    (tmp_path / "t.csv").write_text("length,mas,soil\n1.7,3,sand\n")
    with pytest.raises(ng.DataError, match="no column 'mass', which the model needs; did you mean 'mas'"):
        model.predict(tmp_path / "t.csv")


def test_unseen_categories_are_counted(model):
    with pytest.warns(ng.NeurogrowWarning, match=r"'soil' has a category that was not seen.*'peat'\) in 2 rows"):
        model.predict({"length": [2, 3, 4], "mass": [900] * 3, "soil": ["peat", "sand", "peat"]})


@pytest.mark.filterwarnings("ignore:Values outside the training range")
def test_new_rows_do_not_change_the_coding(model):
    row = {"length": 2.0, "mass": None, "soil": "clay"}
    np.testing.assert_allclose(model.outputs([row]), model.outputs([row, row | {"length": 1e6, "mass": 1e9}])[:1])


@pytest.mark.parametrize("before", [1, BATCH_ROWS - 2, 3 * BATCH_ROWS])
def test_each_record_up_to_the_last_row_gets_an_answer(model, tmp_path, before):
    row = "1.7,1289.8,sand\n"
    (tmp_path / "t.csv").write_text("length,mass,soil\n" + row * before + ",,\n\n" + row * 2 + ",,\n")
    outputs = model.outputs(tmp_path / "t.csv")
    assert len(outputs) == before + 3
    assert np.flatnonzero(~np.isclose(outputs, outputs[0]).all(axis=1)).tolist() == [before]


def test_the_models_names_settle_the_separator(tmp_path):
    model = ng.fit({"a": np.arange(20) / 3, "b": np.arange(20) % 3, "y": np.arange(20) / 7}, {"strategy": "fixed"})
    (path := tmp_path / "t.csv").write_text("a|b|x,y,z,w\n" + "1|2|5,6,7,8\n" * 3)
    np.testing.assert_allclose(model.predict(path), model.predict({"a": [1] * 3, "b": [2] * 3}))


def test_a_gap_in_a_single_column_gets_an_answer():
    model = ng.fit({"x": [-2.0, -1, 1, 2], "y": list("ppqq")}, LINEAR)
    assert len(model.predict(TABLES / "one-column-gap.csv")) == 4


def test_one_row_is_read_in_the_training_tables_encoding(model, tmp_path):
    (tmp_path / "all.csv").write_bytes(CLEAN.decode().encode("cp1252"))
    (tmp_path / "one.csv").write_bytes("length,mass,soil\n4.0,1226.6,lœss\n".encode("cp1252"))
    western = ng.fit(tmp_path / "all.csv", LINEAR)
    assert western.history.notes == ["Read the text as cp1252."]
    assert western.read(tmp_path / "one.csv").columns["soil"].tolist() == ["lœss"]
    with pytest.raises(ng.DataError, match="--encoding"):
        model.read(tmp_path / "one.csv")


def test_a_model_of_format_1_still_reads_any_encoding(tmp_path):
    (tmp_path / "all.csv").write_bytes(CLEAN.decode().encode("cp1252"))
    old = ng.load(INPUTS / "format-1" / "grown.json")
    assert np.array_equal(old.outputs(tmp_path / "all.csv"), old.outputs(TABLES / "clean.csv"))


def test_labels_that_are_all_unknown_are_an_error(model):
    with pytest.raises(ng.DataError, match=r"knows none of its labels: it has 'mild\.', and the model 'None', 'mild'"):
        model.evaluate({"length": [3], "mass": [900], "soil": ["sand"], "kind": ["mild."]})


@pytest.mark.parametrize("header", ["product\n", ""])
def test_a_space_does_not_split_a_single_column(tmp_path, header):
    (tmp_path / "t.csv").write_text(f"{header}Diet Cola\nLight Tonic\n")
    assert ng.fit(TABLES / "drinks.csv", LINEAR).predict(tmp_path / "t.csv") == pytest.approx([1.5, 2.5], abs=1)


@pytest.mark.parametrize("names", [[450, 550, 650, 0], [0, 1, 2, 3], [2, 0, 1, 3]])
def test_columns_named_by_integers_match_by_name(names):
    frame = pd.read_csv(TABLES / "wavelengths.csv").set_axis(names, axis=1)
    model, X = ng.fit(frame, LINEAR), frame.iloc[:, :3]
    for other in (X.iloc[:, ::-1], X.sort_index(axis=1), X.to_numpy()):
        np.testing.assert_allclose(model.predict(other), model.predict(X))


def test_an_explanation_finds_columns_named_by_integers_as_a_prediction_does():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)) * [1, 100, 10_000], columns=[2, 0, 1])
    model = ng.fit(X.assign(y=X[2] + X[0] / 100), LINEAR)
    assert model.explain(X.sort_index(axis=1), row=1) == model.explain(X, row=1)


def test_columns_that_are_only_numbered_still_match_named_ones_by_position(model):
    frame = pd.DataFrame({"length": [1.7, 4.0], "mass": [900, 1000], "soil": ["sand", "clay"]})
    assert np.array_equal(model.outputs(frame.set_axis([1, 2, 3], axis=1)), model.outputs(frame))


def test_categories_survive_a_cast_to_single_precision():
    frame = pd.DataFrame({"dose": [0.1, 0.2, 0.7] * 5, "y": [5.5, 1.5, 3.5] * 5})
    model = ng.fit(frame, LINEAR | {"data.categorical": "dose"})
    assert np.array_equal(model.predict(frame.astype("float32")), model.predict(frame))


def test_a_column_that_was_complete_and_is_now_mostly_missing_is_named(model):
    with pytest.warns(ng.NoteWarning, match="mostly missing.*'temp' in 150 rows"):
        ng.fit(TABLES / "complete.csv", LINEAR).predict(TABLES / "complete-new.csv")
    rows = {"length": [None, 2, 3], "mass": [900] * 3, "soil": [None, "?", "sand"], "kind": ["mild"] * 3}
    (note,) = model.evaluate(rows).notes
    assert note.text.endswith("far off: 'soil' in 2 rows")
