"""Copies the files that jobs share from one results folder to another: text, scores and dependencies."""

import os
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from umtbench.common import digest, locks
from umtbench.common.atomic import replacing
from umtbench.results.folder import ResultsFolder
from umtbench.runner.reuse.dependencies import Dependencies, decode_path
from umtbench.upkeep.layout import ID, RECORD, SCORE, TEXT, entries


def plain_files(parent: Path, pattern: str) -> list[Path]:
    return [path for path in entries(parent, pattern) if path.is_file() and not path.is_symlink()]


def copy_file(source: Path, target: Path, *, replace: bool = False) -> None:
    if replace or not target.exists():
        with source.open("rb") as reader, replacing(target) as writer:
            shutil.copyfileobj(reader, writer)


def copy_text_and_scores(source: ResultsFolder, target: ResultsFolder) -> Iterator[Path]:
    """Each file is named by a hash of its content or its inputs. Yield the texts that cannot be copied."""
    for path in entries(source.store.root, TEXT):
        copy = target.store.root / path.name
        if copy.is_file() and digest.of_file(copy) == path.stem:
            continue
        # The hash shows that a link, as a tool that removes duplicates makes, leads to this very text.
        if path.is_file() and digest.of_file(path) == path.stem:
            copy_file(path, copy, replace=True)
        else:
            yield path
    for name, pattern in (("scores", SCORE), ("cells", RECORD), ("code", RECORD)):
        for path in plain_files(source.root / name, pattern):
            copy_file(path, target.root / name / path.name)


def revisions(folder: ResultsFolder) -> list[Path]:
    """The folder of each revision, relative to the results folder."""
    versions = entries(folder.root / "dependencies", ID)
    return [path.relative_to(folder.root) for top in versions for path in entries(top, f"first|{ID}")]


def copy_revisions(source: ResultsFolder, target: ResultsFolder, leave_out: Collection[Path]) -> None:
    """A revision gets the records of both folders, so that a run sees a change to a file that either used."""
    for revision in (revision for revision in revisions(source) if revision not in leave_out):
        for path in plain_files(source.root / revision, rf"{RECORD}|[0-9a-f]{{32}}\.trace"):
            copy_file(path, target.root / revision / path.name)
        # A run uses a revision as soon as it has a lock, so the lock comes last.
        if (source.root / revision / "lock").exists():
            locks.acquire(target.root / revision / "lock").close()


def differing_files(first: Path, second: Path) -> list[str]:
    """Name the outside files that had other content in two folders' records of one revision."""
    one, other = _hashes(first), _hashes(second)
    differing = {key for key in one.keys() & other.keys() if one[key].isdisjoint(other[key])}
    return sorted({Path(key).name for key in differing})


def _hashes(revision: Path) -> dict[str, set[str | None]]:
    """A file is listed under each path at which a run would look for it after a move."""
    records = [Dependencies.load(path) for path in plain_files(revision, RECORD)]
    written = {name for record in records for name in record.written}
    hashes: dict[str, set[str | None]] = defaultdict(set)
    for record in records:
        prefix, folder = Path(decode_path(record.prefix)), Path(decode_path(record.folder))
        for name in record.files.keys() - written:
            path = Path(decode_path(name))
            keys = [str(path), f"system/{os.path.relpath(path, folder)}"]
            if path.is_relative_to(prefix) and not folder.is_relative_to(prefix):
                keys = [f"python/{path.relative_to(prefix)}"]
            for key in keys:
                hashes[key].add(record.files[name])
    return hashes
