"""`bench status`, `log`, `remove`, `merge` and `clean`."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from umtbench.cli.output import show
from umtbench.common.names import listed
from umtbench.common.tables import Table, one_line
from umtbench.common.units import counted, show_duration, show_memory
from umtbench.upkeep.settings import CleanSettings, LogSettings, MergeSettings, RemoveSettings, StatusSettings

if TYPE_CHECKING:
    from umtbench.upkeep.status import JobState

logger = logging.getLogger(__name__)

_MOST_ROWS = 20
_PENDING_TITLES = {
    "waiting": "Waiting in a run",
    "queued": "In Slurm's queue",
    "unknown": "Submitted to Slurm, which cannot be asked",
    "stopped": "Stopped: no run has these jobs, so repeat `bench run` to go on",
}
_COSTS = {
    "superseded": "the jobs of earlier settings, which train again if you go back to one",
    "models": "the models of finished jobs, which `bench translate` and `bench export` need",
    "caches": "what systems keep to make their next training faster",
}


class StatusKeys(StatusSettings):
    format: Literal["table", "json"] = Field("table", description="json lists every job.")


def status(keys: StatusKeys) -> int:
    from umtbench.upkeep.status import read_status

    found = read_status(keys)
    if keys.format == "json":
        show(json.dumps(found.model_dump(), indent=1))
    else:
        counts = ", ".join(f"{count:,} {state}" for state, count in found.counts.items() if count)
        total = counted(len(found.jobs), "job")
        show(*_status_blocks(found.jobs, keys.out), f"{total}: {counts}" if counts else total)
    _warn(found.warnings)
    return 0


def _status_blocks(jobs: Sequence["JobState"], out: Path) -> Iterator[str]:
    by_state: dict[str, list[JobState]] = defaultdict(list)
    is_mixed = len({(job.suite, job.tier, job.split) for job in jobs}) > 1

    def what(job: "JobState") -> str:
        title = f"{job.title} ({job.suite}, {job.tier}, {job.split})" if is_mixed else job.title
        return f"{title} [superseded]" if job.superseded else title

    for job in jobs:
        by_state[job.state].append(job)
    if running := by_state["running"]:
        rows = [
            [j.job, what(j), _place(j), j.step or "", _time(j.step_seconds), _time(j.seconds)]
            for j in running
        ]
        header = ["job", "what", "where", "step", "in step", "in all"]
        yield Table(header, rows, header[-2:], title="Running").as_text()
    for state, title in _PENDING_TITLES.items():
        if pending := by_state[state]:
            header = ["job", "what", "where"][: 3 if _place(pending[0]) else 2]
            rows = [[job.job, what(job), _place(job)][: len(header)] for job in pending[:_MOST_ROWS]]
            more = f"and {len(pending) - len(rows):,} more; format=json lists all"
            yield Table(header, rows, title=title, footer=more if len(pending) > len(rows) else "").as_text()
    if failed := by_state["failed"]:
        lines = ["Failed"]
        for job in failed:
            lines += [f"{job.job}  {what(job)}", f"    {job.failure} at {job.step}: {job.cause}"]
            lines += [f"    log: {out / job.log}"] if job.log else []
        yield "\n".join(map(one_line, lines))


def _place(job: "JobState") -> str:
    process = f"Slurm job {job.slurm_job}" if job.slurm_job else job.process and f"process {job.process}"
    cluster = job.slurm_cluster and f"cluster {job.slurm_cluster}"
    return ", ".join(part for part in (job.host, process, cluster, job.slurm_state) if part)


def _time(seconds: float | None) -> str:
    return show_duration(round(seconds or 0))


def log(keys: LogSettings) -> int:
    from umtbench.upkeep.logs import read_logs

    logs = read_logs(keys)
    headings = [one_line(f"==> {one.title}: {one.path or 'as its failure recorded it'} <==") for one in logs]
    show(*(f"{heading}\n{one.text}" for heading, one in zip(headings, logs, strict=True)))
    return 0


def remove(keys: RemoveSettings) -> int:
    from umtbench.upkeep.remove import remove_jobs

    if not keys.dry_run:
        _check_report(keys.out)
    removal = remove_jobs(keys)
    if not removal.removed:
        show("No job matches, so nothing was removed.")
        return 0
    jobs, size = counted(len(removal.removed), "job"), _size(removal.freed)
    title = (
        f"This would remove {jobs}, and free {size}" if keys.dry_run else f"Removed {jobs}, and freed {size}"
    )
    blocks = [_job_list(title, removal.removed)]
    if removal.shared_trainings:
        blocks.append(f"Kept for other jobs: {counted(removal.shared_trainings, 'training')}.")
    if removal.shown_again:
        title = f"These earlier jobs {'would be' if keys.dry_run else 'are'} shown in their place"
        blocks.append(_job_list(title, removal.shown_again))
    show(*blocks)
    _warn(removal.warnings)
    if not keys.dry_run:
        _refresh_report(keys.out)
        if (keys.out / "compare").is_dir():
            logger.warning("%s may still show these jobs; repeat `bench compare`", keys.out / "compare")
    return 0


def merge(keys: MergeSettings) -> int:
    from umtbench.upkeep.merge import merge_results

    _check_report(keys.out)
    merged = merge_results(keys)
    header = ["source", "added", "completed", "there already", "left out"]
    rows = [
        [
            str(one.source),
            *(f"{len(jobs):,}" for jobs in (one.added, one.completed, one.present, one.left_out)),
        ]
        for one in merged.folders
    ]
    show(Table(header, rows, header[1:], title=f"Jobs merged into {keys.out}").as_text())
    _warn(merged.warnings)
    for one in merged.folders:
        by_reason: dict[str, list[str]] = defaultdict(list)
        for job_id, reason in one.left_out.items():
            by_reason[reason].append(job_id)
        for reason, ids in by_reason.items():
            logger.error("%s", one_line(f"{one.source}: left out {listed(ids, _MOST_ROWS)}: {reason}"))
    _refresh_report(keys.out)
    return 0 if merged.is_complete else 1


def clean(keys: CleanSettings) -> int:
    from umtbench.upkeep.clean import clean_results

    if keys.superseded and not keys.dry_run:
        _check_report(keys.out)
    cleaning = clean_results(keys)
    sizes = cleaning.freed | {"total": sum(cleaning.freed.values())}
    column = "would free" if keys.dry_run else "freed"
    blocks = [
        Table(["kind", column], [[kind, _size(size)] for kind, size in sizes.items()], [column]).as_text()
    ]
    if cleaning.removed:
        title = "This would remove" if keys.dry_run else "Removed"
        blocks.insert(0, _job_list(f"{title} {counted(len(cleaning.removed), 'job')}", cleaning.removed))
    if rows := [[f"{key}=true", _size(size), _COSTS[key]] for key, size in cleaning.available.items()]:
        blocks.append(Table(["key", "would also free", "by deleting"], rows, ["would also free"]).as_text())
    show(*blocks)
    _warn(cleaning.warnings)
    if cleaning.removed and not keys.dry_run:
        _refresh_report(keys.out)
    return 0


def _job_list(title: str, jobs: Mapping[str, str]) -> str:
    return "\n".join([f"{title}:", *(one_line(f"  {job_id}  {name}") for job_id, name in jobs.items())])


def _size(size: int) -> str:
    return show_memory(size) if size >= 10**6 else f"{size / 1000:.0f} kB"


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        logger.warning("%s", one_line(warning))


def _check_report(out: Path) -> None:
    """Refuse before anything changes, if the report could not be brought up to date afterwards."""
    if (out / "report").is_dir():
        from umtbench.report.refresh import check_report_folder

        check_report_folder(out)


def _refresh_report(out: Path) -> None:
    if (out / "report").is_dir():
        from umtbench.report.refresh import refresh_report

        logger.info("report: %s", refresh_report(out))
