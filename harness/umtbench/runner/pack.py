"""`bench pack`: writes the images that a run needs, for `runtime=apptainer` on a machine without Docker."""

import logging
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pydantic import Field, NonNegativeInt

from umtbench.common import locations
from umtbench.common.config import Config
from umtbench.common.folders import temporary_folder
from umtbench.runner.configured_system import ConfiguredSystem, configure_systems
from umtbench.runner.settings import RunSettings
from umtbench.runtimes.manager import runtime_class
from umtbench.settings import Commas, NameOrPath, NamesOrPaths, UserPath, UserPaths
from umtbench.suite.loader import load_suite
from umtbench.system.snapshot import Snapshot

log = logging.getLogger(__name__)


class PackSettings(Config):
    """The keys that are also keys of `bench run` need the values that the run will have."""

    system: NamesOrPaths = Field(min_length=1, description="Bundled names or folders, with commas.")
    to: UserPath = Field(Path("images"), description="The folder for the images.")
    suite: NameOrPath = Field("stress-test", description="The suite whose baselines are packed too.")
    tier: str | None = Field(None, description="Which of the suite's data. Default: small.")
    baselines: bool = Field(True, description="Also pack the suite's baselines.")
    gpus: NonNegativeInt | None = Field(None, description="GPUs for each job. Default: the system's, or 0.")
    build: dict[str, str] = Field({}, description="Sets an ARG of the Dockerfiles that are built.")
    export: bool = Field(False, description="Also pack the images that `bench export` needs, without GPUs.")
    platform: str | None = Field(
        None,
        pattern=r"^linux/\w+$",
        description="The cluster's platform, as in linux/amd64. Default: the engine's.",
    )
    allow: UserPaths = Field(
        (), description="Folders outside a system's own that its image may be built from."
    )
    allow_env: Commas[str] = Field((), description="As for `bench run`. No variable goes into an image.")
    allow_network: bool = Field(False, description="As for `bench run`. It does not change an image.")


def pack_images(settings: PackSettings) -> list[Path]:
    """Return the files of the packed images."""
    from umtbench.runtimes.packer import Packer  # A local run does not import Docker's library.

    keys = {key: value for key, value in settings if key in RunSettings.model_fields}
    suite = load_suite(settings.suite, settings.tier)
    run = RunSettings(**keys, runtime="apptainer")
    systems = configure_systems(run, suite, suite.select(()))
    suite_files, packed = sorted(suite.files()), []
    with (
        closing(Packer(settings.to, settings.build, settings.platform)) as packer,
        temporary_folder() as work,
    ):
        for configured in systems:
            system, name = configured.system, configured.setting.name
            if system.manifest.weights:
                log.info("no image holds the weights of %s; `bench run` gets them on the cluster", name)
            if system.image_path:
                log.info("%s needs no packing: copy its image %s with its folder", name, system.image_path)
                continue
            snapshot = Snapshot.take(system, configured.files, work, in_container=True)
            packed.append(packer.pack(snapshot, configured.setting.gpus, suite_files))
            if settings.export and system.manifest.export and not configured.setting.baseline:
                packed.append(packer.pack(_export_snapshot(configured, run, work), 0, suite_files))
    return list(dict.fromkeys(packed))


def _export_snapshot(configured: ConfiguredSystem, run: RunSettings, work: Path) -> Snapshot:
    """The command `export` may use files that are no part of a run, and so of the run's image."""
    system = replace(configured.system, manifest=configured.system.manifest.for_export())
    private = [*map(Path, configured.setting.excluded), locations.data_cache()]
    files = runtime_class(configured.runtime).find_files(system, private, run)
    return Snapshot.take(system, files, work, in_container=True)
