"""Translating new text with a model that a job trained."""

import logging
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.common.folders import remove_folder
from umtbench.common.names import unknown
from umtbench.results import identity
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job
from umtbench.runner.contract import Contract, TranslationFolders
from umtbench.runner.execute import stored_training, usable_stages
from umtbench.runner.model_copy import ModelCopy
from umtbench.runner.revisions import Revision
from umtbench.runner.systems import files_of
from umtbench.runtimes.docker.builder import SandboxBuilder
from umtbench.runtimes.docker.sandbox import Sandbox
from umtbench.runtimes.docker.sharing import Shared
from umtbench.runtimes.gpus import require_gpus
from umtbench.runtimes.registry import Runtimes, limits_of
from umtbench.settings import RuntimeSettings
from umtbench.system.loader import load_system
from umtbench.system.snapshot import Snapshot, snapshot_folder

log = logging.getLogger(__name__)


def translate_lines(
    job_id: str,
    lines: Iterable[str],
    *,
    out: Path = Path("runs"),
    stage: str | None = None,
    system: str | None = None,
    settings: RuntimeSettings | None = None,
) -> list[str]:
    """Translate with a job's model, by default at its last stage. `system` is its folder, if that has moved.

    Unless `settings` says otherwise, the runtime and the number of GPUs are the job's.
    Raises StepFailed if the system's command fails.
    """
    folder = ResultsFolder.open(Path(out))
    job = folder.find_job(job_id)
    if job.until == "lexicon":
        raise InputError(f"job {job.id} stopped at the lexicon, so it cannot translate; choose a full run")
    try:
        found = load_system(system or job.system.origin)
    except InputError as error:
        raise InputError(f"{error}; if the system has moved, name its folder with system=") from None
    if found.manifest.name != job.system.name:
        raise InputError(
            f"job {job.id} is {job.system.name}'s, but {found.folder} holds {found.manifest.name}"
        )
    settings = settings or RuntimeSettings()
    count = job.system.gpus if settings.gpus is None else settings.gpus
    limits = limits_of(
        settings, found.manifest.resources, tuple(require_gpus(count, job.system.name)[:count])
    )
    contained = (settings.runtime or job.runtime) == "docker"
    private = [folder.root, *map(Path, job.system.excluded)]
    files, shared = files_of(found, private, settings, in_container=contained)
    with _workspace(folder, in_container=contained) as place, Runtimes() as runtimes:
        snapshot = Snapshot.take(found, files, place, in_container=contained)
        sandbox = _sandbox(job, snapshot, shared, folder, settings, count) if shared else None
        _warn_of_changes(job, snapshot, folder)
        contract = Contract(job, snapshot, folder, runtimes.runner(snapshot, sandbox), limits)
        training = stored_training(contract)
        if training is None:
            raise InputError(f"job {job.id} has no model: its training has not finished, or it was deleted")
        stages = {stage.name: stage for stage in usable_stages(contract, "translate", training.stages)}
        if stage is not None and stage not in stages:
            raise InputError(f"job {job.id}: {unknown('translating stage', stage, stages)}")
        # Read last, so that nobody types at a terminal only to learn that the job does not exist.
        lines = list(lines)
        if any("\n" in line for line in lines):
            raise InputError("a line to translate holds a line break; give each line as an item of its own")
        if not lines:
            return []
        copy = None if contained else ModelCopy(contract.model, folder.cache(job.cache), place / "model")
        own = TranslationFolders(place / "apply", place / "cache", copy)
        chosen = stages[stage or list(stages)[-1]]
        return contract.apply("translate", chosen, lines, own, step_id=job.id, log=place / "log")[1]


@contextmanager
def _workspace(folder: ResultsFolder, *, in_container: bool) -> Iterator[Path]:
    """An engine is known to see the results folder. A local command needs no right to write there."""
    if in_container:
        with snapshot_folder(folder.snapshots) as place:
            yield place
        return
    place = Path(tempfile.mkdtemp(prefix="umtbench-")).resolve()
    try:
        yield place
    finally:
        remove_folder(place)


def _warn_of_changes(job: Job, snapshot: Snapshot, folder: ResultsFolder) -> None:
    revisions = folder.revisions(identity.of_version(job.system, job.runtime))
    if (
        snapshot.code != job.system.code
        or snapshot.variable_hashes != job.system.variables
        or Revision(revisions / job.system.revision, snapshot.system).changed()
    ):
        log.warning(
            "the variables or the files of %s have changed since job %s ran, and so may its output",
            job.system.name,
            job.id,
        )


def _sandbox(
    job: Job, snapshot: Snapshot, shared: Shared, folder: ResultsFolder, settings: RuntimeSettings, gpus: int
) -> Sandbox:
    earlier = job.system.image
    sandbox = SandboxBuilder(settings, folder.root).sandbox(snapshot, shared, gpus, earlier)
    if earlier and sandbox.image.id != earlier.id:
        log.warning("the image that job %s ran in is gone; another may give other output", job.id)
    return sandbox
