"""Trying each origin of Debian's files in turn, until one gives the pinned text."""

import logging
import os
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.sources.debian import origins
from umtbench.sources.debian.documents import serialise
from umtbench.sources.debian.extraction import Extractor, FetchedFiles, files_needed
from umtbench.sources.debian.mirror import COMPRESSIONS
from umtbench.sources.debian.recipe import DebianFile, DebianRecipe, Package
from umtbench.sources.download import file_hash
from umtbench.sources.remote import mirror_folder

_log = logging.getLogger(__name__)


def fetch_text(extractor: Extractor, language: str, folder: Path) -> bytes:
    """The language's serialised documents: the pinned text if any origin has it, or else the first."""
    recipe = extractor.recipe
    wanted = files_needed(recipe, language)
    pin = recipe.pin(language)
    failures: list[str] = []
    unpinned = None
    first_origins: dict[frozenset[str], str] = {}
    for origin, files in _candidates(recipe, wanted, folder, failures):
        # Mirrors usually hold the same files, and extraction is slow. A copy is known by its path.
        key = frozenset(file_hash(path) if folder in path.parents else str(path) for path in files.values())
        if key in first_origins:
            failures.append(f"{origin}: it has the same files as {first_origins[key]}")
            continue
        first_origins[key] = origin
        _log.info("Extracting %s text from the files of %s", language, origin)
        try:
            text = serialise(extractor.extract(language, files))
        except InputError as error:
            _record_failure(failures, origin, error)
            continue
        if pin in (None, sha256(text).hexdigest()):
            return text
        _log.warning("The %s text from %s is not the pinned text", language, origin)
        unpinned = unpinned or text
    if unpinned:
        return unpinned
    # This error ends the run. A Python program that starts another one must try every origin again.
    origins.forget()
    raise InputError(
        f"cannot get the {language} text of a Debian corpus:\n"
        + "".join(f"  {failure}\n" for failure in failures)
        + "Check the network and run again; the files that have arrived are kept. "
        + "Or set BENCH_DEBIAN_MIRROR to the address of a Debian mirror that this machine can reach. "
        + f"Or put a copy of {', '.join(map(str, wanted))} (Debian {recipe.release}) in "
        + (os.environ.get("BENCH_MIRROR") or "a folder, and name it in BENCH_MIRROR")
        + "."
    )


def _candidates(
    recipe: DebianRecipe, wanted: Sequence[DebianFile], folder: Path, failures: list[str]
) -> Iterator[tuple[str, FetchedFiles]]:
    """Complete sets of files, with their origins. Each is fetched only if the one before was rejected."""
    copies = _mirror_copies(wanted)
    missing = [file for file in wanted if file not in copies]
    if not missing:
        yield "BENCH_MIRROR", copies
    for origin in origins.in_order(recipe, folder):
        if origin.outage:
            failures.append(f"{origin}: earlier in this run, {origin.outage}")
            continue
        try:
            if copies and missing:
                yield f"BENCH_MIRROR and {origin}", copies | origin.fetch(missing)
            yield str(origin), origin.fetch(wanted)
        except InputError as error:
            _record_failure(failures, str(origin), error)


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
