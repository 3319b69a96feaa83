"""A published file. It comes from `BENCH_MIRROR`, the cache or its address, and its hash is checked."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import urlparse, urlsplit

from umtbench.common import digest, locations, locks
from umtbench.common.atomic import replacing, write_text
from umtbench.common.errors import InputError
from umtbench.sources.download import download, download_chunks, file_hash, has_hash
from umtbench.sources.streams import stream_of

_HASH_RECORD = re.compile(r"(?P<sha256>\w{64})  (?:the piece )?(?P<url>https?://.+)")


def mirror_folder() -> Path | None:
    if not (setting := os.environ.get("BENCH_MIRROR")):
        return None
    if not (folder := Path(setting).expanduser()).is_dir():
        raise InputError(f"BENCH_MIRROR is {setting}, which is not a folder; correct it or unset it")
    return folder


def published_cache() -> Path:
    return locations.data_cache() / "published"


def check_unchanged(path: Path, name: str) -> None:
    """Record the file's SHA-256 under `name` on first use, and compare it with that record later."""
    record, actual = published_cache() / "hashes" / f"{digest.of_values(name)}.sha256", file_hash(path)
    if not record.exists():
        write_text(record, f"{actual}  {name}\n")
    elif not record.read_bytes().startswith(actual.encode()):
        raise InputError(
            f"{path} is not what {name} was when first used. If it is damaged, replace or delete it; "
            f"if it is right, delete {record} to accept it, and its scores will not compare with earlier ones"
        )


def last_name(url: str) -> str:
    return PurePosixPath(urlparse(url).path).name


def full_name(url: str) -> str:
    """The host, path and query of an address. In `BENCH_MIRROR`, no other file has this path."""
    parts = urlsplit(url)
    name = parts.netloc.rpartition("@")[2] + parts.path
    return f"{name}?{parts.query}" if parts.query else name


@dataclass(frozen=True)
class Remote:
    urls: tuple[str, ...]
    """Several addresses are the pieces of one file."""
    checksum: str | None = None
    size: int | None = None
    by_hand: bool = False
    """True if the server is known to refuse programs, so that the user may have to fetch the file."""
    prefix: str = ""
    """The start of a copy's name, for addresses whose last part is too common."""
    shares_name: bool = False
    """True if another address in the suite has the same last part."""

    @property
    def names(self) -> list[str]:
        """The names that copies of the pieces must have in `BENCH_MIRROR`."""
        return list(map(full_name, self.urls)) if self._is_ambiguous else self._short_names

    @property
    def name(self) -> str:
        first = self._short_names[0]
        return Path(first).stem if len(self.urls) > 1 else first

    @property
    def is_here(self) -> bool:
        return self._path.exists() or all(map(self._mirror_copy, self.urls))

    @property
    def _short_names(self) -> list[str]:
        return [self.prefix + last_name(url) for url in self.urls]

    @property
    def _is_ambiguous(self) -> bool:
        """True if a copy under a short name could be the file at another address."""
        if self.shares_name or len(set(self._short_names)) < len(self.urls):
            return True
        if self.checksum:
            return False
        copies = map(_in_mirror, {self.name, *self._short_names})
        return any(self._was_used_for_another_address(copy) for copy in copies if copy)

    def _was_used_for_another_address(self, copy: Path) -> bool:
        """True if an earlier run, of any suite, used these bytes for another address with this name."""
        addresses = set(map(full_name, self.urls))
        hashes = set()
        for path in published_cache().glob("hashes/*.sha256"):
            if record := _HASH_RECORD.match(path.read_text("utf-8")):
                url = record["url"]
                if full_name(url) not in addresses and last_name(url).startswith(copy.name):
                    hashes.add(record["sha256"])
        return bool(hashes) and file_hash(copy) in hashes

    def _mirror_copy(self, url: str) -> Path | None:
        return _in_mirror(full_name(url)) or self._short_copy(self.prefix + last_name(url))

    def _short_copy(self, name: str) -> Path | None:
        copy = _in_mirror(name)
        if copy is None or not self._is_ambiguous or (self.checksum and has_hash(copy, self.checksum)):
            return copy
        return None

    @property
    def _path(self) -> Path:
        copy = self._mirror_copy(self.urls[0]) if len(self.urls) == 1 else self._short_copy(self.name)
        return copy or self._folder / self.name

    @property
    def _folder(self) -> Path:
        key: list[object] = [self.urls, self.checksum]
        if len(self.urls) > 1:
            # A file that was joined from copies must not be reused once their names are ambiguous.
            key.append(self.shares_name)
        return published_cache() / digest.of_values(*key)

    def fetch(self) -> Path:
        with self._downloading():
            if not self._path.exists():
                self._download()
        return self._verified_path()

    @contextmanager
    def reading(self) -> Iterator[IO[bytes]]:
        """Open the file, and download only as much of it as is read."""
        if self.is_here or len(self.urls) > 1:
            with self.fetch().open("rb") as stream:
                yield stream
            return
        with self._downloading(), closing(download_chunks(self.urls[0], self._path, self.checksum)) as chunks:
            yield stream_of(chunks)
        if self.is_here:
            self._verified_path()

    @contextmanager
    def _downloading(self) -> Iterator[None]:
        """Hold the file's lock, and add advice to any error."""
        with locks.acquire(self._folder / ".lock"):
            try:
                yield
            except InputError as error:
                where = mirror_folder() or "a folder, and name it in BENCH_MIRROR"
                remedy = f"Check the address, or put a copy of {', '.join(self.names)} in {where}"
                if self._is_ambiguous:
                    short_name = self._short_names[0]
                    remedy += f". The name {short_name} is not enough, as another address has it too"
                raise InputError(f"{error}. {remedy}") from error

    def _download(self) -> None:
        if len(self.urls) == 1:
            download(self.urls[0], self._path, self.checksum)
            return
        piece_paths = [self._folder / f"piece-{number}" for number in range(len(self.urls))]
        pieces = [
            self._mirror_copy(url) or (path if path.exists() else download(url, path))
            for url, path in zip(self.urls, piece_paths, strict=True)
        ]
        if self.checksum is None:
            for url, piece in zip(self.urls, pieces, strict=True):
                check_unchanged(piece, f"the piece {url}")
        with replacing(self._path) as whole:
            for piece in pieces:
                with piece.open("rb") as stream:
                    shutil.copyfileobj(stream, whole)
        for path in piece_paths:
            path.unlink(missing_ok=True)

    def _verified_path(self) -> Path:
        path = self._path
        if self.checksum is None:
            check_unchanged(path, self.urls[0])
        elif not has_hash(path, self.checksum):
            raise InputError(f"{path} is not the file at {self.urls[0]}: its hash is not {self.checksum}")
        return path


def _in_mirror(name: str) -> Path | None:
    folder = mirror_folder()
    # Path.is_file raises an error if a query makes the name too long for a file.
    return folder / name if folder and os.path.isfile(folder / name) else None  # noqa: PTH113
