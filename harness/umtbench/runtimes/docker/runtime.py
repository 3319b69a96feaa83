"""`runtime=docker`: runs each command in a new container, which is removed when the command ends."""

import logging
import subprocess
import sys
import threading
import uuid
from collections.abc import Sequence
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.common.units import counted
from umtbench.runtimes.calls import Call, CommandResult, Image, Stopped
from umtbench.runtimes.containers.command import command_words
from umtbench.runtimes.containers.files import ContainerFiles
from umtbench.runtimes.containers.runtime import ContainerRuntime
from umtbench.runtimes.docker import cleanup, confinement, engine
from umtbench.runtimes.docker.images import Images
from umtbench.runtimes.docker.monitor import run_container
from umtbench.runtimes.docker.sandbox import Sandbox, prepare_sandbox
from umtbench.runtimes.probes import Probe
from umtbench.runtimes.settings import RuntimeSettings
from umtbench.system.files import SystemFiles
from umtbench.system.loader import System
from umtbench.system.manifest import Manifest
from umtbench.system.snapshot import Snapshot

log = logging.getLogger(__name__)

_MIN_MEMORY = 6 * 2**20


class DockerRuntime(ContainerRuntime):
    def __init__(self, settings: RuntimeSettings, results: Path) -> None:
        super().__init__(settings, results)
        self._host = engine.Host()
        self._host.locate(results)
        with engine.explaining_errors("clear the containers of an earlier run"):
            if count := cleanup.remove_abandoned(self._host):
                log.info("removed %s that a crashed run left", counted(count, "container"))
        self._images = Images(self._host.client, settings.build)
        self._sandboxes: dict[Path, Sandbox] = {}  # By the root of the system's snapshot.
        self._stopped = threading.Event()
        self._labels = cleanup.labels(self._host) | {cleanup.RUN: uuid.uuid4().hex}
        # This process removes the containers if the harness dies. Its own session protects it from Ctrl-C.
        self._cleaner = subprocess.Popen(
            [sys.executable, "-P", "-m", cleanup.__name__, self._labels[cleanup.RUN]],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    @classmethod
    def is_default_for(cls, manifest: Manifest) -> bool:
        return bool(manifest.image) and not manifest.has_apptainer_image

    @classmethod
    def find_files(cls, system: System, private: Sequence[Path], settings: RuntimeSettings) -> SystemFiles:
        if system.image_path:
            cause = "Docker cannot run a SIF file or a folder; use runtime=apptainer"
            raise InputError(f"{system.manifest_file}: image: {cause}")
        return super().find_files(system, private, settings)

    @classmethod
    def probes(cls) -> list[Probe]:
        return [Probe("engine", engine.probe_engine, "note", "restart Docker, or correct DOCKER_HOST")]

    def prepare(self, snapshot: Snapshot, gpus: int, job_image: Image | None = None) -> Image:
        host, files, manifest = self._host, snapshot.files, snapshot.system.manifest
        assert isinstance(files, ContainerFiles)
        memory = self.settings.limits(manifest.resources).memory
        if memory and memory < _MIN_MEMORY:
            raise InputError("Docker cannot cap memory under 6 MiB; raise memory=")
        with engine.explaining_errors("describe itself"):
            engine.check_limits(host.client, memory=bool(memory))
            # If the harness runs in a container and sees GPUs, then the engine can give GPUs to containers.
            if gpus and not (host.own_container or engine.has_nvidia_runtime(host.client)):
                raise InputError(f"the Docker engine has no NVIDIA runtime; {engine.INSTALL_NVIDIA_RUNTIME}")
        image = job_image
        if image is None or not self._images.find(image.id):
            image = self._images.of_system(snapshot, files, gpus)
        self._sandboxes[snapshot.root] = prepare_sandbox(host, snapshot, files, image, is_new=not job_image)
        return image

    def run(self, snapshot: Snapshot, call: Call) -> CommandResult:
        sandbox = self._sandboxes[snapshot.root]
        words = command_words(sandbox.layout, call)
        call.start_log(words)
        try:
            # The run that last held this job's lock may have crashed, and left its container running.
            cleanup.remove_abandoned(self._host)
            container = confinement.create(sandbox, call, words, self._labels)
            return run_container(self._host.client, container, call, self._stopped)
        except engine.ENGINE_ERRORS as error:
            if self._stopped.is_set():
                raise Stopped from None
            message = f"the Docker engine failed: {engine.error_message(error)}"
            return CommandResult(ending="unstartable", error=message)

    def stop(self) -> None:
        self._stopped.set()

    def close(self) -> None:
        self._cleaner.communicate()
