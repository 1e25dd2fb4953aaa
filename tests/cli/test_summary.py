"""The scores and cautions that `fit` prints."""

import json

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng


def test_json_has_the_documented_keys_and_nothing_else_is_on_standard_output(cli, tables):
    done = cli("fit", tables / "missing.csv", "--json")
    summary = json.loads(done.out)
    assert {"rows", "neurons", "parameters", "train_accuracy", "stop_reason"} <= summary.keys()
    assert summary["rows"] == 29
    assert "Left out 1 row with no label (line 11)" in done.err
    assert len(cli("predict", "missing.model.json", tables / "missing.csv").out.splitlines()) == 31


def test_regression_and_unbalanced_classes_get_their_own_scores(cli, here):
    (here / "t.csv").write_text("a,rare,y\n" + "".join(f"{n},{int(n > 34)},{3 * n + 0.5}\n" for n in range(40)))
    summary = json.loads(cli("fit", "t.csv", "--json").out)
    assert (summary["task"], summary["hidden_neurons"]) == ("regression", 0)
    assert summary["validation_rmse"] < 2 and summary["baseline"]["train_r2"] > 0.99
    assert "balanced accuracy" in cli("fit", "t.csv", "--target", "rare").out
    assert "regression of 'rare'" in cli("fit", "t.csv", "--target", "rare", "--task", "regression").out


CURVED = """
version: 1
data: {file: t.csv}
strategy: fixed
network:
  inputs: [a]
  neurons:
    bend: {activation: linear, curve: {source: a, knots: [-2, 0, 2], heights: [1, 0, 1]}}
    h: {activation: tanh, weights: {bend: 1}}
    y: {activation: linear, weights: {h: 1}}
  outputs: [y]
"""


def test_curves_are_counted_apart_from_hidden_neurons(cli, here):
    (here / "t.csv").write_text("a,y\n" + "".join(f"{n},{abs(n - 20.25)}\n" for n in range(40)))
    (here / "s.yaml").write_text(CURVED)
    assert "3 neurons (1 hidden, 1 curve)" in cli("fit", "s.yaml").out
    summary = json.loads(cli("fit", "s.yaml", "--json").out)
    assert (summary["neurons"], summary["hidden_neurons"], summary["curves"]) == (3, 1, 1)


def test_the_linear_baseline_is_shown_only_for_rows_that_it_has_not_seen(cli, here):
    (here / "nand.csv").write_text("a,b,y\n0,0,1\n0,1,1\n1,0,1\n1,1,0\n")
    exact = ("fit", "nand.csv", "--strategy", "tower", "--exact")
    said = cli(*exact).out
    assert "constant answer" in said and "linear baseline" not in said
    assert "linear baseline" in cli(*exact, "--test", "nand.csv").out


def test_clustering_shows_the_hierarchy_and_the_cut(cli, tables):
    clean = tables / "clean.csv"
    done = cli("fit", clean, "--task", "clustering", "--clusters", 3, "--ignore", "kind")
    assert "clustering into 3 clusters" in done.out and "└─" in done.out
    assert set(cli("predict", "clean.model.json", clean).out.split()) == {"cluster", "0", "1", "2"}


def test_a_class_that_is_never_predicted_is_pointed_out_until_a_threshold_finds_it(cli, tables):
    said = cli("fit", tables / "rare-class.csv").out
    assert all(words in said for words in ("AUC", "recall of yes", "constant answer", "'yes' is never predicted"))
    summary = json.loads(cli("fit", tables / "rare-class.csv", "--threshold", "auto", "--json", "-o", "m.json").out)
    assert summary["validation_recall"][summary["labels"].index("yes")] > 0.5
    assert summary["baseline"]["validation_roc_auc"] == ng.load("m.json").findings.held_out.linear.roc_auc
    assert "never predicted" not in cli("evaluate", "m.json", tables / "rare-class.csv").out


def test_repeated_ids_get_a_score_on_unseen_ones(cli, tables):
    summary = json.loads(cli("fit", tables / "subjects.csv", "--json", "--no-baseline").out)
    assert summary["group_column"] == "subject_id"
    assert summary["group_accuracy"] < 0.7 < 0.9 < summary["validation_accuracy"]
    assert "unseen" not in cli("fit", tables / "subjects.csv", "--group", "subject_id", "--no-baseline").out


@pytest.mark.parametrize("undated", [[], [3, 50]])
def test_dates_get_a_score_on_the_latest_rows(cli, undated):
    x = np.random.default_rng(0).normal(size=200)
    days, shifted = pd.date_range("2020-01-01", periods=200), np.arange(200) >= 160
    days = days.where(~np.isin(np.arange(200), undated))
    pd.DataFrame({"day": days, "x": x, "y": x + 5 * shifted}).to_csv("t.csv", index=False)
    said = cli("fit", "t.csv", "--no-baseline", "-o", "m.json").out
    found = ng.load("m.json").findings.held_out
    assert "latest rows by day" in said and "for the future" in said
    assert found.second[0].scores.rmse == pytest.approx(5, abs=0.1) and found.scores.rmse < 2
