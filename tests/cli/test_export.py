"""The command, and the examples in its page of the manual."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import neurogrow as ng
from tests.exported import (
    assert_agrees,
    build,
    model_of,
    regression_on,
    run_c,
    run_onnx,
)
from tests.programs import program

ROOT = Path(__file__).parents[2]


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / "export.md").read_text(), re.S)


def test_it_prints_the_sizes_and_the_lines_that_change(cli):
    program("cc")
    neurons = "{y: {activation: step, threshold: 1000000000, weights: {t: 1}}}"
    Path("late.yaml").write_text(f"version: 1\nnetwork: {{inputs: [t], neurons: {neurons}, outputs: [y]}}")
    Path("rows.csv").write_text("t\n5\n999999999\n1000000001\n")
    done = cli("export", "late.yaml", "-o", "a.c", "--precision=float32", "--check=rows.csv", "--set=prefix=late")
    assert done.code == 0
    assert re.fullmatch(
        r"Weights: 8 bytes\nScratch memory: 8 bytes\nCheck with .*: 1 of 3 .* changed \(line 3\)\n", done.out
    )
    assert "Wrote a.c and a.h" in done.err
    assert "late_predict" in Path("a.h").read_text()


@pytest.mark.parametrize(
    ("precision", "scales", "words"),
    [("int8", [40], "2"), ("int16", [40], "0.2"), ("float32", [40, 300], "0.004 in 'y0', 0.03 in 'y1'")],
)
def test_a_check_of_values_states_its_tolerance(cli, precision, scales, words):
    program("cc")
    network = ng.Network(["x"])
    network.set_outputs([network.add_neuron("linear", ["x"], weights=[0.7]) for _ in scales])
    columns = [{"kind": "number", "name": "x", "limits": [-2, 2]}]
    targets = [{"name": f"y{place}", "scale": scale} for place, scale in enumerate(scales)]
    regression_on(network, columns, targets).save("m.json")
    Path("rows.csv").write_text("x\n0.3\n1.1\n")
    said = cli("export", "m.json", "-o", "m.c", "--precision", precision, "--check=rows.csv").out
    assert f"0 of 2 predictions changed by more than {words}; the largest difference is " in said


def test_without_a_name_it_writes_onnx_and_replaces_nothing(cli):
    assert [cli("export", "xor").code for _ in range(2)] == [0, 0]
    assert sorted(path.name for path in Path().iterdir()) == ["xor-2.onnx", "xor.onnx"]


@pytest.mark.parametrize("line", ["export net.h -o net.c", "export xor -o net.c --check net.h"])
def test_not_even_the_header_may_replace_an_input(cli, line):
    ng.load("xor").save("net.h")
    before = Path("net.h").read_bytes()
    done = cli(*line.split())
    assert done.code == 2
    assert "net.h: this command reads that file" in done.err
    assert Path("net.h").read_bytes() == before
    assert not Path("net.c").exists()


def test_the_manuals_examples_give_the_models_answer(cli, capsys, tables, here):
    program("cc")
    shutil.copy(tables / "clean.csv", "soil.csv")
    commands, compiling, _ = examples("sh")
    for line in commands.splitlines():
        assert cli(*line.split()[1:]).code == 0
    model, row = ng.load("soil.json"), {"length": 4.8, "mass": np.nan, "soil": "sand"}
    expected = f"{model.predict(row)[0]} {model.predict_proba(row).max():.3f}"

    Path("main.c").write_text(examples("c")[0])
    build(here, *compiling.split()[1:])
    assert subprocess.check_output(["./main"], text=True) == expected + "\n"
    for code in examples("python")[:-1]:
        exec(code, {})
    sizes, answer = capsys.readouterr().out.splitlines()
    assert re.fullmatch(r"\d+ \d+ \[\]", sizes)
    assert answer == expected


@pytest.mark.parametrize("run", [run_c, run_onnx])
def test_the_manuals_activation_exports(run, tmp_path):
    Path(plugin := tmp_path / "softsign.py").write_text(examples("python")[-1])
    network = ng.Network(["x"], ng.Registry([plugin]))
    network.set_outputs([network.add_neuron("softsign", ["x"], weights=[2])])
    assert_agrees(run, model_of(network), np.linspace(-3, 3, 7)[:, None], tmp_path, 1e-6, precision="float32")
    assert model_of(network).export(tmp_path / "net.sql", check=[[-3.0], [0.5]]).check.largest_change < 1e-12


def test_json_has_the_sizes_and_the_count_of_changes(cli):
    program("cc"), program("avr-gcc")
    Path("rows.csv").write_text("x1,x2\n0,1\n0.4,0.4\n")
    flags = ["--precision=int8", "--check=rows.csv", "--compiler=avr-gcc -mmcu=atmega328p", "--json"]
    facts = json.loads(cli("export", "xor", "-o", "xor.zip", *flags).out)
    assert (facts["files"], facts["rows"], facts["changed"], facts["changed_rows"]) == (["xor.zip"], 2, 1, [3])
    assert 0 < facts["weight_bytes"] < facts["flash_bytes"]
    assert 0 < facts["scratch_bytes"] < facts["ram_bytes"]
