"""From systems to sandboxes, with every check of the engine first."""

import logging
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.common.units import counted
from umtbench.runtimes.calls import Image
from umtbench.runtimes.docker import cleanup
from umtbench.runtimes.docker.engine import check_limits, explained
from umtbench.runtimes.docker.host import Host
from umtbench.runtimes.docker.images import Images
from umtbench.runtimes.docker.sandbox import Sandbox, prepare_sandbox
from umtbench.runtimes.docker.sharing import Shared
from umtbench.runtimes.gpus import INSTALL_RUNTIME, has_nvidia_runtime
from umtbench.settings import RuntimeSettings
from umtbench.system.snapshot import Snapshot

log = logging.getLogger(__name__)

_LEAST_MEMORY = 6 * 2**20


class SandboxBuilder:
    def __init__(self, settings: RuntimeSettings, results: Path) -> None:
        self._host = Host.connect()
        self._host.locate(results)
        self._settings = settings
        self._images = Images(self._host.client, settings.build)
        with explained("clear the containers of an earlier run"):
            if cleared := cleanup.clear_leftovers(self._host):
                log.info("removed %s that a crashed run left", counted(cleared, "container"))

    def sandbox(self, snapshot: Snapshot, shared: Shared, gpus: int, earlier: Image | None = None) -> Sandbox:
        """In the `earlier` image, if the engine still has it. Raises BuildFailed if there is no image."""
        system, shared = snapshot.system, shared.taken_from(snapshot)
        client, memory = self._host.client, self._settings.memory or system.manifest.resources.memory
        if memory and memory < _LEAST_MEMORY:
            raise InputError("Docker cannot cap memory under 6 MiB; raise memory=")
        with explained("describe itself"):
            check_limits(client, memory=bool(memory))
            # A harness in a container was itself given the GPUs that it sees, so the engine can do that.
            if gpus and not (self._host.own_container or has_nvidia_runtime(client)):
                raise InputError(f"the Docker engine has no NVIDIA runtime; {INSTALL_RUNTIME}")
        kept = earlier if earlier and self._images.find(earlier.id) else None
        image = kept or self._images.of_system(system, shared, gpus=gpus > 0)
        return prepare_sandbox(self._host, snapshot, shared, image)
