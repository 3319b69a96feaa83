"""Running jobs side by side, within the machine's cores and GPUs, and alongside other runs on the folder."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import BinaryIO

from umtbench import locks
from umtbench.calls import Limits, Runner
from umtbench.errors import InputError
from umtbench.jobs.contract import Contract
from umtbench.jobs.execute import execute
from umtbench.jobs.folder import ResultsFolder
from umtbench.jobs.model import Outcome
from umtbench.jobs.plan import PlannedJob
from umtbench.jobs.progress import Progress
from umtbench.jobs.runtimes import Runtimes, limits_of
from umtbench.jobs.scorer import Scorer
from umtbench.processes import available_cores
from umtbench.settings import RunSettings

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25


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


class Scheduler:
    def __init__(
        self, settings: RunSettings, workers: int, gpus: list[str], folder: ResultsFolder, scorer: Scorer
    ) -> None:
        self._settings = settings
        self._workers = workers
        self._gpus = gpus
        self._folder = folder
        self._scorer = scorer

    def run(self, plan: Sequence[PlannedJob]) -> dict[str, Outcome]:
        """Give every job's outcome, by its id. An interruption stops all commands before it is raised."""
        outcomes = self._folder.finished(planned.job for planned in plan)
        waiting = [planned for planned in plan if planned.job.id not in outcomes]
        progress = Progress([planned.job for planned in plan], outcomes, self._workers, self._folder)
        running: dict[Future[Outcome], tuple[PlannedJob, Limits]] = {}
        with Runtimes() as runtimes, ThreadPoolExecutor(self._workers) as pool:
            try:
                while waiting or running:
                    waiting.sort(key=lambda planned: progress.durations.rank(planned.job))
                    for planned in list(waiting):
                        limits = self._room_for(planned, [limits for _, limits in running.values()])
                        if limits and (lock := self._claim(planned)):
                            waiting.remove(planned)
                            if not self._folder.succeeded(planned.job.id):
                                progress.started(planned.job)
                            runner = runtimes.runner(planned.system, planned.sandbox)
                            running[pool.submit(self._work, planned, runner, limits, lock)] = planned, limits
                    if not running:
                        time.sleep(_POLL_SECONDS)
                    for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                        job = running.pop(future)[0].job
                        outcomes[job.id] = future.result()
                        progress.ended(job, outcomes[job.id])
                    progress.heartbeat("waiting for another run on this folder")
            finally:
                runtimes.stop()
        return outcomes

    def _room_for(self, planned: PlannedJob, running: Sequence[Limits]) -> Limits | None:
        """The job's limits, with GPUs that no running job has; or None if it must wait."""
        free = [gpu for gpu in self._gpus if not any(gpu in limits.gpus for limits in running)]
        wanted = planned.job.system.gpus
        if len(running) >= self._workers or len(free) < wanted:
            return None
        return limits_of(self._settings, planned.system.manifest.resources, tuple(free[:wanted]))

    def _claim(self, planned: PlannedJob) -> BinaryIO | None:
        """Lock the job's training, unless another job, of this run or another, is using it."""
        try:
            return locks.acquire(self._folder.training(planned.job.training) / "lock", wait=False)
        except BlockingIOError:
            return None

    def _work(self, planned: PlannedJob, runner: Runner, limits: Limits, lock: BinaryIO) -> Outcome:
        job = planned.job
        with lock:
            outcome = self._folder.outcome(job.id)
            if outcome is None or not outcome.stands:
                self._folder.outcome_path(job.id).unlink(missing_ok=True)
                contract = Contract(job, planned.system, self._folder, runner, limits, [lock.fileno()])
                outcome = execute(contract, self._scorer)
                outcome.save(self._folder.outcome_path(job.id))
            return outcome
