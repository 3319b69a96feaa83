import os
import shutil
from pathlib import Path

import pytest

from umtbench.runtimes.manager import runtime_class
from umtbench.runtimes.registry import RUNTIMES

# The marker and the fixture of each runtime's tests. A new runtime needs a line here.
NEEDS = {
    "local": (pytest.mark.conformance, "project"),
    "docker": (pytest.mark.containers, "engine"),
    "apptainer": (pytest.mark.apptainer, "image_store"),
}
EVERY_RUNTIME = [pytest.param(name, marks=NEEDS[name][0]) for name in RUNTIMES]
WITH_CONTAINERS = [param for param in EVERY_RUNTIME if runtime_class(*param.values).in_container]


@pytest.fixture
def stranger(project):
    """The project, with an untrusted system (`stranger`) in place of the toy system."""
    shutil.rmtree(project.root / "toy")
    shutil.copytree(Path(__file__).with_name("stranger_system"), project.root / "toy")
    return project


@pytest.fixture(scope="session")
def shared_images(apptainer, tmp_path_factory):
    return tmp_path_factory.mktemp("images")


@pytest.fixture
def image_store(project, shared_images):
    """Gives the project the images that earlier tests have unpacked."""
    (project.root / "cache").mkdir(exist_ok=True)
    (project.root / "cache/images").symlink_to(shared_images)
    return shared_images


class InRuntime:
    def __init__(self, project, name):
        self.name, self.key, self._project = name, f"runtime={name}", project

    def row(self, *words, status=0):
        """Run the stranger's one job, and return its result."""
        self._project.run(self.key, *words, status=status)
        [row] = self._project.rows()
        return row


@pytest.fixture(params=EVERY_RUNTIME)
def runtime(request, stranger):
    request.getfixturevalue(NEEDS[request.param][1])
    return InRuntime(stranger, request.param)


@pytest.fixture(params=WITH_CONTAINERS)
def container(request, stranger):
    request.getfixturevalue(NEEDS[request.param][1])
    return InRuntime(stranger, request.param)


@pytest.fixture
def fake_gpus(project, monkeypatch):
    """Installs an nvidia-smi that lists some cards. The device file of card N has the number N + 4."""

    def install(count):
        script = ["#!/bin/sh", 'case "$*" in']
        script += [
            f"*--id=GPU-{n}abc) echo '<minor_number>{n + 4}</minor_number>'; exit ;;" for n in range(count)
        ]
        script += ["esac", *(f"echo '{n}, GPU-{n}abc, A Card'" for n in range(count))]
        project.write("bin/nvidia-smi", script).chmod(0o755)

    monkeypatch.setenv("PATH", f"{project.root / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return install
