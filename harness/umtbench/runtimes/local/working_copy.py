"""The folder in which one local command runs: its own copy of the system's snapshot.

The copy is at the system's own path under a temporary folder, and each folder above it holds links to the
entries of the real one. So `../common` leads where it does from the system's folder.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from umtbench.common.file_hashes import signature
from umtbench.system.snapshot import Snapshot, placed_under
from umtbench.system.sourcetree import Tree, is_by_product


class WorkingCopy:
    def __init__(self, snapshot: Snapshot, top: Path) -> None:
        """`top` is an empty folder, and its path holds no link."""
        self.snapshot, self.top, self.root = snapshot, top, top / "root"
        self._signatures: dict[Path, str] = {}
        self._made_folders: set[Path] = set()
        files = snapshot.files
        outside = (files.depends | files.packages | files.assets | files.named).values()
        # Any other outside tree is reached through a single link.
        self._trees = [files.own]
        self._trees += [tree for tree in outside if self._has_copies(tree) or tree.has_private_files]
        self.folder = self._mirror(snapshot.system.folder)

    def make(self) -> None:
        system, files = self.snapshot.system, self.snapshot.files
        trees = [*self._trees, *(t for t in files.assets.values() if t.root.is_relative_to(system.folder))]
        for tree in trees:
            for folder in tree.folders:
                self._mirror(folder).mkdir(parents=True, exist_ok=True)
        for path in {path for tree in trees for path in (*tree.files.values(), *tree.traced)}:
            self._copy_or_link(path)
        self._copy_or_link(system.manifest_file)
        # Many scripts log their commit or their version.
        for pattern in (".git", "*.egg-info", "src/*.egg-info"):
            for path in system.folder.glob(pattern):
                self._copy_or_link(path)
        for tree in filter(self._has_copies, files.packages.values()):
            for folder in tree.folders:
                self._share_bytecode(folder)
        for folder in {parent for tree in trees for parent in tree.root.parents}:
            if not any(folder.is_relative_to(tree.root) for tree in trees):
                with suppress(PermissionError):  # For example, /home may not be readable.
                    for path in folder.iterdir():
                        self._copy_or_link(path)

    def written_files(self) -> list[str]:
        """Return the files that the command created or changed here, except logs and caches."""
        written = []
        for folder, folders, files in os.walk(self.root):
            folders[:] = [name for name in folders if not is_by_product(name)]
            for path in (Path(folder, name) for name in files if not is_by_product(name)):
                if not path.is_symlink() and signature(path) != self._signatures.get(path):
                    written.append(os.path.relpath(path, self.folder))
        return sorted(written)

    def copied_folders(self) -> dict[Path, Path]:
        """Map each of the system's folders that has a copy here to that copy."""
        return {tree.root: self._mirror(tree.root) for tree in self._trees}

    def _share_bytecode(self, folder: Path) -> None:
        """Link __pycache__ to the snapshot, so modules are compiled once a run and not once a command."""
        shared = self.snapshot.copy_of(folder / "__pycache__")
        shared.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            self._mirror(folder / "__pycache__").symlink_to(shared)

    def _has_copies(self, tree: Tree) -> bool:
        return not self.snapshot.copied.isdisjoint(tree.files.values())

    def _mirror(self, path: Path) -> Path:
        return placed_under(self.root, path)

    def _copy_or_link(self, path: Path) -> None:
        mirrored = self._mirror(path)
        if os.path.lexists(mirrored):
            return
        if path.parent not in self._made_folders:
            mirrored.parent.mkdir(parents=True, exist_ok=True)
            self._made_folders.add(path.parent)
        if path in self.snapshot.copied:
            shutil.copy2(self.snapshot.copy_of(path), mirrored)
            self._signatures[mirrored] = signature(mirrored)
        else:
            mirrored.symlink_to(path)
