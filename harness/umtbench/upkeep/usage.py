"""Finds out which processes and Slurm tasks are using a results folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Self

from umtbench.common import locks
from umtbench.common.errors import InputError
from umtbench.results.folder import ResultsFolder
from umtbench.runner.execution.activity import Activity, LiveActivity, is_locked, live_activities
from umtbench.runner.slurm.listing import QueuedTask, job_arrays, queued_tasks
from umtbench.upkeep.layout import SNAPSHOTS, entries

_SQUEUE_SECONDS = 20


@dataclass
class FolderUsage:
    """Each mapping is by job id."""

    running: dict[str, Activity] = field(default_factory=dict)
    in_run: dict[str, LiveActivity] = field(default_factory=dict)
    """The newest live run that had this job to do. The job may have ended since."""
    queued: dict[str, QueuedTask] = field(default_factory=dict)
    unknown: set[str] = field(default_factory=set)
    """The pending jobs that were submitted to Slurm, if Slurm cannot be asked."""
    slurm_error: str | None = None
    has_command: bool = False
    """True if a command is using the folder. It may have text that no job names yet."""

    @classmethod
    def of(cls, folder: ResultsFolder) -> Self:
        """Nothing is written, and no lock that a run needs is taken."""
        usage = cls()
        usage.has_command = any(is_locked(path / "lock") for path in entries(folder.snapshots, SNAPSHOTS))
        for live in sorted(live_activities(folder), key=lambda live: live.written):
            if live.activity.step:
                usage.running |= dict.fromkeys(live.activity.jobs, live.activity)
            else:
                usage.in_run |= dict.fromkeys(live.activity.jobs, live)
        usage._ask_slurm(folder)
        return usage

    @property
    def busy(self) -> set[str]:
        """The jobs that a process or a task is known to need."""
        return {*self.running, *self.in_run, *self.queued}

    @property
    def is_idle(self) -> bool:
        return not (self.has_command or self.busy)

    def _ask_slurm(self, folder: ResultsFolder) -> None:
        arrays = job_arrays(folder.slurm)
        pending = {job for array in arrays.values() for job in array.jobs if _is_pending(folder, job)}
        if not (arrays := {name: array for name, array in arrays.items() if array.jobs & pending}):
            return
        try:
            # By name, so that the tasks of another user of this folder are found too.
            self.queued = queued_tasks(folder.slurm, arrays, f"--name={','.join(arrays)}", _SQUEUE_SECONDS)
        except InputError as error:
            self.unknown, self.slurm_error = pending, str(error)
            return
        # A file server may keep the locks of a node that has crashed.
        for job_id, activity in list(self.running.items()):
            task = self.queued.get(job_id)
            if activity.slurm_name in arrays and (task is None or task.state == "PENDING"):
                del self.running[job_id]


def _is_pending(folder: ResultsFolder, job_id: str) -> bool:
    return folder.job_folder(job_id).is_dir() and not folder.outcome_path(job_id).exists()


@contextmanager
def held_usage(folder: ResultsFolder, *, dry_run: bool) -> Iterator[FolderUsage]:
    """Until the block ends, a run that starts waits, and no other process changes the jobs' records."""
    with ExitStack() as stack:
        if not dry_run:
            stack.enter_context(locks.acquire(folder.snapshots / "lock"))
            stack.enter_context(folder.locked())
        yield FolderUsage.of(folder)
