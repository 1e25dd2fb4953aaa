"""Running fits here, in local processes, or on a Dask cluster. Each worker gets the tables once."""

import logging
import pickle
import tempfile
import time
import uuid
import warnings
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias, cast

import cloudpickle
import joblib

from neurogrow.comparison.fits import CrossValidation, FitResult, Job
from neurogrow.errors import TrainingError

CONNECT_SECONDS = 5
RESTART_SECONDS = 20
"""How long a cluster may be without a worker. Dask takes a few seconds to replace one that has died."""
POLL_SECONDS = 0.1

Finished: TypeAlias = Generator[tuple[Job, FitResult], None, None]


class WorkersGoneError(Exception):
    """Nothing is left to do the remaining fits."""


def run_locally(work: CrossValidation, jobs: Sequence[Job], processes: int) -> Finished:
    if processes == 1:
        yield from map(work.run, jobs)
        return
    with tempfile.TemporaryDirectory(prefix="neurogrow-") as folder:
        (path := Path(folder, "work")).write_bytes(cloudpickle.dumps(work))
        waiting = dict.fromkeys(jobs)

        def attempt(some: list[Job]) -> Finished:
            pool = joblib.Parallel(processes, return_as="generator_unordered", batch_size=1)
            for job, outcome in pool(joblib.delayed(_run)(path, job) for job in some):
                del waiting[job]
                yield job, outcome

        try:
            yield from attempt(list(waiting))
        except BrokenProcessPool:  # a process died: go on an entrant at a time, to find whose fault it is
            for name in dict.fromkeys(job.name for job in waiting):
                try:
                    yield from attempt([job for job in waiting if job.name == name])
                except BrokenProcessPool:
                    killed = {"error": "it killed its worker process"}
                    yield from ((job, killed) for job in waiting if job.name == name)


def run_on_cluster(work: CrossValidation, jobs: Sequence[Job], address: str) -> Finished:
    with _connect(address) as client:
        with warnings.catch_warnings():
            # Unlike scattered data, a task's result outlives the workers that hold it, so the size is worth it.
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = client.submit(bytes, cloudpickle.dumps(work), key=f"tables-{uuid.uuid4()}")
        futures = {client.submit(_run, shared, tuple(job), pure=False): job for job in jobs}
        for future, result in _as_completed(client, list(futures), address):
            if future.status == "cancelled":
                raise WorkersGoneError(f"the scheduler at {address} has gone")
            if future.status == "error":
                result = futures[future], {"error": f"on the cluster: {result[0].__name__}: {result[1]}"}
            yield result


def _connect(address: str) -> Any:
    try:
        import distributed
    except ImportError:
        raise TrainingError("running on a scheduler needs Dask: pip install 'dask[distributed]'") from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise TrainingError(f"no Dask scheduler answers at {address}: {error}") from None
    try:
        client.wait_for_workers(1, timeout=6 * CONNECT_SECONDS)
    except TimeoutError:
        client.close()
        advice = f"start one with `dask worker {address}`"
        raise TrainingError(f"the scheduler at {address} has no workers; {advice}") from None
    return client


def _as_completed(client: Any, futures: Sequence[Any], address: str) -> Iterator[tuple[Any, Any]]:
    """Each future with its result. Dask itself would wait for ever on a cluster with no workers."""
    import distributed

    completed = distributed.as_completed(futures, loop=client.loop, with_results=True, raise_errors=False)
    deadline = None
    while not completed.is_empty():
        if completed.has_ready():
            yield next(completed)
            continue
        time.sleep(POLL_SECONDS)
        if _has_workers(client):
            deadline = None
        elif deadline is None:
            deadline = time.monotonic() + RESTART_SECONDS
            logging.getLogger("neurogrow").info(f"The cluster has no workers; waiting {RESTART_SECONDS} s for one.")
        elif time.monotonic() > deadline:
            raise WorkersGoneError(f"the last worker of the scheduler at {address} has gone")


def _has_workers(client: Any) -> bool:
    try:
        return client.status == "running" and bool(client.nthreads())
    except OSError:
        return False


def _run(packed: bytes | Path, job: tuple[str, str, int, int]) -> tuple[Job, FitResult]:
    return _unpacked(packed).run(Job(*job))


@lru_cache(maxsize=1)  # a worker unpacks the work once
def _unpacked(packed: bytes | Path) -> CrossValidation:
    return cast("CrossValidation", pickle.loads(packed if isinstance(packed, bytes) else packed.read_bytes()))
