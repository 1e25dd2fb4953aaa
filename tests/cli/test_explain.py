import io
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

import neurogrow as ng
from neurogrow.views import explanations
from neurogrow.views.diagram.diagram import NEGATIVE, POSITIVE
from tests.exported import look_up_model, regression_on
from tests.tables import LINEAR


@pytest.fixture(scope="module")
def loans(tmp_path_factory):
    path = tmp_path_factory.mktemp("loans") / "loans.json"
    ng.fit("loans", {"strategy": "fixed", "rule.epochs": 30, "threshold": "auto"}).save(path)
    return path


def test_a_model_explains_itself_without_a_table(cli, loans, here):
    said = cli("explain", loans, "-o", "effects.svg").out
    assert said.split()[4] == "debt_ratio" and "held-out rows" in said
    assert "probability of bad" in (here / "effects.svg").read_text(encoding="utf-8")


def test_the_json_of_a_row_is_what_python_gives_and_adds_up(cli, loans):
    facts = json.loads(cli("explain", loans, "loans", "--row", 7, "--json").out)
    assert facts == ng.load(loans).explain("loans", 7)
    assert facts["base"] + sum(facts["contributions"].values()) == pytest.approx(facts["value"])


def test_reasons_are_the_columns_that_speak_most_for_each_row_s_class(cli, loans):
    found = pd.read_csv(io.StringIO(cli("predict", loans, "loans", "--reasons", 7).out), keep_default_na=False)[:200]
    for_bad = ng.load(loans).contributions("loans")
    assert set(found.iloc[:, 0]) == {"good", "bad"}
    for row, (label, *reasons) in enumerate(found.to_numpy()):
        pushes = for_bad.loc[row] * (1 if label == "bad" else -1)
        expected = list(pushes[pushes > 0].sort_values(ascending=False).index)
        assert reasons == expected + [""] * (7 - len(expected))


def test_a_file_of_reasons_is_replaced_by_the_next_predictions(cli, loans):
    cli("predict", loans, "loans", "--reasons", 2, "-o", "out.csv")
    assert cli("predict", loans, "loans", "-o", "out.csv").code == 0


def test_the_bars_of_a_row_lead_from_the_base_to_its_value(loans):
    model = ng.load(loans)
    facts, bars = model.explain("loans", 7), explanations.contributions(model, "loans", 7).axes[0].patches
    assert (bars[0].get_x(), bars[-1].get_x() + bars[-1].get_width()) == pytest.approx((facts["base"], facts["value"]))


def test_the_bars_of_a_row_have_the_colours_that_diagrams_give_to_signs(loans):
    bars = explanations.contributions(ng.load(loans), "loans", 7).axes[0].patches
    colours = {(bar.get_width() > 0, to_hex(bar.get_facecolor())) for bar in bars if bar.get_width()}
    assert colours == {(True, POSITIVE), (False, NEGATIVE)}


def test_the_effects_on_several_classes_have_a_legend():
    model = ng.fit("iris", LINEAR)
    (legend,) = explanations.effects(model).legends
    assert [text.get_text() for text in legend.get_texts()] == model.labels


def test_an_unseen_category_is_noted_in_the_row_that_has_it(cli, here):
    network = ng.Network({"x": 2})
    network.set_outputs([network.add_neuron("linear", ["x"], weights=[1, 2])])
    columns = [{"kind": "category", "name": "plan", "categories": ["basic", "pro"]}]
    regression_on(network, columns).save("m.json")
    (here / "rows.csv").write_text("plan\ngold\npro\n")
    assert "not seen in training, or too seldom ('gold')" in cli("explain", "m.json", "rows.csv", "--row", 1).err
    assert ng.load("m.json").explain("rows.csv", 2)["notes"] == []


def test_columns_that_act_together_are_named_and_plotted_without_a_table(cli, here):
    rows = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (64, 3)), columns=["a", "b", "c"])
    ng.fit(rows.assign(y=rows.a ^ rows.b), {"strategy": "tiling", "stop.exact": True}).save("m.json")
    (pair,) = json.loads(cli("explain", "m.json", "--json").out)["interactions"]
    assert sorted(pair["columns"]) == ["a", "b"] and "acts together with" in cli("explain", "m.json").out
    said = cli("explain", "m.json", "--pair", "a", "b", "-o", "plot.svg").out
    table = [[cell == "100.0%" for cell in line.split()[1:]] for line in said.splitlines()[-2:]]
    assert table[0] == table[1][::-1] and table[0] != table[1]
    assert "b = 1" in (here / "plot.svg").read_text(encoding="utf-8")


def test_long_names_get_titles_of_their_own_and_years_no_comma():
    names = [f"the year in which the house was {verb} by its very first owner" for verb in ("built", "sold")]
    rows = pd.DataFrame(np.random.default_rng(0).integers(1880, 2020, (60, 2)), columns=names)
    figure = explanations.effects(ng.fit(rows.assign(y=rows.sum(axis=1) / 7), LINEAR))
    assert len({axes.get_title() for axes in figure.axes}) == 2
    assert "1900" in [label.get_text() for label in figure.axes[0].get_xticklabels()]


@pytest.mark.parametrize("arguments", [[], ["--row", 1], ["--pair", "\x1b[2Ja", r"$\oops$"]])
def test_users_text_stays_text(cli, arguments):
    names = ["\x1b[2Ja", r"$\oops$", "<b>&amp;"]  # read as a formula, the second would raise
    pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4)), columns=[*names, "y"]).to_csv("t.csv", index=False)
    ng.fit("t.csv", LINEAR).save("m.json")
    said = cli("explain", "m.json", "t.csv", *arguments, "-o", "plot.svg").out
    assert r"\x1b[2Ja" in said and "\x1b" not in said
    plot = Path("plot.svg").read_text(encoding="utf-8")
    assert "oops" in plot and not ElementTree.fromstring(plot).findall(".//{*}b")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--row", 1], "give the table"),
        (["loans", "--row", 0], "it has 4,000 rows, counted from 1"),
        (["loans", "--row", 1, "--of", "bd"], "did you mean 'bad'"),
        (["--pair", "age", "age"], "two different columns"),
        (["--pair", "age", "incme"], "did you mean 'income'"),
        (["loans", "--row", 1, "--pair", "age", "income"], "either a row or a pair"),
        (["-o", "plot.gif"], "must end in"),
    ],
)
def test_bad_requests_exit_2(cli, loans, arguments, message):
    done = cli("explain", loans, *arguments)
    assert (done.code, done.out) == (2, "") and message in done.err


def test_thousands_of_categories_and_a_text_are_explained_in_a_screenful(cli):
    model, rows = look_up_model()
    model.save("m.json")
    rows.to_csv("t.csv", index=False)
    done = cli("explain", "m.json", "t.csv")
    assert done.code == 0 and len(done.out.splitlines()) < 20
    assert "word in subject" in done.out and "refund" in done.out and "word in note" not in done.out
