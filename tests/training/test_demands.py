"""Other losses, exposures, and additive and monotone models."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import PoissonRegressor

import neurogrow as ng
from tests.conftest import TABLES
from tests.exported import assert_agrees, readings_of, run_c, run_integer, run_onnx

pytestmark = pytest.mark.filterwarnings("ignore::neurogrow.NoteWarning")
CLAIMS = pd.read_csv(TABLES / "claims.csv")
POISSON = {"data.loss": "poisson", "data.exposure": "exposure"}
MONOTONE = {"data.increasing": ["up"], "data.decreasing": ["down"]}


def wavy(rows, seed=0, reach=1):
    """`up` and `down` mostly keep their directions, but each turns back somewhere, and they act through `free`."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(-reach, reach, (rows, 3)), columns=["up", "down", "free"])
    table["kind"] = rng.choice(list("abc"), rows)
    gain = np.where(table.kind == "a", -0.3, 1) * (1 + table.free**2) + table.free
    signal = gain * (2 * table.up + 0.5 * np.sin(7 * table.up)) - table.down * (1.5 + 2 * table.free)
    return table.assign(y=signal + rng.normal(0, 0.1, rows))


def worst_reversal(predict, rows):
    """The furthest that an answer moves the wrong way as one column of a row rises."""
    steps = np.random.default_rng(1).exponential(0.3, len(rows))
    before = predict(rows)
    raised_up, raised_down = (predict(rows.assign(**{name: rows[name] + steps})) for name in ("up", "down"))
    return max((before - raised_up).max(), (raised_down - before).max())


@pytest.fixture(scope="module")
def monotone():
    return ng.fit(wavy(2500), MONOTONE)


@pytest.fixture(scope="module")
def claims():
    return ng.fit(CLAIMS, POISSON)


def test_monotone_columns_hold_on_every_row_through_hidden_layers(monotone):
    rows = wavy(5000, seed=1, reach=4)
    assert worst_reversal(ng.fit(wavy(2500)).predict, rows) > 0.5
    assert worst_reversal(monotone.predict, rows) < 1e-9
    additive = ng.fit(wavy(2500), MONOTONE | {"strategy.additive": True})
    assert monotone.evaluate(wavy(2000, seed=2)).rmse < 0.6 * additive.evaluate(wavy(2000, seed=2)).rmse


@pytest.mark.parametrize("precision", ["int8", "int16"])
def test_they_hold_in_integers(monotone, tmp_path, precision):
    rows = wavy(3000, seed=1, reach=1.5)
    pairs = pd.concat([rows, rows.assign(up=rows.up + 0.03), rows.assign(down=rows.down - 0.03)])
    readings = readings_of(monotone, pairs, tmp_path, precision, max_changed=1)
    before, *after = run_integer(monotone, readings, tmp_path).reshape(3, -1)
    assert (after >= before).all()
    assert (after > before).mean() > 0.3


@pytest.mark.parametrize("run", [run_c, run_onnx])
def test_the_exports_give_the_same_answers(monotone, claims, tmp_path, run):
    assert_agrees(run, monotone, wavy(200, seed=1, reach=4), tmp_path)
    assert_agrees(run, claims, CLAIMS[:200], tmp_path)


@pytest.mark.parametrize("more", [{"strategy.members": 2}, {"stop.max_parameters": 90}, {"data.loss": "quantile"}])
def test_they_hold_with_other_options(more):
    assert worst_reversal(ng.fit(wavy(2100), MONOTONE | more).predict, wavy(3000, seed=1, reach=4)) < 1e-9


def test_they_hold_after_saving_and_training_further(monotone, tmp_path):
    monotone.save(tmp_path / "m.json")
    contrary = wavy(2100, seed=3, reach=2).assign(y=lambda rows: -rows.y)
    assert worst_reversal(ng.fit(tmp_path / "m.json", table=contrary).predict, wavy(3000, seed=1, reach=4)) < 1e-9
    with pytest.raises(ng.DataError, match="cannot change its monotone columns"):
        ng.fit(monotone, {"data.increasing": ["free"]}, table=contrary)


@pytest.mark.parametrize("rarer", ["a", "z"])
def test_for_two_classes_a_spec_speaks_of_the_rarer_and_an_estimator_of_the_last(rarer):
    rows, new = wavy(2100), wavy(2000, seed=1).drop(columns="y")
    rows["y"] = np.where(rows.y > 1, rarer, "m")
    model = ng.fit(rows, MONOTONE)
    assert model.evaluate(rows).roc_auc > 0.95
    assert worst_reversal(lambda X: model.predict_proba(X)[:, model.labels.index(rarer)], new) < 1e-9
    assert f"the chance of {rarer!r} never falls with more 'up'" in model.encoding.promises
    estimator = ng.GrowingClassifier(monotonic_cst=[1, -1, 0, 0], additive=True).fit(rows[new.columns], rows.y)
    assert worst_reversal(lambda X: estimator.predict_proba(X)[:, 1], new) < 1e-9


def test_a_monotone_date_has_no_weekdays():
    days = pd.date_range("2020-01-01", periods=700)
    rows = pd.DataFrame({"day": days, "y": np.arange(700) / 100 + 3 * (days.day_of_week > 4)})
    predicted = ng.fit(rows, {"data.increasing": "day", "data.task": "regression"}).predict(rows)
    assert np.diff(predicted).min() > -1e-9
    assert np.ptp(predicted) > 5


def test_an_additive_model_has_no_interaction_where_the_default_finds_one(monotone):
    def interaction(model):
        rows = wavy(200, seed=1)
        ups = [
            model.predict(rows.assign(up=1, free=free)) - model.predict(rows.assign(up=0, free=free)) for free in (0, 1)
        ]
        return np.abs(ups[0] - ups[1]).max()

    assert interaction(ng.fit(wavy(2100), {"strategy.additive": True})) < 1e-9 < 1 < interaction(monotone)
    with pytest.raises(ng.TrainingError, match="cannot be made additive"):
        ng.fit(monotone, {"strategy.additive": True}, table=wavy(100))


def test_claims_are_never_0_and_are_proportional_to_the_exposure(claims, tmp_path):
    claims.save(tmp_path / "m.json")
    model = ng.load(tmp_path / "m.json")
    predicted = model.predict(CLAIMS)
    assert predicted.min() > 0
    assert predicted.sum() == pytest.approx(CLAIMS.claims.sum(), rel=0.002)
    np.testing.assert_allclose(model.predict(CLAIMS.assign(exposure=20 * CLAIMS.exposure)), 20 * predicted)
    deviance = model.evaluate(CLAIMS).poisson_deviance
    assert deviance == pytest.approx(metrics.mean_poisson_deviance(CLAIMS.claims, predicted))
    assert model.findings.held_out.scores.poisson_deviance < model.findings.held_out.constant.poisson_deviance


@pytest.mark.parametrize("more", [{"strategy.members": 2}, {"stop.max_parameters": 12}, {"data.loss": "tweedie"}])
def test_the_exposure_stays_proportional_with_other_options(more):
    model, rows = ng.fit(CLAIMS[:3000], POISSON | more), CLAIMS[:100]
    np.testing.assert_allclose(model.predict(rows.assign(exposure=3 * rows.exposure)), 3 * model.predict(rows))


def test_one_layer_under_the_poisson_loss_is_a_generalised_linear_model():
    X, y = CLAIMS[["age", "power"]], CLAIMS.claims
    ours = ng.GrowingRegressor("fixed", {"name": "lbfgs", "weight_decay": 0}, loss="poisson").fit(X, y)
    theirs = PoissonRegressor(alpha=0, solver="newton-cholesky").fit(X, y)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), rtol=0.02)


@pytest.mark.filterwarnings("ignore::neurogrow.NoteWarning")
def test_a_quantile_from_few_rows_has_its_share_of_new_rows_below_it():
    shares = []
    for seed in range(8):
        X = np.random.default_rng(seed).normal(size=(5150, 7))
        X, y = X[:, :6], np.sin(2 * X[:, 0]) + X[:, 1] + X[:, 6]
        upper = ng.GrowingRegressor(loss="quantile", quantile=0.9).fit(X[:150], y[:150])
        shares.append(np.mean(y[150:] <= upper.predict(X[150:])))
    assert 0.885 < np.mean(shares) < 0.935


def test_a_quantile_has_its_share_below_it_where_the_spread_is_small_and_large():
    rng = np.random.default_rng(0)
    x = rng.random(9000)
    rows = pd.DataFrame({"x": x, "y": rng.normal(0, 0.2 + 3 * x)})
    model, new = ng.fit(rows[:4000], {"data.loss": "quantile", "data.quantile": 0.9}), rows[4000:]
    assert (new.y <= model.predict(new)).groupby(pd.qcut(new.x, 3)).mean().between(0.87, 0.93).all()
    assert model.findings.importance.measure == "pinball loss"
    shuffled = model.evaluate(new.assign(x=new.x.to_numpy()[::-1])).pinball_loss - model.evaluate(new).pinball_loss
    assert model.findings.importance.columns["x"] == pytest.approx(shuffled, rel=0.3)
    expected = metrics.mean_pinball_loss(new.y, model.predict(new), alpha=0.9)
    assert model.evaluate(new).pinball_loss == pytest.approx(expected)


def test_held_out_rows_choose_by_the_same_loss(claims):
    chosen = claims.history.search[claims.history.chosen]
    in_units = 2 * chosen.score * claims.encoding.targets[0].scale
    assert in_units == pytest.approx(claims.findings.held_out.scores.poisson_deviance, rel=0.01)


def test_an_estimator_takes_the_exposure_by_position():
    X = CLAIMS[["age", "exposure"]].to_numpy()[:2000]
    estimator = ng.GrowingRegressor(loss="tweedie", tweedie_power=1.2, exposure=1).fit(X, CLAIMS.claims[:2000])
    np.testing.assert_allclose(estimator.predict(X * [1, 2]), 2 * estimator.predict(X))
    assert estimator.model_.encoding.loss.power == 1.2


@pytest.mark.parametrize(
    ("change", "settings", "cause"),
    [
        ({"claims": -1}, POISSON, "row 1.*takes no value below 0"),
        ({"claims": 0}, POISSON, "every value is 0"),
        ({"exposure": [0, 1] * 100}, POISSON, "row 1.*must be above 0"),
        ({}, {"data.exposure": "exposure"}, "needs the loss poisson or tweedie"),
        ({}, {"data.quantile": 0.9}, "needs the loss quantile"),
        ({}, {"data.loss": "poisson", "data.task": "classification"}, "is for regression"),
        ({}, {"data.increasing": "region"}, "'region'.*not numbers in an order"),
        ({}, {"data.increasing": "age", "data.ignore": "age"}, "'age'.*it is no input"),
        ({}, {"data.increasing": "age", "data.decreasing": "age"}, "both increasing and decreasing"),
        ({}, {"data.increasing": "age", "data.target": "region"}, "a numeric target, or two classes"),
        ({}, {"data.loss": "poisson", "strategy": "cascade"}, "cascade cannot keep to the poisson loss; these can"),
        ({}, {"data.increasing": "age", "strategy": "fixed", "data.task": "regression"}, "these can: widen"),
        ({}, POISSON | {"rule": "lbfgs"}, "need the rule evidence"),
        ({}, POISSON | {"refine": ["prune"]}, "prune cannot keep to"),
        ({}, POISSON | {"stop.criterion": "gcv"}, "is for squared errors"),
    ],
)
def test_what_cannot_be_kept_to_is_refused(change, settings, cause):
    with pytest.raises(ng.NeurogrowError, match=cause):
        ng.fit(CLAIMS[:200].assign(**change), settings)


@pytest.mark.parametrize(("exposure", "cause"), [(0, "must be above 0"), (-1, "must be above 0"), (np.nan, "missing")])
def test_a_new_row_needs_its_exposure(claims, exposure, cause):
    with pytest.raises(ng.DataError, match=f"'exposure'.*{cause}"):
        claims.predict(CLAIMS[:1].assign(exposure=exposure))


def test_a_monotone_curve_can_stay_level_and_then_climb():
    rng = np.random.default_rng(0)
    x = rng.beta(2, 5, 4000)
    rows = pd.DataFrame({"x": x, "y": rng.logistic(size=4000) < 12 * np.maximum(x - 0.35, 0) - 4})
    model = ng.fit(rows, {"data.increasing": "x", "strategy.additive": True})
    low, bend, high = np.log(model.predict_proba({"x": [0.05, 0.3, 0.6]})[:, 1])
    assert bend - low < 0.7 < 2 < high - bend


def test_a_tweedie_model_does_not_chase_single_large_claims():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"age": rng.integers(18, 80, 23_000), "value": rng.integers(5, 60, 23_000)})
    rows["cost"] = rng.lognormal(6, 1.8, 23_000)
    model, new = ng.fit(rows[:3000], {"data.loss": "tweedie"}), rows[3000:]
    constant = metrics.mean_tweedie_deviance(new.cost, np.full(len(new), rows.cost[:3000].mean()), power=1.5)
    assert model.evaluate(new).tweedie_deviance < 1.03 * constant


def test_the_exposure_is_no_reason(claims, cli, here):
    claims.save("m.json")
    reasons = cli("predict", "m.json", TABLES / "claims.csv", "--reasons", 4).out
    assert "age" in reasons and "exposure" not in reasons


@pytest.mark.parametrize("times", [1, 20, 200])
def test_the_interval_of_a_count_follows_its_exposure(claims, times):
    rows = CLAIMS[:3000].assign(exposure=times * CLAIMS.exposure)
    counts = np.random.default_rng(0).poisson(claims.predict(rows))
    lower, upper = claims.predict_interval(rows, 0.9)
    assert 0.88 < np.mean((lower <= counts) & (counts <= upper)) < 0.985


@pytest.mark.parametrize(
    ("settings", "measure"),
    [(POISSON, "poisson_deviance"), ({"data.loss": "quantile", "data.quantile": 0.9}, "pinball_loss")],
)
def test_a_comparison_keeps_to_the_loss(settings, measure):
    table = CLAIMS[:1500] if settings is POISSON else wavy(600)
    comparison = ng.compare(table, settings=settings | {"stop.max_neurons": 8}, folds=2)
    results = {result["name"]: result for result in comparison.results}
    assert comparison.measure == measure and not any(result["error"] for result in results.values())
    assert results.keys() >= {"widen", "gradient boosting"} and not results.keys() & {"sgnt", "MLP"}
    losses = [result[measure] for result in comparison.results]
    assert losses == sorted(losses)
    assert results["gradient boosting"].get("share_below", 1) > 0.7
    assert results["gradient boosting"]["parameters"] <= 100 * 61  # trees of at most 31 leaves


def test_a_comparison_takes_the_exposure_as_an_offset():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=2000), "exposure": rng.uniform(0.1, 30, 2000)})
    mean = table.exposure * np.exp(table.x / 2)
    table["n"] = rng.poisson(mean)
    (result,) = ng.compare(table, ["widen"], POISSON, folds=2, baselines=False).results
    assert result["poisson_deviance"] < 1.05 * metrics.mean_poisson_deviance(table.n, mean)


def test_the_constant_answer_is_one_rate(cli):
    CLAIMS.to_csv("claims.csv", index=False)
    flags = ["--loss", "poisson", "--exposure", "exposure", "--test", "claims.csv", "--json"]
    facts, counts = json.loads(cli("fit", "claims.csv", *flags).out), CLAIMS.iloc[:, -1]
    expected = metrics.mean_poisson_deviance(counts, CLAIMS.exposure * counts.sum() / CLAIMS.exposure.sum())
    assert facts["constant"]["test_poisson_deviance"] == pytest.approx(expected, rel=1e-3)


def test_a_report_tells_the_loss_the_constraints_and_the_threshold(cli, here):
    CLAIMS.to_csv("claims.csv", index=False)
    cli("fit", "claims.csv", "--loss", "poisson", "--exposure", "exposure", "--report", "claims.html")
    page = (here / "claims.html").read_text()
    assert "loss: poisson" in page and "exposure: exposure" in page and "% of the Poisson deviance." in page
    cli("fit", "loans", "--decreasing", "income", "--threshold", "0.3", "--report", "loans.html")
    page = (here / "loans.html").read_text()
    assert "decreasing: [income]" in page and "threshold: 0.3" in page and "from a probability of 0.3." in page
