"""Submits each unfinished job to Slurm, unless it is in the queue already, and waits for them all."""

import logging
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from umtbench.common import locks
from umtbench.common.errors import InputError
from umtbench.common.units import counted
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job, Outcome
from umtbench.runner.execution.activity import announce_run
from umtbench.runner.prepared_system import PreparedSystem
from umtbench.runner.progress import Progress
from umtbench.runner.settings import RunSettings
from umtbench.runner.slurm.attempts import Attempts
from umtbench.runner.slurm.listing import QueuedTask, preempted_tasks
from umtbench.runner.slurm.queue import Queue, QueueFull
from umtbench.runner.slurm.task import NODE_CHECK, Task
from umtbench.system.snapshot import remove_unused, snapshot_folder

log = logging.getLogger(__name__)

_MAX_POLL_SECONDS = 30
_ORDINARY_WAITS = ("None", "Priority", "Resources", "JobArrayTaskLimit", "BeginTime")


class Submitter:
    """All its state is in the results folder and in Slurm's queue, so a new submitter can take over."""

    def __init__(self, settings: RunSettings) -> None:
        self._settings, self._folder = settings, ResultsFolder(settings.out.resolve())
        self._queue = Queue(settings, self._folder)
        self._attempts = Attempts(self._folder.root)
        # By job id: the task that each waiting job has, or the one that gave it its outcome.
        self._tasks: dict[str, QueuedTask] = {}
        self._has_had_tasks = False
        self._topics_warned_of: set[str] = set()

    @contextmanager
    def snapshot_folder(self) -> Iterator[Path]:
        """Snapshots are kept while any task is in the queue, because a task may outlast its run."""
        parent = self._queue.root / "snapshots"
        # The first folder stays empty. Its lock tells `bench clean` that a run is using the results.
        with snapshot_folder(self._folder.snapshots), snapshot_folder(parent, keep=True) as path:
            yield path
        with suppress(InputError), locks.acquire(self._queue.root / "lock"):
            if not self._queue.tasks(lambda job_id: not self._folder.outcome_path(job_id).exists()):
                remove_unused(parent)

    def run(self, jobs: Sequence[Job], systems: Mapping[str, PreparedSystem]) -> dict[str, Outcome]:
        """Return every job's outcome, by its id. An interruption leaves the queue as it is."""
        outcomes = self._folder.finished(jobs)
        waiting = {job.id: job for job in jobs if job.id not in outcomes}
        with announce_run(self._folder, list(waiting.values())):
            progress, started = Progress(jobs, outcomes, None, self._folder), time.monotonic()
            try:
                while waiting:
                    in_queue = self._update_queue(waiting, systems)
                    outcomes |= self._take_ended(waiting, in_queue, progress)
                    self._log_reasons(in_queue.values(), progress)
                    if waiting:
                        time.sleep(min(_MAX_POLL_SECONDS, 1 + (time.monotonic() - started) / 100))
            except KeyboardInterrupt:
                if self._tasks:
                    log.info("the jobs stay in Slurm's queue; %s ends them", _scancel(self._tasks.values()))
                raise
        return outcomes

    def _take_ended(
        self, waiting: dict[str, Job], in_queue: Mapping[str, QueuedTask], progress: Progress
    ) -> dict[str, Outcome]:
        """Remove the jobs that have ended from `waiting`, and return their outcomes."""
        ended, refused = {}, set()
        for job in list(waiting.values()):
            task, outcome = in_queue.get(job.id), self._folder.outcome(job.id)
            if outcome and (outcome.is_reusable or (task is None and job.id in self._tasks)):
                ended[job.id] = outcome
                del waiting[job.id]
                self._tasks.pop(job.id, None)
                progress.ended(job, outcome)
                if outcome.failure and outcome.failure.step == NODE_CHECK:
                    refused.add(job.system.name)
            elif task and task.state == "RUNNING":
                progress.started(job)
        for name in refused:
            # The other nodes may be different, so only the user can decide to cancel the other tasks.
            if others := [t for i, t in self._tasks.items() if waiting[i].system.name == name]:
                self._warn_once(
                    f"system {name}",
                    f"the other tasks of {name} will fail too on nodes like that one; to stop them, end this "
                    f"command and run {_scancel(others)}. slurm.exclude= or slurm.constraint= avoids nodes",
                )
        return ended

    def _log_reasons(self, tasks: Iterable[QueuedTask], progress: Progress) -> None:
        reasons = sorted({task.reason for task in tasks if task.state == "PENDING"} - {"None"})
        for reason in (reason for reason in reasons if reason not in _ORDINARY_WAITS):
            self._warn_once(reason, f"Slurm holds some jobs back, for the reason {reason}")
        progress.heartbeat(f"waiting in Slurm's queue ({', '.join(reasons) or 'no reason given'})")

    def _update_queue(
        self, waiting: Mapping[str, Job], systems: Mapping[str, PreparedSystem]
    ) -> dict[str, QueuedTask]:
        """Submit the jobs that have no task and no outcome of this run. Return the tasks, by job id."""
        with locks.acquire(self._queue.root / "lock"):
            try:
                in_queue = self._queue.tasks(lambda job_id: job_id in waiting)
                self._count_lost_tasks(self._tasks.keys() - in_queue.keys())
            except InputError as error:
                if not self._has_had_tasks:
                    raise InputError(
                        f"{error}; an earlier run's tasks may be in that queue, so try again later. If you "
                        f"know that none are, delete their scripts and logs, {self._queue.root}/umtbench-*"
                    ) from None
                log.warning("%s; asking again", error)
                return dict(self._tasks)
            self._tasks |= in_queue
            self._has_had_tasks |= bool(in_queue)
            self._submit_missing(waiting.values(), systems, in_queue)
        return in_queue

    def _count_lost_tasks(self, left_queue: Iterable[str]) -> None:
        """Forget each task that gave its job no outcome, so that the job gets another; or fail the job."""
        lost = {job_id: self._tasks[job_id] for job_id in left_queue if not self._folder.outcome(job_id)}
        preempted, repeated = preempted_tasks(set(lost.values())), set()
        for job_id, task in lost.items():
            if failure := self._attempts.count(job_id, task, is_preempted=task in preempted):
                Outcome(failure=failure).save(self._folder.outcome_path(job_id))
            else:
                repeated.add(self._tasks.pop(job_id))
        for task in repeated:
            event = "was pre-empted" if task in preempted else "ended without a result"
            log.warning("Slurm's job %s %s, so it is submitted again", task.id, event)

    def _submit_missing(
        self, jobs: Collection[Job], systems: Mapping[str, PreparedSystem], in_queue: dict[str, QueuedTask]
    ) -> None:
        """Submit as many tasks as `jobs=` and Slurm allow, and add them to `in_queue`."""
        missing: dict[str, dict[str, list[Job]]] = defaultdict(lambda: defaultdict(list))
        for job in jobs:
            if job.id not in self._tasks and not self._folder.succeeded(job.id):
                self._folder.outcome_path(job.id).unlink(missing_ok=True)
                missing[job.system.name][job.training].append(job)
        try:
            for name, by_training in missing.items():
                groups = map(tuple, by_training.values())
                tasks = [Task(group, systems[name], self._settings, self._folder) for group in groups]
                queued = {in_queue[job.id] for job in jobs if job.system.name == name and job.id in in_queue}
                for submitted in self._submit_arrays(name, tasks, len(queued)):
                    in_queue |= submitted
                    self._tasks |= submitted
                    self._has_had_tasks = True
        except QueueFull:
            if not self._has_had_tasks:  # The limit may be 0, as for an account that has expired.
                raise
            self._warn_of_held_tasks("Slurm limits how many jobs you may have in its queue")

    def _submit_arrays(
        self, name: str, tasks: Sequence[Task], queued: int
    ) -> Iterator[dict[str, QueuedTask]]:
        """Submit the tasks of a system that has `queued` others in the queue. Yield each array's tasks."""
        limit = self._settings.jobs
        while tasks:
            # Slurm applies the limit to each array alone, so only the first array may be larger than it.
            room = limit - queued if limit and queued else len(tasks)
            if room <= 0:
                self._warn_of_held_tasks(f"Slurm cannot apply jobs={limit} across several arrays")
                return
            submitted = self._queue.submit(tasks[:room])
            first, count = next(iter(submitted.values())), len(set(submitted.values()))
            where = first.array_id + (f" on cluster {first.cluster}" if first.cluster else "")
            log.info("submitted %s of %s to Slurm, as %s", counted(len(submitted), "job"), name, where)
            yield submitted
            tasks, queued = tasks[count:], queued + count

    def _warn_of_held_tasks(self, cause: str) -> None:
        self._warn_once(cause, f"{cause}, so keep this command running; it adds tasks as others end")

    def _warn_once(self, topic: str, message: str) -> None:
        if topic not in self._topics_warned_of:
            self._topics_warned_of.add(topic)
            log.warning("%s", message)


def _scancel(tasks: Iterable[QueuedTask]) -> str:
    """Return the command that cancels these tasks' arrays. An id means nothing on another cluster."""
    by_cluster: dict[str | None, set[str]] = defaultdict(set)
    for task in tasks:
        by_cluster[task.cluster].add(task.array_id)
    commands = (
        " ".join(["scancel", *([f"--clusters={cluster}"] if cluster else []), *sorted(ids)])
        for cluster, ids in by_cluster.items()
    )
    return f"`{'; '.join(commands)}`"
