"""Refiners here are toys, so that what the framework keeps and tells can be checked on its own."""

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from neurogrow.network import budget
from neurogrow_plugins.criteria.validation import Validation

RULE = {"name": "backprop", "optimizer": "lbfgs"}


class Mean(ng.Strategy):
    """One step that predicts the mean, which leaves much for a refiner to do."""

    name = "mean"
    tasks = frozenset({"regression"})
    two_class = False
    units = None

    def grow(self, network, task, rule, rng):
        network.set_outputs([network.add_neuron("linear", network.inputs, name="y")])
        yield


class Solve(ng.Refiner):
    """Least squares: a real gain."""

    name = "solve"

    def refine(self, network, task, rng):
        w = np.linalg.lstsq(task.augmented(network, network.inputs), task.targets[:, 0])[0]
        network.set_weights("y", w[1:], w[0])
        yield network


class Memorise(ng.Refiner):
    """A narrow bump on each row: no training error, and a wild offset everywhere else."""

    name = "memorise"

    def refine(self, network, task, rng):
        network.update("y", bias=network["y"].bias + 5)
        for row, gap in zip(task.inputs, (task.targets - task.outputs(network))[:, 0], strict=True):
            bump = network.add_neuron("gaussian", network.inputs, centre=row, weights=np.full(len(row), 1e9))
            network.connect(bump, "y", gap)
        assert task.error(network) < 1e-12
        yield network


def line(seed=0, rows=40):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=rows)
    return pd.DataFrame({"x": x, "y": x + rng.normal(0, 0.3, rows)})


def fit(*refiners, table=None, jobs=1, **stop):
    spec = {"version": 1, "strategy": "mean", "refine": [refiner.name for refiner in refiners], "stop": stop}
    return ng.fit(spec, table=line() if table is None else table, plugins=[Mean, *set(refiners)], jobs=jobs)


@pytest.mark.parametrize("criterion", ["validation", "gcv"])
@pytest.mark.filterwarnings("ignore:Refining with .* changed nothing")
def test_a_gain_on_the_training_rows_alone_is_not_kept(criterion):
    model = fit(Memorise, criterion=criterion)
    assert model.network.n_neurons == 1
    assert not model.history.refinements
    assert "memorise changed nothing: it found no network that does as well on the held-out" in model.history.notes[-1]


@pytest.mark.parametrize("criterion", ["validation", "gcv"])
@pytest.mark.filterwarnings("ignore:Refining with .* changed nothing")
def test_a_real_gain_is_kept_and_has_its_own_held_out_figure(criterion, tmp_path):
    fit(Memorise, Solve, criterion=criterion).save(tmp_path / "model.json")
    model = ng.load(tmp_path / "model.json")
    history, table = model.history, line()
    assert [refinement.name for refinement in history.refinements] == ["solve"]
    np.testing.assert_allclose(model.predict(table), np.polyval(np.polyfit(table.x, table.y, 1), table.x))
    assert (model.evaluate(table).rmse / table.y.std(ddof=0)) ** 2 < history.held_out_error < 0.3
    assert history.folds == 5
    assert all(step.error > 0.9 for step in history.search)


@pytest.mark.filterwarnings("ignore:Refining with .* changed nothing")
def test_each_refiner_is_judged_against_what_the_one_before_it_left():
    class Halve(ng.Refiner):
        name = "halve"

        def refine(self, network, task, rng):
            network.set_weights("y", [0.5], 0)
            yield network

    assert [refinement.name for refinement in fit(Halve, Solve).history.refinements] == ["halve", "solve"]
    assert [refinement.name for refinement in fit(Solve, Halve).history.refinements] == ["solve"]


def test_a_proposal_that_fails_on_the_final_network_gives_way_to_an_earlier_one():
    class Unlucky(ng.Refiner):
        name = "unlucky"

        def refine(self, network, task, rng):
            for weight in 0.5, -1.0 if len(task) == 40 else 0.9:
                network.set_weights("y", [weight], 0)
                yield network

    assert fit(Unlucky).network["y"].weights.tolist() == [0.5]


@pytest.mark.filterwarnings("ignore:Refining with .* changed nothing")
def test_an_exact_fit_stays_exact():
    class Silence(ng.Refiner):
        name = "silence"
        goal = "size"

        def refine(self, network, task, rng):
            network.update(network.outputs[0], sources=(), weights=[])
            yield network

    spec = {"version": 1, "data": {"dataset": "parity", "bits": 3}, "strategy": "tower", "refine": ["silence"]}
    history = ng.fit(spec, plugins=[Silence]).history
    assert (history.stop_reason, history.refinements) == ("exact", [])
    assert "on the training rows (at best, the error went from 0.0% to 50.0%)" in history.notes[-1]


@pytest.mark.filterwarnings("ignore:Refining with .* changed nothing")
def test_a_proposal_over_the_budget_is_dropped():
    assert "would not fit in max_neurons" in fit(Memorise, max_neurons=5).history.notes[-1]


@pytest.mark.filterwarnings("ignore:The budget of .* ran out")
def test_when_time_runs_out_the_last_accepted_network_stands(monkeypatch):
    class Slow(ng.Refiner):
        name = "slow"

        def refine(self, network, task, rng):
            monkeypatch.setattr(budget.time, "monotonic", lambda: np.inf)
            yield network

    history = fit(Solve, Slow, max_seconds=1000.0).history
    assert [refinement.name for refinement in history.refinements] == ["solve"]
    assert "1000 seconds ran out before refining had finished" in history.notes[-1]


def test_ctrl_c_leaves_the_last_accepted_network():
    class Stopped(ng.Refiner):
        name = "stopped"

        def refine(self, network, task, rng):
            network.set_weights("y", [-9.0], 0)
            yield network
            raise KeyboardInterrupt

    with pytest.raises(ng.Interrupted) as caught:
        fit(Solve, Stopped)
    assert caught.value.model.as_spec()["network"] == fit(Solve).as_spec()["network"]


@pytest.mark.filterwarnings("ignore:The network was not refined")
def test_with_no_rows_to_hold_out_nothing_is_refined(monkeypatch):
    monkeypatch.setattr(Validation, "split", lambda *given: [])
    history = fit(Solve).history
    assert not history.refinements
    assert "no rows could be held out" in history.notes[-1]


def test_a_saved_model_is_refined_only_against_a_separate_table():
    X, X_new = (np.random.default_rng(seed).normal(size=(60, 5)) for seed in (0, 1))
    y, y_new = X[:, 0] + np.sin(np.arange(60)), X_new[:, 0]
    fitted = ng.GrowingRegressor("fixed", rule=RULE, warm_start=True).fit(X, y).set_params(refine=["prune"])
    with pytest.raises(ng.TrainingError, match="cannot judge what prune does"):
        fitted.fit(X, y)
    assert fitted.fit(X, y, validation=(X_new, y_new)).network_.n_parameters == 2


@pytest.mark.filterwarnings("ignore:Refining with .* changed nothing")
def test_the_model_does_not_depend_on_the_number_of_jobs():
    spec = {"version": 1, "data": {"dataset": "iris"}, "strategy": "tower", "stop": {"max_neurons": 4}}
    settings = {"refine": [{"name": "smooth", "epochs": 10}, {"name": "prune", "share": 0.5, "epochs": 5}]}
    assert ng.fit(spec, settings, jobs=3).as_spec() == ng.fit(spec, settings).as_spec()


@pytest.mark.parametrize(
    ("refine", "message"),
    [(lambda *given: None, "must `yield` each network"), (lambda *given: (yield), "must yield networks, not None")],
)
def test_a_refiner_that_breaks_the_contract_is_named(refine, message):
    broken = type("Broken", (ng.Refiner,), {"name": "broken", "refine": refine, "__module__": __name__})
    with pytest.raises(ng.TrainingError, match=f"'broken' {message}"):
        fit(broken)
