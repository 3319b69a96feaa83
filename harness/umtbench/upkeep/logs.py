"""`bench log`: finds and reads a job's logs."""

import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.common.text import printable
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job, Outcome
from umtbench.runner.execution.activity import live_activities
from umtbench.runner.slurm.listing import task_logs
from umtbench.upkeep.layout import LOG, entries
from umtbench.upkeep.settings import LogSettings

_FIRST_READ_BYTES = 2**16


@dataclass(frozen=True)
class Log:
    step: str
    title: str
    """The step, with its stage and test if they are known."""
    path: Path | None
    """None if the file is gone or never existed. `text` is then what the job's failure recorded."""
    text: str
    """It holds no terminal control codes."""


def read_logs(settings: LogSettings) -> list[Log]:
    """Return the logs of a job in any state, in the order of its steps."""
    folder = ResultsFolder.open(settings.out)
    job = folder.find_job(settings.job)
    if job.system.imported:
        raise InputError(f"job {job.id} holds imported outputs, so it has no log")
    outcome = folder.outcome(job.id)
    titles = _log_titles(folder, job, outcome)
    if settings.step == "slurm":
        titles = {str(path.relative_to(folder.root)): "slurm" for path in task_logs(folder.slurm, job.id)}
    logs = [
        Log(step, title, folder.root / name, _read(folder.root / name, settings.lines))
        for name, title in titles.items()
        if settings.step in (None, step := title.partition(",")[0]) and _is_log(folder, name)
    ]
    failure = outcome.failure if outcome else None
    if failure and settings.step in (None, failure.step) and not _is_log(folder, failure.log):
        text = _last_lines(f"{failure.log_tail}\n{failure.cause}".lstrip("\n"), settings.lines)
        logs.append(Log(failure.step, failure.step, None, text))
    if not logs:
        which = f"log of the step {settings.step}" if settings.step else "log"
        reason = "ran no such command, or its log was deleted" if outcome else "has not come so far"
        raise InputError(f"job {job.id} has no {which}: it {reason}; see `bench status`")
    return logs


def _log_titles(folder: ResultsFolder, job: Job, outcome: Outcome | None) -> dict[str, str]:
    """By each log's path in the results folder."""
    titles: dict[str | None, str] = {}
    if outcome and not outcome.failure:
        titles[outcome.training.log if outcome.training else None] = "train"
        titles |= {r.translation.log: f"lexicon, stage {r.stage}" for r in outcome.lexicons}
        titles |= {r.translation.log: f"translate, stage {r.stage}, test {r.test}" for r in outcome.tests}
        return {name: title for name, title in titles.items() if name}
    # Only a finished job lists its steps. If it shares its training, the other logs may be another job's.
    is_shared = any(other.training == job.training and other.id != job.id for other in folder.jobs())
    paths = entries(folder.training(job.training) / "logs", r"train\.log" if is_shared else LOG)
    for path in sorted(paths, key=lambda path: (path.name != "train.log", path.lstat().st_mtime_ns)):
        titles[str(path.relative_to(folder.root))] = path.stem.partition("-")[0]
    if outcome and outcome.failure:
        titles[outcome.failure.log] = outcome.failure.step
    for activity in (live.activity for live in live_activities(folder)):
        if activity.step and job.id in activity.jobs:
            titles[activity.log] = activity.step
    return {name: title for name, title in titles.items() if name}


def _is_log(folder: ResultsFolder, name: str | None) -> bool:
    """A record may come from another person, and a system may replace its log with a link or a pipe."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if name and not Path(name).is_absolute() and ".." not in Path(name).parts:
            return stat.S_ISREG((folder.root / name).lstat().st_mode)
    return False


def _read(path: Path, lines: int | None) -> str:
    """A log can be very large, so only as much of its end is read as `lines` needs."""
    with path.open("rb") as stream:
        size = stream.seek(0, os.SEEK_END)
        wanted = _FIRST_READ_BYTES if lines else size
        while True:
            stream.seek(max(0, size - wanted))
            content = stream.read(min(size, wanted))
            if not lines or wanted >= size or len(content.splitlines()) > lines:
                return _last_lines(content.decode(errors="replace"), lines)
            wanted *= 8


def _last_lines(text: str, count: int | None) -> str:
    """A carriage return, with which a progress bar overwrites its line, ends a line too."""
    lines = printable(text).splitlines()
    return "\n".join(lines[-count:] if count else lines)
