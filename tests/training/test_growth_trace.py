"""The growth trace against calculations that use only the table and the weights that it reports."""

import csv
import json
from collections import Counter, defaultdict

import numpy as np
import pytest

import neurogrow as ng
from tests.tables import parity

BITS = parity(5)[0]
LABELS = np.random.default_rng(3).random(32) < 0.5
BOOLEAN = {**{f"x{n}": column for n, column in enumerate(BITS.T)}, "y": LABELS.astype(int)}
SIGNS = {f"x{n}": 2.0 * column - 1 for n, column in enumerate(BITS.T)}
POINTS = np.random.default_rng(0).normal(size=(30, 2))
PLANE = {"a": POINTS[:, 0], "b": POINTS[:, 1], "y": (POINTS.prod(axis=1) > 0).astype(int)}


def numbers(rows):
    return (np.flatnonzero(rows) + 1).tolist()


def fires(event, signals):
    return np.column_stack([signals[name] for name in event.weights]) @ [*event.weights.values()] + event.bias >= 0


@pytest.mark.parametrize("patches", [True, False])
def test_tiling_shows_its_classes_and_its_theorem(patches):
    events = ng.trace({"strategy": {"name": "tiling", "patches": patches}, "rule": "pocket"}, table=BOOLEAN)
    signals, errors, faithful, unfaithful = dict(SIGNS), [], True, []
    for event in events:
        if event.event == "classes":
            classes = defaultdict(list)
            for row, prototype in enumerate(zip(*(signals[name] for name in event.layer), strict=True)):
                classes[prototype].append(row + 1)
            unfaithful = [rows for rows in classes.values() if len(set(LABELS[np.array(rows) - 1])) > 1]
            faithful = not unfaithful
            assert {tuple(each["prototype"]): each["rows"] for each in event.classes} == classes
            assert sorted(each["rows"] for each in event.classes if not each["faithful"]) == sorted(unfaithful)
            assert event.faithful == faithful
            continue
        signals[event.neuron] = np.where(on := fires(event, signals), 1, -1)
        if event.event == "ancillary":
            assert event.rows in unfaithful
        elif event.event == "master":
            assert faithful
            assert event.wrong_rows == numbers(on != LABELS)
            errors.append(event.errors)
    assert len(errors) > 1
    assert errors == sorted(set(errors), reverse=True)
    assert errors[-1] == 0
    if not patches:
        assert len(events.model.history.steps) == len(errors)


def test_upstart_s_daughters_learn_their_parents_mistakes():
    events, units = ng.trace({"strategy": "upstart", "rule": "pocket"}, table=BOOLEAN), {}
    for event in events:
        if event.event == "root":
            wanted, unwanted = numbers(LABELS), numbers(~LABELS)
        elif event.weight_to_parent < 0:
            parent = units[event.parent]
            wanted, unwanted = parent.wrongly_on, parent.rightly_on + parent.wrongly_off
        else:
            parent = units[event.parent]
            wanted, unwanted = parent.wrongly_off, parent.rightly_off + parent.wrongly_on
        assert (event.targets_on, event.targets_off) == (wanted, sorted(unwanted))
        on = set(numbers(fires(event, SIGNS)))
        assert (set(event.rightly_on), set(event.wrongly_off)) == (set(wanted) & on, set(wanted) - on)
        assert (set(event.wrongly_on), set(event.rightly_off)) == (set(unwanted) & on, set(unwanted) - on)
        units[event.neuron] = event
    assert len(units) > 2
    assert units.keys() == events.model.network.neurons.keys()


def test_sgnt_inserts_each_row_below_its_winner():
    metric = [1.0, 0.1]
    events = ng.trace({"strategy": {"name": "sgnt", "attribute_weights": metric, "purity": 1.0}}, table=PLANE)
    inputs = events.model.encoding.encode(PLANE, Counter())
    below, children = {0: [events[0].row - 1]}, defaultdict(list)
    insertions = [event for event in events if event.event == "insertion"]
    for event in insertions:
        row, path = event.row - 1, [0]
        while True:
            rivals = [path[-1], *children[path[-1]]]
            distances = np.sqrt([np.square(inputs[below[n]].mean(axis=0) - inputs[row]) @ metric for n in rivals])
            nearest = rivals[distances.argmin()]
            if len(rivals) > 1:
                expected = dict(zip(map("node {}".format, rivals), distances, strict=True))
                assert event.distances[len(path) - 1] == pytest.approx(expected)
            if nearest == path[-1]:
                break
            path.append(nearest)
        for rows in [[row]] if children[nearest] else [list(below[nearest]), [row]]:
            children[nearest].append(len(below))
            below[len(below)] = rows
        assert (event.winner, event.leaf) == (nearest, len(below) - 1)
        for node, update in zip(path[::-1], event.centres, strict=True):
            below[node].append(row)
            assert update == {"node": node, "centre": pytest.approx(inputs[below[node]].mean(axis=0))}
    assert len(insertions) == 29

    def pure_branches(node):
        if len(set(PLANE["y"][below[node]])) > 1:
            return [rows for child in children[node] for rows in pure_branches(child)]
        return [sorted(row + 1 for row in below[node])] if children[node] else []

    assert sorted(event.rows for event in events if event.event == "pruned") == sorted(pure_branches(0)) != []


def test_sgnt_s_balancing_moves_have_their_reason():
    strategy = {"name": "sgnt", "balance": "both", "purity": 1.0}
    events = ng.trace({"data": {"dataset": "checkerboard", "points": 200}, "strategy": strategy})
    moves, pairs = ([event for event in events if event.event == name] for name in ("moved up", "paired"))
    assert moves
    assert pairs
    for move in moves:
        assert np.hypot(*np.subtract(move.centre, move.grandparent)) < np.hypot(*np.subtract(move.centre, move.parent))
    for pair in pairs:
        centres, sizes = zip(*((each["centre"], len(each["rows"])) for each in pair.siblings), strict=True)
        assert pair.centre == pytest.approx(np.average(centres, axis=0, weights=sizes))


@pytest.mark.parametrize("weights", [[1.0], [0.0, 0.0]])
def test_attribute_weights_must_suit_the_inputs(weights):
    with pytest.raises(ng.TrainingError, match="each of the 2 encoded inputs"):
        ng.fit(PLANE, {"strategy": {"name": "sgnt", "attribute_weights": weights}})


@pytest.mark.parametrize("name", [name for name, each in ng.Registry().all(ng.Strategy).items() if each.grows])
def test_every_strategy_is_traced_and_grows_the_same(name):
    spec = {"strategy": name, "stop": {"max_neurons": 12, "patience": 1, "criterion": {"folds": 1}}}
    if "classification" not in ng.Registry().find("strategy", name).tasks:
        spec["data"] = {"task": "regression"}
    events = ng.trace(spec, table=PLANE)
    assert events.model.as_spec()["network"] == ng.fit(spec, table=PLANE).as_spec()["network"]
    assert sorted({event.step for event in events})[: len(events.model.history.steps)] == [
        step + 1 for step in range(len(events.model.history.steps))
    ]
    assert json.loads(json.dumps(events, allow_nan=False)) == events


def test_only_the_variant_that_was_kept_is_told():
    events = ng.trace({"strategy": "sgnt", "stop": {"criterion": "gcv"}}, table=PLANE)
    assert sorted(event.row for event in events if "row" in event) == list(range(1, 31))


def test_a_plugin_tells_of_its_own_steps_only_if_someone_listens():
    listened = []

    class Telling(ng.Strategy):
        name = "telling"

        def grow(self, network, task, rule, rng):
            listened.append(task.trace is not None)
            network.set_outputs([network.add_neuron("step", network.inputs)])
            if task.trace:
                task.trace("<b>", on=np.sort(task.row_numbers[task.on]))
            yield

    ng.fit(BOOLEAN, {"strategy": "telling"}, plugins=[Telling])
    events = ng.trace(BOOLEAN, {"strategy": "telling"}, plugins=[Telling])
    assert listened == [False, True]
    assert [(event.step, event.on) for event in events] == [(1, numbers(LABELS))]
    assert "<td>&lt;b&gt;</td>" in events._repr_html_()


def test_the_text_says_how_inputs_are_encoded_and_which_run_it_shows(cli):
    boolean, held_out = cli("trace", "tiling"), cli("trace", "iris", "--strategy", "sgnt")
    assert "in x1, x2, x3, x4, x5, 0 is −1 and 1 is +1" in boolean.err
    assert boolean.out.splitlines()[-1].startswith("Stopped: ")
    assert "in sepal length (cm), x is (x − 5.84) / 0.83" in held_out.err
    assert "the final run, on all rows" in held_out.out.splitlines()[-1]


@pytest.mark.parametrize(
    ("spec", "place"), [("tiling", "in step"), ("delta-xor", "in epoch"), ("sgnt", "in the table")]
)
def test_a_trace_that_would_be_too_long_is_refused(spec, place, monkeypatch):
    monkeypatch.setattr("neurogrow.training.tracing.MAX_NUMBERS", 200)
    with pytest.raises(ng.TrainingError, match=f"passed 200 numbers {place}"):
        ng.trace(spec)


def test_the_command_gives_text_json_and_csv(cli):
    events = json.loads(cli("trace", "upstart", "--json").out)
    lines = list(csv.DictReader(cli("trace", "upstart", "--csv").out.splitlines()))
    assert [json.loads(line["wrongly_on"]) for line in lines] == [event["wrongly_on"] for event in events]
    assert cli("trace", "upstart").out.count("rightly off") == len(events)
