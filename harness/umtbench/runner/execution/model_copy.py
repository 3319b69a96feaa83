"""The copy of `{model}` that `translate` and `lexicon` get when they do not run in a container."""

import os
import shutil
import stat
from pathlib import Path

from umtbench.common.file_hashes import signature
from umtbench.common.folders import remove_folder

LARGEST_COPY = 64 * 2**20
"""A larger file is made read-only and linked. Root can write to any file, so root copies every file."""


class ModelCopy:
    """Changes to the copy are discarded, so that no test source reaches the model or a later command."""

    def __init__(self, model: Path, cache: Path, path: Path) -> None:
        """`cache` is the training's {cache}. The model may contain links to it."""
        self._model, self._cache, self.location = model, cache, path
        self._original_signatures: dict[str, str] | None = None

    def path(self) -> Path:
        """Return the copy. It is made when it is first needed, and again after a command has changed it."""
        if self._original_signatures is None:
            remove_folder(self.location)
            self._copy(self._model, self.location)
            self._original_signatures = self._signatures()
        return self.location

    def discard_changes(self) -> list[str]:
        """Mark a changed copy as invalid, and return the names of the files that were written or deleted."""
        before, after = self._original_signatures or {}, self._signatures()
        changed = sorted(name for name in {*before, *after} if before.get(name) != after.get(name))
        if changed:
            self._original_signatures = None
        return changed

    def _copy(self, source: Path, target: Path) -> None:
        if source.is_symlink():
            real = Path(os.path.realpath(source))
            if real.is_relative_to(self._model):
                target.symlink_to(self.location / real.relative_to(self._model))
            elif real.is_relative_to(self._cache):
                self._copy(real, target)
            else:
                target.symlink_to(real)
        elif source.is_dir():
            target.mkdir(parents=True)
            for path in source.iterdir():
                self._copy(path, target / path.name)
        elif source.is_file():
            if source.stat().st_size > LARGEST_COPY and _make_read_only(source):
                target.symlink_to(source)
            else:
                shutil.copy2(source, target)

    def _signatures(self) -> dict[str, str]:
        paths = (Path(folder, name) for folder, _, files in os.walk(self.location) for name in files)
        return {
            str(path.relative_to(self.location)): "link" if path.is_symlink() else signature(path)
            for path in paths
            if "__pycache__" not in path.parts
        }


def _make_read_only(path: Path) -> bool:
    """Return False if the file can still be written."""
    if os.access(path, os.W_OK) and path.stat().st_uid == os.geteuid() != 0:
        path.chmod(path.stat().st_mode & ~(stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))
    return not os.access(path, os.W_OK)
