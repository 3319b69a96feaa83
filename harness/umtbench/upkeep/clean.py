"""`bench clean`: deletes what no result needs, and on request what would take training to make again."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISLNK

from umtbench.common.units import counted
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder
from umtbench.runner.execution.activity import FILE_NAME, is_locked
from umtbench.upkeep import deletion
from umtbench.upkeep.deletion import Deletion
from umtbench.upkeep.layout import (
    DRAFT,
    ID,
    SNAPSHOTS,
    checked_jobs,
    entries,
    has_training,
    is_direct,
    own_entries,
)
from umtbench.upkeep.settings import CleanSettings
from umtbench.upkeep.unused import UnusedFiles, is_old
from umtbench.upkeep.usage import FolderUsage, held_usage

_TEMPORARY = "temporary files"
_KINDS_OF_KEYS = {"superseded": "superseded jobs", "models": "models", "caches": "caches"}
_LARGE_FOLDERS = "jobs|trainings|caches|text"
_RANDOM = "[a-z0-9_]{8}"  # As `tempfile` names a folder.


@dataclass(frozen=True)
class Cleaning:
    """What was deleted, or in a dry run what would be. Sizes are in bytes."""

    freed: dict[str, int]
    """By the kind of file."""
    available: dict[str, int]
    """For each of `superseded`, `models` and `caches` that was not set: what it would free in addition."""
    removed: dict[str, str]
    """The title of each superseded job that was deleted, by its id."""
    warnings: list[str]


def clean_results(settings: CleanSettings) -> Cleaning:
    folder, keys = ResultsFolder.open(settings.out), {key for key in _KINDS_OF_KEYS if getattr(settings, key)}
    with held_usage(folder, dry_run=settings.dry_run) as usage:
        planner, meter = _Planner(folder, usage), deletion.SpaceMeter()
        deletions = planner.plan(keys)
        planned = meter.by_kind(deletions).total()
        available = {
            key: meter.by_kind(planner.plan({*keys, key})).total() - planned
            for key in _KINDS_OF_KEYS
            if key not in keys
        }
        if not settings.dry_run:
            deletions = _delete(deletions, folder, usage)

    sizes = meter.by_kind(deletions)
    kinds = [_TEMPORARY, "unused text", "unused scores", *(v for k, v in _KINDS_OF_KEYS.items() if k in keys)]
    removed = {job.id: job.title for job in planner.superseded} if settings.superseded else {}
    warnings = []
    if not usage.is_idle:
        warnings.append(
            "a run is using the folder, so all text and scores stay; clean again when it has ended"
        )
    if links := [path.name for path in entries(folder.root, _LARGE_FOLDERS) if path.is_symlink()]:
        warnings.append(f"no link is followed, so nothing is deleted in {', '.join(links)}")
    if usage.unknown:
        warnings.append(f"{usage.slurm_error}, so all that Slurm's tasks may need stays")
    if settings.superseded and planner.spared:
        warnings.append(
            f"this keeps {counted(planner.spared, 'superseded job')}, for being imported, in use, or "
            "replaced only by jobs that have not finished; `bench remove job=ID` removes one"
        )
    return Cleaning({kind: sizes[kind] for kind in kinds}, available, removed, warnings)


def _delete(deletions: list[Deletion], folder: ResultsFolder, usage: FolderUsage) -> list[Deletion]:
    """Return those that were done."""
    done: list[Deletion] = []
    is_idle = usage.is_idle
    for one in deletions:
        if one.kind.startswith("unused") and not is_idle:
            continue
        if deletion.delete(one):
            done.append(one)
        else:
            is_idle = False
    tops = {path.relative_to(folder.root).parts[:2] for one in done for path in one.paths}
    for top in (top for top in tops if top[0] in ("jobs", "trainings", "caches")):
        deletion.remove_if_empty(folder.root.joinpath(*top), with_lock=is_idle and not usage.unknown)
    return done


class _Planner:
    def __init__(self, folder: ResultsFolder, usage: FolderUsage) -> None:
        self._folder, self._usage = folder, usage
        self._jobs = jobs = checked_jobs(folder)
        self._unused = UnusedFiles(folder) if usage.is_idle else None
        self._trainings = own_entries(folder.root / "trainings", ID)
        self._busy = busy = usage.busy | usage.unknown

        # A lexicon rerun that a full run hides has the current setting, and may be shown again.
        settings = {result.job.setting for result in current_results(folder)}
        finished = folder.finished(jobs).keys()
        replaced = {job.slot for job in jobs if job.setting in settings and job.id in finished}
        earlier = [job for job in jobs if job.setting not in settings]
        self.superseded = [
            job
            for job in earlier
            if not (job.system.imported or job.id in busy)
            and (job.slot in replaced or job.id not in finished)
            and is_direct(folder.job_folder(job.id))
        ]
        self.spared = len(earlier) - len(self.superseded)
        self._unfinished = [
            job for job in jobs if job.id in busy or (job.setting in settings and job.id not in finished)
        ]

    def plan(self, keys: Collection[str]) -> list[Deletion]:
        folder, deletions = self._folder, list(self._temporary_files())
        gone = {job.id for job in self.superseded} if "superseded" in keys else set()
        kept = [job for job in self._jobs if job.id not in gone and has_training(job)]
        trainings, caches = {job.training for job in kept}, {cache for job in kept for cache in job.caches}
        needed_trainings = {job.training for job in self._unfinished}
        needed_caches = {cache for job in self._unfinished for cache in job.caches}

        for path in self._trainings:
            if "superseded" in keys and path.name not in trainings:
                deletions.append(deletion.of_training(path, "superseded jobs"))
            elif path.name not in needed_trainings:
                for key, pattern in (("models", "model"), ("caches", "translate-cache")):
                    if key in keys:
                        deletions.append(Deletion(key, own_entries(path / "work", pattern), path / "lock"))
        deletions += [deletion.of_job(folder, job_id, "superseded jobs") for job_id in sorted(gone)]

        if "superseded" in keys or "caches" in keys:
            needed_caches |= self._linked_caches({path for one in deletions for path in one.paths})
            for path in own_entries(folder.root / "caches", ID):
                is_left_over = "superseded" in keys and path.name not in caches
                if path.name not in needed_caches and (is_left_over or "caches" in keys):
                    kind = "superseded jobs" if is_left_over else "caches"
                    deletions.append(deletion.of_cache(path, kind))
        return deletions + (self._unused.after(deletions) if self._unused else [])

    def _linked_caches(self, deleted: set[Path]) -> set[str]:
        """A model may link to files in its cache, which are then part of the model."""
        names: set[str] = set()
        for model in (top / "work" / "model" for top in entries(self._folder.root / "trainings", ID)):
            for path, status in () if model in deleted else deletion.walk(model):
                if S_ISLNK(status.st_mode):
                    names.update(path.readlink().parts, Path(os.path.realpath(path)).parts)
        return names

    def _temporary_files(self) -> Iterator[Deletion]:
        """What commands left when they were killed."""
        folder, usage = self._folder, self._usage
        busy = {job.training for job in self._jobs if job.id in self._busy}
        for path in (path for path in self._trainings if path.name not in busy):
            work = path / "work"
            paths = own_entries(work, f"model-copy|{DRAFT}") + own_entries(work / "train", "in|temporary")
            yield Deletion(_TEMPORARY, paths + own_entries(work / "apply", "temporary"), path / "lock")

        snapshots = own_entries(folder.snapshots, SNAPSHOTS)
        if usage.is_idle and not usage.unknown:
            snapshots += own_entries(folder.slurm / "snapshots", SNAPSHOTS)
        # Such a folder is made just before its lock, so one without a lock may be in use.
        spills = [path for path in own_entries(folder.cells, f"spill-{_RANDOM}") if is_old(path / "lock")]
        yield Deletion(_TEMPORARY, [path for path in snapshots + spills if not is_locked(path / "lock")])
        if not usage.is_idle:
            return

        paths = own_entries(folder.root, rf"\.preflight-{_RANDOM}")
        paths += [path for path in own_entries(folder.activities, FILE_NAME) if not is_locked(path)]
        tops = [folder.root / name for name in ("text", "scores", "cells", "code")]
        tops += [path for name in ("jobs", "caches") for path in own_entries(folder.root / name, ID)]
        tops += [path / name for path in self._trainings for name in (".", "translations", "logs")]
        paths += [path for top in tops for path in own_entries(top, DRAFT) if is_old(path)]
        yield Deletion(_TEMPORARY, paths)
