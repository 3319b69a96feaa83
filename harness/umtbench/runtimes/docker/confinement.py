"""Creates the container for one command. Every restriction on the command is set here."""

import posixpath
import uuid
from collections.abc import Mapping

from docker.models.containers import Container
from docker.types import DeviceRequest, LogConfig, Mount

from umtbench.runtimes.calls import Call
from umtbench.runtimes.containers.command import command_binds, command_environment
from umtbench.runtimes.docker.cleanup import VOLUME_PREFIX
from umtbench.runtimes.docker.sandbox import Sandbox

_CPU_PERIOD = 100_000  # In microseconds.
_MAX_PROCESSES = 4096
_SHARED_MEMORY = 2**31  # For torch's data loaders. The part in use counts toward the memory cap.


def create(sandbox: Sandbox, call: Call, words: list[str], labels: Mapping[str, str]) -> Container:
    host, limits = sandbox.host, call.limits
    mounts = [*map(host.mount, command_binds(call)), *sandbox.mounts]
    # Only a volume with a name can be read-only. It is filled from the image, and removed with the container.
    for target in set(map(posixpath.normpath, sandbox.volumes)) - {mount["Target"] for mount in mounts}:
        mounts.append(Mount(target, f"{VOLUME_PREFIX}{uuid.uuid4().hex}", read_only=True))
    request = DeviceRequest(driver="nvidia", device_ids=list(limits.gpus), capabilities=[["gpu"]])
    return host.client.containers.create(
        sandbox.image.id,
        words[1:],
        entrypoint=words[:1],
        working_dir=sandbox.layout.workdir,
        environment=command_environment(call),
        use_config_proxy=False,  # The caller's proxy settings can hold passwords.
        labels=dict(labels),
        hostname=None if call.network else "job",  # The name must be one that the network knows.
        user=host.user,
        mounts=mounts,
        read_only=True,
        # A bridge would not reach a server on this machine's loopback, which is where most servers listen.
        network_mode="host" if call.network else "none",
        cap_drop=["ALL"],
        security_opt=["no-new-privileges"],
        init=True,
        healthcheck={"test": ["NONE"]},
        log_config=LogConfig(type="none"),  # The engine's own log has no size limit.
        cpu_period=_CPU_PERIOD,
        cpu_quota=limits.threads * _CPU_PERIOD,
        mem_limit=limits.memory,
        memswap_limit=limits.memory,
        pids_limit=_MAX_PROCESSES,
        shm_size=_SHARED_MEMORY,
        device_requests=[request] if limits.gpus else None,
    )
