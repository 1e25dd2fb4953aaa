"""What each shape of network shows, checked against the model where it can be."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from neurogrow.encoding.columns import CategoryColumn, NumberColumn
from neurogrow.encoding.encoding import Encoding
from neurogrow.encoding.targets import Target
from neurogrow.views.captions import Captions
from neurogrow.views.diagram.diagram import NEGATIVE, POSITIVE, Options
from neurogrow.views.rendering import draw
from tests.views.networks import (
    SVG,
    additive,
    daughters,
    edges,
    groups,
    kolmogorov,
    layers,
    linear,
    outline,
    parsed,
    place,
    texts,
)


def numbers(text):
    return [float(found.replace("−", "-").replace(",", "")) for found in re.findall(r"−?\d[\d,]*\.?\d*", text)]


def model_of(network, *columns, scale=1.0):
    targets = [Target(name="price", scale=scale)]
    return ng.Model(network, Encoding(task="regression", columns=list(columns), targets=targets))


def test_a_linear_model_shows_its_largest_weights():
    picture = parsed(linear())
    rows = groups(picture, "input")
    assert list(rows) == [f"x{n}" for n in (*range(60, 41, -1), 1)]
    assert {"−20.2", "40 more inputs"} <= set(texts(picture))


@pytest.mark.parametrize("example", ["pyramid", "tower"])
def test_a_cascade_or_a_tower_is_a_grid_with_a_mark_for_each_weight(example):
    network = ng.fit(example).network
    nodes = parsed(network).findall(".//*[@class='node']")
    marks = [node for node in nodes if node.find(SVG + "text") is None]
    tips = sorted(numbers(mark.findtext(SVG + "title"))[0] for mark in marks if outline(mark).tag == SVG + "ellipse")
    output = network[network.outputs[0]]
    assert len(marks) == network.n_parameters
    assert tips == pytest.approx(sorted([*output.weights, output.bias]), abs=0.01)


def test_daughters_hang_below_their_parents_with_no_edges_from_the_inputs():
    picture = parsed(daughters(7))
    height = {name: place(group)[1] for name, group in groups(picture, "neuron").items()}
    assert all(height[f"unit{n}"] > height[f"unit{n // 2}"] for n in range(2, 8))
    assert len(edges(picture)) == 6


def test_a_layer_keeps_its_order():
    model = ng.fit("tiling")
    picture = parsed(model)
    first = [name for name, neuron in model.network.neurons.items() if neuron.sources == ("x",)]
    for nodes in (groups(picture, "input").values(), map(groups(picture, "neuron").get, first)):
        heights = [place(node)[1] for node in nodes]
        assert len(heights) > 2 and heights == sorted(heights)


def test_a_small_network_has_every_number_on_its_edge():
    network = layers(4, 4)
    network.set_outputs([network.add_neuron("tanh", network.hidden, weights=[2, 3, 4, 5])])
    network.remove(*(name for name in network.hidden if network[name].group))
    picture = parsed(network)
    assert [texts(edge) for edge in edges(picture)] == [[edge.findtext(SVG + "title")] for edge in edges(picture)]
    assert len(edges(picture)) == 20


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
    assert {text[2:] for text in texts(picture) if text.startswith("→ ")} == set(model.output_names)
    assert {"root: 150 rows", "nodes of one cluster"} <= set(texts(picture))


def default_like():
    """Six columns: numbers with curves, one with a clip too, and a category with a look-up."""
    network = ng.Network({"x": 8})
    *sizes, kind = network.split_inputs([1, 1, 1, 1, 1, 3])
    read = [network.add_neuron("linear", [name], knots=[-1, 1], weights=[0, 1], role="curve") for name in sizes]
    read.append(network.add_neuron("linear", sizes[:1], knots=[-4, 4], weights=[-4, 4], role="clip"))
    read.append(network.add_neuron("linear", [kind], weights=[-1, 0, 1], role="look-up"))
    hidden = network.add_layer("silu", read, np.ones((5, 7)), np.zeros(5), role="hidden")
    network.set_outputs([network.add_neuron("linear", [*read, *hidden], weights=np.ones(12))])
    columns = [NumberColumn(name=name) for name in "abcde"]
    return model_of(network, *columns, CategoryColumn(name="kind", categories=["flat", "house", "hut"]))


def test_columns_are_drawn_with_their_curves_and_then_the_layers():
    model = default_like()
    picture = parsed(model)
    columns = {name: json.loads(node.get("data-neurons")) for name, node in groups(picture, "column").items()}
    assert list(columns) == [*"abcde", "kind"]
    assert (columns["a"], columns["kind"]) == (["curve1", "clip1"], ["look-up1"])
    assert len(groups(picture, "neuron")) == 6 and not groups(picture, "block")
    assert len(edges(picture)) == 6 * 6 + 5


def test_the_title_and_the_legend_count_curves_apart_from_hidden_neurons():
    captions = Captions(default_like())
    assert captions.size.startswith("13 neurons (5 hidden, 5 curves, 1 look-up, 1 clip)")
    assert {"5 × hidden (silu)", "5 × curve", "1 × look-up", "1 × clip"} <= set(texts(parsed(default_like())))


def test_of_many_columns_the_most_important_are_drawn():
    captions = Captions(additive())
    captions.importance = ["x.31", "x.7"]
    picture = ElementTree.fromstring(draw(captions, "svg", Options()))
    columns = groups(picture, "column")
    (rest,) = groups(picture, "block").values()
    assert list(columns)[:3] == ["x.31", "x.7", "x.1"]
    assert texts(rest) == [f"{40 - len(columns)} more columns"]


def test_turned_upright_a_model_keeps_its_columns_and_the_legend_has_only_what_is_drawn():
    network = additive(12)
    for name in network.hidden:
        network.update(name, role="curve")
    upright = parsed(network, vertical=True)
    assert len(groups(upright, "column")) == 12 and "12 × curve" in texts(upright)
    folded = ElementTree.fromstring(draw(Captions(network), "svg", Options(page=(300, 90))))
    assert not groups(folded, "column") and "12 × curve" not in texts(folded)


@pytest.mark.parametrize("rare", ["a", "z"])
def test_a_column_shows_its_linear_weight_and_its_effect_on_the_rarer_class(rare):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(300, 5)), columns=list("abcde")).assign(kind=rng.choice(list("pqr"), 300))
    rows["y"] = np.where(rows.a + 2 * (rows.kind == "p") + rng.normal(size=300) > 2, rare, "m")
    model = ng.fit(rows, {"strategy.additive": True})
    picture, output = parsed(model), model.network[model.network.outputs[0]]
    column = groups(picture, "column")["a"]
    (weight,) = output.weights[[source.name == "a" for source in Captions(model).sources_of(output)]]
    assert numbers(texts(column)[-1]) == [pytest.approx(abs(weight), rel=0.05)]
    signs = [fill for bar in column.iter(SVG + "polygon") if (fill := bar.get("fill")) in (POSITIVE, NEGATIVE)]
    assert set(signs) == {POSITIVE, NEGATIVE} and f"→ is y {rare}?" in texts(picture)


def test_a_tree_says_which_of_its_neurons_have_no_box():
    model = ng.fit("sgnt")
    picture = parsed(model)
    remark = next(text for text in texts(picture) if text.startswith("The neurons are"))
    assert numbers(remark) == [len(groups(picture, "neuron")), len(model.network.outputs)]
    assert sum(numbers(remark)) == model.network.n_neurons


def test_a_curve_is_drawn_as_its_plot():
    network = additive(1)
    network.update("n1", weights=[-1, 3, 1])
    heights = []
    for bar in groups(parsed(network), "neuron")["n1"].iter(SVG + "polygon"):
        if sign := {POSITIVE: 1, NEGATIVE: -1}.get(bar.get("fill")):
            x, y = np.array([point.split(",") for point in bar.get("points").split()], dtype=float).T
            heights.append((x.min(), sign * np.ptp(y)))
    x, y = np.array(sorted(heights)).T
    expected = np.interp(np.interp(x, x[[0, -1]], [-1, 1]), [-1, 0, 1], [-1, 3, 1])
    np.testing.assert_allclose(y / y.max() * 3, expected, atol=0.3)


def test_a_curve_of_a_neuron_is_a_curve_and_one_to_one_edges_stay_so():
    small = kolmogorov()
    assert texts(groups(parsed(small), "neuron")["n4"]) == ["n4"] and not groups(parsed(small), "block")
    picture = parsed(kolmogorov(8))
    assert {"17 × linear", "17 × curve", "each neuron of one block feeds one of the next"} <= set(texts(picture))
    dotted = [edge.find(SVG + "path") for edge in edges(picture) if edge.find(SVG + "path").get("stroke-dasharray")]
    rises = [np.ptp([float(y) for y in re.findall(r",(-?[\d.]+)", path.get("d"))]) for path in dotted]
    assert len(rises) == 4 and max(rises) < 3
