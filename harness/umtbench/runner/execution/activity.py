"""Records what a process is doing in a results folder, for `bench status`.

Each record has a file of its own, which its process locks. The kernel releases the lock when the process
dies, so a locked file means a live process, on any machine. No run waits for these locks or tries them.
"""

import errno
import fcntl
import os
import socket
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import Field

from umtbench.common import locks
from umtbench.common.records import Record
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job

FILE_NAME = r"[0-9a-f]{32}\.jsonl"

ReportStep = Callable[[str, Path | None], None]
"""Takes the name of the step that starts, and its log."""


class Activity(Record):
    """One line of the file. The last line is the present state."""

    jobs: list[str]
    step: str | None = None
    """The step of a job that is running. It is None for a run, whose `jobs` were unfinished at its start."""
    log: str | None = None
    host: str
    process: int
    slurm_job: str | None = None
    slurm_name: str | None = None
    started: datetime
    step_started: datetime = Field(default_factory=lambda: datetime.now(UTC))


@dataclass(frozen=True)
class LiveActivity:
    activity: Activity
    written: int
    """The file's time in nanoseconds. It is by the file system's clock, so it compares with other files'."""


@contextmanager
def announce_run(folder: ResultsFolder, jobs: Sequence[Job]) -> Iterator[None]:
    """Until the block ends, these jobs count as waiting for this process."""
    with _open_record(folder) as write:
        write(_here(jobs))
        yield


@contextmanager
def announce_job(folder: ResultsFolder, job: Job) -> Iterator[ReportStep]:
    """Until the block ends, the job counts as running in this process."""
    first = _here([job])
    with _open_record(folder) as write:

        def report_step(step: str, log: Path | None) -> None:
            name = log and str(log.relative_to(folder.root))
            write(first.model_copy(update={"step": step, "log": name, "step_started": datetime.now(UTC)}))

        report_step("start", None)
        yield report_step


def live_activities(folder: ResultsFolder) -> list[LiveActivity]:
    """Nothing is written, so the folder may be read-only."""
    found = []
    for path in sorted(folder.activities.glob("*.jsonl")):
        try:
            if is_locked(path) and (activity := _last_line(path)):
                found.append(LiveActivity(activity, path.stat().st_mtime_ns))
        except OSError as error:
            # The process may end, and delete its file, at any moment.
            if error.errno not in (errno.ENOENT, errno.ESTALE):
                raise
    return found


def is_locked(path: Path) -> bool:
    """True if a process holds an exclusive lock on the file. Unlike `locks.acquire`, this only reads."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def _last_line(path: Path) -> Activity | None:
    for line in reversed(path.read_bytes().splitlines()):
        with suppress(ValueError):  # The line is still being written.
            return Activity.model_validate_json(line)
    return None


def _here(jobs: Sequence[Job]) -> Activity:
    array, index = os.environ.get("SLURM_ARRAY_JOB_ID"), os.environ.get("SLURM_ARRAY_TASK_ID")
    return Activity(
        jobs=[job.id for job in jobs],
        host=socket.gethostname(),
        process=os.getpid(),
        slurm_job=f"{array}_{index}" if array and index else os.environ.get("SLURM_JOB_ID"),
        slurm_name=os.environ.get("SLURM_JOB_NAME"),
        started=datetime.now(UTC),
    )


@contextmanager
def _open_record(folder: ResultsFolder) -> Iterator[Callable[[Activity], None]]:
    """No result depends on the record, so an error such as a full disk is ignored."""
    path, file = folder.activities / f"{uuid.uuid4().hex}.jsonl", None

    def write(activity: Activity) -> None:
        with suppress(OSError, ValueError):
            if file:
                os.write(file.fileno(), f"\n{activity.model_dump_json()}".encode())
                os.fsync(file.fileno())  # On NFS, other machines would see the line much later.

    with ExitStack() as stack:
        with suppress(OSError):
            file = locks.acquire(path)
            stack.callback(_ignoring_errors, path.unlink)
            stack.callback(_ignoring_errors, file.close)
        yield write


def _ignoring_errors(action: Callable[[], None]) -> None:
    with suppress(OSError):
        action()
