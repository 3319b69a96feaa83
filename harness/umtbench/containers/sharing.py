"""Which files of this machine a system's container may be given. The system's word is not enough."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from umtbench import locations
from umtbench.errors import InputError
from umtbench.system.command import named_paths
from umtbench.system.loader import MANIFEST, System
from umtbench.system.sourcetree import RESULTS_MARKER, source_files

DOCKERFILE = "Dockerfile"

Files = dict[str, Path]
"""By their paths from the top of a folder."""


@dataclass(frozen=True)
class Shared:
    code: Files
    base: Files | None
    """The folder that the manifest's `base` names."""
    depends: dict[str, Files | Path]
    """Folders and single files outside the system's own, by their names in the manifest."""
    assets: dict[str, Path]


def shared_files(system: System, private: Sequence[Path], allowed: Sequence[Path]) -> Shared:
    """All that the system asks for. `private` holds the resolved paths of results and the suite's files."""
    manifest, folder = system.manifest, system.folder
    fence = _Fence(system, [*private, locations.data_cache()], [folder, *map(Path.resolve, allowed)])
    assets = {name: fence.asset(folder / Path(name).expanduser()) for name in manifest.assets}

    def sources(root: Path, *, compiled: bool = True) -> Files:
        paths = source_files(root, {*fence.private, *assets.values()}, compiled=compiled)
        return {str(path.relative_to(root)): path for path in map(fence.file, paths)}

    code = sources(folder)
    if not (manifest.image or DOCKERFILE in code):
        raise InputError(
            f"{folder} has neither a Dockerfile nor an `image` in its {MANIFEST}, so it cannot run in a "
            "container; add one, or use runtime=local if you trust the system"
        )
    # A file that a command names is code even if git ignores it.
    for word in (word for command in manifest.commands.values() for word in named_paths(command)):
        path = Path(os.path.normpath(folder / word))
        own = path.is_relative_to(folder) and os.path.isfile(path)  # noqa: PTH113 (it may be too long)
        if own and not _within(path.resolve(), assets.values()):
            code[str(path.relative_to(folder))] = fence.file(path)
    depends: dict[str, Files | Path] = {}
    for name in manifest.depends:
        # A package is the image's to install.
        if (path := folder / Path(name).expanduser()).exists() and not path.resolve().is_relative_to(folder):
            depends[name] = sources(fence.file(path).resolve()) if path.is_dir() else fence.file(path)
    base = None
    if manifest.base and not manifest.image:
        root = system.locate("base", manifest.base)
        if not (root / DOCKERFILE).is_file():
            raise InputError(f"{folder / MANIFEST}: base: there is no {root / DOCKERFILE}")
        if not (folder / Path(manifest.base).expanduser()).exists():
            fence.allowed.append(root)  # An installed package that brings its own Dockerfile.
        base = sources(root, compiled=False)
    return Shared(code, base, depends, assets)


def _within(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


@dataclass(frozen=True)
class _Fence:
    system: System
    private: list[Path]
    allowed: list[Path]

    def file(self, path: Path) -> Path:
        real = path.resolve()
        shown = str(real) if real == path else f"{path}, which leads to {real},"
        if _within(real, self.private) or any((above / RESULTS_MARKER).exists() for above in real.parents):
            raise self._refusal(f"{shown} holds results or the suite's data, which no container is given")
        if not _within(real, self.allowed):
            raise self._refusal(
                f"{shown} lies outside the system's folder; if its container may read that, "
                f"pass allow={real if real.is_dir() else real.parent}"
            )
        return path

    def asset(self, path: Path) -> Path:
        """An asset is mounted as it is, so nothing in it may be a way to anything else."""
        if not path.exists():
            raise self._refusal(f"assets: there is no file or folder {path}")
        root = self.file(path).resolve()
        if held := [private for private in self.private if private.is_relative_to(root)]:
            raise self._refusal(f"the asset {root} holds {held[0]}, which no container is given")
        for entry in _entries(root):
            if entry.name == RESULTS_MARKER:
                raise self._refusal(f"the asset {root} holds results in {entry.parent}; move them")
            if entry.is_symlink():
                if entry.readlink().is_absolute() or not entry.resolve().is_relative_to(root):
                    raise self._refusal(
                        f"{entry} is a link that would lead nowhere in a container; copy the file there"
                    )
            elif not (entry.is_file() or entry.is_dir()):
                raise self._refusal(f"{entry} is a socket, pipe or device, which no container is given")
        return root

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{self.system.folder / MANIFEST}: {cause}")


def _entries(root: Path) -> Iterator[Path]:
    yield root
    for folder, folders, files in os.walk(root):
        yield from (Path(folder, name) for name in (*folders, *files))
