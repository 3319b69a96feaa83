"""Decides whether a job gets another task, after its task has ended without a result."""

from collections import Counter
from pathlib import Path

from umtbench.results.model import Failure
from umtbench.results.outputs import log_tail
from umtbench.runner.slurm.listing import QueuedTask

MAX_REQUEUES = 200
_MAX_ATTEMPTS = 3


class Attempts:
    """Pre-emptions are counted apart, because they do not show that anything is wrong with the job."""

    def __init__(self, results: Path) -> None:
        self._results = results
        self._preemptions: Counter[str] = Counter()
        self._other_endings: Counter[str] = Counter()

    def count(self, job_id: str, task: QueuedTask, *, is_preempted: bool) -> Failure | None:
        """Count the end of the job's task. Return the job's failure if that was its last attempt."""
        last = f"last as Slurm's job {task.id}"
        if is_preempted:
            self._preemptions[job_id] += 1
            if self._preemptions[job_id] <= MAX_REQUEUES:
                return None
            cause = (
                f"its task was pre-empted {MAX_REQUEUES + 1} times, {last}; "
                "run again, or choose another slurm.partition or slurm.qos"
            )
        else:
            self._other_endings[job_id] += 1
            if self._other_endings[job_id] < _MAX_ATTEMPTS:
                return None
            cause = f"its task ended {_MAX_ATTEMPTS} times without a result, {last}"
        failure = Failure(status="failed", step="slurm", cause=cause)
        if task.log.exists():
            failure.log, failure.log_tail = str(task.log.relative_to(self._results)), log_tail(task.log)
        return failure
