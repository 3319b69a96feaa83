"""Reads what is lost when a SIF file is unpacked to a folder."""

import re
from pathlib import Path

from pydantic import ValidationError

from umtbench.runtimes.apptainer.program import run_tool
from umtbench.runtimes.containers.image_config import ImageConfig
from umtbench.runtimes.interface import BuildFailed

# The first 32 bytes are a line for the kernel, or empty.
_HEADERS = tuple(line.ljust(32, b"\0") + b"SIF_MAGIC" for line in (b"#!/usr/bin/env run-singularity\n", b""))


def check_sif(path: Path) -> None:
    """`apptainer build` reads any other file as a definition, whose commands it would run on this machine."""
    with path.open("rb") as stream:
        if stream.read(len(_HEADERS[0])) not in _HEADERS:
            raise BuildFailed(f"the image {path} is neither a SIF file nor a folder")


def sif_config(path: Path, folder: Path) -> ImageConfig:
    """Return the configuration, with its WORKDIR, of the Docker image that the file was made from, if any."""

    def sif(*words: str) -> str:
        return run_tool("sif", *words, str(path), folder=folder, failure=f"cannot read the image {path}")

    for number in re.findall(r"(?m)^(\d+) .*\|JSON\.Generic", sif("list")):
        if re.search(r"Name:\s+oci-config\.json", sif("info", number)):
            try:
                return ImageConfig.model_validate_json(sif("dump", number))
            except ValidationError:
                raise BuildFailed(f"the configuration of the image {path} is damaged") from None
    return ImageConfig.model_validate({})
