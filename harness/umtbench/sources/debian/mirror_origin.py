"""Getting a set of files from a mirror, with the security archives for the versions that it lacks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.sources.debian.mirror import Listing, Mirror
from umtbench.sources.debian.recipe import DebianFile, Package


@dataclass(frozen=True)
class MirrorOrigin:
    main: Mirror
    security: Sequence[Mirror]

    def __str__(self) -> str:
        return self.main.url

    @property
    def outage(self) -> InputError | None:
        return self.main.outage

    def fetch(self, wanted: Sequence[DebianFile]) -> dict[DebianFile, Path]:
        """Get every file. If one fails, the others are still downloaded, so the next origin needs only it."""
        listings, security_errors = self._listings([file for file in wanted if isinstance(file, Package)])
        paths: dict[DebianFile, Path] = {}
        errors = []
        for file in wanted:
            try:
                if isinstance(file, Package):
                    paths[file] = self._package(file, listings)
                else:
                    paths[file] = self.main.index(file)
            except InputError as error:
                if self.outage:
                    raise
                errors.append(error)
        if errors:
            count = [f"{len(errors)} of {len(wanted)} files failed"] if len(errors) > 1 else []
            raise InputError("; ".join([str(errors[0]), *count, *security_errors]))
        return paths

    def _listings(self, packages: Sequence[Package]) -> tuple[list[Listing], list[str]]:
        """The versions on offer, and the errors of the security archives that could not be read."""
        names = [package.name for package in packages]
        listings = self.main.listings(names) if names else []
        errors = []
        for archive in self.security:
            if all(any(_is_pinned(listing, package) for listing in listings) for package in packages):
                break
            try:
                listings += archive.listings(names)
            except InputError as error:
                errors.append(str(error))
        return listings, errors

    def _package(self, package: Package, listings: Sequence[Listing]) -> Path:
        """The pinned version, or else the newest that can be downloaded, since its text may be the same."""
        versions = [listing for listing in listings if listing.name == package.name]
        if not versions:
            raise InputError(f"{self} has no package {package.name} in {self.main.suite}")
        versions.sort(key=lambda listing: (_is_pinned(listing, package), listing.version), reverse=True)
        errors = []
        for listing in versions:
            try:
                return listing.mirror.package(listing)
            except InputError as error:
                errors.append(str(error))
        raise InputError("; ".join(errors))


def _is_pinned(listing: Listing, package: Package) -> bool:
    """A recipe may leave out the epoch, which is the `4:` of `4:7.4.7-1`."""
    version = str(listing.version)
    return listing.name == package.name and package.version in (version, version.partition(":")[2])
