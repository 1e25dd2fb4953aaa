import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, make_friedman1, make_moons

import neurogrow as ng
from neurogrow_plugins.rules.evidence import Evidence
from neurogrow_plugins.strategies.widen._pruning import without_zeros

MOONS, NEW_MOONS = (make_moons(300, noise=0.2, random_state=seed) for seed in (0, 1))


def bits(count):
    return np.array(list(itertools.product([0, 1], repeat=count)))


def grown(X, y, **options):
    return ng.GrowingClassifier("widen", **options).fit(X, y)


def units(model):
    return [name for name, neuron in model.network_.neurons.items() if neuron.role == "hidden"]


def board(seed):
    X = np.random.default_rng(seed).uniform(0, 3, (1000, 2))
    return X, X.astype(int).sum(axis=1) % 2


def test_it_is_the_default_and_the_model_names_its_rule():
    model = ng.GrowingClassifier().fit(*MOONS)
    trained_with = model.model_.trained_with
    assert (trained_with["strategy"]["name"], trained_with["rule"]["name"]) == ("widen", "evidence")
    assert model.score(*NEW_MOONS) > 0.94


def test_each_training_goes_on_from_the_last_and_so_does_that_on_all_rows():
    starts, ends = [], []

    class Watched(Evidence):
        name = "watched"

        def train(self, network, neurons, task, rng):
            starts.append((len(task), task.error(network)))
            super().train(network, neurons, task, rng)
            ends.append(task.error(network))

    X, y = board(0)
    table = pd.DataFrame(X, columns=["a", "b"]).assign(y=y == 1)
    ng.fit(table, {"rule": "watched", "stop.criterion.folds": 1}, plugins=[Watched])
    assert ends[1] > 0.15 > 0.05 > ends[2]  # the additive model cannot learn a board, and the first hidden layers can
    assert [rows for rows, _ in starts].count(len(X)) == 1
    assert all(error < 0.15 for _, error in starts[3:])


def test_a_linear_truth_gets_no_hidden_unit():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 5))
    assert not units(grown(X, X[:, 0] - X[:, 1] + rng.logistic(size=400) > 0))
    heavy = np.exp(2 * X)
    assert ng.GrowingRegressor().fit(heavy, heavy @ [1, 2, 3, 4, 5]).score(heavy, heavy @ [1, 2, 3, 4, 5]) > 0.9999


def test_random_labels_get_no_hidden_unit():
    draws = [np.random.default_rng(seed) for seed in range(5)]
    sizes = [len(units(grown(rng.normal(size=(200, 8)), rng.integers(2, size=200)))) for rng in draws]
    assert sizes.count(0) >= 4


def test_it_crosses_the_plateau_of_parity():
    X = np.random.default_rng(0).permutation(bits(10))
    y = X.sum(axis=1) % 2
    assert grown(X[:512], y[:512]).score(X[512:], y[512:]) > 0.9


def test_several_values_are_learned_together():
    X, y = make_friedman1(900, 5, noise=0.3, random_state=0)
    Y = np.column_stack([y, 1e6 * np.abs(X[:, 0] - 0.5)])
    assert ng.GrowingRegressor().fit(X[:600], Y[:600]).score(X[600:], Y[600:]) > 0.95


def test_several_boolean_targets_are_learned_together():
    X = np.random.default_rng(0).normal(size=(900, 3))
    Y = np.column_stack([X[:, 0] * X[:, 1] > 0, X[:, 2] > 0]).astype(int)
    assert grown(X[:600], Y[:600]).score(X[600:], Y[600:]) > 0.93


@pytest.mark.parametrize(("count", "most"), [(2, 2), (3, 4), (6, 16), (10, 64)])
def test_parity_is_fitted_exactly_unasked(count, most):
    X = bits(count)
    model = ng.GrowingClassifier().fit(X, X.sum(axis=1) % 2)
    assert model.score(X, X.sum(axis=1) % 2) == 1
    assert len(model.network_.hidden) <= most


def test_the_half_adder_is_exact_and_a_gate_needs_no_hidden_unit():
    X = bits(2)
    Y = np.column_stack([X.sum(axis=1) % 2, X.all(axis=1)])
    assert grown(X, Y).score(X, Y) == 1
    gate = grown(bits(6), bits(6).all(axis=1))
    assert (gate.score(bits(6), bits(6).all(axis=1)), gate.network_.n_neurons) == (1, 1)


def test_exact_memorises_even_random_labels():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 3)), rng.integers(3, size=200)
    assert grown(X, y, exact=True).score(X, y) == 1


@pytest.mark.parametrize(("limit", "most"), [("neurons", 12), ("parameters", 100)])
def test_a_budget_is_kept_and_spent_well(limit, most):
    model = grown(*board(0), **{f"max_{limit}": most})
    assert most / 2 < getattr(model.network_, f"n_{limit}") <= most
    assert model.score(*board(1)) > 0.8


@pytest.mark.filterwarnings("ignore:Left out column .* it is constant", "ignore:Values outside the training range")
def test_a_budget_below_the_linear_model_is_reached_by_pruning():
    X, y = load_digits(return_X_y=True)
    model = grown(X[:700], y[:700], max_parameters=150, criterion={"folds": 1})
    assert model.network_.n_parameters <= 150
    assert model.score(X[700:], y[700:]) > 0.7
    with pytest.raises(ng.TrainingError, match="does not fit in max_parameters = 5"):
        grown(X[:100], y[:100], max_parameters=5)


@pytest.mark.filterwarnings("ignore:This network was trained on 80%")
def test_no_time_at_all_still_gives_the_additive_model():
    model = grown(*MOONS, max_seconds=1e-6)
    assert (model.model_.history.stop_reason, units(model)) == ("max_seconds", [])
    assert model.score(*NEW_MOONS) > 0.8


@pytest.mark.parametrize("rule", [{"name": "backprop", "epochs": 60}, {"name": "backprop", "optimizer": "lbfgs"}])
def test_it_works_with_other_smooth_rules(rule):
    assert grown(*MOONS, rule=rule, criterion={"folds": 1}).score(*NEW_MOONS) > 0.92


def test_a_decay_that_the_user_sets_is_kept():
    assert grown(*MOONS, rule={"weight_decay": 0.25}).network_.weight_decay == 0.25


def test_a_criterion_that_holds_nothing_out_can_choose_the_size():
    model = grown(*MOONS, criterion="gpe")
    assert model.model_.history.folds == 0
    assert model.score(*NEW_MOONS) > 0.93


@pytest.mark.parametrize("first", ["widen", "cascade"])
def test_a_saved_network_grows_on_with_no_size_given(first):
    model = ng.GrowingClassifier(first, max_neurons=3, warm_start=True).fit(*board(0))
    assert model.score(*board(1)) < 0.85
    model.set_params(strategy="widen", max_neurons=None).fit(*board(2))
    assert model.score(*board(1)) > 0.95


def test_declared_layers_are_trained_and_widened():
    model = grown(*MOONS, network={"layers": [{"size": 1, "activation": "logistic"}]})
    assert model.score(*NEW_MOONS) > 0.93


def test_step_outputs_cannot_be_resumed():
    model = ng.GrowingClassifier("tower", max_neurons=2, warm_start=True).fit(*MOONS)
    with pytest.raises(ng.TrainingError, match="smooth weighted sums"):
        model.set_params(strategy="widen", max_neurons=9).fit(*MOONS)


def awkward(name):
    rng = np.random.default_rng(0)
    X = rng.normal(size={"ten rows": (10, 2), "wide": (40, 300)}.get(name, (150, 3)))
    y = (X[:, 0] > 0).astype(int)
    X[:, : 20 if name == "wide" else 1] += 2 * y[:, None]
    if name == "lone class":
        y[0] = 2
    changed = {"constant": X * [1, 0, 0] if X.shape[1] == 3 else X, "huge": 1e12 + X, "heavy tails": np.sinh(3 * X)}
    return changed.get(name, X), y


@pytest.mark.parametrize("name", ["ten rows", "lone class", "constant", "wide", "huge", "heavy tails"])
@pytest.mark.filterwarnings("ignore:Left out column .* it is constant")
def test_awkward_tables_train(name):
    X, y = awkward(name)
    assert grown(X, y).score(X, y) >= 0.9
    assert ng.GrowingRegressor().fit(X, X[:, 0]).score(X, X[:, 0]) > 0.8


def test_divergence_is_reported_with_its_epoch():
    rule = {"name": "backprop", "optimizer": "sgd", "learning_rate": 1e6}
    with pytest.raises(ng.TrainingError, match=r"diverged in epoch \d+"):
        ng.GrowingRegressor("widen", rule).fit(*make_friedman1(100, random_state=0))


def test_one_seed_gives_one_model_for_any_jobs_and_order_of_rows():
    table = pd.DataFrame({"a": MOONS[0][:, 0], "b": MOONS[0][:, 1], "class": MOONS[1]})
    one, other = ng.fit({"version": 1}, table=table), ng.fit({"version": 1}, table=table[::-1], jobs=2)
    assert one.as_spec() | {"findings": None} == other.as_spec() | {"findings": None}
    assert one.held_out_score[1] == pytest.approx(other.held_out_score[1])


def with_castles(kinds, seed):
    rng = np.random.default_rng(seed)
    kind, x = rng.choice(kinds, 5000).astype(object), rng.normal(size=5000)
    kind[:6] = "castle"
    return pd.DataFrame({"x": x, "kind": kind, "y": 300 + 40 * x + 5000 * (kind == "castle") + rng.normal(0, 10, 5000)})


@pytest.mark.parametrize("kinds", [["flat"], ["flat", "house"]])
def test_a_rare_category_far_from_the_rest_is_learned_in_the_first_step(kinds):
    assert ng.fit(with_castles(kinds, 0), {"strategy.additive": True}).evaluate(with_castles(kinds, 1)).rmse < 11


@pytest.mark.filterwarnings("ignore::neurogrow.NoteWarning")
@pytest.mark.parametrize("additive", [True, False])
def test_an_unseen_category_is_an_average_row_and_no_average_of_the_categories(additive):
    model = ng.fit(with_castles(["flat", "house"], 0), {"strategy.additive": additive})
    assert model.predict({"x": [0, 0], "kind": ["villa", None]}) == pytest.approx([306, 306], abs=15)


@pytest.mark.filterwarnings("ignore::neurogrow.NoteWarning")
@pytest.mark.parametrize("strategy", ["widen", "fixed"])
@pytest.mark.parametrize(
    ("usual", "rare", "new"), [("flat", "castle", "villa"), ("flat", "palace", None), (0, 1, None)]
)
def test_a_gap_in_a_column_of_two_values_is_not_half_way_to_the_rare_one(strategy, usual, rare, new):
    x = np.random.default_rng(0).normal(size=400)
    is_rare = np.arange(400) < 8
    rows = pd.DataFrame({"x": x, "kind": np.where(is_rare, rare, usual), "price": 300 + 20 * x + 3000 * is_rare})
    assert ng.fit(rows, {"strategy": strategy}).predict({"x": 0, "kind": new}) == pytest.approx([330], abs=45)


def test_pruning_keeps_a_constant_that_a_gate_reads():
    network = ng.Network(["x"])
    always = network.add_neuron("linear", ["x"], weights=[0.0], bias=1.0, role="hidden")
    network.set_outputs([network.add_neuron("linear", ["x"], weights=[2.0], gate=always)])
    assert ng.Network.from_snapshot(without_zeros(network.snapshot())).predict([[3.0]]) == [6.0]
