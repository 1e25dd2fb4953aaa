"""What the parts of a benchmark report."""

import math
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """A row of docs/published-results.md. The page shows the median and the range of `values`, one per seed.
    There may be several such series.

    `least` and `most` are targets for the median. Here and below, targets are only printed in the terminal.
    """

    method: str
    task: str
    values: Sequence[float]
    published: str = ""
    patches: Sequence[int] = ()
    least: float = -math.inf
    most: float = math.inf


@dataclass(frozen=True)
class Ratio:
    """A row of docs/performance.md: the peer's cost divided by ours, so that above 1 is in our favour."""

    work: str
    peer: str
    ours: float
    theirs: float
    target: float | None = None
    unit: str = "s"
    remark: str = ""


@dataclass(frozen=True)
class Bound:
    """A row of docs/performance.md that has no peer: a cost, or its growth ("×"), and the most that it may be."""

    work: str
    value: float
    most: float
    unit: str
    remark: str = ""


@dataclass(frozen=True)
class Cells:
    """A row of docs/performance.md that is already laid out, by the heading of each cell."""

    cells: Mapping[str, str]


def best_time(work, repeats=3, clock=time.process_time):
    """The least time of several calls, after one that warms caches and compiles kernels."""
    work()
    return min(timed(work, clock) for _ in range(repeats))


def timed(work, clock=time.process_time):
    began = clock()
    work()
    return clock() - began


def children_time():
    """A clock for commands: the processor time of the child processes that have ended."""
    times = os.times()
    return times.children_user + times.children_system
