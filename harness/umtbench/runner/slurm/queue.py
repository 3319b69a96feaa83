"""Submits a results folder's tasks to Slurm."""

import io
import math
import os
import shutil
import uuid
from collections.abc import Sequence
from contextlib import redirect_stderr

import submitit
from submitit.core.utils import FailedJobError, FailedSubmissionError

from umtbench.common.errors import InputError
from umtbench.results.folder import ResultsFolder
from umtbench.runner.settings import RunSettings
from umtbench.runner.slurm.listing import JobArray, QueuedTask, queued_tasks
from umtbench.runner.slurm.task import Task

MAX_TASKS = 1000  # Slurm's default for an array's size.
_SCORING_MEMORY = 10**9  # It is added to the system's memory cap.
_MAX_REQUEUES = 200
_WARNING_SECONDS = 30


class Queue:
    def __init__(self, settings: RunSettings, folder: ResultsFolder) -> None:
        if missing := ", ".join(name for name in ("sbatch", "squeue", "srun") if not shutil.which(name)):
            raise InputError(f"executor=slurm needs {missing} on PATH; run it on a cluster's login node")
        self._settings, self.root = settings, folder.slurm

    def tasks(self) -> dict[str, QueuedTask]:
        """Return the tasks by job id. Raise InputError if Slurm does not answer, since tasks may exist."""
        return queued_tasks(self.root, f"--user={os.getuid()}")

    def submit(self, tasks: Sequence[Task]) -> dict[str, QueuedTask]:
        """Submit tasks of one system as one array."""
        folder = self.root / f"umtbench-{uuid.uuid4().hex[:12]}"
        JobArray(tasks=[[job.id for job in task.jobs] for task in tasks]).save(folder / "batch.json")
        executor = submitit.SlurmExecutor(folder, max_num_timeout=_MAX_REQUEUES)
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
            job.id: QueuedTask(entry.job_id, "PENDING", "None", entry.paths.stdout)
            for task, entry in zip(tasks, queued, strict=True)
            for job in task.jobs
        }

    def _resources(self, task: Task) -> dict[str, object]:
        settings, system = self._settings, task.system
        memory = settings.limits(system.snapshot.system.manifest.resources).memory
        options = {name.replace("-", "_"): value or True for name, value in settings.slurm.items()}
        options.pop("time", None)
        user_sets_gpus = options.keys() & {"gres", "gpus", "gpus_per_task"}
        user_sets_memory = options.keys() & {"mem_per_cpu", "mem_per_gpu"}
        total_memory = (memory or 0) + _SCORING_MEMORY
        return {
            "time": math.ceil(settings.slurm_seconds / 60),
            "cpus_per_task": settings.threads,
            # From Slurm 22.05 on, srun does not inherit this.
            "srun_args": [f"--cpus-per-task={settings.threads}"],
            "gpus_per_node": None if user_sets_gpus else system.setting.gpus or None,
            "mem": None if user_sets_memory or not memory else f"{math.ceil(total_memory / 2**20)}M",
            "array_parallelism": settings.jobs or MAX_TASKS,
            "signal_delay_s": _WARNING_SECONDS,
            "stderr_to_stdout": True,
            "wckey": None,
            "additional_parameters": {"requeue": True, **options},
        }
