"""What the report says. How it behaves in a browser is in test_browsers.py."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from neurogrow.model.predictions import Predictions
from neurogrow.text import format_score
from neurogrow.views.report import diagrams, frames
from neurogrow.views.report.page import write_report
from neurogrow.views.scored_rows import score_rows
from tests.tables import LINEAR

EXACT = {"data": {"dataset": "spirals", "points": 12}, "strategy": "netlines", "stop": {"exact": True}}


@pytest.fixture
def report(here):
    def write(model, table=None, **options):
        write_report(model, "r.html", None if table is None else model.table_of(table), **options)
        return (here / "r.html").read_text(encoding="utf-8")

    return write


def words(page):
    page = re.sub(r"<(script|style).*?</\1>", "", page, flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def tables_in(page, kind):
    """Each table of that class, as rows of cells."""
    return [
        [list(map(words, re.findall(r"<t[hd]\b.*?</t[hd]>", row, re.S))) for row in table.split("<tr>")[1:]]
        for table in re.findall(rf'<table class="{kind}">(.*?)</table>', page, re.S)
    ]


def captions(page):
    return [words(text) for text in re.findall(r'<template id="frame-\d+"><p>(.*?)</p>', page, re.S)]


def test_scores_stand_beside_their_baselines_and_name_their_rows(cli, tables, here):
    cli("fit", tables / "rare-class.csv", "-o", "m.json", "--report", "r.html")
    model, page = ng.load("m.json"), (here / "r.html").read_text(encoding="utf-8")
    held_out, text = model.findings.held_out, words(page)
    assert f"On {held_out.scores.rows:,} held-out rows" in text and f"On {model.history.rows:,} training rows" in text
    heading, *rows = tables_in(page, "scores")[0]
    assert heading[1:] == ["this model", "linear baseline", "constant answer"]
    compared = held_out.scores, held_out.linear, held_out.constant
    assert ["log loss", *(format_score("log_loss", each.log_loss) for each in compared)] in rows
    (matrix,) = tables_in(page, "confusion")
    assert [[int(cell.replace(",", "")) for cell in row[1:3]] for row in matrix[2:4]] == held_out.scores.confusion
    assert ("never predicts yes" in text) == ("yes" in held_out.scores.never_predicted)
    assert [row[0] for row in tables_in(page, "importance")[0]] == list(model.findings.importance.columns)
    assert "ROC curve" in text and "Calibration" in text and 'aria-label="The effect of' in page
    assert str(tables) not in page


def test_a_test_table_heads_the_page_with_its_baseline_and_a_warning_of_the_gap(cli, here):
    x = np.random.default_rng(0).normal(size=(300, 3))
    for name, rows, shift in (("train.csv", x[:200], 0), ("test.csv", x[200:], 1)):
        pd.DataFrame(rows, columns=list("abc")).assign(y=rows[:, 0] > 0.5 + shift).to_csv(name, index=False)
    facts = json.loads(cli("fit", "train.csv", "--test", "test.csv", "--report", "r.html", "--json").out)
    header = words((here / "r.html").read_text(encoding="utf-8").partition("</header>")[0])
    own, held_out = (f"{facts[key]:.1%}" for key in ("test_accuracy", "validation_accuracy"))
    assert "Predicting y in test.csv" in header and f"it is right {own} of the time" in header
    assert f"{facts['baseline']['test_accuracy']:.1%} linear baseline" in header
    assert f"is {own} on 100 rows of test.csv, but {held_out} on the held-out rows" in header
    assert "relies most on a." in header


def test_a_forecast_says_how_far_off_it_is_on_the_latest_rows(report):
    days = np.arange(200)
    rows = {"day": days, "y": days / 10 + np.random.default_rng(0).normal(size=200)}
    model = ng.fit(rows, LINEAR | {"data.time": "day", "stop.criterion": "validation"})
    trained = score_rows("train", Predictions.on(model, model.table_of(rows)))
    scores, text = model.findings.held_out.scores, words(report(model, rows, scored=trained))
    assert f"On the {scores.rows} latest rows, held out, it is usually off by about {scores.mae:.2g}." in text
    assert "Expect the worse" not in text


def test_calibration_sets_probabilities_beside_how_often_they_came_true():
    model = ng.fit({"x": [0, 1, 2, 3], "y": list("aaab")}, LINEAR)
    outputs, truth = np.repeat([0.2, 0.9], 40)[:, None], np.arange(80) % 40 < np.repeat([10, 20], 40)
    found = Predictions(model.encoding, [model.table_of({"y": np.where(truth, "b", "a")})], outputs).calibration
    assert [(each.rows, each.predicted, each.true) for each in found] == [(40, 0.2, 0.25), (40, 0.9, 0.5)]


def test_a_given_table_is_scored_against_its_own_mean(report):
    x = np.linspace(0, 1, 60)
    model = ng.fit({"strategy": "fixed"}, table={"x": x, "y": 3 * x + np.sin(40 * x)})
    page = report(model, {"x": x[:20], "y": x[:20] + 5})
    own, constant = map(float, tables_in(page, "scores")[0][1][1:])
    assert own == pytest.approx(np.sqrt(np.mean((model.predict({"x": x[:20]}) - x[:20] - 5) ** 2)), rel=1e-3)
    assert constant == pytest.approx(x[:20].std(), rel=1e-3)
    assert "RMSE is no better than the constant answer's" in words(page)
    assert "Predicted against true" in words(page)


def test_the_constant_answer_is_weighted_as_the_model_s_own_score_is(report):
    x = np.linspace(0, 1, 60)
    rows = {"x": x, "w": np.where(x < 0.2, 50.0, 1.0), "y": 3 * x}
    page = report(ng.fit({"strategy": "fixed", "data": {"weight": "w"}}, table=rows), rows)
    deviation = np.sqrt(np.cov(rows["y"], aweights=rows["w"], ddof=0))
    assert float(tables_in(page, "scores")[0][1][2]) == pytest.approx(deviation, rel=1e-3)


def test_a_table_without_the_target_is_pointed_out(cli, here):
    (here / "new.csv").write_text("x1,x2\n0,1\n1,1\n")
    ran = cli("report", "xor", "new.csv")
    note = "new.csv has no column 'y', so its rows are not scored"
    assert ran.code == 0 and note in ran.err and note in words((here / "xor.html").read_text(encoding="utf-8"))


def test_a_table_without_an_input_is_refused(cli, here):
    (here / "new.csv").write_text("x1,other\n0,1\n1,1\n")
    ran = cli("report", "xor", "new.csv")
    assert ran.code and "x2" in ran.err and not (here / "xor.html").exists()


def test_clusters_have_their_sizes(report):
    rows = np.random.default_rng(0).normal(size=(3, 30)) + np.repeat([0, 20], [10, 20])
    spec = {"strategy": {"name": "sgnt", "clusters": 2}, "data": {"task": "clustering"}}
    (table,) = tables_in(report(ng.fit(spec, table=dict(zip("abc", rows, strict=True)))), "clusters")
    assert sorted(row[1:3] for row in table[1:]) == [["10", "33.3%"], ["20", "66.7%"]]


def test_the_replay_counts_errors_without_a_table_and_says_what_it_skips(report, monkeypatch):
    monkeypatch.setattr(frames, "MAX_FRAMES", 2)
    model = ng.fit(EXACT)
    steps, page = model.history.steps, report(model)
    first, last = captions(page)
    assert first.startswith(f"Step 1 of {len(steps)}: 1 neuron,") and "1 neurons" not in words(page)
    assert f"{steps[0].error * 24:.0f} wrong among 24 training rows" in first
    assert f"Skipping {len(steps) - 2} steps" in last and "the saved model" in last
    assert f"skips {len(steps) - 2} of the {len(steps)} steps" in words(page)


def test_weighted_errors_are_not_taken_for_counts(report):
    table = {"x": range(8), "y": list("aaabbaaa")}
    model = ng.fit({"strategy": "tower", "stop": {"exact": True}, "data": {"class_weight": "balanced"}}, table=table)
    assert "of the training rows' weight is wrong" in captions(report(model))[0]


def test_a_block_with_no_picture_of_its_own_lists_its_neurons(report, monkeypatch):
    monkeypatch.setattr(frames, "MAX_VIEWS", 0)
    monkeypatch.setattr(diagrams, "MAX_WEIGHTS", 30 * 20)
    layer = {"network": {"layers": [{"size": 30, "activation": "tanh"}]}, "rule": {"name": "backprop", "epochs": 1}}
    model = ng.fit(layer | {"data": {"dataset": "breast-cancer"}})
    (data,) = json.loads(re.search(r'type="application/json">(.*?)</script>', report(model))[1])
    block = max(data["views"][0], key=lambda part: len(part["neurons"]))
    listed = [data["neurons"][place] for place in block["neurons"]]
    assert block["opens"] is None and [neuron["name"] for neuron in listed] == model.network.hidden
    weights, rows = model.network[listed[0]["name"]].weights, listed[0]["rows"]
    largest = sorted(weights, key=abs, reverse=True)[: len(rows)]
    assert [float(row[1].replace("−", "-")) for row in rows] == pytest.approx(largest, rel=1e-3)
    assert listed[0]["rest"].startswith(f"and {len(weights) - len(rows)} more")


def test_names_in_any_script_stay_text_and_stay_apart(report):
    labels = [f"the customer {verb} the contract before it ended" for verb in ("renewed", "ended")]
    model = ng.fit(EXACT | {"data": {}}, table={"身長": [0, 1, 2], "น้ำหนัก": [0, 2, 1], "वर्ग": [*labels, labels[0]]})
    plot = re.search(r'<div id="regions">(.*?)</div>', report(model), re.S)[1]
    texts = re.findall(r"<text[^>]*>([^<]*)", plot)
    assert {"身長", "น้ำหนัก", "वर्ग"} <= set(texts)
    assert len({text for text in texts if text.startswith("the cus")}) == 2


def test_models_of_format_1_have_reports(report, tables):
    for name in ("dates", "grown", "regression", "targets", "tree"):
        model = ng.load(tables.parent / "format-1" / f"{name}.json")
        assert f"{model.network.n_parameters:,} parameter" in words(report(model))


def test_a_test_table_has_the_same_constant_answer_in_the_summary_and_the_report(cli, here):
    x = np.linspace(0, 1, 60)
    for name, rows in (("train.csv", x[:40]), ("test.csv", x[40:])):
        pd.DataFrame({"x": rows, "y": 3 * rows}).to_csv(name, index=False)
    done = cli("fit", "train.csv", "--strategy", "fixed", "--test", "test.csv", "--report", "r.html", "--json")
    rmse = tables_in((here / "r.html").read_text(encoding="utf-8"), "scores")[0][1]
    assert rmse[-1] == format_score("rmse", json.loads(done.out)["constant"]["test_rmse"])


def test_a_quantile_is_not_set_against_mean_values(report):
    x = np.linspace(0, 1, 200)
    rows = {"x": x, "y": x + np.random.default_rng(0).normal(size=200)}
    text = words(report(ng.fit(rows, {"data.loss": "quantile", "data.quantile": 0.9}), rows))
    assert "90% should lie below this line" in text and "90% quantile of y" in text
    assert "mean of rows" not in text
