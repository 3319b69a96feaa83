"""Finds a system's image for Apptainer: a file or folder, a packed image, Docker's, or one in a registry."""

from contextlib import closing
from functools import partial
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.runtimes.apptainer.store import ImageStore, StoredImage
from umtbench.runtimes.apptainer.unpacking import Unpacker
from umtbench.runtimes.containers.files import ContainerFiles
from umtbench.runtimes.containers.packed import PackedRecipe, packed_files
from umtbench.runtimes.docker import engine
from umtbench.runtimes.docker.images import Images
from umtbench.runtimes.settings import RuntimeSettings
from umtbench.system.manifest import REGISTRY_PREFIX, Manifest
from umtbench.system.snapshot import Snapshot


def image_of_system(
    store: ImageStore, snapshot: Snapshot, files: ContainerFiles, settings: RuntimeSettings, gpus: int
) -> StoredImage:
    system, manifest = snapshot.system, snapshot.system.manifest
    unpack = Unpacker(store, manifest.image or f"of {manifest.name}")
    if system.image_path:
        return unpack.path(system.image_path.resolve())
    if settings.images:
        present = PackedRecipe.of(snapshot, files, settings.build, gpus)
        if packed := _find_packed(settings.images, manifest, present, files):
            image = unpack.archive(packed)
            store.add_left_out(image, PackedRecipe.read(packed).left_out)
            return image
    if not system.registry_image:
        with closing(engine.connect(f"pass as images= the folder of {_how_to_pack(manifest)}")) as client:
            images = Images(client, settings.build)
            built = images.of_system(snapshot, files, gpus)
            return unpack.engine_image(built.id, partial(images.save, built))
    if not manifest.has_apptainer_image and (found := _from_engine(system.registry_image, unpack)):
        return found
    return unpack.address(REGISTRY_PREFIX + system.registry_image)


def _find_packed(
    folder: Path, manifest: Manifest, present: PackedRecipe, files: ContainerFiles
) -> Path | None:
    """Return None only for a ready-made image, which may have another source."""
    if (exact := folder / present.file_name(manifest.name)).is_file():
        return exact
    if manifest.image:
        return None
    cause = f"{folder} holds no image of {manifest.name}"
    if archives := packed_files(folder, manifest.name):
        found = {path: list(PackedRecipe.read(path).differences(present, files.code)) for path in archives}
        nearest = min(archives, key=lambda path: (len(found[path]), -path.stat().st_mtime))
        if not found[nearest]:
            return nearest
        cause = f"{nearest} is not the image of {manifest.name} as it is now: {', and '.join(found[nearest])}"
    raise InputError(f"{cause}; run {_how_to_pack(manifest)}")


def _from_engine(name: str, unpack: Unpacker) -> StoredImage | None:
    """Return the engine's image of this name, if there is an engine and it has one."""
    try:
        client = engine.connect()
    except InputError:
        return None
    with closing(client):
        images = Images(client, {})
        found = images.find(name)
        return unpack.engine_image(found.id, partial(images.save, found)) if found else None


def _how_to_pack(manifest: Manifest) -> str:
    keys = (
        "export=true" if "export" in manifest.commands else "this run's suite=, system=, gpus= and build.ARG="
    )
    return f"`bench pack` on a machine with Docker, with {keys}"
