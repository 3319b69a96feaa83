"""Labels each container with the harness that owns it, and removes the containers of a dead harness.

As a program, this module waits until its standard input closes, and then removes the containers of one run.
"""

import os
import socket
import sys
from contextlib import suppress
from pathlib import Path

import docker
import psutil
from docker.errors import APIError, NotFound
from pydantic import BaseModel, ValidationError

from umtbench.runtimes.docker.engine import Host, connect

OWNER = "umtbench.owner"
RUN = "umtbench.run"
VOLUME_PREFIX = "umtbench-job-"

_CONFLICT = 409


class Owner(BaseModel):
    """A harness process."""

    scope: str
    """The machine, user and PID namespace in which `pid` is valid."""
    pid: int
    started: float
    """The start time, since a pid may be reused. It counts from boot, so setting the clock has no effect."""
    container: str | None


def labels(host: Host) -> dict[str, str]:
    pid = os.getpid()
    owner = Owner(scope=_scope(), pid=pid, started=_start_time(pid) or 0, container=host.own_container)
    return {OWNER: owner.model_dump_json()}


def remove_abandoned(host: Host) -> int:
    """Remove the containers whose harness is known to be dead, and return their number."""
    containers = host.client.api.containers(all=True, filters={"label": OWNER})
    dead = [container["Id"] for container in containers if _is_dead(host, container["Labels"][OWNER])]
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
        started = _start_time(owner.pid)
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


def _start_time(pid: int) -> float | None:
    try:
        process = psutil.Process(pid)
        is_zombie = process.status() == psutil.STATUS_ZOMBIE
        return None if is_zombie else process.create_time() - psutil.boot_time()
    except psutil.Error:
        return None


if __name__ == "__main__":
    sys.stdin.read()
    engine = connect()
    for leftover in engine.api.containers(all=True, filters={"label": f"{RUN}={sys.argv[1]}"}):
        remove(engine, leftover["Id"])
