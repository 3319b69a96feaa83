"""Why a job runs although its system has a finished job on the same cell with the same seed."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from umtbench.common.names import listed
from umtbench.common.text import printable
from umtbench.common.units import counted
from umtbench.results import identity
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import FileHashes, Job
from umtbench.runner.plan import PlannedJob
from umtbench.runner.revisions import Revision
from umtbench.system.loader import MANIFEST


def reasons_to_repeat(plan: Sequence[PlannedJob], stored: Sequence[Job], folder: ResultsFolder) -> list[str]:
    """A sentence for each system and reason."""
    by_age = sorted(stored, key=lambda job: job.planned)
    finished = {(job.slot, job.seed): job for job in by_age if folder.outcome_path(job.id).exists()}
    systems = {planned.job.system.name: planned.system.snapshot.system for planned in plan}

    @cache
    def files(old: str, new: str) -> list[str]:
        before, after = (FileHashes.find(folder.file_hashes(code)) for code in (old, new))
        return _changes(before.files, after.files) if before and after else ["its files changed"]

    @cache
    def dependencies(name: str, version: str, revision: str) -> list[str]:
        changed = Revision(folder.revisions(version) / revision, systems[name]).changed()
        shown = [f"{file} changed" for file in changed]
        return shown or ["the record of what it imported is missing"]

    counts: Counter[tuple[str, str]] = Counter()
    for new in (planned.job for planned in plan):
        old = finished.get((new.slot, new.seed))
        if (
            old is None
            or old.setting == new.setting
            or folder.succeeded(new.id)
            or not folder.succeeded(old.id)
        ):
            continue
        if new.system.baseline and old.last_asked:
            continue
        version = identity.of_version(old.system, old.runtime)
        if not old.system.revision:
            found = ["an earlier umtbench ran it, and did not record all that it depends on"]
        else:
            found = files(old.system.code, new.system.code) + list(_settings(old, new))
            if (
                version == identity.of_version(new.system, new.runtime)
                and old.system.revision != new.system.revision
            ):
                found += dependencies(new.system.name, version, old.system.revision)
        counts[new.system.title, printable(listed(found or ["the scoring changed"]))] += 1
    return [f"{title} runs {counted(count, 'job')} again: {why}" for (title, why), count in counts.items()]


def _settings(old: Job, new: Job) -> Iterator[str]:
    before, after = old.system, new.system
    yield from (f"the variable {change}" for change in _changes(before.variables, after.variables))
    yield from (f"`{key}` in {MANIFEST} changed" for key in _differing(before.manifest, after.manifest))
    yield from (f"system.{name} changed" for name in _differing(before.params, after.params))
    others = {
        "the runtime": (old.runtime, new.runtime),
        "the image": (before.image and before.image.id, after.image and after.image.id),
        "the number of GPUs": (before.gpus, after.gpus),
        "the training text": (old.data.training, new.data.training),
        "the test": (old.tests, new.tests),
        "the dictionary": (old.dictionary, new.dictionary),
    }
    yield from (f"{name} changed" for name, (then, now) in others.items() if then != now)


def _differing(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return sorted(name for name in {*old, *new} if old.get(name) != new.get(name))


def _changes(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    return [
        f"{name} {'is new' if name not in old else 'is gone' if name not in new else 'changed'}"
        for name in _differing(old, new)
    ]
