"""Finds the files that git would ignore. An image's build is not given them, but they are still hashed."""

from functools import cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from umtbench.system.sourcetree import Files, Tree

_Rules = list[tuple[Path, GitIgnoreSpec]]


def not_ignored(tree: Tree) -> Files:
    @cache
    def rules_in(folder: Path) -> _Rules:
        above = _inherited_rules(folder) if folder == tree.root else rules_in(folder.parent)
        return above + _read_rules(folder, ".gitignore")

    @cache
    def ignored(path: Path) -> bool:
        return path != tree.root and (ignored(path.parent) or _ignored(path, rules_in(path.parent)))

    return {name: path for name, path in tree.files.items() if not ignored(tree.root / name)}


def _read_rules(folder: Path, name: str) -> _Rules:
    if not (folder / name).is_file():
        return []
    lines = (folder / name).read_text(encoding="utf-8-sig", errors="replace").splitlines()
    return [(folder, GitIgnoreSpec.from_lines(lines))]


def _inherited_rules(root: Path) -> _Rules:
    """Return the enclosing repository's rules, or none if they ignore `root` itself, as in a .venv."""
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
    suffix = "/" if path.is_dir() else ""
    for folder, spec in reversed(rules):
        is_ignored = spec.check_file(path.relative_to(folder).as_posix() + suffix).include
        if is_ignored is not None:
            return is_ignored
    return False
