"""The Dockerfiles repeat some facts from other files, because a build sees only its own context."""

import re
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[2]
TOOLKIT = ROOT / "systems" / "umtkit"


def pins(path):
    return {line for line in path.read_text().split("\n") if line and not line.startswith("#")}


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
    assert set(re.findall(r"\w+==[\d.]+", (TOOLKIT / "preflight.py").read_text())) <= wanted
