"""Install this checkout in build/lowest, with every declared dependency at its lower bound.

The bounds are those of the build, CMake, the package, and every extra but `dev`. Each is installed
exactly, so a bound that names no release, or that conflicts with another, is an error. What these packages
need in turn is installed at its latest version.
"""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / "build" / "lowest"


def declared_requirements() -> list[str]:
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    project, extras = settings["project"], settings["project"]["optional-dependencies"]
    [cmake] = re.findall(r"cmake_minimum_required\(VERSION ([\d.]+)\)", (ROOT / "CMakeLists.txt").read_text())
    build = [*settings["build-system"]["requires"], f"cmake>={cmake}"]
    optional = [each for name in ("neural", "huggingface", "test") for each in extras[name]]
    return [*build, *project["dependencies"], *(each for each in optional if not each.startswith("umtbench"))]


def at_lower_bound(requirement: str) -> str:
    versions, semicolon, marker = requirement.partition(";")
    if ">=" not in versions:
        sys.exit(f"lowest.py: {requirement} has no lower bound; give it one in pyproject.toml")
    return versions.replace(">=", "==") + semicolon + marker


def main() -> None:
    if sys.version_info[:2] != (3, 11):
        sys.exit("lowest.py: the oldest releases have wheels only for Python 3.11; set PYTHON=python3.11")
    pins = [at_lower_bound(requirement) for requirement in declared_requirements()]
    programs = VENV / "bin"
    subprocess.run([sys.executable, "-m", "venv", "--clear", VENV], check=True)
    install = [str(programs / "python"), "-m", "pip", "install", "--quiet"]
    subprocess.run([*install, *pins], check=True)
    # An isolated build would take the latest build tools.
    subprocess.run(
        [*install, "--no-build-isolation", "--no-deps", "--editable", str(ROOT)],
        env={**os.environ, "CMAKE_EXECUTABLE": str(programs / "cmake")},
        check=True,
    )


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError:
        sys.exit("lowest.py: the install failed, as shown above")
