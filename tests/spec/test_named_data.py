"""The name of a data set stands wherever a table may."""

import json

import numpy as np
import pytest

import neurogrow as ng

QUICK = ("--strategy", "fixed", "--set", "rule.epochs=3", "--no-baseline")


def test_every_command_takes_a_name(cli):
    fitted = cli("fit", "wine", "--validation", "wine", "--test", "wine", "-o", "m.json", *QUICK)
    assert "178 rows from wine" in fitted.out
    assert len(cli("predict", "m.json", "wine").out.splitlines()) == 1 + 178
    assert json.loads(cli("evaluate", "m.json", "wine", "--json").out)["rows"] == 178
    assert "of 178 predictions" in cli("export", "m.json", "--check", "wine").out
    assert "178 rows from wine" in cli("fit", "iris", "--data", "wine", *QUICK).out


def test_a_name_brings_its_own_targets(cli):
    cli("fit", "iris", "--data", "half-adder", "-o", "m.json", *QUICK)
    assert [target.name for target in ng.load("m.json").encoding.targets] == ["sum", "carry"]


def test_a_name_means_the_rows_that_the_fit_drew(here):
    model = ng.fit("sine", {"strategy": "fixed", "rule.epochs": 3, "seed": 5})
    drawn = ng.Registry().find("dataset", "sine")().columns(np.random.default_rng(5))
    assert np.array_equal(model.predict("sine"), model.predict(drawn))
    assert model.evaluate("sine").rows == 200
    assert ng.fit("iris", {"strategy": "fixed", "rule.epochs": 3}, table="wine").output_names[0].endswith("class_0")


def test_a_file_of_that_name_comes_first(cli, here):
    (here / "wine").write_text("x1,x2,y\n0,0,0\n0,1,1\n1,1,0\n")
    assert "3 rows from wine" in cli("fit", "wine", *QUICK).out
    assert "3 rows from wine" in cli("fit", "iris", "--data", "wine", *QUICK).out
    assert len(cli("predict", "xor", "wine").out.splitlines()) == 1 + 3


@pytest.mark.parametrize("command", ["fit wnie", "predict xor wnie", "fit iris --test wnie", "fit iris --data wnie"])
def test_a_misspelt_name_gets_the_nearest(cli, command):
    assert "did you mean 'wine'?" in cli(*command.split()).err


def test_a_synonym_gets_the_form_to_write(cli, here):
    (here / "s.yaml").write_text("version: 1\ndata: {dataset: xor}\n")
    assert "write `{dataset: boolean, function: xor}`" in cli("validate", "s.yaml").err


def test_options_for_a_table_to_come_are_kept(cli, here):
    (here / "s.yaml").write_text("version: 1\ndata: {target: x1}\n")
    assert "of 'x1'" in cli("fit", "s.yaml", "--data", "boolean", *QUICK).out
