"""Deletes finished work, for `rerun=true` and to free a full disk."""

from collections.abc import Sequence

from umtbench.common import locks
from umtbench.common.errors import InputError
from umtbench.common.folders import remove_folder
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job


def discard_work(jobs: Sequence[Job], folder: ResultsFolder) -> None:
    """Delete the work of all the jobs first, so an interrupted rerun can go on without `rerun=true`."""
    for job in jobs:
        if not all(empty_cache(cache, folder) for cache in job.caches):
            raise _in_use_error(job)
    for job in jobs:
        training = folder.training(job.training)
        try:
            lock = locks.acquire(training / "lock", wait=False)
        except BlockingIOError:
            raise _in_use_error(job) from None
        with lock:
            (training / "training.json").unlink(missing_ok=True)
            folder.outcome_path(job.id).unlink(missing_ok=True)
            remove_folder(training / "work")


def empty_cache(cache: str, folder: ResultsFolder) -> bool:
    """Delete one of a job's `caches`. Return False, and keep it, if a job is using it."""
    if not folder.cache(cache).exists():
        return True
    try:
        with locks.acquire(folder.cache_lock(cache), wait=False):
            remove_folder(folder.cache(cache))
    except BlockingIOError:
        return False
    return True


def _in_use_error(job: Job) -> InputError:
    return InputError(f"rerun=true: another run is working on {job.title}; wait for it to end, or stop it")
