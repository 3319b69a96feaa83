"""What a system's jobs really used outside its snapshot: modules, packages, programs and files.

That is known only after a command has run, so it cannot be hashed into an identity beforehand. Instead each
version of a system has revisions. A revision collects what all its commands used, and its name is part of
their identities. A run continues the revision whose files are all still the same, or else starts a new one.
"""

import os
import re
import sys
import time
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from pydantic import Field

from umtbench import digest, locks
from umtbench.errors import InputError
from umtbench.file_hashes import hash_of, signature
from umtbench.names import escaped
from umtbench.records import Record
from umtbench.system.loader import System
from umtbench.system.sourcetree import Exclusions, is_by_product

FIRST = "first"
_CHANGED = "changed"
"""In place of the hash of a file that changed while a command used it. No file ever matches it."""
# Modules count wherever they lie. Of other files, these belong to the machine or hold credentials.
_NOT_THE_SYSTEM_S = re.compile(
    r"^/(dev|proc|sys|run|var/run|etc|private/etc|s?bin|usr/s?bin|usr/share|usr/lib/(os-release|locale))(/|$)"
    r"|\.(dist|egg)-info/|/\.(ssh|aws)/|/(\.netrc|token|stored_tokens|cacert\.pem)$"
)


class Dependencies(Record):
    """What one command used. Paths are absolute, and are stored as `_stored` gives them."""

    folder: str
    prefix: str
    """Where the system's folder and the harness's Python environment were."""
    files: dict[str, str | None] = Field(default_factory=dict)
    """The hash of each, or None if the command looked for it and found none."""
    folders: dict[str, str] = Field(default_factory=dict)
    """For each that it listed, a hash of the names in it."""
    programs: dict[str, str | None] = Field(default_factory=dict)
    """By name: where PATH led."""
    written: list[str] = Field(default_factory=list)
    """What it both wrote and read, such as its cache of downloads."""

    def places(self, stored: str, system: System) -> list[Path]:
        """Where a file may be now. If the system has moved, its neighbours may have moved with it or not."""
        path, prefix, folder = (Path(_restored(each)) for each in (stored, self.prefix, self.folder))
        if path.is_relative_to(prefix) and not folder.is_relative_to(prefix):
            return [sys.prefix / path.relative_to(prefix)]
        if folder == system.folder:
            return [path]
        return [path, Path(os.path.normpath(system.folder / os.path.relpath(path, folder)))]


@dataclass(frozen=True)
class Revision:
    path: Path
    system: System

    def changed(self, *, listings: bool = True) -> list[str]:
        """The files and programs that are not as this revision's commands found them, for a message.

        With `listings`, also the folders that have other entries. Other programs add to a folder too often
        for that to fail a job.
        """
        folder = self.system.folder
        names = [
            min(str(path), os.path.relpath(folder / path, folder), key=len)
            for path in self.changed_paths(listings=listings)
        ]
        return [escaped(name) for name in names]

    def changed_paths(self, *, listings: bool = True) -> list[Path]:
        # A command that is still running, or was killed, may have left work in {cache} or {model}.
        records = [record for path in self.path.glob("*.trace") if (record := _read_trace(path, self.system))]
        records += [Dependencies.load(path) for path in self.path.glob("*.json")]
        written = {name for record in records for name in record.written}
        exclusions = Exclusions(self.system.folder, self.system.manifest.exclude)
        seen, changed = set(), set()
        for record in records:
            for name, expected in record.files.items():
                if (
                    name not in written
                    and (key := (name, expected, record.folder, record.prefix)) not in seen
                ):
                    seen.add(key)
                    places = record.places(name, self.system)
                    found = {place: now for place in places if (now := _hash_if_there(place))}
                    differing = [place for place, now in found.items() if now != expected]
                    changed.update(differing)
                    # A neighbour must have moved with the system. What is installed need not have.
                    if expected and places[-1] not in found and not (found and _is_installed(places[0])):
                        changed.add(places[-1])
            for name, listing in record.folders.items() if listings else ():
                places = record.places(name, self.system)
                if name not in written and _listing(places[-1], exclusions) != listing:
                    changed.add(places[-1])
            for name, located in record.programs.items():
                now = self.system.which(_restored(name))
                if (now and Path(now)) not in (record.places(located, self.system) if located else [None]):
                    changed.add(Path(now or _restored(name)))
        return sorted(path for path in changed if path not in exclusions)

    @contextmanager
    def tracing(self, watched: Mapping[Path, str], program: str | None) -> Iterator[BinaryIO]:
        """A locked trace for one command, which becomes a record at the end.

        `watched` has the signatures of the system's files that are used in place.
        """
        entries = [("start", str(time.time_ns()), self.system.folder), ("prefix", "", sys.prefix)]
        entries += [("watch", state, path) for path, state in watched.items()]
        entries += [("program", "", program)] if program else []
        path = self.path / f"{uuid.uuid4().hex}.trace"
        with locks.acquire(self.path / "lock"):
            trace = locks.acquire(path)
        with trace:
            try:
                trace.write(b"".join(os.fsencode(f"{a}\t{b}\t{c}\0") for a, b, c in entries))
                trace.flush()
                yield trace
            finally:
                # On a full disk the trace stays, and a later call reads it.
                with suppress(OSError):
                    self._record(path)

    def record_abandoned_traces(self) -> None:
        """A trace holds the times of files, so a mere `touch` would otherwise end its revision later."""
        with locks.acquire(self.path / "lock"):
            for path in self.path.glob("*.trace"):
                with suppress(BlockingIOError), locks.acquire(path, wait=False):
                    self._record(path)

    def add(self, record: Dependencies) -> None:
        path = self.path / f"{digest.of_values(record)}.json"
        if not path.exists():
            record.save(path)

    def _record(self, trace: Path) -> None:
        if record := _read_trace(trace, self.system):
            self.add(record)
        trace.unlink(missing_ok=True)


def current_revision(root: Path, system: System, used: Collection[str]) -> Revision:
    """`root` is the folder of one version's revisions, and `used` names those that stored jobs have."""
    revisions = [Revision(path.parent, system) for path in sorted(root.glob("*/lock"))]
    changed: set[Path] = set()
    for revision in revisions:
        revision.record_abandoned_traces()
        if not (own := revision.changed_paths()):
            return revision
        changed.update(own)
    # A job whose revision has lost its records cannot be checked, so that name is not taken again.
    taken = sorted({*used, *(revision.path.name for revision in revisions)})
    files = {_stored(path): _hash_if_there(path) for path in sorted(changed) if path.is_absolute()}
    revision = Revision(root / (digest.of_values(taken, files) if taken else FIRST), system)
    # Without these it would fit any files until a command had run, and hide an earlier one that fits.
    revision.add(Dependencies(folder=_stored(system.folder), prefix=_stored(sys.prefix), files=files))
    locks.acquire(revision.path / "lock").close()
    return revision


def _read_trace(trace: Path, system: System) -> Dependencies | None:
    try:
        content = trace.read_bytes()
    except FileNotFoundError:  # It has just become a record.
        return None
    entries = [os.fsdecode(entry).split("\t", 2) for entry in content.split(b"\0")[:-1]]
    entries = [entry for entry in entries if len(entry) == 3]
    if len(entries) < 2:
        return None
    (_, started, folder), (_, _, prefix), *entries = entries
    record = Dependencies(folder=_stored(folder), prefix=_stored(prefix))
    exclusions = Exclusions(system.folder, system.manifest.exclude)
    written = {name for kind, _, name in entries if kind == "write"}
    # NumPy and SQLite open a file for writing even if they only read it.
    written |= {name for kind, state, name in entries if kind == "update" and signature(name) != state}
    written -= {name for kind, _, name in entries if kind == "watch"}
    for kind, state, name in sorted(entries):
        if kind == "program":
            located = system.which(name)
            record.programs[_stored(name)] = located and _stored(located)
            if located is None:
                continue
            kind, state, name = "read", signature(located), located
        path, now = Path(name), signature(name)
        if kind == "update":
            kind = "read"
        if kind == "list":
            if any(Path(each).is_relative_to(path) for each in written):
                record.written.append(_stored(name))
            elif not (_NOT_THE_SYSTEM_S.search(name) or Path(folder).is_relative_to(path)):
                record.folders[_stored(name)] = _listing(path, exclusions)
        elif kind == "watch":
            if now != state:
                record.files[_stored(name)] = _CHANGED
        elif (
            kind == "write"
            or path in exclusions
            or (kind == "read" and (_NOT_THE_SYSTEM_S.search(name) or is_by_product(path.name)))
        ):
            continue
        elif name in written:
            record.written.append(_stored(name))
        elif kind == "import" and not state:
            record.files.setdefault(_stored(name), None)
        elif now == state or not state:
            record.files.setdefault(_stored(name), _hash_if_there(path))
        elif now or int(state.split("-")[-2]) < int(started):  # Otherwise it was a temporary file.
            record.files[_stored(name)] = _CHANGED
    return record


def _listing(folder: Path, exclusions: Exclusions) -> str:
    paths = []
    with suppress(OSError):
        paths = [path for path in folder.iterdir() if not (is_by_product(path.name) or path in exclusions)]
    return digest.of_values(sorted(_stored(path.name) for path in paths))


def _is_installed(path: Path) -> bool:
    return not {"bin", "site-packages", "dist-packages"}.isdisjoint(path.parts)


def _hash_if_there(path: Path) -> str | None:
    with suppress(InputError):
        return hash_of(path) if os.path.isfile(path) else None  # noqa: PTH113 (it never raises)
    return None


def _stored(path: Path | str) -> str:
    """JSON cannot hold a name that is not UTF-8, so each byte is stored as one character."""
    return os.fsencode(path).decode("latin-1")


def _restored(stored: str) -> str:
    return os.fsdecode(stored.encode("latin-1"))
