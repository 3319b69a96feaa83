"""Finding a system, checking that it can run, and hashing its code."""

import codecs
import importlib.util
import os
import shutil
import sys
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from umtbench import digest, locations
from umtbench.config import parse, read_yaml
from umtbench.errors import InputError
from umtbench.names import unknown
from umtbench.system.command import fill, named_paths, placeholders, script_of
from umtbench.system.manifest import Manifest
from umtbench.system.sourcetree import all_files, source_files

MANIFEST = "system.yaml"

_LARGE_FILE_BYTES = 2**24


@dataclass(frozen=True)
class System:
    folder: Path
    manifest: Manifest

    @property
    def python(self) -> str:
        """The interpreter behind `{python}`. A link is not followed: that would leave its environment."""
        named = self.manifest.python
        if named is None:
            return sys.executable
        return str(self.folder / Path(named).expanduser()) if "/" in named else named

    def check_commands(self) -> None:
        """Refuse a command whose program or script is missing, before any time is spent on training."""
        search_path = self.manifest.env.get("PATH", os.environ.get("PATH"))
        for step, command in self.manifest.commands.items():
            where = f"{self.folder / MANIFEST}: {step}"
            if placeholders(command[:1]) - {"python"}:
                continue  # A program that training itself builds.
            [program] = fill(command[:1], {"python": self.python})
            located = str(self.folder / program) if "/" in program else program
            if not shutil.which(located, path=search_path):
                if (self.folder / program).is_file():
                    raise InputError(
                        f"{where}: cannot run '{program}'; make it executable, and start with ./"
                    )
                raise InputError(
                    f"{where}: the program '{program}' was not found; install it or fix the name"
                )
            if (script := script_of(command)) and not (self.folder / script).exists():
                raise InputError(f"{where}: the script '{script}' was not found in {self.folder}")

    def check_line_ends(self) -> None:
        """A shell, and the kernel at a `#!` line, take the \\r of a Windows line end for part of a word."""
        for command in self.manifest.commands.values():
            if (script := script_of(command)) and script.endswith((".sh", ".bash")):
                _check_first_line(self.folder / script, for_shell=True)
            for program in named_paths(command[:1]):
                _check_first_line(self.folder / program, for_shell=False)

    def file_digests(self, exclude: Collection[Path] = ()) -> dict[str, str]:
        """A hash for each file that counts as this system's code, under a name free of absolute paths.

        The manifest is left out: its fields enter identities one by one, so a description is free to change.
        """
        exclude = {*exclude, self.folder / MANIFEST, locations.data_cache()}
        files = {str(path.relative_to(self.folder)): path for path in source_files(self.folder, exclude)}
        for name in self.manifest.depends:
            root = self.locate("depends", name)
            # Installing a package compiles it anew, which does not make it other code.
            compiled = (self.folder / name).exists()
            paths = source_files(root, exclude, compiled=compiled) if root.is_dir() else [root]
            files |= {f"{name}/{path.relative_to(root)}": path for path in paths}
        for name in self.manifest.assets:
            root = self.folder / Path(name).expanduser()
            if not root.exists():
                raise InputError(f"{self.folder / MANIFEST}: assets: there is no file or folder {root}")
            paths = all_files(root) if root.is_dir() else [root]
            files |= {f"{name}/{path.relative_to(root)}": path for path in paths}
        # A file that a command names counts even if it lies outside the folder or git ignores it.
        for command in self.manifest.commands.values():
            for word in named_paths(command):
                if os.path.isfile(self.folder / word):  # noqa: PTH113 (a word may be too long for a path)
                    files[os.path.normpath(word)] = self.folder / word
        return {name: _file_digest(path) for name, path in files.items()}

    def has_code(self, code: str, exclude: Collection[str]) -> bool:
        """Whether the files are still those that `code` is the hash of."""
        try:
            return digest.of_values(self.file_digests([Path(path) for path in exclude])) == code
        except (InputError, OSError):
            return False

    def locate(self, key: str, name: str) -> Path:
        """The path or installed package that the manifest names under `key`."""
        if (path := self.folder / Path(name).expanduser()).exists():
            return path.resolve()
        # A dotted name would make find_spec import the parent package.
        spec = importlib.util.find_spec(name) if name.isidentifier() else None
        if spec and spec.has_location and spec.origin:
            origin = Path(spec.origin).resolve()
            return origin.parent if spec.submodule_search_locations else origin
        raise InputError(
            f"{self.folder / MANIFEST}: {key}: '{name}' is neither a path from the system's folder "
            "nor an installed top-level package"
        )


def _check_first_line(path: Path, *, for_shell: bool) -> None:
    if not path.is_file():
        return
    with path.open("rb") as stream:
        first = stream.readline(1000)
    if first.startswith(codecs.BOM_UTF8):
        fault = "a byte-order mark"
    elif first.endswith(b"\r\n") and (for_shell or first.startswith(b"#!")):
        fault = "CRLF line ends"
    else:
        return
    raise InputError(
        f"{path} has {fault}, which a shell cannot run; save it as plain UTF-8 with LF line ends"
    )


def _file_digest(path: Path) -> str:
    """Code is checked after every step, and weights are too large to read that often."""
    stat = path.stat()
    large = stat.st_size > _LARGE_FILE_BYTES
    return _remembered_digest(path, (stat.st_size, stat.st_ctime_ns)) if large else digest.of_file(path)


@cache
def _remembered_digest(path: Path, _version: tuple[int, int]) -> str:
    return digest.of_file(path)


def bundled_systems() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(locations.SYSTEMS.glob(f"*/{MANIFEST}"))}


def load_system(name_or_folder: str, start: Path = Path()) -> System:
    """Read a bundled system by its name, or any system by its folder, relative to `start`."""
    bundled = bundled_systems()
    folder = (start / Path(name_or_folder).expanduser()).resolve()
    if name_or_folder in bundled:
        if (folder / MANIFEST).is_file() and folder != bundled[name_or_folder].resolve():
            raise InputError(
                f"'{name_or_folder}' is both a bundled system and a folder here; "
                f"write ./{name_or_folder} for the folder, or {bundled[name_or_folder]} for the other"
            )
        folder = bundled[name_or_folder].resolve()
    elif folder.name == MANIFEST:
        folder = folder.parent
    if not (folder / MANIFEST).is_file():
        if folder.is_dir():
            raise InputError(f"there is no {folder / MANIFEST}; `bench init` writes a system to start from")
        raise InputError(f"{unknown('system', name_or_folder, bundled)} (there is no folder {folder})")
    return System(folder, parse(Manifest, read_yaml(folder / MANIFEST), folder / MANIFEST))
