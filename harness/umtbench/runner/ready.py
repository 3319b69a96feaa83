"""Fixing what each system of a run is: its snapshot, its image and its revision."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.results import identity
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import FileHashes, Job
from umtbench.runner.revisions import Revision, current_revision
from umtbench.runner.systems import ConfiguredSystem
from umtbench.runtimes.docker.builder import SandboxBuilder
from umtbench.runtimes.docker.images import BuildFailed
from umtbench.runtimes.docker.sandbox import Sandbox
from umtbench.settings import RunSettings
from umtbench.system.snapshot import Snapshot


@dataclass(frozen=True)
class ReadySystem:
    entrant: ConfiguredSystem
    snapshot: Snapshot
    revision: Revision
    sandbox: Sandbox | None
    build_error: str | None
    """Why it has no image. Each of its jobs then fails with this cause."""


def make_ready(
    entrants: Sequence[ConfiguredSystem],
    settings: RunSettings,
    folder: ResultsFolder,
    place: Path,
    stored: list[Job],
) -> Iterator[ReadySystem]:
    """Snapshots go under `place`. `stored` holds the folder's earlier jobs."""
    snapshots = [Snapshot.take(e.system, e.files, place, in_container=bool(e.shared)) for e in entrants]
    workshop = SandboxBuilder(settings, folder.root) if any(entrant.shared for entrant in entrants) else None
    for entrant, snapshot in zip(entrants, snapshots, strict=True):
        sandbox = build_error = None
        if workshop and entrant.shared:
            try:
                sandbox = workshop.sandbox(snapshot, entrant.shared, entrant.setting.gpus)
            except BuildFailed as error:
                build_error = str(error)
        if sandbox and sandbox.stale:
            raise InputError(
                f"{entrant.setting.name}: {sandbox.stale[0]} differs between {entrant.system.folder} and the "
                f"image {sandbox.image.name}, whose copy would run; rebuild the image, or remove the folder's"
            )
        if not folder.file_hashes(snapshot.code).exists():
            FileHashes(files=snapshot.hashes).save(folder.file_hashes(snapshot.code))
        setting = entrant.setting.model_copy(
            update={
                "code": snapshot.code,
                "variables": snapshot.variable_hashes,
                "image": sandbox and sandbox.image,
            }
        )
        version = identity.of_version(setting, entrant.runtime)
        same_code = (job for job in stored if job.system.code == setting.code)
        used = {j.system.revision for j in same_code if identity.of_version(j.system, j.runtime) == version}
        revision = current_revision(folder.revisions(version), entrant.system, used)
        setting = setting.model_copy(update={"revision": revision.path.name})
        yield ReadySystem(replace(entrant, setting=setting), snapshot, revision, sandbox, build_error)
