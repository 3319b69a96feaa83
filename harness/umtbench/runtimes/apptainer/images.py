"""Finds a system's image for Apptainer: a file or folder, a packed image, Docker's, or one in a registry."""

from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.runtimes.apptainer.store import ImageStore, StoredImage
from umtbench.runtimes.apptainer.unpacking import Unpacker
from umtbench.runtimes.containers.files import ContainerFiles
from umtbench.runtimes.containers.recipes import packed_name, slug
from umtbench.runtimes.docker import engine
from umtbench.runtimes.docker.images import Images
from umtbench.runtimes.settings import RuntimeSettings
from umtbench.system.manifest import REGISTRY_PREFIX, Manifest
from umtbench.system.snapshot import Snapshot
from umtbench.system.sourcetree import PACKED_IMAGE


def image_of_system(
    store: ImageStore, snapshot: Snapshot, files: ContainerFiles, settings: RuntimeSettings, gpus: int
) -> StoredImage:
    system, manifest = snapshot.system, snapshot.system.manifest
    unpack = Unpacker(store, manifest.image or f"of {manifest.name}")
    if system.image_path:
        return unpack.path(system.image_path.resolve())
    if settings.images:
        if not settings.images.is_dir():
            raise InputError(
                f"images={settings.images} is not a folder; name the one that `bench pack` wrote"
            )
        packed = settings.images / packed_name(snapshot, files, settings.build, gpus)
        if packed.is_file():
            return unpack.archive(packed)
        if not manifest.image:
            raise _not_packed(manifest, packed)
    if not system.registry_image:
        with closing(engine.connect(f"{_how_to_pack(manifest)}, and pass its folder as images=")) as client:
            images = Images(client, settings.build)
            built = images.of_system(snapshot, files, gpus)
            return unpack.engine_image(built.id, partial(images.save, built))
    if not manifest.has_apptainer_image and (image := _from_engine(system.registry_image, unpack)):
        return image
    return unpack.address(REGISTRY_PREFIX + system.registry_image)


def _from_engine(name: str, unpack: Unpacker) -> StoredImage | None:
    """Return the engine's image of this name, if there is an engine and it has one."""
    client = None
    with suppress(InputError):
        client = engine.connect()
    if client is None:
        return None
    with closing(client):
        images = Images(client, {})
        found = images.find(name)
        return unpack.engine_image(found.id, partial(images.save, found)) if found else None


def _how_to_pack(manifest: Manifest) -> str:
    keys = (
        "export=true" if "export" in manifest.commands else "this run's suite=, system=, gpus= and build.ARG="
    )
    return f"on a machine with Docker run `bench pack` with {keys}"


def _not_packed(manifest: Manifest, wanted: Path) -> InputError:
    name = manifest.name
    cause = f"{wanted.parent} holds no image of {name}"
    if any(wanted.parent.glob(f"{slug(name)}-{'?' * 20}{PACKED_IMAGE}")):
        cause = (
            f"the image of {name} in {wanted.parent} was packed from other files, or with other keys, "
            "or by another version of umtbench"
        )
    return InputError(f"{cause}; {_how_to_pack(manifest)}, and copy {wanted.name} there")
