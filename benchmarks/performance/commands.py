"""Fresh processes, on iris unless a row says otherwise.

Whole commands in fresh processes. The small model is the default's on iris. The first fit starts with an empty cache
of kernels, as after installing, and is timed once. The large networks have random weights, except the tree, which is
grown on random labels; each is read from its saved file and drawn as SVG. The refused files are each just past a
[limit](model-format.md#limits), or are the tree's file cut short or with a weight made text.
"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import load_iris

import neurogrow as ng
from benchmarks.processes import ONE_THREAD, command_cost
from benchmarks.results import Bound, Ratio, best_time, children_time, timed
from neurogrow import limits
from neurogrow.model.loading import plain_encoding


def ratios(folder):
    with tempfile.TemporaryDirectory() as scratch:
        yield from starting(Path(scratch))
        yield from drawing(Path(scratch))
        yield from refusing(Path(scratch))


def starting(folder):
    def python(*arguments, **variables):
        command = [sys.executable, *arguments]
        return partial(subprocess.run, command, cwd=folder, env=ONE_THREAD | variables, check=True, capture_output=True)

    load_iris(as_frame=True).frame.to_csv(folder / "iris.csv", index=False)
    peer = "`import sklearn.neural_network`"
    theirs = best_time(python("-c", peer.strip("`")), clock=children_time)
    fit = python("-m", "neurogrow", "fit", "iris.csv", "-o", "iris.json", NUMBA_CACHE_DIR=str(folder / "kernels"))
    yield Ratio("`neurogrow fit`, the first after installing", peer, timed(fit, children_time), theirs, 1 / 5)
    yield Ratio("`neurogrow fit`, later", peer, timed(fit, children_time), theirs)
    for command in "--help", "validate iris.json", "render iris.json -o iris.svg", "predict iris.json iris.csv":
        ours = best_time(python("-m", "neurogrow", *command.split()), clock=children_time)
        yield Ratio(f"`neurogrow {command.split()[0]}`", peer, ours, theirs, 1)


def drawing(folder):
    rng = np.random.default_rng(0)
    layers, cascade = ng.Network({"x": 784}), ng.Network({"x": 10})
    hidden = layers.add_layer("relu", ["x"], rng.normal(size=(128, 784)), np.zeros(128))
    layers.set_outputs(layers.add_layer("softmax", hidden, rng.normal(size=(10, 128)), np.zeros(10), group="digits"))
    for unit in range(100):
        cascade.set_outputs([cascade.add_neuron("tanh", ["x", *cascade.neurons], weights=rng.normal(size=10 + unit))])
    tree = ng.GrowingClassifier({"name": "sgnt", "purity": 1.0, "keep_leaves": True}, max_neurons=30_000)
    tree.fit(rng.normal(size=(30_000, 8)), rng.integers(3, size=30_000))
    models = {
        "a 784-128-10 network": ng.Model(layers, plain_encoding(layers)),
        "a cascade of 100 units": ng.Model(cascade, plain_encoding(cascade)),
        f"a tree of {tree.network_.n_neurons:,} nodes": tree.model_,
    }
    for title, model in models.items():
        model.save(path := folder / "large.json")
        yield Bound(f"drawing {title}", command_cost("render", path, "-o", folder / "large.svg")[0], 5, "s")


def refusing(folder):
    model = (folder / "large.json").read_text()
    middle = model.index('"centre"', len(model) // 2)
    aliases = "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}' if n else '1'] * 9)}]\n" for n in range(12))
    neurons = {f"n{n}": {"activation": "step"} for n in range(limits.NEURONS + 1)}
    files = {
        "large.yaml": "version: 1\n" + "# padding\n" * (limits.YAML_BYTES // 10),
        "huge.json": " " * limits.JSON_BYTES + "{}",
        "nested.yaml": "a: " + "[" * 50_000 + "]" * 50_000,
        "nested.json": "[" * 1_000_000 + "]" * 1_000_000,
        "aliases.yaml": aliases,
        "neurons.json": json.dumps({"version": 1, "network": {"inputs": ["x"], "neurons": neurons, "outputs": ["n0"]}}),
        "weights.yaml": "version: 1\nnetwork:\n  layers:\n" + "  - {size: 3000, activation: relu}\n" * 2,
        "truncated.json": model[:middle],
        "damaged.json": model[:middle] + '"bias": "oops", ' + model[middle:],
    }
    costs = {}
    for name, text in files.items():
        (folder / name).write_text(text)
        costs[name] = command_cost("validate", folder / name, code=2)
    for place, (title, most, unit) in enumerate([("slowest", 2, "s"), ("largest", 500, "MB")]):
        worst = max(costs, key=lambda name: costs[name][place])
        yield Bound(f"the {title} of {len(costs)} refusals", costs[worst][place], most, unit, worst)
