import importlib
import sys

import pytest

import neurogrow as ng

CALLER = """
import settings
from callee import scaled
from neurogrow import kernel

@kernel
def answer(x):
    return scaled(x) + settings.OFFSET
"""
CALLEE = """
from neurogrow import kernel

@kernel
def scaled(x):
    return {} * x
"""


@pytest.fixture
def run(here, monkeypatch):
    """Write the three files and import them afresh. Gives the answer for 1, and whether the cache served it."""
    monkeypatch.syspath_prepend(here)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    (here / "caller.py").write_text(CALLER)

    def run(factor, offset):
        (here / "callee.py").write_text(CALLEE.format(factor))
        (here / "settings.py").write_text(f"OFFSET = {offset}")
        importlib.invalidate_caches()
        answer = importlib.import_module("caller").answer
        result = answer(1), bool(answer.stats.cache_hits)
        for name in "caller", "callee", "settings":
            del sys.modules[name]
        return result

    return run


def test_a_kernel_is_compiled_again_only_when_what_it_uses_from_another_file_changes(run):
    assert [run(2, 10), run(2, 10), run(3, 10), run(3, 20)] == [(12, False), (12, True), (13, False), (23, False)]


def test_the_cache_s_folder_is_not_tried_with_tempfile_which_can_hang_on_windows(run, monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", lambda **_: pytest.fail("tempfile was asked"))
    assert [run(2, 10), run(2, 10)] == [(12, False), (12, True)]


@pytest.mark.parametrize(
    "damage", [lambda content: content[:200], lambda content: content.replace(b"ELF", b"elf") + b"."]
)
def test_a_damaged_cache_file_is_replaced(run, here, damage):
    run(2, 10)
    for path in (here / "__pycache__").iterdir():
        path.write_bytes(damage(path.read_bytes()))
    assert [run(2, 10), run(2, 10)] == [(12, False), (12, True)]


def test_kernels_run_where_no_cache_can_be_written():
    namespace = {}
    exec(compile("def double(x):\n    return 2 * x\n", "<no file>", "exec"), namespace)
    assert ng.kernel(namespace["double"])(21) == 42
