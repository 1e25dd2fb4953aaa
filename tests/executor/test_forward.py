import numpy as np
import pytest

import neurogrow as ng
from neurogrow.executor import forward
from tests.random_networks import naive_outputs, random_network


def rows_for(network, rng, count=12):
    return rng.normal(size=(count, network.width(*network.inputs)))


@pytest.mark.parametrize("trees", [True, False])
def test_agrees_with_a_naive_evaluator_on_random_dags(trees):
    stages = set()
    for seed in range(120):
        rng = np.random.default_rng(seed)
        network = random_network(rng, look_ups=seed % 2)
        rows, plan = rows_for(network, rng, 6), ng.toolkit.compile_plan(network, trees=trees)
        stages |= set(map(type, plan.stages))
        expected = [naive_outputs(network, row) for row in rows]
        np.testing.assert_allclose(ng.toolkit.run(plan, rows), expected, rtol=1e-9, atol=1e-12, err_msg=f"seed {seed}")
    assert (ng.toolkit.Tree in stages) == trees


def test_blocks_do_not_change_the_result(monkeypatch):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        network = random_network(rng)
        rows, plan = rows_for(network, rng, 700), ng.toolkit.compile_plan(network)
        whole = ng.toolkit.run(plan, rows)
        with monkeypatch.context() as patch:
            patch.setattr(forward, "BLOCK_VALUES", 1)
            np.testing.assert_allclose(ng.toolkit.run(plan, rows), whole, rtol=1e-9, atol=1e-12)


def test_float32_rows_are_computed_in_float32():
    rng = np.random.default_rng(0)
    network = random_network(rng, smooth=True)
    rows, plan = rows_for(network, rng), ng.toolkit.compile_plan(network)
    single = ng.toolkit.run(plan, rows.astype(np.float32))
    assert single.dtype == np.float32
    np.testing.assert_allclose(single, ng.toolkit.run(plan, rows), rtol=1e-3, atol=1e-4)


def test_inputs_can_be_asked_for_beside_the_layer_that_reads_them():
    network = ng.Network({"x": 2})
    network.set_outputs([network.add_neuron("linear", ["x"], weights=[0.5, 2])])
    plan, rows = ng.toolkit.compile_plan(network), np.array([[1, 2], [3, 4]])
    assert ng.toolkit.run(plan, rows).tolist() == [[4.5], [9.5]]
    assert ng.toolkit.run(plan, rows, np.array([1, 2])).tolist() == [[2, 4.5], [4, 9.5]]


def test_a_layer_is_one_matrix_product():
    network = ng.Network({"x": 5})
    hidden = network.add_layer("tanh", ["x"], np.ones((30, 5)), np.zeros(30))
    network.set_outputs(network.add_layer("linear", hidden, np.ones((3, 30)), np.zeros(3)))
    assert [stage.weights.shape for stage in ng.toolkit.compile_plan(network).stages] == [(30, 5), (3, 30)]


def test_a_step_unit_fires_at_zero_and_near_ties_go_to_the_first():
    network = ng.Network(["x"])
    step = network.add_neuron("step", ["x"], weights=[1], bias=-1)
    rivals = [network.add_neuron("winner", ["x"], weights=[w], group="g") for w in (1, 1 + 1e-12)]
    network.set_outputs([step, *rivals])
    assert ng.toolkit.run(ng.toolkit.compile_plan(network), np.array([[1.0]])).tolist() == [[1, 1, 0]]


def test_cached_outputs_follow_every_edit():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        network = random_network(rng)
        rows = rows_for(network, rng)
        task = ng.Task("regression", rows, np.zeros((len(rows), len(network.outputs))), np.ones(len(rows)))
        start = network.snapshot()
        for name in rng.choice(list(network.neurons), 3):
            task.signals(network, [str(rng.choice(list(network.neurons)))])
            task.outputs(network)
            network.update(str(name), bias=rng.normal() * 3)
            np.testing.assert_allclose(
                task.outputs(network), ng.toolkit.run(ng.toolkit.compile_plan(network), rows), atol=1e-9
            )
        network.restore(start)
        np.testing.assert_allclose(
            task.outputs(network), ng.toolkit.run(ng.toolkit.compile_plan(network), rows), atol=1e-9
        )


def test_a_step_computes_only_what_changed():
    calls = []

    class Counted(ng.Activation):
        name = "counted"

        def value(self, field):
            calls.append(field.shape[1])
            return field

    network = ng.Network(["x"])
    task = ng.Task("regression", np.ones((4, 1)), np.ones((4, 1)), np.ones(4))
    below = "x"
    for _ in range(10):
        below = network.add_neuron(Counted(), [below], weights=[1])
        task.signals(network, [below])
    assert sum(calls) == 10


def test_rows_of_the_wrong_width_are_refused():
    network = ng.Network({"x": 3})
    network.set_outputs([network.add_neuron("linear", ["x"])])
    with pytest.raises(ng.DataError, match="rows of 3 values"):
        ng.toolkit.run(ng.toolkit.compile_plan(network), np.zeros((2, 4)))


def test_a_group_that_feeds_itself_is_named():
    network = ng.Network(["x"])
    before = network.add_neuron("softmax", ["x"], group="before")
    first = network.add_neuron("softmax", [before], group="loop")
    between = network.add_neuron("tanh", [first])
    network.set_outputs([network.add_neuron("softmax", [between], group="loop")])
    with pytest.raises(ng.NeurogrowError, match="the group 'loop' depends on its own members"):
        ng.toolkit.compile_plan(network)
