"""`bench status`: what each job is doing, and why any failed."""

from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal, get_args

from pydantic import BaseModel

from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder
from umtbench.results.rows import JobResult
from umtbench.results.selection import select_results
from umtbench.runner.execution.activity import Activity, LiveActivity
from umtbench.upkeep.settings import StatusSettings
from umtbench.upkeep.usage import FolderUsage

State = Literal["running", "waiting", "queued", "unknown", "stopped", "failed", "ok"]


class JobState(BaseModel):
    """A value that does not apply to the job's state is None."""

    job: str
    title: str
    suite: str
    tier: str
    split: str
    system: str
    label: str | None
    cell: str
    seed: int
    superseded: bool
    state: State
    host: str | None = None
    process: int | None = None
    slurm_job: str | None = None
    slurm_cluster: str | None = None
    slurm_state: str | None = None
    step: str | None = None
    seconds: float | None = None
    step_seconds: float | None = None
    failure: str | None = None
    cause: str | None = None
    log: str | None = None


class Status(BaseModel):
    counts: dict[State, int]
    jobs: list[JobState]
    warnings: list[str]


def read_status(settings: StatusSettings) -> Status:
    """Describe the current jobs, and any superseded ones that a run is still working on."""
    folder = ResultsFolder.open(settings.out)
    # The outcomes are read last, so that a job that ends meanwhile does not seem to have stopped.
    usage = FolderUsage.of(folder)
    results = current_results(folder)
    current = {result.job.id for result in results}
    if others := usage.busy - current:
        results += [JobResult(job, folder.outcome(job.id)) for job in folder.jobs() if job.id in others]
    jobs = [_describe(r, r.job.id not in current, folder, usage) for r in select_results(results, settings)]
    counts = Counter(job.state for job in jobs)
    warnings = []
    if counts["unknown"]:
        warnings.append(f"{usage.slurm_error}, so Slurm's queue is unknown; ask on the cluster's login node")
    if usage.has_command and not usage.busy:
        warnings.append(
            "a command is using the folder but running no job; it may be preparing text or scoring"
        )
    return Status(counts={state: counts[state] for state in get_args(State)}, jobs=jobs, warnings=warnings)


def _describe(result: JobResult, superseded: bool, folder: ResultsFolder, usage: FolderUsage) -> JobState:
    job, outcome = result.job, result.outcome
    entry = JobState(
        **job.model_dump(include={"suite", "tier", "split", "seed"}),
        job=job.id,
        title=job.title,
        system=job.system.name,
        label=job.system.label,
        cell=job.cell.id,
        superseded=superseded,
        state="stopped",
    )
    run = usage.in_run.get(job.id)
    if outcome and not (run and not outcome.is_reusable and _ended_before(run, job.id, folder)):
        entry.state, entry.seconds = "ok", outcome.usage.seconds
        if failure := outcome.failure:
            entry.state, entry.failure = "failed", failure.status
            entry.step, entry.cause, entry.log = failure.step, failure.cause, failure.log
    elif activity := usage.running.get(job.id):
        entry.state, entry.step, entry.log = "running", activity.step, activity.log
        entry.step_seconds = _seconds_since(activity.step_started)
        _add_process(entry, activity)
    elif task := usage.queued.get(job.id):
        entry.state, entry.slurm_job = "queued", task.id
        entry.slurm_state = task.state if task.reason == "None" else f"{task.state} ({task.reason})"
    elif run:
        entry.state = "waiting"
        _add_process(entry, run.activity)
    elif job.id in usage.unknown:
        entry.state = "unknown"
    if entry.state in ("running", "queued") and job.id in usage.queued:
        entry.slurm_cluster = usage.queued[job.id].cluster
    return entry


def _add_process(entry: JobState, activity: Activity) -> None:
    entry.host, entry.process, entry.slurm_job = activity.host, activity.process, activity.slurm_job
    entry.seconds = _seconds_since(activity.started)


def _ended_before(run: LiveActivity, job_id: str, folder: ResultsFolder) -> bool:
    """True if the outcome is that of an earlier attempt, so that the run will try the job again."""
    with suppress(FileNotFoundError):
        return folder.outcome_path(job_id).stat().st_mtime_ns < run.written
    return True


def _seconds_since(time: datetime) -> float:
    # The other machine's clock may be ahead.
    return max(0.0, round((datetime.now(UTC) - time).total_seconds(), 1))
