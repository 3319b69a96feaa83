"""Which GPUs there are, and whether containers can have them."""

import os
import shutil
import subprocess
from dataclasses import dataclass

import docker

from umtbench.common.errors import InputError
from umtbench.common.units import counted

INSTALL_RUNTIME = (
    "install the NVIDIA Container Toolkit, run `nvidia-ctk runtime configure --runtime=docker` and restart "
    "Docker; or pass gpus=0 to use the CPU"
)
_QUERY = ["nvidia-smi", "--query-gpu=index,uuid,name", "--format=csv,noheader"]
_QUERY_SECONDS = 30


@dataclass(frozen=True)
class Gpu:
    index: str
    uuid: str
    """Names the same card to CUDA, to the engine and inside any container, which an index does not."""
    name: str


def find_gpus() -> list[Gpu]:
    """The NVIDIA GPUs that CUDA_VISIBLE_DEVICES leaves, numbered as nvidia-smi does."""
    try:
        listing = subprocess.run(_QUERY, capture_output=True, text=True, check=True, timeout=_QUERY_SECONDS)
    except (OSError, subprocess.SubprocessError):
        return []
    gpus = [Gpu(*line.split(", ", 2)) for line in listing.stdout.splitlines() if line.count(", ") >= 2]
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return gpus
    names = [name.strip() for name in visible.split(",")]
    prefixes = tuple(name for name in names if name.startswith("GPU-"))
    return [gpu for gpu in gpus if gpu.index in names or gpu.uuid.startswith(prefixes)]


def has_nvidia_runtime(client: docker.DockerClient) -> bool:
    """The engine grants a device request if it finds the toolkit's hook, even with no runtime set up."""
    registered = "nvidia" in (client.info().get("Runtimes") or {})
    return registered or shutil.which("nvidia-container-runtime-hook") is not None


def require_gpus(count: int, who: str) -> list[str]:
    """The UUIDs of all the GPUs, provided that one job can have `count` of them."""
    found = [gpu.uuid for gpu in find_gpus()] if count else []
    if len(found) >= count:
        return found
    remedy = (
        "ask for fewer with gpus=, or widen CUDA_VISIBLE_DEVICES"
        if found
        else "check `nvidia-smi` and CUDA_VISIBLE_DEVICES, or pass gpus=0 to use the CPU"
    )
    raise InputError(
        f"{who} needs {counted(count, 'GPU')} for each job, and {len(found)} can be seen; {remedy}"
    )
