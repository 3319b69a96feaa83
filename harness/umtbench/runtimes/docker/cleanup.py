"""Whose each container is, so that those of a harness that has died can be told from those in use."""

import os
import socket
from contextlib import suppress
from pathlib import Path

import docker
import psutil
from docker.errors import APIError, NotFound
from pydantic import BaseModel, ValidationError

from umtbench.runtimes.docker.host import Host

OWNER = "umtbench.owner"
RUN = "umtbench.run"
VOLUME_PREFIX = "umtbench-job-"

_CONFLICT = 409


class Owner(BaseModel):
    """A harness process."""

    scope: str
    """Where `pid` has its meaning: a machine, a user and a PID namespace."""
    pid: int
    started: float
    """Seconds after boot, which a change of the clock does not move. A pid alone may be reused."""
    container: str | None


def labels(host: Host) -> dict[str, str]:
    pid = os.getpid()
    owner = Owner(scope=_scope(), pid=pid, started=_started(pid) or 0, container=host.own_container)
    return {OWNER: owner.model_dump_json()}


def clear_leftovers(host: Host) -> int:
    """Remove the containers whose harness is known to be dead, and give their number."""
    found = host.client.api.containers(all=True, filters={"label": OWNER})
    dead = [container["Id"] for container in found if _is_dead(host, container["Labels"][OWNER])]
    for container in dead:
        remove(host.client, container)
    return len(dead)


def remove(client: docker.DockerClient, container: str) -> None:
    """Kill and delete a container with its volumes, unless another process is doing so."""
    with suppress(NotFound):
        names = [mount.get("Name", "") for mount in client.api.inspect_container(container)["Mounts"]]
        try:
            client.api.remove_container(container, force=True, v=True)
        except APIError as error:
            if error.status_code != _CONFLICT:
                raise
            client.api.wait(container, timeout=client.api.timeout, condition="removed")
        for name in names:
            if name.startswith(VOLUME_PREFIX):
                client.api.remove_volume(name, force=True)


def _is_dead(host: Host, label: str) -> bool:
    try:
        owner = Owner.model_validate_json(label)
    except ValidationError:
        return False
    if owner.scope == _scope():
        started = _started(owner.pid)
        return started is None or abs(started - owner.started) > 2
    if owner.container is None:
        return False
    try:
        return not host.client.api.inspect_container(owner.container)["State"]["Running"]
    except NotFound:
        return True


def _scope() -> str:
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()} {os.getuid()} {namespace.stat().st_ino if namespace.exists() else ''}"


def _started(pid: int) -> float | None:
    try:
        process = psutil.Process(pid)
        return (
            None if process.status() == psutil.STATUS_ZOMBIE else process.create_time() - psutil.boot_time()
        )
    except psutil.Error:
        return None
