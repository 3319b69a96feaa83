"""Translating new text with a model that a job trained."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

from umtbench.errors import InputError
from umtbench.jobs.contract import Contract
from umtbench.jobs.execute import stored_training, usable_stages
from umtbench.jobs.folder import ResultsFolder
from umtbench.jobs.runtime import DEFAULT_SECONDS, Limits, LocalRuntime
from umtbench.names import unknown
from umtbench.system.loader import load_system

log = logging.getLogger(__name__)


def translate_lines(
    job_id: str,
    lines: Iterable[str],
    *,
    out: Path = Path("runs"),
    stage: str | None = None,
    system: str | None = None,
) -> list[str]:
    """Translate with a job's model, by default at its last stage. `system` is its folder, if that has moved.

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
        raise InputError(f"job {job.id} is {job.system.name}'s, but {found.folder} holds {found.manifest.name}")
    found.check_commands()
    if not found.has_code(job.system.code, job.system.excluded):
        log.warning(
            "the files of %s have changed since job %s ran, and so may its output", job.system.name, job.id
        )
    resources = found.manifest.resources
    limits = Limits(threads=1, seconds=resources.time or DEFAULT_SECONDS, memory=resources.memory)
    with LocalRuntime() as runtime, tempfile.TemporaryDirectory(prefix="umtbench-") as temporary:
        contract = Contract(job, found, folder, runtime, limits)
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
        place = Path(temporary)
        chosen = stages[stage or list(stages)[-1]]
        return contract.apply("translate", chosen, lines, step_id=job.id, place=place, log=place / "log")[1]
