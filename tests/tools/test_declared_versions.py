"""The versions that pyproject.toml, constraints.txt, the tools and the workflow name agree."""

import runpy
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from umtbench.common.config import read_yaml

ROOT = Path(__file__).parents[2]
WORKFLOW = ROOT / ".github/workflows/tests.yml"
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())
LOWEST = runpy.run_path(str(ROOT / "tools/lowest.py"))


def by_name(lines):
    requirements = [Requirement(line) for line in lines if not line.startswith(("#", "umtbench"))]
    return {canonicalize_name(requirement.name): requirement for requirement in requirements}


def declared():
    project = SETTINGS["project"]
    extras = [line for lines in project["optional-dependencies"].values() for line in lines]
    return by_name(project["dependencies"] + extras)


def pinned(name):
    [pin] = by_name((ROOT / "constraints.txt").read_text().splitlines())[name].specifier
    return Version(pin.version)


def test_every_dependency_has_a_lower_bound_and_a_pin_within_its_bounds():
    for name, requirement in declared().items():
        assert ">=" in {bound.operator for bound in requirement.specifier}, name
        assert pinned(name) in requirement.specifier, name


def test_no_untested_release_of_sacrebleu_is_allowed_because_its_private_names_are_used():
    tested = pinned("sacrebleu")
    assert f"{tested.major}.{tested.minor + 1}" not in declared()["sacrebleu"].specifier


def test_the_lowest_versions_keep_their_extras_and_markers_and_include_the_build_tools():
    lowest = LOWEST["at_lower_bound"]
    assert lowest("a[b]>=1.2,<2; python_version >= '3.12'") == "a[b]==1.2,<2; python_version >= '3.12'"
    with pytest.raises(SystemExit, match="has no lower bound"):
        lowest("a; python_version >= '3.12'")
    assert {"cmake", "nanobind", "numpy", "pytest", "torch"} < set(by_name(LOWEST["declared_requirements"]()))


def test_each_python_that_bench_accepts_is_tested_and_gets_a_wheel():
    versions = list(runpy.run_path(str(ROOT / "tools/environment.py"))["PYTHON_VERSIONS"])
    assert SETTINGS["project"]["requires-python"] == f">={versions[0]}"
    assert read_yaml(WORKFLOW)["jobs"]["test"]["strategy"]["matrix"]["python"] == versions
    assert SETTINGS["tool"]["cibuildwheel"]["build"] == [f"cp{v.replace('.', '')}-*" for v in versions]


def test_actionlint_accepts_the_workflow():
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on PATH")
    done = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
