"""Deletes folders that a system has written to, whatever their permissions."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def remove_folder(path: Path) -> None:
    """Delete the folder, if it exists. Links are removed, never followed."""
    try:
        shutil.rmtree(path)
    except FileNotFoundError:
        pass
    except (OSError, RecursionError):
        # A subfolder lacks permissions, or is nested deeper than Python can recurse.
        for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
            subprocess.run([*command, "--", path], capture_output=True, check=False)


def fresh_folder(path: Path) -> Path:
    remove_folder(path)
    path.mkdir(parents=True)
    return path


@contextmanager
def temporary_folder(prefix: str = "umtbench-", parent: Path | None = None) -> Iterator[Path]:
    """Make a folder, and delete it at the end whatever a system has written there. Its path has no link."""
    path = Path(tempfile.mkdtemp(prefix=prefix, dir=parent)).resolve()
    try:
        yield path
    finally:
        remove_folder(path)
