"""The task that a target implies, and its labels."""

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from tests.conftest import TABLES
from tests.tables import LINEAR, prepared


@pytest.mark.parametrize(
    ("name", "values", "task", "doubt"),
    [
        ("y", list(range(11)) * 9, "classification", True),
        ("class", [*range(0, 60, 3)] * 4, "classification", False),
        ("y", np.random.default_rng(0).poisson(1.2, 300), "regression", True),
        ("n_children", [0, 1, 2] * 9, "regression", False),
        ("y", [0, 1, 2] * 9, "classification", False),
        ("y", range(100, 160), "regression", False),
        ("y", [f"{n:03}" for n in range(5, 500, 7)], "classification", False),
    ],
)
def test_whole_numbers_are_classes_or_amounts_and_a_toss_up_is_said(tmp_path, name, values, task, doubt):
    content = f"a,{name}\n" + "".join(f"{n}.5,{value}\n" for n, value in enumerate(values))
    encoding, _, notes = prepared(tmp_path / "t.csv", content)
    assert (encoding.task, "may be classes or amounts" in notes) == (task, doubt)


@pytest.mark.parametrize(
    ("labels", "task"),
    [(range(10), "classification"), (range(11), "regression"), ([0.5, 1], "regression"), ("ab", "classification")],
)
def test_the_task_is_inferred_from_the_target(tmp_path, labels, task):
    content = "a,y\n" + "".join(f"{n * n},{label}\n" for n, label in enumerate([*labels] * 2))
    assert prepared(tmp_path / "t.csv", content)[0].task == task


def test_case_keeps_values_apart_and_the_user_is_told(tmp_path):
    encoding, _, notes = prepared(tmp_path / "t.csv", "a,y\n1,hid\n2,hId\n3,had\n")
    assert encoding.targets[0].labels == ["hId", "had", "hid"]
    assert "differ only by case, and stay distinct: 'hId', 'hid'" in notes


def test_labels_come_back_as_written(tmp_path):
    labels = ["01", "1.0", "1", "None", "no"]
    (path := tmp_path / "t.csv").write_text("a,y\n" + "".join(f"{n},{label}\n" for n, label in enumerate(labels)) * 2)
    ng.fit(path, {"strategy": "tower", "stop.exact": True}).save(tmp_path / "m.json")
    model = ng.load(tmp_path / "m.json")
    assert model.predict(path).tolist() == labels * 2
    assert model.evaluate(path).accuracy == 1


@pytest.mark.parametrize("name", ["ten-rows.csv", "few-claims.csv"])
def test_numbers_of_one_row_each_and_small_counts_are_amounts(name):
    assert prepared(TABLES / name)[0].task == "regression"


def test_a_bound_among_numbers_is_named_and_makes_no_classes():
    with pytest.raises(ng.DataError, match=r"line 4, .*'<1' is not a number.*--missing"):
        prepared(TABLES / "below-one.csv")
    assert prepared(TABLES / "below-one.csv", missing="<1")[0].task == "regression"


@pytest.mark.parametrize("labels", [["007", "1.50", "TRUE"], ["007", "1.50"], ["1.50", "2.5", "TRUE"]])
def test_texts_that_only_pass_for_numbers_are_labels(tmp_path, labels):
    content = "a,y\n" + "".join(f"{n}.5,{label}\n" for n, label in enumerate(labels * 9))
    assert sorted(prepared(tmp_path / "t.csv", content)[0].targets[0].labels) == labels


class TestLargeTargets:
    @pytest.fixture
    def prices(self):
        size = np.linspace(30, 130, 100)
        return pd.DataFrame({"size": size, "kind": ["flat", "house"] * 50, "price": 2 * size + np.sin(size)})

    def test_large_losses_are_learned(self):
        model, claims = ng.fit(TABLES / "large-losses.csv", LINEAR), pd.read_csv(TABLES / "large-losses.csv")
        assert model.history.rows == len(claims)
        assert model.predict(claims).sum() == pytest.approx(claims["cost"].sum(), rel=0.1)

    def test_a_slip_does_no_harm_and_is_scored(self, prices):
        typed = prices.copy()
        typed.loc[40, "price"] *= 100
        with pytest.warns(ng.NoteWarning, match=r"typing slip.*row 41"):
            model = ng.fit(typed, LINEAR | {"stop.criterion": "validation"})
        assert model.evaluate(prices).r2 > 0.999
        assert model.findings.held_out.scores.rows == 100
        assert model.findings.held_out.scores.r2 < 0.1
        lower, upper = model.predict_interval(prices)
        assert (upper - lower).max() < 10

    @pytest.mark.parametrize(
        ("rows", "change"), [([3, 50, 70], {}), ([3, 50], {"kind": "castle"}), ([3], {"size": 10_000})]
    )
    def test_rows_that_are_several_or_explained_count_in_full(self, prices, rows, change):
        for name, value in {"price": 20_000, **change}.items():
            prices.loc[rows, name] = value
        model = ng.fit(prices, LINEAR)
        assert not model.history.notes
        assert model.predict(prices).sum() == pytest.approx(prices["price"].sum(), rel=0.05)


def test_an_answer_that_is_raised_to_the_floor_is_pointed_out():
    model = ng.fit({"a": [0.0, 1, 2, 0, 1.5], "b": [0.0, 1, 2, 2, 0], "y": [0.5, 0.5, 0.5, 2.5, 0]}, LINEAR)
    with pytest.warns(ng.NoteWarning, match="raised to 0.*'y' in 1 row"):
        assert model.predict({"a": [2, 0], "b": [0, 2]})[0] == 0
