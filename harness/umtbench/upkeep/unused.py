"""Finds the text, scores and prepared cells that no job or training names."""

import re
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from umtbench.common.records import Damaged
from umtbench.prepare.model import PreparedCell
from umtbench.results.folder import ResultsFolder
from umtbench.upkeep.deletion import Deletion
from umtbench.upkeep.layout import ID, RECORD, SCORE, TEXT, entries, own_entries

RECENT_SECONDS = 3600
_QUOTED_ID = re.compile(f'"({ID})"')


def is_old(path: Path) -> bool:
    """A newer file may belong to a command that holds no lock, and has yet to save the record naming it."""
    with suppress(FileNotFoundError):
        return path.lstat().st_mtime < time.time() - RECENT_SECONDS
    return False


def ids_in(record: Path) -> frozenset[str]:
    """Every hash in the file, so that a field that this version does not know still keeps its text."""
    with suppress(FileNotFoundError):
        return frozenset(_QUOTED_ID.findall(record.read_text("utf-8", "replace")))
    return frozenset()


class UnusedFiles:
    """Use this only while no run is going, since a run stores text before the records that name it."""

    def __init__(self, folder: ResultsFolder) -> None:
        self._folder, self._read = folder, cache(ids_in)
        jobs, trainings = (entries(folder.root / name, ID) for name in ("jobs", "trainings"))
        self._records = [path for job in jobs for path in entries(job, r"(job|outcome)\.json")]
        self._records += [path for top in trainings for path in entries(top / "translations", RECORD)]

    def after(self, deletions: Sequence[Deletion], *, only_theirs: bool = False) -> list[Deletion]:
        """What is unused once `deletions` are done. With `only_theirs`, only the outputs that they name."""
        folder, gone = self._folder, {path for deletion in deletions for path in deletion.paths}
        needed = self._ids(path for path in self._records if path not in gone)
        released = self._ids(path for path in self._records if path in gone)

        def is_unused(path: Path) -> bool:
            return path.stem not in needed and (path.stem in released or (not only_theirs and is_old(path)))

        scores = list(filter(is_unused, own_entries(folder.root / "scores", SCORE)))
        cells = []
        for path in [] if only_theirs else own_entries(folder.cells, RECORD):
            texts = _main_texts(path)
            if not texts <= needed and (texts <= needed | released or is_old(path)):
                cells.append(path)
        cached = {*entries(folder.root / "scores", RECORD), *entries(folder.cells, RECORD)}
        needed |= self._ids(cached - {*scores, *cells})
        released |= self._ids(cached & {*scores, *cells})
        texts_to_delete = list(filter(is_unused, own_entries(folder.store.root, TEXT)))
        return [Deletion("unused scores", scores), Deletion("unused text", cells + texts_to_delete)]

    def _ids(self, records: Iterable[Path]) -> set[str]:
        return set().union(*map(self._read, records))


def _main_texts(cell: Path) -> set[str]:
    """The texts that every job on this cell names. A sweep's jobs do not name its vocabulary."""
    with suppress(Damaged):
        if prepared := PreparedCell.find(cell):
            return {
                text.id for text in (*prepared.training.values(), *(t.source for t in prepared.all_tests))
            }
    return set()
