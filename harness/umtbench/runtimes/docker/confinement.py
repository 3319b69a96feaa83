"""Creates the container for one command. Every restriction on the command is set here."""

import posixpath
import uuid
from collections.abc import Mapping
from pathlib import Path

from docker.models.containers import Container
from docker.types import DeviceRequest, LogConfig, Mount

from umtbench.runtimes.calls import Call
from umtbench.runtimes.docker.cleanup import VOLUME_PREFIX
from umtbench.runtimes.docker.sandbox import Sandbox
from umtbench.system.command import fill

_JOB = "/job"
_MAX_PROCESSES = 4096
_SHARED_MEMORY = 2**31  # For torch's data loaders. The part in use counts toward the memory cap.


def command_words(sandbox: Sandbox, call: Call) -> list[str]:
    """Fill in the command, with paths inside the container. They reveal nothing about this machine."""

    def inside(path: Path) -> Path:
        [name] = [name for name, folder in call.folders.items() if path.is_relative_to(folder)]
        return Path(_JOB, name, path.relative_to(call.folders[name]))

    values = {key: inside(value) if isinstance(value, Path) else value for key, value in call.values.items()}
    return fill(call.command, values | {"python": sandbox.python})


def create(sandbox: Sandbox, call: Call, words: list[str], labels: Mapping[str, str]) -> Container:
    host, limits = sandbox.host, call.limits
    mounts = [
        host.bind(folder, f"{_JOB}/{name}", writable=name in call.writable)
        for name, folder in call.folders.items()
    ]
    # These are on disk, because a tmpfs would count toward the memory cap.
    for name, target in (("home", f"{_JOB}/home"), ("tmp", "/tmp")):
        (call.temporary / name).mkdir()
        mounts.append(host.bind(call.temporary / name, target, writable=True))
    mounts += sandbox.mounts
    # Only a volume with a name can be read-only. It is filled from the image, and removed with the container.
    for target in set(map(posixpath.normpath, sandbox.volumes)) - {mount["Target"] for mount in mounts}:
        mounts.append(Mount(target, f"{VOLUME_PREFIX}{uuid.uuid4().hex}", read_only=True))
    # The image has no entry for the caller's uid, and libraries that want a user's name look here first.
    environment = {"HOME": f"{_JOB}/home", "USER": "bench", **call.environment}
    # CUDA images set this to `all`, which the NVIDIA runtime would honour.
    environment["NVIDIA_VISIBLE_DEVICES"] = ",".join(limits.gpus) or "void"
    request = DeviceRequest(driver="nvidia", device_ids=list(limits.gpus), capabilities=[["gpu"]])
    return host.client.containers.create(
        sandbox.image.id,
        words[1:],
        entrypoint=words[:1],
        working_dir=sandbox.workdir,
        environment=environment,
        use_config_proxy=False,  # The caller's proxy settings can hold passwords.
        labels=dict(labels),
        hostname="job",
        user=host.user,
        mounts=mounts,
        read_only=True,
        network_mode="none",
        cap_drop=["ALL"],
        security_opt=["no-new-privileges"],
        init=True,
        healthcheck={"test": ["NONE"]},
        log_config=LogConfig(type="none"),  # The engine's own log has no size limit.
        nano_cpus=limits.threads * 10**9,
        mem_limit=limits.memory,
        memswap_limit=limits.memory,
        pids_limit=_MAX_PROCESSES,
        shm_size=_SHARED_MEMORY,
        device_requests=[request] if limits.gpus else None,
    )
