"""A results folder: where everything lies in it, and which of its jobs are current."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field

from umtbench import digest, locks
from umtbench.errors import InputError
from umtbench.jobs import identity
from umtbench.jobs.model import Job, Outcome
from umtbench.records import Record
from umtbench.store import TextStore
from umtbench.suite.protocol import CellOutline
from umtbench.suite.sweep import Sweep
from umtbench.system.sourcetree import RESULTS_MARKER


class Slot(BaseModel):
    """One system, under one label, on one cell or one repeat of a point. Only its latest setting is shown."""

    current: str
    jobs: dict[str, dict[int, str]] = Field(default_factory=dict)
    """By setting and seed. Earlier settings stay, so that going back to one brings back all its seeds."""


class Index(Record):
    slots: dict[str, Slot] = Field(default_factory=dict)
    suites: dict[str, dict[str, list[CellOutline]]] = Field(default_factory=dict)
    """By suite and tier: every cell, whether it was run or not."""
    sweeps: dict[str, dict[str, list[Sweep]]] = Field(default_factory=dict)


@dataclass(frozen=True)
class ResultsFolder:
    root: Path

    @classmethod
    def create(cls, root: Path) -> Self:
        folder = cls(root.resolve())
        try:
            with locks.acquire(folder._lock):
                if Index.find(folder._index) is None:
                    Index().save(folder._index)
        except OSError as error:
            raise InputError(f"cannot use {root} as the results folder: {error.strerror}") from error
        return folder

    @classmethod
    def open(cls, root: Path) -> Self:
        folder = cls(root.resolve())
        if not folder._index.is_file():
            raise InputError(f"there are no results in {root}; use `bench run` first, or set out=")
        return folder

    @property
    def store(self) -> TextStore:
        return TextStore(self.root / "text")

    @property
    def cells(self) -> Path:
        return self.root / "cells"

    @property
    def systems(self) -> Path:
        """Copies of systems' code, for containers whose image lacks it."""
        return self.root / "systems"

    @property
    def _index(self) -> Path:
        return self.root / RESULTS_MARKER

    @property
    def _lock(self) -> Path:
        return self.root / "jobs" / "index.lock"

    def training(self, identity: str) -> Path:
        return self.root / "trainings" / identity

    def cache(self, identity: str) -> Path:
        # One level down, so that the folder handed to a system has no other cell's cache for a sibling.
        return self.root / "caches" / identity / "cache"

    def score(self, identity: str) -> Path:
        return self.root / "scores" / f"{identity}.json"

    def statistics(self, identity: str) -> Path:
        return self.root / "scores" / f"{identity}.npy"

    def outcome_path(self, job_id: str) -> Path:
        return self.root / "jobs" / job_id / "outcome.json"

    def _job_path(self, job_id: str) -> Path:
        return self.root / "jobs" / job_id / "job.json"

    def outcome(self, job_id: str) -> Outcome | None:
        """None while the job is pending."""
        return Outcome.find(self.outcome_path(job_id))

    def succeeded(self, job_id: str) -> bool:
        outcome = self.outcome(job_id)
        return outcome is not None and outcome.stands

    def finished(self, jobs: Iterable[Job]) -> dict[str, Outcome]:
        """By id, the outcomes of those that need not run again."""
        return {job.id: outcome for job in jobs if (outcome := self.outcome(job.id)) and outcome.stands}

    def index(self) -> Index:
        return Index.load(self._index)

    def register(self, jobs: Sequence[Job], cells: list[CellOutline], sweeps: Sequence[Sweep] = ()) -> None:
        """Record a run's jobs as current, superseding others in their slots."""
        with locks.acquire(self._lock):
            index = self.index()
            for job in jobs:
                job.save(self._job_path(job.id))
                point = job.point.key if job.point else []
                key = digest.of_values(
                    job.suite, job.tier, job.split, job.system.name, job.system.label, job.cell.id, *point
                )
                slot = index.slots.setdefault(key, Slot(current=job.setting))
                slot.current = job.setting
                slot.jobs.setdefault(job.setting, {})[job.seed] = job.id
                index.suites.setdefault(job.suite, {})[job.tier] = cells
                index.sweeps.setdefault(job.suite, {})[job.tier] = list(sweeps)
            index.save(self._index)

    def current_jobs(self) -> Iterator[Job]:
        for slot in self.index().slots.values():
            for seed, job_id in slot.jobs[slot.current].items():
                # A full run may have ended after another run put a lexicon rerun in its place.
                full = identity.of_job(slot.current, seed, "end")
                yield Job.load(self._job_path(full if self.outcome_path(full).exists() else job_id))

    def find_job(self, prefix: str) -> Job:
        """The job, current or superseded, whose id starts with `prefix`."""
        ids = sorted(path.parent.name for path in self.root.glob("jobs/*/job.json"))
        matches = [job_id for job_id in ids if job_id.startswith(prefix)]
        if not matches:
            raise InputError(
                f"no job in {self.root} has an id that starts with '{prefix}'; see `bench results`"
            )
        if len(matches) > 1:
            raise InputError(
                f"'{prefix}' starts {len(matches)} job ids ({', '.join(matches[:3])}); give more"
            )
        return Job.load(self._job_path(matches[0]))
