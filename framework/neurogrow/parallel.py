"""Keeping to the number of cores that the user gave."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache, cached_property, lru_cache
from typing import Any, TypeVar

from neurogrow.errors import SpecError

T = TypeVar("T")
R = TypeVar("R")

_this_thread = threading.local()


class cached_in_parallel(cached_property[T]):
    """A `cached_property` that several objects can work out at once. In Python 3.11 they would take turns."""

    lock = property(lambda self: nullcontext(), lambda self, lock: None)


def cores(jobs: int) -> int:
    """As in scikit-learn, −1 means all cores and −2 all but one."""
    if jobs == 0:
        raise SpecError("jobs must be a number of cores, or -1 for all of them; not 0")
    if jobs > 0:
        return jobs
    import joblib

    return max(int(joblib.cpu_count()) + 1 + jobs, 1)


def map_on_threads(work: Callable[[T], R], items: Iterable[T], jobs: int) -> list[R]:
    """Work that is itself on one of these threads starts no more."""
    items = list(items)
    if min(jobs, len(items)) <= 1 or getattr(_this_thread, "is_worker", False):
        return [work(item) for item in items]
    pool = _pool(jobs, os.getpid(), threading.get_ident())
    try:
        return list(pool.map(work, items))
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait for the others
        _pool.cache_clear()
        raise


@lru_cache(maxsize=8)
def _pool(jobs: int, process: int, caller: int) -> ThreadPoolExecutor:
    """Threads are kept, since some work takes only a millisecond. Each caller has its own, as has a forked process."""
    return ThreadPoolExecutor(jobs, initializer=setattr, initargs=(_this_thread, "is_worker", True))


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS would otherwise start a thread for each core, and round differently for each number of them."""
    return _libraries().limit(limits=1, user_api="blas")  # type: ignore[no-any-return]


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401 (SciPy has a BLAS of its own, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
