"""Paths as a command's arguments give them: with commas between them, and with ~ for a home folder."""

import os
from pathlib import Path

_MAX_PARTS_OF_A_PATH = 10


def split_commas(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()] or None
    return [value] if isinstance(value, Path) else value


def split_paths(value: object, *, names: bool = False) -> object:
    """Split at commas, but keep a comma that is part of an existing path, unless all the parts exist too.

    With `names`, such a path must contain a slash, so that a folder `copy,cooc` does not hide two systems.
    """
    if not isinstance(value, str):
        return split_commas(value)
    parts, paths = value.split(","), []
    if all(_exists(part) for part in parts if part.strip()):
        return split_commas(value)
    while parts:
        starts = [",".join(parts[:count]) for count in range(min(len(parts), _MAX_PARTS_OF_A_PATH), 1, -1)]
        path = next((s for s in starts if _exists(s) and ("/" in s or not names)), parts[0])
        paths.append(path.strip())
        del parts[: path.count(",") + 1]
    return [path for path in paths if path]


def _exists(path: str) -> bool:
    # Unlike Path's methods, these raise nothing for a long name or an unknown user.
    return os.path.exists(os.path.expanduser(path.strip()))  # noqa: PTH110, PTH111


def expand_home(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError(
            f"there is no home folder {path.parts[0]}; write ./{path} if that is a name"
        ) from None
