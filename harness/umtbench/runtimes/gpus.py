"""Finds this machine's GPUs."""

import os
import subprocess
from dataclasses import dataclass

from umtbench.common.errors import InputError
from umtbench.common.units import counted

_QUERY = ["nvidia-smi", "--query-gpu=index,uuid,name", "--format=csv,noheader"]
_QUERY_SECONDS = 30


@dataclass(frozen=True)
class Gpu:
    index: str
    uuid: str
    """Unlike the index, the UUID is the same for CUDA, for a container engine and inside a container."""
    name: str
    card: str
    """The UUID of the physical card. It differs from `uuid` only for a MIG instance."""


def find_gpus() -> list[Gpu]:
    """Return the NVIDIA GPUs that CUDA_VISIBLE_DEVICES allows, with nvidia-smi's indices."""
    try:
        listing = subprocess.run(_QUERY, capture_output=True, text=True, check=True, timeout=_QUERY_SECONDS)
    except (OSError, subprocess.SubprocessError):
        return []
    rows = [line.split(", ", 2) for line in listing.stdout.splitlines() if line.count(", ") >= 2]
    gpus = [Gpu(index, uuid, name, card=uuid) for index, uuid, name in rows]
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return gpus
    names = [name.strip() for name in visible.split(",")]
    prefixes = tuple(name for name in names if name.startswith("GPU-"))
    return [gpu for gpu in gpus if gpu.index in names or gpu.uuid.startswith(prefixes)]


def require_gpus(count: int, system_name: str) -> tuple[str, ...]:
    """Return the UUIDs of all the GPUs. Raise InputError if there are fewer than `count`."""
    uuids = tuple(gpu.uuid for gpu in find_gpus()) if count else ()
    if len(uuids) >= count:
        return uuids
    remedy = "check `nvidia-smi` and CUDA_VISIBLE_DEVICES, or pass gpus=0 to use the CPU"
    if uuids:
        remedy = "ask for fewer with gpus=, or widen CUDA_VISIBLE_DEVICES"
    raise InputError(
        f"{system_name} needs {counted(count, 'GPU')} for each job, and {len(uuids)} can be seen; {remedy}"
    )
