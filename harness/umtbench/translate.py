"""Translating new text with a model that a job trained."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

from umtbench.containers.gpus import require_gpus
from umtbench.containers.sandbox import Sandbox
from umtbench.containers.sharing import shared_files
from umtbench.containers.workshop import Workshop
from umtbench.errors import InputError
from umtbench.folders import remove_folder
from umtbench.jobs.contract import Contract
from umtbench.jobs.execute import stored_training, usable_stages
from umtbench.jobs.folder import ResultsFolder
from umtbench.jobs.model import Job
from umtbench.jobs.runtimes import Runtimes, limits_of
from umtbench.names import unknown
from umtbench.settings import RuntimeSettings
from umtbench.system.loader import System, load_system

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
    sandbox = None
    if (settings.runtime or job.runtime) == "docker":
        sandbox = _sandbox(job, found, folder, settings, count)
    else:
        found.check_commands()
    if not found.has_code(job.system.code, job.system.excluded):
        log.warning(
            "the files of %s have changed since job %s ran, and so may its output", job.system.name, job.id
        )
    with Runtimes() as runtimes:
        contract = Contract(job, found, folder, runtimes.runner(found, sandbox), limits)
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
        chosen = stages[stage or list(stages)[-1]]
        # The engine is known to see the results folder, and may not see this process's /tmp.
        place = Path(tempfile.mkdtemp(prefix="umtbench-", dir=contract.work if sandbox else None)).resolve()
        try:
            _, output = contract.apply(
                "translate", chosen, lines, step_id=job.id, place=place, log=place / "log"
            )
            return output
        finally:
            remove_folder(place)


def _sandbox(
    job: Job, system: System, folder: ResultsFolder, settings: RuntimeSettings, gpus: int
) -> Sandbox:
    earlier = job.system.image
    shared = shared_files(system, [folder.root, *map(Path, job.system.excluded)], settings.allow)
    sandbox = Workshop(settings, folder.systems).sandbox(system, shared, gpus, earlier)
    if earlier and sandbox.image.id != earlier.id:
        log.warning("the image that job %s ran in is gone; another may give other output", job.id)
    return sandbox
