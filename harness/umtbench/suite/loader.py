"""Finding a suite, choosing its tier and selecting its cells."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from umtbench.common import locations
from umtbench.common.config import parse, read_yaml
from umtbench.common.errors import InputError
from umtbench.common.names import unknown
from umtbench.sources.named_files import find_all, mark_shared_names
from umtbench.suite.bundled_corpora import BundledCorpora
from umtbench.suite.bundled_tests import expand_test
from umtbench.suite.cell_languages import languages_by_name
from umtbench.suite.model import Cell, Suite

DEFAULT_TIER = "small"


@dataclass(frozen=True)
class SuiteFile:
    path: Path
    tier: str
    suite: Suite

    @property
    def origin(self) -> str:
        """The name of a bundled suite, or else the path of the file."""
        return self.path.stem if self.path.parent == locations.SUITES else str(self.path.resolve())

    def files(self) -> set[Path]:
        """This file, and every data file that any of its tiers names."""
        files = {self.path, *self.suite.files()}
        # A bundled suite names only addresses, and reading its other tiers would slow every run.
        tiers = [] if self.path.parent == locations.SUITES else tiers_of(self.path)
        for tier in set(map(str, tiers)) - {self.tier}:
            try:
                files |= load_suite(str(self.path), tier).suite.files()
            except InputError:  # A tier that is not finished must not keep the others from running.
                files |= _files_named_in(read_yaml(self.path), self.path.parent)
        return {path.resolve() for path in files}

    def select(self, globs: Sequence[str]) -> list[Cell]:
        """The cells whose ids match any of the globs; all of them if there is none."""
        cells = self.suite.cells
        for glob in globs:
            if not any(_matches(cell, glob) for cell in cells):
                raise InputError("cells= matches nothing: " + unknown("cell", glob, [c.id for c in cells]))
        return [cell for cell in cells if not globs or any(_matches(cell, glob) for glob in globs)]


def _matches(cell: Cell, glob: str) -> bool:
    return cell.id == glob or fnmatchcase(cell.id, glob)


def bundled_suites() -> dict[str, Path]:
    return {path.stem: path for path in sorted(locations.SUITES.glob("*.yaml"))}


def tiers_of(path: Path) -> list[str]:
    return list(read_yaml(path).get("tiers", [DEFAULT_TIER]))


def load_suite(name_or_file: str, tier: str | None = None) -> SuiteFile:
    """Read one tier of a bundled suite or of a user's file."""
    bundled = bundled_suites()
    path = bundled.get(name_or_file) or Path(name_or_file).expanduser().absolute()
    if not path.is_file():
        raise InputError(f"{unknown('suite', name_or_file, bundled)} (there is no file {path})")
    content = read_yaml(path)
    strings = set(find_all(str, content))
    tier, data = _tier_keys(content, path, tier)
    library, languages = BundledCorpora(), languages_by_name(data, path.parent)
    if isinstance(corpora := data.get("corpora"), dict):
        data["corpora"] = {
            name: library.expand(entry, languages[str(name)], f"{path}: corpora.{name}")
            for name, entry in corpora.items()
        }
    if isinstance(tests := data.get("tests"), dict):
        data["tests"] = {
            name: expand_test(entry, languages[str(name)], f"{path}: tests.{name}")
            for name, entry in tests.items()
        }
    suite = parse(Suite, data, path, folder=path.parent)
    used = [library.find(name) for name in strings]
    # An address in another tier counts too, because all tiers use the same BENCH_MIRROR.
    mark_shared_names([suite, *strings, *used])
    return SuiteFile(path, tier, suite)


def _tier_keys(content: dict[str, Any], path: Path, tier: str | None) -> tuple[str, dict[str, Any]]:
    """The name of the chosen tier, and the suite's keys merged with that tier's keys."""
    data = dict(content)
    tiers = data.pop("tiers", {DEFAULT_TIER: {}})
    if not (isinstance(tiers, dict) and tiers and all(isinstance(keys, dict) for keys in tiers.values())):
        raise InputError(f"{path}: tiers: expected a mapping from each tier's name to its keys")
    tiers = {str(name): keys for name, keys in tiers.items()}
    tier = tier or (DEFAULT_TIER if DEFAULT_TIER in tiers else next(iter(tiers)))
    if tier not in tiers:
        owner = f"this version of {path.stem}" if path.parent == locations.SUITES else path
        raise InputError(f"{owner} lacks the tier '{tier}'; it has {', '.join(tiers)}")
    for key, value in tiers[tier].items():
        shared = data.get(key)
        data[key] = shared | value if isinstance(shared, dict) and isinstance(value, dict) else value
    return tier, data


def _files_named_in(value: object, folder: Path) -> set[Path]:
    """Every string in `value` that is the path of a file. Unlike pathlib, os.path accepts any string."""
    paths = (folder / os.path.expanduser(text) for text in find_all(str, value))  # noqa: PTH111
    return set(filter(os.path.isfile, paths))
