"""Walks a system's folder, leaving out logs, tools' caches and the files that the harness wrote."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase, translate
from pathlib import Path

from umtbench.common.printed import PrintedFiles
from umtbench.common.written import outputs_in

RESULTS_MARKER = "umtbench-index.json"
_IN_RESULTS = {
    *("active", "caches", "cells", "code", "dependencies", "jobs", "report", "scores", "slurm"),
    *("snapshots", "text", "trainings", "report.stamp", RESULTS_MARKER),
}
CHECK_MARKER = "umtbench-check"  # This file marks a folder that `bench check` wrote.
PACKED_IMAGE = ".image.tar"  # The names of the files of `bench pack` end in a hash and this.

TOOL_FILES = (
    *(".git", ".gitignore", ".hg", ".svn", ".idea", ".vscode", ".DS_Store", ".*.sw?", "*~", ".nfs0*"),
    *("__pycache__", "*.egg-info", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis"),
    *(".ipynb_checkpoints", f"*-{'[0-9a-f]' * 20}{PACKED_IMAGE}"),
)
LOGS = ("*.log", "*.log.[0-9]", "*.err", "nohup.out", "slurm-*.out")
_TOOL_FILE, _LOG = (re.compile("|".join(map(translate, globs))) for globs in (TOOL_FILES, LOGS))

Files = dict[str, Path]  # Each key is the file's path relative to the top of a folder.


def is_by_product(name: str) -> bool:
    return bool(_TOOL_FILE.match(name) or _LOG.match(name))


def holds_results(folder: Path) -> bool:
    """True if this is a results folder, even if its marker file was deleted."""
    if os.path.isfile(folder / RESULTS_MARKER):  # noqa: PTH113 (it never raises)
        return True
    return os.path.isdir(folder / "text") and any(folder.glob(f"jobs/{'[0-9a-f]' * 20}/job.json"))  # noqa: PTH112


def is_environment(folder: Path) -> bool:
    """True if the folder is a virtual environment or a conda environment."""
    return any(os.path.lexists(folder / name) for name in ("pyvenv.cfg", "conda-meta"))


def is_installed(path: Path) -> bool:
    """True if the path is inside an environment or a folder of installed packages."""
    packages = {"site-packages", "dist-packages"}.intersection(path.parts)
    return bool(packages) or any(map(is_environment, (path, *path.parents)))


class Exclusions:
    """The manifest's `exclude`. A pattern with a slash is a path from the folder; any other is a name."""

    def __init__(self, folder: Path, patterns: Sequence[str]) -> None:
        patterns = [pattern.removesuffix("/") for pattern in patterns]
        self._folder = folder
        self._names = [pattern for pattern in patterns if "/" not in pattern]
        escaped = Path(re.sub(r"[*?[]", r"[\g<0>]", str(folder)))
        self._paths = [os.path.normpath(escaped / Path(p).expanduser()) for p in patterns if "/" in p]

    def __contains__(self, path: Path) -> bool:
        if not (self._names or self._paths):
            return False
        return any(
            any(fnmatchcase(place.name, name) for name in self._names)
            or any(fnmatchcase(str(place), pattern) for pattern in self._paths)
            for place in (path, *path.parents)
            if not self._folder.is_relative_to(place)
        )


@dataclass
class Tree:
    """A system's files under one folder. A single file is a tree with one file, named `.`."""

    root: Path
    files: Files = field(default_factory=dict)
    folders: list[Path] = field(default_factory=list)
    traced: list[Path] = field(default_factory=list)
    """Python environments and unimported modules. They are not hashed, but their use is traced."""
    has_private_files: bool = False
    """True if the folder also holds the suite's data, or files that the harness wrote."""


@dataclass(frozen=True)
class Walker:
    system_folder: Path
    private: Collection[Path]
    """The resolved paths of the results, the download cache and the suite's files."""
    exclusions: Exclusions
    check: Callable[[Tree, Path], object]
    """The walk calls this with each file that it finds. It may raise an error to end the walk."""
    printed: PrintedFiles = field(default_factory=PrintedFiles)

    def tree(self, root: Path, *, asset: bool = False) -> Tree:
        """Find the files under `root`. In an asset, logs and excluded files are included too."""
        tree = Tree(root)
        if root.is_dir():
            self._walk(tree, root, {root.resolve()}, asset)
        else:
            self.add(tree, root)
        return tree

    def add(self, tree: Tree, path: Path) -> None:
        self.check(tree, path)
        tree.files[str(path.relative_to(tree.root))] = path

    def _walk(self, tree: Tree, folder: Path, ancestors: set[Path], asset: bool) -> None:
        tree.folders.append(folder)
        names = sorted(path.name for path in folder.iterdir() if not _TOOL_FILE.match(path.name))
        outputs = outputs_in(folder, names) | (_IN_RESULTS if holds_results(folder) else set())
        for path in (folder / name for name in names):
            real = Path(os.path.realpath(path))
            if path.name in outputs or real in self.private or (path.is_symlink() and self.is_private(real)):
                tree.has_private_files = True
                continue
            if not asset and path in self.exclusions:
                continue
            if path.is_file():
                if asset or not (_LOG.match(path.name) or path.stat() in self.printed):
                    self.add(tree, path)
            elif not os.access(path, os.R_OK | os.X_OK) or not path.is_dir() or real in ancestors:
                continue
            elif is_environment(path):
                tree.traced.append(path)
            elif holds_results(path) or (path / CHECK_MARKER).exists():
                tree.has_private_files = True
            else:
                self._walk(tree, path, ancestors | {real}, asset)

    def is_private(self, real: Path) -> bool:
        """True if this resolved path is the suite's data, or is inside something that the harness wrote."""
        return written_by_harness(real) or any(
            place in self.private
            and not holds_results(place)
            and not self.system_folder.is_relative_to(place)
            for place in (real, *real.parents[:-1])
        )


def lies_in_results(path: Path) -> bool:
    """True if the path is in the harness's part of a results folder, which may hold a user's files too."""
    return any(place.name in _IN_RESULTS and holds_results(place.parent) for place in (path, *path.parents))


def written_by_harness(real: Path) -> bool:
    """True if this resolved path is inside a results folder or any other output of the harness."""
    return lies_in_results(real) or any(
        os.access(place.parent, os.R_OK) and place.name in _outputs_beside(place)
        for place in (real, *real.parents[:-1])
    )


def _outputs_beside(path: Path) -> set[str]:
    """Check `path` together with the two files that list an export's contents, by which exports are known."""
    listings = [name for name in ("manifest.json", "SHA256SUMS") if os.path.lexists(path.with_name(name))]
    return outputs_in(path.parent, [path.name, *listings])
