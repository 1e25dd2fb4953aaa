import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

# Test processes run side by side, so each keeps to one thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

INPUTS = Path(__file__).parent / "inputs"
TABLES = INPUTS / "tables"


@pytest.fixture
def tables():
    return TABLES


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(here, capsys):
    """Run a neurogrow command in this process, in an empty working folder."""
    from neurogrow.cli.main import main

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ended.value.code, out=out, err=err)

    return run


@pytest.fixture
def process(here):
    """Run a neurogrow command in a process of its own."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "neurogrow", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=240, check=False, **options)

    return run
