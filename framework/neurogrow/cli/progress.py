"""The progress bar, shown on a terminal only."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

from neurogrow.components.hooks import Epoch, Progress, hookimpl
from neurogrow.components.registry import Registry

EPOCH_INTERVAL = 0.1
"""Seconds between the epochs that are shown. The others' errors are never worked out."""


class Observer:
    def __init__(self, bar: progress.Progress, labelled: bool) -> None:
        self._bar, self._labelled = bar, labelled
        self._task = bar.add_task("Training", total=None, figures="", epoch="")
        self._shown = 0.0

    @hookimpl
    def neurogrow_observe_epoch(self, epoch: Epoch) -> None:
        if (now := time.monotonic()) > self._shown + EPOCH_INTERVAL:
            self._shown = now
            self._bar.update(self._task, epoch=f"epoch {epoch.number:,.0f}, error {epoch.error:.3g}")

    @hookimpl
    def neurogrow_observe(self, progress: Progress) -> None:
        error = f"{progress.error:.1%} wrong" if self._labelled else f"squared error {progress.error:.3g}"
        self._bar.update(
            self._task,
            description="Choosing the size" if progress.phase == "search" else "Growing",
            completed=progress.neurons,
            total=progress.max_neurons,
            figures=f"{progress.neurons:.0f} of at most {progress.max_neurons} neurons, {error}"
            + " (held out)" * progress.held_out,
        )


@contextmanager
def showing_progress(registry: Registry, labelled: bool) -> Iterator[None]:
    columns = (
        progress.TextColumn("{task.description}"),
        progress.BarColumn(20),
        progress.TextColumn("{task.fields[figures]}"),
        progress.TextColumn("{task.fields[epoch]}"),
        progress.TimeElapsedColumn(),
    )
    if not sys.stderr.isatty():
        yield
        return
    with _bar(*columns) as bar:
        registry.add(Observer(bar, labelled))
        yield


@contextmanager
def counting(title: str) -> Iterator[Callable[[int, int], None]]:
    """A bar to be told how many jobs are done, and of how many."""
    columns = (title, progress.BarColumn(20), progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    with _bar(*columns) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _bar(*columns: str | progress.ProgressColumn) -> progress.Progress:
    return progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
