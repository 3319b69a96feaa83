"""The `{model}` of a local `translate`. A container is given the model itself, read-only."""

import os
import shutil
import stat
from pathlib import Path

from umtbench.common.file_hashes import signature
from umtbench.common.folders import remove_folder

LARGEST_COPY = 64 * 2**20
"""A larger file is made read-only and linked. Permissions do not bind root, so root copies every file."""


class ModelCopy:
    """Whatever a command writes to it is discarded, so no test source reaches the model or a later call."""

    def __init__(self, model: Path, cache: Path, path: Path) -> None:
        """`cache` is the training's, to which the model may hold links."""
        self._model, self._cache, self._path = model, cache, path
        self._made: dict[str, str] | None = None

    def path(self) -> Path:
        """It is made when it is first needed, and again after a command has changed it."""
        if self._made is None:
            remove_folder(self._path)
            self._copy(self._model, self._path)
            self._made = self._signatures()
        return self._path

    def discard_changes(self) -> list[str]:
        """Gives the names of the files that were written or deleted."""
        changed = sorted({name for name, _ in (self._made or {}).items() ^ self._signatures().items()})
        if changed:
            self._made = None
        return changed

    def _copy(self, source: Path, target: Path) -> None:
        if source.is_symlink():
            real = Path(os.path.realpath(source))
            if real.is_relative_to(self._model):
                target.symlink_to(self._path / real.relative_to(self._model))
            elif real.is_relative_to(self._cache):
                self._copy(real, target)
            else:
                target.symlink_to(real)
        elif source.is_dir():
            target.mkdir(parents=True)
            for path in source.iterdir():
                self._copy(path, target / path.name)
        elif source.is_file():
            if source.stat().st_size > LARGEST_COPY and _made_read_only(source):
                target.symlink_to(source)
            else:
                shutil.copy2(source, target)

    def _signatures(self) -> dict[str, str]:
        paths = (Path(folder, name) for folder, _, files in os.walk(self._path) for name in files)
        return {
            str(path.relative_to(self._path)): "link" if path.is_symlink() else signature(path)
            for path in paths
            if "__pycache__" not in path.parts
        }


def _made_read_only(path: Path) -> bool:
    if os.access(path, os.W_OK) and path.stat().st_uid == os.geteuid() != 0:
        path.chmod(path.stat().st_mode & ~(stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))
    return not os.access(path, os.W_OK)
