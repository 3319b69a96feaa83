"""Explains why a job runs although its system has a finished job on the same cell with the same seed."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from umtbench.common.names import listed
from umtbench.common.text import printable
from umtbench.common.units import counted
from umtbench.results import identity
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import FileHashes, Job
from umtbench.runner.reuse.revisions import Revision
from umtbench.system.loader import MANIFEST, System


def explain_reruns(
    jobs: Sequence[Job], stored_jobs: Sequence[Job], systems: Mapping[str, System], folder: ResultsFolder
) -> list[str]:
    """Return one sentence for each system and reason."""
    by_age = sorted(stored_jobs, key=lambda job: job.planned)
    finished = {(job.slot, job.seed): job for job in by_age if folder.outcome_path(job.id).exists()}

    @cache
    def file_changes(old_code: str, new_code: str) -> list[str]:
        before, after = (FileHashes.find(folder.file_hashes(code)) for code in (old_code, new_code))
        return _describe_changes(before.files, after.files) if before and after else ["its files changed"]

    @cache
    def outside_changes(name: str, version: str, revision: str) -> list[str]:
        changed = Revision(folder.revisions(version) / revision, systems[name]).changed()
        return [f"{file} changed" for file in changed] or ["the record of what it imported is missing"]

    counts: Counter[tuple[str, str]] = Counter()
    for new in jobs:
        old = finished.get((new.slot, new.seed))
        if old is None or old.setting == new.setting or (new.system.baseline and old.last_asked):
            continue
        if folder.succeeded(new.id) or not folder.succeeded(old.id):
            continue
        if not old.system.revision:
            reasons = ["an earlier umtbench ran it, and did not record all that it depends on"]
        else:
            reasons = [*file_changes(old.system.code, new.system.code), *_setting_changes(old, new)]
            version, new_version = (identity.of_version(job.system, job.runtime) for job in (old, new))
            if version == new_version and old.system.revision != new.system.revision:
                reasons += outside_changes(new.system.name, version, old.system.revision)
        counts[new.system.title, printable(listed(reasons or ["the scoring changed"]))] += 1
    return [f"{title} runs {counted(count, 'job')} again: {why}" for (title, why), count in counts.items()]


def _setting_changes(old: Job, new: Job) -> Iterator[str]:
    before, after = old.system, new.system
    yield from (f"the variable {change}" for change in _describe_changes(before.variables, after.variables))
    yield from (f"`{key}` in {MANIFEST} changed" for key in _differing(before.manifest, after.manifest))
    for name in _differing(before.given_params, after.given_params):
        is_weights = after.weights and name == after.weights.param
        yield "the weights changed" if is_weights else f"system.{name} changed"
    others = {
        "the runtime": (old.runtime, new.runtime),
        "the image": tuple(system.image.id if system.image else None for system in (before, after)),
        "the number of GPUs": (before.gpus, after.gpus),
        f"`network` in {MANIFEST}": (before.network, after.network),
        "the training text": (old.data.training, new.data.training),
        "the test": (old.tests, new.tests),
        "the dictionary": (old.dictionary, new.dictionary),
    }
    yield from (f"{name} changed" for name, (then, now) in others.items() if then != now)


def _differing(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return sorted(name for name in {*old, *new} if old.get(name) != new.get(name))


def _describe_changes(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    verbs = dict.fromkeys(new.keys() - old, "is new") | dict.fromkeys(old.keys() - new, "is gone")
    return [f"{name} {verbs.get(name, 'changed')}" for name in _differing(old, new)]
