"""Deletes folders that a system has written to, whatever their permissions."""

import shutil
import subprocess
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
