"""A Debian archive over HTTP: the user's mirror, or the snapshot service."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from debian.deb822 import Release
from debian.debian_support import Version

from umtbench.common.errors import InputError
from umtbench.sources.debian.archives import read_stanzas
from umtbench.sources.debian.recipe import DebianFile, Index, Package
from umtbench.sources.download import download

COMPRESSIONS = (".xz", ".bz2", ".gz", "")

# The text is in packages of the architecture "all", which the index of every architecture lists.
_PACKAGES = Index("main/binary-amd64/Packages")


@dataclass(frozen=True)
class Mirror:
    """Paths and hashes are read from the archive's own indexes, because updates rename packages."""

    url: str
    release: str
    downloads: Path

    def __str__(self) -> str:
        return self.url

    def fetch(self, wanted: Sequence[DebianFile]) -> dict[DebianFile, Path]:
        packages = [file for file in wanted if isinstance(file, Package)]
        paths: dict[DebianFile, Path] = {}
        with TemporaryDirectory() as scratch:
            hashes = self._index_hashes(Path(scratch))
            if packages:
                paths |= self._packages(packages, self._index(_PACKAGES, hashes, Path(scratch)))
        for file in wanted:
            if isinstance(file, Index):
                paths[file] = self._index(file, hashes, self.downloads)
        return paths

    def _address(self, path: str) -> str:
        return f"{self.url.rstrip('/')}/{path}"

    def _index_hashes(self, scratch: Path) -> dict[str, str]:
        address = self._address(f"dists/{self.release}/Release")
        release = Release(download(address, scratch / "Release").read_text("utf-8", errors="replace"))
        if "SHA256" not in release:
            raise InputError(f"{address} is not a Debian Release file")
        return {entry["name"]: entry["sha256"] for entry in release["SHA256"]}

    def _index(self, index: Index, hashes: dict[str, str], folder: Path) -> Path:
        for suffix in COMPRESSIONS:
            if (path := index.path + suffix) in hashes:
                address = self._address(f"dists/{self.release}/{path}")
                return download(address, folder / f"{index}{suffix}", hashes[path])
        raise InputError(f"{self._address(f'dists/{self.release}/Release')} does not list {index.path}")

    def _packages(self, packages: Sequence[Package], index: Path) -> dict[DebianFile, Path]:
        stanzas = read_stanzas(index, "Package", {package.name for package in packages})
        newest = {s["Package"]: s for s in sorted(stanzas, key=lambda s: Version(s["Version"]))}
        if missing := [package.name for package in packages if package.name not in newest]:
            raise InputError(f"{self.url} has no package {', '.join(missing)} in {self.release}")
        paths: dict[DebianFile, Path] = {}
        for package in packages:
            path, sha256 = newest[package.name]["Filename"], newest[package.name]["SHA256"]
            paths[package] = download(self._address(path), self.downloads / PurePosixPath(path).name, sha256)
        return paths
