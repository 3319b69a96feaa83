"""What git would ignore in a folder. It decides only what a build is given, never what counts."""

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
