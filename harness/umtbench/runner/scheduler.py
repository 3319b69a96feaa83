"""`executor=local`: runs jobs in parallel on this machine. Other runs may share the results folder."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

from umtbench.common.errors import InputError
from umtbench.common.processes import available_cores
from umtbench.results.model import Job, Outcome
from umtbench.runner.execution.activity import announce_run
from umtbench.runner.execution.full_disk import bytes_used, mentions_full_disk
from umtbench.runner.execution.job_runner import JobRunner
from umtbench.runner.progress import Progress
from umtbench.runner.settings import RunSettings

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25
_CLEANUP_SECONDS = 0.5


def count_workers(settings: RunSettings) -> int:
    """Return how many jobs run at once. Their threads never outnumber the cores."""
    cores = available_cores()
    if settings.threads > cores:
        raise InputError(f"threads={settings.threads} is more than the {cores} cores available")
    most = cores // settings.threads
    if settings.jobs and settings.jobs > most:
        log.warning("jobs=%d is more than %d cores can hold; running %d at once", settings.jobs, cores, most)
    return min(most, settings.jobs or most)


@dataclass
class _RunningJob:
    job: Job
    gpus: tuple[str, ...]
    alone: bool
    disk_was_full: bool = False
    """True if the disk filled up while the job ran, whichever job filled it."""


class Scheduler:
    """If a job fails while the disk is full, another job may be the cause, so it runs once more, alone."""

    def __init__(self, job_runner: JobRunner, workers: int, gpus: Sequence[str]) -> None:
        self._job_runner, self._folder = job_runner, job_runner.folder
        self._workers, self._gpus = workers, gpus
        self._waiting: list[Job] = []
        self._to_run_alone: list[Job] = []
        self._running: dict[Future[Outcome], _RunningJob] = {}

    def run(self, jobs: Sequence[Job]) -> dict[str, Outcome]:
        """Return every job's outcome, by its id. An interruption stops all commands before it is raised."""
        outcomes = self._folder.finished(jobs)
        self._waiting = [job for job in jobs if job.id not in outcomes]
        progress = Progress(jobs, outcomes, self._workers, self._folder)
        try:
            with announce_run(self._folder, self._waiting):
                while self._waiting or self._to_run_alone or self._running:
                    self._start_jobs(progress)
                    if not self._running:
                        time.sleep(_POLL_SECONDS)
                    for job, outcome in self._collect_ended():
                        outcomes[job.id] = outcome
                        progress.ended(job, outcome)
                    progress.heartbeat("waiting for another run on this folder")
        finally:
            self._job_runner.runtimes.stop()
            # Give the stopped jobs time to clean up, but do not wait for a job that is scoring.
            wait(self._running, _CLEANUP_SECONDS)
        return outcomes

    def _start_jobs(self, progress: Progress) -> None:
        retrying = bool(self._to_run_alone)
        if self._running and (retrying or any(running.alone for running in self._running.values())):
            return
        queue = self._to_run_alone or self._waiting
        if retrying:
            # The largest job probably filled the disk. When it fails, it frees space for the others.
            queue.sort(key=lambda job: -bytes_used(job, self._folder))
        else:
            queue.sort(key=progress.durations.rank)
        for job in queue[:1] if retrying else list(queue):
            if len(self._running) >= self._workers:
                return
            busy_gpus = {gpu for running in self._running.values() for gpu in running.gpus}
            gpus = tuple(gpu for gpu in self._gpus if gpu not in busy_gpus)[: job.system.gpus]
            if len(gpus) == job.system.gpus and (lock := self._try_lock(job)):
                alone = retrying or self._workers == 1 or (len(queue) == 1 and not self._running)
                queue.remove(job)
                if not self._folder.succeeded(job.id):
                    progress.started(job)
                work = partial(self._job_runner.run, job, lock, gpus, alone=alone)
                self._running[_in_thread(work)] = _RunningJob(job, gpus, alone)

    def _try_lock(self, job: Job) -> BinaryIO | None:
        """Return None if another job, of this run or another, is using the job's training."""
        try:
            return self._job_runner.lock(job, wait=False)
        except BlockingIOError:
            return None
        except OSError as error:
            if self._running and mentions_full_disk(str(error)):
                return None
            raise

    def _collect_ended(self) -> Iterator[tuple[Job, Outcome]]:
        done = wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done
        outcomes = {future: future.result() for future in done}
        if any(outcome.failure and outcome.failure.disk_full for outcome in outcomes.values()):
            for running in self._running.values():
                running.disk_was_full = True
        for future, outcome in outcomes.items():
            running = self._running.pop(future)
            if outcome.failure and running.disk_was_full and not running.alone:
                log.info("the disk filled up beside %s, so it will run again alone", running.job.title)
                self._to_run_alone.append(running.job)
            else:
                yield running.job, outcome


def _in_thread(work: Callable[[], Outcome]) -> Future[Outcome]:
    """Use a daemon thread. Python waits for a pool's threads at exit, so Ctrl-C would wait for scoring."""
    future: Future[Outcome] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
