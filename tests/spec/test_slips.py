"""Each slip of typing or pasting gets its cause, or the form to write."""

import re
from typing import Literal

import pytest

import neurogrow as ng
from tests.conftest import INPUTS
from tests.spec.refusals import AND, refusal

XOR = "version: 1\ndata: {dataset: boolean}\n"


def test_a_students_three_slips_get_three_causes():
    comma, letter, dash = refusal(INPUTS / "specs" / "student-slips.yaml").splitlines()
    assert re.search(r":5: network.neurons.h1.threshold: .*decimal comma; write 0.5$", comma)
    assert re.search(r":6: .*a Cyrillic 'х' in place of a Latin 'x'; did you mean 'x2'\?$", letter)
    assert re.search(r":7: .*weights.h2: .*dash '–' in place of a plain '-'; write -1$", dash)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (AND.replace("a: 1,", "a: -0,25,"), r"weights.a: .*decimal comma; write -0.25$"),
        (AND.replace("1.5", "−1,5"), r"dash .*, and it has a decimal comma; write -1.5$"),
        (AND.replace("1.5", "'1.5'"), "remove the quotes$"),
        (XOR + "rule:\n  learning_rate: 0,1\n  name: delta\n", r":4: .*decimal comma; write 0.1$"),
        (XOR + "rule: {name: delta, epochs: 1,000}\n", "rule.epochs: .*; write 1000$"),
        ("version: 1\ndata: {columns: [x, y], rows: [[0,5, 1]]}\n", "3 cells, not 2; if a number has a decimal comma"),
        (AND.replace("[a, b]", "[а, b]"), "a Latin 'a' in place of a Cyrillic 'а'"),
        (AND.replace("step", "stеp"), "a Cyrillic 'е' in place of a Latin 'e'; did you mean 'step'"),
        (AND.replace("step", "ｓｔｅｐ"), "a Fullwidth 'ｓ' .*did you mean 'step'"),
        (AND.replace("[a, b]", "[é, b]").replace("a: 1", "e\u0301: 1"), "accented letters are composed in another way"),
        (XOR + "sееd: 1\n", "Cyrillic 'е'.*did you mean 'seed'"),
        (XOR + "strategy: neural–tree\n", "dash '–' .*did you mean 'neural-tree'"),
        (XOR + "refine:\n  – prune\n", "plain '-', not the typographic dash '–'$"),
        (XOR + "network:\n  layers:\n    – size: 2\n      activation: tanh\n", ":5: .*not the typographic dash"),
        (XOR + "seed: 1\t# mine\n", ":3: .*a tab stands before the comment; use spaces$"),
        (AND.replace("a: 1,", "a:0.1,"), "weights.a: put a space after the colon of 'a:'$"),
        (AND.replace("a: 1,", "aa: 1,"), "no input or neuron 'aa'"),
        (XOR + "rule: {name:delta}\n", ":3: rule.name: put a space after the colon"),
        (XOR + "rule:\n  name:delta\n", "put a space after the colon of 'name:'$"),
        (XOR + "seed:1\n\nrule: delta\n", ":3: .*put a space after the colon of 'seed:'$"),
        (XOR + "stop:\n  exact:true\n", "put a space after the colon of 'exact:'$"),
        (XOR + "stop:\n  exact:true\n  patience: 2\n", ":4: .*put a space after the colon of 'exact:'$"),
        (XOR + "stop:{exact: true}\n", ":3: .*put a space after the colon of 'stop:'$"),
        (XOR + " seed: 1\n", r":3: .*the indentation \(1 space\)"),
        (XOR + "stop:\n  exact: true\n\n   patience: 2\n", r":6: .*the indentation \(3 spaces\)"),
        (XOR + "stop:\n  exact: true\n patience: 2\n", ":5: .*the indentation"),
        (XOR + "refine:\n  - prune\n - prune\n", ":5: .*the indentation"),
        (XOR + "network:\n  layers:\n    - size: 2\n    activation: tanh\n", ":6: .*the indentation"),
        (XOR + "stop:\n  exact: true: 2\n", ":4: .*mapping values are not allowed here$"),
        (XOR + "seed:\t1\n", ":3: .*a tab stands in column 6"),
        (AND.replace("threshold: 1.5", "threshold: "), ":5: network.neurons.y.threshold: the number is missing"),
        (XOR + "seed: 1e3\n", ":3: seed: expected a whole number, not 1000.0; write 1000$"),
        (AND.replace("  outputs", "\xa0\xa0outputs"), ":6: a non-breaking space"),
        ("```yaml\n" + AND, ":1: not valid YAML: remove the ``` lines"),
        (XOR + "network: {layers: [2, 3, 1]}\n", r"for 2-3-1, write `layers: \[{size: 3, activation: tanh}\]`$"),
        (XOR + "network: {layers: [8, 4]}\n", r"; write `layers: \[{size: 8, .*}, {size: 4, .*}\]`$"),
        (AND.replace("step", "Sigmoid"), "no activation 'Sigmoid'; write `logistic`$"),
        (XOR + "rule: perceptron\n", "write `delta`$"),
        (XOR + "rule: sgd\n", "write `{name: backprop, optimizer: sgd}`$"),
        (XOR + "strategy: perceptron\n", "that is a rule, so write `rule: delta`$"),
        (XOR + "rule: tiling\n", "that is a strategy, so write `strategy: tiling`$"),
        ("version: 1\ndata: iris\n", "write `data: {dataset: iris}`$"),
        ("version: 1\ndata: a.csv\n", "write `data: {file: a.csv}`$"),
    ],
)
def test_a_slip_in_yaml_gets_one_message_with_its_cause(tmp_path, text, message):
    (said,) = refusal(tmp_path / "s.yaml", text).splitlines()
    assert re.search(message, said)


def test_numbers_packed_between_commas_are_no_decimal_commas(tmp_path):
    text = AND.replace("[a, b]", "['1', '2']").replace("{a: 1, b: 1}", "{1: 1,2: 1}")
    (tmp_path / "s.yaml").write_text(text)
    assert ng.load(tmp_path / "s.yaml").network["y"].weights.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"version": 1, // mine\n"seed": 1}', ":1: .*JSON has no comments"),
        ('/* mine */\n{"version": 1}', ":1: .*JSON has no comments"),
        ('{"version": 1}\n# mine', ":2: .*JSON has no comments"),
        ('{"version": 1,\n"seed": 1,\n}', ":2: .*trailing comma"),
        ('{"version": 1, "refine": ["prune", ]}', ":1: .*trailing comma"),
        ('{"version": 1, "stop": {"max_error": 0,05}}', "0,05 has a decimal comma; write 0.05$"),
        ('{"version": –1}', "typographic dash"),
        ("{“version”: 1}", "plain double quotes"),
        ('{"stop": {"exact": True}}', "lower case"),
        ('{"version": 1,', "ends too soon"),
        ("\n", "it is empty"),
    ],
)
def test_a_slip_in_json_gets_its_cause(tmp_path, text, message):
    assert re.search(message, refusal(tmp_path / "s.json", text))


class Coin(ng.Dataset):
    name = "coin"
    synonyms = ("toss", "bent")
    shape: Literal["flat", "bent"] = "flat"

    def columns(self, rng):
        return {"x": [0, 1], "y": [0, 1]}


@pytest.mark.parametrize(("word", "form"), [("Toss", "coin"), ("bent", "{dataset: coin, shape: bent}")])
def test_a_plugins_synonym_is_refused_with_the_form_to_write(word, form):
    with pytest.raises(ng.SpecError, match=f"no dataset '{word}'; write `{form}`$"):
        ng.fit({"data": {"dataset": word}}, plugins=[Coin])
