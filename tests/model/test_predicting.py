"""A single row and a large matrix each take a way of their own, to the same answer."""

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from neurogrow.errors import DataError


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "size": np.where(rng.random(300) < 0.1, np.nan, rng.normal(size=300)),
            "count": rng.integers(9, size=300),
            "colour": rng.choice(["red", "green", "blue", None], 300),
            "member": rng.random(300) < 0.5,
            "day": (np.datetime64("2020-01-01") + rng.integers(900, size=300)).astype(str),
        }
    )
    y = frame["size"].fillna(2) + (frame["colour"] == "red") + frame["count"] * frame["member"]
    return ng.GrowingRegressor("fixed", random_state=0).fit(frame, y).model_, frame


def test_a_row_alone_gets_the_answer_that_it_gets_in_its_table(fitted):
    model, frame = fitted
    together = model.predict(frame[:40])
    for number, record in enumerate(frame[:40].to_dict("records")):
        for row in frame[number : number + 1], record, [record]:
            np.testing.assert_allclose(model.predict(row), together[number : number + 1], atol=1e-12)


@pytest.mark.parametrize(("cell", "note"), [({"size": 99.0}, "outside"), ({"colour": "pink"}, "not seen")])
def test_a_row_alone_is_warned_of_too(fitted, cell, note):
    model, frame = fitted
    with pytest.warns(UserWarning, match=note):
        model.predict(frame.to_dict("records")[0] | cell)


def test_a_long_code_keeps_its_digits_in_a_row_of_floats():
    frame = pd.DataFrame({"code": 2**53 + np.arange(40) % 2, "size": np.linspace(0, 1, 40)})
    classifier = ng.GrowingClassifier("fixed", categorical=["code"]).fit(frame, np.arange(40) % 2)
    assert [classifier.predict(frame[row : row + 1])[0] for row in (10, 11)] == [0, 1]


def test_a_warning_points_at_the_caller(fitted):
    model, frame = fitted
    with pytest.warns(UserWarning, match="outside") as warned:
        ng.GrowingRegressor.from_model(model).predict(frame.assign(size=99.0))
    assert warned[0].filename == __file__


def test_a_row_alone_is_refused_too(fitted):
    model, frame = fitted
    with pytest.raises(DataError, match="column 'size': 'big' is not a number"):
        model.predict(frame.to_dict("records")[0] | {"size": "big"})


def test_curves_and_look_ups_give_one_row_what_they_give_many():
    rng = np.random.default_rng(0)
    network = ng.Network(["a", "b"])
    curves = [
        network.add_neuron(activation, [source], weights=rng.normal(size=len(knots)), bias=0.5, knots=knots)
        for activation, source, knots in [
            ("linear", "a", [-1.0, 0.0, 0.5, 1.0]),
            ("linear", "b", [0.0, 1.0]),
            ("tanh", "b", [-1.0, 0.0, 1.0]),
        ]
    ]
    sums = [network.add_neuron("linear", [source], weights=rng.normal(size=1), bias=-0.5) for source in "ba"]
    look_ups = [
        network.add_neuron("linear", look_up={"source": source, "entries": entries}, bias=0.25)
        for source, entries in [("a", [3.0, -2.0]), ("b", [7.0]), (curves[1], [1.0, 2.0])]
    ]
    network.set_outputs([*curves, *sums, *look_ups])
    plan, rows = ng.toolkit.compile_plan(network), rng.integers(-12, 13, size=(200, 2)) / 4
    alone = np.vstack([ng.toolkit.run(plan, row[None]) for row in rows])
    np.testing.assert_allclose(alone, ng.toolkit.run(plan, rows), atol=1e-14)


@pytest.mark.filterwarnings("ignore:Values outside the training range")
def test_a_large_matrix_gives_what_its_rows_do_even_with_a_gap():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 200))
    model = ng.GrowingRegressor("fixed", {"epochs": 1}).fit(X[:50], X[:50, 0]).model_
    for last in 1.0, np.nan:
        X[-1, 0] = last
        np.testing.assert_allclose(model.predict(X), np.concatenate([model.predict(x) for x in np.split(X, 30)]))


def test_a_model_follows_edits_to_its_network():
    model = ng.load("and")
    assert model.predict([[1, 0]]).tolist() == [0]
    model.network.update("y", bias=-0.5)
    assert model.predict([[1, 0]]).tolist() == [1]
