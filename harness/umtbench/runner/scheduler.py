"""Running jobs side by side, within the machine's cores and GPUs, and alongside other runs on the folder."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

from umtbench.common import locks
from umtbench.common.errors import InputError
from umtbench.common.processes import available_cores
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Failure, Job, Outcome
from umtbench.results.scorer import Scorer
from umtbench.runner.contract import Contract
from umtbench.runner.execute import execute
from umtbench.runner.plan import PlannedJob
from umtbench.runner.progress import Progress
from umtbench.runner.space import says_full, space_taken
from umtbench.runtimes.calls import Limits, Runner, Stopped
from umtbench.runtimes.registry import Runtimes, limits_of
from umtbench.settings import RunSettings

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25
_TIDYING_SECONDS = 0.5


def share_cores(settings: RunSettings) -> int:
    """How many jobs run at once, so that their threads never outnumber the cores."""
    cores = available_cores()
    if settings.threads > cores:
        raise InputError(f"threads={settings.threads} is more than the {cores} cores available")
    workers = cores // settings.threads
    if settings.jobs and settings.jobs > workers:
        log.warning(
            "jobs=%d is more than %d cores can hold; running %d at once", settings.jobs, cores, workers
        )
    return min(workers, settings.jobs or workers)


@dataclass
class _Running:
    planned: PlannedJob
    limits: Limits
    alone: bool
    beside_full_disk: bool = False
    """Whether a job that ran at the same time has met a full disk."""


class Scheduler:
    """A job that fails beside a full disk may not be at fault, so it is tried once more, alone."""

    def __init__(
        self, settings: RunSettings, workers: int, gpus: list[str], folder: ResultsFolder, scorer: Scorer
    ) -> None:
        self._settings = settings
        self._workers = workers
        self._gpus = gpus
        self._folder = folder
        self._scorer = scorer
        self._waiting: list[PlannedJob] = []
        self._to_run_alone: list[PlannedJob] = []
        self._running: dict[Future[Outcome], _Running] = {}

    def run(self, plan: Sequence[PlannedJob]) -> dict[str, Outcome]:
        """Give every job's outcome, by its id. An interruption stops all commands before it is raised."""
        outcomes = self._folder.finished(planned.job for planned in plan)
        self._waiting = [planned for planned in plan if planned.job.id not in outcomes]
        progress = Progress([planned.job for planned in plan], outcomes, self._workers, self._folder)
        try:
            with Runtimes() as runtimes:
                while self._waiting or self._to_run_alone or self._running:
                    self._start_jobs(runtimes, progress)
                    if not self._running:
                        time.sleep(_POLL_SECONDS)
                    for job, outcome in self._ended():
                        outcomes[job.id] = outcome
                        progress.ended(job, outcome)
                    progress.heartbeat("waiting for another run on this folder")
        finally:
            # Long enough for a stopped job to tidy up. One that is scoring is not waited for.
            wait(self._running, _TIDYING_SECONDS)
        return outcomes

    def _start_jobs(self, runtimes: Runtimes, progress: Progress) -> None:
        retrying = bool(self._to_run_alone)
        if self._running and (retrying or any(each.alone for each in self._running.values())):
            return
        queue = self._to_run_alone or self._waiting
        if retrying:
            # The largest is likely at fault, and gives back the room that the others need.
            queue.sort(key=lambda planned: -space_taken(planned.job, self._folder))
        else:
            queue.sort(key=lambda planned: progress.durations.rank(planned.job))
        for planned in queue[:1] if retrying else list(queue):
            if (limits := self._room_for(planned)) and (lock := self._claim(planned)):
                alone = retrying or self._workers == 1 or (len(queue) == 1 and not self._running)
                queue.remove(planned)
                if not self._folder.succeeded(planned.job.id):
                    progress.started(planned.job)
                running = _Running(planned, limits, alone)
                runner = runtimes.runner(planned.system.snapshot, planned.system.sandbox)
                self._running[_in_thread(partial(self._work, running, runtimes, runner, lock))] = running

    def _ended(self) -> Iterator[tuple[Job, Outcome]]:
        done = wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done
        outcomes = {future: future.result() for future in done}
        if any(outcome.failure and outcome.failure.disk_full for outcome in outcomes.values()):
            for running in self._running.values():
                running.beside_full_disk = True
        for future, outcome in outcomes.items():
            running = self._running.pop(future)
            if outcome.failure and running.beside_full_disk and not running.alone:
                log.info(
                    "the disk filled up beside %s, so it will run again alone", running.planned.job.title
                )
                self._to_run_alone.append(running.planned)
            else:
                yield running.planned.job, outcome

    def _room_for(self, planned: PlannedJob) -> Limits | None:
        """The job's limits, with GPUs that no running job has; or None if it must wait."""
        running = [each.limits for each in self._running.values()]
        free = [gpu for gpu in self._gpus if not any(gpu in limits.gpus for limits in running)]
        wanted = planned.job.system.gpus
        if len(running) >= self._workers or len(free) < wanted:
            return None
        resources = planned.system.snapshot.system.manifest.resources
        return limits_of(self._settings, resources, tuple(free[:wanted]))

    def _claim(self, planned: PlannedJob) -> BinaryIO | None:
        """Lock the job's training, unless another job, of this run or another, is using it."""
        try:
            return locks.acquire(self._folder.training(planned.job.training) / "lock", wait=False)
        except BlockingIOError:
            return None
        except OSError as error:
            if self._running and says_full(str(error)):
                return None
            raise

    def _work(self, running: _Running, runtimes: Runtimes, runner: Runner, lock: BinaryIO) -> Outcome:
        job, system = running.planned.job, running.planned.system
        with lock:
            if (outcome := self._folder.outcome(job.id)) and outcome.is_reusable:
                return outcome
            self._folder.outcome_path(job.id).unlink(missing_ok=True)
            contract = Contract(
                job, system.snapshot, self._folder, runner, running.limits, system.revision, [lock.fileno()]
            )
            outcome = execute(contract, self._scorer, alone=running.alone)
            if outcome.failure and runtimes.stopped:
                raise Stopped
            try:
                outcome.save(self._folder.outcome_path(job.id))
            except OSError as error:
                if running.alone or not says_full(str(error)):
                    raise
                return Outcome(
                    failure=Failure(status="failed", step="harness", cause=str(error), disk_full=True)
                )
            return outcome


def _in_thread(work: Callable[[], Outcome]) -> Future[Outcome]:
    """Python waits for the threads of a pool before it exits, which would make Ctrl-C wait for scoring."""
    future: Future[Outcome] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
