"""The same weights on both sides. In float32 both take scaled rows, and give probabilities.

The 64-32-10 tanh network is an `MLPClassifier`'s, copied weight for weight, so the labels are the same. Both take
raw rows, the peer behind a `StandardScaler`. In float32, the executor's `run` and onnxruntime, on a graph of two `Gemm`
nodes, `Tanh` and `Softmax`, both take scaled rows and give probabilities. The cascade has 16 inputs and 64 tanh units;
ours runs 20,000 rows at once, and neat-python, which has no other way, one at a time. The trees are grown on 2,000
and on 200,000 rows, with their leaves kept, and each predicts the same 20,000.
"""

import math
import warnings

import numpy as np
import onnxruntime
from neat.nn import FeedForwardNetwork
from onnx import TensorProto, helper, numpy_helper
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import neurogrow as ng
from benchmarks.performance.export import as_model
from benchmarks.results import Bound, Ratio, best_time


def ratios(folder):
    rng = np.random.default_rng(0)
    X = rng.normal(3, 2, (200_000, 64))
    peer = make_pipeline(StandardScaler(), MLPClassifier((32,), "tanh", max_iter=5, random_state=0))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        peer.fit(X[:5000], X[:5000, :10].argmax(axis=1))
    model = as_model(peer[1], peer[0], X.mean(axis=0))
    assert (model.predict(X) == peer.predict(X)).all()
    yield Ratio("64-32-10, 200,000 rows", "`MLPClassifier`", *race(model.predict, peer.predict, X), 2)

    scaled, session = peer[0].transform(X).astype(np.float32), as_session(peer[1])
    both = (lambda rows: ng.toolkit.run(model.plan, rows)), (lambda rows: session.run(None, {"x": rows})[0])
    np.testing.assert_allclose(*(each(scaled) for each in both), atol=1e-5)
    yield Ratio("the same in float32", "onnxruntime", *race(*both, scaled), 1)
    yield Ratio("one row through `Model.predict`", "`MLPClassifier`", *race(model.predict, peer.predict, X[:1], 500), 5)
    yield cascade(rng)
    yield tree_depth(rng)


def race(ours, theirs, rows, repeats=7):
    return [best_time(lambda each=each: each(rows), repeats) for each in (ours, theirs)]


def as_session(mlp):
    arrays = dict(zip(["w0", "w1", "b0", "b1"], [*mlp.coefs_, *mlp.intercepts_], strict=True))
    steps = [
        ("Gemm", ["x", "w0", "b0"], "f"),
        ("Tanh", ["f"], "h"),
        ("Gemm", ["h", "w1", "b1"], "g"),
        ("Softmax", ["g"], "p"),
    ]
    graph = helper.make_graph(
        [helper.make_node(operator, inputs, [output]) for operator, inputs, output in steps],
        "mlp",
        *(
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, width])]
            for name, width in [("x", 64), ("p", 10)]
        ),
        [numpy_helper.from_array(array.astype(np.float32), name) for name, array in arrays.items()],
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    proto = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return onnxruntime.InferenceSession(proto.SerializeToString(), options)


def cascade(rng):
    network, names, evaluations = ng.Network({"x": 16}), ["x"], []
    for unit in range(64):
        weights, bias = rng.normal(size=16 + unit) / np.sqrt(16 + unit), rng.normal()
        names.append(network.add_neuron("tanh", names, weights=weights, bias=bias))
        evaluations.append((16 + unit, math.tanh, sum, bias, 1.0, list(enumerate(weights.tolist()))))
    network.set_outputs(names[-1:])
    peer, plan, X = (
        FeedForwardNetwork(list(range(16)), [79], evaluations),
        ng.toolkit.compile_plan(network),
        rng.normal(size=(20_000, 16)),
    )
    few = X[:500].tolist()
    np.testing.assert_allclose(ng.toolkit.run(plan, X[:500]), [peer.activate(row) for row in few])
    ours, theirs = best_time(lambda: ng.toolkit.run(plan, X)), best_time(lambda: [peer.activate(row) for row in few])
    return Ratio("a cascade of 64 units, per row", "neat-python", ours / len(X), theirs / len(few), 100)


def tree_depth(rng):
    X, fresh, figures = rng.normal(size=(200_000, 4)), rng.normal(size=(20_000, 4)), []
    for rows in 2000, 200_000:
        tree = ng.GrowingClassifier({"name": "sgnt", "purity": 1.0, "keep_leaves": True})
        model = tree.fit(X[:rows], rng.integers(2, size=rows)).model_
        figures.append(
            [best_time(lambda model=model: model.predict(fresh)), model.network.n_neurons, model.plan.stages[0].depth]
        )
    (seconds, nodes, depth), (more_seconds, more_nodes, more_depth) = figures
    remark = f"{nodes:,} nodes at depth {depth}, then {more_nodes:,} at depth {more_depth}"
    return Bound(
        "a larger tree's time over a smaller one's", more_seconds / seconds, 2 * more_depth / depth, "×", remark
    )
