"""`validate` resolves a spec, and refuses what `fit` would refuse before training, in the same words."""

import pytest

import neurogrow as ng
from neurogrow.spec.sources import read_document
from tests.conftest import TABLES

XOR, SINE = "data: {dataset: boolean}\n", "data: {dataset: sine, points: 20}\n"
UNIT = "network: {inputs: [x1, x2], outputs: [y], neurons: {y: {%s, weights: {x1: 1, x2: 1}}}}\n"
CROSS_ENTROPY = SINE + "rule: {name: backprop, loss: cross-entropy}\nstrategy: "


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (XOR + "network: {layers: [{size: 2, activation: step}]}\nrule: delta", "no target for the hidden neuron"),
        (SINE + "strategy: fixed\nrule: delta", "cannot do regression"),
        (XOR + UNIT % "activation: step" + "strategy: cascade", "has no gradient"),
        (XOR + UNIT % "activation: tanh, frozen: true" + "strategy: cascade", "not frozen"),
        (XOR + UNIT % "activation: step" + "strategy: widen", "smooth weighted sums"),
        (XOR + UNIT % "activation: tanh" + "stop: {max_parameters: 2}", "does not fit in max_parameters = 2"),
        (XOR + "strategy: {name: cascade, activations: step}", "needs a derivative"),
        (XOR + "strategy: {name: sgnt, clusters: 2}", "is for the task clustering"),
        *[(CROSS_ENTROPY + name, "cross-entropy needs labels") for name in ("fixed", "cascade", "dnc", "widen")],
        ("data: {dataset: boolean, target: z}", "'z'"),
        (f"data: {{file: '{TABLES / 'typo.csv'}'}}", "line 14"),
    ],
    ids=lambda value: value[-25:],
)
def test_validate_refuses_as_fit_does(cli, here, text, cause):
    (here / "s.yaml").write_text(f"version: 1\n{text}\n")
    checked, fitted = cli("validate", "s.yaml"), cli("fit", "s.yaml")
    assert (checked.code, fitted.code) == (2, 2)
    assert cause in checked.err and checked.err == fitted.err


@pytest.mark.parametrize("text", ["strategy: tower", "data: {target: y}", "data: {file: '-'}"])
def test_a_spec_whose_table_comes_later_is_valid(cli, here, text):
    (here / "s.yaml").write_text(f"version: 1\n{text}\n")
    assert cli("validate", "s.yaml").code == 0


def test_a_data_set_given_as_a_file_gets_the_right_key(cli, here):
    (here / "s.yaml").write_text("version: 1\ndata: {file: wine}\n")
    assert "write `dataset: wine`" in cli("validate", "s.yaml").err


def test_validate_sums_up_a_network_or_names_the_fault(cli, here):
    assert cli("validate", "xor").out == "xor is valid: 2 inputs, 3 neurons\n"
    (here / "s.yaml").write_text("version: 1\ndata: {file: gone.csv}\n")
    done = cli("validate", "s.yaml")
    assert (done.code, done.err) == (2, "error: s.yaml:2: data.file: no such file: gone.csv\n")


@pytest.mark.parametrize("name", ["half-adder", "rbf", "approximation", "iris"])
def test_the_resolved_spec_has_every_default_and_gives_the_same_network(cli, here, name):
    (here / "s.yaml").write_text(cli("validate", name, "--resolved").out, encoding="utf-8")
    resolved = read_document("s.yaml").data
    assert resolved["rule"].keys() == {"name", *ng.Registry().find("rule", resolved["rule"]["name"]).model_fields}
    assert ng.fit("s.yaml").as_spec()["network"] == ng.fit(name).as_spec()["network"]
