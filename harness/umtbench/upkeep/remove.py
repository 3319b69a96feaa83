"""`bench remove`: deletes chosen jobs, with the models and outputs that no other job has."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from umtbench.common import locks
from umtbench.common.errors import InputError
from umtbench.common.names import listed
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job
from umtbench.results.rows import JobResult
from umtbench.results.selection import select_results
from umtbench.settings import ResultFilter
from umtbench.upkeep import deletion
from umtbench.upkeep.layout import checked_jobs, has_training, is_direct
from umtbench.upkeep.settings import RemoveSettings
from umtbench.upkeep.shared_outputs import SharedOutputs
from umtbench.upkeep.unused import UnusedFiles
from umtbench.upkeep.usage import held_usage


@dataclass(frozen=True)
class Removal:
    """What was removed, or in a dry run what would be."""

    removed: dict[str, str]
    """The title of each job, by its id."""
    shown_again: dict[str, str]
    """The superseded jobs that become current, in the same form."""
    shared_trainings: int
    """The number of trainings that stay, because other jobs use them."""
    freed: int
    """In bytes."""
    warnings: list[str]


@dataclass(frozen=True)
class _FolderWith(ResultsFolder):
    """The folder as it would be with only some of its jobs."""

    kept: Sequence[Job] = ()

    def jobs(self) -> list[Job]:
        return list(self.kept)


def remove_jobs(settings: RemoveSettings) -> Removal:
    """Remove all the chosen jobs, or none of them. This does not write the report again."""
    if not any(getattr(settings, key) for key in ("job", *ResultFilter.model_fields)):
        raise InputError("say which jobs to remove, with job= or a filter such as system=, cells= or status=")
    folder = ResultsFolder.open(settings.out)
    with held_usage(folder, dry_run=settings.dry_run) as usage:
        stored = checked_jobs(folder)
        removed, shown_again = _choose(settings, folder, stored)
        if busy := [job for job in removed if job.id in usage.busy]:
            raise _in_use_error(busy)
        for path in (folder.job_folder(job.id) / "job.json" for job in removed):
            if not is_direct(path):
                raise InputError(
                    f"{path} is reached through a link, which is never followed; delete it yourself"
                )

        ids = {job.id for job in removed}
        shared = {job.training for job in stored if job.id not in ids and has_training(job)}
        trainings = {job.training: job for job in removed if has_training(job)}
        own = {folder.training(name): job for name, job in trainings.items() if name not in shared}
        work = {path: deletion.of_training(path, "jobs") for path in own}
        kept = [job for job in stored if job.id not in ids]
        caches, outputs = _own_translate_caches(folder, removed, kept), SharedOutputs(folder, removed, kept)
        deletions = [
            *outputs.deletions(),
            *work.values(),
            *(deletion.of_cache(path, "jobs") for path in caches),
        ]
        # The records go after the trainings, so that an interrupted command can be repeated.
        deletions += [deletion.of_job(folder, job.id, "jobs") for job in removed]
        if usage.is_idle:
            deletions += UnusedFiles(folder).after(deletions, only_theirs=True)
        freed = deletion.SpaceMeter().by_kind(deletions).total()

        if not settings.dry_run:
            # A run of an earlier release says nothing of itself, but holds its training's lock.
            for path in (path for path in own if work[path].paths):
                try:
                    locks.acquire(path / "lock", wait=False).close()
                except BlockingIOError:
                    raise _in_use_error([own[path]]) from None
            for one in deletions:
                deletion.delete(one)
            for path in (*own, *caches, *map(folder.job_folder, ids)):
                deletion.remove_if_empty(path, with_lock=usage.is_idle)

    warnings = []
    if sharing := [job.title for job in outputs.sharing_jobs]:
        warnings.append(
            f"an output of the removed jobs stays with {listed(sharing)}, and a new run would use it; "
            "if it is wrong, remove those too, or pass rerun=true"
        )
    if linked := [str(path) for path in own if path.exists() and not is_direct(path / "work")]:
        warnings.append(f"no link is followed, so the models in {listed(linked)} stay; delete them yourself")
    if unknown := sorted(ids & usage.unknown):
        warnings.append(f"{usage.slurm_error}, so Slurm may still run {listed(unknown)}; see `squeue`")
    return Removal(_titles(removed), _titles(shown_again), len(shared & trainings.keys()), freed, warnings)


def _own_translate_caches(folder: ResultsFolder, removed: Sequence[Job], kept: Sequence[Job]) -> list[Path]:
    names = {job.translate_cache for job in removed} - {job.translate_cache for job in kept} - {""}
    return list(filter(is_direct, (folder.cache(name).parent for name in sorted(names))))


def _choose(
    settings: RemoveSettings, folder: ResultsFolder, stored: list[Job]
) -> tuple[list[Job], list[Job]]:
    """Return the jobs to remove, and those that then become current."""
    results = current_results(_FolderWith(folder.root, stored))
    current = {result.job.id: result for result in results}
    if settings.job:
        named = {job.id: job for job in map(folder.find_job, settings.job)}.values()
        results = [current.get(job.id) or JobResult(job, folder.outcome(job.id)) for job in named]
    removed = [result.job for result in select_results(results, settings)]
    while True:
        ids = {job.id for job in removed}
        after = current_results(_FolderWith(folder.root, [job for job in stored if job.id not in ids]))
        shown_again = [result.job for result in after if result.job.id not in current]
        if not (settings.superseded and shown_again):
            return removed, shown_again
        removed += shown_again


def _titles(jobs: Sequence[Job]) -> dict[str, str]:
    return {job.id: job.title for job in jobs}


def _in_use_error(jobs: Sequence[Job]) -> InputError:
    return InputError(
        f"nothing was removed, as a run or a Slurm task still has {listed([job.title for job in jobs])}; "
        "wait for it to end, or stop it (`bench status` says where it is)"
    )
