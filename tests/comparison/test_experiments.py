import importlib
import json
import os
import re
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest
from jsonschema import Draft202012Validator

import neurogrow as ng
from neurogrow.comparison import workers
from neurogrow.comparison.fits import CrossValidation
from neurogrow.comparison.running import ClusterLostError
from neurogrow.spec.sources import examples, read_document
from tests.comparison.frames import FRAME, scores

QUICK = {"folds": 2, "baselines": False}
PLUGIN = """
import neurogrow as ng

class Slanted(ng.Strategy):
    name = "{name}"
    slope: float = 1.0
    def grow(self, network, task, rule, rng):
        network.set_outputs([network.add_neuron("step", network.inputs, weights=[-1, self.slope])])
        yield
"""
EXPERIMENT = """\
version: 1
experiment:
  tables:
    - t.csv
    - {dataset: checkerboard, points: 40}
  entrants:
    line: slanted
    steep: {name: slanted, slope: 9}
    plain: {strategy: fixed, rule: {name: lbfgs}}
  settings: {rule.epochs: 5}
  sweep: {strategy.slope: [1, -1]}
  seeds: 2
  folds: 2
  baselines: false
"""


@pytest.fixture(autouse=True)
def files(here, monkeypatch):
    FRAME.to_csv("t.csv", index=False)
    Path("mine.py").write_text(PLUGIN.format(name="slanted"))
    Path("e.yaml").write_text(EXPERIMENT)
    monkeypatch.syspath_prepend(here)


@pytest.fixture
def fitted(monkeypatch):
    """The names of the entrants whose fits are run, and not read from disk."""
    names, run = [], CrossValidation.run
    monkeypatch.setattr(CrossValidation, "run", lambda work, job: names.append(job.name) or run(work, job))
    return names


def test_an_experiment_has_a_row_for_each_table_entrant_seed_and_fold(cli):
    done = cli("compare", "e.yaml", "--plugin", "mine.py", "--json", "-o", "r.csv", "-o", "r.svg")
    fits = pd.read_csv("r.csv")
    assert set(fits["name"]) == {"line (strategy.slope=1)", "line (strategy.slope=-1)", "steep", "plain"}
    assert len(fits) == len(fits.groupby(["table", "name", "seed", "fold"])) == 2 * 4 * 2 * 2
    assert fits[["accuracy", "balanced_accuracy", "neurons", "patches", "parameters", "seconds"]].notna().all(axis=None)
    fits["score"] = fits["balanced_accuracy"].where(fits["table"] == "t", fits["roc_auc"])  # the board is unbalanced
    means = fits.groupby(["table", "name"])["score"].mean().round(12).unstack()
    ranks = means.rank(axis=1, ascending=False).mean()
    assert json.loads(done.out)["ranks"] == pytest.approx(ranks.to_dict())
    assert "mean rank" in Path("r.svg").read_text()


def test_several_tables_show_spreads_and_sizes_and_the_plot_names_the_score():
    tables = {"line": FRAME, "flowers": {"data": {"dataset": "iris"}}}
    comparison = ng.compare(tables, ["fixed"], {"rule.epochs": 1}, **QUICK)
    header, _, row = ([cell.strip() for cell in line.split("|")] for line in comparison.to_markdown().splitlines()[:3])
    shown, (line, flowers) = dict(zip(header, row, strict=True)), comparison.results
    assert shown["flowers"] == f"{flowers['balanced_accuracy']:.1%} ± {flowers['spread']:.1%}"
    for size in ("neurons", "parameters"):
        assert int(shown[size]) == round((line[size] + flowers[size]) / 2)
    assert comparison.plot().axes[0].get_title() == "mean rank by balanced accuracy"


def test_each_seed_repeats_the_comparison_of_that_seed():
    both = ng.compare(FRAME, ["fixed"], seeds=2, **QUICK)
    apart = [scores(ng.compare(FRAME, ["fixed"], {"seed": seed}, **QUICK))["fixed"] for seed in (0, 1)]
    assert scores(both)["fixed"] == apart[0] + apart[1] and apart[0] != apart[1]


def test_an_option_goes_to_the_entrants_and_tables_that_have_it():
    tables = {"line": FRAME, "sine": {"data": {"dataset": "sine"}}}
    comparison = ng.compare(tables, ["fixed", "sgnt"], {"rule.epochs": 1}, sweep={"data.points": [20, 30]}, **QUICK)
    assert list(comparison.measures.items()) == [
        ("line", "balanced_accuracy"),
        ("sine (data.points=20)", "rmse"),
        ("sine (data.points=30)", "rmse"),
    ]
    first = {result["name"]: result["fold_scores"] for result in comparison.results if result["table"] == "line"}
    asked = scores(ng.compare(FRAME, [{"strategy": "fixed", "rule": {"epochs": 1}}], **QUICK)).popitem()[1]
    assert first["fixed"] == asked != scores(ng.compare(FRAME, ["fixed"], **QUICK))["fixed"]


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("- t.csv", "- u.csv", "e.yaml:4: experiment.tables[0]: no such file or data set: u.csv"),
        ("points: 40", "pints: 40", "e.yaml:5: experiment.tables[1].pints: unknown key 'pints'; did you mean 'points'"),
        ("line: slanted", "line: towr", "e.yaml:7: experiment.entrants.line: no strategy 'towr'; did you mean 'tower'"),
        ("slope: 9", "slope: x", "e.yaml:8: experiment.entrants.steep.slope: expected a number"),
        ("rule: {name", "rul: {name", "e.yaml:9: experiment.entrants.plain.rul: unknown key"),
        ("rule.epochs", "rule.epoch", "e.yaml:10: experiment.settings.rule.epoch: no entrant has this option"),
        ("[1, -1]", "[1, x]", "e.yaml:11: experiment.sweep.strategy.slope: expected a number"),
        ("seeds: 2", "seeds: 0", "e.yaml:12: experiment.seeds: expected greater than or equal to 1"),
    ],
)
def test_a_fault_is_reported_with_its_line(cli, old, new, error):
    Path("e.yaml").write_text(EXPERIMENT.replace(old, new))
    assert error in cli("validate", "e.yaml", "--plugin", "mine.py").err


def test_the_resolved_experiment_and_the_shipped_one_are_valid_and_fit_the_schema(cli):
    Path("r.yaml").write_text(cli("validate", "e.yaml", "--plugin", "mine.py", "--resolved").out)
    assert "2 tables, 4 entrants, 2 seeds, 2 folds" in cli("validate", "r.yaml", "--plugin", "mine.py").out
    classifiers = [each for each in ng.Registry().all(ng.Strategy).values() if "classification" in each.tasks]
    assert f"{len(classifiers)} entrants" in cli("validate", "family").out
    validator = Draft202012Validator(json.loads(cli("schema", "--plugin", "mine.py").out))
    for path in "e.yaml", examples()["family"]:
        validator.validate(read_document(path).data)
    for old, new in ("line: slanted", "line: towr"), ("points", "pints"), ("version: 1", "version: 1\nrule: delta"):
        Path("e.yaml").write_text(EXPERIMENT.replace(old, new))
        assert not validator.is_valid(read_document("e.yaml").data)


def test_names_stay_text_in_markdown_and_latex():
    comparison = ng.compare(FRAME, {r"\input{x} | <b>_": "fixed"}, **QUICK)
    assert r"| \\input{x} \| \<b\>\_ |" in comparison.to_markdown()
    assert r"\textbackslash{}input\{x\} \textbar{} \textless{}b\textgreater{}\_ &" in comparison.to_latex()


def test_only_a_clear_lead_is_called_a_win():
    def compared(slope):
        entrants = {"true": {"name": "slanted", "slope": -1.0}, "other": {"name": "slanted", "slope": slope}}
        return ng.compare(FRAME, entrants, plugins=["mine.py"], seeds=2, baselines=False)

    assert (compared(9.0).winner, compared(-1.2).winner) == ("true", None)


def cached(strategies=("slanted",), settings=None, plugins=("mine.py",), **options):
    return ng.compare("t.csv", strategies, settings, plugins=plugins, cache="kept", **QUICK | options)


def test_a_run_that_is_cut_short_goes_on_and_a_new_entrant_costs_only_its_own_fits(fitted):
    def stop(done, total):
        raise KeyboardInterrupt

    with pytest.raises(ng.ComparisonInterrupted):
        cached(progress=stop)
    resumed = cached()
    Path("more.py").write_text(PLUGIN.format(name="more"))
    larger = cached(["slanted", "more"], plugins=["mine.py", "more.py"])
    assert fitted == ["slanted", "slanted", "more", "more"]
    assert scores(larger)["slanted"] == scores(resumed)["slanted"] == scores(larger)["more"]


def test_a_finished_comparison_is_read_back_with_no_fit(fitted):
    assert scores(cached()) == scores(cached())
    assert fitted == ["slanted"] * 2


def edit(name, old, new):
    Path(name).write_text(re.sub(old, new, Path(name).read_text(), count=1))
    os.utime(name, (0, 0))


@pytest.mark.parametrize(
    "change",
    [
        lambda: edit("t.csv", r"\n0\.1", "\n0.2"),
        lambda: edit("mine.py", "step", "sign"),
        lambda: {"settings": {"strategy.slope": 2.0}},
        lambda: {"settings": {"stop.patience": 2}},
        lambda: {"settings": {"data.class_weight": "balanced"}},
        lambda: {"settings": {"seed": 1}},
        lambda: {"folds": 3},
        lambda: [edit(path, '"neurons": 1', '"neurons": 7') for path in Path("kept").glob("*.fit")] and None,
    ],
)
def test_no_fit_is_reused_after_a_change(fitted, change):
    cached()
    fitted.clear()
    assert len(cached(**change() or {}).fits) == len(fitted)


def test_no_fit_is_reused_on_another_processor(fitted, monkeypatch):
    cached()
    monkeypatch.setattr("llvmlite.binding.get_host_cpu_name", lambda: "another")
    cached()
    assert fitted == ["slanted"] * 4


def test_no_fit_is_reused_after_any_file_of_a_plugin_s_package_changes(fitted):
    Path("tilted").mkdir()
    for name, text in ("__init__", PLUGIN.format(name="slanted")), ("_part", "SIGN = -1"):
        Path(f"tilted/{name}.py").write_text(text)
        os.utime(f"tilted/{name}.py", (0, 0))  # as if written before this program began
    package = importlib.import_module("tilted")
    for change in None, None, "+1":
        if change:
            edit("tilted/_part.py", "-1", change)
        cached(plugins=[package])
    del sys.modules["tilted"]
    assert len(fitted) == 4


def test_a_cache_that_cannot_be_written_costs_no_result():
    Path("kept").touch()
    comparison = cached()
    assert comparison.results[0]["accuracy"] and "cannot be written" in str(comparison.notes[-1])


def test_a_cluster_that_loses_its_last_worker_gives_what_had_finished(monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(workers, "RESTART_SECONDS", 0.3)
    run, released = CrossValidation.run, threading.Event()

    def stall(work, job):
        if job.name == "stuck":
            released.wait(60)
        return run(work, job)

    monkeypatch.setattr(CrossValidation, "run", stall)
    local = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=4, **local) as cluster:

        def lose_it(done, total):
            if done == 2:
                cluster.sync(cluster.workers[0].close, executor_wait=False)

        with pytest.raises(ClusterLostError, match="2 of 4 fits had finished") as lost:
            entrants = {"quick": "slanted", "stuck": "slanted"}
            cached(entrants, scheduler=cluster.scheduler_address, progress=lose_it)
        released.set()
    assert scores(lost.value.comparison) == scores(
        ng.compare("t.csv", {"quick": "slanted"}, plugins=["mine.py"], **QUICK)
    )
