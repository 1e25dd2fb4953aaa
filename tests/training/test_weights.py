import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1, make_moons
from sklearn.ensemble import AdaBoostClassifier

import neurogrow as ng

X, Y = make_friedman1(120, 5, random_state=0)


def predictions(inputs, targets, weights=None):
    return ng.GrowingRegressor().fit(inputs, targets, weights).predict(X).tolist()


@pytest.mark.parametrize("weights", [np.ones(120), np.arange(120) % 3, np.random.default_rng(0).uniform(size=120)])
def test_scaling_all_weights_changes_nothing(weights):
    assert predictions(X, Y, weights / 120) == predictions(X, Y, weights) == predictions(X, Y, weights * 7e5)


@pytest.mark.parametrize("counts", [np.arange(120) % 4, np.full(120, 2)])
def test_a_weight_of_two_is_a_repeated_row(counts):
    assert predictions(X, Y, counts) == predictions(X.repeat(counts, axis=0), Y.repeat(counts))


def test_adaboost_whose_weights_sum_to_one_gets_networks_that_have_learned():
    moons = make_moons(200, noise=0.25, random_state=0)
    boosted = AdaBoostClassifier(ng.GrowingClassifier(), n_estimators=2, random_state=0).fit(*moons)
    assert max(boosted.estimator_errors_) < 0.3  # the second is on rows where the first has 0.5
    assert boosted.score(*moons) > 0.93  # no line reaches 0.88


def test_the_flags_weigh_rows_and_classes(cli):
    rng = np.random.default_rng(0)
    y = rng.random(400) < 0.1
    table = pd.DataFrame({"x": rng.normal(y, 1), "y": np.where(y, "rare", "usual"), "w": np.where(y, 9, 1)})
    table.to_csv("t.csv", index=False)

    def recall(*flags):
        assert cli("fit", "t.csv", "-o", "m.json", *flags).code == 0
        assert ng.load("m.json").encoding.features == ["x"]
        return (ng.load("m.json").predict(table[["x"]])[y] == "rare").mean()

    assert recall("--ignore", "w") < 0.3
    assert recall("--weight", "w") > 0.6
    assert recall("--ignore", "w", "--class-weight", "balanced") > 0.6


def test_a_comparison_weighs_both_training_and_scores():
    x = np.random.default_rng(0).normal(size=200)
    trusted = np.arange(200) % 4 == 0
    table = {"x": x, "w": np.where(trusted, 1000, 1), "y": (x > 0) == trusted}
    results = ng.compare(table, ["fixed"], {"data.weight": "w"}, folds=2).results
    assert {"fixed", "logistic regression"} <= {result["name"] for result in results if result["accuracy"] > 0.9}


def test_the_test_table_and_evaluate_are_weighted_as_training_was(cli, tables):
    test = tables / "weighted-test.csv"
    fitted = cli(
        "fit", tables / "weighted.csv", "--weight", "w", "--strategy", "fixed", "--test", test, "-o", "m.json", "--json"
    )
    frame, model = pd.read_csv(test), ng.load("m.json")
    expected = np.sqrt(np.average(np.square(model.predict(frame) - frame["y"]), weights=frame["w"]))
    assert expected == pytest.approx(0.45, abs=0.05)
    assert json.loads(fitted.out)["test_rmse"] == pytest.approx(expected)
    assert json.loads(cli("evaluate", "m.json", test, "--json").out)["rmse"] == pytest.approx(expected)
    assert "no column 'w'" in model.evaluate(frame.drop(columns="w")).notes[0].text


def test_rows_of_weight_0_are_named():
    table = {"x": [1.5, 2, 3, 5], "w": [1, 0, 1, 1], "y": [1.5, 2, 3, 5]}
    with pytest.warns(ng.NoteWarning, match=r"Left out 1 row of weight 0 \(row 2\)"):
        ng.fit(table, {"strategy": "fixed", "data.weight": "w"})
