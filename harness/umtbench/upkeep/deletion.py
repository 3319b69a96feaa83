"""Measures and deletes groups of files. No link is followed."""

import os
import stat
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from umtbench.common import locks
from umtbench.common.errors import InputError
from umtbench.common.folders import remove_folder
from umtbench.results.folder import ResultsFolder
from umtbench.upkeep.layout import DRAFT, LOG, RECORD, draft_beside, own_entries

_BLOCK_BYTES = 512
_WORK = rf"model|model-copy|train|apply|translate-cache|{DRAFT}"


@dataclass(frozen=True)
class Deletion:
    kind: str
    paths: Sequence[Path]
    """Files and whole folders, in an order that is safe to interrupt."""
    lock: Path | None = None
    """The lock that a process holds while it uses them."""


def of_job(folder: ResultsFolder, job_id: str, kind: str) -> Deletion:
    found = own_entries(folder.job_folder(job_id), r"(outcome|job|suite)\.json")
    return Deletion(kind, sorted(found, key=lambda path: path.name != "outcome.json"))


def of_training(training: Path, kind: str) -> Deletion:
    paths = own_entries(training, r"training\.json") + own_entries(training / "translations", RECORD)
    paths += own_entries(training / "work", _WORK) + own_entries(training / "logs", LOG)
    return Deletion(kind, paths, training / "lock")


def of_cache(cache: Path, kind: str) -> Deletion:
    return Deletion(kind, own_entries(cache, "cache"), cache / "lock")


def delete(deletion: Deletion) -> bool:
    """Return False, and delete nothing, if a process holds the lock."""
    if deletion.lock is None or not deletion.paths:
        delete_paths(deletion.paths)
        return True
    try:
        lock = locks.acquire(deletion.lock, wait=False)
    except BlockingIOError:
        return False
    with lock:
        delete_paths(deletion.paths)
    return True


def delete_paths(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_symlink() or not path.is_dir():
            path.unlink(missing_ok=True)
            continue
        # Renamed first, so that a model that is half deleted is never taken for a whole one.
        draft = path.rename(draft_beside(path))
        remove_folder(draft)
        if draft.exists():
            raise InputError(f"cannot delete {draft}; it may hold files of another user, who must delete it")


def remove_if_empty(top: Path, *, with_lock: bool) -> None:
    """Remove the folder of a job, a training or a cache if it holds nothing.

    Use `with_lock` only if no run is going: two processes could otherwise each lock a file of that name.
    """
    if with_lock:
        for inner in own_entries(top, "work|logs|translations"):
            with suppress(OSError):
                inner.rmdir()
        if (lock := own_entries(top, "lock")) == list(top.glob("*")):
            delete_paths(lock)
    with suppress(OSError):
        top.rmdir()


def walk(top: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Yield every file and link at or under `top`, leaving out those that cannot be read or have gone."""
    pending = [top]
    while pending:
        path = pending.pop()
        with suppress(OSError):
            if stat.S_ISDIR((status := path.lstat()).st_mode):
                pending += path.iterdir()
            else:
                yield path, status


class SpaceMeter:
    """Counts space on the disk. A file with hard links counts once, and only if all its names are deleted."""

    def __init__(self) -> None:
        self._files: dict[Path, list[tuple[Path, os.stat_result]]] = {}

    def by_kind(self, deletions: Iterable[Deletion]) -> Counter[str]:
        sizes, names, seen = Counter[str](), Counter[tuple[int, int]](), set[Path]()
        for deletion in deletions:
            for path, status in (file for top in deletion.paths for file in self._under(top)):
                if path not in seen:
                    seen.add(path)
                    names[status.st_dev, status.st_ino] += 1
                    if names[status.st_dev, status.st_ino] == status.st_nlink:
                        sizes[deletion.kind] += status.st_blocks * _BLOCK_BYTES
        return sizes

    def _under(self, top: Path) -> list[tuple[Path, os.stat_result]]:
        if top not in self._files:
            self._files[top] = list(walk(top))
        return self._files[top]
