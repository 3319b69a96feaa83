"""Submits a results folder's tasks to Slurm."""

import io
import math
import os
import shutil
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stderr, suppress
from pathlib import Path

import submitit
from submitit.core.utils import FailedJobError, FailedSubmissionError

from umtbench.common.errors import InputError
from umtbench.common.folders import remove_folder
from umtbench.results.folder import ResultsFolder
from umtbench.runner.settings import RunSettings
from umtbench.runner.slurm.attempts import MAX_REQUEUES
from umtbench.runner.slurm.listing import JobArray, QueuedTask, chosen_cluster, job_arrays, queued_tasks
from umtbench.runner.slurm.options import sbatch_options, sbatch_variables
from umtbench.runner.slurm.task import Task

_MAX_TASKS = 1000  # Slurm's default for an array's size.
_WARNING_SECONDS = 30


class ArrayTooLarge(InputError):
    """The array exceeds the cluster's MaxArraySize or max_array_tasks."""


class QueueFull(InputError):
    """The user, the account or the QOS may not have so many more jobs in the queue."""


class Queue:
    def __init__(self, settings: RunSettings, folder: ResultsFolder) -> None:
        if missing := ", ".join(name for name in ("sbatch", "squeue", "srun") if not shutil.which(name)):
            raise InputError(f"executor=slurm needs {missing} on PATH; run it on a cluster's login node")
        self._settings, self.root = settings, folder.slurm
        self._array_size = _MAX_TASKS

    def tasks(self, is_wanted: Callable[[str], bool]) -> dict[str, QueuedTask]:
        """Return the tasks by job id. Raise InputError if Slurm does not answer, since tasks may exist.

        Only the clusters that were given one of the wanted jobs are asked.
        """
        arrays = {name: a for name, a in job_arrays(self.root).items() if any(map(is_wanted, a.jobs))}
        tasks = queued_tasks(self.root, arrays, f"--user={os.getuid()}")
        return {job_id: task for job_id, task in tasks.items() if is_wanted(job_id)}

    def submit(self, tasks: Sequence[Task]) -> dict[str, QueuedTask]:
        """Submit the first of one system's tasks as one array. Raise QueueFull if not even one fits.

        The limits on its size differ by cluster, account and QOS, so Slurm's refusals are used to find them.
        """
        while True:
            tasks = tasks[: self._array_size]
            try:
                return self._submit_array(tasks)
            except (ArrayTooLarge, QueueFull):
                if len(tasks) == 1:
                    raise
                self._array_size = math.ceil(len(tasks) / 2)

    def _submit_array(self, tasks: Sequence[Task]) -> dict[str, QueuedTask]:
        folder = self.root / f"umtbench-{uuid.uuid4().hex[:12]}"
        options = sbatch_options(self._settings, tasks[0].system)
        array = JobArray(tasks=[[job.id for job in t.jobs] for t in tasks], clusters=options.get("clusters"))
        array.save(folder / "batch.json")
        executor, variables = self._executor(folder, options), sbatch_variables(options)
        conf = {name: value for name, value in os.environ.items() if name.startswith("SLURM_CONF")}
        try:
            # Submitted from within a job, tasks would otherwise inherit that job's allocation.
            # submitit prints sbatch's refusal, which its error holds too.
            with submitit.helpers.clean_env(), redirect_stderr(io.StringIO()):
                os.environ.update(conf | variables)
                queued = executor.submit_array(tasks)
        except (FailedJobError, FailedSubmissionError) as error:
            # Otherwise every later run would ask for this array, perhaps at a cluster that does not exist.
            remove_folder(folder)
            raise _refusal(str(error).strip(), variables) from None
        if array.clusters and (array.clusters == "all" or "," in array.clusters):
            with suppress(InputError):  # submitit does not pass on the cluster that sbatch names.
                array.clusters = chosen_cluster(folder.name, array.clusters) or array.clusters
                array.save(folder / "batch.json")
        return {
            job.id: QueuedTask(entry.job_id, "PENDING", "None", entry.paths.stdout, array.clusters)
            for task, entry in zip(tasks, queued, strict=True)
            for job in task.jobs
        }

    def _executor(self, folder: Path, options: Mapping[str, str]) -> submitit.SlurmExecutor:
        settings = self._settings
        executor = submitit.SlurmExecutor(folder, max_num_timeout=MAX_REQUEUES)
        executor.update_parameters(
            job_name=folder.name,
            time=math.ceil(settings.slurm_seconds / 60),
            cpus_per_task=settings.threads,
            # From Slurm 22.05 on, srun does not inherit this.
            srun_args=[f"--cpus-per-task={settings.threads}"],
            array_parallelism=settings.jobs or _MAX_TASKS,
            signal_delay_s=_WARNING_SECONDS,
            stderr_to_stdout=True,
            wckey=None,
            additional_parameters={name: value or True for name, value in options.items()},
        )
        return executor


def _refusal(message: str, variables: Mapping[str, str]) -> InputError:
    places = ", ".join(["the slurm. keys", *sorted(variables)])
    if "SubmitJob" in message:  # As in QOSMaxSubmitJobPerUserLimit and AssocGrpSubmitJobsLimit.
        return QueueFull(
            f"Slurm takes no more of your jobs; wait for some to end, or check the account and the QOS in "
            f"{places}: {message}"
        )
    kind = ArrayTooLarge if "Invalid job array specification" in message else InputError
    return kind(f"Slurm refused the jobs; check {places}: {message}")
