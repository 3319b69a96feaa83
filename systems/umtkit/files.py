"""Lines, JSON and arrays on disk. A file appears whole or not at all, and nothing is pickled."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import IO, Any, TypeVar, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from umtkit.errors import ToolkitError
from umtkit.spool import SMALL_BYTES

DRAFT_PREFIX = ".part-"
T = TypeVar("T")


@dataclass(frozen=True)
class Lines:
    """A file that can be read any number of times. A line ends at `\\n` or `\\r\\n` and nowhere else."""

    path: Path

    def __iter__(self) -> Iterator[str]:
        try:
            with self.path.open(encoding="utf-8-sig", newline="\n") as stream:
                yield from (line.removesuffix("\n").removesuffix("\r") for line in stream)
        except (OSError, UnicodeDecodeError) as error:
            raise ToolkitError(f"cannot read {self.path} as UTF-8 text: {error}") from None


def read_lines(path: Path) -> list[str]:
    return list(Lines(path))


def write_lines(path: Path, lines: Iterable[str]) -> None:
    write_bytes(path, (f"{line}\n".encode() for line in lines))


def write_bytes(path: Path, pieces: Iterable[bytes]) -> None:
    with _atomically(path) as stream:
        stream.writelines(pieces)


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, value: object) -> None:
    write_lines(path, [json.dumps(value, ensure_ascii=False)])


def write_arrays(folder: Path, value: object) -> None:
    """Store a dataclass whose fields are arrays, or more such dataclasses, as a folder of `.npy` files.

    A field that is a dict or a list is stored as JSON.
    """

    def store(item: Any, name: Path) -> None:
        if is_dataclass(item):
            name.mkdir()
            for field in fields(item):
                store(getattr(item, field.name), name / field.name)
        elif isinstance(item, dict | list):
            write_json(name.with_suffix(".json"), item)
        elif stored := _file_of(item):
            link(stored, name.with_suffix(".npy"))
        else:
            with _durably(name.with_suffix(".npy")) as stream:
                np.save(stream, item)

    with _draft(folder) as draft:
        store(value, draft)


def write_named_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with _atomically(path) as stream:
        np.savez(stream, **arrays)


def read_arrays(folder: Path, kind: type[T]) -> T:
    """The inverse of `write_arrays`. Large arrays are mapped, so only the pages that are used take memory."""

    def build(part: Any, name: Path) -> Any:
        if isinstance(part, type) and is_dataclass(part):
            return part(**{key: build(hint, name / key) for key, hint in get_type_hints(part).items()})
        if get_origin(part) in (dict, list):
            # JSON has only strings as keys, and the field's type says which were numbers.
            return TypeAdapter(part).validate_python(read_json(name.with_suffix(".json")))
        path = name.with_suffix(".npy")
        return np.asarray(np.load(path, mmap_mode="r" if path.stat().st_size > SMALL_BYTES else None))

    value: T = build(kind, folder)
    return value


def _file_of(array: NDArray[Any]) -> Path | None:
    """The file from which `read_arrays` mapped just this array."""
    whole = array.base
    if (
        isinstance(whole, np.memmap)
        and whole.filename
        and whole.__array_interface__ == array.__array_interface__
    ):
        return Path(whole.filename)
    return None


def link(source: Path, path: Path) -> None:
    """A second name for a file or folder that will not change; or a copy, as between a container's mounts."""

    def link_file(original: str | Path, name: str | Path) -> None:
        try:
            os.link(original, name)
        except OSError:
            with Path(original).open("rb") as stored, _durably(Path(name)) as stream:
                shutil.copyfileobj(stored, stream)

    with _draft(path) as draft:
        if source.is_dir():
            shutil.copytree(source, draft, copy_function=link_file)
        else:
            link_file(source, draft)


def remove(folder: Path) -> None:
    """It first loses its name, so that a kill leaves no part of it that could be taken for the whole."""
    if folder.exists():
        with tempfile.TemporaryDirectory(
            dir=folder.parent, prefix=DRAFT_PREFIX, ignore_cleanup_errors=True
        ) as draft:
            folder.rename(Path(draft, "old"))


@contextmanager
def _draft(path: Path) -> Iterator[Path]:
    """Where to write a file or a folder, which then takes the place of `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=DRAFT_PREFIX) as folder:
        yield Path(folder, "new")
        if path.is_dir():
            path.rename(Path(folder, "old"))
        Path(folder, "new").replace(path)


@contextmanager
def _durably(path: Path) -> Iterator[IO[bytes]]:
    with path.open("wb") as stream:
        yield stream
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def _atomically(path: Path) -> Iterator[IO[bytes]]:
    with _draft(path) as draft, _durably(draft) as stream:
        yield stream
