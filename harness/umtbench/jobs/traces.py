"""A trace: the file in which the processes of one local command note the outside files that they use.

Each entry is `KIND<tab>SIGNATURE<tab>PATH<NUL>`. The signature is that of the file just before it was used,
and is empty if there was no file. These are the kinds:

    import   Python loaded it as code, so it counts wherever it lies.
    read     It was opened for reading.
    run      It was started by its path.
    program  It was started by its name, which PATH resolves.
    test     A program asked whether it exists.
    list     It is a folder, and its names were read.
    write    It was written or replaced.
    update   It was opened for reading and writing. NumPy and SQLite do that even if they only read.
    watch    It is a file of the system that the snapshot does not hold.
"""

import os
import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from umtbench.file_hashes import signature, status_change_time
from umtbench.jobs.dependencies import CHANGED, Dependencies, hash_if_there, hash_of_listing, stored
from umtbench.system.loader import System
from umtbench.system.sourcetree import Exclusions, is_by_product, is_installed

_OPERATING_SYSTEM = (
    r"^/(dev|proc|sys|run|etc|private/etc|s?bin|lib|lib64)(/|$)",
    r"^/usr/(s?bin|share|libexec|lib64|lib)(?!/python)(/|$)",
    r"^/var/(run|cache|db|log|spool|lib/sss)/",
    # A cluster's login node often lacks the GPU's libraries.
    r"^/(usr/local|opt)/(cuda|nvidia|rocm)[^/]*/",
    r"/\.nv/",
)
_CREDENTIALS = (r"/\.(ssh|aws|docker)/", r"/(\.netrc|token|stored_tokens|cacert\.pem)$")
# Python reads these whenever it starts, and installing any package changes them.
_PYTHON_START = (
    r"\.(dist|egg)-info/",
    r"-packages/([^/]*\.pth$|__?editable_|_distutils_hack/|_virtualenv\.py$)",
    r"/(pyvenv\.cfg|libpython[^/]*)$",
)
_COUNTS_ONLY_AS_MODULE = re.compile("|".join([*_OPERATING_SYSTEM, *_CREDENTIALS, *_PYTHON_START, r"/\.git/"]))


class _Entry(NamedTuple):
    kind: str
    signature: str
    name: str


def first_entries(system: System, watched: Mapping[Path, str], program: str | None) -> bytes:
    """`watched` has signatures. `program` is the command's own, if PATH resolves it."""
    entries = [("start", str(time.time_ns()), system.folder), ("prefix", "", sys.prefix)]
    entries += [("watch", state, path) for path, state in watched.items()]
    entries += [("program", "", program)] if program else []
    return b"".join(os.fsencode(f"{kind}\t{state}\t{name}\0") for kind, state, name in entries)


def read_trace(trace: Path, system: System) -> Dependencies | None:
    """What the command has used so far. None if the trace has not begun, or has just been deleted."""
    try:
        content = trace.read_bytes()
    except FileNotFoundError:
        return None
    fields = (os.fsdecode(entry).split("\t", 2) for entry in dict.fromkeys(content.split(b"\0")[:-1]))
    entries = [_Entry(each[0], each[1], os.path.normpath(each[2])) for each in fields if len(each) == 3]
    if len(entries) < 2:
        return None
    start, prefix, *entries = entries
    record = Dependencies(folder=stored(start.name), prefix=stored(prefix.name))
    programs = _programs(entries, system)
    record.programs = {stored(name): path and stored(path) for name, path in programs.items()}
    entries += [_Entry("run", signature(path), path) for path in programs.values() if path]

    written, exclusions = _written(entries), Exclusions(system.folder, system.manifest.exclude)
    # A download often ends by renaming its folder. `mv` tries that with a folder that exists, too.
    made = tuple(f"{name}/" for kind, state, name in entries if kind == "write" and not state)
    for name, uses in sorted(_uses(entries).items()):
        path, kinds = Path(name), {use.kind for use in uses}
        if path in exclusions:
            continue
        if name in written or name.startswith(made):
            record.written.append(stored(name))
        elif "list" in kinds:
            if any(each.startswith(f"{name}/") for each in written):
                record.written.append(stored(name))
            elif path.is_dir() and not Path(start.name).is_relative_to(path):
                record.folders[stored(name)] = hash_of_listing(path, system)
        # The hash of the system's files already says which of them are missing.
        elif any(use.signature for use in uses) or not path.is_relative_to(start.name) or is_installed(path):
            _add_file(record, name, uses, started=int(start.signature))
    for entry in entries:
        if entry.kind == "watch" and signature(entry.name) != entry.signature:
            record.files[stored(entry.name)] = CHANGED
    return record


def _programs(entries: Iterable[_Entry], system: System) -> dict[str, str | None]:
    """Where PATH leads for each name. A shell searches PATH itself, and then starts a program by its path."""
    programs = {}
    for kind, state, name in entries:
        if kind == "program":
            programs[name] = system.which(name)
        elif kind == "run" and state and system.which(Path(name).name) == name:
            programs[Path(name).name] = name
    return dict(sorted(programs.items()))


def _written(entries: list[_Entry]) -> set[str]:
    written = {name for kind, _, name in entries if kind == "write"}
    written |= {name for kind, state, name in entries if kind == "update" and signature(name) != state}
    return written - {name for kind, _, name in entries if kind == "watch"}


def _uses(entries: Iterable[_Entry]) -> dict[str, list[_Entry]]:
    """By path, the entries that could make a result depend on it."""
    uses = defaultdict(list)
    for entry in entries:
        if entry.kind in ("program", "watch", "write"):
            continue
        is_other = _COUNTS_ONLY_AS_MODULE.search(entry.name) or is_by_product(entry.name.rpartition("/")[2])
        if entry.kind == "import" or not is_other:
            uses[entry.name].append(entry)
    return uses


def _add_file(record: Dependencies, name: str, uses: list[_Entry], *, started: int) -> None:
    now = signature(name)
    states = {use.signature for use in uses if use.signature and use.kind != "test"}
    if not any(use.signature for use in uses):
        if any(use.kind != "test" for use in uses):
            record.files[stored(name)] = None
        else:
            record.tested[stored(name)] = False
    elif not states:
        if now:
            record.tested[stored(name)] = True
    elif states == {now}:
        record.files[stored(name)] = hash_if_there(Path(name))
    # A file that appeared after the start and is gone again was a temporary one.
    elif now or min(map(status_change_time, states)) < started:
        record.files[stored(name)] = CHANGED
