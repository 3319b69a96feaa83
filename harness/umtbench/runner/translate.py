"""`bench translate`: translates new text with the model that a job trained."""

import logging
from collections.abc import Iterable
from pathlib import Path

from umtbench.common import locations
from umtbench.common.errors import InputError
from umtbench.common.folders import temporary_folder
from umtbench.common.names import unknown
from umtbench.language.normalization import normalized
from umtbench.results import identity
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job
from umtbench.runner.execution.commands import SystemCommands
from umtbench.runner.prepared_system import PreparedSystem
from umtbench.runner.reuse.revisions import Revision
from umtbench.runtimes.gpus import require_gpus
from umtbench.runtimes.manager import RuntimeManager, runtime_class
from umtbench.runtimes.settings import RuntimeSettings
from umtbench.sources.formats.request import Side
from umtbench.sources.textfile import TextFile
from umtbench.system.loader import System, load_system
from umtbench.system.snapshot import Snapshot, snapshot_folder

log = logging.getLogger(__name__)


def translate_lines(
    job_id: str,
    lines: Iterable[str] | TextFile,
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
    if job.system.imported:
        raise InputError(f"job {job.id} holds imported outputs, so it has no model to translate with")
    if job.until == "lexicon":
        raise InputError(f"job {job.id} stopped at the lexicon, so it cannot translate; choose a full run")
    loaded, settings = _load_system_of(job, system), settings or RuntimeSettings()
    gpu_count = job.system.gpus if settings.gpus is None else settings.gpus
    gpus = require_gpus(gpu_count, job.system.name)[:gpu_count]
    runtime_name = settings.runtime or job.runtime
    runtime = runtime_class(runtime_name)
    private = [folder.root, *map(Path, job.system.excluded), locations.data_cache()]
    files = runtime.find_files(loaded, private, settings)
    # A container can see the results folder. Any other command must also work if that folder is read-only.
    workspace = snapshot_folder(folder.snapshots) if runtime.in_container else temporary_folder()
    with workspace as work, RuntimeManager(settings, folder.root) as runtimes:
        snapshot = Snapshot.take(loaded, files, work, in_container=runtime.in_container)
        image = runtimes.open(runtime_name).prepare(snapshot, gpu_count, job.system.image)
        if image and job.system.image and image.id != job.system.image.id:
            log.warning("the image that job %s ran in is gone; another may give other output", job.id)
        _warn_of_changes(job, snapshot, folder)
        prepared = PreparedSystem(job.system, runtime_name, snapshot)
        commands = SystemCommands(job, prepared, folder, runtimes, gpus, translate_in=work)
        training = commands.stored_training()
        if training is None:
            raise InputError(f"job {job.id} has no model: its training has not finished, or it was deleted")
        stages = {stage.name: stage for stage in commands.usable_stages("translate", training.stages)}
        if stage is not None and stage not in stages:
            raise InputError(f"job {job.id}: {unknown('translating stage', stage, stages)}")
        # Read the input last, so that a user at a terminal sees any error before typing.
        if isinstance(lines, TextFile):
            lines = lines.lines(Side(job.cell.languages[0], "source", job.cell.languages))
        lines = list(map(normalized, lines) if job.normalize else lines)
        if any("\n" in line for line in lines):
            raise InputError("a line to translate holds a line break; give each line as an item of its own")
        if not lines:
            return []
        chosen = stages[stage or list(stages)[-1]]
        return commands.translate("translate", chosen, lines, step_id=job.id, log=work / "log")[1]


def _load_system_of(job: Job, moved_to: str | None) -> System:
    try:
        system = load_system(moved_to or job.system.origin)
    except InputError as error:
        raise InputError(f"{error}; if the system has moved, name its folder with system=") from None
    if (name := system.manifest.name) != job.system.name:
        raise InputError(f"job {job.id} is {job.system.name}'s, but {system.folder} holds {name}")
    return system


def _warn_of_changes(job: Job, snapshot: Snapshot, folder: ResultsFolder) -> None:
    revisions = folder.revisions(identity.of_version(job.system, job.runtime))
    if (
        snapshot.code != job.system.code
        or snapshot.variable_hashes != job.system.variables
        or Revision(revisions / job.system.revision, snapshot.system).changed()
    ):
        message = "the variables or the files of %s have changed since job %s ran, and so may its output"
        log.warning(message, job.system.name, job.id)
