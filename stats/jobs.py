"""Parallel, resumable execution of independent jobs, on local cores or on a cluster."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, Protocol

import joblib
from joblib.parallel import get_active_backend
from threadpoolctl import threadpool_limits
from tqdm import tqdm

# Small enough to balance the workers' load, and to lose little work on an interruption.
BATCH_SIZE = 20


class CheckpointStore(Protocol):
    """Finished results, keyed by the hash of their job. A dict satisfies this protocol."""

    def get(self, key: str, /) -> Any: ...
    def __setitem__(self, key: str, value: Any, /) -> None: ...


def run_jobs[Key: Hashable](
    label: str, jobs: Mapping[Key, Callable[[], Any]], store: CheckpointStore | None = None
) -> dict[Key, Any]:
    """Call each job, a `functools.partial`, unless `store` has its result.

    All cores are used unless `joblib.parallel_config` says otherwise. Jobs carry their own seeds, so
    the backend and the number of workers change no result.
    """
    hashes = {name: str(joblib.hash(job)) for name, job in jobs.items()} if store is not None else {}
    results = {name: store.get(hashes[name]) if store is not None else None for name in jobs}
    pending = [name for name in jobs if results[name] is None]
    if not pending:
        return results
    parallel = joblib.Parallel(get_active_backend()[1] or -1, return_as="generator", batch_size=1)  # pyright: ignore[reportArgumentType]
    finished = parallel(joblib.delayed(_run_single_threaded)(jobs[name]) for name in pending)
    progress = tqdm(finished, label, len(jobs), initial=len(jobs) - len(pending), unit="step", delay=1)
    for result, name in zip(progress, pending, strict=True):
        results[name] = result
        if store is not None:
            store[hashes[name]] = result
    return results


def split_into_batches(count: int) -> list[range]:
    """Split `range(count)` into one range for each job."""
    return [range(start, min(start + BATCH_SIZE, count)) for start in range(0, count, BATCH_SIZE)]


def _run_single_threaded(job: Callable[[], Any]) -> Any:
    # Threads inside a worker would compete for the cores, and could change the order of a sum.
    with threadpool_limits(1):
        return job()
