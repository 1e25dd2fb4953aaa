import importlib
import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from numba.core import event

import neurogrow as ng
from neurogrow.gradient import steps

CALLER = """
import settings
from callee import scaled
from neurogrow import kernel
from settings import Level

@kernel
def answer(x):
    return scaled(x) + settings.OFFSET + Level.LOW.value + len(settings.TABLE)
"""
CALLEE = """
from neurogrow import kernel

@kernel
def scaled(x):
    return {} * x
"""
SETTINGS = """
import enum
import numpy as np

OFFSET = {}
Level = enum.Enum("Level", {{"LOW": {}}})
TABLE = np.zeros(6).reshape({}, -1)
"""


@pytest.fixture
def run(here, monkeypatch):
    """Write the three files and import them afresh. Gives the answer for 1, and whether the cache served it."""
    monkeypatch.syspath_prepend(here)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    monkeypatch.setenv("HOME", str(here / "home"))
    monkeypatch.setenv("USERPROFILE", str(here / "home"))
    (here / "caller.py").write_text(CALLER)

    def run(factor=2, offset=9, level=0, rows=1):
        (here / "callee.py").write_text(CALLEE.format(factor))
        (here / "settings.py").write_text(SETTINGS.format(offset, level, rows))
        importlib.invalidate_caches()
        with event.install_recorder("numba:compile") as compilations:
            answer = importlib.import_module("caller").answer(1)
        for name in "caller", "callee", "settings":
            del sys.modules[name]
        return answer, not compilations.buffer

    return run


def test_a_kernel_is_compiled_again_only_when_what_it_uses_from_another_file_changes(run):
    assert [run(), run()] == [(12, False), (12, True)]
    assert [run(factor=3), run(offset=19), run(level=5), run(rows=3)] == [(n, False) for n in (13, 22, 17, 14)]


def test_other_users_of_numba_keep_their_cache_folder(run):
    run()
    assert numba.config.CACHE_DIR == ""


def test_a_folder_that_cannot_be_written_is_passed_over(run, here):
    (here / "__pycache__").touch()
    assert [run(), run()] == [(12, False), (12, True)]
    (here / "home").rename(here / "away")
    (here / "home").touch()
    assert [run(), run()] == [(12, False), (12, False)]


@pytest.mark.parametrize(
    "damage", [lambda content: content[:200], lambda content: content.replace(b"ELF", b"elf") + b"."]
)
def test_a_damaged_cache_file_is_replaced(run, here, damage):
    run()
    (path,) = here.rglob("*.nbc")
    path.write_bytes(damage(path.read_bytes()))
    assert [run(), run()] == [(12, False), (12, True)]


def test_a_function_with_no_file_compiles():
    namespace = {}
    exec(compile("def wrapped(x):\n    return x * 2**62\n", "<no file>", "exec"), namespace)
    assert ng.kernel(namespace["wrapped"])(4) == 0  # as a machine integer


def test_a_kernel_that_cannot_be_compiled_runs_as_python_and_says_so_once(recwarn):
    parse = ng.kernel(lambda text: float(eval(text)))
    assert [parse("1 + 2"), parse("4")] == [3, 4]
    assert ["runs uncompiled" in str(warning.message) for warning in recwarn] == [True]


def test_an_error_inside_a_kernel_is_raised_and_it_does_not_run_twice():
    @ng.kernel
    def count(calls):
        calls[0] += 1
        raise ValueError("no")

    with pytest.raises(ValueError, match="no"):
        count(calls := np.zeros(1))
    assert calls[0] == 1


def test_a_fit_goes_on_in_numpy_if_the_gradient_cannot_be_compiled(monkeypatch):
    compiled = ng.fit("iris", {"strategy": "fixed", "rule": "lbfgs"})
    monkeypatch.setattr("neurogrow.gradient.program.descend", ng.kernel(lambda *arguments: eval("0")))
    monkeypatch.setattr(steps, "descend", lambda *arguments: pytest.fail("the compiled passes ran"))
    with pytest.warns(ng.NeurogrowWarning, match="runs uncompiled"):
        uncompiled = ng.fit("iris", {"strategy": "fixed", "rule": "lbfgs"})
    np.testing.assert_allclose(uncompiled.predict_proba("iris"), compiled.predict_proba("iris"), atol=0.02)


def test_every_kind_of_fit_runs_with_numba_switched_off():
    code = """if True:
        import neurogrow as ng
        fits = [{"strategy": "fixed", "rule": {"name": rule, "epochs": 20}} for rule in ("pocket", "l1", "backprop")]
        fits += [{"strategy": "tower", "rule.epochs": 30, "stop.max_neurons": 6}, {"strategy": "sgnt"}, {}]
        print(min(ng.fit("wine", fit).evaluate("wine").accuracy for fit in fits))
    """
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert float(printed) > 0.9
