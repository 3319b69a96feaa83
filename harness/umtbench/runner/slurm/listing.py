"""Lists a results folder's tasks in Slurm's queue with `squeue`. It avoids submitit's slow import."""

import os
import subprocess
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.common.records import Record


class JobArray(Record):
    """The record of one job array, saved before it is submitted. Its folder is named like the array."""

    tasks: list[list[str]]
    """The ids of each task's jobs."""
    clusters: str | None = None
    """The cluster that has the array, or a list with commas until Slurm has chosen. None is the local one."""

    @property
    def jobs(self) -> set[str]:
        return {job_id for task in self.tasks for job_id in task}


@dataclass(frozen=True)
class QueuedTask:
    """A task that is waiting, running or ending."""

    id: str
    state: str
    reason: str
    log: Path
    cluster: str | None

    @property
    def array_id(self) -> str:
        return self.id.partition("_")[0]


def job_arrays(root: Path) -> dict[str, JobArray]:
    """Every array that was submitted from the folder `root`, by its name."""
    # The record of an array that Slurm refuses is deleted, perhaps at this moment.
    paths = sorted(root.glob("*/batch.json"))
    return {path.parent.name: array for path in paths if (array := JobArray.find(path))}


def queued_tasks(
    root: Path, arrays: Mapping[str, JobArray], selection: str, timeout: float | None = None
) -> dict[str, QueuedTask]:
    """Return the arrays' tasks by job id. Raise InputError if Slurm does not answer, since tasks may exist.

    `selection` is an option of `squeue` that narrows its list.
    """
    by_job: dict[str, QueuedTask] = {}
    for clusters in dict.fromkeys(array.clusters for array in arrays.values()):
        for cluster, line in _squeue([selection, "--format=%j|%K|%i|%T|%r"], clusters, timeout):
            if (array := arrays.get(line.partition("|")[0])) and array.clusters == clusters:
                name, index, task, state, reason = line.split("|", 4)
                entry = QueuedTask(task, state, reason, root / name / f"{task}_0_log.out", cluster)
                by_job |= dict.fromkeys(array.tasks[int(index) if index.isdigit() else 0], entry)
    return by_job


def chosen_cluster(name: str, clusters: str) -> str | None:
    """Return the one of `clusters` that has the array, or None if none says that it has."""
    lines = _squeue([f"--name={name}", "--states=all", "--format=%j"], clusters)
    return next((cluster for cluster, line in lines if line == name), None)


def preempted_tasks(ended: Collection[QueuedTask]) -> set[QueuedTask]:
    """Return those of these tasks that Slurm ended to make room for another job.

    Two sources are needed. `squeue` forgets a task after MinJobAge, and the log of a task that exits within
    its GraceTime does not give the cause.
    """
    found = {task for task in ended if task.log.exists() and b"DUE TO PREEMPTION" in task.log.read_bytes()}
    options = [f"--user={os.getuid()}", "--states=all", "--Format=JobArrayID:40,State:40,PreemptTime:40"]
    for cluster in {task.cluster for task in ended if task not in found}:
        tasks = {task.id: task for task in ended if task.cluster == cluster}
        for _, line in _squeue(options, cluster):
            task_id, state, time = line.split(maxsplit=2)
            if task_id in tasks and (state == "PREEMPTED" or time.strip() not in ("N/A", "None")):
                found.add(tasks[task_id])
    return found


def task_logs(root: Path, job_id: str) -> list[Path]:
    """The log of each task that has had this job, oldest first."""
    logs: list[Path] = []
    for name, array in job_arrays(root).items():
        for index in (index for index, jobs in enumerate(array.tasks) if job_id in jobs):
            # A single task is submitted as a plain job, whose id has no index.
            logs += (root / name).glob(f"*_{index}_0_log.out" if len(array.tasks) > 1 else "*_0_log.out")
    return sorted(logs, key=lambda log: log.stat().st_mtime_ns)


def _squeue(
    options: Sequence[str], clusters: str | None, timeout: float | None = None
) -> Iterator[tuple[str | None, str]]:
    """Yield each line of the listing with its cluster. The columns' titles are among the lines."""
    # Given a list, squeue would leave out a cluster that is down, and still succeed.
    for asked in clusters.split(",") if clusters else [None]:
        cluster = asked
        # With --noheader, squeue would not name the clusters that `all` stands for.
        for line in _run_squeue(options, asked, timeout).splitlines():
            if line.startswith("CLUSTER: "):
                cluster = line.removeprefix("CLUSTER: ")
            elif line:
                yield cluster, line


def _run_squeue(options: Sequence[str], cluster: str | None, timeout: float | None) -> str:
    title = f"squeue --clusters={cluster}" if cluster else "squeue"
    # Each of these variables would hide some tasks.
    env = {key: value for key, value in os.environ.items() if not key.startswith("SQUEUE_")}
    env.pop("SLURM_CLUSTERS", None)
    command = ["squeue", "--all", "--array", *options, *([f"--clusters={cluster}"] if cluster else [])]
    try:
        listing = subprocess.run(
            command, capture_output=True, text=True, errors="replace", env=env, timeout=timeout
        )
    except FileNotFoundError:
        raise InputError("squeue is not on PATH") from None
    except subprocess.TimeoutExpired:
        raise InputError(f"{title} did not answer in {timeout} seconds") from None
    if listing.returncode:
        raise InputError(f"{title} failed: {listing.stderr.strip()}")
    return listing.stdout
