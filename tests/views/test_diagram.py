"""What holds for every diagram, whatever its layout."""

import itertools
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pygraphviz
import pytest
from neurogrow.views.diagram.shapes import Box, Text
from neurogrow.views.diagram.style import NEGATIVE, POSITIVE, fill_of

import neurogrow as ng
from neurogrow.views.diagram.edges import Edge, route
from neurogrow.views.diagram.nodes import Node
from neurogrow.views.rendering import draw
from tests.random_networks import random_network
from tests.views.networks import LARGE, SVG, groups, layers, parsed, texts

HOSTILE = ["a:b", "<b>x</b>", r"\N \G \l", "&amp; &#60;", 'q"uo\\"te', "end\\", "]]>", "it's", "длина", r"$\oops$"]


def weighted_edges(picture):
    """The line of each edge, by the weight in its tooltip."""
    found = (group for group in picture.iter(SVG + "g") if not group.attrib)
    return [(group.find(SVG + "title").text, group.find(SVG + "polyline")) for group in found]


def overlapping_texts(picture):
    shown = [
        Text(text.text, *(float(text.get(key)) for key in ("x", "y", "font-size")), text.get("text-anchor"))
        for text in picture.iter(SVG + "text")
    ]
    return [(a.text, b.text) for a, b in itertools.combinations(shown, 2) if a.bounds.overlaps(b.bounds)]


def test_xor_shows_its_weights_and_thresholds():
    picture = parsed(ng.load("xor"))
    assert [texts(picture).count(text) for text in ("≥ 0.5", "≥ 1.5", "1", "−1")] == [2, 1, 5, 1]
    assert {(weight, line.get("stroke")) for weight, line in weighted_edges(picture)} == {
        ("1", POSITIVE),
        ("−1", NEGATIVE),
    }


def test_all_neurons_weights_are_on_one_scale_of_thickness():
    network = ng.Network(["a"])
    first = network.add_neuron("step", ["a"], weights=[0.33])
    network.set_outputs([network.add_neuron("step", [first], weights=[1])])
    widths = {weight: float(line.get("stroke-width")) for weight, line in weighted_edges(parsed(network))}
    assert widths["1"] > 2 * widths["0.33"]


@pytest.mark.parametrize(
    ("suffix", "start"), [("svg", b"<svg"), ("png", b"\x89PNG"), ("pdf", b"%PDF"), ("dot", b"digraph")]
)
def test_each_format_is_written_with_no_outside_program(tmp_path, monkeypatch, suffix, start):
    monkeypatch.setenv("PATH", "")
    ng.load("xor").render(tmp_path / f"net.{suffix}")
    assert (tmp_path / f"net.{suffix}").read_bytes().startswith(start)


@pytest.mark.parametrize("name", HOSTILE)
def test_names_and_roles_stay_text(name):
    network = ng.Network([name])
    network.set_outputs([network.add_neuron("tanh", [name], weights=[1], name=name + "2", role=name)])
    picture = parsed(network)
    assert {name, name + "2", f"1 × {name} (tanh)"} <= set(texts(picture))
    assert list(groups(picture, "neuron")) == [name + "2"]
    assert draw(network, "png").startswith(b"\x89PNG")
    by_graphviz = pygraphviz.AGraph(string=draw(network, "dot").decode()).draw(format="svg", prog="dot")
    assert {name, name + "2"} <= set(texts(ElementTree.fromstring(by_graphviz)))


def test_real_names_roles_and_units_are_shown(tables):
    shown = " ".join(texts(parsed(ng.fit(tables / "hostile-names.csv", {"strategy": "tiling", "stop.exact": True}))))
    for words in ("temp:C", "<script>alert(1)</script>", "=1+1", "<b>&amp;", "× master", "standardised"):
        assert words in shown


@pytest.mark.parametrize("vertical", [None, True, False])
@pytest.mark.parametrize("build", LARGE)
def test_a_large_network_is_folded_to_fit_a_screen(build, vertical):
    picture = parsed(build(), vertical=vertical)
    _, _, width, height = map(float, picture.get("viewBox").split())
    assert width <= 1280 and height <= 800
    assert min(float(text.get("font-size")) for text in picture.iter(SVG + "text")) >= 11
    assert groups(picture, "block")
    assert not overlapping_texts(picture)


@pytest.mark.parametrize("build", LARGE)
def test_opening_a_block_shows_more_and_hides_nothing(build):
    def parts(picture):
        return {name for kind in ("neuron", "input", "column") for name in groups(picture, kind)}

    network = build()
    closed = parsed(network)
    for block in list(groups(closed, "block"))[:3]:
        assert parts(parsed(network, opened=[block])) > parts(closed), block


def test_opening_every_block_in_turn_reaches_every_neuron():
    network, opened = layers(3, 70), set()
    while blocks := set(groups(picture := parsed(network, opened=opened), "block")):
        assert blocks - opened
        opened |= blocks
    assert groups(picture, "neuron").keys() == network.neurons.keys()


def test_new_neurons_are_marked_even_inside_a_block():
    assert groups(parsed(ng.load("xor"), new=["h2"]), "new")[""].get("data-neuron") == "h2"
    assert groups(parsed(layers(), new=["hidden99"]), "new")[""].get("data-block") == "hidden1"
    assert not groups(parsed(layers()), "new")


def test_diagrams_have_no_ids_that_could_clash_in_one_page():
    assert not parsed(ng.load("xor")).findall(".//*[@id]")


def test_any_network_is_drawn_with_each_neuron_once():
    for seed in range(24):
        network = random_network(np.random.default_rng(seed))
        picture = parsed(network, vertical=bool(seed % 2), weights=[None, True, False][seed % 3])
        folded = sum(int(block.get("data-size", 0)) for block in groups(picture, "block").values())
        assert len(groups(picture, "neuron")) + folded == network.n_neurons, seed


def test_numbers_never_overlap_and_those_left_out_are_counted():
    network, rng = ng.Network({"x": 9}), np.random.default_rng(0)
    network.set_outputs(network.add_layer("tanh", ["x"], rng.uniform(1, 9, (9, 9)), np.zeros(9)))
    network.set_outputs([network.add_neuron("tanh", network.outputs, weights=rng.uniform(1, 9, 9))])
    picture = parsed(network, weights=True)
    written = sum(bool(re.fullmatch(r"[\d.]+", text)) for text in texts(picture))
    left_out = re.search(r"numbers of (\d+) weight", " ".join(texts(picture)))
    assert not overlapping_texts(picture)
    assert written > 45 and written + (int(left_out[1]) if left_out else 0) == 90


def test_no_two_neurons_share_a_label():
    network = ng.Network(["a"])
    names = [f"a-very-long-name-{n}-that-ends-the-same-way" for n in (1, 2)] + ["c1.master1", "c2.master1"]
    network.set_outputs([network.add_neuron("tanh", ["a"], name=name) for name in names])
    assert len({texts(group)[0] for group in groups(parsed(network), "neuron").values()}) == 4


def test_a_role_has_one_colour_whatever_other_roles_there_are():
    def fill(*roles):
        network = ng.Network(["a"])
        network.set_outputs([network.add_neuron("tanh", ["a"], role=role) for role in roles])
        return groups(parsed(network), "neuron")["exciter1"].find(SVG + "rect").get("fill")

    assert fill("exciter") == fill("root", "inhibitor", "exciter")


def test_the_roles_of_each_strategy_differ_in_colour():
    for name, strategy in ng.Registry().all(ng.Strategy).items():
        assert len(set(map(fill_of, strategy.roles))) == len(strategy.roles), name


def test_patches_are_marked_and_counted_even_when_folded():
    network = layers(2, 38)
    network.edit({name: replace(network[name], role="patch") for name in ("hidden3", "hidden4")})
    picture = parsed(network, greyscale=True)
    assert "2 × patch (relu)" in texts(picture)
    dashed = {
        name for name, group in groups(picture, "neuron").items() if group.find(SVG + "rect").get("stroke-dasharray")
    }
    assert dashed == {"hidden3", "hidden4"}


def test_an_output_is_named_by_its_question_and_not_as_a_constant():
    assert "→ y" in texts(parsed(ng.fit("tower")))
    assert "→ is colour white?" in texts(parsed(ng.fit("netspheres")))


def test_an_edge_goes_around_a_neuron_in_its_way():
    a, b, c = (Node("hidden", Box(0, 0, 30, 30, 15), Text(""), x=x) for x in (0, 100, 200))
    assert not b.holds(route(Edge(a, c), [b], vertical=False)).any()


@pytest.mark.parametrize("build", LARGE)
def test_greyscale_has_no_colour(build):
    colours = set(re.findall(r'"#(\w{6})"', ElementTree.tostring(parsed(build(), greyscale=True), "unicode")))
    assert colours and all(np.ptp(list(bytes.fromhex(colour))) <= 12 for colour in colours)


def test_the_command_and_python_take_the_same_options(cli, here):
    def both(*flags, **options):
        assert cli("render", "xor", "-o", "command.svg", *flags).code == 0
        ng.load("xor").render("python.svg", **options)
        assert (here / "command.svg").read_bytes() == (here / "python.svg").read_bytes()
        return ElementTree.parse("python.svg").getroot()

    def rise(picture):
        first, last = (groups(picture, "neuron")[name].find(SVG + "text") for name in ("h1", "y"))
        return float(first.get("y")) - float(last.get("y"))

    assert texts(both("--no-weights", "--no-legend", weights=False, legend=False)) == [
        *("x1", "x2", "h1", "step", "h2", "step", "y", "step")
    ]
    assert rise(both("--vertical", vertical=True)) > 50 and rise(both()) < 0
    dashed = {
        weight for weight, line in weighted_edges(both("--greyscale", greyscale=True)) if line.get("stroke-dasharray")
    }
    assert dashed == {"−1"}


def test_a_network_with_no_outputs_yet_is_drawn():
    network = ng.Network(["a"])
    assert texts(parsed(network)) == ["a"]
    network.add_neuron("tanh", ["a"], name="h")
    assert list(groups(parsed(network), "neuron")) == ["h"]


def test_models_and_networks_show_themselves_in_jupyter():
    model = ng.load("xor")
    assert "<svg" in model._repr_svg_() and "<svg" in model.network._repr_svg_()
