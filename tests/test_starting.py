"""Starting quickly: what is imported, and what is compiled."""

import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    "command", ["--help", "validate half-adder", "validate spirals", "render xor -o net.svg", "predict xor t.csv"]
)
def test_light_commands_import_no_heavy_library(process, here, command):
    (here / "t.csv").write_text("x1,x2\n0,1\n")
    done = process(*command.split(), env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "typer" in imported
    assert imported.isdisjoint({"numba", "sklearn", "matplotlib", "scipy"})


def test_only_the_first_fit_compiles_and_the_next_gives_the_same_model(process, here):
    fresh = {"env": os.environ | {"NUMBA_CACHE_DIR": str(here / "cache")}}
    said = [process("fit", "iris", "-o", f"{name}.json", "--no-baseline", **fresh).stderr for name in "ab"]
    assert ["Compiling" in text for text in said] == [True, False]
    assert list((here / "cache").rglob("*.nbc"))
    assert (here / "a.json").read_bytes() == (here / "b.json").read_bytes()


def test_onnx_is_imported_only_to_export_to_it(tmp_path):
    code = "import sys, neurogrow; neurogrow.load('xor').export('net.c'); sys.exit('onnx' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
