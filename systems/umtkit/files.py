"""Lines, JSON and arrays on disk. Every write is atomic, and nothing is pickled."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import IO, Any, TypeVar, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from umtkit.errors import ToolkitError
from umtkit.spool import SMALL_BYTES, release

DRAFT_PREFIX = ".part-"
T = TypeVar("T")


@dataclass(frozen=True)
class Lines:
    """A text file that can be read any number of times. A line ends only at `\\n` or `\\r\\n`."""

    path: Path

    def __iter__(self) -> Iterator[str]:
        try:
            with self.path.open(encoding="utf-8-sig", newline="\n") as stream:
                yield from (line.removesuffix("\n").removesuffix("\r") for line in stream)
        except (OSError, UnicodeDecodeError) as error:
            raise ToolkitError(f"cannot read {self.path} as UTF-8 text: {error}") from None


def write_lines(path: Path, lines: Iterable[str]) -> None:
    write_bytes(path, (f"{line}\n".encode() for line in lines))


def write_bytes(path: Path, pieces: Iterable[bytes]) -> None:
    with open_atomically(path) as stream:
        stream.writelines(pieces)


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, value: object) -> None:
    write_lines(path, [json.dumps(value, ensure_ascii=False)])


def write_arrays(folder: Path, value: object, write_field: Callable[[Any, Path], bool] | None = None) -> None:
    """Store a dataclass as a folder, with a `.npy` file for each array and JSON for each dict or list.

    A field may be another such dataclass. Raises TypeError for any other value.
    `write_field` gets each field first, with its path. It returns True if it has stored the field itself.
    """

    def store(item: Any, declared: Any, path: Path) -> None:
        if is_dataclass(declared) and type(item) is declared:
            path.mkdir()
            for name, field_type in get_type_hints(declared).items():
                if not (write_field and write_field(getattr(item, name), path / name)):
                    store(getattr(item, name), field_type, path / name)
        elif get_origin(declared) in (dict, list) and isinstance(item, dict | list):
            write_json(path.with_suffix(".json"), item)
        elif not isinstance(item, np.ndarray) or item.dtype.hasobject:
            raise TypeError(
                f"`{path.name}` is a {type(item).__name__}, where a numeric NumPy array is needed"
            )
        elif original := mapped_file(item):
            link(original, path.with_suffix(".npy"))
        else:
            with _open_synced(path.with_suffix(".npy")) as stream:
                np.save(stream, item)
            release(item)

    if not is_dataclass(value):
        raise TypeError(f"it is a {type(value).__name__}, not a dataclass of arrays")
    with draft_of(folder) as draft:
        store(value, type(value), draft)


def write_named_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with open_atomically(path) as stream:
        np.savez(stream, **arrays)


def read_arrays(folder: Path, kind: type[T], read_field: Callable[[Any, Path], Any] | None = None) -> T:
    """Read what `write_arrays` stored. All arrays are read-only, and large ones are memory-mapped.

    `read_field` gets each field's type and path first. It returns the value, or None if it did not store it.
    """

    def build_field(declared: Any, path: Path) -> Any:
        value = read_field(declared, path) if read_field else None
        return build(declared, path) if value is None else value

    def build(declared: Any, path: Path) -> Any:
        if isinstance(declared, type) and is_dataclass(declared):
            field_types = get_type_hints(declared)
            return declared(**{name: build_field(field_types[name], path / name) for name in field_types})
        if get_origin(declared) in (dict, list):
            # JSON has only strings as keys. The field's type says which of them were numbers.
            return TypeAdapter(declared).validate_python(read_json(path.with_suffix(".json")))
        path = path.with_suffix(".npy")
        array = np.asarray(np.load(path, mmap_mode="r" if path.stat().st_size > SMALL_BYTES else None))
        array.flags.writeable = False
        return array

    value: T = build(kind, folder)
    return value


def mapped_file(array: NDArray[Any]) -> Path | None:
    """The `.npy` file that holds exactly this array, if `read_arrays` mapped it from one."""
    mapping = array.base
    if (
        isinstance(mapping, np.memmap)
        and mapping.filename
        and mapping.__array_interface__ == array.__array_interface__
    ):
        return Path(mapping.filename)
    return None


def link(original: Path, path: Path) -> None:
    """Hard-link a file that will not change. Where that fails, as between a container's mounts, copy it."""
    with draft_of(path) as draft:
        try:
            os.link(original, draft)
        except OSError:
            with original.open("rb") as source, _open_synced(draft) as copy:
                shutil.copyfileobj(source, copy)


def remove(folder: Path) -> None:
    """Delete a folder. It is renamed first, so that a kill cannot leave a part of it under its name."""
    if folder.exists():
        with tempfile.TemporaryDirectory(
            dir=folder.parent, prefix=DRAFT_PREFIX, ignore_cleanup_errors=True
        ) as draft:
            folder.rename(Path(draft, "old"))


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Give a temporary path at which to write a file or folder. It replaces `path` when the block ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=DRAFT_PREFIX) as folder:
        yield Path(folder, "new")
        if path.is_dir():
            path.rename(Path(folder, "old"))
        Path(folder, "new").replace(path)


@contextmanager
def _open_synced(path: Path) -> Iterator[IO[bytes]]:
    with path.open("wb") as stream:
        yield stream
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def open_atomically(path: Path) -> Iterator[IO[bytes]]:
    with draft_of(path) as draft, _open_synced(draft) as stream:
        yield stream
