import re

import numpy as np
import pytest

import neurogrow as ng
from neurogrow_plugins.refiners.collapse import Collapse
from tests.random_networks import random_network


def collapsed(network):
    return next(Collapse().refine(network.copy(), None, None), network)


def stack(*sizes):
    rng = np.random.default_rng(0)
    network, below = ng.Network({"x": sizes[0]}), ["x"]
    for size in sizes[1:]:
        below = network.add_layer(
            "linear", below, rng.normal(size=(size, network.width(*below))), rng.normal(size=size)
        )
    network.set_outputs(below)
    return network


def test_any_dag_keeps_its_function_and_gains_no_parameters():
    merged = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        network = random_network(rng, look_ups=seed % 2)
        result, rows = collapsed(network), rng.normal(size=(20, network.width(*network.inputs)))
        np.testing.assert_allclose(
            *(ng.toolkit.run(ng.toolkit.compile_plan(n), rows) for n in (network, result)), atol=1e-9
        )
        assert result.n_parameters <= network.n_parameters
        merged += result.n_neurons < network.n_neurons
    assert merged >= 5


@pytest.mark.parametrize(("sizes", "hidden"), [((4, 6, 5, 3), 0), ((10, 30, 2, 30, 10), 2), ((10, 2, 10), 2)])
def test_stacked_layers_merge_down_to_a_bottleneck(sizes, hidden):
    assert len(collapsed(stack(*sizes)).hidden) == hidden


@pytest.mark.filterwarnings("ignore:Values outside the training range")
def test_the_example_predicts_as_it_did_before_it_was_collapsed():
    rows = np.random.default_rng(0).uniform(0, 7, (50, 4))
    model, stacked = ng.fit("collapse"), ng.fit("collapse", {"refine": []})
    assert (model.network.n_neurons, stacked.network.n_neurons) == (3, 14)
    np.testing.assert_allclose(model.predict_proba(rows), stacked.predict_proba(rows), atol=1e-9)


@pytest.mark.filterwarnings("ignore:Refining with .* changed nothing")
def test_the_user_is_told_when_there_is_nothing_to_merge():
    model = ng.fit("collapse", {"network.layers": [{"size": 2, "activation": "tanh"}]})
    assert not model.history.refinements
    assert "collapse changed nothing: there is no hidden linear layer" in model.history.notes[-1]


def test_the_command_prints_each_matrix_a_row_to_a_line(cli):
    blocks = re.split(r" +W\d? \(\d×\d\)\n", cli("fit", "collapse").err)[1:]
    *factors, product = (np.loadtxt(block.splitlines()) for block in blocks)
    assert [factor.shape for factor in factors] == [(3, 5), (5, 6), (6, 4)]
    np.testing.assert_allclose(np.linalg.multi_dot(factors), product, atol=0.03)
