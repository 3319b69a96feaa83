"""`bench translate`: translates new text with the model that a job trained."""

import logging
from collections.abc import Iterable
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.common.names import unknown
from umtbench.language.normalization import normalized
from umtbench.results import identity
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job
from umtbench.runner.reuse.revisions import Revision
from umtbench.runner.stored_model import load_system_of, open_model
from umtbench.runtimes.settings import RuntimeSettings
from umtbench.sources.formats.request import Side
from umtbench.sources.textfile import TextFile
from umtbench.system.snapshot import Snapshot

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
    loaded, settings = load_system_of(job, system), settings or RuntimeSettings()
    gpus = job.system.gpus if settings.gpus is None else settings.gpus
    with open_model(job, folder, loaded, settings, gpus=gpus, image=job.system.image) as model:
        _warn_of_changes(job, model.snapshot, folder)
        commands, training = model.commands, model.training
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
        return commands.translate("translate", chosen, lines, step_id=job.id, log=model.log)[1]


def _warn_of_changes(job: Job, snapshot: Snapshot, folder: ResultsFolder) -> None:
    revisions = folder.revisions(identity.of_version(job.system, job.runtime))
    if (
        snapshot.code != job.system.code
        or snapshot.variable_hashes != job.system.variables
        or Revision(revisions / job.system.revision, snapshot.system).changed()
    ):
        message = "the variables or the files of %s have changed since job %s ran, and so may its output"
        log.warning(message, job.system.name, job.id)
