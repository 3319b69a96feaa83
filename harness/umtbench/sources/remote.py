"""A published file: from `BENCH_MIRROR`, the cache or its address, and always the same bytes."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import urlparse

from umtbench import digest, locations, locks
from umtbench.atomic import replacing, write_text
from umtbench.errors import InputError
from umtbench.sources.download import chunks, download, file_hash, has_hash
from umtbench.sources.streams import stream_of


def mirror_folder() -> Path | None:
    if not (setting := os.environ.get("BENCH_MIRROR")):
        return None
    if not (folder := Path(setting).expanduser()).is_dir():
        raise InputError(f"BENCH_MIRROR is {setting}, which is not a folder; correct it or unset it")
    return folder


def published_cache() -> Path:
    return locations.data_cache() / "published"


def same_as_first(path: Path, what: str) -> None:
    """Record the file's SHA-256 under the name `what`, or else check it against the record."""
    record, found = published_cache() / "hashes" / f"{digest.of_values(what)}.sha256", file_hash(path)
    if not record.exists():
        write_text(record, f"{found}  {what}\n")
    elif not record.read_bytes().startswith(found.encode()):
        raise InputError(
            f"{path} is not what {what} was when first used. If it is damaged, replace or delete it; "
            f"if it is right, delete {record} to accept it, and its scores will not compare with earlier ones"
        )


def last_name(url: str) -> str:
    return PurePosixPath(urlparse(url).path).name


@dataclass(frozen=True)
class Remote:
    urls: tuple[str, ...]
    """More than one are the pieces of one file."""
    checksum: str | None = None
    size: int | None = None
    by_hand: bool = False
    """Its server is known to refuse programs."""
    prefix: str = ""
    """For a copy's name, where the last part of the address is too common."""

    @property
    def names(self) -> list[str]:
        """What copies of its pieces are called in `BENCH_MIRROR`."""
        return [self.prefix + last_name(url) for url in self.urls]

    @property
    def name(self) -> str:
        return Path(self.names[0]).stem if len(self.urls) > 1 else self.names[0]

    @property
    def is_here(self) -> bool:
        return self._path.exists() or all(map(_copy, self.names))

    @property
    def _path(self) -> Path:
        return _copy(self.name) or self._folder / self.name

    @property
    def _folder(self) -> Path:
        return published_cache() / digest.of_values(self.urls, self.checksum)

    def fetch(self) -> Path:
        with self._getting():
            if not self._path.exists():
                self._download()
        return self._checked()

    @contextmanager
    def reading(self) -> Iterator[IO[bytes]]:
        """Only as much is downloaded as is read."""
        if self.is_here or len(self.urls) > 1:
            with self.fetch().open("rb") as stream:
                yield stream
            return
        with self._getting(), closing(chunks(self.urls[0], self._path, self.checksum)) as received:
            yield stream_of(received)
        if self.is_here:
            self._checked()

    @contextmanager
    def _getting(self) -> Iterator[None]:
        with locks.acquire(self._folder / ".lock"):
            try:
                yield
            except InputError as error:
                where = mirror_folder() or "a folder, and name it in BENCH_MIRROR"
                raise InputError(
                    f"{error}. Check the address, or put a copy of {', '.join(self.names)} in {where}"
                ) from error

    def _download(self) -> None:
        if len(self.urls) == 1:
            download(self.urls[0], self._path, self.checksum)
            return
        own = [self._folder / name for name in self.names]
        pieces = [
            _copy(path.name) or (path if path.exists() else download(url, path))
            for url, path in zip(self.urls, own, strict=True)
        ]
        with replacing(self._path) as whole:
            for piece in pieces:
                with piece.open("rb") as stream:
                    shutil.copyfileobj(stream, whole)
        for path in own:
            path.unlink(missing_ok=True)

    def _checked(self) -> Path:
        path = self._path
        if self.checksum is None:
            same_as_first(path, self.urls[0])
        elif not has_hash(path, self.checksum):
            raise InputError(f"{path} is not the file at {self.urls[0]}: its hash is not {self.checksum}")
        return path


def _copy(name: str) -> Path | None:
    folder = mirror_folder()
    return folder / name if folder and (folder / name).is_file() else None
