"""Hand-written networks against calculations on paper, in fractions where they can be."""

import json
import math
from fractions import Fraction

import numpy as np
import pytest

import neurogrow as ng
from tests.conftest import INPUTS
from tests.tables import parity

SPECS = INPUTS / "specs"


def one_unit(rows, start, rule):
    inputs = [f"x{n}" for n in range(1, len(start))]
    unit = {"activation": "step", "bias": start[0], "weights": dict(zip(inputs, start[1:], strict=True))}
    return {
        "data": {"rows": rows},
        "network": {"inputs": inputs, "neurons": {"y": unit}, "outputs": ["y"]},
        "rule": rule,
    }


def weights_of(model, name="y"):
    return [model.network[name].bias, *model.network[name].weights]


def delta_on_paper(rows, weights, rate, epochs):
    for _ in range(epochs):
        errors = []
        for *x, target in rows:
            total = sum(w * value for w, value in zip(weights, [1, *x], strict=True))
            errors.append(target - (total >= 0))
            weights = [w + rate * errors[-1] * value for w, value in zip(weights, [1, *x], strict=True)]
            yield [total, total >= 0, errors[-1], *weights]
        if not any(errors):
            return


@pytest.mark.parametrize("seed", range(12))
def test_delta_agrees_with_exact_fractions_though_tenths_tie(seed):
    rng = np.random.default_rng(seed)
    rows = np.column_stack([parity(3)[0], np.arange(8) > seed % 7])[[*rng.integers(8, size=8), 0, 7]].tolist()
    tenths = rng.integers(-3, 4, 4).tolist()
    spec = one_unit(rows, [n / 10 for n in tenths], {"name": "delta", "learning_rate": 0.1, "epochs": 20})
    expected = np.array(list(delta_on_paper(rows, [Fraction(n, 10) for n in tenths], Fraction(1, 10), 20)), dtype=float)
    traced = ng.trace(spec)[["sum y", "output y", "error y", "y.bias", "y.x1", "y.x2", "y.x3"]]
    np.testing.assert_allclose(traced, expected, atol=1e-12)
    model = ng.fit(spec, {"seed": seed})
    np.testing.assert_allclose(weights_of(model), expected[-1, 3:], atol=1e-11)
    fires = np.round(np.array(rows)[:, :3] @ expected[-1, 4:] + expected[-1, 3], 9) >= 0
    assert model.predict(np.array(rows)[:, :3]).tolist() == fires.tolist()


def test_declared_zeros_are_the_start_and_whole_numbers_stay_whole():
    model = ng.fit(SPECS / "delta-from-zero.yaml")
    assert weights_of(model) == [-3, 1, 2]
    assert model.history.learning_curve == [[1, 0.5], [2, 0.75], [3, 0.75], [4, 0.5], [5, 0.25], [6, 0]]
    spec = one_unit([[1, 1]], [0, 0], {"optimizer": "sgd", "learning_rate": 1.0, "epochs": 1})
    spec["network"]["neurons"]["y"]["activation"] = "logistic"
    assert weights_of(ng.fit(spec)) == [0.5, 0.5]


@pytest.mark.parametrize("example", ["delta", "backprop"])
def test_rows_come_in_order_unless_told_to_shuffle(example):
    def order(**settings):
        return ng.trace(example, {"rule.epochs": 1, "data.bits": 4, **settings})["row"].tolist()

    assert order() == list(range(1, 17))
    assert sorted(shuffled := order(**{"rule.shuffle": True})) == order() != shuffled


def test_backprop_agrees_with_a_calculation_on_paper():
    rows = [[1, 0, 1], [0.5, 1, 0], [0, 0, 0]]
    settings = {"data.rows": rows, "rule.epochs": 3}
    hidden, out, expected = np.array([[0.1, 0.2, -0.3], [-0.1, 0.4, 0.1]]), np.array([0.2, -0.3, -0.2]), []
    for *x, target in rows * 3:
        h = np.array([1 / (1 + math.exp(-unit @ [1, *x])) for unit in hidden])
        y = 1 / (1 + math.exp(-out @ [1, *h]))
        delta = (target - y) * y * (1 - y)
        deltas = h * (1 - h) * out[1:] * delta
        hidden, out = hidden + 0.5 * np.outer(deltas, [1, *x]), out + 0.5 * delta * np.r_[1, h]
        expected.append([h[0], y, target - y, *deltas, delta, *hidden[1], *out])
    columns = ["output h1", "output y", "error y", "delta h1", "delta h2", "delta y"]
    columns += ["h2.bias", "h2.x1", "h2.x2", "y.bias", "y.h1", "y.h2"]
    np.testing.assert_allclose(ng.trace(SPECS / "backprop-by-hand.yaml", settings)[columns], expected, atol=1e-13)
    np.testing.assert_allclose(weights_of(ng.fit(SPECS / "backprop-by-hand.yaml", settings)), out, atol=1e-13)


def test_one_row_is_enough():
    model = ng.fit(SPECS / "backprop-by-hand.yaml")
    assert weights_of(model) == pytest.approx([0.265100, -0.262604, -0.162604], abs=5e-7)


def test_the_pocket_changes_only_for_fewer_errors_and_is_the_model():
    X, y = parity(3)
    pockets = ng.trace("pocket", {"rule.epochs": 200}).filter(like="pocket").dropna().to_numpy()
    errors = [((X @ pocket[1:] + pocket[0] >= 0) != y).sum() for pocket in pockets]
    assert errors == sorted(set(errors), reverse=True)
    assert errors[-1] == 2
    assert weights_of(ng.fit("pocket", {"rule.epochs": 200})) == pockets[-1].tolist()


def test_a_layer_is_traced_side_by_side():
    last = ng.trace("ten-digits").tail(10)
    np.testing.assert_array_equal(last.filter(like="output"), np.eye(10))
    assert last["is7.bias"].iloc[-1] == pytest.approx(ng.fit("ten-digits").network["is7"].bias)


def test_on_a_table_rows_keep_their_numbers():
    table = {"a": [3.0, -1.0, 2.0, -1.0, -5.0], "y": [1, 0, 1, 0, 0]}
    traced = ng.trace({"strategy": "fixed", "rule": "delta"}, table=table).drop_duplicates("row")
    assert traced.sort_values("a")["row"].tolist() == [5, 2, 3, 1]


def test_the_command_shortens_a_long_run_but_not_its_json_or_csv(cli):
    text = cli("trace", "delta-xor").out
    assert "Shortened to 48 of 400 rows" in text
    assert len(text.splitlines()) < 60
    assert len(cli("trace", "delta-xor", "--csv").out.splitlines()) == 401
    records = json.loads(cli("trace", SPECS / "delta-by-hand.yaml", "--json").out)
    assert [(record["epoch"], record["row"]) for record in records] == [(1, 1), (1, 2), (1, 3), (1, 4)]
    assert records[-1]["weights"] == {"y": pytest.approx({"bias": -0.3, "x1": 0.4, "x2": 0.35})}


def test_a_rule_that_reports_no_rows_is_refused(cli):
    done = cli("trace", "minimerror")
    assert done.code == 2
    assert "nothing to trace" in done.err
