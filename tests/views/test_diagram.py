"""What holds for every diagram, whatever its layout."""

import io
import itertools
import json
import re
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import graphviz
import numpy as np
import pygraphviz
import pytest
from PIL import Image
from pypdf import PdfReader

import neurogrow as ng
from neurogrow.views.captions import Captions
from neurogrow.views.diagram.diagram import ENGINES, NEGATIVE, POSITIVE, Options
from neurogrow.views.rendering import draw
from tests.random_networks import random_network
from tests.views.networks import LARGE, SVG, cascade, daughters, edges, groups, layers, outline, parsed, place, texts

HOSTILE = ["a:b", "<b>x</b>", r"\N \G \l", "&amp; &#60;", 'q"uo\\"te', "end\\", "]]>", "it's", "длина", r"$\oops$"]
HOSTILE += ["&foo;", "--", "node", '"; a [image="s.png', '<img src="s.png"/>']


def weighted_edges(picture):
    """The line of each edge, by the weight in its tooltip."""
    return [(edge.findtext(SVG + "title"), edge.find(SVG + "path")) for edge in edges(picture)]


def by_graphviz(source):
    """What `dot -Tsvg` makes of it."""
    return ElementTree.fromstring(pygraphviz.AGraph(string=source).draw(format="svg", prog="dot"))


def marks(picture):
    return [(part.tag, part.text, part.attrib) for part in picture.iter() if part.tag[len(SVG) :] in ("text", "path")]


def overlapping_texts(picture):
    """Letters are taken to be half as wide as they are high, which is less than they are."""
    shown = [(text.text, *(float(text.get(key)) for key in "xy")) for text in picture.iter(SVG + "text")]
    pairs = itertools.permutations(shown, 2)
    return [(a, b) for (a, x, y), (b, u, v) in pairs if 0 <= u - x < 5.5 * len(a) and abs(y - v) < 9]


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
    ("suffix", "start"),
    [("svg", b"<svg"), ("png", b"\x89PNG"), ("pdf", b"%PDF"), ("dot", b"digraph"), ("gv", b"digraph")],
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
    graph = network.to_graphviz()
    assert {name, name + "2"} <= set(texts(by_graphviz(graph.source)))
    read = pygraphviz.AGraph(string=graph.source)
    assert (read.number_of_nodes(), read.number_of_edges()) == (2, 1) and "image" not in read.node_attr
    printed = PdfReader(io.BytesIO(draw(Captions(network), "pdf", Options()))).pages[0].extract_text()
    assert "".join(name.split()) + "2" in "".join(printed.split())
    assert draw(Captions(network), "png", Options()).startswith(b"\x89PNG")


def test_a_graph_s_nodes_carry_the_neurons_names():
    network = ng.Network(["temp:C"])
    network.set_outputs([network.add_neuron("tanh", ["temp:C"], weights=[1], name='the "a:b"')])
    graph = network.to_graphviz()
    assert isinstance(graph, graphviz.Digraph)
    assert pygraphviz.AGraph(string=graph.source).edges() == [("temp:C", 'the "a:b"')]


def test_a_column_and_a_neuron_of_one_name_are_two_nodes():
    network = ng.Network({"x": 2})
    network.set_outputs([network.add_neuron("tanh", ["x"], weights=[1, 2], name="x1")])
    picture = parsed(network)
    assert list(groups(picture, "input")) == ["x1", "x2"] and list(groups(picture, "neuron")) == ["x1"]


@pytest.mark.parametrize("build", LARGE)
def test_the_dot_file_is_the_graph_that_is_drawn(build, tmp_path):
    build().render(tmp_path / "net.gv")
    source = (tmp_path / "net.gv").read_text(encoding="utf-8")
    assert source == build().to_graphviz().source
    assert marks(by_graphviz(source)) == marks(parsed(build()))


def test_a_png_has_twice_the_pixels_and_nothing_at_its_edge(tmp_path):
    ng.load("xor").render(tmp_path / "xor.png")
    pixels = np.asarray(Image.open(tmp_path / "xor.png").convert("L"))
    assert pixels.shape[1] == pytest.approx(2 * float(parsed(ng.load("xor")).get("width")), abs=2)
    assert pixels[:, -12:].min() == pixels[-12:].min() == 255


@pytest.mark.parametrize("fonts", ["/etc/fonts/fonts.conf", "none.conf"])
def test_nothing_is_written_to_standard_error(here, fonts):
    program = f"""
import pathlib, neurogrow as ng, neurogrow.views.diagram.engine as engine
engine.SYSTEM_FONTS = pathlib.Path({fonts!r})
ng.load("xor").render("xor.pdf")
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert not done.stderr
    assert "threshold" in PdfReader(here / "xor.pdf").pages[0].extract_text()


@pytest.mark.parametrize("engine", ENGINES[1:])
def test_any_engine_lays_out_the_same_neurons(engine):
    for network in (ng.load("xor").network, cascade(4)):
        usual, other = (groups(parsed(network, engine=each), "neuron") for each in ("dot", engine))
        assert other.keys() == network.neurons.keys()
        assert list(map(place, other.values())) != list(map(place, usual.values()))


@pytest.mark.parametrize("network", [layers(25, 40), cascade(25), daughters(63)])
def test_unfolding_draws_every_neuron(network):
    picture = parsed(network, unfold=True)
    assert groups(parsed(network), "block") and not groups(picture, "block")
    assert groups(picture, "neuron").keys() == network.neurons.keys()


@pytest.mark.parametrize(
    ("network", "options", "size"),
    [(layers(), {}, "101,770 parameters"), (cascade(), {}, "101 neurons"), (layers(9, 30), {"engine": "circo"}, "570")],
)
def test_what_is_too_large_to_unfold_is_refused_with_its_size(network, options, size):
    with pytest.raises(ng.OutputError, match=size):
        network.to_graphviz(unfold=True, **options)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--engine", "neto"], "no engine 'neto'; did you mean 'neato'?"),
        (["--graph-attr", "ranksep"], "takes KEY=VALUE"),
        (["--graph-attr", "label=a\\"], "ends in a backslash"),
        (["--graph-attr", "label=<<b>"], "Graphviz could not draw the diagram: syntax error"),
    ],
)
def test_a_bad_option_is_named(cli, here, flags, message):
    done = cli("render", "xor", *flags)
    assert done.code == 2 and message in done.err and not list(here.iterdir())


def test_graphviz_s_warning_about_an_attribute_is_passed_on():
    with pytest.warns(ng.NeurogrowWarning, match="mauvish is not a known color"):
        ng.load("xor").render(graph_attr={"bgcolor": "mauvish"})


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
        folded += sum(len(json.loads(column.get("data-neurons"))) for column in groups(picture, "column").values())
        assert len(groups(picture, "neuron")) + folded == network.n_neurons, seed


def test_every_weight_is_written_on_request_and_none_overlap():
    network, rng = ng.Network({"x": 9}), np.random.default_rng(0)
    network.set_outputs(network.add_layer("tanh", ["x"], rng.uniform(1, 9, (9, 9)), np.zeros(9)))
    network.set_outputs([network.add_neuron("tanh", network.outputs, weights=rng.uniform(1, 9, 9))])
    picture = parsed(network, weights=True)
    written = sum(bool(re.fullmatch(r"[\d.]+", text)) for text in texts(picture))
    assert not overlapping_texts(picture)
    assert written == 90


def test_no_two_neurons_share_a_label():
    network = ng.Network(["a"])
    names = [f"a-very-long-name-{n}-that-ends-the-same-way" for n in (1, 2)] + ["c1.master1", "c2.master1"]
    network.set_outputs([network.add_neuron("tanh", ["a"], name=name) for name in names])
    assert len({texts(group)[0] for group in groups(parsed(network), "neuron").values()}) == 4


def test_a_role_has_one_colour_whatever_other_roles_there_are():
    def fill(*roles):
        network = ng.Network(["a"])
        network.set_outputs([network.add_neuron("tanh", ["a"], role=role) for role in roles])
        return outline(groups(parsed(network), "neuron")["exciter1"]).get("fill")

    assert fill("exciter") == fill("root", "inhibitor", "exciter")


def test_the_roles_of_each_strategy_differ_in_colour():
    for name, strategy in ng.Registry().all(ng.Strategy).items():
        network = ng.Network(["a"])
        network.set_outputs([network.add_neuron("tanh", ["a"], role=role) for role in strategy.roles])
        fills = {outline(node).get("fill") for node in groups(parsed(network), "neuron").values()}
        assert len(fills) == len(strategy.roles), name


def test_patches_are_marked_and_counted_even_when_folded():
    network = layers(2, 38)
    network.edit({name: replace(network[name], role="patch") for name in ("hidden3", "hidden4")})
    picture = parsed(network, greyscale=True)
    assert "2 × patch (relu)" in texts(picture)
    dashed = {name for name, group in groups(picture, "neuron").items() if outline(group).get("stroke-dasharray")}
    assert dashed == {"hidden3", "hidden4"}


def test_an_output_is_named_by_its_question_and_not_as_a_constant():
    assert "→ y" in texts(parsed(ng.fit("tower")))
    assert "→ is colour white?" in texts(parsed(ng.fit("netspheres")))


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

    bare = both("--no-weights", "--no-legend", weights=False, legend=False)
    assert sorted(texts(bare)) == ["h1", "h2", "step", "step", "step", "x1", "x2", "y"]
    both("--engine", "circo", "--unfold", engine="circo", unfold=True)
    assert "a=b" in texts(both("--graph-attr", "label=a=b", graph_attr={"label": "a=b"}))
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


def test_models_networks_and_graphs_show_themselves_in_jupyter(monkeypatch):
    monkeypatch.setenv("PATH", "")
    model = ng.load("xor")
    assert "<svg" in model._repr_svg_() and "<svg" in model.network._repr_svg_()
    assert "positive weight" not in model.render(legend=False)._repr_svg_()
    assert "positive weight" in model.to_graphviz()._repr_mimebundle_()["image/svg+xml"]
