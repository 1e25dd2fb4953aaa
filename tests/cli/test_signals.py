import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import neurogrow as ng

pytestmark = pytest.mark.skipif(os.name != "posix", reason="only POSIX can send these signals to one process")

PLUGIN = """
import signal
from neurogrow import hookimpl

@hookimpl
def neurogrow_observe(progress):
    if progress.step == 2:
        signal.raise_signal(signal.SIGTERM)
"""


def test_sigterm_saves_the_best_network_so_far(cli):
    Path("stop.py").write_text(PLUGIN)
    assert cli("fit", "spirals", "--plugin", "stop.py").code == 143
    assert ng.load("spirals.interrupted.model.json").history.stop_reason == "interrupted"


def test_sigterm_during_predict_leaves_no_file(cli, tables, here, monkeypatch):
    cli("fit", tables / "clean.csv", "-o", "m.json")
    monkeypatch.setattr(ng.Model, "outputs", lambda *_: signal.raise_signal(signal.SIGTERM))
    assert cli("predict", "m.json", tables / "clean.csv", "-o", "out.csv").code == 143
    assert [path.name for path in here.iterdir()] == ["m.json"]


@pytest.fixture
def interruptible():
    """A shell ignores Ctrl-C for a job in the background, as the tests may be."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_after_training_saves_the_finished_model_and_says_so(cli, tables, monkeypatch):
    monkeypatch.setattr("neurogrow.training.fitting.linear_baseline", lambda *_: signal.raise_signal(signal.SIGINT))
    done = cli("fit", tables / "clean.csv", "-o", "m.json")
    assert done.code == 130 and "Stopped after training" in done.err
    assert ng.load("m.json").history.stop_reason != "interrupted"


STALLING = """
import sys, time
import neurogrow as ng

class Stalling(ng.Strategy):
    name = "stalling"
    def grow(self, network, task, rule, rng):
        network.set_outputs([network.add_neuron("step", network.inputs)])
        yield
        print("stalled", file=sys.stderr, flush=True)
        time.sleep(200)
"""


def test_ctrl_c_saves_the_best_so_far_under_a_name_of_its_own(here, tables):
    (here / "stalling.py").write_text(STALLING)
    (here / "m.json").write_text("earlier")
    flags = ["--plugin", "stalling.py", "--strategy", "stalling", "-o", "m.json", "--force"]
    command = [sys.executable, "-m", "neurogrow", "fit", tables / "clean.csv", *flags]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as running:
        assert running.stderr.readline() == "stalled\n"
        running.send_signal(signal.SIGINT)
        said = running.stderr.read()
    assert running.returncode == 130
    assert "m.interrupted.model.json" in said and "trained on 80% of the rows" in said
    assert (here / "m.json").read_text() == "earlier"
    assert ng.load("m.interrupted.model.json").history.stop_reason == "interrupted"
