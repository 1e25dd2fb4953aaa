"""Running exports as their users do: raw numbers and texts in, through onnxruntime or a C compiler."""

import re
import struct
import subprocess
from functools import cache

import numpy as np
import onnx
import pandas as pd

import neurogrow as ng
from tests.conftest import INPUTS
from tests.programs import package, program
from tests.random_networks import random_network

STRICT = ["-std=c99", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-pedantic"]
SANITISED = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]

MAIN = r"""
#include <stdio.h>
#include "net.h"

static void text(const char *label) { do putchar(*label); while (*label++); }
static void numbers(const net_real *values, int n) {
    for (int j = 0; j < n; j++) { printf("%.17g", (double)values[j]); putchar(0); }
}

int main(void) {
    static char cell[8192];
    for (;;) {
        net_real row[NET_N_COLUMNS], out[1000];
        for (int column = 0; column < NET_N_COLUMNS; column++) {
            int kind = getchar(), length = 0;
            double value = 0;
            if (kind == EOF || (kind == 'n' && !fread(&value, sizeof value, 1, stdin))) return 0;
            row[column] = (net_real)value;
            if (kind == 't') while ((cell[length] = (char)getchar())) length++;
#ifdef CATEGORIES
            if (kind == 't') row[column] = net_category(column, cell);
#endif
        }
#if defined(classification)
        if (net_predict(row) < 0 || net_probabilities(row, out) != net_predict(row)) return 3;
        text(net_labels[net_predict(row)]);
        numbers(out, NET_N_LABELS);
#elif defined(clustering)
        if (net_probabilities(row, out) < 0) return 3;
        snprintf(cell, sizeof cell, "%d", net_predict(row));
        text(cell);
        numbers(out, NET_N_CLUSTERS);
#elif defined(multilabel)
        int labels[NET_N_TARGETS];
        if (net_predict(row, labels) || net_probabilities(row, out)) return 3;
        for (int j = 0; j < NET_N_TARGETS; j++) text(net_labels[j][labels[j]]);
        numbers(out, NET_N_TARGETS);
#else
        if (net_predict(row, out)) return 3;
        numbers(out, NET_N_TARGETS);
        (void)text;
#endif
    }
}
"""

INTEGER_MAIN = r"""
#include <stdio.h>
#include "net.h"

int main(void) {
    net_reading row[NET_N_COLUMNS];
    while (fread(row, sizeof row, 1, stdin)) {
#if defined(classification) || defined(clustering)
        printf("%d ", net_predict(row));
#else
#ifdef regression
        net_value out[NET_N_TARGETS];
#else
        int out[NET_N_TARGETS];
#endif
        if (net_predict(row, out)) return 3;
        for (int j = 0; j < NET_N_TARGETS; j++) printf("%lld ", (long long)out[j]);
#endif
    }
    return 0;
}
"""


class RowRefused(Exception):
    pass


def build(folder, *arguments, compiler="cc", flags=STRICT):
    done = subprocess.run([program(compiler), *flags, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def raw_columns(model, rows):
    """Each of the model's columns as numbers or texts, made without the model's own readers."""
    frame = pd.DataFrame(rows)
    for place, column in enumerate(model.encoding.columns):
        cells = frame[column.name] if isinstance(rows, pd.DataFrame) else frame[place]
        if column.kind == "category":
            yield np.array(["" if pd.isna(cell) else str(cell) for cell in cells], dtype=object)
        elif column.kind == "date":
            yield ((pd.to_datetime(cells) - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)).to_numpy()
        else:
            yield cells.to_numpy(dtype=float) if column.kind == "number" else np.full(len(cells), np.nan)


def run_c(model, rows, folder, precision="float64", flags=()):
    """Labels as text (None for regression), and probabilities or values."""
    model.export(folder / "net.c", precision=precision)
    columns, task = list(raw_columns(model, rows)), model.encoding.task
    switches = [f"-D{task}", *["-DCATEGORIES"] * any(cells.dtype == object for cells in columns)]
    (folder / "main.c").write_text(MAIN)
    build(folder, *switches, *flags, "main.c", "net.c", "-o", "net", "-lm")
    cells = (cell for row in zip(*columns, strict=True) for cell in row)
    given = b"".join(b"t%b\0" % c.encode() if isinstance(c, str) else b"n" + struct.pack("d", c) for c in cells)
    done = subprocess.run([folder / "net"], input=given, capture_output=True)
    if done.returncode == 3:
        raise RowRefused
    assert (done.returncode, done.stderr) == (0, b"")
    answers = np.array(done.stdout.decode().split("\0")[:-1], dtype=object).reshape(len(rows), -1)
    n_labels = {"regression": 0, "clustering": 1}.get(task, len(model.encoding.targets))
    return answers[:, :n_labels] if n_labels else None, answers[:, n_labels:].astype(float)


def readings_of(model, rows, folder, precision, **options):
    """Export integer C, and turn the rows into readings as its header says."""
    model.export(folder / "net.c", precision=precision, **options)
    header = (folder / "net.h").read_text()
    units = dict(re.findall(r"#define NET_UNIT_(\w+) (.*)", header))
    names = re.findall(r"^    NET_COLUMN_(\w+),", header, re.MULTILINE)
    ends = np.iinfo(re.search(r"typedef (\w+)_t net_reading", header)[1])
    readings = model.encoding.raw_rows(model.table_of(rows))
    readings[:, : len(names)] /= [float(units.get(name, 1)) for name in names]
    return np.nan_to_num(readings.round().clip(-ends.max, ends.max), nan=ends.min).astype(ends.dtype)


def run_integer(model, readings, folder, flags=()):
    """The answers of the export in the folder, (rows, targets)."""
    (folder / "main.c").write_text(INTEGER_MAIN)
    build(folder, f"-D{model.encoding.task}", *flags, "main.c", "net.c", "-o", "net")
    done = subprocess.run([folder / "net"], input=readings.tobytes(), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return np.array(done.stdout.split(), dtype=np.int64).reshape(len(readings), -1)


def open_onnx(path):
    onnxruntime = package("onnxruntime")
    onnx.checker.check_model(str(path), full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path, options)


def run_onnx(model, rows, folder, precision="float64"):
    """As `run_c`."""
    model.export(folder / "net.onnx", precision=precision)
    session = open_onnx(folder / "net.onnx")
    columns = [cells if cells.dtype == object else cells.astype(precision) for cells in raw_columns(model, rows)]
    if any(cells.dtype == object for cells in columns):
        named = dict(zip((column.name for column in model.encoding.columns), columns, strict=True))
        feed = {given.name: named[given.name][:, None] for given in session.get_inputs()}
    else:
        feed = {"X": np.column_stack(columns)}
    try:
        answers = session.run(None, feed)
    except package("onnxruntime").capi.onnxruntime_pybind11_state.InvalidArgument as error:
        raise RowRefused from error
    assert answers[0].shape == model.predict(rows).shape
    assert answers[-1].dtype == precision
    return as_text(answers[0]) if len(answers) > 1 else None, answers[-1].reshape(len(rows), -1)


def as_text(labels):
    return np.array([str(label) for label in labels.flat], dtype=object).reshape(len(labels), -1)


def assert_agrees(run, model, rows, folder, tolerance=1e-9, **options):
    labels, numbers = run(model, rows, folder, **options)
    if model.encoding.task == "regression":
        expected = model.predict(rows).reshape(len(rows), -1)
    else:
        expected = model.predict_proba(rows)
        np.testing.assert_array_equal(labels, as_text(model.predict(rows)))
    np.testing.assert_allclose(numbers, expected, rtol=tolerance, atol=tolerance)


def model_of(network, task="regression", labels=None):
    """The network on unscaled numbers. Given `labels`, it classifies."""
    columns = [{"kind": "number", "name": f"x{n}"} for n in range(1, network.width(*network.inputs) + 1)]
    if labels:
        task, targets = "classification", [{"name": "y", "labels": labels}]
    else:
        answers = {"labels": ["no", "yes"]} if task == "multilabel" else {}
        targets = [] if task == "clustering" else [{"name": name, **answers} for name in network.outputs]
    return ng.Model(network, ng.toolkit.Encoding.model_validate({"task": task, "columns": columns, "targets": targets}))


def regression_on(network, columns, targets=({"name": "y"},)):
    """The network on columns that are coded as given."""
    return ng.Model(network, ng.toolkit.Encoding(task="regression", columns=list(columns), targets=list(targets)))


def has_tree(model):
    return any(isinstance(stage, ng.toolkit.Tree) for stage in model.plan.stages)


def random_model_with_a_tree(task="regression"):
    return next(filter(has_tree, (model_of(random_network(np.random.default_rng(n)), task) for n in range(100))))


def messy_table(rng, size):
    """Every kind of column, with gaps, and a target for every task."""
    frame = pd.DataFrame(
        {
            "size": rng.normal(50, 10, size),
            "soil": rng.choice(["clay", "lœss", "Sand"], size),
            "constant": 7.0,
            "income": np.exp(rng.normal(size=size) * 3),
            "wet": rng.choice(["no", "yes"], size),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, size), unit="D"),
            "flag": rng.integers(0, 2, size).astype(float),
        }
    )
    signal = (frame["size"] - 50) / 10 + (frame["soil"] == "clay") - (frame["wet"] == "yes")
    other = (frame["income"] > 1) ^ (frame["flag"] > 0)
    frame = frame.mask(rng.random(frame.shape) < 0.06).assign(constant=7.0)
    return frame.assign(
        kind=np.where(other, "c", np.where(signal > 0, "a", "b")),
        high=np.where(signal > 0, "high", "low"),
        odd=np.where(other, "odd", "even"),
        price=1000 + 200 * np.sin(signal) + 50 * other,
        depth=signal**2 / 100,
    )


@cache
def curved_model():
    """Sparse layers on curves, over every kind of input; and rows for it."""
    rng, size = np.random.default_rng(0), 400
    frame = messy_table(rng, size).drop(columns=["kind", "high", "odd", "depth"])
    frame["day"] += pd.to_timedelta(rng.integers(0, 24, size), unit="h")
    frame["gauge"] = np.where(rng.random(size) < 0.2, -999, rng.normal(size=size))
    frame["side"] = rng.choice(["left", "right"], size)
    encoding = ng.toolkit.Encoding.model_validate_json((INPUTS / "trained" / "every-input.encoding.json").read_text())
    ops = {step.op for features in encoding.inputs for feature in features for step in feature.transforms}
    assert len(ops) == 9

    network = ng.Network([f"x{n}" for n in range(len(encoding.features))])
    inputs, sources = network.inputs, [*network.inputs, network.add_squared_norm()]
    for name in inputs[:: len(inputs) // 6]:
        knots = np.sort(rng.normal(size=rng.integers(2, 20)))
        sources.append(network.add_neuron("linear", [name], knots=knots, weights=np.sin(2 * knots)))
    for activations in (["silu"] * 6, ["silu", "relu", "tanh"]):
        layer = []
        for activation in activations:
            own = [name for name in sources if rng.random() < 0.6]
            weights = rng.normal(size=len(own)) * [0.02 if name in network.derived_inputs else 0.4 for name in own]
            layer.append(network.add_neuron(activation, own, weights=weights, bias=rng.normal()))
        sources = layer
    sources = [*sources, *inputs]
    network.set_outputs([network.add_neuron("linear", sources, weights=rng.normal(size=len(sources)) * 0.4)])
    return ng.Model(network, encoding), frame.drop(columns="price")


def look_up_model(towns=3000, read=("town", "subject")):
    """Look-ups of a category with gaps and of a text's words, as the default makes them; and rows for it."""
    rng, words = np.random.default_rng(0), ["late", "parcel", "bill", "grösse", "refund", "ёж", "7"]
    names = [f"town {n}" for n in range(towns)]
    number = {"fill": 0.0, "range": [-3.0, 3.0], "limits": [-33.0, 33.0]}
    columns = [
        {"kind": "category", "name": "town", "categories": names, "indexed": True, "flags_gaps": True, "partial": True},
        {"kind": "category", "name": "note", "words": ["urgent", "old"], "max_words": 2, "partial": True},
        {"kind": "number", "name": "x", **number},
        {"kind": "category", "name": "subject", "words": words, "max_words": 3, "partial": True},
    ]
    network = ng.Network({"town": 1, "note": 2, "x": 1, "subject": 3})
    sizes = {"town": towns + 1, "note": 2, "subject": len(words) - 1}  # the last word is past the table's end
    entries = {name: rng.normal(size=size) for name, size in sizes.items()}
    tables = [network.add_neuron("linear", [name], weights=entries[name], look_up=True, bias=0.25) for name in read]
    network.set_outputs([network.add_neuron("linear", [*tables, "x"], weights=np.ones(len(read) + 1))])
    rows = {
        "town": [None, "elsewhere", names[0], names[-1], *rng.choice(names, 96)],
        "note": rng.choice(["urgent", "old, urgent", ""], 100),
        "x": rng.uniform(-3, 3, 100),
        "subject": [", ".join(rng.choice([*words, "Late", "other"], n % 7)) for n in range(100)],
    }
    return regression_on(network, columns), pd.DataFrame(rows)


HOSTILE = [
    "*/ #error out /*",
    'a"b\\',
    "??/",
    "???=??/\nx",
    "*\\\n/",
    "%s\t\r\x01\x7f1",
    "лёсс 🌱\u202e",
    "]]></data><!--&amp;",
    "{0} {{",
    "x" * 5000,
]


def hostile_model(texts=HOSTILE):
    """The texts serve as the names of columns, categories, neurons and labels."""
    columns = [{"kind": "category", "name": text, "categories": texts} for text in texts]
    network = ng.Network({"x": len(texts) ** 2})
    for n, text in enumerate(texts):
        network.add_neuron("linear", ["x"], weights=np.eye(len(texts) ** 2)[n * len(texts) + n], name=text, role=text)
    network.set_outputs(texts)
    encoding = {"task": "classification", "columns": columns, "targets": [{"name": texts[0], "labels": texts}]}
    rows = pd.DataFrame(np.where(np.eye(len(texts)), np.array(texts, dtype=object), None), columns=texts)
    return ng.Model(network, ng.toolkit.Encoding.model_validate(encoding)), rows
