"""Decides which files a system's container gets. The system is not trusted, so each file is checked."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from umtbench.common.errors import InputError
from umtbench.common.written import outputs_in
from umtbench.runtimes.settings import RuntimeSettings
from umtbench.system.command import named_paths
from umtbench.system.environment import counted_variables, secrets
from umtbench.system.files import SystemFiles, find_files, find_package
from umtbench.system.gitignore import not_ignored
from umtbench.system.imports import unimported_modules
from umtbench.system.loader import System
from umtbench.system.sourcetree import Exclusions, Files, Walker, holds_results, written_by_harness

DOCKERFILE = "Dockerfile"

_TOOLKIT = "umtkit"
_COMPILED = (".pyc", ".pyd", ".pyo", ".so", ".dylib", ".o")


@dataclass(frozen=True, kw_only=True)
class ContainerFiles(SystemFiles):
    """What `Runtime.find_files` returns in a runtime that uses containers."""

    code: Files
    """The files of the system's folder, with the manifest and without the assets."""
    for_build: Files
    """`code` without the files that git ignores: those are often keys, and an image may be published."""
    base: Files
    """The files of the folder that the manifest's `base` names, if that is built."""
    asset_paths: dict[str, Path]
    """The resolved and checked path of each asset."""


def find_container_files(
    system: System, private: Sequence[Path], settings: RuntimeSettings
) -> ContainerFiles:
    """Raise InputError if the system asks for anything that its container may not have."""
    manifest, folder = system.manifest, system.folder
    access = _AccessCheck(system, list(private), [folder, *map(Path.resolve, settings.allow)])
    assets = {name: access.mounted("asset", system.path(name)) for name in manifest.assets}
    if system.image_path:
        access.mounted("image", system.image_path)
    for path in filter(Path.exists, map(system.path, manifest.depends)):
        access.file(path)
    files = find_files(system, private, check_access=access.file)
    code = files.own.files | {manifest.FILE_NAME: access.file(system.manifest_file)}
    if not (manifest.image or DOCKERFILE in code):
        raise InputError(
            f"{folder} has neither a Dockerfile nor an `image` in its {manifest.FILE_NAME}, so it cannot "
            "run in a container; add one, or use runtime=local if you trust the system"
        )
    access.network(settings.allow_network)
    access.variables(settings.allow_env)
    named = {os.path.normpath(word) for words in manifest.commands.values() for word in named_paths(words)}
    for_build = not_ignored(replace(files.own, files=code))
    for_build |= {name: path for name, path in code.items() if name in named or name == DOCKERFILE}
    base = {}
    if manifest.base and not manifest.image:
        root = system.path(manifest.base).resolve()
        if not root.exists():
            root = find_package(system, "base", manifest.base, harness=True)
            access.allowed.append(root)  # An installed package that has its own Dockerfile.
        if not (root / DOCKERFILE).is_file():
            raise InputError(f"{system.manifest_file}: base: there is no {root / DOCKERFILE}")
        tree = Walker(folder, private, Exclusions(root, ()), lambda _, path: access.file(path)).tree(root)
        base = {name: path for name, path in not_ignored(tree).items() if path.suffix not in _COMPILED}
        if manifest.base == _TOOLKIT and _TOOLKIT in manifest.depends and "__init__.py" in base:
            # The image's digest is in the jobs' identity, so unused modules are left out. Any other base
            # is built whole, because its build or its code may use a module without importing it.
            unused = unimported_modules(manifest, manifest.base, base, files.by_name().values())
            base = {name: path for name, path in base.items() if name not in unused}
    return ContainerFiles(**vars(files), code=code, for_build=for_build, base=base, asset_paths=assets)


def check_files(
    system: System, paths: Iterable[Path], private: Sequence[Path], settings: RuntimeSettings
) -> None:
    access = _AccessCheck(system, list(private), [system.folder, *map(Path.resolve, settings.allow)])
    for path in paths:
        access.file(path)


@dataclass(frozen=True)
class _AccessCheck:
    """Each method raises InputError for anything that the system's container may not have."""

    system: System
    private: list[Path]
    allowed: list[Path]

    def file(self, path: Path) -> Path:
        real = path.resolve()
        shown = str(real) if real == path else f"{path}, which leads to {real},"
        if any(map(real.is_relative_to, self.private)) or any(map(holds_results, real.parents)):
            raise self._refusal(f"{shown} holds results or the suite's data, which no container is given")
        if not any(map(real.is_relative_to, self.allowed)):
            raise self._refusal(
                f"{shown} lies outside the system's folder; if its container may read that, "
                f"pass allow={real if real.is_dir() else real.parent}"
            )
        return path

    def network(self, is_allowed: bool) -> None:
        if self.system.manifest.network and not is_allowed:
            raise self._refusal(
                "it has `network: true`. With the network it can fetch references, send your text elsewhere "
                "and reach this machine's own servers; if its container may do that, pass allow_network=true"
            )

    def variables(self, allowed: Sequence[str]) -> None:
        manifest = self.system.manifest
        requested = counted_variables(manifest, in_container=True) | secrets(manifest)
        if refused := ",".join(sorted(requested.keys() - set(allowed))):
            raise self._refusal(
                f"it asks for variables of your environment; if its container may read them, "
                f"pass allow_env={refused}"
            )

    def mounted(self, kind: Literal["asset", "image"], path: Path) -> Path:
        """Check an asset or an image. A container gets it whole, so it must give access to no other files."""
        if not path.exists():
            raise self._refusal(f"{'assets' if kind == 'asset' else kind}: there is no file or folder {path}")
        root = self.file(path).resolve()
        subject = f"the {kind} {root}"
        if written_by_harness(root):
            raise self._refusal(f"{subject} was written by bench, which no container is given")
        if inside := [private for private in self.private if private.is_relative_to(root)]:
            raise self._refusal(f"{subject} holds {inside[0]}, which no container is given")
        for entry in entries_under(root):
            if entry.is_symlink():
                # The links of an image are followed only in its container.
                if kind == "asset" and not _stays_inside(entry, root):
                    raise self._refusal(
                        f"{entry} is a link that would lead nowhere in a container; copy the file there"
                    )
            elif entry.is_dir():
                if holds_results(entry):
                    raise self._refusal(f"{subject} holds results in {entry}; move them")
                if outputs := outputs_in(entry, [path.name for path in entry.iterdir()]):
                    raise self._refusal(f"{subject} holds {entry / min(outputs)}, which bench wrote")
            elif not entry.is_file():
                raise self._refusal(f"{entry} is a socket, pipe or device, which no container is given")
        return root

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{self.system.manifest_file}: {cause}")


def _stays_inside(link: Path, root: Path) -> bool:
    return not link.readlink().is_absolute() and link.resolve().is_relative_to(root)


def entries_under(root: Path) -> Iterator[Path]:
    yield root
    for folder, folders, files in os.walk(root):
        yield from (Path(folder, name) for name in (*folders, *files))
