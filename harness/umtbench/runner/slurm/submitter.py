"""Submits each unfinished job to Slurm, unless it is in the queue already, and waits for them all."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from umtbench.common import locks
from umtbench.common.errors import InputError
from umtbench.common.units import counted
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Failure, Job, Outcome
from umtbench.results.outputs import log_tail
from umtbench.runner.execution.activity import announce_run
from umtbench.runner.prepared_system import PreparedSystem
from umtbench.runner.progress import Progress
from umtbench.runner.settings import RunSettings
from umtbench.runner.slurm.listing import QueuedTask
from umtbench.runner.slurm.queue import MAX_TASKS, Queue
from umtbench.runner.slurm.task import Task
from umtbench.system.snapshot import remove_unused, snapshot_folder

log = logging.getLogger(__name__)

MAX_SUBMISSIONS = 3
_MAX_POLL_SECONDS = 30
_ORDINARY_WAITS = ("Priority", "Resources", "JobArrayTaskLimit", "BeginTime")


class Submitter:
    """All its state is in the results folder and in Slurm's queue, so a new submitter can take over."""

    def __init__(self, settings: RunSettings) -> None:
        self._settings, self._folder = settings, ResultsFolder(settings.out.resolve())
        self._queue = Queue(settings, self._folder)
        self._last_tasks: dict[str, QueuedTask] = {}
        self._submissions: Counter[str] = Counter()

    @contextmanager
    def snapshot_folder(self) -> Iterator[Path]:
        """Snapshots are kept while any task is in the queue, because a task may outlast its run."""
        parent = self._queue.root / "snapshots"
        # The first folder stays empty. Its lock tells `bench clean` that a run is using the results.
        with snapshot_folder(self._folder.snapshots), snapshot_folder(parent, keep=True) as path:
            yield path
        with suppress(InputError), locks.acquire(self._queue.root / "lock"):
            if all(self._folder.outcome(job_id) for job_id in self._queue.tasks()):
                remove_unused(parent)

    def run(self, jobs: Sequence[Job], systems: Mapping[str, PreparedSystem]) -> dict[str, Outcome]:
        """Return every job's outcome, by its id. An interruption leaves the queue as it is."""
        outcomes = self._folder.finished(jobs)
        with announce_run(self._folder, [job for job in jobs if job.id not in outcomes]):
            return self._wait(jobs, systems, outcomes)

    def _wait(
        self, jobs: Sequence[Job], systems: Mapping[str, PreparedSystem], outcomes: dict[str, Outcome]
    ) -> dict[str, Outcome]:
        waiting = {job.id: job for job in jobs if job.id not in outcomes}
        progress = Progress(jobs, outcomes, None, self._folder)
        started, known_reasons = time.monotonic(), set(_ORDINARY_WAITS)
        try:
            while waiting:
                tasks = self._submit_missing(waiting.values(), systems)
                for job in list(waiting.values()):
                    task, outcome = tasks.get(job.id), self._folder.outcome(job.id)
                    if outcome and (outcome.is_reusable or (task is None and job.id in self._last_tasks)):
                        outcomes[job.id] = outcome
                        del waiting[job.id]
                        progress.ended(job, outcome)
                    elif task and task.state == "RUNNING":
                        progress.started(job)
                reasons = sorted({t.reason for t in tasks.values() if t.state == "PENDING"} - {"None"})
                for reason in set(reasons) - known_reasons:
                    log.warning("Slurm holds some jobs back, for the reason %s", reason)
                    known_reasons.add(reason)
                progress.heartbeat(f"waiting in Slurm's queue ({', '.join(reasons) or 'no reason given'})")
                if waiting:
                    time.sleep(min(_MAX_POLL_SECONDS, 1 + (time.monotonic() - started) / 100))
        except KeyboardInterrupt:
            if arrays := sorted({task.id.partition("_")[0] for task in self._last_tasks.values()}):
                log.info("the jobs stay in Slurm's queue; `scancel %s` ends them", " ".join(arrays))
            raise
        return outcomes

    def _submit_missing(
        self, jobs: Iterable[Job], systems: Mapping[str, PreparedSystem]
    ) -> dict[str, QueuedTask]:
        """Submit each job that has neither a task nor an outcome of this run. Return the tasks, by job id."""
        with locks.acquire(self._queue.root / "lock"):
            try:
                in_queue = self._queue.tasks()
            except InputError as error:
                if not self._last_tasks:
                    raise
                log.warning("%s; asking again", error)
                return self._last_tasks
            self._last_tasks |= in_queue
            by_system: dict[str, dict[str, list[Job]]] = defaultdict(lambda: defaultdict(list))
            for job in jobs:
                if job.id not in in_queue and self._needs_task(job.id):
                    by_system[job.system.name][job.training].append(job)
            for name, by_training in by_system.items():
                groups = map(tuple, by_training.values())
                tasks = [Task(group, systems[name], self._settings, self._folder) for group in groups]
                for start in range(0, len(tasks), MAX_TASKS):
                    queued = self._queue.submit(tasks[start : start + MAX_TASKS])
                    array = next(iter(queued.values())).id.partition("_")[0]
                    log.info("submitted %s of %s to Slurm, as %s", counted(len(queued), "job"), name, array)
                    in_queue |= queued
                    self._last_tasks |= queued
        return in_queue

    def _needs_task(self, job_id: str) -> bool:
        """Decide whether to submit a job that is not in the queue. After too many tries, fail the job."""
        outcome, last = self._folder.outcome(job_id), self._last_tasks.get(job_id)
        if outcome and (outcome.is_reusable or last):
            return False
        if last and self._submissions[job_id] == MAX_SUBMISSIONS:
            cause = f"its task ended {MAX_SUBMISSIONS} times without a result, last as Slurm's job {last.id}"
            failure = Failure(status="failed", step="slurm", cause=cause)
            if last.log.exists():
                failure.log = str(last.log.relative_to(self._folder.root))
                failure.log_tail = log_tail(last.log)
            Outcome(failure=failure).save(self._folder.outcome_path(job_id))
            return False
        if last:
            log.warning("Slurm's job %s ended without a result, so it is submitted again", last.id)
        self._folder.outcome_path(job_id).unlink(missing_ok=True)
        self._submissions[job_id] += 1
        return True
