"""Emptying folders that a system has written to."""

import shutil
import subprocess
from pathlib import Path


def remove_folder(path: Path) -> None:
    """Links are removed, never followed."""
    try:
        shutil.rmtree(path)
    except FileNotFoundError:
        pass
    except (OSError, RecursionError):
        # It holds a folder that its owner may not enter, or one nested deeper than Python can go.
        for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
            subprocess.run([*command, "--", path], capture_output=True, check=False)


def fresh_folder(path: Path) -> Path:
    remove_folder(path)
    path.mkdir(parents=True)
    return path
