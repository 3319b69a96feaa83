"""Reads a trace: the file in which the processes of one command record the outside files that they use.

Each entry is `KIND<tab>SIGNATURE<tab>PATH<NUL>`. The signature is that of the file just before it was used,
and is empty if there was no file. These are the kinds:

    import   Python loaded it as code, so it counts wherever it is.
    read     It was opened for reading.
    run      It was started by its path.
    program  It was started by its name, which PATH resolves.
    test     A program asked whether it exists, how old or large it is, or where it leads.
    list     It is a folder, and its names were read.
    write    It was written, made, replaced or removed.
    update   It was opened for reading and writing. NumPy and SQLite do that even if they only read.
    status   Its mode or its number of hard links was set. That changes its signature, but not its content.
    watch    It is a file of the system that the snapshot does not hold.
"""

import os
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from umtbench.common.file_hashes import Signature, signature
from umtbench.runner.reuse.dependencies import (
    CHANGED,
    KEPT_PATHS,
    Dependencies,
    encode_path,
    hash_if_exists,
    hash_of_status,
    link_targets,
    names_in,
)
from umtbench.system.loader import System
from umtbench.system.sourcetree import Exclusions, is_by_product, is_installed, lies_in_results

_OPERATING_SYSTEM = (
    r"^/(dev|proc|sys|run(?!/media)|etc|private/etc|s?bin|lib|lib64)(/|$)",
    r"^/usr/(s?bin|include|share|libexec|lib(64)?(?!/python))(/|$)",
    r"^/var/(run|cache|db|log|spool|lib/sss)/",
    # A cluster's login node often lacks the GPU's libraries.
    r"^/(usr/local|opt)/(cuda|nvidia|rocm)[^/]*/",
    # The GPU's driver and every Java process share these.
    r"/(\.nv|hsperfdata_[^/]*)(/|$)",
)
_CREDENTIALS = (r"/\.(ssh|aws|docker)/", r"/(\.netrc|token|stored_tokens|cacert\.pem)$")
# Python reads these whenever it starts, and installing any package changes them.
_PYTHON_START = (
    r"\.(dist|egg)-info/",
    r"-packages/([^/]*\.pth$|__?editable_|_distutils_hack/|_virtualenv\.py$)",
    r"/(pyvenv\.cfg|libpython[^/]*)$",
)
_TOOLS = (r"/\.git/", r"/_libc_tracer\.so$")
_COUNTS_ONLY_AS_MODULE = re.compile("|".join([*_OPERATING_SYSTEM, *_CREDENTIALS, *_PYTHON_START, *_TOOLS]))


class _Entry(NamedTuple):
    kind: str
    signature: str
    name: str


def first_entries(system: System, watched: Mapping[Path, str]) -> bytes:
    """Return the start of a new trace. `watched` maps files that are used in place to their signatures."""
    entries = [("start", str(time.time_ns()), system.folder), ("prefix", "", sys.prefix)]
    entries += [("watch", state, path) for path, state in watched.items()]
    return b"".join(os.fsencode(f"{kind}\t{state}\t{name}\0") for kind, state, name in entries)


def read_trace(trace: Path, system: System) -> Dependencies | None:
    """Return what the command has used so far, or None if the trace is empty or has just been deleted."""
    try:
        content = trace.read_bytes()
    except FileNotFoundError:
        return None
    rows = (os.fsdecode(entry).split("\t", 2) for entry in dict.fromkeys(content.split(b"\0")[:-1]))
    entries = [_Entry(row[0], row[1], _normalised(row[2])) for row in rows if len(row) == 3]
    if len(entries) < 2:
        return None
    start, prefix, *entries = entries
    record = Dependencies(folder=encode_path(start.name), prefix=encode_path(prefix.name))
    programs = _programs(entries, system)
    record.programs = {encode_path(name): encode_path(p) if p else None for name, p in programs.items()}
    entries += [_Entry("run", signature(path), path) for path in programs.values() if path]

    written, exclusions = _written(entries), Exclusions(system.folder, system.manifest.exclude)
    is_own_output = _own_outputs(entries, written, Path(start.name))
    status_set = {entry.name for entry in entries if entry.kind == "status"}

    def has_changed(entry: _Entry) -> bool:
        return _was_written(entry) if entry.name in status_set else signature(entry.name) != entry.signature

    for name, uses in sorted(_uses(entries, Path(start.name)).items()):
        if _as_path(name) in exclusions:
            continue
        if is_own_output(name):
            record.written.append(encode_path(name))
        elif any(use.kind == "list" for use in uses):
            record.folders[encode_path(name)] = names_in(Path(name), system)
        elif all(use.kind == "test" for use in uses):
            # The last answer counts, as a program may wait for a file to appear or disappear.
            _add_tested(record, uses[-1], changed=has_changed(uses[-1]))
        else:
            changed = any(has_changed(use) for use in uses if use.signature and use.kind != "test")
            _add_file(record, name, uses, changed=changed, started=int(start.signature))
    for entry in entries:
        if entry.kind == "watch" and has_changed(entry):
            record.files[encode_path(entry.name)] = CHANGED
    return record


def _normalised(name: str) -> str:
    """Remove `..` from a path. After a link, `..` means the parent of the link's target."""
    start, parent, rest = f"{name}/".rpartition("/../")
    return str(Path(os.path.realpath(start + parent), rest.lstrip("/")) if parent else _as_path(name))


@lru_cache(maxsize=KEPT_PATHS)
def _as_path(name: str) -> Path:
    return Path(name)


@lru_cache(maxsize=KEPT_PATHS)
def _counts_only_as_module(name: str) -> bool:
    return bool(_COUNTS_ONLY_AS_MODULE.search(name)) or is_by_product(_as_path(name).name)


def _programs(entries: Iterable[_Entry], system: System) -> dict[str, str | None]:
    """Map each program's name to its path. A shell searches PATH itself, so its entries are `run`."""
    programs = {}
    for kind, state, name in entries:
        if kind == "program":
            programs[name] = system.which(name)
        elif kind == "run" and state and system.which(Path(name).name) == name:
            programs[Path(name).name] = name
    return dict(sorted(programs.items()))


def _written(entries: list[_Entry]) -> set[str]:
    # `mkdir -p` and `mv` try the name of a folder that exists.
    written = {name for kind, state, name in entries if kind == "write" and not (state and _is_folder(name))}
    written |= {entry.name for entry in entries if entry.kind == "update" and _was_written(entry)}
    return written - {name for kind, _, name in entries if kind == "watch"}


def _was_written(entry: _Entry) -> bool:
    """True if the file's signature has changed by more than `chmod` or a new hard link would change it."""
    states = map(Signature.parse, (entry.signature, signature(entry.name)))
    then, now = (state._replace(status_changed=0) if state else None for state in states)
    return then != now


def _own_outputs(entries: list[_Entry], written: set[str], folder: Path) -> Callable[[str], bool]:
    """Return a test of whether the command wrote a path, or wrote into it. `folder` is the system's."""
    # A download often ends by renaming its folder, so the files in a new folder are the command's too.
    new_folders = tuple(f"{name}/" for kind, state, name in entries if kind == "write" and not state)
    outside = [path for path in map(Path, written) if not path.is_relative_to(folder)]
    parents = {str(parent) for path in outside if not is_by_product(path.name) for parent in path.parents}
    return lambda name: name in written or name in parents or name.startswith(new_folders)


def _uses(entries: Iterable[_Entry], folder: Path) -> dict[str, list[_Entry]]:
    """Group by path the entries that could make a result depend on that path. `folder` is the system's."""
    uses = defaultdict(list)
    for entry in entries:
        kind, state, name = entry
        path = _as_path(name)
        if kind in ("program", "status", "watch", "write"):
            continue
        if kind != "import" and _counts_only_as_module(name):
            continue
        if kind in ("list", "test") and lies_in_results(path):
            continue
        # The hash of the system's own files already says which of them exist.
        if (kind in ("list", "test") or not state) and _is_inside(name, folder) and not is_installed(path):
            continue
        uses[name].append(entry)
    return uses


@lru_cache(maxsize=KEPT_PATHS)
def _is_inside(name: str, folder: Path) -> bool:
    return _as_path(name).is_relative_to(folder)


def _add_tested(record: Dependencies, use: _Entry, *, changed: bool) -> None:
    name, path = encode_path(use.name), Path(use.name)
    then, now = Signature.parse(use.signature), Signature.parse(signature(path))
    if not then:
        record.tested[name] = None
    elif now and not _is_folder(use.name):
        record.tested[name] = CHANGED if changed else hash_of_status(path)
    # A folder matters only for where its links lead. The files that were used in it have their own entries.
    elif now and link_targets(path):
        record.tested[name] = hash_of_status(path) if now.inode == then.inode else CHANGED


def _add_file(record: Dependencies, name: str, uses: list[_Entry], *, changed: bool, started: int) -> None:
    states = (state for use in uses if (state := Signature.parse(use.signature)))
    if not any(use.signature for use in uses):
        record.files[encode_path(name)] = None
    elif not changed:
        record.files[encode_path(name)] = hash_if_exists(_as_path(name))
    # A file that appeared after the start and is gone again was a temporary one.
    elif signature(name) or min(state.status_changed for state in states) < started:
        record.files[encode_path(name)] = CHANGED


def _is_folder(name: str) -> bool:
    return os.path.isdir(name)  # noqa: PTH112 (it never raises)
