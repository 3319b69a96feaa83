"""Writes systems' images to files, which Apptainer runs on a machine without Docker."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from umtbench.common.atomic import replacing
from umtbench.runtimes.containers.files import ContainerFiles
from umtbench.runtimes.containers.packed import PackedRecipe
from umtbench.runtimes.docker.engine import connect
from umtbench.runtimes.docker.images import Images
from umtbench.system.snapshot import Snapshot

log = logging.getLogger(__name__)

USUAL_PLATFORM = "linux/amd64"


class Packer:
    def __init__(self, folder: Path, build: Mapping[str, str], platform: str | None) -> None:
        self._folder, self._build, self._platform = folder, build, platform
        self._client = connect("run `bench pack` on a machine that has Docker")
        self._images = Images(self._client, build, platform)

    def pack(self, snapshot: Snapshot, gpus: int, suite_files: Sequence[Path]) -> Path:
        """Build or pull the system's image, and return the archive of it."""
        files, system = snapshot.files, snapshot.system
        assert isinstance(files, ContainerFiles)
        recipe = PackedRecipe.of(snapshot, files, self._build, gpus)
        inside = (file for file in suite_files if file.is_relative_to(system.folder))
        recipe.left_out += [str(file.relative_to(system.folder)) for file in inside]
        path = self._folder / recipe.file_name(system.manifest.name)
        image = self._images.of_system(snapshot, files, gpus)
        if not self._platform and (platform := self._images.platform_of(image)) != USUAL_PLATFORM:
            log.warning("%s is for %s; most clusters need platform=%s", path.name, platform, USUAL_PLATFORM)
        with replacing(path) as stream:
            stream.write(recipe.as_tar_member())
            self._images.save(image, stream)
        return path

    def close(self) -> None:
        self._client.close()
