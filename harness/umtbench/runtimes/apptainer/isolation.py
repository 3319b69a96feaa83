"""Checks that Apptainer confines a container on this machine.

A cluster's configuration, a wrapper script or an old version can undo an option, at most with a warning.
"""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.common.folders import temporary_folder
from umtbench.runtimes.apptainer.confinement import Container
from umtbench.runtimes.apptainer.program import INSTALL, cause_of_failure, find_program
from umtbench.runtimes.containers.layout import Bind
from umtbench.runtimes.probes import DoctorFinding, Probe

_NAMESPACES = {"net": "network", "pid": "processes", "ipc": "shared memory"}
# The check runs this machine's own programs, in an image that is otherwise empty.
_PROGRAMS = ("/bin", "/lib", "/lib64", "/usr")
_ALWAYS_MOUNTED = ("/.singularity.d", "/dev", "/etc", "/proc", "/sys")
_SCRIPT = f"""
readlink {" ".join(f"/proc/self/ns/{name}" for name in _NAMESPACES)}
if test -w /; then echo writable; fi
while read -r _ _ _ _ point _; do echo "$point"; done </proc/self/mountinfo
"""


def check_isolation() -> None:
    """Start a container, and raise InputError unless it is confined."""
    with temporary_folder() as folder:
        for name in (*_ALWAYS_MOUNTED, *_PROGRAMS):
            (folder / f"image{name}").mkdir(parents=True)
        binds = [Bind(Path(name), name) for name in _PROGRAMS if Path(name).exists()]
        process = Container(folder / "image", folder, binds=binds).run_script(_SCRIPT)
    if process.returncode:
        raise InputError(
            f"Apptainer cannot start a container: {cause_of_failure(process)}; use version 1.2 or later, or "
            "ask the administrator to allow user namespaces, folders as images, and users' own mounts"
        )
    if faults := ", ".join(_faults(process.stdout.splitlines())):
        raise InputError(
            f"Apptainer does not confine a container here, so a job would get {faults}; use version 1.2 or "
            "later with no wrapper script, or ask the administrator about apptainer.conf"
        )


def _faults(lines: list[str]) -> Iterator[str]:
    for name, subject in _NAMESPACES.items():
        inside = [line for line in lines if line.startswith(f"{name}:[")]
        if inside in ([], [os.readlink(f"/proc/self/ns/{name}")]):  # noqa: PTH115 (the link is not a path)
            yield f"this machine's {subject}"
    if "writable" in lines:
        yield "a writable root"
    for point in (Path(line) for line in lines if line.startswith("/") and line != "/"):
        if not any(map(point.is_relative_to, (*_ALWAYS_MOUNTED, *_PROGRAMS))):
            yield f"the folder {point}"


def probe_apptainer(probe: Probe) -> Iterator[DoctorFinding]:
    try:
        version = subprocess.run([find_program(), "--version"], capture_output=True, text=True).stdout.strip()
        check_isolation()
    except InputError as error:
        yield DoctorFinding.from_error(probe.check, error)
    else:
        yield probe.passed(f"{version} starts a container with no network and none of this machine's folders")


PROBE = Probe("apptainer", probe_apptainer, "note", INSTALL)
