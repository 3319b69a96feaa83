"""What the first use of ./bench says when it cannot build. Scripts stand in for the compiler and for pip."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
COPIED = [
    "CMakeLists.txt",
    "constraints.txt",
    "harness/umtbench/doctor/compiler.py",
    "harness/umtbench/runtimes/local/tracing/libc/CMakeLists.txt",
    "pyproject.toml",
    "systems/umtkit/native/CMakeLists.txt",
    "tools/environment.py",
]
COMPILER = """
case "$*" in *-stdlib=old*) echo "a.cpp:1: error: no bit_cast" >&2; exit 1 ;; esac
while [ $# -gt 1 ]; do [ "$1" = -o ] && touch "$2"; shift; done
"""
PYTHON = """
case "$*" in
  *get_python_version*) echo "$VERSION" ;;
  *get_path*) echo "$PWD/include" ;;
  *) echo "$*" >pip-was-run; exit "$PIP_STATUS" ;;
esac
"""


@pytest.fixture
def build(tmp_path):
    for name in COPIED:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / ".venv/bin").mkdir(parents=True)
    for name, script in {"compiler": COMPILER, ".venv/bin/python": PYTHON, ".venv/bin/pip": ""}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}")
        (tmp_path / name).chmod(0o755)
    usual = {"PATH": os.environ["PATH"], "CXX": "./compiler", "VERSION": "3.14", "PIP_STATUS": "0"}

    def run(**variables):
        command = [sys.executable, "-IS", "tools/environment.py"]
        return subprocess.run(command, cwd=tmp_path, env=usual | variables, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"VERSION": "3.15"}, "need Python 3.11 to 3.14, and .venv has 3.15; delete .venv and name one"),
        ({"VERSION": "3.9"}, "as in PYTHON=python3.14"),
        ({"CXX": "missing++"}, "missing++ is not found; install g++ 11 or clang 14"),
        ({"CXXFLAGS": "-stdlib=old"}, "cannot compile C++20: a.cpp:1: error: no bit_cast; install g++ 11"),
        ({"LDFLAGS": "-stdlib=old"}, "cannot compile C++20"),
    ],
)
def test_a_python_or_compiler_that_cannot_work_is_named_before_pip_runs(tmp_path, build, variables, said):
    done = build(**variables)
    assert done.returncode == 1
    assert said in done.stderr
    assert not (tmp_path / "pip-was-run").exists()


def test_a_failure_is_blamed_on_pythons_headers_only_if_they_are_missing(tmp_path, build):
    assert "install python3-dev" in build(PIP_STATUS="1").stderr
    (tmp_path / "include").mkdir()
    (tmp_path / "include/Python.h").touch()
    done = build(PIP_STATUS="1")
    assert done.returncode == 1
    assert "pip failed, as shown above" in done.stderr
    assert "python3-dev" not in done.stderr


def test_a_finished_build_is_repeated_only_after_a_change(tmp_path, build):
    assert build().returncode == 0
    assert build(PIP_STATUS="1").returncode == 0
    (tmp_path / "constraints.txt").write_text("numpy==2\n")
    assert build(PIP_STATUS="1").returncode == 1
