"""Running a contest's trials here, in local processes, or on a Dask cluster. Each worker gets the contest once."""

import hashlib
import pickle
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import cloudpickle
import joblib

from neurogrow.comparison.contest import Contest, Trial
from neurogrow.errors import TrainingError

CONNECT_SECONDS = 5
Job = tuple[str, int]

_unpacked: dict[str, Contest] = {}
"""The contest that this worker process is serving."""


def run_locally(contest: Contest, work: Sequence[Job], jobs: int) -> Iterator[Trial]:
    if jobs == 1:
        yield from (contest.run(name, fold) for name, fold in work)
        return
    with tempfile.TemporaryDirectory(prefix="neurogrow-") as folder:
        (path := Path(folder, "contest")).write_bytes(cloudpickle.dumps(contest))
        waiting = dict.fromkeys(work)

        def attempt(some: list[Job]) -> Iterator[Trial]:
            pool = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1)
            for trial in pool(joblib.delayed(_from_file)(path, name, fold) for name, fold in some):
                del waiting[trial.name, trial.fold]
                yield trial

        try:
            yield from attempt(list(waiting))
        except BrokenProcessPool:  # a process died: go on an entrant at a time, to find whose fault it is
            for name in dict.fromkeys(name for name, _ in waiting):
                try:
                    yield from attempt([job for job in waiting if job[0] == name])
                except BrokenProcessPool:
                    yield from (Trial(*job, error="it killed its worker process") for job in waiting if job[0] == name)


def run_on_cluster(contest: Contest, work: Sequence[Job], address: str) -> Iterator[Trial]:
    try:
        import distributed
    except ImportError:
        raise TrainingError("running on a scheduler needs Dask: pip install 'dask[distributed]'") from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise TrainingError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * CONNECT_SECONDS)
        except TimeoutError:
            raise TrainingError(
                f"the scheduler at {address} has no workers; start one with `dask worker {address}`"
            ) from None
        packed = cloudpickle.dumps(contest)
        key = hashlib.sha256(packed).hexdigest()
        with warnings.catch_warnings():
            # Unlike scattered data, a task's result outlives the workers that hold it, so the size is worth it.
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = client.submit(bytes, packed, key=f"contest-{key}")
        futures = {client.submit(_from_bytes, key, shared, *job, pure=False): job for job in work}
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                yield future.result()
            except Exception as error:
                yield Trial(*futures[future], error=f"on the cluster: {type(error).__name__}: {error}")


def _from_file(path: Path, name: str, fold: int) -> Trial:
    return _contest(str(path), path.read_bytes).run(name, fold)


def _from_bytes(key: str, packed: bytes, name: str, fold: int) -> Trial:
    return _contest(key, lambda: packed).run(name, fold)


def _contest(key: str, fetch: Callable[[], bytes]) -> Contest:
    if (contest := _unpacked.get(key)) is None:
        _unpacked.clear()
        contest = _unpacked[key] = pickle.loads(fetch())
    return contest
