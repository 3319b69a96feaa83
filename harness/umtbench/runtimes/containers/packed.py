"""The record in each file of `bench pack`, by which a run finds the image of a system's present files."""

import tarfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Self

from pydantic import Field

from umtbench.common import digest
from umtbench.common.errors import InputError
from umtbench.common.file_hashes import hash_of
from umtbench.common.names import escaped, listed
from umtbench.common.records import FORMAT, Record
from umtbench.runtimes.containers.files import ContainerFiles
from umtbench.runtimes.containers.recipes import Recipe, declared_arguments, slug
from umtbench.system.snapshot import Snapshot
from umtbench.system.sourcetree import PACKED_IMAGE, Files

_MEMBER = "umtbench.json"


def damaged(archive: Path) -> InputError:
    return InputError(f"{archive} is damaged or incomplete; copy it again, or pack it again")


def packed_files(folder: Path, system_name: str) -> list[Path]:
    return sorted(folder.glob(f"{slug(system_name)}-{'?' * digest.LENGTH}{PACKED_IMAGE}"))


class PackedRecipe(Record):
    """What an image was built from. Permissions are left out, because a copy often changes them."""

    image: str | None = None
    """The name of a ready-made image, for which nothing is built."""
    files: dict[str, str] = Field(default_factory=dict)
    base_files: dict[str, str] = Field(default_factory=dict)
    arguments: dict[str, str] = Field(default_factory=dict)
    left_out: list[str] = Field(default_factory=list)
    """Files of the system's folder that the build did not get: git ignores them, or they are the suite's.

    A copy of the folder may have lost the rules that say so, and may be used with another suite.
    """

    @classmethod
    def of(cls, snapshot: Snapshot, files: ContainerFiles, build: Mapping[str, str], gpus: int) -> Self:
        if snapshot.system.registry_image:
            return cls(image=snapshot.system.registry_image)
        recipe, declared = Recipe.of(snapshot, files, build, gpus), declared_arguments(files)
        return cls(
            files=_hashes(recipe.context),
            base_files=_hashes(recipe.base_context),
            arguments={name: value for name, value in recipe.arguments.items() if name in declared},
            left_out=sorted(map(escaped, files.code.keys() - files.for_build.keys())),
        )

    @classmethod
    def read(cls, archive: Path) -> Self:
        try:
            with tarfile.open(archive) as tar:
                stream = tar.extractfile(_MEMBER)
                recipe = cls.model_validate_json(stream.read() if stream else b"")
        except (tarfile.TarError, KeyError, ValueError):
            raise damaged(archive) from None
        if recipe.format > FORMAT:
            raise InputError(f"{archive} was packed by a newer umtbench; upgrade umtbench")
        return recipe

    def as_tar_member(self) -> bytes:
        """Return bytes that can precede any tar archive. Docker and Apptainer ignore this member."""
        content, entry = self.model_dump_json().encode(), tarfile.TarInfo(_MEMBER)
        entry.size = len(content)
        return entry.tobuf() + content + bytes(-len(content) % tarfile.BLOCKSIZE)

    def file_name(self, system_name: str) -> str:
        key = digest.of_values(self.image, self.files, self.base_files, self.arguments)
        return f"{slug(system_name)}-{key}{PACKED_IMAGE}"

    def differences(self, present: Self, code: Files) -> Iterator[str]:
        """Say why this image is not that of the `present` recipe. `code` has all the files of the folder."""
        if self.image != present.image:
            yield "the manifest's `image` differs"
            return
        paths = {escaped(name): path for name, path in code.items()}
        now = {name: hash_of(paths[name]) for name in self.files.keys() & paths.keys()} | present.files
        if changed := [name for name in self.files if now.get(name) != self.files[name]]:
            yield f"{listed(changed)} changed or went missing"
        if new := sorted(present.files.keys() - self.files.keys() - set(self.left_out)):
            yield f"it lacks {listed(new)}"
        if base := sorted({name for name, _ in self.base_files.items() ^ present.base_files.items()}):
            yield f"{listed(base)} of its base changed, as with another version of umtbench"
        for name in sorted({name for name, _ in self.arguments.items() ^ present.arguments.items()}):
            yield "it was packed with another gpus=" if name == "DEVICE" else f"build.{name} differs"


def _hashes(files: Files) -> dict[str, str]:
    return {escaped(name): hash_of(path) for name, path in files.items()}
