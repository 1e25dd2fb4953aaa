import json
import re

import numpy as np
import pytest

import neurogrow as ng
from neurogrow import limits
from neurogrow.spec.sources import examples
from tests.conftest import INPUTS
from tests.spec.refusals import AND, refusal


def computes_and(path):
    return ng.load(path).predict([[0, 0], [1, 0], [0, 1], [1, 1]]).tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("name", ["words-as-names", "exponent", "bias-only"])
def test_valid_specs_compute_and(name):
    assert computes_and(INPUTS / "specs" / f"{name}.yaml")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("twice", r":6: network.neurons.h1: 'h1' is defined twice; first on line 5$"),
        ("cycle", r"cycle: (a -> b -> a|b -> a -> b)$"),
        (
            "unknown-source",
            r":6: network.neurons.y.weights.hiden: no input or neuron 'hiden'; did you mean 'hidden'\?$",
        ),
        (
            "not-finite",
            r":5: .*weights.x1: expected a finite number, not nan\n.*:5: .*x2: expected a number, not true$",
        ),
        ("future", r"version 99, but the newest that is understood is 3"),
        ("misspelt-option", r":6: rule.epocs: unknown key 'epocs'; did you mean 'epochs'\?$"),
        ("impossible-pair", r":4: rule: .*step units, which have no gradient; the rules that fit are .*pocket"),
        ("huge-layer", r":4: network.layers\[0\].size: 1000000000 is above the limit of 200,000"),
    ],
)
def test_invalid_specs_are_refused_with_place_and_cause(name, message):
    assert re.search(message, refusal(INPUTS / "specs" / f"{name}.yaml"))


def test_all_faults_come_in_one_run(tmp_path):
    text = """version: 1
data: {dataset: parity, bitz: 3}
network:
  inputs: [a]
  neurons:
    h: {activation: tanj, wieghts: {a: 1}}
    y: {activation: step, weights: {hh: one}}
  outputs: [z]
rule: {name: pocket, epochs: 0}
stop: {max_neuron: 3}
sead: 1
"""
    lines = refusal(tmp_path / "s.yaml", text).splitlines()
    assert [int(line.split(":")[1]) for line in lines] == [2, 6, 6, 7, 7, 8, 9, 10, 11]
    assert re.findall(r"did you mean '(\w+)'", "\n".join(lines)) == [
        "bits",
        "weights",
        "tanh",
        "h",
        "max_neurons",
        "seed",
    ]


def test_json_faults_have_lines_too(tmp_path):
    spec = {"version": 1, "data": {"dataset": "iris"}, "rule": {"name": "pocket", "epocs": 5}, "refine": ["prun"]}
    lines = refusal(tmp_path / "s.json", json.dumps(spec, indent="\t")).splitlines()
    assert ":8: rule.epocs" in lines[0]
    assert ":11: refine[0]" in lines[1]
    assert ":3: seed: 'seed' is defined twice" in refusal(tmp_path / "s.json", '{"version": 1,\n"seed": 1,\n"seed": 2}')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("- a\n- b\n", "a spec is a mapping"),
        ("data: {dataset: iris}\n", "version: this key is required"),
        ("version: true\n", "version: expected a whole number, not true"),
        ("version: 1\nstop:\n\texact: true\n", ":3: not valid YAML: indent with spaces"),
        ("version: 1\ndata: {dataset: iris\nseed: 1\n", "from line 2"),
        ("version: 1\nstop: {exact: yes}\n", "expected true or false, not 'yes'"),
        ("version: 1\nseed: !!python/object/apply:os.getcwd []\n", ":2: the tag .* is not allowed"),
        ("version: 1\ndata: {dataset: iris, file: a.csv}\n", "only one of"),
        ("version: 1\ndata: {fil: a.csv}\n", "did you mean 'file'"),
        ("version: 1\ndata: {rows: [[1, 2], [1]]}\n", r"rows\[1\]: this row has 1 cells, not 2"),
        ("version: 1\ndata: {dataset: sine}\nstrategy: tower\n", "tower cannot do regression; these can: .*widen"),
        ("version: 1\ndata: {dataset: sine}\nstop: {exact: true}\n", "`exact` is for classification"),
        ("version: 1\nstrategy: sgnt\nrule: pocket\n", "takes no rule"),
        (AND + "strategy: tiling\n", "cannot start from a given network; these can: .*fixed"),
        (AND.replace("threshold: 1.5", "threshold: 1.5, bias: 1"), "`bias` or `threshold`, not both"),
        (AND.replace("[a, b]", "[a, b, y]"), "'y' is defined twice"),
        (AND.replace("a: 1,", "a: [1, 2],"), "'a' gives 1 values, but has 2"),
        (AND.replace("step", "{name: logistic, slop: 2}"), "did you mean 'slope'"),
    ],
)
def test_typing_mistakes_are_explained(tmp_path, text, message):
    assert re.search(message, refusal(tmp_path / "s.yaml", text))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("[a, b]", "[вход, 入力]").replace("{a: 1, b: 1}", "{вход: 1, 入力: 1}").encode(),
        lambda text: text.replace(
            "    y: {activation: step, ", "    u: &unit {activation: step, threshold: 9}\n    y: {<<: *unit, "
        ).encode(),
    ],
    ids=["bom", "utf-16", "crlf", "non-latin", "merge-key"],
)
def test_specs_as_people_save_them_load_like_clean_ones(tmp_path, save):
    (tmp_path / "s.yaml").write_bytes(save(AND))
    assert computes_and(tmp_path / "s.yaml")


def test_json_with_a_byte_order_mark_loads(tmp_path):
    (tmp_path / "s.json").write_bytes(json.dumps(ng.load("and").as_spec()).encode("utf-8-sig"))
    assert computes_and(tmp_path / "s.json")


LAUGHS = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)
)
WIDE = {
    "inputs": [{"name": "x", "width": 10**6}],
    "neurons": {f"n{n}": {"activation": "tanh", "sources": ["x"]} for n in range(999)},
    "outputs": ["n0"],
}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.yaml", LAUGHS, "aliases expand past the limit"),
        ("s.yaml", "a: &a [*a]", "nesting is deeper"),
        ("s.yaml", "[" * 5000, "nesting is deeper"),
        ("s.yaml", "#" * (limits.YAML_BYTES + 1), "larger than the limit"),
        ("s.json", "[" * 100_000, "nesting is deeper"),
        ("s.json", '{"version": 1, "trained_with": ' + '{"a":' * 60 + "1" + "}" * 61, "nesting is deeper"),
        ("s.json", "[" + "[]," * limits.JSON_CONTAINERS, "more lists and objects than the limit"),
        ("s.json", json.dumps({"version": 1, "network": WIDE}), "more weights than the limit"),
        (
            "s.json",
            json.dumps({"version": 1, "network": {"layers": [{"size": 9999, "activation": "tanh"}] * 2}}),
            "the limit is 4,000,000",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_input_past_a_limit_is_refused(tmp_path, name, content, message):
    assert message in refusal(tmp_path / name, content)


def test_too_many_neurons_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "NEURONS", 0)
    assert refusal(tmp_path / "s.yaml", AND).endswith("it has 1 neurons, and the limit is 0")


@pytest.mark.parametrize("key", ["strategy", "rule"])
def test_a_name_like_no_other_may_be_a_plugin_that_was_not_loaded(tmp_path, key):
    said = refusal(tmp_path / "s.yaml", f"version: 1\ndata: {{dataset: boolean}}\n{key}: critics\n")
    assert f"no {key} 'critics'; choose from" in said and "--plugin FILE" in said


def test_a_spec_with_any_bytes_changed_loads_or_is_refused(tmp_path):
    rng = np.random.default_rng(0)
    sources = [examples()[name].read_bytes() for name in ("xor", "and")]
    bits = b"|\n|\t|:|- |[|}|&a |*a|!!int |'|\xff|\0|? |%|---\n|<<: ".split(b"|")
    refused = 0
    for _ in range(300):
        text = bytearray(sources[rng.integers(2)])
        at = rng.integers(len(text))
        text[at : at + rng.integers(4)] = bits[rng.integers(len(bits))]
        (tmp_path / "s.yaml").write_bytes(text)
        try:
            ng.load(tmp_path / "s.yaml")
        except ng.SpecError:
            refused += 1
    assert 100 < refused < 300


@pytest.mark.parametrize(
    ("neuron", "message"),
    [
        ("look_up: {source: aa, entries: [1]}", r":5: .*y.look_up.source: no input or neuron 'aa'; did you mean 'a'"),
        ("look_up: {source: a, entries: []}", r":5: .*y.look_up.entries: .*at least 1"),
        ("look_up: {source: a, entries: [1, .nan]}", r":5: .*entries\[1\]: expected a finite number"),
        ("look_up: {source: a, entrys: [1]}", r":5: .*did you mean 'entries'"),
        ("look_up: {source: a, entries: [1]}, weights: {b: 1}", r":5: .*y: a `look_up` takes no `weights`"),
        ("look_up: {source: a, entries: [1]}, group: g", r":5: .*y: a look-up has neither a centre nor a group"),
        ("look_up: {source: y, entries: [1]}", r":5: .*cycle: y -> y"),
    ],
)
def test_a_bad_look_up_is_refused_with_place_and_cause(neuron, message, tmp_path):
    assert re.search(message, refusal(tmp_path / "s.yaml", AND.replace("weights: {a: 1, b: 1}", neuron)))


@pytest.mark.parametrize(("key", "section"), [("loss", "data"), ("additive", "strategy"), ("max_neurons", "stop")])
def test_a_key_at_the_top_is_pointed_to_its_section(key, section):
    with pytest.raises(ng.SpecError, match=f"{key!r} here; it belongs under `{section}`"):
        ng.fit({"version": 1, "data": {"dataset": "xor"}, key: 1})


def test_an_option_of_other_strategies_is_refused_with_their_names(cli):
    owners = [name for name, each in ng.Registry().all(ng.Strategy).items() if "additive" in each.model_fields]
    done = cli("fit", "iris", "--strategy", "tower", "--additive")
    assert done.code == 2 and owners
    assert done.err == f"error: strategy.additive: this is an option of {', '.join(owners)}, but not of tower\n"


def test_brackets_and_colons_in_json_texts_move_no_line(tmp_path):
    text = r"""{"version": 1, "description": "a\": [{",
"data": {"rows": [[1, 2],
["]", 2, {"a": 1}],
[3]]}, "s\u0065ed": -1}"""
    places = [line.split(": ")[:2] for line in refusal(tmp_path / "s.json", text).splitlines()]
    assert [(place[-2:], key) for place, key in places] == [
        (":3", "data.rows[1]"),
        (":4", "seed"),
        (":4", "data.rows[2]"),
    ]
