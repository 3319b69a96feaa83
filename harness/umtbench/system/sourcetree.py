"""Which files under a folder are a system's source, as opposed to its by-products."""

from collections.abc import Collection, Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

RESULTS_MARKER = "umtbench-index.json"

_BY_PRODUCTS = GitIgnoreSpec.from_lines(
    [".git", "__pycache__/", ".*_cache/", ".hypothesis/", "*.egg-info/", ".DS_Store", ".*.sw?", "*~"]
)
_COMPILED = GitIgnoreSpec.from_lines(["*.py[cdo]", "*.so", "*.dylib", "*.o"])
# A folder that holds one of these is a results folder, an environment or a cache.
_MARKERS = (RESULTS_MARKER, "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")

_Rules = list[tuple[Path, GitIgnoreSpec]]


def source_files(root: Path, exclude: Collection[Path] = (), *, compiled: bool = True) -> Iterator[Path]:
    """The files under `root`, less by-products, what git ignores, and the resolved paths in `exclude`."""
    fixed = [(root, _BY_PRODUCTS)] + [(root, _COMPILED)] * (not compiled)
    return _walk(root, fixed, _inherited_rules(root), exclude, {root})


def all_files(root: Path) -> list[Path]:
    """The files of an asset. Weights are usually ignored by git, and count all the same."""
    files = (path for path in root.rglob("*") if path.is_file())
    return sorted(path for path in files if not _BY_PRODUCTS.match_file(path.relative_to(root)))


def _walk(
    folder: Path, fixed: _Rules, rules: _Rules, exclude: Collection[Path], above: set[Path]
) -> Iterator[Path]:
    rules = rules + _read_rules(folder, ".gitignore")
    for path in sorted(folder.iterdir()):
        real = path.resolve()
        if path.name == ".gitignore" or real in exclude or _ignored(path, fixed) or _ignored(path, rules):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and real not in above and not any((path / name).exists() for name in _MARKERS):
            yield from _walk(path, fixed, rules, exclude, above | {real})


def _read_rules(folder: Path, name: str) -> _Rules:
    if not (folder / name).is_file():
        return []
    lines = (folder / name).read_text(encoding="utf-8-sig", errors="replace").splitlines()
    return [(folder, GitIgnoreSpec.from_lines(lines))]


def _inherited_rules(root: Path) -> _Rules:
    """The enclosing repository's rules, unless they hide `root` itself, as they do a package in .venv."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
    if top is None:
        return []
    rules = _read_rules(top, ".git/info/exclude")
    for folder in reversed(root.parents):
        if folder.is_relative_to(top):
            rules += _read_rules(folder, ".gitignore")
    return [] if root != top and _ignored(root, rules) else rules


def _ignored(path: Path, rules: _Rules) -> bool:
    """As in git, the deepest file with a matching rule decides."""
    for folder, spec in reversed(rules):
        verdict = spec.check_file(path.relative_to(folder).as_posix() + "/" * path.is_dir()).include
        if verdict is not None:
            return verdict
    return False
