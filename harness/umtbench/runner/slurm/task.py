"""The code that runs on a node: the jobs that share one training, one after another."""

import logging
import os
import signal
import socket
from dataclasses import dataclass, replace

from submitit.helpers import Checkpointable

from umtbench.common.errors import InputError
from umtbench.common.names import listed
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Failure, Job
from umtbench.results.scorer import Scorer
from umtbench.runner.execution.commands import run_preflight
from umtbench.runner.execution.job_runner import JobRunner
from umtbench.runner.prepared_system import PreparedSystem
from umtbench.runtimes.gpus import require_gpus
from umtbench.runtimes.manager import RuntimeManager
from umtbench.runtimes.settings import RuntimeSettings

log = logging.getLogger(__name__)

NODE_CHECK = "preflight"
"""The step at which a job fails if its system cannot run on the node."""

# Slurm signals a task's processes in no fixed order, so a command may die before the task is signalled.
_SIGNAL_SECONDS = 3


@dataclass(frozen=True)
class Task(Checkpointable):
    """A task keeps its state in the results folder, so Slurm can stop it and queue it again unchanged."""

    jobs: tuple[Job, ...]
    system: PreparedSystem
    settings: RuntimeSettings
    folder: ResultsFolder

    def __call__(self) -> None:
        # submitit ignores SIGTERM, and a cancelled task would then record its command's death as a failure.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with RuntimeManager(self.settings, self.folder.root) as runtimes:
            system, gpus = self.system, tuple[str, ...]()
            try:
                gpus = require_gpus(system.setting.gpus, system.setting.name)[: system.setting.gpus]
                self._check_weights()
                self._prepare_runtime(runtimes)
                run_preflight(system, runtimes, self.folder, gpus, starting=True)
            except InputError as error:
                node = os.environ.get("SLURMD_NODENAME") or socket.gethostname()
                failure = Failure(status="failed", step=NODE_CHECK, cause=f"on the node {node}: {error}")
                system = replace(system, failure=failure)
            systems, scorer = {system.setting.name: system}, Scorer(self.folder)
            job_runner = JobRunner(systems, self.folder, runtimes, scorer, failure_delay=_SIGNAL_SECONDS)
            for job in self.jobs:
                log.info("%s", job.title)
                job_runner.run(job, job_runner.lock(job), gpus)

    def _check_weights(self) -> None:
        for weights in self.system.weights.values():
            if changed := weights.changed():
                raise InputError(
                    f"{listed(changed)} of the weights {weights.record.name} is missing or has changed; "
                    "keep the weights, or HF_HOME, in a folder that all nodes share"
                )

    def _prepare_runtime(self, runtimes: RuntimeManager) -> None:
        system, submitted = self.system, self.system.setting.image
        image = runtimes.open(system.runtime).prepare(system.snapshot, system.setting.gpus, submitted)
        if image and submitted and image.id != submitted.id:
            raise InputError(
                f"{image.name} is not the image that was submitted; "
                "give every node the same image, and do not replace it while tasks are in the queue"
            )
