"""Bring a checkout's .venv up to date: `environment.py [EXTRA ...]`.

It needs only the standard library. It also runs on versions of Python that are too old, to say so.
"""

import fcntl
import hashlib
import os
import runpy
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
PYTHON_VERSIONS = ("3.11", "3.12", "3.13", "3.14")


def fingerprint() -> str:
    """Hash everything that an editable install copies or compiles, and the checkout's path."""
    inputs = [ROOT / name for name in ("pyproject.toml", "constraints.txt", "CMakeLists.txt")]
    for native in ("systems/umtkit/native", "harness/umtbench/runtimes/local/tracing/libc"):
        inputs += [ROOT / native / "CMakeLists.txt", *sorted((ROOT / native).glob("*.[ch]pp"))]
    return hashlib.sha256(b"".join([os.fsencode(ROOT), *map(Path.read_bytes, inputs)])).hexdigest()


def ask(python: Path, expression: str) -> str:
    command = [str(python), "-I", "-c", f"import sys, sysconfig; print({expression})"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def check_version(python: Path) -> None:
    """The pinned packages have no wheels for other versions, where pip would try to compile them."""
    version = ask(python, "sysconfig.get_python_version()")
    if version in PYTHON_VERSIONS:
        return
    needed = (
        f"the tested packages in constraints.txt need Python {PYTHON_VERSIONS[0]} to {PYTHON_VERSIONS[-1]}"
    )
    remedy = f"name one, as in PYTHON=python{PYTHON_VERSIONS[-1]}"
    if python == PYTHON:
        sys.exit(f"bench: {needed}, and .venv has {version}; delete .venv and {remedy}")
    sys.exit(f"bench: {needed}, and {python} is {version}; {remedy}")


def check_compiler() -> None:
    compiler = runpy.run_path(str(ROOT / "harness/umtbench/doctor/compiler.py"))
    try:
        compiler["check_compiler"]()
    except compiler["CompilerError"] as error:
        sys.exit(f"bench: {error}; {compiler['INSTALL_COMPILER']}")


def create_venv() -> None:
    if subprocess.run([sys.executable, "-m", "venv", "--clear", VENV], stdout=sys.stderr).returncode:
        hint = "" if find_spec("ensurepip") else "; on Debian and Ubuntu, install python3-venv"
        sys.exit(f"bench: {VENV} could not be created, as shown above{hint}")


def install(extra: str) -> None:
    # Where these have no wheels, pip must say so. It would otherwise compile them for a long time.
    options = ["--quiet", "--only-binary", "duckdb,numpy,pandas,scipy", "--constraint", "constraints.txt"]
    command = [str(PYTHON), "-m", "pip", "install", *options, "--editable", f".[{extra}]" if extra else "."]
    if subprocess.run(command, cwd=ROOT, stdout=sys.stderr).returncode == 0:
        return
    header = Path(ask(PYTHON, "sysconfig.get_path('include')"), "Python.h")
    if not header.exists():
        sys.exit(f"bench: pip failed, and {header} is missing; on Debian and Ubuntu, install python3-dev")
    sys.exit("bench: pip failed, as shown above; docs/platforms.md lists the machines that are supported")


def build(extra: str) -> None:
    has_venv = PYTHON.exists() and (VENV / "bin" / "pip").exists()
    check_version(PYTHON if has_venv else Path(sys.executable))
    check_compiler()
    print("bench: building .venv, which takes a few minutes the first time", file=sys.stderr)
    if not has_venv:
        create_venv()
    install(extra)


def main(*extras: str) -> None:
    with Path(__file__).open("rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # If two commands start together, only one of them builds.
        stamps, current = [VENV / f"built-{name}" for name in (*extras, "")], fingerprint()
        if PYTHON.exists() and all(stamp.exists() and stamp.read_text() == current for stamp in stamps):
            return
        build(",".join(extras))
        for stamp in stamps:
            stamp.write_text(current)


if __name__ == "__main__":
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
