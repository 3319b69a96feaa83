"""The hardware and software that a step ran on."""

import platform
import re
from collections.abc import Sequence
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

import psutil
from pydantic import BaseModel

from umtbench.common.units import counted, show_memory
from umtbench.runtimes.gpus import find_gpus

_PACKAGES = ("umtbench", "sacrebleu", "numpy", "scipy", "sacremoses", "torch", "sentencepiece")
_CPU_INFO = Path("/proc/cpuinfo")


class Machine(BaseModel, frozen=True):
    """Submissions publish this record, so it holds no host name, path or serial number."""

    processor: str
    cores: int
    memory: int
    os: str
    versions: dict[str, str]
    """The versions of Python and of packages in the harness's environment. A container has its own."""
    gpus: tuple[str, ...] = ()
    """The names of the GPUs that the step used."""

    @property
    def hardware(self) -> str:
        parts = [self.processor, counted(self.cores, "core"), show_memory(self.memory), *self.gpus, self.os]
        return ", ".join(parts)

    @property
    def software(self) -> str:
        return ", ".join(f"{name} {number}" for name, number in self.versions.items())


def this_machine(gpu_uuids: Sequence[str]) -> Machine:
    names = [gpu.name for gpu in find_gpus() if gpu.uuid in gpu_uuids] if gpu_uuids else []
    return _this_machine().model_copy(update={"gpus": tuple(names)})


@cache
def _this_machine() -> Machine:
    model = re.search(r"(?m)^model name\s*: (.+)", _CPU_INFO.read_text()) if _CPU_INFO.exists() else None
    installed = {name: package.version for name in _PACKAGES for package in distributions(name=name)}
    return Machine(
        processor=model[1] if model else platform.machine(),
        cores=psutil.cpu_count() or 1,
        memory=psutil.virtual_memory().total,
        os=f"{platform.system()} {platform.machine()}",
        versions={"Python": platform.python_version(), **installed},
    )
