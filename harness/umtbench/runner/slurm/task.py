"""What runs on a node: the jobs that share one training, one after another."""

import logging
import signal
import time
from dataclasses import dataclass

from submitit.helpers import Checkpointable

from umtbench.common import locks
from umtbench.common.errors import InputError
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Failure, Job, Outcome
from umtbench.results.scorer import Scorer
from umtbench.runner.contract import Contract
from umtbench.runner.execute import execute
from umtbench.runner.revisions import Revision
from umtbench.runtimes.docker.builder import SandboxBuilder
from umtbench.runtimes.docker.sandbox import Sandbox
from umtbench.runtimes.docker.sharing import Shared
from umtbench.runtimes.gpus import require_gpus
from umtbench.runtimes.registry import Runtimes, limits_of
from umtbench.settings import RuntimeSettings
from umtbench.system.snapshot import Snapshot

log = logging.getLogger(__name__)

# Slurm signals all of a task's processes, in no order, so a command may die just before this one is told.
_SIGNAL_SECONDS = 3


@dataclass(frozen=True)
class Task(Checkpointable):
    """At its time limit, or when pre-empted, it is queued again as it is: all its state is in the folder."""

    jobs: tuple[Job, ...]
    snapshot: Snapshot
    revision: Revision
    shared: Shared | None
    settings: RuntimeSettings
    folder: ResultsFolder

    def __call__(self) -> None:
        # submitit ignores SIGTERM, and a cancelled task would then record its command's death as a failure.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        scorer = Scorer(self.folder)
        with locks.acquire(self.folder.training(self.jobs[0].training) / "lock") as lock:
            for job in self.jobs:
                if not self.folder.succeeded(job.id):
                    log.info("%s", job.title)
                    outcome = self._run(job, scorer, lock.fileno())
                    if outcome.failure:
                        time.sleep(_SIGNAL_SECONDS)
                    outcome.save(self.folder.outcome_path(job.id))

    def _run(self, job: Job, scorer: Scorer, lock: int) -> Outcome:
        try:
            gpus = require_gpus(job.system.gpus, job.system.name)[: job.system.gpus]
            sandbox = self._sandbox(job)
        except InputError as error:
            return Outcome(failure=Failure(status="failed", step="slurm", cause=f"on its node: {error}"))
        limits = limits_of(self.settings, self.snapshot.system.manifest.resources, tuple(gpus))
        with Runtimes() as runtimes:
            runner = runtimes.runner(self.snapshot, sandbox)
            return execute(
                Contract(job, self.snapshot, self.folder, runner, limits, self.revision, [lock]), scorer
            )

    def _sandbox(self, job: Job) -> Sandbox | None:
        if self.shared is None or (image := job.system.image) is None:
            return None
        sandbox = SandboxBuilder(self.settings, self.folder.root).sandbox(
            self.snapshot, self.shared, job.system.gpus, image
        )
        if sandbox.image.id != image.id:
            raise InputError(
                f"the engine's {sandbox.image.name} is not the image that was submitted; "
                "load that one on every node, or name one in a registry as the system's `image`"
            )
        return sandbox
