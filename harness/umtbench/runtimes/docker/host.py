"""The engine's machine as the harness sees it, which may be from a container of its own."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import docker
from docker.errors import NotFound
from docker.types import Mount

from umtbench.common.errors import InputError
from umtbench.runtimes.docker.engine import connect, explained

# Docker mounts this file into every container, from a folder named after the container's id.
_OWN_ID = re.compile(rb"/([0-9a-f]{64})/hostname /etc/hostname ")


@dataclass(frozen=True)
class Host:
    client: docker.DockerClient
    user: str
    """The uid:gid in a container that owns files as the caller does outside."""
    own_container: str | None
    """Set if the harness runs in a container of this engine, so that jobs are its siblings."""
    own_mounts: dict[Path, Path]
    """For each folder mounted into that container, where the engine finds it."""

    @classmethod
    def connect(cls) -> Self:
        client = connect()
        own, mounts = None, {}
        with explained("describe itself"):
            rootless = "name=rootless" in (client.info().get("SecurityOptions") or [])
            with suppress(FileNotFoundError, NotFound):
                if found := _OWN_ID.search(Path("/proc/self/mountinfo").read_bytes()):
                    facts = client.api.inspect_container(found[1].decode())
                    own = facts["Id"]
                    mounts = {
                        Path(m["Destination"]): Path(m["Source"]) for m in facts["Mounts"] if m["Source"]
                    }
        # A rootless engine maps a container's root to the user who runs it.
        return cls(client, "0:0" if rootless else f"{os.getuid()}:{os.getgid()}", own, mounts)

    def bind(self, path: Path, target: str, *, writable: bool = False) -> Mount:
        """Unlike a volume, a bind fails if its source is missing, and the engine creates nothing as root."""
        return Mount(target, str(self.locate(path)), type="bind", read_only=not writable)

    def locate(self, path: Path) -> Path:
        """The engine's name for one of the harness's paths."""
        path = path.resolve()
        if self.own_container is None:
            return path
        for folder in (path, *path.parents):
            if folder in self.own_mounts:
                return self.own_mounts[folder] / path.relative_to(folder)
        raise InputError(
            f"{path} exists only inside the harness's own container, so no job's container can be given it; "
            "put it (or set out=) under a folder that is mounted from the host"
        )
