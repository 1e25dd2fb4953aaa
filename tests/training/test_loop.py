"""The growth loop, driven by toy strategies whose held-out score is known in advance."""

import time
from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import pytest

import neurogrow as ng
from neurogrow.spec.checking import check_spec
from neurogrow.spec.sources import open_document
from neurogrow.tables.table import as_table
from neurogrow.toolkit import Stopping
from neurogrow.training.fitting import prepare, train

X = np.random.default_rng(0).permutation(np.linspace(-1, 1, 50))
LINE = pd.DataFrame({"x": X, "y": 3 * X})
"""Once standardised y = x, so a network of slope s has a squared error of about (1 − s)²."""


def scripted(*script, **declared):
    """A strategy whose n-th step adds a neuron and sets the slope to `script[n]`, and the list of what it did.

    An entry may be a tuple of slopes to offer, or a function from the task to either.
    """
    log = []

    def finish(network, task, step, slope):
        log.append((step, slope, task))
        unit = network.add_neuron("linear", network.outputs or network.inputs, weights=[1.0])
        below = network.upstream([unit]) - {unit, *network.inputs}
        network.set_weights(unit, [slope / np.prod([network[name].weights[0] for name in below])], 0)
        network.set_outputs([unit])

    def grow(self, network, task, rule, rng):
        for step, entry in enumerate(script):
            slopes = entry(task) if callable(entry) else entry
            if isinstance(slopes, tuple):
                chosen = yield [partial(finish, network, task, step, slope) for slope in slopes]
                log.append((step, f"told {chosen}", task))
            else:
                finish(network, task, step, slopes)
                yield None
        return "the script has ended"

    stopping = Stopping(**{key: declared.pop(key) for key in Stopping.__annotations__.keys() & declared.keys()})
    declared["stopping"] = lambda self: stopping
    traits = {"name": "scripted", "tasks": frozenset({"regression"}), "two_class": False, "units": None}
    return type("Scripted", (ng.Strategy,), {"__module__": __name__, "grow": grow} | traits | declared), log


def fit(strategy, table=LINE, *, weights=None, validation=None, jobs=1, task="regression", **stop):
    spec = {"version": 1, "strategy": strategy.name, "stop": stop, "data": {"task": task}}
    checked = check_spec(open_document(spec), ng.Registry([strategy]))
    return train(prepare(checked, as_table(table).with_weights(weights), validation, jobs)).model


def slope(model):
    return np.prod([neuron.weights[0] for neuron in model.network.neurons.values()])


def on_all_rows(log):
    return [(step, done) for step, done, task in log if len(task) == len(LINE)]


def interrupt(_):
    raise KeyboardInterrupt


def test_folds_advance_in_lock_step_and_the_best_steps_are_repeated_on_all_rows():
    strategy, log = scripted(0.2, 0.9, 0.5)
    model = fit(strategy)
    assert [(step, len(task)) for step, _, task in log] == [
        *((step, 40) for step in range(3) for _ in range(5)),
        (0, 50),
        (1, 50),
    ]
    history = model.history
    assert (history.folds, history.chosen, history.stop_reason) == (5, 1, "finished")
    assert [step.score for step in history.search] == pytest.approx(
        [0.64, 0.01, 0.25], rel=0.1, abs=0.005
    )  # scales are rounded
    assert "the script has ended" in history.stop_message
    assert (slope(model), model.network.n_neurons) == (pytest.approx(0.9), 2)


def test_the_pooled_choice_binds_every_fold_and_alone_is_repeated():
    folds = iter([(1.0, 0.7), *[(0.1, 0.7)] * 5])  # the first fold would choose otherwise
    strategy, log = scripted(lambda _: next(folds), (0.9, 0.3, 0.4))
    model = fit(strategy)
    assert [done for step, done, _ in log if step == 0 and isinstance(done, str)] == ["told 1"] * 6
    assert on_all_rows(log) == [(0, 0.7), (0, "told 1"), (1, 0.9)]
    assert model.network.n_neurons == 2  # each variant started from the same state


def test_each_row_judges_one_fold_that_never_saw_it():
    strategy, log = scripted(0.5)
    checked = check_spec(open_document({"strategy": "scripted"}), ng.Registry([strategy]))
    trials = train(prepare(checked, as_table(LINE))).trials
    for trial, (*_, task) in zip(trials, log[:5], strict=True):
        training, held_out = trial.fold
        seen = training.encoding.used[0].decode(task.inputs[:, 0])
        np.testing.assert_allclose(np.sort(seen), np.sort(np.delete(X, held_out.table.places)))
        assert training.encoding.used[0].offset == pytest.approx(seen.mean(), abs=seen.std() / 20)
        np.testing.assert_allclose(held_out.in_order().inputs, trial.model.encoding.encode(held_out.table, Counter()))
    assert sorted(row for trial in trials for row in trial.fold.held_out.table.places) == list(range(50))


def test_equal_inputs_are_held_out_together_whatever_their_targets():
    strategy, log = scripted(0.5)
    fit(strategy, pd.concat([LINE, LINE, LINE.assign(y=LINE.y + 1)]))
    for *_, task in log[:5]:
        values, number = np.unique(task.inputs, return_inverse=True)
        assert len(values) == 40
        assert (np.bincount(number.ravel(), task.weights).round(5) == 2).all()  # two distinct rows, of mean weight 1


def test_sample_weights_equal_repeated_rows_in_any_order():
    counts = np.random.default_rng(1).integers(0, 4, len(LINE))
    (weighted, first), (repeated, second) = scripted(0.5, 0.8), scripted(0.5, 0.8)
    one = fit(weighted, weights=counts)
    other = fit(repeated, LINE.loc[LINE.index.repeat(counts)].sample(frac=1, random_state=0))
    assert one.history.search == other.history.search
    for (*_, mine), (*_, theirs) in zip(first, second, strict=True):
        assert np.array_equal(mine.inputs, theirs.inputs)
        assert np.array_equal(mine.weights, theirs.weights)


@pytest.mark.parametrize(
    ("declared", "stop", "steps", "chosen"),
    [
        ({"patience": 2}, {}, 3, 0),
        ({"patience": 3}, {}, 7, 3),
        ({"patience": 9}, {"patience": 1}, 2, 0),
        ({"patience": 3, "min_gain": 0.4}, {}, 4, 0),
    ],
)
def test_the_search_looks_past_a_plateau_for_as_long_as_its_patience(declared, stop, steps, chosen):
    history = fit(scripted(0.5, 0.5, 0.4, 0.6, *[0.1] * 9, **declared)[0], **stop).history
    assert (len(history.search), history.chosen, history.stop_reason) == (steps, chosen, "no_improvement")


def test_a_fold_that_ends_early_goes_on_counting_with_its_last_step():
    base, _ = scripted(0.5, 1.0)
    runs = iter(range(6))

    class Uneven(base):
        def grow(self, network, task, rule, rng):
            short, steps = next(runs) == 0, super().grow(network, task, rule, rng)
            yield next(steps)
            if not short:
                yield from steps

    first, second = fit(Uneven).history.search
    assert second.neurons == pytest.approx(1.8)
    assert 0.1 * first.score < second.score < 0.3 * first.score


@pytest.mark.parametrize(("limit", "value"), [("max_neurons", 3), ("max_parameters", 7)])
def test_a_budget_keeps_the_best_step_that_fits(limit, value):
    model = fit(scripted(0.1, 0.2, 0.3, 0.4, 0.5)[0], **{limit: value})
    assert (model.history.stop_reason, slope(model)) == (limit, pytest.approx(0.3))


def test_a_budget_that_no_step_fits_is_refused():
    with pytest.raises(ng.TrainingError, match="does not fit in max_parameters = 1"):
        fit(scripted(0.5)[0], max_parameters=1)


@pytest.mark.parametrize(("late", "whole"), [(55, True), (70, False)])
def test_when_time_runs_out_the_best_so_far_stands(monkeypatch, late, whole):
    now = [0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])

    def slow(_):
        now[0] = late
        return 1.0

    model = fit(scripted(0.2, 0.6, slow)[0], max_seconds=60)
    assert (model.history.stop_reason, slope(model)) == ("max_seconds", pytest.approx(0.6))
    assert any("80% of the rows" in note for note in model.history.notes) != whole


def test_the_first_step_always_ends(monkeypatch):
    clock = iter(range(0, 10**6, 100))
    monkeypatch.setattr(time, "monotonic", lambda: next(clock))
    assert slope(fit(scripted(0.2, 0.6)[0], max_seconds=1)) == pytest.approx(0.2)


def test_a_separate_table_chooses_the_step_and_all_rows_train():
    strategy, log = scripted(1.0, 0.5, 0.1)
    model = fit(strategy, validation=LINE.assign(y=LINE.y / 2))
    assert on_all_rows(log) == [(0, 1.0), (1, 0.5), (2, 0.1)]
    assert (len(log), model.history.folds, slope(model)) == (3, 1, pytest.approx(0.5))


def test_a_strategy_that_holds_nothing_out_ends_with_its_last_step():
    strategy, log = scripted(1.0, 0.5, holds_out=False)
    assert slope(fit(strategy)) == pytest.approx(0.5)
    assert len(log) == 2


@pytest.mark.parametrize("script", [(0.2, 0.9, 0.5, interrupt), (0.2, lambda t: 0.9 if len(t) < 50 else interrupt(t))])
def test_ctrl_c_gives_the_best_network_so_far(script):
    with pytest.raises(ng.Interrupted) as caught:
        fit(scripted(*script)[0])
    model = caught.value.model
    assert (model.history.stop_reason, slope(model)) == ("interrupted", pytest.approx(0.9))


def test_ctrl_c_before_any_step_has_no_model():
    with pytest.raises(KeyboardInterrupt) as caught:
        fit(scripted(interrupt)[0])
    assert not isinstance(caught.value, ng.Interrupted)


def test_the_search_ends_once_no_held_out_row_is_wrong():
    labels = {"tasks": frozenset({"classification"}), "at_zero_errors": False}
    strategy, _ = scripted(-200.0, 100.0, 50.0, 25.0, **labels)
    history = fit(strategy, LINE.assign(x=X + np.sign(X), y=X > 0), task="classification").history
    assert [step.error for step in history.search] == [1, 0]
    assert "no held-out row is wrong" in history.stop_message


def test_the_model_is_the_same_for_any_number_of_jobs():
    base, _ = scripted(0.5)

    class Random(base):
        def grow(self, network, task, rule, rng):
            network.set_outputs([unit := network.add_neuron("linear", network.inputs)])
            for _ in range(6):
                time.sleep(np.random.default_rng().uniform(0, 0.002))  # shuffles the order of the threads
                yield [lambda: network.set_weights(unit, [rng.uniform()], 0)] * 2

    assert fit(Random, jobs=1).as_spec() == fit(Random, jobs=3).as_spec()


@pytest.mark.parametrize(
    ("grow", "message"),
    [
        (lambda *_: None, "must `yield`"),
        (lambda *_: (item for item in ()), "ended before it yielded"),
        (lambda *_: (item for item in [None]), "no outputs"),
        (lambda *_: (item for item in [3]), "a list of functions"),
    ],
)
def test_a_strategy_that_breaks_the_contract_is_told_how(grow, message):
    with pytest.raises(ng.TrainingError, match=message):
        fit(scripted(grow=grow)[0])


def test_after_ctrl_c_nothing_is_trained_for_the_second_scores():
    steps = []

    class Impatient:
        @ng.hookimpl
        def neurogrow_observe(self, progress):
            steps.append(progress)
            if len(steps) == 2:
                raise KeyboardInterrupt

    rng = np.random.default_rng(0)
    rows = {"day": np.datetime64("2020-01-01") + np.arange(200), "x": rng.normal(size=200), "y": rng.normal(size=200)}
    with pytest.raises(ng.Interrupted):
        ng.fit(rows, plugins=[Impatient()])
    assert len(steps) == 2


@pytest.mark.parametrize(
    "helper", ["calibration._best_factor", "assembly._criterion_notes", "assessment.pool", "assessment._importance"]
)
def test_ctrl_c_after_training_leaves_the_model_with_its_threshold(helper, monkeypatch):
    def interrupt_once(*_):
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr(f"neurogrow.training.{helper}", interrupt_once)
    x = np.random.default_rng(0).normal(size=(2, 100))
    with pytest.raises(ng.Interrupted) as caught:
        ng.fit({"x": x[0], "y": x.sum(axis=0) > 0.5}, {"threshold": 0.2})
    assert caught.value.model.threshold == 0.2
