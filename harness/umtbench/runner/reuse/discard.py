"""Deletes finished work, for `rerun=true` and to free a full disk."""

from collections.abc import Sequence
from contextlib import suppress

from umtbench.common import locks
from umtbench.common.errors import InputError
from umtbench.common.folders import remove_folder
from umtbench.common.records import Damaged
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job, Translation


def discard_work(jobs: Sequence[Job], stored: Sequence[Job], folder: ResultsFolder) -> set[str]:
    """Delete the work of all the jobs first, so an interrupted rerun can go on without `rerun=true`.

    Return the ids of the other `stored` jobs that lost their outcome.
    """
    for job in jobs:
        if not all(empty_cache(cache, folder) for cache in job.caches):
            raise _in_use_error(job)
    others = discard_copies(jobs, stored, folder)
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
    return others


def discard_copies(jobs: Sequence[Job], stored: Sequence[Job], folder: ResultsFolder) -> set[str]:
    """Delete what other jobs hold for the same inputs as `jobs`. Return the ids of those with an outcome."""
    ids, trainings = {job.id for job in jobs}, {job.training for job in jobs}
    caches = {job.translate_cache for job in jobs}
    inputs = {given for job in jobs for given in _inputs(job, folder)}
    others = [job for job in stored if job.id not in ids and job.translate_cache in caches]
    for training in {job.training for job in others} - trainings:
        for path in (folder.training(training) / "translations").glob("*.json"):
            with suppress(Damaged):
                if (translation := Translation.find(path)) and translation.given in inputs:
                    path.unlink(missing_ok=True)
    discarded = {job.id for job in others if inputs & _inputs(job, folder)}
    for job_id in discarded:
        folder.outcome_path(job_id).unlink(missing_ok=True)
    return discarded


def _inputs(job: Job, folder: ResultsFolder) -> set[str]:
    with suppress(Damaged):
        if outcome := folder.outcome(job.id):
            return {step.given for step in outcome.steps if isinstance(step, Translation)} - {""}
    return set()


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
