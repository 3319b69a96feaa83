"""Keeping a run's unfinished jobs in the queue, once each, until all have ended."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

from umtbench.common import locks
from umtbench.common.errors import InputError
from umtbench.common.units import counted
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Failure, Outcome
from umtbench.results.outputs import log_tail
from umtbench.runner.plan import PlannedJob
from umtbench.runner.progress import Progress
from umtbench.runner.slurm.queue import MOST_TASKS, Queue, QueuedTask
from umtbench.runner.slurm.task import Task
from umtbench.settings import RunSettings
from umtbench.system.snapshot import remove_unused

log = logging.getLogger(__name__)

SUBMISSIONS = 3
_POLL_SECONDS = (1.0, 30.0)
_ORDINARY_WAITS = ("Priority", "Resources", "JobArrayTaskLimit", "BeginTime")


class Submitter:
    """It holds nothing that a new one could not learn from the folder and the queue."""

    def __init__(self, settings: RunSettings, folder: ResultsFolder) -> None:
        self._settings, self._folder, self._queue = settings, folder, Queue(settings, folder)
        self.snapshots = self._queue.root / "snapshots"
        self._last: dict[str, QueuedTask] = {}
        self._submissions: Counter[str] = Counter()

    def run(self, plan: Sequence[PlannedJob]) -> dict[str, Outcome]:
        """Give every job's outcome, by its id. An interruption leaves the queue as it is."""
        outcomes = self._folder.finished(planned.job for planned in plan)
        waiting = {planned.job.id: planned for planned in plan if planned.job.id not in outcomes}
        progress = Progress([planned.job for planned in plan], outcomes, None, self._folder)
        started, told = time.monotonic(), set(_ORDINARY_WAITS)
        try:
            while waiting:
                entries = self._tend(waiting.values())
                for job in [planned.job for planned in waiting.values()]:
                    entry, outcome = entries.get(job.id), self._folder.outcome(job.id)
                    if outcome and (outcome.is_reusable or (entry is None and job.id in self._last)):
                        outcomes[job.id] = outcome
                        del waiting[job.id]
                        progress.ended(job, outcome)
                    elif entry and entry.state == "RUNNING":
                        progress.started(job)
                reasons = sorted({e.reason for e in entries.values() if e.state == "PENDING"} - {"None"})
                for reason in set(reasons) - told:
                    log.warning("Slurm holds some jobs back, for the reason %s", reason)
                    told.add(reason)
                progress.heartbeat(f"waiting in Slurm's queue ({', '.join(reasons) or 'no reason given'})")
                shortest, longest = _POLL_SECONDS
                time.sleep(min(longest, shortest + (time.monotonic() - started) / 100) * bool(waiting))
        except KeyboardInterrupt:
            if arrays := sorted({entry.id.partition("_")[0] for entry in self._last.values()}):
                log.info("the jobs stay in Slurm's queue; `scancel %s` ends them", " ".join(arrays))
            raise
        return outcomes

    def remove_snapshots(self) -> None:
        """A task may wait in the queue for longer than its run lasts, so they stay while any does."""
        with suppress(InputError), locks.acquire(self._queue.root / "lock"):
            if all(self._folder.outcome(job_id) for job_id in self._queue.entries()):
                remove_unused(self.snapshots)

    def _tend(self, waiting: Iterable[PlannedJob]) -> dict[str, QueuedTask]:
        """Submit whatever has neither a task nor an outcome of this run. Gives the tasks, by job id."""
        with locks.acquire(self._queue.root / "lock"):
            try:
                entries = self._queue.entries()
            except InputError as error:
                if not self._last:
                    raise
                log.warning("%s; asking again", error)
                return self._last
            self._last |= entries
            by_system: dict[str, dict[str, list[PlannedJob]]] = defaultdict(lambda: defaultdict(list))
            for planned in waiting:
                if planned.job.id not in entries and self._needs_task(planned.job.id):
                    by_system[planned.job.system.name][planned.job.training].append(planned)
            for name, trainings in by_system.items():
                tasks = list(map(self._task, trainings.values()))
                for start in range(0, len(tasks), MOST_TASKS):
                    queued = self._queue.submit(tasks[start : start + MOST_TASKS])
                    array = next(iter(queued.values())).id.partition("_")[0]
                    log.info("submitted %s of %s to Slurm, as %s", counted(len(queued), "job"), name, array)
                    entries |= queued
                    self._last |= queued
        return entries

    def _needs_task(self, job_id: str) -> bool:
        outcome, last = self._folder.outcome(job_id), self._last.get(job_id)
        if outcome and (outcome.is_reusable or last):
            return False
        if last and self._submissions[job_id] == SUBMISSIONS:
            cause = f"its task ended {SUBMISSIONS} times without a result, last as Slurm's job {last.id}"
            failure = Failure(status="failed", step="slurm", cause=cause)
            if last.log.exists():
                failure.log, failure.log_tail = (
                    str(last.log.relative_to(self._folder.root)),
                    log_tail(last.log),
                )
            Outcome(failure=failure).save(self._folder.outcome_path(job_id))
            return False
        if last:
            log.warning("Slurm's job %s ended without a result, so it is submitted again", last.id)
        self._folder.outcome_path(job_id).unlink(missing_ok=True)
        self._submissions[job_id] += 1
        return True

    def _task(self, plan: list[PlannedJob]) -> Task:
        jobs, system = tuple(planned.job for planned in plan), plan[0].system
        return Task(
            jobs, system.snapshot, system.revision, system.entrant.shared, self._settings, self._folder
        )
