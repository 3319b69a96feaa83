"""Copies a model to another results folder, so that the copy needs nothing of the first folder."""

import filecmp
import os
import shutil
from contextlib import suppress
from pathlib import Path

from umtbench.upkeep.deletion import walk


def copy_model(model: Path, cache: Path, target: Path) -> None:
    """Nothing is read outside `model` and its training's `cache`, or written outside `target`.

    A link within the model becomes relative, and a link to the cache becomes a copy. Any other stays a link.
    """
    copies = {model: target}
    inodes: dict[tuple[int, int], Path] = {}
    pending = [(model, target)]
    while pending:
        source, copy = pending.pop()
        if source.is_symlink():
            real = _destination(source, model, cache)
            if top := next((top for top in (real, *real.parents) if top in copies), None):
                copy.symlink_to(os.path.relpath(copies[top] / real.relative_to(top), copy.parent))
            elif real.is_relative_to(cache) and os.path.lexists(real):
                copies[real] = copy
                pending.append((real, copy))
            else:
                copy.symlink_to(real)
        elif source.is_dir():
            copy.mkdir()
            pending += [(path, copy / path.name) for path in source.iterdir()]
        elif source.is_file():
            status = source.stat()
            _copy_file(source, copy, inodes.setdefault((status.st_dev, status.st_ino), copy))


def _copy_file(source: Path, copy: Path, first_copy: Path) -> None:
    if first_copy != copy:
        with suppress(OSError):  # Not every file system has hard links.
            copy.hardlink_to(first_copy)
            return
    shutil.copy2(source, copy)
    with copy.open("rb") as stream:
        os.fsync(stream.fileno())


def _destination(link: Path, model: Path, cache: Path) -> Path:
    """Where a link leads. If the results folder has moved, the link may still name the old place."""
    parts = Path(os.path.normpath(link.parent / link.readlink())).parts
    for top, ending in ((model, model.parts[-4:]), (cache, cache.parts[-3:])):
        for end in range(len(ending), len(parts) + 1):
            if parts[end - len(ending) : end] == ending and link.readlink().is_absolute():
                path = top.joinpath(*parts[end:])
                return Path(os.path.realpath(path.parent), path.name)
    path = link.parent / link.readlink()
    return Path(os.path.normpath(Path(os.path.realpath(path.parent), path.name)))


def have_same_files(first: Path, second: Path) -> bool:
    """Links are compared only by name, since a copy has other links."""
    one, other = ({path.relative_to(top) for path, _ in walk(top)} for top in (first, second))
    return one == other and all(
        filecmp.cmp(first / name, second / name, shallow=False)
        for name in one
        if not ((first / name).is_symlink() or (second / name).is_symlink())
    )
