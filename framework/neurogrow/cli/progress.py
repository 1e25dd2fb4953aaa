"""The progress bar, shown on a terminal only."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from rich.console import Console
from rich.progress import BarColumn, TimeElapsedColumn
from rich.progress import Progress as Bar

from neurogrow.components.hooks import Epoch, Progress
from neurogrow.components.registry import Registry

EPOCH_INTERVAL = 0.1
"""Seconds between the epochs that are shown. The others' errors are never worked out."""


@contextmanager
def showing_progress(registry: Registry, labelled: bool) -> Iterator[None]:
    shown = 0.0

    def show_epoch(epoch: Epoch) -> None:
        nonlocal shown
        if (now := time.monotonic()) > shown + EPOCH_INTERVAL:
            shown = now
            update(epoch=f"epoch {epoch.number:,.0f}, error {epoch.error:.3g}")

    def show_step(progress: Progress) -> None:
        error = f"{progress.error:.1%} wrong" if labelled else f"squared error {progress.error:.3g}"
        update(
            description="Choosing the size" if progress.phase == "search" else "Growing",
            completed=progress.neurons,
            total=progress.max_neurons,
            figures=f"{progress.neurons:.0f} of at most {progress.max_neurons} neurons, {error}"
            + " (held out)" * progress.held_out,
        )

    if sys.stderr.isatty():
        registry.listen(neurogrow_observe_epoch=show_epoch, neurogrow_observe=show_step)
    with progress_bar("Training") as update:
        yield


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[..., None]]:
    """Gives rich's `update` for one task, which also takes the texts `figures` and `epoch`."""
    if not sys.stderr.isatty():
        yield lambda **_: None
        return
    columns = "{task.description}", BarColumn(20), "{task.fields[figures]}", "{task.fields[epoch]}", TimeElapsedColumn()
    with Bar(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        yield partial(bar.update, bar.add_task(title, total=None, figures="", epoch=""))
