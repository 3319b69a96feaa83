"""Reads an imported output, so that it has one line for each line of the prepared test."""

import logging
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.common.store import TextStore
from umtbench.common.units import counted
from umtbench.prepare.model import TestSet
from umtbench.prepare.test_files import read_test
from umtbench.scoring.files import MAX_SCORED_BYTES
from umtbench.sources.alignment import read_aligned
from umtbench.sources.formats.request import Side
from umtbench.sources.language_files import LanguageFiles
from umtbench.sources.line_counts import filled_length
from umtbench.sources.textfile import TextFile
from umtbench.suite.model import Cell, Suite

log = logging.getLogger(__name__)


def read_imported(path: Path, test: TestSet, cell: Cell, suite: Suite, store: TextStore) -> list[str]:
    """The file may translate the prepared test, or the test's own files with all their lines."""
    output = LanguageFiles((TextFile(file=path),), Side(cell.pair[1], "output", cell.pair, MAX_SCORED_BYTES))
    items, expected = list(output.read()), test.source.lines
    lines = [item for item in items if isinstance(item, str)]
    has_ids = len(lines) < len(items)
    if not has_ids and filled_length(lines) <= expected <= len(lines):
        lines = lines[:expected]
    elif files := suite.tests.get(test.name):
        kept = read_test(test.name, files, cell.pair, normalize=suite.normalize).kept
        rows = list(read_aligned([*files.sides(cell.pair), output]).rows)
        lines = [rows[number][-1] for number in kept]
    else:
        found = counted(len(items), "segment" if has_ids else "line")
        raise InputError(
            f"{path} has {found}, but the test {test.name} of {cell.id} has {counted(expected, 'line')}; "
            "translate the source that `bench data export` writes, a line for each"
        )
    if any(lines == store.read(reference) for reference in test.references):
        log.warning("%s is the same as a reference of the test %s, so it scores 100", path, test.name)
    return lines
