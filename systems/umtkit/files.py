"""Lines, JSON and arrays on disk. A file appears whole or not at all, and nothing is pickled."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import IO, Any, TypeVar, get_type_hints

import numpy as np

from umtkit.errors import ToolkitError

DRAFT_PREFIX = ".part-"
T = TypeVar("T")


def read_lines(path: Path) -> list[str]:
    """A line ends at `\\n` or `\\r\\n` and nowhere else."""
    try:
        with path.open(encoding="utf-8-sig", newline="\n") as stream:
            return [line.removesuffix("\n").removesuffix("\r") for line in stream]
    except (OSError, UnicodeDecodeError) as error:
        raise ToolkitError(f"cannot read {path} as UTF-8 text: {error}") from None


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with _atomically(path) as stream:
        stream.writelines(f"{line}\n".encode() for line in lines)


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, value: object) -> None:
    write_lines(path, [json.dumps(value, ensure_ascii=False)])


def write_arrays(path: Path, value: object) -> None:
    """Store a dataclass whose fields are arrays, or more such dataclasses, as one `.npz` file."""

    def flatten(item: Any, name: str) -> Iterator[tuple[str, Any]]:
        if is_dataclass(item):
            for field in fields(item):
                yield from flatten(getattr(item, field.name), f"{name}{field.name}.")
        else:
            yield name.removesuffix("."), item

    write_named_arrays(path, dict(flatten(value, "")))


def write_named_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with _atomically(path) as stream:
        np.savez(stream, **arrays)


def read_arrays(path: Path, kind: type[T]) -> T:
    """The inverse of `write_arrays`."""
    with np.load(path) as arrays:

        def build(part: Any, name: str) -> Any:
            if not (isinstance(part, type) and is_dataclass(part)):
                return arrays[name.removesuffix(".")]
            return part(**{key: build(hint, f"{name}{key}.") for key, hint in get_type_hints(part).items()})

        value: T = build(kind, "")
    return value


def link(source: Path, path: Path) -> None:
    """A second name for a file that will not change; or a copy, as between two mounts of a container."""
    path.unlink(missing_ok=True)
    try:
        path.hardlink_to(source)
    except OSError:
        with source.open("rb") as original, _atomically(path) as stream:
            shutil.copyfileobj(original, stream)


@contextmanager
def _atomically(path: Path) -> Iterator[IO[bytes]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=DRAFT_PREFIX) as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
