"""Networks of the shapes that diagrams treat apart, and the reading of a diagram."""

from xml.etree import ElementTree

import numpy as np

import neurogrow as ng
from neurogrow.views.captions import Captions
from neurogrow.views.diagram.diagram import Options
from neurogrow.views.rendering import draw

SVG = "{http://www.w3.org/2000/svg}"


def parsed(subject, **options):
    return ElementTree.fromstring(draw(Captions(subject), "svg", Options(**options)))


def texts(element):
    return [text.text for text in element.iter(SVG + "text")]


def groups(element, attribute):
    """The groups that have that data attribute, by its value."""
    return {group.get(f"data-{attribute}"): group for group in element.iterfind(f".//*[@data-{attribute}]")}


def place(element):
    """Where its first text starts, with y downwards."""
    text = element.find(SVG + "text")
    return float(text.get("x")), float(text.get("y"))


def outline(node):
    return next(part for part in node if part.tag != SVG + "title")


def edges(picture):
    return picture.findall(".//*[@class='edge']")


def layers(inputs=784, hidden=128):
    network = ng.Network({"x": inputs})
    layer = network.add_layer("relu", ["x"], np.ones((hidden, inputs)), np.zeros(hidden), role="hidden")
    network.set_outputs(network.add_layer("softmax", layer, np.ones((10, hidden)), np.zeros(10), group="g"))
    return network


def layer_of_38():
    return layers(2, 38)


def linear():
    network = ng.Network({"x": 60})
    network.set_outputs([network.add_neuron("logistic", ["x"], weights=np.arange(60) - 20.25)])
    return network


def cascade(length=101):
    network = ng.Network({"x": 2})
    for _ in range(length):
        sources = ["x", *network.neurons]
        network.set_outputs([network.add_neuron("tanh", sources, weights=np.ones(network.width(*sources)))])
    return network


def daughters(size=127):
    network = ng.Network({"x": 3})
    for n in range(size, 0, -1):
        below = [f"unit{child}" for child in (2 * n, 2 * n + 1) if child <= size]
        network.add_neuron("step", ["x", *below], weights=[1, 2, 3, 9, -9][: 3 + len(below)], name=f"unit{n}")
    network.set_outputs(["unit1"])
    return network


def tree():
    network, nodes = ng.Network({"x": 5}), {}
    for n in range(3, 3000):
        gate = f"n{n // 3}" if n >= 9 else None
        nodes[f"n{n}"] = ng.Neuron(ng.toolkit.Winner(), ("x",), centre=np.full(5, n), gate=gate, group=gate or "root")
    network.add_neurons(nodes)
    network.set_outputs([network.add_neuron("linear", list(nodes)[1000:], weights=np.ones(1997))])
    return network


def additive(columns=40):
    network = ng.Network({"x": columns})
    inputs = network.split_inputs([1] * columns)
    curves = [network.add_neuron("linear", [name], knots=[-1, 0, 1], weights=[0, 1, 0]) for name in inputs]
    network.set_outputs([network.add_neuron("linear", curves, weights=np.arange(1, columns + 1))])
    return network


def kolmogorov(columns=2):
    network = ng.Network({"x": columns})
    inputs, bump, terms = network.split_inputs([1] * columns), {"knots": [-1, 0, 1], "weights": [0, 1, 0]}, []
    for _ in range(2 * columns + 1):
        inner = [network.add_neuron("linear", [name], **bump) for name in inputs]
        terms.append(network.add_neuron("linear", [network.add_neuron("linear", inner, weights=[1] * columns)], **bump))
    network.set_outputs([network.add_neuron("linear", terms, weights=np.ones(len(terms)))])
    return network


LARGE = [layers, layer_of_38, linear, cascade, daughters, tree, additive]
