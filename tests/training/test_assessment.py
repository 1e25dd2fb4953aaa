import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import neurogrow as ng
from neurogrow.training.fitting import open_source, prepare, train
from tests.conftest import TABLES

pytestmark = pytest.mark.filterwarnings("ignore::neurogrow.NoteWarning")

LINEAR = {"strategy": "fixed", "rule.optimizer": "lbfgs", "rule.epochs": 50, "stop.criterion": "validation"}


def loans(rare="bad", rows=500):
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows)
    return pd.DataFrame({"x": x, "y": np.where(x + rng.normal(0, 2, rows) > 3.2, rare, "good")})


def prices(rows, seed):
    """The noise grows with the price."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 10, rows)
    return pd.DataFrame({"x": x, "y": 10 * x + x * rng.normal(size=rows)})


def held_out(frame, settings, predict):
    """The fit, the held-out rows' true answers, and what their folds' models say."""
    result = train(prepare(*open_source(frame, settings, ng.Registry())))
    parts = [(trial.model, frame.iloc[trial.fold.held_out.table.places]) for trial in result.trials]
    return result.model, pd.concat([rows.y for _, rows in parts]), np.concatenate([predict(*part) for part in parts])


def test_held_out_scores_are_those_of_predict_with_its_floor():
    frame = prices(200, 0).assign(y=lambda rows: (rows.y - 60).clip(0))
    model, truth, predicted = held_out(frame, LINEAR, ng.Model.predict)
    assert (predicted == 0).any()
    assert model.held_out_score == ("rmse", pytest.approx(metrics.root_mean_squared_error(truth, predicted)))
    assert model.findings.held_out.constant.rmse == pytest.approx(frame.y.std(ddof=0))


@pytest.mark.parametrize("rare", ["bad", "late"])
def test_the_chosen_threshold_gives_the_best_held_out_balanced_accuracy(rare):
    model, truth, probabilities = held_out(loans(rare), LINEAR | {"threshold": "auto"}, ng.Model.predict_proba)
    of_rare, found = probabilities[:, model.labels.index(rare)], model.findings.held_out
    rate, recall, _ = metrics.roc_curve(truth == rare, of_rare)
    assert found.scores.balanced_accuracy == pytest.approx((1 + max(recall - rate)) / 2)
    assert found.scores.roc_auc == pytest.approx(metrics.roc_auc_score(truth == rare, of_rare))
    assert metrics.auc(*np.transpose(found.roc)) == pytest.approx(found.scores.roc_auc, abs=0.01)


@pytest.mark.parametrize("rare", ["bad", "late"])
def test_a_given_threshold_is_saved_and_is_about_the_rarer_class(rare, here):
    frame = loans(rare)
    ng.fit(frame, LINEAR | {"threshold": 0.1}).save("model.json")
    model = ng.load("model.json")
    reached = model.predict_proba(frame)[:, model.labels.index(rare)] >= 0.1
    assert model.threshold == 0.1 and 50 < reached.sum() < 250
    np.testing.assert_array_equal(model.predict(frame) == rare, reached)
    encoding = model.encoding.with_threshold(0.25)
    assert encoding.decode(np.array([[0.75 if rare == "bad" else 0.25]])) == rare  # a tie


@pytest.mark.parametrize(
    ("source", "settings", "cause"),
    [
        ("iris", {"threshold": 0.2}, "has 3 classes"),
        (loans(), {"threshold": 20}, "between 0 and 1"),
        (loans(), {"threshold": 0.2, "strategy": "tower"}, "only 0 or 1"),
        (loans(), {"threshold": 0.2, "stop.exact": True}, "exact"),
        (loans(), {"threshold": "auto", "stop.criterion": "gcv"}, "held-out"),
    ],
)
def test_a_threshold_that_cannot_work_is_refused(source, settings, cause):
    with pytest.raises(ng.SpecError, match=cause):
        ng.fit(source, settings)


def test_intervals_cover_their_share_of_new_rows_where_errors_are_small_and_large(here):
    ng.fit(prices(1900, 0), LINEAR).save("model.json")
    new = prices(6000, 1)
    lower, upper = ng.load("model.json").predict_interval(new, 0.9)
    covered, cheap, dear = (lower <= new.y) & (new.y <= upper), new.x < 4, new.x > 7
    assert [covered.mean(), covered[cheap].mean(), covered[dear].mean()] == pytest.approx([0.9] * 3, abs=0.045)
    assert (upper - lower)[dear].mean() > 2.5 * (upper - lower)[cheap].mean()


def test_what_is_saved_does_not_grow_with_the_rows():
    small, large = (len(str(ng.fit(prices(rows, 0), LINEAR).as_spec()["findings"])) for rows in (6000, 24000))
    assert large < 1.1 * small


@pytest.mark.parametrize(
    ("frame", "settings", "coverage", "cause"),
    [
        (prices(50, 0), {"strategy": "fixed"}, 0.9, "held-out rows, and it has none"),
        (prices(15, 0), LINEAR, 0.99, "at most 0.925"),
        (prices(50, 0), LINEAR, 90, "between 0 and 1"),
        (loans(), LINEAR, 0.9, "for values"),
    ],
)
def test_a_model_says_why_it_has_no_interval(frame, settings, coverage, cause):
    with pytest.raises(ng.DataError, match=cause):
        ng.fit(frame, settings).predict_interval(frame, coverage)


def share_covered(model, rows):
    lower, upper = model.predict_interval(rows, 0.9)
    truth = rows[model.encoding.targets[0].name]
    return pd.DataFrame({"low": truth < lower, "high": truth > upper, "covered": truth.between(lower, upper)})


def test_a_noisy_group_gets_wider_intervals(here):
    ng.fit(TABLES / "noisy-group.csv").save("model.json")
    new = pd.read_csv(TABLES / "noisy-group-new.csv")
    by_meter = share_covered(ng.load("model.json"), new).covered.groupby(new.meter).mean()
    assert by_meter.between(0.8, 0.97).all()


def test_intervals_widen_along_a_column_that_does_not_move_the_prediction():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.normal(size=9000), "noise": rng.uniform(0.1, 2, 9000), "idle": rng.random(9000)})
    rows["y"] = 5 * rows.x + rng.normal(0, rows.noise)
    model = ng.fit(rows[:4000], LINEAR)
    assert [factor.column for factor in model.findings.held_out.residuals["y"].factors] == ["noise"]
    new = rows[4000:]
    assert share_covered(model, new).covered.groupby(pd.qcut(new.noise, 4)).mean().between(0.84, 0.95).all()


def test_skewed_errors_are_missed_as_often_on_each_side():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.random(9000)})
    rows["cost"] = 1000 + 500 * rows.x + 200 * rng.lognormal(0, 1, 9000)
    missed = share_covered(ng.fit(rows[:4000], LINEAR), rows[4000:]).mean()
    assert [missed.low, missed.high] == pytest.approx([0.05, 0.05], abs=0.02)


@pytest.mark.filterwarnings("ignore::neurogrow.NoteWarning")
def test_an_unseen_category_gets_an_interval_as_wide_as_the_categories_differ():
    rng = np.random.default_rng(0)
    town = rng.integers(80, size=4000)
    rows = pd.DataFrame({"town": [f"t{n}" for n in town], "y": rng.normal(0, 5, 80)[town] + rng.normal(size=4000)})
    model = ng.fit(rows[town < 40], {"strategy.additive": True})
    assert share_covered(model, rows[town >= 40]).covered.mean() > 0.8
    lower, upper = model.predict_interval(rows[town < 40])
    assert (upper - lower).mean() < 4
