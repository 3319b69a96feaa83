"""The virtual environment that a metric's `requirements` describes. It is made once, in the data cache."""

import logging
import subprocess
import sys
from pathlib import Path

from umtbench.common import digest, locations, locks
from umtbench.common.config import MAX_YAML_BYTES
from umtbench.common.errors import InputError
from umtbench.common.folders import remove_folder
from umtbench.common.text import printable, read_bounded

log = logging.getLogger(__name__)

_SHOWN_LINES = 10


def python_for(requirements: Path, metric: str) -> Path:
    """Return the environment's interpreter. Metrics with the same requirements share an environment."""
    name = digest.of_values(list(read_bounded(requirements, MAX_YAML_BYTES)), sys.version, sys.base_prefix)
    folder = locations.data_cache() / "environments" / name
    python, finished = folder / "bin" / "python", folder / "finished"
    with locks.acquire(folder.with_suffix(".lock")):
        if not (finished.exists() and python.exists()):
            log.info("installing what %s needs in %s; this happens once", metric, folder)
            remove_folder(folder)
            _run([sys.executable, "-m", "venv", folder], requirements, folder)
            _run([python, "-m", "pip", "install", "--quiet", "-r", requirements], requirements, folder)
            finished.touch()
    return python


def _run(command: list[str | Path], requirements: Path, folder: Path) -> None:
    ended = subprocess.run(
        command,
        cwd=requirements.parent,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if ended.returncode:
        remove_folder(folder)
        tail = printable(ended.stdout).splitlines()[-_SHOWN_LINES:]
        raise InputError("\n    | ".join([f"cannot install {requirements}", *tail]))
