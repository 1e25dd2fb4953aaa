"""What reaches a terminal, a pipe or a spreadsheet."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from neurogrow.cli.terminal import show_json
from neurogrow.text import spreadsheet_safe


@pytest.mark.parametrize("text", ["=A1", "+1+1", "-x", "@SUM(A1)", "\t=1", " =1", "-1+1", "--"])
def test_what_a_spreadsheet_would_run_gets_an_apostrophe(text):
    assert spreadsheet_safe(text) == "'" + text


@pytest.mark.parametrize("text", ["-1", "+2.5", "-1e-3", "+", "-", "a=b", ""])
def test_numbers_and_lone_signs_get_none(text):
    assert spreadsheet_safe(text) == text


def test_control_characters_do_not_reach_the_terminal(cli, here):
    (here / "t.csv").write_text("a,\x1b[2Jy\n1,\x1b[31mred\n2,[bold]x\n3,[bold]x\n" + "4,[bold]x\n" * 99)
    said = [cli("fit", "t.csv", "--strategy", "fixed"), cli("evaluate", "t.model.json", "t.csv")]
    assert not any("\x1b" in done.out + done.err for done in said)
    assert r"\x1b[31mred" in said[1].out and "[bold]x" in said[1].out


@pytest.mark.skipif(os.name != "posix", reason="Windows reports a closed pipe as an invalid argument")
def test_a_closed_pipe_is_quiet_and_has_its_own_exit_code(here):
    (here / "t.csv").write_text("x1,x2\n" + "0,1\n" * 100_000)
    command = [sys.executable, "-m", "neurogrow", "predict", "xor", "t.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as running:
        assert running.stdout.readline() == b"y\n"
        running.stdout.close()
        assert running.stderr.read() == b""
        assert running.wait() == 141


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_on_standard_output_is_said():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "neurogrow", "truth-table", "xor"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, done.stderr) == (2, "error: cannot write the output: No space left on device\n")


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar(here):
    reading, writing = os.openpty()
    command = [sys.executable, "-m", "neurogrow", "fit", "half-adder", "--no-baseline"]
    shown = b""
    with subprocess.Popen(
        command, stderr=writing, stdout=subprocess.DEVNULL, env=os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    ):
        os.close(writing)
        with contextlib.suppress(OSError):  # Linux signals the end of a terminal's output with an error
            while chunk := os.read(reading, 4096):
                shown += chunk
    os.close(reading)
    assert b"of at most" in shown


def test_a_table_can_come_from_standard_input(process, tables):
    table = (tables / "clean.csv").read_text(encoding="utf-8")
    assert json.loads(process("fit", "-", "--json", "--strategy", "fixed", input=table).stdout)["rows"] == 30
    assert process("predict", "stdin.model.json", "-", input=table).stdout.split()[:3] == ["kind", "None", "mild"]


def test_json_output_holds_no_nan(capsys):
    show_json({"r2": float("nan"), "each": [float("inf"), 1.5]})
    assert json.loads(capsys.readouterr().out) == {"r2": None, "each": [None, 1.5]}
