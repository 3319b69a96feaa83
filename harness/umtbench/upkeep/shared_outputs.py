"""Finds the copies of removed jobs' outputs, which a later run would otherwise take for its own."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from umtbench.common.records import Damaged
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job, Training, Translation
from umtbench.runner.reuse.model_content import model_name
from umtbench.upkeep.deletion import Deletion
from umtbench.upkeep.layout import ID, RECORD, has_training, own_entries
from umtbench.upkeep.unused import ids_in


class SharedOutputs:
    def __init__(self, folder: ResultsFolder, removed: Sequence[Job], kept: Sequence[Job]) -> None:
        self._folder, self._removed = folder, list(filter(has_training, removed))
        names = {name for job in self._removed for name in (job.training, job.translate_cache)} - {""}
        self._kept = [job for job in kept if names & {job.training, job.translate_cache}]
        trainings = {folder.training(job.training) for job in (*self._removed, *self._kept)}
        self._records = {training: _outputs(training) for training in trainings}
        self._used = {job.id: ids_in(folder.outcome_path(job.id)) for job in (*self._removed, *self._kept)}
        stored = {name for records in self._records.values() for name in records.values()}
        self._theirs = stored & self._used_by(self._removed)

    @property
    def sharing_jobs(self) -> list[Job]:
        """The kept jobs that have an output of a removed job."""
        return [job for job in self._kept if self._theirs & self._used[job.id]]

    def deletions(self) -> list[Deletion]:
        """Delete the outputs that no kept job has, and the `{cache}` that could give them again."""
        folder = self._folder
        # An unfinished job has no list of its outputs, so they are those of its training.
        going_on = {job.training for job in self._kept if not self._has_finished(job)}
        unfinished = [j for j in self._removed if not (self._has_finished(j) or j.training in going_on)]
        partial = {name for j in unfinished for name in self._records[folder.training(j.training)].values()}
        gone = (self._theirs | partial) - self._used_by(self._kept)

        caches = {folder.cache(job.translate_cache) for job in self._removed if job.translate_cache}
        shared = {model: _outputs(model) for cache in caches for model in own_entries(cache, ID)}
        models = {model for model, records in shared.items() if gone & set(records.values())}
        models.update(filter(None, map(self._model_folder, unfinished)))
        seeds = "|".join({"any-seed", *(f"seed-{job.given_seed}" for job in self._removed)})
        parents = [parent for model in sorted(models) for parent in own_entries(model, seeds)]
        records = [p for found in (self._records | shared).values() for p in found if found[p] in gone]
        return [
            *(Deletion("jobs", own_entries(path, "translate-cache"), path / "lock") for path in parents),
            Deletion("jobs", records),
        ]

    def _used_by(self, jobs: Iterable[Job]) -> set[str]:
        return {name for job in jobs for name in self._used[job.id]}

    def _has_finished(self, job: Job) -> bool:
        with suppress(Damaged):
            return self._folder.succeeded(job.id)
        return False

    def _model_folder(self, job: Job) -> Path | None:
        top = self._folder.training(job.training)
        with suppress(Damaged):
            if job.translate_cache and (training := Training.find(top / "training.json")):
                return self._folder.cache(job.translate_cache) / model_name(top / "work" / "model", training)
        return None


def _outputs(parent: Path) -> dict[Path, str]:
    """By record: the hash that all the copies of its output have."""
    found = {}
    for path in own_entries(parent / "translations", RECORD):
        with suppress(Damaged):
            if translation := Translation.find(path):
                found[path] = translation.given or translation.id
    return found
