"""Checks a system against its image, and chooses the working folder and mounts of all its containers.

The commands run in the image's WORKDIR if every file that they start is found from there. Otherwise they run
in a read-only copy of the system's folder.
"""

import posixpath
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Protocol

from umtbench.common import digest
from umtbench.common.errors import InputError
from umtbench.runtimes.containers.files import ContainerFiles
from umtbench.system.command import placeholders, script_of
from umtbench.system.loader import System
from umtbench.system.snapshot import LARGEST_COPY, Snapshot
from umtbench.system.sourcetree import Files

# The copy of the system's folder is mounted this deep so that `../weights` and `../../lib` are valid paths.
SYSTEM_COPY = "/umtbench/mounts/of/system"


@dataclass(frozen=True)
class Bind:
    """A file or folder of this machine, and its path in a container."""

    source: Path
    target: str
    writable: bool = False


@dataclass(frozen=True)
class Layout:
    workdir: str
    python: str
    binds: list[Bind]
    """The read-only mounts of the system's files."""


class ImageReader(Protocol):
    """What is in an image. Paths are absolute, and links are followed inside the image."""

    @property
    def name(self) -> str: ...

    @property
    def workdir(self) -> str: ...

    @property
    def search_path(self) -> str:
        """The value of PATH."""

    def has(self, path: str) -> bool: ...

    def differs(self, path: str, file: Path) -> bool: ...


def choose_layout(snapshot: Snapshot, files: ContainerFiles, reader: ImageReader, *, is_new: bool) -> Layout:
    """If the jobs are new (`is_new`), also refuse an `image` whose scripts differ from the folder's."""
    system = snapshot.system
    assets = {
        name: snapshot.copy_of(tree.root) if snapshot.holds(tree) else files.asset_paths[name]
        for name, tree in files.assets.items()
    }
    python, workdir = _check_programs(system, reader), reader.workdir
    scripts = _started_files(system, files)
    missing = [path for path in scripts if not reader.has(posixpath.join(workdir, path))]
    for path in missing:
        if path not in files.code:
            where = f"{system.manifest_file}: {scripts[path]}"
            raise InputError(f"{where}: '{path}' is neither in the image {reader.name} nor in the folder")
    if is_new and system.manifest.image and not missing:
        for path in sorted(scripts.keys() & files.code.keys()):
            if reader.differs(posixpath.join(workdir, path), snapshot.source(files.code[path])):
                raise InputError(
                    f"{system.manifest.name}: {path} differs between {system.folder} and the image "
                    f"{reader.name}, whose copy would run; rebuild the image, or remove the folder's"
                )
    binds = []
    if missing or (workdir == "/" and all(path.startswith("/") for path in scripts)):
        workdir = SYSTEM_COPY
        binds += _bind_files(snapshot, files.code, SYSTEM_COPY, assets)
    elif not system.manifest.image:
        for top, ignored in _left_out_of_build(files, reader, workdir).items():
            inner_assets = {posixpath.relpath(name, top): path for name, path in assets.items()}
            binds += _bind_files(snapshot, ignored, posixpath.join(workdir, top), inner_assets)

    def target(name: str) -> str:
        return posixpath.normpath(posixpath.join(workdir, Path(name).expanduser()))

    for name, tree in files.depends.items():
        binds += _bind_files(snapshot, tree.files, target(name), {})
    binds += [Bind(path, target(name)) for name, path in assets.items()]
    return Layout(workdir, python, binds)


def _check_programs(system: System, reader: ImageReader) -> str:
    """Check that the image has the programs that the commands look up in PATH. Return its {python}."""
    search_path = system.manifest.env.get("PATH", reader.search_path)
    folders = [folder for folder in search_path.split(":") if folder.startswith("/")]

    @cache
    def is_on_path(program: str) -> bool:
        return any(reader.has(posixpath.join(folder, program)) for folder in folders)

    python = "python" if not is_on_path("python3") and is_on_path("python") else "python3"
    for step, command in system.manifest.commands.items():
        program = python if command[0] == "{python}" else command[0]
        if "/" not in program and not placeholders([program]) and not is_on_path(program):
            where = f"{system.manifest_file}: {step}"
            raise InputError(f"{where}: the image {reader.name} has no program '{program}'")
    return python


def _started_files(system: System, files: ContainerFiles) -> dict[str, str]:
    """Map each file that a command starts to that command's name.

    These are a program given by its path, a script, and the files of a `-m` module in the system's folder.
    Assets and dependencies are left out, because they are mounted wherever the commands run.
    """
    mounted = [posixpath.normpath(name) for name in (*files.assets, *files.depends)]
    started: dict[str, str] = {}
    for step, command in system.manifest.commands.items():
        paths = [command[0]] if "/" in command[0] and not placeholders(command[:1]) else []
        if script := script_of(command):
            paths.append(script)
        if "-m" in command[1:-1]:
            module = command[command.index("-m") + 1].partition(".")[0]
            sources = (name for name in files.code if name.endswith(".py"))
            paths += [name for name in sources if name == f"{module}.py" or name.startswith(f"{module}/")]
        for path in map(posixpath.normpath, paths):
            if not any(Path(path).is_relative_to(folder) for folder in mounted):
                started.setdefault(path, step)
    return started


def _bind_files(snapshot: Snapshot, files: Files, target: str, assets: Files) -> list[Bind]:
    """Mount a new folder with only these files, since the original may also hold results and references.

    A file that is too large for the snapshot gets a mount of its own.
    """
    files = {name: snapshot.source(path) for name, path in files.items()}
    if "." in files:
        return [Bind(files["."], target)]
    large = {name: path for name, path in files.items() if path.stat().st_size > LARGEST_COPY}
    folder = snapshot.root / digest.of_values(target)
    with tempfile.TemporaryDirectory(dir=snapshot.root) as temporary:
        draft = Path(temporary, "draft")
        draft.mkdir()
        for name, path in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            if name not in large:
                shutil.copy(path, draft / name)
        # No mount point can be made in a folder that is read-only.
        for name, path in (assets | large).items():
            point = Path(posixpath.normpath(draft / Path(name).expanduser()))
            if point.is_relative_to(draft):
                (point if path.is_dir() else point.parent).mkdir(parents=True, exist_ok=True)
                point.touch()
        with suppress(OSError):  # Another node has made the same copy.
            draft.rename(folder)
    return [Bind(folder, target), *(Bind(path, f"{target}/{name}") for name, path in large.items())]


def _left_out_of_build(files: ContainerFiles, reader: ImageReader, workdir: str) -> dict[str, Files]:
    """Group the files that git ignores by the topmost part of their path that the image lacks."""
    is_in_image = cache(lambda path: reader.has(posixpath.join(workdir, path)))
    groups: dict[str, Files] = {}
    for name in sorted(files.code.keys() - files.for_build.keys()):
        path = PurePosixPath(name)
        from_the_top = [*reversed(path.parents[:-1]), path]
        if top := next((part for part in from_the_top if not is_in_image(str(part))), None):
            groups.setdefault(str(top), {})[str(path.relative_to(top))] = files.code[name]
    return groups
