"""Lists a results folder's tasks in Slurm's queue with `squeue`. It avoids submitit's slow import."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.common.records import Record

_SQUEUE = ["squeue", "--all", "--array", "--noheader", "--format=%j|%K|%i|%T|%r"]


class JobArray(Record):
    """The record of one job array, saved before it is submitted. Its folder is named like the array."""

    tasks: list[list[str]]
    """The ids of each task's jobs."""


@dataclass(frozen=True)
class QueuedTask:
    """A task that is waiting, running or ending."""

    id: str
    state: str
    reason: str
    log: Path


def job_arrays(root: Path) -> dict[str, JobArray]:
    """Every array that was submitted from the folder `root`, by its name."""
    return {path.parent.name: JobArray.load(path) for path in sorted(root.glob("*/batch.json"))}


def queued_tasks(root: Path, selection: str, timeout: float | None = None) -> dict[str, QueuedTask]:
    """Return the tasks by job id. Raise InputError if Slurm does not answer, since tasks may exist.

    `selection` is an option of `squeue` that narrows its list.
    """
    # Each of these variables would hide some tasks.
    env = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    try:
        listing = subprocess.run(
            [*_SQUEUE, selection], capture_output=True, text=True, errors="replace", env=env, timeout=timeout
        )
    except FileNotFoundError:
        raise InputError("squeue is not on PATH") from None
    except subprocess.TimeoutExpired:
        raise InputError(f"squeue did not answer in {timeout} seconds") from None
    if listing.returncode:
        raise InputError(f"squeue failed: {listing.stderr.strip()}")
    batches = {path.parent.name for path in root.glob("*/batch.json")}
    by_job: dict[str, QueuedTask] = {}
    rows = [line.split("|", 4) for line in listing.stdout.splitlines()]
    for name in batches.intersection(row[0] for row in rows):
        tasks = JobArray.load(root / name / "batch.json").tasks
        for _, index, task, state, reason in (row for row in rows if row[0] == name):
            entry = QueuedTask(task, state, reason, root / name / f"{task}_0_log.out")
            by_job |= dict.fromkeys(tasks[int(index) if index.isdigit() else 0], entry)
    return by_job


def task_logs(root: Path, job_id: str) -> list[Path]:
    """The log of each task that has had this job, oldest first."""
    logs: list[Path] = []
    for name, array in job_arrays(root).items():
        for index in (index for index, jobs in enumerate(array.tasks) if job_id in jobs):
            # A single task is submitted as a plain job, whose id has no index.
            logs += (root / name).glob(f"*_{index}_0_log.out" if len(array.tasks) > 1 else "*_0_log.out")
    return sorted(logs, key=lambda log: log.stat().st_mtime_ns)
