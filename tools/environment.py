"""Bring a checkout's .venv up to date: `environment.py [EXTRA ...]`. It needs only the standard library."""

import fcntl
import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
OLDEST_PYTHON = (3, 11)


def fingerprint() -> str:
    """Hash everything that an editable install copies or compiles, and the checkout's path."""
    inputs = [ROOT / name for name in ("pyproject.toml", "constraints.txt", "CMakeLists.txt")]
    for native in ("systems/umtkit/native", "harness/umtbench/runtimes/local/tracing/libc"):
        inputs += [ROOT / native / "CMakeLists.txt", *sorted((ROOT / native).glob("*.[ch]pp"))]
    return hashlib.sha256(b"".join([os.fsencode(ROOT), *map(Path.read_bytes, inputs)])).hexdigest()


def build(extra: str) -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("bench: Python 3.11 or later is needed; name one, as in PYTHON=python3.12")
    if not (os.environ.get("CXX") or shutil.which("c++")):
        sys.exit("bench: a C++20 compiler is needed; install g++ or clang, or name one in CXX")
    print("bench: building .venv, which takes a few minutes the first time", file=sys.stderr)
    if not (PYTHON.exists() and (VENV / "bin" / "pip").exists()):
        subprocess.run([sys.executable, "-m", "venv", "--clear", VENV], check=True, stdout=sys.stderr)
    project = f".[{extra}]" if extra else "."
    install = ["install", "--quiet", "--constraint", "constraints.txt", "--editable", project]
    subprocess.run([str(PYTHON), "-m", "pip", *install], check=True, cwd=ROOT, stdout=sys.stderr)


def main(*extras: str) -> None:
    with Path(__file__).open("rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # If two commands start together, only one of them builds.
        stamps, current = [VENV / f"built-{name}" for name in (*extras, "")], fingerprint()
        if PYTHON.exists() and all(stamp.exists() and stamp.read_text() == current for stamp in stamps):
            return
        try:
            build(",".join(extras))
        except subprocess.CalledProcessError:
            sys.exit(
                "bench: the build failed, as shown above; on Debian it needs python3-dev and python3-venv"
            )
        for stamp in stamps:
            stamp.write_text(current)


if __name__ == "__main__":
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
