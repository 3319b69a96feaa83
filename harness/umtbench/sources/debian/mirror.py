"""One suite of a Debian archive over HTTP. Paths and hashes come from the archive's own indexes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from debian.deb822 import Release
from debian.debian_support import Version

from umtbench.common.errors import InputError
from umtbench.sources.debian.archives import read_stanzas
from umtbench.sources.debian.recipe import Index
from umtbench.sources.download import download, has_hash
from umtbench.sources.retries import OutageError

COMPRESSIONS = (".xz", ".bz2", ".gz", "")

# The text is in packages of the architecture "all", which the index of every architecture lists.
_PACKAGES = Index("main/binary-amd64/Packages")


@dataclass(frozen=True)
class Listing:
    """One version of a package in a mirror's index."""

    mirror: "Mirror"
    name: str
    version: Version
    path: str
    sha256: str


@dataclass(eq=False)
class Mirror:
    """It remembers the Release file and every failure, so that a run asks for nothing twice."""

    url: str
    suite: str
    downloads: Path
    outage: InputError | None = None
    """The reason why the mirror gets no more requests."""
    _hashes: dict[str, str] = field(default_factory=dict)
    _failures: dict[str, InputError] = field(default_factory=dict)

    def index(self, index: Index) -> Path:
        hashes = self._index_hashes()
        for suffix in COMPRESSIONS:
            if sha256 := hashes.get(index.path + suffix):
                target = self.downloads / f"{index}{suffix}"
                if target.exists() and not has_hash(target, sha256):
                    # That is another archive's index, which the next language may need again.
                    target = self.downloads / sha256 / target.name
                return self._download(f"dists/{self.suite}/{index.path}{suffix}", target, sha256)
        raise InputError(f"{self._address(f'dists/{self.suite}/Release')} does not list {index.path}")

    def listings(self, names: Iterable[str]) -> list[Listing]:
        listings = []
        for stanza in read_stanzas(self.index(_PACKAGES), "Package", set(names)):
            name = stanza["Package"]
            try:
                version, sha256 = Version(stanza["Version"]), _checked_sha256(stanza["SHA256"])
                listings.append(Listing(self, name, version, stanza["Filename"], sha256))
            except (KeyError, ValueError) as error:
                raise InputError(f"the index of {self.url} has a damaged entry for {name}") from error
        return listings

    def package(self, listing: Listing) -> Path:
        # apt may have downloaded the file under another name.
        for path in self.downloads.glob(f"{listing.name}_*.deb"):
            if has_hash(path, listing.sha256):
                return path
        return self._download(listing.path, self.downloads / PurePosixPath(listing.path).name, listing.sha256)

    def _address(self, path: str) -> str:
        return f"{self.url.rstrip('/')}/{path}"

    def _index_hashes(self) -> dict[str, str]:
        if not self._hashes:
            try:
                self._hashes = self._read_release()
            except InputError as error:
                self.outage = error
                raise
        return self._hashes

    def _read_release(self) -> dict[str, str]:
        path = f"dists/{self.suite}/Release"
        with TemporaryDirectory() as scratch:
            text = self._download(path, Path(scratch, "Release")).read_text("utf-8", errors="replace")
        try:
            return {entry["name"]: _checked_sha256(entry["sha256"]) for entry in Release(text)["SHA256"]}
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{self._address(path)} is not a Debian Release file") from error

    def _download(self, path: str, target: Path, sha256: str | None = None) -> Path:
        if earlier := self.outage or self._failures.get(path):
            raise earlier
        try:
            return download(self._address(path), target, sha256)
        except OutageError as error:
            self.outage = error
            raise
        except InputError as error:
            self._failures[path] = error
            raise


def _checked_sha256(text: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{64}", text):
        raise ValueError(f"{text!r} is not a SHA-256")
    return text
