"""A results folder's tasks in Slurm's queue. Slurm itself says what is there, through `squeue` alone."""

import io
import math
import os
import shutil
import subprocess
import uuid
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass
from pathlib import Path

import submitit
from submitit.core.utils import FailedJobError, FailedSubmissionError

from umtbench.common.errors import InputError
from umtbench.common.records import Record
from umtbench.results.folder import ResultsFolder
from umtbench.runner.slurm.task import Task
from umtbench.runtimes.registry import limits_of
from umtbench.settings import RunSettings

MOST_TASKS = 1000  # Slurm's default for an array's size.
_OWN_MEMORY = 10**9  # For scoring, beside the system's cap.
_REQUEUES = 200
_WARNING_SECONDS = 30
_SQUEUE = ["squeue", "--all", "--array", "--noheader", f"--user={os.getuid()}", "--format=%j|%K|%i|%T|%r"]


class Batch(Record):
    """One array, written before it is submitted. Its folder's name is its name in the queue."""

    tasks: list[list[str]]
    """The ids of each task's jobs."""


@dataclass(frozen=True)
class QueuedTask:
    """A task that is waiting, running or ending."""

    id: str
    state: str
    reason: str
    log: Path


def require_slurm() -> None:
    if lacking := [name for name in ("sbatch", "squeue", "srun") if not shutil.which(name)]:
        raise InputError(
            f"executor=slurm needs {', '.join(lacking)} on PATH; run it on a cluster's login node"
        )


class Queue:
    def __init__(self, settings: RunSettings, folder: ResultsFolder) -> None:
        self._settings, self.root = settings, folder.root / "slurm"

    def entries(self) -> dict[str, QueuedTask]:
        """By job id. Raises InputError if Slurm does not answer, which must never pass for an empty queue."""
        # Each of these variables would hide some tasks.
        env = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
        listing = subprocess.run(_SQUEUE, capture_output=True, text=True, errors="replace", env=env)
        if listing.returncode:
            raise InputError(f"squeue failed: {listing.stderr.strip()}")
        batches = {path.parent.name for path in self.root.glob("*/batch.json")}
        found: dict[str, QueuedTask] = {}
        rows = [line.split("|", 4) for line in listing.stdout.splitlines()]
        for name in batches.intersection(row[0] for row in rows):
            tasks = Batch.load(self.root / name / "batch.json").tasks
            for _, index, task, state, reason in (row for row in rows if row[0] == name):
                entry = QueuedTask(task, state, reason, self.root / name / f"{task}_0_log.out")
                found |= dict.fromkeys(tasks[int(index) if index.isdigit() else 0], entry)
        return found

    def submit(self, tasks: Sequence[Task]) -> dict[str, QueuedTask]:
        """As one array, so they must be of one system."""
        folder = self.root / f"umtbench-{uuid.uuid4().hex[:12]}"
        Batch(tasks=[[job.id for job in task.jobs] for task in tasks]).save(folder / "batch.json")
        executor = submitit.SlurmExecutor(folder, max_num_timeout=_REQUEUES)
        executor.update_parameters(job_name=folder.name, **self._resources(tasks[0]))
        conf = {name: value for name, value in os.environ.items() if name.startswith("SLURM_CONF")}
        try:
            # Submitted from within a job, tasks would otherwise inherit that job's allocation.
            # submitit prints sbatch's refusal, which its error holds too.
            with submitit.helpers.clean_env(), redirect_stderr(io.StringIO()):
                os.environ.update(conf)
                queued = executor.submit_array(tasks)
        except (FailedJobError, FailedSubmissionError) as error:
            raise InputError(f"Slurm refused the jobs; check the slurm. keys: {str(error).strip()}") from None
        return {
            job.id: QueuedTask(own.job_id, "PENDING", "None", own.paths.stdout)
            for task, own in zip(tasks, queued, strict=True)
            for job in task.jobs
        }

    def _resources(self, task: Task) -> dict[str, object]:
        settings, memory = (
            self._settings,
            limits_of(self._settings, task.snapshot.system.manifest.resources).memory,
        )
        options: dict[str, object] = {"requeue": True} | {
            name.replace("-", "_"): value or True for name, value in settings.slurm.items() if name != "time"
        }
        own_gpus = options.keys() & {"gres", "gpus", "gpus_per_task"}
        own_memory = options.keys() & {"mem_per_cpu", "mem_per_gpu"}
        return {
            "time": math.ceil(settings.slurm_seconds / 60),
            "cpus_per_task": settings.threads,
            # From Slurm 22.05 on, srun does not inherit this.
            "srun_args": [f"--cpus-per-task={settings.threads}"],
            "gpus_per_node": None if own_gpus else task.jobs[0].system.gpus or None,
            "mem": f"{math.ceil((memory + _OWN_MEMORY) / 2**20)}M" if memory and not own_memory else None,
            "array_parallelism": settings.jobs or MOST_TASKS,
            "signal_delay_s": _WARNING_SECONDS,
            "stderr_to_stdout": True,
            "wckey": None,
            "additional_parameters": options,
        }
