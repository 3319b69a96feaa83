"""Connects to the Docker engine, checks what it can do, and explains its errors."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import docker
import requests
import urllib3
from docker.errors import APIError, DockerException, NotFound
from docker.types import Mount

from umtbench.common.errors import InputError
from umtbench.runtimes.containers.layout import Bind
from umtbench.runtimes.probes import DoctorFinding, Probe

ENGINE_ERRORS = (DockerException, requests.RequestException, urllib3.exceptions.HTTPError)
INSTALL_NVIDIA_RUNTIME = (
    "install the NVIDIA Container Toolkit, run `nvidia-ctk runtime configure --runtime=docker` and restart "
    "Docker; or pass gpus=0 to use the CPU"
)

# Docker mounts this file into every container, from a folder named after the container's id.
_OWN_ID = re.compile(rb"/([0-9a-f]{64})/hostname /etc/hostname ")
_OTHER_RUNTIMES = "use runtime=apptainer, or runtime=local if you trust the system"
_FIRST_ANSWER_SECONDS = 5
_REQUEST_SECONDS = 300  # A busy engine can take minutes to create or remove a container.


def connect(otherwise: str = _OTHER_RUNTIMES) -> docker.DockerClient:
    """Connect to the engine that DOCKER_HOST names, or else to this machine's default engine.

    `otherwise` tells a user without an engine what to do.
    """
    try:
        client = docker.from_env(timeout=_FIRST_ANSWER_SECONDS)
    except ENGINE_ERRORS as error:
        remedy = "start Docker or set DOCKER_HOST"
        if "Permission denied" in str(error):
            remedy = "join the group that owns its socket (usually `docker`) and log in again"
        raise InputError(
            f"cannot reach a Docker engine at {os.environ.get('DOCKER_HOST') or 'the default socket'} "
            f"({error_message(error)}); {remedy}, or {otherwise}"
        ) from None
    client.api.timeout = _REQUEST_SECONDS
    return client


def check_limits(client: docker.DockerClient, *, memory: bool) -> None:
    """Refuse an engine that cannot enforce the limits. Docker itself would only warn, and ignore them."""
    if missing := " and ".join(sorted({"cpu", *["memory"] * memory} - _controllers(client))):
        raise InputError(
            f"this engine cannot limit a container's {missing}; enable the kernel's cpu and memory cgroup "
            "controllers (a rootless engine needs cgroup v2, with both delegated to its user)"
        )


def _controllers(client: docker.DockerClient) -> set[str]:
    """Return the cgroup controllers that the engine can use."""
    info = client.info()
    if "BuildahVersion" in info and info.get("CgroupVersion") == "2":
        # Podman answers Docker's question only for cgroup v1. Its own API knows v2.
        answer = client.api.get(f"{client.api.base_url}/v3.0.0/libpod/info", timeout=client.api.timeout)
        answer.raise_for_status()
        return set(answer.json()["host"].get("cgroupControllers") or ())
    return {name for name, key in (("cpu", "CpuCfsQuota"), ("memory", "MemoryLimit")) if info.get(key)}


def has_nvidia_runtime(client: docker.DockerClient) -> bool:
    """The engine can also provide GPUs without a registered runtime, if it finds the toolkit's hook."""
    is_registered = "nvidia" in (client.info().get("Runtimes") or {})
    return is_registered or shutil.which("nvidia-container-runtime-hook") is not None


def probe_engine(probe: Probe) -> Iterator[DoctorFinding]:
    try:
        client = connect()
    except InputError as error:
        yield DoctorFinding.from_error(probe.check, error)
        return
    with closing(client), explaining_errors("describe itself"):
        yield probe.passed(f"Docker {client.info()['ServerVersion']}, API {client.api.api_version}")
        try:
            check_limits(client, memory=True)
            yield DoctorFinding("limits", "ok", "the engine can limit memory and CPU")
        except InputError as error:
            yield DoctorFinding.from_error("limits", error)
        check = "nvidia-runtime"
        if has_nvidia_runtime(client):
            yield DoctorFinding(check, "ok", "containers can be given GPUs")
        else:
            yield DoctorFinding(check, "note", "containers cannot be given GPUs", INSTALL_NVIDIA_RUNTIME)


def error_message(error: BaseException) -> str:
    """Return the engine's message, or else the innermost cause of the error."""
    if isinstance(error, APIError):
        return str(error.explanation)
    inner = error.__cause__ or error.__context__
    return error_message(inner) if inner else str(getattr(error, "strerror", None) or error)


@contextmanager
def explaining_errors(action: str) -> Iterator[None]:
    try:
        yield
    except ENGINE_ERRORS as error:
        raise InputError(f"the Docker engine could not {action}: {error_message(error)}") from None


class Host:
    """The engine's machine, as the harness sees it. The harness may itself run in a container."""

    def __init__(self) -> None:
        self.client = connect()
        self.own_container: str | None = None  # The harness's container, if it runs in one on this engine.
        mounts = []
        with explaining_errors("describe itself"):
            is_rootless = "name=rootless" in (self.client.info().get("SecurityOptions") or [])
            with suppress(FileNotFoundError, NotFound):
                if match := _OWN_ID.search(Path("/proc/self/mountinfo").read_bytes()):
                    details = self.client.api.inspect_container(match[1].decode())
                    self.own_container, mounts = details["Id"], details["Mounts"]
        self._own_mounts = {Path(m["Destination"]): Path(m["Source"]) for m in mounts if m["Source"]}
        # A container's files must belong to the caller. A rootless engine maps root to the caller.
        self.user = "0:0" if is_rootless else f"{os.getuid()}:{os.getgid()}"

    def mount(self, bind: Bind) -> Mount:
        """Return a bind mount. It fails if its source is missing, where a volume would create it as root."""
        return Mount(bind.target, str(self.locate(bind.source)), type="bind", read_only=not bind.writable)

    def locate(self, path: Path) -> Path:
        """Translate one of the harness's paths to a path on the engine's machine."""
        path = path.resolve()
        if self.own_container is None:
            return path
        for folder in (path, *path.parents):
            if folder in self._own_mounts:
                return self._own_mounts[folder] / path.relative_to(folder)
        raise InputError(
            f"{path} exists only inside the harness's own container, so no job's container can be given it; "
            "put it (or set out=) under a folder that is mounted from the host"
        )
