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

_PACKAGES = ("umtbench", "sacrebleu", "numpy", "scipy", "sacremoses", "torch", "sentencepiece")
_PROCESSORS = Path("/proc/cpuinfo")


class Machine(BaseModel, frozen=True):
    """It holds no host name, path or serial number, since submissions publish it."""

    processor: str
    cores: int
    memory: int
    os: str
    versions: dict[str, str]
    """Of Python and packages in the harness's environment, which a container does not share."""
    gpus: tuple[str, ...] = ()
    """The names of the cards that the step had."""

    @property
    def hardware(self) -> str:
        parts = [self.processor, counted(self.cores, "core"), show_memory(self.memory), *self.gpus, self.os]
        return ", ".join(parts)

    @property
    def software(self) -> str:
        return ", ".join(f"{name} {number}" for name, number in self.versions.items())


def this_machine(gpus: Sequence[str] = ()) -> Machine:
    return _this_machine().model_copy(update={"gpus": tuple(gpus)})


@cache
def _this_machine() -> Machine:
    named = _PROCESSORS.exists() and re.search(r"(?m)^model name\s*: (.+)", _PROCESSORS.read_text())
    installed = {name: found.version for name in _PACKAGES for found in distributions(name=name)}
    return Machine(
        processor=named[1] if named else platform.machine(),
        cores=psutil.cpu_count() or 1,
        memory=psutil.virtual_memory().total,
        os=f"{platform.system()} {platform.machine()}",
        versions={"Python": platform.python_version(), **installed},
    )
