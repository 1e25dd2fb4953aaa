import re
import subprocess

import numpy as np
import pytest

import neurogrow as ng
from neurogrow_plugins.exporters.c._compiler import split_command
from tests.exported import (
    HOSTILE,
    SANITISED,
    assert_agrees,
    build,
    has_tree,
    hostile_model,
    model_of,
    run_c,
)
from tests.programs import program
from tests.random_networks import REGISTRY, random_network


def symbols(folder, *flags):
    listed = subprocess.run([program("nm"), *flags, "net.o"], cwd=folder, capture_output=True, text=True, check=True)
    return [line.split() for line in listed.stdout.splitlines()]


def test_texts_come_back_as_they_were_from_a_file_of_plain_ascii(tmp_path):
    model, rows = hostile_model()
    assert run_c(model, rows, tmp_path)[0].ravel().tolist() == HOSTILE
    for name in ("net.c", "net.h"):
        assert re.fullmatch(rb"[ -~\n]*", (tmp_path / name).read_bytes())


def test_a_name_that_looks_like_a_call_links_no_function(tmp_path):
    network = ng.Network(["x"], REGISTRY)
    network.set_outputs([network.add_neuron("tanh", ["x"], weights=[1], name="look_up(x)")])
    model_of(network).export(tmp_path / "net.c")
    build(tmp_path, "-c", "net.c")  # an unused function is an error


def test_a_nul_neither_breaks_the_file_nor_lets_a_shorter_text_match(tmp_path):
    model, rows = hostile_model(["first", "a\0 */", "b"])
    rows.iloc[1, 1] = "a"
    assert run_c(model, rows, tmp_path)[0].ravel().tolist() == ["first", "first", "b"]


def test_two_models_link_together_and_work_from_cpp(tmp_path):
    ng.load("xor").export(tmp_path / "xor.c")
    adder = ng.load("xor")
    carry = adder.network.add_neuron("step", adder.network.inputs, weights=[1, 1], bias=-1.5)
    adder.network.set_outputs([*adder.network.outputs, carry])
    model_of(adder.network, "multilabel").export(tmp_path / "half-adder.c", precision="float32")
    (tmp_path / "main.cpp").write_text("""
        #include <stdio.h>
        #include "xor.h"
        #include "half-adder.h"
        #include "xor.h"
        int main() {
            const double wide[XOR_N_COLUMNS] = {0, 1};
            const float narrow[HALF_ADDER_N_COLUMNS] = {1, 1};
            int bits[HALF_ADDER_N_TARGETS];
            if (half_adder_predict(narrow, bits)) return 1;
            printf("%s %d %d", xor_labels[xor_predict(wide)], bits[0], bits[1]);
        }
    """)
    build(tmp_path, "-c", "xor.c", "half-adder.c")
    flags = ["-std=c++11", "-Wall", "-Wextra", "-Werror", "-pedantic"]
    build(tmp_path, "main.cpp", "xor.o", "half-adder.o", "-o", "main", compiler="c++", flags=flags)
    assert subprocess.check_output([tmp_path / "main"], text=True) == "1 0 1"


def test_any_file_name_gives_names_of_its_own(tmp_path):
    stems = ["2 fast", "int", "_x", "модель", "сеть", 'a"b\\', "??=", "v1.2", "new\nline"]
    for stem in stems:
        ng.load("xor").export(tmp_path / f"{stem}.c")
    ng.load("xor").export(tmp_path / "v1-2.c", prefix="other")
    (tmp_path / "main.c").write_text('#include "v1-2.h"\nint main(void) { return !other_labels[0]; }\n')
    build(tmp_path, *(path.name for path in tmp_path.glob("*.c")), "-o", "main", "-lm")


@pytest.mark.parametrize("prefix", ["2x", "a b", "x\n", ""])
def test_a_prefix_must_be_an_identifier(prefix, tmp_path):
    with pytest.raises(ng.SpecError, match="prefix"):
        ng.load("xor").export(tmp_path / "net.c", prefix=prefix)


@pytest.mark.parametrize("stem", ["math", "Time", "stdint"])
def test_a_header_never_hides_the_c_librarys(stem, tmp_path):
    with pytest.raises(ng.OutputError, match=f"{stem}.h would hide"):
        ng.load("xor").export(tmp_path / f"{stem}.c")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("flag", ["-ffast-math", "-Ofast", "-ffinite-math-only"])
def test_it_does_not_compile_where_a_missing_value_would_go_unseen(flag, tmp_path):
    ng.load("xor").export(tmp_path / "net.c")
    done = subprocess.run([program("cc"), flag, "-c", "net.c"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode
    assert "-fno-fast-math" in done.stderr
    build(tmp_path, flag, "-fno-fast-math", "-c", "net.c")


def test_a_windows_path_keeps_its_backslashes():
    assert split_command(r"C:\mingw\bin\gcc.exe -O2", windows=True) == [r"C:\mingw\bin\gcc.exe", "-O2"]
    assert split_command(r'"C:\Program Files\gcc.exe" -g', windows=True) == [r"C:\Program Files\gcc.exe", "-g"]


def everything():
    """Several random networks side by side, a tree among them."""
    network = ng.Network({"x0": 2, "x1": 1}, REGISTRY)
    parts = (random_network(np.random.default_rng(seed)) for seed in range(200))
    parts = [part for part in parts if dict(part.spans(part.inputs)) == dict(network.spans(network.inputs))][:4]
    network.add_squared_norm()
    outputs = []
    for number, part in enumerate(parts):

        def own(name, part=part, number=number):
            return name and (f"{number}:{name}" if name in part.neurons or name not in part else name)

        for name, n in part.neurons.items():
            fields = {"bias": n.bias, "centre": n.centre, "knots": n.knots, "gate": own(n.gate), "group": own(n.group)}
            network.add_neuron(n.activation, list(map(own, n.sources)), weights=n.weights, name=own(name), **fields)
        outputs += map(own, part.outputs)
    network.set_outputs(outputs)
    model = model_of(network, "clustering")
    assert has_tree(model)
    return model


def test_it_stays_within_its_arrays(tmp_path):
    assert_agrees(run_c, everything(), np.random.default_rng(0).normal(size=(50, 3)), tmp_path, flags=SANITISED)


def test_float32_needs_no_double_no_writable_data_and_only_libm(tmp_path):
    everything().export(tmp_path / "net.c", precision="float32")
    build(tmp_path, "-O2", "-Wdouble-promotion", "-fno-stack-protector", "-fno-pie", "-c", "net.c")
    assert {name for *_, name in symbols(tmp_path, "-u")} <= {"expf", "fabsf", "copysignf"}
    assert not [name for *_, kind, name in symbols(tmp_path) if kind in "bBdDC"]
    assert all(name.startswith("net_") for *_, kind, name in symbols(tmp_path, "-g") if kind != "U")


@pytest.mark.parametrize(("precision", "size"), [("float64", 8), ("float32", 4)])
def test_the_reported_bytes_are_those_that_the_compiler_lays_out(precision, size, tmp_path):
    rng = np.random.default_rng(0)
    network = ng.Network({"x": 5}, REGISTRY)
    hidden = network.add_layer("tanh", ["x"], rng.normal(size=(7, 5)), rng.normal(size=7))
    network.set_outputs(network.add_layer("linear", hidden, rng.normal(size=(2, 7)), rng.normal(size=2)))
    exported = model_of(network).export(tmp_path / "net.c", precision=precision)
    build(tmp_path, "-c", "net.c")
    constants = sum(int(line[1], 16) for line in symbols(tmp_path, "-S") if len(line) == 4 and line[2] == "r")
    assert exported.weight_bytes == constants == network.n_parameters * size
    assert exported.scratch_bytes == (5 + 7 + 2) * size


def test_rivals_with_sources_of_their_own_store_no_zeros(tmp_path):
    rng = np.random.default_rng(0)
    network = ng.Network({"x": 2}, REGISTRY)
    parts = [network.add_layer("sign", ["x"], rng.normal(size=(5, 2)), rng.normal(size=5)) for _ in range(12)]
    network.set_outputs([network.add_neuron("winner", part, weights=rng.normal(size=5), group="g") for part in parts])
    model = model_of(network, labels=list("abcdefghijkl"))
    assert_agrees(run_c, model, rng.normal(size=(100, 2)), tmp_path)
    assert model.export(tmp_path / "net.c").weight_bytes < 1.1 * 8 * network.n_parameters
