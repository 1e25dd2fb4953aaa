"""Using a C compiler on an export: to run it on rows, and to measure it on a chip."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from neurogrow import OutputError
from neurogrow.toolkit import Array
from neurogrow_plugins.exporters.c._program import Program

_MAIN = """\
#include <math.h>
#include <stdio.h>
#include "net.h"

int main(int argc, char **argv) {{
    FILE *rows = fopen(argv[argc - 2], "rb"), *answers = fopen(argv[argc - 1], "wb");
    {entry} row[NET_N_COLUMNS];
    {kind} answer[{width}];
    while (rows && answers && fread(row, sizeof row, 1, rows)) {{
        int status = {call};
        for (int j = 0; j < {width}; j++) {{
            double value = status < 0 ? (double)NAN : (double)answer[j];
            fwrite(&value, sizeof value, 1, answers);
        }}
    }}
    return !answers || fclose(answers);
}}
"""


def compile_and_run(program: Program, raw: Array) -> tuple[Array, str]:
    """The answers for raw rows, NaN where it refuses one, and the compiler's name. Its prefix must be `net`."""
    compiler, task = _host_compiler(), program.encoding.task
    main = _MAIN.format(
        entry=program.entry,
        kind=program.value if task == "regression" else "int",
        width=len(program.answer_units),
        call="net_predict(row, answer)" if task in ("regression", "multilabel") else "answer[0] = net_predict(row)",
    )
    with _folder_of(program) as folder:
        (folder / "main.c").write_text(main)
        program.rows(raw).tofile(folder / "rows")
        built = str(folder / "net.exe")
        _call([*compiler, "-std=c99", "-O1", "-o", built, "net.c", "main.c", "-lm"], folder, "check")
        _call([built, "rows", "answers"], folder, "check")
        return np.fromfile(folder / "answers").reshape(len(raw), -1) * program.answer_units, Path(compiler[0]).name


def measure(program: Program, command: str) -> tuple[int, int]:
    """The bytes of flash and of RAM that `predict` takes, linked with all that it calls and nothing else."""
    name, *flags = split_command(command) or [""]
    if not (compiler := _find(name)):
        raise OutputError(f"cannot measure the C export: the compiler {name!r} was not found")
    own_size = Path(compiler).with_name(re.sub(r"(g?cc|clang)[-.\d]*(?=(\.exe)?$)", "size", Path(compiler).name))
    if not (size := (own_size != Path(compiler) and _find(str(own_size))) or _find("size")):
        raise OutputError(f"cannot measure the C export: there is no `size` program beside {name}")
    build, predict = [compiler, "-Os", "-ffunction-sections", "-fdata-sections", *flags], f"{program.prefix}_predict"
    link = ["-Wl,--gc-sections", "-nostartfiles", f"-Wl,-e,{predict}"]
    with _folder_of(program) as folder:
        _call([*build, "-fno-lto", "-fstack-usage", "-c", "net.c"], folder, "measure")
        _call([*build, *link, "net.o", "-o", "net.elf", "-lm"], folder, "measure")
        code, data, zeros = map(int, _call([size, "net.elf"], folder, "measure").splitlines()[1].split()[:3])
        stacks = _deepest_stacks((folder / "net.c").read_text(), (folder / "net.su").read_text())
    return code + data, data + zeros + stacks[predict]


def split_command(command: str, windows: bool = os.name == "nt") -> list[str]:
    """A program and its flags. On Windows a backslash separates folders, and escapes nothing."""
    if shutil.which(command):  # a path with spaces, and no quotes
        return [command]
    try:
        return shlex.split(command.replace("\\", "\\\\") if windows else command)
    except ValueError as error:
        raise OutputError(f"cannot read the compiler's command {command!r}: {str(error).lower()}") from error


def _deepest_stacks(code: str, usage: str) -> dict[str, int]:
    """For each function, the frames along its deepest chain of calls. One that was inlined has no frame of its own."""
    frames: dict[str, int] = {}
    for name, size in re.findall(r":(\w+)[.\w]*\t(\d+)", usage):
        frames[name] = max(frames.get(name, 0), int(size))
    depths: dict[str, int] = {}
    for name, body in re.findall(r"^\w[^(\n]*?(\w+)\([^\n]*\{\n(.*?)^\}", code, re.MULTILINE | re.DOTALL):
        below = [depths.get(called, 0) for called in re.findall(r"(\w+)\(", body)]
        depths[name] = frames.get(name, 0) + max(below, default=0)
    return depths


def _host_compiler() -> list[str]:
    chosen = split_command(os.environ.get("CC", ""))
    for command in [chosen] if chosen else [["cc"], ["gcc"], ["clang"]]:
        if path := _find(command[0]):
            return [path, *command[1:]]
    cause = f"CC names {chosen[0]!r}, which was not found" if chosen else "none was found; install one or set CC"
    raise OutputError(f"checking a C export needs a C compiler, but {cause}. An .onnx export is checked without one")


def _find(program: str) -> str | None:
    return (path := shutil.which(program)) and str(Path(path).absolute())


@contextmanager
def _folder_of(program: Program) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        for suffix, text in program.export("net").files.items():
            (Path(name) / f"net{suffix}").write_text(str(text))
        yield Path(name)


def _call(command: list[str], folder: Path, purpose: str) -> str:
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    except OSError as error:
        advice = "; CC must build programs for this machine" if purpose == "check" else ""
        raise OutputError(
            f"cannot run {Path(command[0]).name} to {purpose} the C export: {error.strerror}{advice}"
        ) from error
    if done.returncode:
        cause = done.stderr.strip()[:1000] or f"exit status {done.returncode}"
        raise OutputError(f"cannot {purpose} the C export, since {Path(command[0]).name} failed: {cause}")
    return done.stdout
