"""The revisions of a system, which differ in the outside files that its commands used.

What a command uses is known only after it has run, so it cannot be hashed into an identity beforehand.
Instead a revision collects what all its commands used, and its name is part of their identities. A run
continues the revision whose files are all still the same, or else starts a new one.
"""

import os
import sys
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from umtbench.common import digest, locks
from umtbench.common.names import escaped
from umtbench.runner.reuse.dependencies import Dependencies, encode_path, hash_if_exists
from umtbench.runner.reuse.traces import first_entries, read_trace
from umtbench.system.loader import System
from umtbench.system.sourcetree import Exclusions

_FIRST_NAME = "first"


@dataclass(frozen=True)
class Revision:
    path: Path
    system: System

    def changed(self, *, listings: bool = True) -> list[str]:
        """Name the files and programs that have changed since this revision's commands used them.

        With `listings`, include listed folders and files that were only asked about. Other programs change
        those often, so such a change does not fail a running job.
        """
        folder = self.system.folder
        paths = self.changed_paths(listings=listings)
        return [escaped(min(str(path), os.path.relpath(folder / path, folder), key=len)) for path in paths]

    def changed_paths(self, *, listings: bool = True) -> list[Path]:
        # A command that is still running, or was killed, may have left work in {cache} or {model}.
        records = [record for path in self.path.glob("*.trace") if (record := read_trace(path, self.system))]
        records += [Dependencies.load(path) for path in self.path.glob("*.json")]
        written = {name for record in records for name in record.written}
        # Most files are in many records, and are checked only once.
        checked: dict[tuple[str, str], set[tuple[str, str | None]]] = defaultdict(set)
        changed: set[Path] = set()
        for record in records:
            new = record.files.items() - checked[record.folder, record.prefix]
            checked[record.folder, record.prefix] |= new
            changed.update(record.changed_files(self.system, {name for name, _ in new} - written))
            changed.update(record.changed_programs(self.system))
            if listings:
                changed.update(record.changed_listings(self.system, written))
        exclusions = Exclusions(self.system.folder, self.system.manifest.exclude)
        return sorted(path for path in changed if path not in exclusions)

    @contextmanager
    def tracing(self, watched: Mapping[Path, str]) -> Iterator[BinaryIO]:
        """Open and lock a trace for one command, and turn it into a record when the block ends.

        `watched` has the signatures of the system's files that are used in place.
        """
        path = self.path / f"{uuid.uuid4().hex}.trace"
        with locks.acquire(self.path / "lock"):
            trace = locks.acquire(path)
        with trace:
            try:
                trace.write(first_entries(self.system, watched))
                trace.flush()
                yield trace
            finally:
                # On a full disk the trace stays, and a later call reads it.
                with suppress(OSError):
                    self._record(path)

    def record_abandoned_traces(self) -> None:
        """Turn the traces of killed runs into records. A trace holds file times, which `touch` changes."""
        with locks.acquire(self.path / "lock"):
            for path in self.path.glob("*.trace"):
                with suppress(BlockingIOError), locks.acquire(path, wait=False):
                    self._record(path)

    def add(self, record: Dependencies) -> None:
        path = self.path / f"{digest.of_values(record)}.json"
        if not path.exists():
            record.save(path)

    def _record(self, trace: Path) -> None:
        if record := read_trace(trace, self.system):
            self.add(record)
        trace.unlink(missing_ok=True)


def current_revision(root: Path, system: System, used: Collection[str]) -> Revision:
    """Return a revision under `root` whose files are unchanged, or a new one that no stored job `used`."""
    revisions = [Revision(path.parent, system) for path in sorted(root.glob("*/lock"))]
    changed: set[Path] = set()
    for revision in revisions:
        revision.record_abandoned_traces()
        if not (paths := revision.changed_paths()):
            return revision
        changed.update(paths)
    # A job whose revision has lost its records cannot be checked, so that name is not taken again.
    taken = sorted({*used, *(revision.path.name for revision in revisions)})
    files = {encode_path(path): hash_if_exists(path) for path in sorted(changed) if path.is_absolute()}
    revision = Revision(root / (digest.of_values(taken, files) if taken else _FIRST_NAME), system)
    # An empty revision would match any files, and could then hide an earlier revision that really matches.
    revision.add(Dependencies(folder=encode_path(system.folder), prefix=encode_path(sys.prefix), files=files))
    locks.acquire(revision.path / "lock").close()
    return revision
