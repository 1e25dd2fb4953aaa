"""The task that a target implies, and its labels."""

import numpy as np
import pytest

import neurogrow as ng
from tests.tables import prepared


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
