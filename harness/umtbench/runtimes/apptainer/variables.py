"""Apptainer sets a container's variables with shell scripts. Whatever those would lose is refused."""

import re
from collections.abc import Iterable
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.common.names import listed
from umtbench.runtimes.apptainer.rootfs import locate
from umtbench.runtimes.containers.image_config import ImageConfig

_ENV_SCRIPT = "/.singularity.d/env/10-docker2singularity.sh"
_IMAGE_S_USER = ("UID", "GID")
_RESERVED = {*_IMAGE_S_USER, "EUID", "DIRSTACK", "APPEND_PATH", "PREPEND_PATH", "e", "key"}


def check_names(names: Iterable[str], owner: str) -> None:
    """A name that a shell rejects would end the script, and the job would run without the other variables."""
    lost = [name for name in names if name in _RESERVED or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)]
    if lost:
        raise InputError(
            f"{owner}: Apptainer cannot give a container a variable named {listed(sorted(lost))}; rename it, "
            "or set it in the command with `env NAME=VALUE`"
        )


def take_variables(rootfs: Path, config: ImageConfig, name: str) -> dict[str, str]:
    """Return a Docker image's variables, and empty the script in which Apptainer would evaluate them."""
    variables = {key: value for key, value in config.variables.items() if key not in _IMAGE_S_USER}
    check_names(variables, f"the image {name}")
    if script := locate(rootfs, _ENV_SCRIPT):
        script.write_bytes(b"")
    return variables
