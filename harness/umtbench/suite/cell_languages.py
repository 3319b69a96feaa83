"""The languages in which a suite's cells read each corpus and test."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from umtbench.suite.model import Cell


def languages_by_name(suite: dict[str, Any], folder: Path) -> defaultdict[str, set[str]]:
    """The languages by the name of a corpus or test. `suite` holds a tier's keys before they are checked."""
    languages: defaultdict[str, set[str]] = defaultdict(set)
    for cell in _valid_cells(suite.get("cells"), folder):
        source, target = cell.pair
        languages[cell.corpus].add(source)
        for name in (cell.target_corpus or cell.corpus, *cell.extra_target):
            languages[name].add(target)
        for name in filter(None, (*(cell.test or [cell.corpus]), *cell.dev, cell.dictionary_corpus)):
            languages[name].update(cell.pair)
    return languages


def _valid_cells(cells: object, folder: Path) -> Iterator[Cell]:
    for keys in cells if isinstance(cells, list) else ():
        try:
            yield Cell.model_validate(keys, context=folder)
        except ValidationError:  # It is reported when the whole suite is checked.
            continue
