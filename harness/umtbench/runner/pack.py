"""`bench pack`: writes the images that a run needs, for `runtime=apptainer` on a machine without Docker."""

import logging
from contextlib import closing
from pathlib import Path

from pydantic import Field, NonNegativeInt

from umtbench.common.config import Config
from umtbench.common.folders import temporary_folder
from umtbench.runner.configured_system import configure_systems
from umtbench.runner.settings import RunSettings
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
    platform: str | None = Field(
        None,
        pattern=r"^linux/\w+$",
        description="The cluster's platform, as in linux/amd64. Default: the engine's.",
    )
    allow: UserPaths = Field(
        (), description="Folders outside a system's own that its image may be built from."
    )
    allow_env: Commas[str] = Field((), description="As for `bench run`. No variable goes into an image.")


def pack_images(settings: PackSettings) -> dict[str, Path]:
    """Return each system's packed image, by the system's name."""
    from umtbench.runtimes.packer import Packer  # A local run does not import Docker's library.

    keys = {key: value for key, value in settings if key in RunSettings.model_fields}
    suite = load_suite(settings.suite, settings.tier)
    systems = configure_systems(RunSettings(**keys, runtime="apptainer"), suite, suite.select(()))
    packed = {}
    with (
        closing(Packer(settings.to, settings.build, settings.platform)) as packer,
        temporary_folder() as work,
    ):
        for configured in systems:
            system, name = configured.system, configured.setting.name
            if system.image_path:
                log.info("%s needs no packing: copy its image %s with its folder", name, system.image_path)
                continue
            snapshot = Snapshot.take(system, configured.files, work, in_container=True)
            packed[name] = packer.pack(snapshot, configured.setting.gpus)
    return packed
