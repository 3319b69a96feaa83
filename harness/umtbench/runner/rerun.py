"""`rerun=true`: removing finished work, so that it is done again."""

from collections.abc import Sequence

from umtbench.common import locks
from umtbench.common.errors import InputError
from umtbench.common.folders import remove_folder
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job
from umtbench.runner.space import empty_cache


def discard_work(jobs: Sequence[Job], folder: ResultsFolder) -> None:
    """All at once, so that a run that goes on after an interruption repeats the rest without being told."""
    for job in jobs:
        if not empty_cache(job, folder):
            raise _in_use(job)
    for job in jobs:
        home = folder.training(job.training)
        try:
            lock = locks.acquire(home / "lock", wait=False)
        except BlockingIOError:
            raise _in_use(job) from None
        with lock:
            (home / "training.json").unlink(missing_ok=True)
            folder.outcome_path(job.id).unlink(missing_ok=True)
            remove_folder(home / "work")


def _in_use(job: Job) -> InputError:
    return InputError(f"rerun=true: another run is working on {job.title}; wait for it to end, or stop it")
