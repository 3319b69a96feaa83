"""`runtime=apptainer`: runs each command in a new container, under a supervisor that enforces its limits."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.common.names import escaped
from umtbench.runtimes.apptainer import isolation
from umtbench.runtimes.apptainer.confinement import Container
from umtbench.runtimes.apptainer.images import image_of_system
from umtbench.runtimes.apptainer.rootfs import RootfsReader
from umtbench.runtimes.apptainer.store import ImageStore, StoredImage
from umtbench.runtimes.apptainer.variables import check_names
from umtbench.runtimes.calls import Call, CommandResult, Image
from umtbench.runtimes.containers.command import command_binds, command_environment, command_words, exit_code
from umtbench.runtimes.containers.files import ContainerFiles
from umtbench.runtimes.containers.layout import Layout, choose_layout
from umtbench.runtimes.containers.output import append_to_log
from umtbench.runtimes.containers.runtime import ContainerRuntime
from umtbench.runtimes.probes import Probe
from umtbench.runtimes.settings import RuntimeSettings
from umtbench.runtimes.supervisor.client import Supervisors
from umtbench.system.environment import secrets
from umtbench.system.files import SystemFiles
from umtbench.system.loader import System
from umtbench.system.manifest import Manifest
from umtbench.system.snapshot import Snapshot

_MIN_MEMORY = 64 * 2**20  # Apptainer itself takes about 40 MB while it starts a container.
_CHUNK_BYTES = 2**16


class ApptainerRuntime(ContainerRuntime):
    def __init__(self, settings: RuntimeSettings, results: Path) -> None:
        super().__init__(settings, results)
        isolation.check_isolation()
        self._store = ImageStore()
        self._prepared: dict[Path, tuple[StoredImage, Layout]] = {}  # By the root of the system's snapshot.
        self._supervisors = Supervisors()

    @classmethod
    def is_default_for(cls, manifest: Manifest) -> bool:
        return manifest.has_apptainer_image

    @classmethod
    def find_files(cls, system: System, private: Sequence[Path], settings: RuntimeSettings) -> SystemFiles:
        if settings.images and not settings.images.is_dir():
            raise InputError(
                f"images={settings.images} is not a folder; name the one that `bench pack` wrote"
            )
        return super().find_files(system, private, settings)

    @classmethod
    def probes(cls) -> list[Probe]:
        return [isolation.PROBE]

    def prepare(self, snapshot: Snapshot, gpus: int, job_image: Image | None = None) -> Image:
        files, manifest = snapshot.files, snapshot.system.manifest
        assert isinstance(files, ContainerFiles)
        memory = self.settings.limits(manifest.resources).memory
        if memory and memory < _MIN_MEMORY:
            raise InputError("Apptainer cannot start with a memory cap under 64 MiB; raise memory=")
        check_names([*snapshot.environment(), *secrets(manifest)], str(snapshot.system.manifest_file))
        stored = self._store.find(job_image.id) if job_image else None
        stored = stored or image_of_system(self._store, snapshot, files, self.settings, gpus)
        left_out = set(stored.left_out)
        built_in = {name: path for name, path in files.for_build.items() if escaped(name) not in left_out}
        files = replace(files, for_build=built_in)
        image = Image(id=stored.id, name=manifest.image or manifest.name, repo_digests=[])
        reader = RootfsReader(self._store.rootfs(stored), image.name, stored.workdir, stored.search_path)
        self._prepared[snapshot.root] = stored, choose_layout(snapshot, files, reader, is_new=not job_image)
        return image

    def run(self, snapshot: Snapshot, call: Call) -> CommandResult:
        image, layout = self._prepared[snapshot.root]
        command = command_words(layout, call)
        call.start_log(command)
        rootfs, binds = self._store.rootfs(image), [*command_binds(call), *layout.binds]
        variables = image.variables | command_environment(call)
        container = Container(
            rootfs, call.temporary, layout.workdir, binds, variables, call.limits.gpus, call.network
        )
        try:
            words = container.words(command)
        except InputError as error:
            return CommandResult(ending="unstartable", error=str(error))
        reader, writer = os.pipe()
        with ThreadPoolExecutor(1) as pool:
            logger = pool.submit(_save_log, reader, call)
            with os.fdopen(writer, "wb") as log:
                result = self._supervisors.run(
                    call,
                    words,
                    folder=container.folder,
                    env=container.environment(),
                    log=log,
                    is_container=True,
                )
        logger.result()
        if result.exit_code:
            result.exit_code = exit_code(result.exit_code)
        return result

    def stop(self) -> None:
        self._supervisors.stop()

    def close(self) -> None:
        self._supervisors.close()


def _save_log(reader: int, call: Call) -> None:
    """If the log cannot be written, the pipe closes, and the command fails when it next prints."""
    with os.fdopen(reader, "rb", buffering=0) as pipe:
        append_to_log(call.log, iter(partial(pipe.read, _CHUNK_BYTES), b""), call.secrets)
