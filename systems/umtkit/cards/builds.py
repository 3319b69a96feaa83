"""The CUDA builds of torch, the cards and drivers that each runs on, and how to install one."""

import os
import shlex
import sys
from collections.abc import Iterable
from dataclasses import dataclass

TORCH_VERSION = "2.13.0"
TORCH_INDEX = "https://download.pytorch.org/whl"
OLDEST_DRIVERS = {11: 450, 12: 525, 13: 580}
"""For each major version of CUDA, from NVIDIA's guide "CUDA Compatibility"."""


@dataclass(frozen=True)
class Build:
    name: str
    cuda: int  # the major version
    capabilities: tuple[int, ...]  # that it has machine code for, on x86-64


# In order of preference. The first is the build that `pip install torch` gives.
BUILDS = (
    Build("cu130", 13, (75, 80, 86, 90, 100, 120)),
    Build("cu126", 12, (50, 60, 70, 75, 80, 86, 90)),
    Build("cu129", 12, (75, 80, 86, 90, 100, 120)),
)


def code_runs_on(capability: int, compiled_for: Iterable[int]) -> bool:
    """Machine code runs on cards of the same major capability, and of the same or a higher minor one."""
    return any(code // 10 == capability // 10 and code <= capability for code in compiled_for)


def in_image() -> bool:
    return bool(os.environ.get("UMTKIT_IMAGE"))


def install_with_pip(build: Build) -> str:
    if in_image():
        return f"build the image with gpus=1 build.TORCH={build.name}"
    package = f"torch=={TORCH_VERSION}+{build.name} --index-url {TORCH_INDEX}/{build.name}"
    return f"run `{shlex.quote(sys.executable)} -m pip install {package}`"
