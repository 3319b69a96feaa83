"""Hashes a model's content, so that jobs whose trainings wrote the same files share their outputs."""

import os
import stat
from pathlib import Path

from umtbench.common import digest
from umtbench.common.errors import InputError
from umtbench.results.model import Training
from umtbench.runner.reuse.dependencies import encode_path

LARGEST_MODEL = 64 * 2**20
"""A larger model is not read: that takes time in every job, and two trainings hardly ever give the same."""


def model_name(model: Path, training: Training) -> str:
    """Name the folder, in a `translate_cache`, of all the jobs that have this model."""
    return content_hash(model) or digest.of_values(training)


def content_hash(model: Path) -> str | None:
    """Return None if the model is too large, or if its own files are not all that it consists of."""
    try:
        entries = _entries(model)
        if sum(status.st_size for status in entries.values()) > LARGEST_MODEL:
            return None
        content = {}
        for path, status in entries.items():
            if stat.S_ISREG(status.st_mode):
                entry = ["file", digest.of_file(path), status.st_mode & stat.S_IXUSR]
            elif stat.S_ISDIR(status.st_mode):
                entry = ["folder"]
            elif stat.S_ISLNK(status.st_mode) and (real := Path(os.path.realpath(path))) in entries:
                entry = ["link", encode_path(real.relative_to(model))]
            else:
                return None
            content[encode_path(path.relative_to(model))] = entry
    except (OSError, InputError):
        return None
    return digest.of_values(content)


def _entries(model: Path) -> dict[Path, os.stat_result]:
    """No link is followed, and a folder that cannot be read raises OSError."""
    entries, pending = {}, list(model.iterdir())
    while pending:
        path = pending.pop()
        entries[path] = path.lstat()
        if stat.S_ISDIR(entries[path].st_mode):
            pending += path.iterdir()
    return entries
