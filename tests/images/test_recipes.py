"""The Dockerfiles repeat some facts from other files, because a build sees only its own context."""

import os
import re
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from umtkit.cards.builds import TORCH_INDEX, TORCH_VERSION

ROOT = Path(__file__).resolve().parents[2]
TOOLKIT = ROOT / "systems" / "umtkit"


def pins(path):
    """The requirements, without their conditions on Python's version."""
    return {line.split(";")[0] for line in path.read_text().split("\n") if line and not line.startswith("#")}


def pinned_in_base(package):
    [version] = re.findall(rf"\b{package}==([\w.]+)", (TOOLKIT / "Dockerfile").read_text())
    return version


def test_the_base_installs_the_tested_versions():
    installed = pins(TOOLKIT / "requirements.txt") | {f"kenlm=={pinned_in_base('kenlm')}"}
    assert len(installed) > 1
    assert installed - pins(ROOT / "constraints.txt") == set()


def test_the_base_compiles_with_a_nanobind_that_the_project_allows():
    requires = tomllib.loads((ROOT / "pyproject.toml").read_text())["build-system"]["requires"]
    [allowed] = [
        requirement.specifier for requirement in map(Requirement, requires) if requirement.name == "nanobind"
    ]
    assert pinned_in_base("nanobind") in allowed


def test_the_base_and_the_harness_share_their_compiler():
    def first_stage(folder):
        text = re.sub(r"(?m)^#.*\n", "", (folder / "Dockerfile").read_text())
        return text.split("\nFROM ")[:2]

    assert first_stage(ROOT) == first_stage(TOOLKIT)


def test_images_and_the_install_command_name_the_tested_neural_packages():
    wanted = {line for line in pins(TOOLKIT / "neural/requirements.txt") if "==" in line}
    assert len(wanted) == 2
    assert wanted <= pins(ROOT / "constraints.txt")
    assert f"torch=={TORCH_VERSION}" in wanted


@pytest.mark.parametrize(
    ("folder", "build"), [("umtkit", "pypi"), ("transformer", "cpu"), ("artetxe", "cpu")]
)
def test_only_the_cuda_base_has_a_cuda_build_of_torch_by_default(folder, build):
    text = (ROOT / "systems" / folder / "Dockerfile").read_text()
    assert f"ARG TORCH={build}\nARG TORCH_INDEX={TORCH_INDEX}\n" in text
    assert 'install.sh "$TORCH" "$TORCH_INDEX"' in text


@pytest.fixture
def install_torch(tmp_path):
    """Runs an image's install script with a fake pip, which fails if its arguments match `failing`."""

    def run(build, failing):
        pip, calls = tmp_path / "pip", tmp_path / "calls"
        pip.write_text(f'#!/bin/sh\necho "$*" >>{calls}\n! echo "$*" | grep -Eq -e "{failing}"\n')
        pip.chmod(0o755)
        command = ["sh", TOOLKIT / "neural/install.sh", build, "file:///index/"]
        environment = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
        process = subprocess.run(command, env=environment, capture_output=True, text=True)
        return process, [call for call in calls.read_text().splitlines() if call.startswith("install")]

    return run


ON_DISK = f"install --no-deps --no-index torch=={TORCH_VERSION}+cu126"
FROM_INDEX = f"install --no-deps --index-url file:///index/cu126 torch=={TORCH_VERSION}+cu126"
THE_REST = f"install --requirement {TOOLKIT}/neural/requirements.txt"


@pytest.mark.parametrize(
    ("build", "failing", "expected"),
    [
        ("cu126", "^show|--no-index", [ON_DISK, FROM_INDEX, THE_REST]),
        ("cu126", "^show", [ON_DISK, THE_REST]),
        ("pypi", "^show", [THE_REST]),
        ("cpu", "^install", []),
    ],
    ids=["from the index", "from a file", "from PyPI", "already in the base"],
)
def test_an_image_gets_the_build_of_torch_that_was_asked_for(install_torch, build, failing, expected):
    process, calls = install_torch(build, failing)
    assert (process.returncode, calls) == (0, expected)


def test_a_missing_build_of_torch_is_not_replaced_by_another(install_torch):
    process, calls = install_torch("cu126", "^show|--no-deps")
    assert (process.returncode, calls) == (1, [ON_DISK, FROM_INDEX])
    assert "correct build.TORCH or build.TORCH_INDEX" in process.stderr
