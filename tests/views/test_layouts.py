"""What each shape of network shows, checked against the model where it can be."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from neurogrow.encoding.columns import CategoryColumn, NumberColumn
from neurogrow.encoding.encoding import Encoding
from neurogrow.encoding.targets import Target
from neurogrow.encoding.transforms import Feature, Indicator, Wrap, cycle
from tests.views.networks import SVG, additive, cascade, daughters, groups, linear, parsed, texts


def numbers(text):
    return [float(found.replace("−", "-").replace(",", "")) for found in re.findall(r"−?\d[\d,]*\.?\d*", text)]


def model_of(network, *columns, scale=1.0):
    targets = [Target(name="price", scale=scale)]
    return ng.Model(network, Encoding(task="regression", columns=list(columns), targets=targets))


def test_a_linear_model_shows_its_largest_weights():
    picture = parsed(linear())
    rows = groups(picture, "input")
    assert list(rows) == [f"x{n}" for n in (*range(60, 41, -1), 1)]
    assert texts(rows["x1"]) == ["x1", "−20.2"]
    assert "and 40 more inputs, with no weight above 19.8" in texts(picture)


def test_a_cascade_is_a_grid_with_a_mark_for_each_weight():
    network = cascade(5)
    marks = [group for group in parsed(network).iter(SVG + "g") if not group.attrib]
    crosses = [mark for mark in marks if mark.find(SVG + "polyline") is not None]
    assert len(marks) == network.n_parameters
    assert len(crosses) == network[network.outputs[0]].n_parameters


def test_daughters_hang_below_their_parents_with_no_edges_from_the_inputs():
    picture = parsed(daughters(7))
    height = {name: float(group.find(SVG + "rect").get("y")) for name, group in groups(picture, "neuron").items()}
    assert all(height[f"unit{n}"] > height[f"unit{n // 2}"] for n in range(2, 8))
    assert len(list(picture.iter(SVG + "polygon"))) == 6


def test_daughters_that_read_the_squared_norm_and_compete_for_classes_are_trees_too():
    network = daughters(7)
    network.connect(network.add_squared_norm(), "unit4", 1.0)
    network.update("unit1", activation="winner", group="classes")
    network.set_outputs(["unit1", network.add_neuron("winner", ["x"], group="classes")])
    picture = parsed(network)
    assert not groups(picture, "input") and "x1, x2, x3, ‖x‖²" in " ".join(texts(picture))


def test_a_daughter_among_a_sphere_s_sources_is_no_coordinate_of_its_centre():
    network = ng.Network({"x": 2})
    daughter = network.add_neuron("step", ["x"], weights=[1, 1])
    sphere = network.add_neuron("step", ["x", daughter], weights=[-1, -1, 7], centre=[1, -1, 0], bias=1)
    network.set_outputs([sphere])
    model = model_of(network, *(NumberColumn(name=name, offset=1.5, scale=0.5) for name in "ab"))
    assert {"at (2, 1)", "r ≤ 0.5"} <= set(texts(parsed(model)))


@pytest.mark.parametrize(
    ("activation", "weight", "bias", "size"), [("step", -1, 9, "r ≤ (6, 30)"), ("gaussian", 4, 0, "σ = (1, 5)")]
)
def test_a_sphere_shows_its_radius_and_a_gaussian_its_width(activation, weight, bias, size):
    network = ng.Network({"x": 2})
    network.set_outputs([network.add_neuron(activation, ["x"], weights=[weight] * 2, centre=[1, -1], bias=bias)])
    model = model_of(network, NumberColumn(name="a", offset=2000, scale=2), NumberColumn(name="b", scale=10))
    assert {"at (2002, −10)", size} <= set(texts(parsed(model)))


def test_layers_and_classes_are_boxed_and_masters_named():
    model = ng.fit("iris", {"strategy": "tiling", "stop.exact": True})
    shown = texts(parsed(model))
    assert {"layer 1", "the neurons that serve one output"} <= set(shown)
    assert {name for name, neuron in model.network.neurons.items() if neuron.role == "master"} <= set(shown)


def test_a_tree_s_test_counts_and_answers_are_those_of_the_model():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(50, 10, 200), "b": rng.normal(-3, 2, 200)})
    table["side"] = np.where(table.a + 2 * table.b > 47, "high", "low")
    picture = parsed(ng.fit(table, {"strategy": {"name": "neural-tree", "max_depth": 1}}), vertical=False)
    shown = texts(picture)
    factor, relation, threshold = re.fullmatch(
        r"a \+ (\S+) b (.) (\S+)", shown[shown.index("root: 200 rows") + 1]
    ).groups()
    passes = (table.a + float(factor) * table.b >= float(threshold)) == (relation == "≥")
    heading, answer = texts(next(iter(groups(picture, "neuron").values())))
    assert shown.index("yes") < shown.index("no")
    assert abs(numbers(heading)[-1] - passes.sum()) <= 2  # the test is rounded
    assert answer == f"→ {table.side[passes].mode()[0]}"


def test_a_clustering_shows_its_hierarchy_and_frames_its_clusters():
    model = ng.fit("sgnt-clusters")
    picture = parsed(model, vertical=True)
    assert {text for text in texts(picture) if text.startswith("cluster ")} == set(model.output_names)
    assert {"root: 150 rows", "nodes of one cluster"} <= set(texts(picture))


def test_an_additive_model_shows_its_widest_effects_first():
    cards = groups(parsed(additive()), "column")
    assert list(cards) == [f"x.{n}" for n in range(40, 28, -1)]
    assert json.loads(cards["x.40"].get("data-neurons")) == ["n40"]


def test_effects_are_summed_over_a_column_s_neurons_in_the_user_s_units():
    network = ng.Network({"x": 3})
    size, kind = network.split_inputs([1, 2])
    curves = [network.add_neuron("linear", [size], knots=[-1, 1], weights=[0, top]) for top in (1, 2)]
    look_up = network.add_neuron("linear", [kind], weights=[-1, 1])
    network.set_outputs([network.add_neuron("linear", [*curves, look_up], weights=[1, 2, 3])])
    columns = NumberColumn(name="size", offset=70, scale=20), CategoryColumn(name="kind", categories=["flat", "house"])
    cards = groups(parsed(model_of(network, *columns, scale=10)), "column")
    assert texts(cards["kind"]) == ["kind", "house", "30", "flat", "−30"]
    assert sorted(numbers(" ".join(texts(cards["size"])))) == [-30, 50, 50, 70, 90]


def test_bars_are_centred_and_the_legend_has_what_was_taken_off():
    network = ng.Network({"x": 9})
    look_up = network.add_neuron("linear", ["x"], weights=range(9), bias=-20)
    network.set_outputs([network.add_neuron("linear", [look_up], weights=[2])])
    model = model_of(network, CategoryColumn(name="shop", categories=list("abcdefghi")))
    picture = parsed(model)
    assert texts(groups(picture, "column")["shop"])[1:] == [
        "i",
        "8",
        "h",
        "6",
        "g",
        "4",
        "4 more",
        "b",
        "−6",
        "a",
        "−8",
    ]
    assert "add up to −32." in " ".join(texts(picture))
    assert model.predict({"shop": "i"})[0] == 8 - 32


def test_each_part_of_a_date_has_one_plot_with_its_own_title():
    days = [Feature(name=f"date=d{n}", transforms=[Wrap(period=7), Indicator(number=n)]) for n in range(7)]
    column = NumberColumn(name="date", kind="date", derived=[*days, *cycle("date: season", 365)], flags_gaps=True)
    network = ng.Network(column.features)
    trend = network.add_neuron("linear", ["date"], knots=[-1, 1], weights=[0, 1])
    read = [trend, "date=d0", "date=d5", "date: season (sin)", "date is missing"]
    network.set_outputs([network.add_neuron("linear", read, weights=[1, 2, 5, 3, 4])])
    cards = [texts(group) for group in parsed(model_of(network, column)).iter(SVG + "g") if group.get("data-column")]
    assert [card[0] for card in cards] == ["date: season (sin)", "date: weekday", "date is missing", "date"]
    assert cards[1][1:] == ["d5", "4", "d0", "1", *(text for n in (1, 2, 3, 4, 6) for text in (f"d{n}", "−1"))]


def test_an_input_that_the_output_reads_directly_is_among_the_effects():
    network = additive(4)
    network.disconnect("n4", "n5")
    network.remove("n4")
    network.connect("x.4", "n5", 8.0)
    columns = [NumberColumn(name=name) for name in "abc"]
    picture = parsed(model_of(network, *columns, CategoryColumn(name="sex", categories=["f", "m"], signed=True)))
    assert texts(next(iter(groups(picture, "column").values()))) == ["sex", "m", "8", "f", "−8"]
    assert not groups(picture, "block")


def test_a_curve_that_only_limits_an_input_is_drawn_as_that_input():
    network = ng.Network(["a", "b"])
    limited = network.add_neuron("linear", ["a"], knots=[-4, 4], weights=[-4, 4], name="clip")
    network.set_outputs([network.add_neuron("tanh", [limited, "b"], weights=[3, 2])])
    picture = parsed(network)
    assert groups(picture, "neuron")["clip"] is groups(picture, "input")["a"]
    assert {"3", "2"} <= set(texts(picture))


def test_a_lone_curve_is_drawn_as_its_plot():
    curve = groups(parsed(additive(1)), "neuron")["n1"]
    line = max(curve.iter(SVG + "polyline"), key=lambda line: len(line.get("points")))
    (_, left), (_, middle), (_, right) = (map(float, point.split(",")) for point in line.get("points").split())
    assert left == right > middle
