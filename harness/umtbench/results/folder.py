"""The layout of a results folder. It has no index of jobs: each job has its own folder under jobs/."""

import re
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import BinaryIO, Self

from pydantic import Field

from umtbench.common import digest, locks
from umtbench.common.errors import InputError
from umtbench.common.records import Damaged, Record
from umtbench.common.store import TextStore
from umtbench.results.model import Job, Outcome, SuiteOutline
from umtbench.suite.protocol import CellOutline
from umtbench.suite.sweep import Sweep
from umtbench.system.snapshot import snapshot_folder
from umtbench.system.sourcetree import RESULTS_MARKER, holds_results

_ID = re.compile(rf"[0-9a-f]{{{digest.LENGTH}}}")


class _Marker(Record):
    """The file that marks a results folder. Release 0.1.0 kept outlines here, by suite and tier."""

    suites: dict[str, dict[str, list[CellOutline]]] = Field(default_factory=dict, exclude=True)
    sweeps: dict[str, dict[str, list[Sweep]]] = Field(default_factory=dict, exclude=True)


@dataclass(frozen=True)
class ResultsFolder:
    root: Path

    @classmethod
    def create(cls, root: Path) -> Self:
        folder = cls(root.resolve())
        try:
            with folder.locked():
                if not (folder.root / RESULTS_MARKER).exists():
                    _Marker().save(folder.root / RESULTS_MARKER)
        except OSError as error:
            raise InputError(f"cannot use {root} as the results folder: {error.strerror}") from error
        folder._read_marker()
        return folder

    @classmethod
    def open(cls, root: Path) -> Self:
        folder = cls(root.resolve())
        if not holds_results(folder.root):
            raise InputError(f"there are no results in {root}; use `bench run` first, or set out=")
        folder._read_marker()
        return folder

    @property
    def store(self) -> TextStore:
        return TextStore(self.root / "text")

    @property
    def cells(self) -> Path:
        return self.root / "cells"

    @property
    def snapshots(self) -> Path:
        return self.root / "snapshots"

    @property
    def activities(self) -> Path:
        return self.root / "active"

    @property
    def slurm(self) -> Path:
        return self.root / "slurm"

    def in_use(self) -> AbstractContextManager[object]:
        """Until the block ends, `bench clean` keeps the text and scores that no job names yet."""
        return snapshot_folder(self.snapshots)

    def locked(self) -> BinaryIO:
        """Until the file is closed, no other process changes the jobs' records."""
        return locks.acquire(self.root / "jobs" / "index.lock")

    def file_hashes(self, code: str) -> Path:
        return self.root / "code" / f"{code}.json"

    def revisions(self, version: str) -> Path:
        return self.root / "dependencies" / version

    def training(self, identity: str) -> Path:
        return self.root / "trainings" / identity

    def cache(self, identity: str) -> Path:
        # One level down, so that no other cell's cache is next to the folder that a system is given.
        return self.root / "caches" / identity / "cache"

    def cache_lock(self, identity: str) -> Path:
        """Each job that uses the cache holds this lock in shared mode."""
        return self.cache(identity).with_name("lock")

    def score(self, identity: str) -> Path:
        return self.root / "scores" / f"{identity}.json"

    def statistics(self, identity: str) -> Path:
        return self.root / "scores" / f"{identity}.npy"

    def job_folder(self, job_id: str) -> Path:
        return self.root / "jobs" / job_id

    def outcome_path(self, job_id: str) -> Path:
        return self.root / "jobs" / job_id / "outcome.json"

    def _job_path(self, job_id: str) -> Path:
        return self.root / "jobs" / job_id / "job.json"

    def _outline_path(self, job_id: str) -> Path:
        return self.root / "jobs" / job_id / "suite.json"

    def outcome(self, job_id: str) -> Outcome | None:
        """Return None while the job is pending."""
        return Outcome.find(self.outcome_path(job_id))

    def succeeded(self, job_id: str) -> bool:
        outcome = self.outcome(job_id)
        return outcome is not None and outcome.is_reusable

    def finished(self, jobs: Iterable[Job]) -> dict[str, Outcome]:
        """Return the outcomes of the jobs that need not run again, by job id."""
        return {job.id: outcome for job in jobs if (outcome := self.outcome(job.id)) and outcome.is_reusable}

    def jobs(self) -> list[Job]:
        """Return every stored job, including superseded ones."""
        return [job for job_id in self._ids() if (job := Job.find(self._job_path(job_id)))]

    def outline(self, job: Job) -> SuiteOutline | None:
        """Return the suite as it was when this job was last planned, or None if that record is missing."""
        if outline := SuiteOutline.find(self._outline_path(job.id)):
            return outline
        marker = self._read_marker()
        cells = marker.suites.get(job.suite, {}).get(job.tier, [])
        sweeps = marker.sweeps.get(job.suite, {}).get(job.tier, [])
        return SuiteOutline(cells=cells, sweeps=sweeps) if cells else None

    def register(self, jobs: Sequence[Job], outline: SuiteOutline) -> None:
        """Store a run's jobs as the newest, so that they supersede others in their slots."""
        with self.locked():
            stored = {job.id: job for job in self.jobs()}
            # Jobs from a machine whose clock is ahead must not stay the newest.
            after_stored = [job.planned + timedelta(microseconds=1) for job in stored.values()]
            now = max([datetime.now(UTC), *after_stored])
            for job in jobs:
                job.planned = now
                if SuiteOutline.find(self._outline_path(job.id)) != outline:
                    outline.save(self._outline_path(job.id))
                if job.system.baseline and job.id in stored:
                    job.asked = stored[job.id].last_asked
                job.save(self._job_path(job.id))

    def find_job(self, prefix: str) -> Job:
        """The job, current or superseded, whose id starts with `prefix`."""
        matches = [job_id for job_id in self._ids() if job_id.startswith(prefix)]
        if not matches:
            raise InputError(
                f"no job in {self.root} has an id that starts with '{prefix}'; see `bench results`"
            )
        if len(matches) > 1:
            examples = ", ".join(matches[:3])
            raise InputError(f"'{prefix}' starts {len(matches)} job ids ({examples}); give more characters")
        return Job.load(self._job_path(matches[0]))

    def _ids(self) -> list[str]:
        return sorted(filter(_ID.fullmatch, (path.parent.name for path in self.root.glob("jobs/*/job.json"))))

    def _read_marker(self) -> _Marker:
        """Raise InputError if the marker has a newer format. Damage is ignored, as no result needs it."""
        try:
            return _Marker.find(self.root / RESULTS_MARKER) or _Marker()
        except Damaged:
            return _Marker()
