import numpy as np
import pytest

import neurogrow as ng
from neurogrow_plugins.datasets.pixels import PixelDigits
from neurogrow_plugins.rules.backprop import Backprop

XOR = {"dataset": "boolean", "function": "xor"}
LAYER = {"layers": [{"size": 6, "activation": "tanh"}]}


def fit(data, plugins=(), **spec):
    return ng.fit({"version": 1, "data": data, "strategy": "fixed", **spec}, plugins=plugins)


def over_frozen_steps(output, frozen=True):
    hidden = {"activation": "step", "weights": {"x1": 1, "x2": 1}, "frozen": frozen}
    neurons = {"or": hidden | {"threshold": 0.5}, "and": hidden | {"threshold": 1.5}}
    neurons["y"] = {"activation": output, "sources": ["or", "and"]}
    return {"inputs": ["x1", "x2"], "neurons": neurons, "outputs": ["y"]}


def test_declared_layers_keep_their_shape_and_get_outputs_from_the_data():
    model = ng.fit("fixed")
    network = model.network
    assert [len(layer.names) for layer in ng.toolkit.compile_plan(network).stages] == [4, 3, 3]
    assert {network[name].activation.name for name in network.outputs} == {"softmax"}
    assert model.history.folds == 0
    assert model.history.steps[-1].error < 0.03


def test_the_textbook_example_learns_xor():
    assert ng.fit("backprop").history.stop_reason == "exact"


@pytest.mark.parametrize(
    ("data", "output", "most"),
    [(XOR, "logistic", 0), ({"dataset": "half-adder"}, "logistic", 0), ({"dataset": "sine"}, "linear", 0.03)],
)
def test_the_default_rule_needs_no_tuning(data, output, most):
    model = fit(data, network=LAYER)
    assert {model.network[name].activation.name for name in model.network.outputs} == {output}
    assert model.history.steps[-1].error <= most


@pytest.mark.parametrize("output", ["step", "logistic"])
def test_frozen_neurons_stay_as_declared(output):
    model = fit(XOR, network=over_frozen_steps(output))
    assert model.history.stop_reason == "exact"
    assert (model.network["and"].weights.tolist(), model.network["and"].bias) == ([1, 1], -1.5)


def test_hidden_step_units_cannot_be_trained():
    with pytest.raises(ng.NeurogrowError, match="no target for the hidden neuron 'or'"):
        fit(XOR, network=over_frozen_steps("step", frozen=False))


def test_one_perceptron_says_that_it_cannot_separate_xor():
    assert "no separating line" in fit(XOR, rule="delta").history.stop_message


def test_a_layer_of_perceptrons_competes_for_several_classes():
    model = fit({"dataset": "wine"}, rule="delta")
    assert {neuron.activation.name for neuron in model.network.neurons.values()} == {"winner"}
    assert model.history.stop_reason == "exact"


@pytest.mark.parametrize("criterion", [None, "validation"])
@pytest.mark.filterwarnings("ignore:This network was trained on 80%")
def test_running_out_of_time_gives_the_network_as_trained_so_far(criterion):
    rule, stop = {"name": "backprop", "learning_rate": 0.01}, {"criterion": criterion}
    late = fit({"dataset": "iris"}, network=LAYER, rule=rule | {"epochs": 10**9}, stop=stop | {"max_seconds": 1e-9})
    brief = fit({"dataset": "iris"}, network=LAYER, rule=rule | {"epochs": 1}, stop=stop)
    assert late.history.stop_reason == "max_seconds"
    assert (late.history.search or late.history.steps)[0].error == (brief.history.search or brief.history.steps)[
        0
    ].error


def test_a_rule_that_does_not_watch_the_clock_may_finish():
    class Oblivious(Backprop):
        name = "oblivious"

        def time_is_up(self):
            return False

    model = fit(XOR, [Oblivious], network=LAYER, rule="oblivious", stop={"max_seconds": 1e-9})
    assert model.history.stop_reason == "exact"


def test_crosses_answers_1_for_a_cross_on_pixels_of_0_and_1():
    model, cross = ng.fit("crosses"), np.maximum(np.eye(5), np.eye(5)[::-1]).reshape(1, 25)
    (unit,) = model.network.neurons.values()
    assert model.predict(cross).tolist() == [1]
    assert cross[0] @ unit.weights + unit.bias >= 0


def test_ten_digits_is_ten_step_units_of_which_one_fires_for_each_digit():
    model = ng.fit("ten-digits")
    assert [neuron.activation.name for neuron in model.network.neurons.values()] == ["step"] * 10
    np.testing.assert_array_equal(model.outputs(PixelDigits().columns(np.random.default_rng(0))), np.eye(10))


def test_ctrl_c_gives_the_network_as_trained_so_far():
    class Stopped(Backprop):
        name = "stopped"

        def train(self, *arguments):
            super().train(*arguments)
            raise KeyboardInterrupt

    with pytest.raises(ng.Interrupted) as caught:
        fit({"dataset": "sine"}, [Stopped], network=LAYER, rule="stopped")
    points = np.linspace(-3, 3, 7)[:, None]
    finished = fit({"dataset": "sine"}, network=LAYER)
    np.testing.assert_array_equal(caught.value.model.predict(points), finished.predict(points))


def test_an_interruption_of_the_run_on_all_rows_leaves_a_fold_s_whole_network():
    class Impatient:
        searched = False

        @ng.hookimpl
        def neurogrow_observe(self, progress):
            self.searched = True

        @ng.hookimpl
        def neurogrow_observe_epoch(self, epoch):
            if self.searched:
                raise KeyboardInterrupt

    with pytest.raises(ng.Interrupted) as caught:
        ng.fit("sine", {"strategy": "fixed", "stop.criterion": "validation"}, plugins=[Impatient()])
    history = caught.value.model.history
    assert history.stop_reason == "interrupted" and "80% of the rows" in history.notes[-1]


def test_a_smooth_network_that_fails_on_xor_says_why():
    assert "straight boundaries" in fit(XOR, rule="backprop").history.stop_message
    assert "rows wrong; it may need more epochs" in ng.fit("backprop", {"rule.epochs": 2}).history.stop_message
