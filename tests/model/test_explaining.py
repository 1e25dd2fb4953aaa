import itertools
import json
import math

import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import partial_dependence

import neurogrow as ng
from neurogrow.explanation.background import measure_base
from neurogrow.explanation.importance import _errors
from neurogrow.explanation.response import response_of
from neurogrow.results.findings import Findings
from tests.conftest import INPUTS, TABLES
from tests.exported import look_up_model, model_of
from tests.random_networks import random_network

pytestmark = pytest.mark.filterwarnings("ignore::neurogrow.NoteWarning")

LINEAR = {"strategy": "fixed", "rule.optimizer": "lbfgs", "rule.epochs": 50, "stop.criterion": "validation"}
HIDDEN = LINEAR | {"network.layers": [{"size": 6, "activation": "tanh"}]}
RNG = np.random.default_rng(0)
EIGHT = pd.DataFrame(RNG.normal(size=(400, 8)), columns=list("abcdefgh"))
SIGNAL = EIGHT.b + EIGHT.e * 0.8 - EIGHT.g * 0.7 + RNG.normal(0, 0.2, 400)
SHOP = pd.DataFrame({"size": RNG.uniform(20, 90, 200), "town": RNG.choice(["Ayr", "Ayr", "Bath", "Cork"], 200)})
SHOP["price"] = 3 * SHOP["size"] + SHOP.town.map({"Ayr": 0, "Bath": 50, "Cork": -20}) + RNG.normal(0, 1, 200)


def by_hand(outputs=("y",), **neurons):
    network = {"inputs": ["a", "b", "c"], "neurons": neurons, "outputs": list(outputs)}
    return ng.load({"version": 2, "network": network})


def unit(activation, **weights):
    return {"activation": activation, "weights": weights}


CURVE = {"activation": "linear", "curve": {"source": "a", "knots": [-1, 0, 1], "heights": [2, 0, 1]}}


@pytest.fixture(scope="module")
def shop():
    return ng.fit(SHOP, LINEAR)


@pytest.mark.parametrize(
    ("strategy", "target", "rows"),
    [
        (None, SIGNAL, "held-out"),
        (None, SIGNAL > 0, "held-out"),
        ("sgnt", SIGNAL > 0, None),
        ("fixed", SIGNAL, "training"),
    ],
)
def test_the_columns_that_matter_come_first_in_the_saved_model(strategy, target, rows, here):
    ng.fit(EIGHT.assign(y=target), {"strategy": strategy}).save("model.json")
    facts = ng.load("model.json").explain()
    assert set(list(facts["importance"])[:3]) == set("beg")
    assert rows in (None, facts["importance_rows"])


def test_two_copies_of_a_column_are_not_both_useless():
    importance = ng.fit(EIGHT.assign(copy=EIGHT.b, y=SIGNAL)).explain()["importance"]
    assert max(importance["b"], importance["copy"]) > 0.2 > 5 * importance["a"]


def test_importance_is_in_the_target_s_units(shop):
    # Shuffling a term makes its error the difference of two draws, and the noise is small beside that.
    assert shop.explain()["importance"]["size"] == pytest.approx(math.sqrt(2) * 3 * SHOP["size"].std(), rel=0.1)


def test_a_column_that_ranks_by_luck_is_within_the_noise():
    noisy = SIGNAL + np.random.default_rng(2).normal(0, 1.5, 400)
    facts = ng.fit(EIGHT.assign(y=noisy), LINEAR).explain()
    noise = set(facts["importance_within_noise"])
    assert len(noise) >= 4 and noise.isdisjoint("beg") and any(facts["importance"][name] > 0 for name in noise)


def test_the_spread_of_an_importance_is_its_standard_deviation_over_tables():
    model, found = by_hand(y=unit("linear", a=1, b=0.3, c=0)), []
    for seed in range(60):
        a, b, c, noise = np.random.default_rng(seed).normal(size=(4, 100))
        facts = model.explain({"a": a, "b": b, "c": c, "y": a + 0.3 * b + noise})
        found.append([facts["importance"]["b"], facts["importance_spread"]["b"]])
    rises, spreads = np.transpose(found)
    assert spreads.mean() == pytest.approx(rises.std(), rel=0.25)


def test_a_linear_model_s_contributions_are_its_terms_less_their_training_means(shop):
    found, predicted = shop.contributions(SHOP), shop.predict(SHOP)
    slope = np.diff(shop.predict({"size": [40, 41], "town": ["Ayr"] * 2}))[0]
    np.testing.assert_allclose(found["size"], slope * (SHOP["size"] - SHOP["size"].mean()), atol=0.5)
    assert found.attrs == {"unit": "value", "of": "price", "base": {"price": pytest.approx(predicted.mean(), abs=1)}}
    np.testing.assert_allclose(found.attrs["base"]["price"] + found.sum(axis=1), predicted)
    assert shop.explain(SHOP, 3)["exact"]


def fitted(name):
    if name == "interacting":
        return ng.fit(EIGHT.assign(y=EIGHT.a * EIGHT.b + SIGNAL > 0), HIDDEN), EIGHT
    if name == "tree":
        return ng.fit(EIGHT.assign(y=SIGNAL), {"strategy": "sgnt"}), EIGHT
    if name == "debt":
        return ng.fit(TABLES / "debt.csv", LINEAR), pd.read_csv(TABLES / "debt-refused.csv")
    model = ng.load(INPUTS / name)
    return model, pd.DataFrame(made_up_rows(model))


def made_up_rows(model):
    rng = np.random.default_rng(0)
    return {
        c.name: rng.choice(c.categories, 40) if c.takes_text else c.decode(rng.normal(size=40))
        for c in model.encoding.used
    }


@pytest.mark.parametrize("name", ["debt", "interacting", "tree", "format-1/regression.json", "format-2/cascade.json"])
def test_a_row_has_the_same_contributions_alone_among_others_and_after_saving(name, here):
    model, rows = fitted(name)
    model.save("m.json")
    alone, among = ng.load("m.json").explain(rows[6:7], 1), model.contributions(rows[::-1])
    assert alone["contributions"] == pytest.approx(among.loc[6].to_dict(), abs=1e-9)
    assert any(alone["contributions"].values())
    if alone["unit"] == "log-odds":
        assert 1 / (1 + math.exp(-alone["value"])) == pytest.approx(alone["probability"])
    else:
        assert alone["value"] == pytest.approx(alone["probability"] or np.ravel(model.predict(rows)[6])[0])


def test_counts_are_explained_in_their_logarithm():
    rows = pd.read_csv(TABLES / "claims.csv")[:1500]
    model = ng.fit(rows, {"strategy.additive": True, "data.loss": "poisson", "data.exposure": "exposure"})
    found = model.contributions(rows)
    assert found.attrs["unit"] == "logarithm"
    np.testing.assert_allclose(np.exp(found.attrs["base"]["claims"] + found.sum(axis=1)), model.predict(rows))
    assert np.ptp(found["exposure"] - np.log(rows["exposure"])) < 1e-9


@pytest.mark.parametrize("rare", ["a", "z"])
def test_an_additive_classifier_is_explained_in_the_log_odds_of_the_rarer_class(rare):
    model = ng.fit(EIGHT.assign(y=np.where(SIGNAL > 1, rare, "m")), LINEAR)
    facts, probability = model.explain(EIGHT, 1), model.predict_proba(EIGHT)[0, model.labels.index(rare)]
    assert (facts["of"], facts["unit"]) == (rare, "log-odds")
    assert facts["value"] == pytest.approx(math.log(probability / (1 - probability)))


def test_a_row_at_the_floor_adds_up_to_the_floor():
    frame = EIGHT.assign(y=SIGNAL.clip(0))
    model = ng.fit(frame, LINEAR)
    assert model.explain(frame, int(SIGNAL.argmin()) + 1)["value"] == pytest.approx(0, abs=1e-12)


def test_contributions_of_interacting_columns_are_shapley_values():
    model = by_hand(h=unit("relu", a=1, b=2), k=unit("tanh", b=1, c=-2), y=unit("linear", h=1, k=2))
    rows = EIGHT[["a", "b", "c"]]
    model = model.replace(findings=Findings(base=measure_base(model.encoding, model.table_of(rows))))
    expected = dict.fromkeys("abc", 0.0)
    for order in itertools.permutations("abc"):
        worth = [model.predict(rows.assign(**rows.loc[4, list(order[:n])])).mean() for n in range(4)]
        for name, step in zip(order, np.diff(worth), strict=True):
            expected[name] += step / 6
    facts = model.explain(rows, 5)
    assert not facts["exact"]
    assert facts["contributions"] == pytest.approx(expected, abs=0.1)
    assert facts["value"] == pytest.approx(model.predict(rows)[4])


@pytest.mark.parametrize(
    ("neurons", "additive"),
    [
        ({"h": CURVE, "k": unit("tanh", b=1, c=0), "y": unit("linear", h=1, k=1, c=1)}, True),
        ({"h": unit("linear", a=1, b=1), "y": unit("linear", h=1, c=1)}, True),
        ({"h": CURVE, "k": unit("tanh", h=1, b=1), "y": unit("linear", k=1)}, False),
        ({"h": unit("step", a=1), "k": unit("linear", b=1) | {"gate": "h"}, "y": unit("linear", k=1)}, False),
        ({"y": unit("linear", h=1), "h": unit("tanh", k=1), "k": unit("linear", a=1, b=1)}, False),
    ],
)
def test_additivity_is_read_from_the_graph(neurons, additive):
    assert response_of(by_hand(**neurons)).additive == additive


def test_an_additive_model_gives_its_own_curves_without_a_table(shop):
    (curve,) = by_hand(h=CURVE, y=unit("linear", h=3, b=1, c=1)).effects(columns=["a"]).columns
    np.testing.assert_allclose(curve.changes[:, 0], 3 * np.interp(curve.values, [-1, 0, 1], [2, 0, 1]))
    size, town = shop.effects().columns
    assert np.polyfit(size.values, size.changes[:, 0], 1)[0] == pytest.approx(3, rel=0.02)
    assert dict(zip(town.values, town.changes[:, 0] - town.changes[0, 0], strict=True)) == pytest.approx(
        {"Ayr": 0, "Bath": 50, "Cork": -20}, abs=2
    )


def test_other_effects_are_scikit_learn_s_partial_dependence():
    model, rows = by_hand(h=unit("relu", a=1, b=2), y=unit("linear", h=1, c=2)), EIGHT[["a", "b", "c"]][:100]
    (effect,) = model.effects(rows, ["a"]).columns
    peer = partial_dependence(ng.GrowingRegressor.from_model(model), rows, ["a"], custom_values={"a": effect.values})
    np.testing.assert_allclose(effect.changes[:, 0] + model.predict(rows).mean(), peer["average"][0])


def test_effects_are_also_given_as_rates_and_a_gap_has_its_own():
    rows = EIGHT[["a", "b"]][:200].assign(a=EIGHT.a.mask(EIGHT.h > 0.7))
    model = ng.fit(rows.assign(y=(rows.a.fillna(2) + rows.b + EIGHT.c[:200] > 1)), LINEAR)
    found = model.effects(rows, ["a"])
    (effect,) = found.columns
    rates = [model.predict_proba(rows.assign(a=value))[:, 1].mean() for value in effect.values]
    assert np.isnan(effect.values[-1]) and np.isnan(model.effects().columns[0].values[-1])
    np.testing.assert_allclose(effect.answers[:, 0], rates)
    assert found.base == pytest.approx(model.predict_proba(rows)[:, 1].mean())


def test_the_strength_of_a_pair_is_the_spread_of_what_needs_both():
    # |a + b| − |a − b| needs both columns throughout, and c acts alone.
    plus = {"p": unit("relu", a=1, b=1), "q": unit("relu", a=-1, b=-1)}
    minus = {"r": unit("relu", a=1, b=-1), "s": unit("relu", a=-1, b=1)}
    model, rows = by_hand(**plus, **minus, y=unit("linear", p=1, q=1, r=-1, s=-1, c=5)), EIGHT[["a", "b", "c"]][:250]
    (pair,) = model.explain(rows)["interactions"]
    assert sorted(pair["columns"]) == ["a", "b"]
    assert pair["strength"] == pytest.approx(model.predict(rows.assign(c=0)).std(), rel=0.15)


def test_a_pair_gives_the_mean_answer_for_each_two_values(shop):
    pair = shop.explain(SHOP, pair=["town", "size"])["pair"]
    sizes, towns, answers = pair["values"], [level.removeprefix("town = ") for level in pair["levels"]], pair["answers"]
    assert pair["column"] == "size" and shop.explain()["interactions"] == []
    assert answers[3] == pytest.approx(shop.predict({"size": [float(sizes[3])] * 3, "town": towns}), abs=0.1)


def test_clusters_are_described_by_what_sets_them_apart():
    frame = EIGHT[["a", "b"]].assign(b=EIGHT.b + 30 * (np.arange(400) < 100), kind=["odd"] * 100 + ["usual"] * 300)
    clusters = ng.fit(frame, {"data.task": "clustering", "strategy.clusters": 2}).explain()["clusters"]
    small = min(clusters, key=lambda cluster: cluster["rows"])
    assert small["rows"] == 100
    assert {(t["column"], t.get("category"), round(t["inside"]), round(t["outside"])) for t in small["traits"]} == {
        ("b", None, 30, 0),
        ("kind", "odd", 1, 0),
    }


def test_a_model_of_format_1_says_that_it_needs_a_table_and_then_uses_it():
    model = ng.load(INPUTS / "format-1" / "regression.json")
    with pytest.raises(ng.DataError, match="give it a table"):
        model.explain()
    rows = made_up_rows(model)
    facts = json.loads(json.dumps(model.explain(rows, 2)))
    assert max(facts["importance"].values()) > 0
    assert facts["value"] == pytest.approx(np.ravel(model.predict(rows)[1])[0])


def test_several_classes_are_explained_in_centred_log_odds():
    model = ng.fit("iris", LINEAR)
    facts, logs = model.explain("iris", 80), np.log(model.predict_proba("iris")[79])
    assert (facts["of"], facts["value"]) == ("versicolor", pytest.approx(logs[1] - logs.mean()))
    assert model.explain("iris", 80, of="setosa")["value"] == pytest.approx(logs[0] - logs.mean())


def test_a_date_s_hour_and_weekday_have_effects_of_their_own():
    when = pd.Series(pd.date_range("2024-01-01", periods=1000, freq="h"))
    frame = pd.DataFrame(
        {"when": when, "y": 5.0 * (when.dt.day_name() == "Saturday") + np.sin(when.dt.hour * np.pi / 12)}
    )
    found = {effect.aspect: effect for effect in ng.fit(frame, LINEAR).effects().columns}
    peaks = {aspect: effect.values[effect.changes.argmax()] for aspect, effect in found.items()}
    assert (peaks["weekday"], peaks["hour"]) == ("Sat", pytest.approx(6, abs=0.2))
    assert np.ptp(found["trend"].changes) < 0.1


def entries_of(model, source):
    return model.network[next(model.network.graph.successors(source))].weights


def test_the_effects_of_look_ups_are_their_entries_and_a_number_covers_its_range():
    model, _ = look_up_model()
    found = model.effects(columns=["town", "subject", "x"])
    towns, words, x = found.columns
    assert found.additive and (towns.values[-2:], words.aspect) == (["(other)", "(missing)"], "words")
    np.testing.assert_allclose(towns.changes[:, 0] - towns.changes[-2], np.insert(entries_of(model, "town"), -1, 0))
    np.testing.assert_allclose(words.changes[:, 0], [*entries_of(model, "subject"), 0], atol=1e-12)
    assert (x.values[0], x.values[-1]) == (-3, 3)


def test_the_words_that_matter_are_listed_and_a_text_contributes_the_sum_of_its_words():
    model, rows = look_up_model()
    entries = dict(zip(model.encoding.columns[3].words, entries_of(model, "subject"), strict=False))
    listed = model.explain(rows)["words"]
    assert list(listed) == ["subject"]
    assert [each["word"] for each in listed["subject"]] == sorted(entries, key=lambda word: -abs(entries[word]))
    row = model.explain(rows[:1].assign(subject="Refund, and the bill!"), row=1)
    assert row["exact"] and row["contributions"]["subject"] == pytest.approx(entries["refund"] + entries["bill"])


@pytest.mark.parametrize("seed", range(12))
def test_running_only_what_a_column_reaches_gives_the_whole_networks_error(seed):
    rng = np.random.default_rng(seed)
    model = model_of(random_network(rng, look_ups=seed % 2))
    inputs = rng.normal(size=(50, model.plan.n_inputs))
    task = ng.Task("regression", inputs, model.forward(inputs), np.ones(50))
    errors = _errors(model, task, np.random.default_rng(0))[1]
    for place, name in enumerate(model.encoding.spans):
        shuffled = inputs.copy()
        shuffled[:, place] = inputs[np.random.default_rng(0).permutation(50), place]
        expected = np.square(model.forward(shuffled) - task.targets).sum(axis=1).mean()
        assert np.mean(errors.get(name, 0)) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_the_contributions_of_any_network_add_up(seed):
    rng = np.random.default_rng(seed)
    model = model_of(random_network(rng, look_ups=seed % 2))
    rows = rng.normal(size=(50, model.plan.n_inputs))
    found = model.contributions(rows)
    base = next(iter(found.attrs["base"].values()))
    np.testing.assert_allclose(base + found.sum(axis=1), model.predict(rows).reshape(50, -1)[:, 0], atol=1e-9)


def test_a_wide_table_keeps_its_importance():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 400))).add_prefix("x")
    importance = ng.fit(wide.assign(y=wide.x7), LINEAR).findings.importance.columns
    assert len(importance) == 400 and next(iter(importance)) == "x7"
