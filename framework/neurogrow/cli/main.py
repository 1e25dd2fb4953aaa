"""The entry point. Each command imports what it needs when it runs, so that the others start quickly."""

import atexit
import errno
import gc
import io
import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

import typer

from neurogrow.cli import catalogue, compare, evaluate, explain, export, fit, new, pictures, predict, specs, trace
from neurogrow.cli.terminal import tell
from neurogrow.errors import NeurogrowError, NeurogrowWarning
from neurogrow.notes import NoteWarning

BAD_INPUT, INTERRUPTED, CLOSED_PIPE, TERMINATED = 2, 130, 141, 143
_WRITE_FAILURES = {errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF}
if os.name == "nt":
    _WRITE_FAILURES.add(errno.EINVAL)  # how Windows reports a closed pipe

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    fit.fit,
    predict.predict,
    evaluate.evaluate,
    explain.explain,
    pictures.render,
    pictures.report,
    export.export,
    compare.compare,
    specs.validate,
    specs.truth_table,
    trace.trace,
    specs.schema,
    catalogue.plugins,
    catalogue.examples,
):
    app.command()(command)
app.add_typer(new.app, name="new")


@app.callback(invoke_without_command=True)
def _about(version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False) -> None:
    """Neural networks that choose their own size. Try: neurogrow fit iris --diagram iris.svg"""
    if version:
        from importlib import metadata

        print(f"neurogrow {metadata.version('neurogrow')}")
        raise typer.Exit


@contextmanager
def _sigterm_as_interrupt() -> Iterator[None]:
    """SIGTERM saves and tidies up as Ctrl-C does, but has its own exit code."""
    received = []

    def interrupt(number: int, frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    if threading.current_thread() is not threading.main_thread():  # only that thread may handle signals
        yield
        return
    before = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
        if received:
            sys.exit(TERMINATED)


def _run(arguments: list[str] | None) -> None:
    if sys.stdout is None:
        raise OSError(errno.EBADF, "standard output is closed")
    try:
        app(arguments, prog_name="neurogrow")
    except SystemExit as ending:
        if isinstance(ending.__context__, BrokenPipeError):  # typer has turned it into exit code 1
            raise ending.__context__ from None
        raise
    finally:
        sys.stdout.flush()


def main(arguments: list[str] | None = None) -> None:
    """Run a command, and exit. Bad input exits 2 with a message; NEUROGROW_DEBUG=1 shows the traceback."""
    gc.set_threshold(100_000)  # a large model is a million small objects; the default walks them again and again
    atexit.register(gc.freeze)  # or Python would walk them all once more as it exits
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    logger, notes = logging.getLogger("neurogrow"), logging.StreamHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(notes)
    try:
        with warnings.catch_warnings(), _sigterm_as_interrupt():
            warnings.simplefilter("default", NeurogrowWarning)
            warnings.simplefilter("ignore", NoteWarning)  # the commands print their notes themselves
            warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
            _run(arguments)
    except NeurogrowError as error:
        if os.environ.get("NEUROGROW_DEBUG"):
            raise
        for line in str(error).split("\n"):
            tell(f"error: {line}")
        sys.exit(BAD_INPUT)
    except MemoryError:
        tell("error: there is not enough memory for this; use fewer rows or a smaller budget")
        sys.exit(BAD_INPUT)
    except OSError as error:
        if error.filename is not None or error.errno not in _WRITE_FAILURES:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would complain as it exits
        if error.errno == errno.EPIPE:  # the reader, such as `head`, has had enough
            sys.exit(CLOSED_PIPE)
        with suppress(OSError):  # standard error may be on the same disk
            tell(f"error: cannot write the output: {error.strerror}")
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        logger.removeHandler(notes)
