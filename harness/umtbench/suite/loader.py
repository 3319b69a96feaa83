"""Finding a suite, choosing its tier and selecting its cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from umtbench import locations
from umtbench.config import parse, read_yaml
from umtbench.errors import InputError
from umtbench.names import unknown
from umtbench.suite.model import Cell, Suite

DEFAULT_TIER = "small"


@dataclass(frozen=True)
class SuiteFile:
    path: Path
    tier: str
    suite: Suite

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
    data = read_yaml(path)
    tiers = data.pop("tiers", {DEFAULT_TIER: {}})
    if not (isinstance(tiers, dict) and tiers and all(isinstance(keys, dict) for keys in tiers.values())):
        raise InputError(f"{path}: tiers: expected a mapping from each tier's name to its keys")
    tiers = {str(name): keys for name, keys in tiers.items()}
    tier = tier or (DEFAULT_TIER if DEFAULT_TIER in tiers else next(iter(tiers)))
    if tier not in tiers:
        owner = f"this version of {name_or_file}" if name_or_file in bundled else path
        raise InputError(f"{owner} lacks the tier '{tier}'; it has {', '.join(tiers)}")
    for key, value in tiers[tier].items():
        shared = data.get(key)
        data[key] = shared | value if isinstance(shared, dict) and isinstance(value, dict) else value
    if isinstance(corpora := data.get("corpora"), dict):
        data["corpora"] = {name: _expand(entry, f"{path}: corpora.{name}") for name, entry in corpora.items()}
    return SuiteFile(path, tier, parse(Suite, data, path, folder=path.parent))


def _expand(entry: object, where: str) -> object:
    """Replace `use: debian/manuals` by that bundled corpus; the entry's other keys override its own."""
    if not isinstance(entry, dict) or "use" not in entry:
        return entry
    library: dict[str, dict[str, Any]] = {
        f"{file.stem}/{name}": corpus
        for file in (locations.SUITES / "corpora").glob("*.yaml")
        for name, corpus in read_yaml(file).items()
    }
    if (name := str(entry["use"])) not in library:
        raise InputError(f"{where}.use: {unknown('bundled corpus', name, library)}")
    return library[name] | {key: value for key, value in entry.items() if key != "use"}
