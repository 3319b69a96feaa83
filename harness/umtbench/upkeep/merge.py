"""`bench merge`: copies the jobs of other results folders into one. The other folders are only read.

Text comes first, then a training, then the outcomes that need both. So a killed merge leaves whole jobs.
"""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from umtbench.common import locks
from umtbench.common.atomic import write_text
from umtbench.common.errors import InputError
from umtbench.common.names import listed
from umtbench.common.store import Text
from umtbench.common.units import counted
from umtbench.results import identity
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job, Outcome
from umtbench.runner.execution.activity import live_activities
from umtbench.system.sourcetree import holds_results
from umtbench.upkeep import shared_files
from umtbench.upkeep.layout import checked_jobs, has_training
from umtbench.upkeep.settings import MergeSettings
from umtbench.upkeep.trainings import TrainingFolder, TrainingMerge
from umtbench.upkeep.unused import ids_in


@dataclass
class MergedFolder:
    """What became of one source's jobs. Each list holds their ids."""

    source: Path
    added: list[str] = field(default_factory=list)
    completed: list[str] = field(default_factory=list)
    """The jobs that were pending or had failed in the target, and now have the source's outcome."""
    present: list[str] = field(default_factory=list)
    """The jobs for which the target had the same outputs, or an attempt that got at least as far."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Why each of the other jobs was not copied."""


@dataclass(frozen=True)
class Merge:
    folders: list[MergedFolder]
    warnings: list[str]

    @property
    def is_complete(self) -> bool:
        """False if a source has a job that the target does not."""
        return not any(folder.left_out for folder in self.folders)


@dataclass(frozen=True)
class _SourceJob:
    job: Job
    outcome: Outcome | None
    outcome_text: str
    """The file itself is copied, so that it keeps any field that this version does not know."""


def merge_results(settings: MergeSettings) -> Merge:
    """If two folders have other outputs for a job, the first to have it wins. This writes no report."""
    sources = [_open_source(path, settings.out) for path in settings.sources]
    # Every record is read first, so that a damaged one stops the merge before it has written anything.
    jobs = {source: _read_jobs(source) for source in sources}
    target, warnings = ResultsFolder.create(settings.out), list[str]()
    with target.in_use():
        shown = {r.job.id: r.job for f in (target, *jobs) for r in current_results(f) if r.status == "ok"}
        folders = [_FolderMerge(source, target, settings, warnings).run(jobs[source]) for source in jobs]
    current = {result.job.setting for result in current_results(target)}
    hidden = [job for job in shown.values() if job.setting not in current and target.outcome(job.id)]
    if hidden:
        warnings.append(
            f"a later setting of the same system now hides {counted(len(hidden), 'finished job')}: "
            f"{_listed(hidden)}. Repeat the `bench run` of a setting to show it, and use label= to show both"
        )
    return Merge(folders, warnings)


def _open_source(path: Path, out: Path) -> ResultsFolder:
    source, target = path.resolve(), out.resolve()
    if target.is_relative_to(source):
        raise InputError(f"out={out} is the source {path}, or is inside it; name another folder")
    if not holds_results(source):
        raise InputError(f"sources=: {path} is not a results folder; name the out= of a `bench run`")
    return ResultsFolder.open(path)


def _read_jobs(source: ResultsFolder) -> list[_SourceJob]:
    found = []
    for job in checked_jobs(source):
        outcome = source.outcome(job.id)
        found.append(
            _SourceJob(job, outcome, source.outcome_path(job.id).read_text("utf-8") if outcome else "")
        )
    return found


class _FolderMerge:
    def __init__(
        self, source: ResultsFolder, target: ResultsFolder, settings: MergeSettings, warnings: list[str]
    ) -> None:
        self._source, self._target, self._settings, self._warnings = source, target, settings, warnings
        self._merged = MergedFolder(source.root)
        self._notes: dict[str, list[Job]] = defaultdict(list)
        self._running = {job for a in live_activities(source) if a.activity.step for job in a.activity.jobs}
        self._with_results = {
            job.training for job in checked_jobs(target) if _is_finished(target.outcome(job.id))
        }

    def run(self, jobs: Sequence[_SourceJob]) -> MergedFolder:
        source, left_out = self._source, self._merged.left_out
        other_versions = self._leave_out_other_versions([entry.job for entry in jobs])
        shared_files.copy_revisions(source, self._target, other_versions)
        damaged = {path.stem: path for path in shared_files.copy_text_and_scores(source, self._target)}
        by_training: dict[str, list[_SourceJob]] = defaultdict(list)
        for entry in jobs:
            records = (source.job_folder(entry.job.id) / name for name in ("job.json", "outcome.json"))
            if damaged and (names := damaged.keys() & set().union(*map(ids_in, records))):
                left_out[entry.job.id] = f"{damaged[min(names)]} was edited; repeat `bench run` there first"
            if entry.job.id not in left_out:
                by_training[entry.job.training if has_training(entry.job) else entry.job.id].append(entry)
        for group in by_training.values():
            self._merge_group(group)
        for note, noted in self._notes.items():
            self._warnings.append(f"{source.root}: {note}: {_listed(noted)}")
        return self._merged

    def _leave_out_other_versions(self, jobs: Sequence[Job]) -> set[Path]:
        """Systems that differ only in outside files have the same ids. Return their revisions."""
        by_revision: dict[Path, list[Job]] = defaultdict(list)
        for job in jobs:
            version = self._source.revisions(identity.of_version(job.system, job.runtime))
            by_revision[version.relative_to(self._source.root) / job.system.revision].append(job)
        refused = set()
        for revision in by_revision.keys() & shared_files.revisions(self._source):
            files = shared_files.differing_files(self._source.root / revision, self._target.root / revision)
            problem = f"the system read another version of {listed(files)} in each folder"
            if files and self._settings.mix_versions:
                self._notes[f"{problem}, so its next run trains again"] += by_revision[revision]
            elif files:
                refused.add(revision)
                reason = f"{problem}; mix_versions=true shows the results as those of one system"
                self._merged.left_out |= {job.id: reason for job in by_revision[revision]}
        return refused

    def _merge_group(self, group: Sequence[_SourceJob]) -> None:
        """Merge the jobs that share a training."""
        first, left_out = group[0].job, self._merged.left_out
        with ExitStack() as stack:
            if has_training(first):
                if problem := self._lock_training(first, stack):
                    left_out |= {entry.job.id: problem for entry in group}
                    return
                self._merge_training(group)
            with self._target.locked():
                for entry in group:
                    self._merge_job(entry)

    def _lock_training(self, job: Job, stack: ExitStack) -> str | None:
        """Return the reason if the training cannot be merged."""
        for path in (folder.training(job.training) for folder in (self._source, self._target)):
            if TrainingFolder(path).has_links:
                return f"a folder of {path} is a link, which is never followed; put the folder itself there"
        try:
            stack.enter_context(locks.acquire(self._target.training(job.training) / "lock", wait=False))
        except BlockingIOError:
            return f"a run in {self._target.root} is using its training; merge again when that has ended"
        return None

    def _merge_training(self, group: Sequence[_SourceJob]) -> None:
        job, ours = group[0].job, {entry.job.id: self._target.outcome(entry.job.id) for entry in group}
        if all(_conflict(entry.outcome, ours[entry.job.id], entry.job) for entry in group):
            return
        arriving = [
            entry.job
            for entry in group
            if _is_finished(entry.outcome) and _progress(entry.outcome) > _progress(ours[entry.job.id])
        ]
        source = TrainingFolder(Path(os.path.realpath(self._source.training(job.training))))
        is_changing = source.record is None and any(entry.job.id in self._running for entry in group)
        merge = TrainingMerge(
            source,
            TrainingFolder(self._target.training(job.training)),
            cache=Path(os.path.realpath(self._source.root / "caches"), job.cache, "cache"),
            with_model=self._settings.models and not is_changing,
        )
        if not merge.run(
            brings_results=bool(arriving), target_has_results=job.training in self._with_results
        ):
            note = "the target keeps its own model, so `bench translate` may not repeat these jobs' outputs"
            self._notes[note] += arriving

    def _merge_job(self, entry: _SourceJob) -> None:
        job, theirs, target, merged = entry.job, entry.outcome, self._target, self._merged
        stored, ours = Job.find(target.job_folder(job.id) / "job.json"), target.outcome(job.id)
        if _conflict(theirs, ours, job):
            merged.left_out[job.id] = (
                f"{target.root} has other outputs for the same job, and keeps them; "
                "to take these instead, use `bench remove job=ID` there and merge again"
            )
            return
        if job.id in self._running and not theirs:
            merged.left_out[job.id] = "it is still running; merge again when it has ended"
            return
        is_further = _progress(theirs) > _progress(ours)
        if is_further:
            write_text(target.outcome_path(job.id), entry.outcome_text)
        elif theirs and ours and _is_finished(theirs) and _fill_in(theirs, ours):
            ours.save(target.outcome_path(job.id))
        if theirs and ours and _is_finished(theirs) != _is_finished(ours):
            self._notes["one folder's attempt failed and the other's finished, which is kept"].append(job)
        self._save_job(job, stored)
        (merged.added if stored is None else merged.completed if is_further else merged.present).append(
            job.id
        )

    def _save_job(self, job: Job, stored: Job | None) -> None:
        """Keep the later plan, as if all the runs had used one folder."""
        source, target = self._source.job_folder(job.id), self._target.job_folder(job.id)
        if stored is None or job.planned > stored.planned:
            # Release 0.1.0 kept the outlines in one file for the whole folder.
            if outline := self._source.outline(job):
                outline.save(target / "suite.json")
            shared_files.copy_file(source / "job.json", target / "job.json", replace=True)
        if stored:
            later = job if job.planned > stored.planned else stored
            asked = max(filter(None, (job.last_asked, stored.last_asked)), default=None)
            if later.system.baseline and asked != later.asked:
                later.model_copy(update={"asked": asked}).save(target / "job.json")


def _is_finished(outcome: Outcome | None) -> bool:
    return outcome is not None and outcome.failure is None


def _progress(outcome: Outcome | None) -> tuple[bool, bool, bool]:
    return outcome is not None, _is_finished(outcome), outcome is not None and outcome.is_reusable


def _conflict(theirs: Outcome | None, ours: Outcome | None, job: Job) -> bool:
    """True if both attempts finished, with other outputs. Two imports may each hold some of the tests."""
    if not (theirs and ours) or theirs.failure or ours.failure:
        return False
    one, other = _outputs(theirs), _outputs(ours)
    keys = one.keys() & other.keys() if job.system.imported else one.keys() | other.keys()
    return any(one.get(key) != other.get(key) for key in keys)


def _outputs(outcome: Outcome) -> dict[tuple[str, str | None], Text]:
    """By stage and test. A lexicon has no test."""
    outputs: dict[tuple[str, str | None], Text] = {
        (r.stage, None): r.translation.output for r in outcome.lexicons
    }
    return outputs | {(r.stage, r.test): r.translation.output for r in outcome.tests}


def _fill_in(theirs: Outcome, ours: Outcome) -> bool:
    """Give `ours` the imported tests and the scores of `metrics=` that it lacks. Return True if it did."""
    changed, results = False, {(result.stage, result.test): result for result in ours.tests}
    for source in theirs.tests:
        if (target := results.get((source.stage, source.test))) is None:
            ours.tests.append(source)
            changed = True
            continue
        for name, score in source.added.items():
            if score.id and not (name in target.added and target.added[name].id):
                target.added[name], changed = score, True
    return changed


def _listed(jobs: Sequence[Job]) -> str:
    return listed([f"{job.title} ({job.id})" for job in jobs])
