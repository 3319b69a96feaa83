"""Trying each origin of Debian's files in turn, until one gives the pinned text."""

import logging
import os
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.sources.debian import apt
from umtbench.sources.debian.documents import serialise
from umtbench.sources.debian.extraction import FetchedFiles, extract, files_needed
from umtbench.sources.debian.mirror import COMPRESSIONS, Mirror
from umtbench.sources.debian.recipe import DebianFile, DebianRecipe, Package
from umtbench.sources.remote import mirror_folder

_log = logging.getLogger(__name__)


def fetch_text(recipe: DebianRecipe, language: str, folder: Path) -> bytes:
    """The language's serialised documents: the pinned text if any origin has it, or else the first."""
    wanted = files_needed(recipe, language)
    pin = recipe.pin(language)
    failures: list[str] = []
    unpinned = None
    for origin, files in _candidates(recipe, wanted, folder, failures):
        _log.info("Extracting %s text from the files of %s", language, origin)
        try:
            text = serialise(extract(recipe, language, files))
        except InputError as error:
            _record_failure(failures, origin, error)
            continue
        if pin in (None, sha256(text).hexdigest()):
            return text
        _log.warning("The %s text from %s is not the pinned text", language, origin)
        unpinned = unpinned or text
    if unpinned:
        return unpinned
    raise InputError(
        f"cannot get the {language} text of a Debian corpus:\n"
        + "".join(f"  {failure}\n" for failure in failures)
        + f"Put a copy of {', '.join(map(str, wanted))} (Debian {recipe.release}) in "
        + (os.environ.get("BENCH_MIRROR") or "a folder, and name it in BENCH_MIRROR")
        + "; or set BENCH_DEBIAN_MIRROR to the address of a Debian mirror."
    )


def _candidates(
    recipe: DebianRecipe, wanted: Sequence[DebianFile], folder: Path, failures: list[str]
) -> Iterator[tuple[str, FetchedFiles]]:
    """Complete sets of files, with their origins. Each is fetched only if the one before was rejected."""
    copies = _mirror_copies(wanted)
    missing = [file for file in wanted if file not in copies]
    if not missing:
        yield "BENCH_MIRROR", copies
    for archive in _archives(recipe, folder):
        try:
            if copies and missing:
                yield f"BENCH_MIRROR and {archive}", copies | archive.fetch(missing)
            yield str(archive), archive.fetch(wanted)
        except InputError as error:
            _record_failure(failures, str(archive), error)


def _archives(recipe: DebianRecipe, folder: Path) -> Iterator[apt.Apt | Mirror]:
    downloads = folder / "downloads"
    if apt.runs_release(recipe.release):
        yield apt.Apt(recipe.release, folder / "apt", downloads)
    for url in (os.environ.get("BENCH_DEBIAN_MIRROR"), recipe.snapshot):
        if url:
            yield Mirror(url, recipe.release, downloads)


def _mirror_copies(wanted: Sequence[DebianFile]) -> dict[DebianFile, Path]:
    """The wanted files that have a copy in the `BENCH_MIRROR` folder."""
    if not (folder := mirror_folder()):
        return {}
    copies = {}
    for file in wanted:
        if isinstance(file, Package):
            # The pinned version is preferred. In apt's file names, an epoch comes before the version.
            patterns = [f"{file.name}_*{file.version}_*.deb", f"{file.name}_*.deb"]
        else:
            patterns = [f"{file}{suffix}" for suffix in COMPRESSIONS]
        if paths := [path for pattern in patterns for path in sorted(folder.glob(pattern))]:
            copies[file] = paths[0]
    return copies


def _record_failure(failures: list[str], origin: str, error: InputError) -> None:
    failures.append(f"{origin}: {error}")
    _log.warning("Could not use %s", failures[-1])
