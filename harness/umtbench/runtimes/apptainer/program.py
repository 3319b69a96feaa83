"""Finds the program `apptainer`, and runs its subcommands that handle images."""

import os
import shutil
import subprocess
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.common.text import printable
from umtbench.runtimes.interface import BuildFailed

INSTALL = "install Apptainer 1.2 or later, or on a cluster load its module"
_TAIL_LINES = 10
# Clusters' modules set these, and a build would mount the folders.
_BIND_VARIABLES = ("APPTAINER_BIND", "APPTAINER_MOUNT", "SINGULARITY_BIND", "SINGULARITY_MOUNT")


def find_program() -> str:
    if program := shutil.which("apptainer"):
        return str(Path(program).absolute())
    raise InputError(f"apptainer is not on PATH, and only runtime=apptainer needs it; {INSTALL}")


def run_tool(*words: str, folder: Path, failure: str) -> str:
    """Run a subcommand in `folder`, where its temporary files go too. Return its standard output.

    It gets the caller's environment, which may hold a proxy and the credentials for a registry.
    """
    env = {name: value for name, value in os.environ.items() if not name.startswith(_BIND_VARIABLES)}
    process = subprocess.run(
        [find_program(), "--quiet", "--nocolor", *words],
        cwd=folder,
        env=env | {"APPTAINER_TMPDIR": str(folder)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if process.returncode:
        cause, lines = cause_of_failure(process), printable(process.stderr).splitlines()[-_TAIL_LINES:]
        raise BuildFailed(f"{failure}: {cause}", [line for line in lines if cause not in line])
    return process.stdout


def cause_of_failure(process: subprocess.CompletedProcess[str]) -> str:
    lines = [line for line in printable(process.stderr).splitlines() if line.strip()]
    causes = [line.removeprefix("FATAL:") for line in lines if line.startswith("FATAL:")] or lines
    return causes[-1].strip() if causes else f"exit status {process.returncode}"
