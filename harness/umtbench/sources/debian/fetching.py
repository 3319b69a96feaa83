"""Trying each source of files in turn, until one gives the pinned text."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.sources.debian import apt
from umtbench.sources.debian.documents import digest, serialise
from umtbench.sources.debian.extraction import Files, extract, files_needed
from umtbench.sources.debian.mirror import COMPRESSIONS, Mirror
from umtbench.sources.debian.recipe import DebianSource, Package, Wanted
from umtbench.sources.remote import mirror_folder

_log = logging.getLogger(__name__)


def obtain(source: DebianSource, language: str, folder: Path) -> bytes:
    """The language's serialised documents: the pinned text if any source has it, else the first found."""
    wanted = files_needed(source, language)
    pin = source.sha256.get(language)
    failures: list[str] = []
    unpinned = None
    for origin, files in _candidates(source, wanted, folder, failures):
        _log.info("Extracting %s text from the files of %s", language, origin)
        try:
            text = serialise(extract(source, language, files))
        except InputError as error:
            _note(failures, origin, error)
            continue
        if pin in (None, digest(text)):
            return text
        _log.warning("The %s text from %s is not the pinned text", language, origin)
        unpinned = unpinned or text
    if unpinned:
        return unpinned
    raise InputError(
        f"cannot get the {language} text of a Debian corpus:\n"
        + "".join(f"  {failure}\n" for failure in failures)
        + f"Put a copy of {', '.join(map(str, wanted))} (Debian {source.release}) in "
        + (os.environ.get("BENCH_MIRROR") or "a folder, and name it in BENCH_MIRROR")
        + "; or set BENCH_DEBIAN_MIRROR to the address of a Debian mirror."
    )


def _candidates(
    source: DebianSource, wanted: Sequence[Wanted], folder: Path, failures: list[str]
) -> Iterator[tuple[str, Files]]:
    """Complete sets of files, each fetched only when the one before has been turned down."""
    copies = _copies(wanted)
    missing = [file for file in wanted if file not in copies]
    if not missing:
        yield "BENCH_MIRROR", copies
    for archive in _archives(source, folder):
        try:
            if copies and missing:
                yield f"BENCH_MIRROR and {archive}", copies | archive.fetch(missing)
            yield str(archive), archive.fetch(wanted)
        except InputError as error:
            _note(failures, str(archive), error)


def _archives(source: DebianSource, folder: Path) -> Iterator[apt.Apt | Mirror]:
    downloads = folder / "downloads"
    if apt.runs_release(source.release):
        yield apt.Apt(source.release, folder / "apt", downloads)
    for url in (os.environ.get("BENCH_DEBIAN_MIRROR"), source.snapshot):
        if url:
            yield Mirror(url, source.release, downloads)


def _copies(wanted: Sequence[Wanted]) -> dict[Wanted, Path]:
    """Those of the files that are in the `BENCH_MIRROR` folder."""
    if not (folder := mirror_folder()):
        return {}
    found = {}
    for file in wanted:
        if isinstance(file, Package):
            # The pinned version first. apt, unlike a mirror, puts the epoch before it.
            patterns = [f"{file.name}_*{file.version}_*.deb", f"{file.name}_*.deb"]
        else:
            patterns = [f"{file}{suffix}" for suffix in COMPRESSIONS]
        if paths := [path for pattern in patterns for path in sorted(folder.glob(pattern))]:
            found[file] = paths[0]
    return found


def _note(failures: list[str], origin: str, error: InputError) -> None:
    failures.append(f"{origin}: {error}")
    _log.warning("Could not use %s", failures[-1])
