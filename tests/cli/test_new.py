import json
import os
import runpy
import subprocess
import sys
import tomllib

import pytest


@pytest.mark.parametrize("kind", ["rule", "activation"])
def test_a_starter_passes_its_own_tests(cli, here, monkeypatch, kind):
    assert cli("new", "plugin", f"my-{kind}", "--kind", kind).code == 0
    monkeypatch.syspath_prepend(here / f"my-{kind}")
    names = runpy.run_path(f"my-{kind}/test_neurogrow_my_{kind}.py")
    tests = [test for name, test in names.items() if name.startswith("test_")]
    assert tests
    for test in tests:
        test()


def test_the_starter_strategy_beats_the_linear_baseline_on_the_example_that_it_suggests(cli):
    (suggested,) = [line.split()[1:] for line in cli("new", "plugin", "idea").out.splitlines() if " fit " in line]
    options = ["--folds", "2", "--strategy", "fixed", "--no-baselines", "--json"]
    best, linear = json.loads(cli("compare", *suggested[1:], *options).out)["results"]
    assert best["name"] == "idea" and best["accuracy"] > linear["accuracy"] + 0.25


def test_a_new_spec_runs_and_is_wired_to_the_schema(cli, here):
    assert cli("new", "spec", "mine").code == 0
    schema = (here / "mine.yaml").read_text(encoding="utf-8").splitlines()[0].split("$schema=")[1]
    assert json.loads((here / schema).read_text(encoding="utf-8")) == json.loads(cli("schema").out)
    assert cli("fit", "mine.yaml", "--no-baseline").code == 0
    assert "exists already" in cli("new", "spec", "mine").err


def test_a_new_plugin_works_once_installed(cli, process, here):
    assert cli("new", "plugin", "my-idea").code == 0
    assert (
        subprocess.run([sys.executable, "-m", "pytest", "-q", "my-idea"], capture_output=True, check=False).returncode
        == 0
    )

    # What pip would leave behind, without the network that building needs.
    project = tomllib.loads((here / "my-idea" / "pyproject.toml").read_text())["project"]
    (info := here / "my-idea" / "neurogrow_my_idea-0.1.0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: 0.1.0\n")
    points = "".join(f"{name} = {module}\n" for name, module in project["entry-points"]["neurogrow"].items())
    (info / "entry_points.txt").write_text(f"[neurogrow]\n{points}")
    installed = {"env": os.environ | {"PYTHONPATH": str(here / "my-idea")}}
    assert (
        json.loads(process("fit", "half-adder", "--strategy", "my-idea", "--json", **installed).stdout)[
            "train_accuracy"
        ]
        == 1
    )
    assert "emphasis" in process("plugins", "my-idea", **installed).stdout
    assert "emphasis" in cli("schema", "--plugin", "my-idea/neurogrow_my_idea.py").out


@pytest.mark.parametrize("name", ["tower", "2fast", "a b", "plugins"])
def test_a_plugins_name_must_be_usable(cli, here, name):
    assert cli("new", "plugin", name).code == 2
    assert not list(here.iterdir())
